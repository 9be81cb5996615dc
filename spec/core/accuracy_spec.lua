-- Elementary functions are within 2 ULP over their whole range, subnormals and thresholds included.
local model = require "model"
local vn = require "vernier"

local function arguments(dtype)
  if dtype:find "16" then return vn.arange(0, 65536, 1, "uint16"):bitcast(dtype) end
  local rng, count = vn.random(9), 3000
  local parts = { rng:integers({ count }, { dtype = dtype == "float32" and "int32" or "int64" }):bitcast(dtype) }
  for _, range in ipairs { { -1, 1 }, { -30, 30 }, { 80, 105 }, { -105, -80 }, { 705, 712 }, { -746, -705 } } do
    parts[#parts + 1] = rng:uniform({ count }, { low = range[1], high = range[2], dtype = dtype })
  end
  parts[#parts + 1] = 1 + parts[2] * 1e-4
  parts[#parts + 1] = parts[2] * vn.finfo(dtype).tiny
  return vn.concat(parts)
end

local function is_elementary(op)
  return op.family == "elementary" or op.name == "cbrt" or op.name == "rsqrt" or op.name == "hypot"
    or op.name == "logaddexp"
end

describe("within 2 ULP, and lgamma within 4:", function()
  for _, op in ipairs(vn.ops()) do
    if is_elementary(op) then
      it(op.name, function()
        for _, dtype in ipairs { "float16", "bfloat16", "float32", "float64" } do
          local x = arguments(dtype)
          local y = #op.parameters == 2 and x:roll(1234) or nil
          local limits = { ulps = op.name == "lgamma" and 4 or 2, signed_zero = true }
          assert.all_close(vn.reference(vn[op.name], x, y), vn[op.name](x, y), limits)
        end
      end)
    end
  end
end)

describe("sin, cos and tan", function()
  it("are within 2 ULP beside multiples of pi / 2, of every size", function()
    local turns = vn.exp2(vn.random(3):uniform({ 20000 }, { low = 0, high = 32 })):floor()
    for _, dtype in ipairs { "float32", "float64" } do
      local x = (turns * (math.pi / 2)):astype(dtype)
      for _, f in ipairs { vn.sin, vn.cos, vn.tan } do
        assert.all_close(vn.reference(f, x), f(x), { ulps = 2 })
      end
    end
  end)

  it("are right at doubles that lie within 2^-55 of such a multiple, and so is the reference", function()
    local x = vn.tensor { 0x1.4c96c11134d36p+578, 0x1.065c829d6873p+39, 0x1.6ac5b262ca1ffp+849 }
    for name, values in pairs { -- from mpmath, at 2400 bits
      sin = { -0x1.6ec67bcf77522p-58, 1, 1 },
      cos = { -1, 0x1.14e87fd83e16cp-56, -0x1.14ae72e6ba22fp-61 },
      tan = { 0x1.6ec67bcf77522p-58, 0x1.d9574aacb301cp+55, -0x1.d9ba9a7975636p+60 },
    } do
      local expected = vn.tensor(values)
      assert.all_close(expected, vn.reference(vn[name], x), { ulps = 1 })
      assert.all_close(expected, vn[name](x), { ulps = 1 })
      assert.all_close(name == "cos" and expected or -expected, vn[name](-x), { ulps = 1 })
    end
  end)
end)

-- A vector kernel works in blocks of 512, and leaves to a scalar formula the elements outside its domain.
local ORDINARY = 90

---ORDINARY values, a third of them each in (0, 1), in (1, 9) and about 0, and then the awkward ones.
local function pool_of(dtype)
  local rng, count = vn.random(5), ORDINARY // 3
  local far = vn.tensor { 1e-200, 1e-30, 27, 88.5, 104, 709.5, 740, 2 ^ 19, 3e9, 1e30, 1e200 }
  return vn.concat { rng:uniform { count }, 1 + 8 * rng:uniform { count }, 3 * rng:normal { count }, far, -far,
    vn.tensor(model.specials(dtype)) }:astype(dtype)
end

---Lists of places in a pool: ordinary values with a stray at either end or none, any mix, and runs of one value.
local function arrangements(pool_size)
  local rng, all = vn.random(6), {}
  local function draw(count, low, high) return rng:integers({ count }, { low = low, high = high }) end
  for length = 1, 40 do
    for _, extra in ipairs { 0, 1000 } do
      local third = length % 3 * ORDINARY // 3
      local places = draw(length + extra, third + 1, third + ORDINARY // 3)
      all[#all + 1] = places:copy()
      places[length % 2 == 0 and 1 or -1] = draw(1, ORDINARY + 1, pool_size)[1]
      all[#all + 1] = places
    end
    all[#all + 1] = draw(length, 1, pool_size)
  end
  all[#all + 1] = draw(5000, 1, pool_size)
  all[#all + 1] = draw(1100, ORDINARY + 1, pool_size)
  all[#all + 1] = vn.arange(pool_size * 33) // 33 + 1
  return all
end

describe("an element has the bits that it has alone, whatever its neighbours, in", function()
  for _, op in ipairs(vn.ops()) do
    if is_elementary(op) or op.name == "pow" then
      it(op.name, function()
        local function f(x, y) return vn[op.name](x, #op.parameters == 2 and y or nil) end
        for _, dtype in ipairs { "float32", "float64" } do
          local x = pool_of(dtype)
          local y, alone = x:roll(-7), {}
          for i = 1, #x do
            alone[i] = f(x[i], y[i])
          end
          alone = vn.stack(alone)
          for _, places in ipairs(arrangements(#x)) do
            model.assert_identical(alone:take(places), f(x:take(places), y:take(places)), dtype)
          end
        end
      end)
    end
  end
end)
