-- Transposes of the sizes at which tiles, threads and special kernels take over.
local suite = require "suite"
local vn = require "vernier"

local ELEMENT_SIZES = { "int8", "float16", "bfloat16", "float32", "float64", "complex128" }
local CHANNELS = { 3, 8, 13 }

-- Each layout has a few channels at one end. `shape` says where they go with a 0.
local CHANNEL_MOVES = {
  { shape = { 4, 1000, 0 }, perms = { { 1, 3, 2 }, { 3, 2, 1 }, { 2, 3, 1 } } },
  { shape = { 4, 0, 1000 }, perms = { { 1, 3, 2 }, { 3, 2, 1 }, { 3, 1, 2 } } },
  { shape = { 4, 10, 10, 0 }, perms = { { 1, 4, 2, 3 }, { 4, 2, 3, 1 }, { 2, 3, 4, 1 } } },
  { shape = { 4, 0, 10, 10 }, perms = { { 1, 3, 4, 2 }, { 4, 2, 3, 1 }, { 3, 4, 1, 2 } } },
  { shape = { 4, 10, 10, 10, 0 }, perms = { { 1, 5, 2, 3, 4 }, { 5, 2, 3, 4, 1 }, { 2, 3, 4, 5, 1 } } },
  { shape = { 4, 0, 10, 10, 10 }, perms = { { 1, 3, 4, 5, 2 }, { 5, 2, 3, 4, 1 }, { 2, 3, 4, 5, 1 } } },
}

-- Batches of four square feature maps from a convolutional network.
local FEATURE_MAPS = {
  { side = 5, channels = { 124 } },
  { side = 8, channels = { 38, 44, 176, 204 } },
  { side = 17, channels = { 12, 16, 19, 22, 76, 102, 115, 121, 124 } },
  { side = 35, channels = { 4, 6, 9, 19, 25, 28 } },
  { side = 73, channels = { 6 } },
  { side = 147, channels = { 2 } },
}

local LARGE_SHAPES = {
  { 1000000, 31, 3 }, { 3, 1000000, 31 }, { 3, 31, 1000000 },
  { 10000, 310, 3 }, { 3, 10000, 310 }, { 3, 310, 10000 },
  { 2, 1000, 1000 }, { 1000, 2, 1000 }, { 1000, 1000, 2 },
}
local SLAB_SIZE = 1 << 20

-- Ranges for the batch size, each with how many shapes are drawn from it.
local BATCH_BANDS = { { 1, 2047, count = 4 }, { 2048, 4095, count = 4 }, { 4096, 100000, count = 2 } }

-- Consecutive float32 values from 1 up. Counting in float32 would repeat itself past 2^24.
local function distinct_floats(shape, device)
  local one = 0x3f800000
  local bits <close> = vn.arange(one, one + suite.size(shape), 1, "int32", device)
  local floats <close> = bits:bitcast "float32"
  return floats:reshape(shape)
end

-- The reference takes 16 bytes an element, so it gets one slab of the longest axis at a time.
local function check_in_slabs(x, perm)
  local shape, axis, longest = x.shape, 1, 0
  for i, source in ipairs(perm) do
    if shape[source] > longest then axis, longest = i, shape[source] end
  end
  local result <close> = x:transpose(perm)
  assert.shape_equal({ shape[perm[1]], shape[perm[2]], shape[perm[3]] }, result)
  local width = math.max(1, SLAB_SIZE * longest // x.size)
  for first = 1, longest, width do
    local last = math.min(first + width - 1, longest)
    local source <close> = x:slice(perm[axis], first, last)
    local expected <close> = vn.reference(vn.transpose, source, perm)
    local actual <close> = result:slice(axis, first, last)
    assert.message(("indices %d to %d of axis %d"):format(first, last, axis)).all_equal(expected, actual)
  end
end

suite.on_each_device("transpose by size", function(device)
  for _, move in ipairs(CHANNEL_MOVES) do
    local title = table.concat(move.shape, " x "):gsub("%f[%d]0", "channels")

    it("moves the axes of " .. title .. " for every size of element", function()
      local rng = vn.random(12)
      for _, channels in ipairs(CHANNELS) do
        local shape = {}
        for axis, side in ipairs(move.shape) do
          shape[axis] = side == 0 and channels or side
        end
        for _, dtype in ipairs(ELEMENT_SIZES) do
          local x = suite.uniform(rng, shape, dtype, device, -128, 128)
          for _, perm in ipairs(move.perms) do
            suite.assert_as_reference(vn.transpose, { x, perm })
          end
        end
      end
    end)
  end

  it("brings the channels of feature maps to the front", function()
    for _, maps in ipairs(FEATURE_MAPS) do
      for _, channels in ipairs(maps.channels) do
        local x = distinct_floats({ 4, maps.side, maps.side, channels }, device)
        suite.assert_as_reference(vn.transpose, { x, { 1, 4, 2, 3 } })
      end
    end
  end)

  for _, shape in ipairs(LARGE_SHAPES) do
    it("swaps the last two axes of " .. table.concat(shape, " x ") .. " #large", function()
      local x <close> = distinct_floats(shape, device)
      check_in_slabs(x, { 1, 3, 2 })
    end)
  end

  for seed, band in ipairs(BATCH_BANDS) do
    it(("swaps a short axis with a long one in batches of %d to %d #large"):format(band[1], band[2]), function()
      local rng = vn.random(seed)
      local function draw(low, high) return rng:integers({}, { low = low, high = high }):item() end
      for i = 1, band.count do
        local batch, short = draw(band[1], band[2]), draw(1, 15)
        local long = 500000 // (batch * short) + 16
        local shape = i % 2 == 0 and { batch, short, long } or { batch, long, short }
        local flat <close> = vn.arange(0, suite.size(shape), 1, "int64", device)
        local x <close> = flat:reshape(shape)
        check_in_slabs(x, { 1, 3, 2 })
      end
    end)
  end
end)
