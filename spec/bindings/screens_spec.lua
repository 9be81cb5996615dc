-- A comparison skips the elements that plainly pass and set no record. These cases hide the one that matters late,
-- among quiet neighbours, and often behind an early error that holds every record.
local rule = require "rule"
local support = require "support"
local vn = require "vernier"

local inf, nan = math.huge, 0 / 0

local function pick(list)
  return list[math.random(#list)]
end

---From the subnormals to the largest values, and for doubles on both sides of where squares leave their range.
local function random_magnitude(info)
  local far = info.bits == 64 and { 2 ^ -540, 2 ^ -450, 2 ^ -400, 2 ^ 450, 2 ^ 520 } or {}
  return pick(support.join({ 300 * info.tiny * info.eps, info.tiny, 2 ^ -7, 1, 1, 64, info.max / 8 }, far))
end

---Parts of about that magnitude, in `width` columns. With few distinct values many errors tie.
local function random_parts(rng, size, width, magnitude, dtype)
  local parts = pick { true, false } and rng:normal { size, width }
    or rng:integers({ size, width }, { low = 4, high = pick { 4, 7 } }) / 4
  if width == 2 then parts = parts * pick { { 1, 1 }, { 1, -1 }, { 1, 2 ^ -10 }, { 2 ^ -10, 1 }, { 1, 0 } } end
  return (parts * magnitude):astype(dtype)
end

local function random_pair(rng, size, dtype, magnitude)
  local part, width = rule.PART[dtype] or dtype, rule.PART[dtype] and 2 or 1
  local info = vn.finfo(part)
  local expected, whole = random_parts(rng, size, width, magnitude, part), "int" .. info.bits
  local low, high = table.unpack(pick { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 0, 2 } })
  local steps = rng:integers({ size, width }, { low = low, high = high, dtype = whole })
  for _ = 1, math.random(0, 3) do
    steps[math.random(size)][math.random(width)] = pick { 1, 2, 3, 4, 5, 41 }
  end
  local actual = (expected:bitcast(whole) + steps):bitcast(part)
  local function plant(at, e, a)
    local column = math.random(width)
    expected[at][column], actual[at][column] = e, a
  end
  if math.random(3) == 1 then plant(1, magnitude, pick { -magnitude, 2 * magnitude, inf }) end
  if math.random(3) == 1 then plant(2, magnitude / 32, magnitude / 32 * (1 + 48 * info.eps)) end
  if math.random(3) == 1 then
    local value = pick { 0.0, 0.0, -0.0, info.tiny * info.eps, info.max, inf, nan }
    plant(math.random(size), value, pick { value, -value, -value, value / 2 })
  end
  return expected:reshape { -1 }:bitcast(dtype), actual:reshape { -1 }:bitcast(dtype)
end

---Mostly wide, with a few elements that allow little, or anything.
local function random_atols(rng, size, unit)
  local atols = pick { true, false } and vn.full({ size }, 8.0 * unit) or (4 + 60 * rng:uniform { size }) * unit
  for _ = 1, math.random(0, 3) do
    atols[math.random(size)] = pick { 0, unit / 3, 2 * unit, inf }
  end
  return support.in_layout(atols:astype(pick { "float64", "float64", "float32" }), pick(support.LAYOUTS))
end

local function random_limits(rng, size, eps, magnitude, has_atols)
  local scales = magnitude > 2 ^ -1000 and math.random(4) == 1
  local unit = eps * (scales and math.max(magnitude, 1) or magnitude)
  return {
    atol = has_atols and random_atols(rng, size, unit) or pick { 0, 0, 1, 3, 7.5 } * unit, scale_atol = scales,
    rtol = pick { 0, 0, eps, 3.5 * eps, 50 * eps }, ulps = pick { 0, 0, 0, 1, 2.5, 4, 40 },
    strict = math.random(4) == 1, nan_equal = math.random(4) > 1, signed_zero = math.random(2) == 1,
  }
end

before_each(function() math.randomseed(47) end)

describe("vn.compare", function()
  for _, dtype in ipairs(support.FLOATING) do
    for _, has_atols in ipairs { false, true } do
      it(("follows the rule on quiet %s data with %s"):format(dtype, has_atols and "a tensor for atol" or "one atol"),
        function()
          local rng, info, cases, passed = vn.random(3), vn.finfo(dtype), 400, 0
          for case = 1, cases do
            local size, magnitude = case % 100 == 0 and 1100 or pick { 33, 70, 130 }, random_magnitude(info)
            local expected, actual = random_pair(rng, size, dtype, magnitude)
            local limits = random_limits(rng, size, info.eps, magnitude, has_atols)
            passed = passed + (rule.assert_followed(expected, actual, limits, case) and 1 or 0)
          end
          assert.is_true(passed > cases / 10 and passed < cases * 9 / 10)
        end)
    end

    it("draws the line in double precision for " .. dtype .. ", when no record is at stake", function()
      local rng = vn.random(4)
      for case = 1, 300 do
        local expected = rng:normal({ 40 }, { dtype = dtype })
        local actual, at = expected:copy(), math.random(17, 40)
        actual[at] = expected[at] * (1 + pick { 0.03, 0.2 } * (1 + math.random()) / 2)
        actual[1] = inf
        local e, a = expected[at]:astype "complex128", actual[at]:astype "complex128"
        local error, size, split = (a - e):abs():item(), e:abs():item(), pick { 0, 1, math.random(), math.random() }
        for mismatches, allowed in ipairs { error * (1 + 2 ^ -49), error * (1 - 2 ^ -49) } do
          local limits = { atol = split * allowed, rtol = (1 - split) * allowed / size }
          if case % 4 == 0 then limits.atol = vn.full({ 40 }, limits.atol) end
          assert.equal(mismatches, vn.compare(expected, actual, limits).mismatches, "case " .. case)
        end
      end
    end)
  end

  it("sees a record whose error is only a few subnormal steps", function()
    local step = 2 ^ -1074
    for size = 60, 99 do
      local expected = vn.full({ 40 }, 100 * step)
      expected[2], expected[30] = 1, size * step
      local actual = expected + step
      actual[2] = 1 + 2 ^ -50
      for _, limits in ipairs { { atol = 1 }, { rtol = 0.3, atol = 5 * step }, { rtol = 0.125, ulps = 9 } } do
        rule.assert_followed(expected, actual, limits, size)
      end
    end
  end)
end)
