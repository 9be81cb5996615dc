local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

local data = support.data

local function check_transpose(x, permutation, layout, conjugate)
  local function f(t) return t:transpose(permutation, { conjugate = conjugate }) end
  gpu.assert_as_reference(f, { x }, nil, layout)
end

local function random_shape(random, rank, most)
  local sides, shape = { 1, 2, 3, 4, 5, 8, 12, 16, 31, 33, 64, 65, 100, 128, 260 }, {}
  for axis = 1, rank do
    shape[axis] = math.min(sides[random(#sides)], most)
    most = math.max(most // shape[axis], 1)
  end
  return shape
end

local function seeded(seed)
  local draws, at = vn.random(seed):uniform { 4000 }:totable(), 0
  return function(count)
    at = at + 1
    return math.floor(draws[at] * count) + 1
  end
end

gpu.describe("on the GPU,", function()
  for seed, dtype in ipairs(gpu.SIZES) do
    it("transposes of " .. dtype .. " with long and short sides are exact", function()
      for _, shape in ipairs {
        { 1, 132, 196 }, { 2, 67, 131 }, { 200, 31, 3 }, { 3, 200, 31 }, { 3, 31, 200 }, { 11, 310, 3 },
        { 2100, 2, 2 }, { 1, 2, 4100 }, { 2, 3, 5 },
      } do
        check_transpose(data(shape, dtype), { 1, 3, 2 })
      end
      for _, permutation in ipairs { { 2, 1, 3 }, { 3, 2, 1 }, { 2, 3, 1 }, { 3, 1, 2 }, { 1, 2, 3 } } do
        check_transpose(data({ 68, 31, 3 }, dtype), permutation, nil, true)
        check_transpose(data({ 3, 5, 144 }, dtype), permutation, nil, true)
      end
    end)

    it("random transposes of " .. dtype .. " are exact in every layout", function()
      local random = seeded(seed)
      for case = 1, 25 do
        local shape = random_shape(random, 1 + random(4), 20000)
        local permutation = (vn.random(case):permutation(#shape)):totable()
        local layout = support.LAYOUTS[random(2) == 1 and 1 or random(#support.LAYOUTS)]
        check_transpose(data(shape, dtype), permutation, layout, case % 2 == 0)
      end
    end)

    it("rolls of " .. dtype .. " are exact in every layout", function()
      local random = seeded(10 + seed)
      for case = 1, 30 do
        local shape, shifts, axes = random_shape(random, random(4), 6000), {}, {}
        for axis = 1, #shape do
          axes[axis], shifts[axis] = axis, ({ 0, 16, random(600) - 300 })[random(3)]
        end
        local layout = support.LAYOUTS[case % 2 == 0 and 1 or random(#support.LAYOUTS)]
        gpu.assert_as_reference(function(x) return x:roll(shifts, axes) end, { data(shape, dtype) }, nil, layout)
      end
      gpu.assert_as_reference(function(x) return x:roll(-7) end, { data({ 30011 }, dtype) })
    end)

    it("a write to a view of " .. dtype .. " touches nothing else", function()
      local function write(whole, patch)
        whole:slice(1, 3, 42):slice(2, 5, 68):assign(patch:permute_dims { 2, 1 })
        whole:slice(1, 44, 45):assign(patch:slice(1, 1, 2):slice(2, 1, 1))
        whole:slice(2, 1, 3, 2):flip():assign(1)
        whole:slice(2, 70, 70):assign(2)
        return whole
      end
      local whole, patch = data({ 46, 72 }, dtype, 1), data({ 64, 40 }, dtype, 2)
      gpu.assert_matches(write(whole:copy(), patch), write(whole:to "cuda", patch:to "cuda"))
    end)
  end

  it("each kind of transpose takes its own kernel", function()
    for _, case in ipairs {
      { "vn_tile_uint32_int32_wide", { 1, 128, 132 }, { 1, 3, 2 } },
      { "vn_tile_uint32_int32_wide", { 400, 31, 3 }, { 1, 3, 2 } },
      { "vn_tile_uint32_int32_wide", { 3, 31, 400 }, { 1, 3, 2 } },
      { "vn_tile_uint32_int32", { 1, 65, 67 }, { 1, 3, 2 } },
      { "vn_tile_uint64_int32", { 40, 50, 2 }, { 2, 1, 3 } },
      { "vn_copy_complex128", { 10, 20, 64 }, { 2, 1, 3 } },
    } do
      check_transpose(data(case[2], "float32"), case[3])
      gpu.assert_last_kernel(case[1])
    end
  end)
end)
