local support = require "support"
local vn = require "vernier"

---Calls `draw(g)` for each case of a sweep.
local function sample(cases, draw)
  local report = vn.sweep { cases = cases, seed = 3, failures = false, generate = draw, check = function() end }
  assert.passes(report)
  return report
end

---How often `draw` gave each value.
local function tally(cases, draw)
  local counts = setmetatable({}, { __index = function() return 0 end })
  sample(cases, function(g)
    local value = draw(g)
    counts[value] = counts[value] + 1
  end)
  return counts
end

local function keys(counts)
  local list = {}
  for key in pairs(counts) do
    list[#list + 1] = key
  end
  table.sort(list)
  return list
end

local function size_of(shape)
  return vn.placeholder("bool", shape).size
end

describe("the generator", function()
  it("integer stays in its range, and meets its ends and both sides of powers of two", function()
    local counts = tally(5000, function(g) return g:integer(-100000, 70000) end)
    local seen = keys(counts)
    assert.same({ -100000, 70000 }, { seen[1], seen[#seen] })
    for _, edge in ipairs { 0, 1, -1, 63, 64, 65, -128, 1023, 1024, 1025, 65535, 65536, 65537 } do
      assert.is_true(counts[edge] > 0, edge)
    end
    counts = tally(500, function(g) return g:integer() end)
    assert.is_true(counts[math.mininteger] > 0 and counts[math.maxinteger] > 0)
  end)

  it("shape follows weighted bands, whatever the size limit does to the other sides", function()
    local bands = {
      { 1, 2047, weight = 4 }, { 2048, 4095, weight = 4 }, { 4096, 100000, weight = 2 }, { 0, 0, weight = 0 },
    }
    local counts = tally(4000, function(g)
      local shape = g:shape { sides = { bands, { 1, 15 }, { 1, 100000 } }, max_size = 500000 }
      assert(size_of(shape) <= 500000 and size_of(shape) > 0 and shape[2] <= 15)
      return shape[1] < 2048 and 1 or shape[1] < 4096 and 2 or 3
    end)
    assert.all_close({ 0.4, 0.4, 0.2 }, vn.tensor { counts[1], counts[2], counts[3] } / 4000, { atol = 0.03 })
  end)

  it("shape keeps its limits, and crosses empty, long and square", function()
    local kinds = tally(3000, function(g)
      local shape = g:shape { rank = { 1, 4 }, side = { 0, 5000 }, max_size = 100000 }
      local least, most = math.min(table.unpack(shape)), math.max(table.unpack(shape))
      assert(#shape <= 4 and most <= 5000 and size_of(shape) <= 100000)
      return #shape < 2 and "other" or least == 0 and (most > 100 and "empty and long" or "empty")
        or least > 64 and "square" or most > 2048 and "long" or most < 5 and "tiny" or "other"
    end)
    assert.same({ "empty", "empty and long", "long", "other", "square", "tiny" }, keys(kinds))
    assert.same({ 0, 1, 2, 3, 4 }, keys(tally(100, function(g) return #g:shape() end)))
    assert.same({ 16 }, keys(tally(20, function(g) return #g:shape { rank = 16, side = { 1, 3 } } end)))
  end)

  it("float meets the special values, or stays in its range and dtype", function()
    local counts = tally(3000, function(g)
      local x = g:float()
      return x ~= x and "nan" or ("%a"):format(x)
    end)
    for _, text in ipairs { "nan", "inf", "-inf", "-0x0p+0", "0x0.0000000000001p-1022", "0x1.fffffffffffffp+1023" } do
      assert.is_true(counts[text] > 0, text)
    end
    local seen = keys(tally(1000, function(g) return g:float(0.1, 0.3, { dtype = "float16" }) end))
    assert.same({ 0.10003662109375, 0.2998046875 }, { seen[1], seen[#seen] })
    assert.same(seen, vn.tensor(seen, "float16"):totable())
  end)

  it("choice, weighted and boolean give what they are offered, as often as asked", function()
    assert.same({ "a", "b" }, keys(tally(50, function(g) return g:choice { "a", "b" } end)))
    local counts = tally(4000, function(g) return g:weighted { { 0, "never" }, { 3, "often" }, { 1, "seldom" } } end)
    assert.equal(0, counts.never)
    assert.near(3000, counts.often, 120)
    assert.near(400, tally(4000, function(g) return g:boolean(0.1) end)[true], 80)
    assert.near(2000, tally(4000, function(g) return g:boolean() end)[true], 130)
  end)

  it("dtype and device cover their classes", function()
    for class, wanted in pairs {
      all = support.DTYPES, numeric = support.NUMERIC, floating = support.FLOATING, float = support.REALS,
      complex = support.COMPLEXES, integer = support.INTEGERS, signed = support.SIGNED, unsigned = support.UNSIGNED,
      real = support.join(support.INTEGERS, support.REALS),
      [{ "bool", "complex" }] = { "bool", "complex64", "complex128" },
    } do
      wanted = support.join(wanted)
      table.sort(wanted)
      assert.same(wanted, keys(tally(300, function(g) return g:dtype(class) end)))
    end
    assert.equal(#vn.devices(), #keys(tally(100, function(g) return g:device() end)))
  end)

  it("permutation and axes reach every order", function()
    assert.equal(24, #keys(tally(600, function(g) return table.concat(g:permutation(4)) end)))
    assert.same({ "", "1", "12", "2", "21" }, keys(tally(200, function(g) return table.concat(g:axes(2)) end)))
    assert.same({ -2, -1, 1, 2 }, keys(tally(100, function(g) return g:axes(2, { count = 1, negative = true })[1] end)))
  end)

  it("broadcast_shapes gives shapes that broadcast, and that differ", function()
    local kinds = tally(500, function(g)
      local a, b, c = g:broadcast_shapes(3)
      local _ = vn.placeholder("int8", a) + vn.placeholder("int8", b) + vn.placeholder("int8", c)
      return #a ~= #b and "ranks" or size_of(a) ~= size_of(b) and "sides" or "same"
    end)
    assert.same({ "ranks", "same", "sides" }, keys(kinds))
  end)
end)

describe("g:tensor", function()
  for _, device in ipairs(vn.devices()) do
    it("has the shape and dtype asked for, and values in range, in every layout on " .. device, function()
      local report = sample(1500, function(g)
        local shape, dtype = g:shape { max_size = 300 }, g:dtype "numeric"
        local x = g:tensor(shape, dtype, { values = { 2.5, 100 }, device = device })
        assert.same({ shape, dtype, device }, { x.shape, x.dtype, x.device })
        assert(vn.all(x:real():ge(2.5) & x:real():le(100)))
        assert(not dtype:find "complex" or vn.all(x:imag():ge(2.5) & x:imag():le(100)))
      end)
      assert.same({ "broadcast", "contiguous", "mixed", "offset", "reversed", "stepped", "transposed" },
        keys(report.coverage.layouts))
    end)
  end

  it("has the strides that its layout names", function()
    for layout, holds in pairs {
      contiguous = function(s) return s[1] == 20 and s[2] == 5 and s[3] == 1 end,
      offset = function(s) return s[1] == 20 and s[2] == 5 and s[3] == 1 end,
      stepped = function(s) return s[1] > 20 end,
      reversed = function(s) return math.min(table.unpack(s)) < 0 end,
      broadcast = function(s) return s[1] * s[2] * s[3] == 0 end,
      transposed = function(s) return s[1] < s[2] or s[2] < s[3] end,
      mixed = function(s) return s[1] * s[2] * s[3] < 0 and s[1] * s[2] * s[3] ~= -100 end,
    } do
      sample(100, function(g) assert(holds(g:tensor({ 3, 4, 5 }, "int16", { layout = layout }).strides), layout) end)
    end
  end)

  for _, dtype in ipairs(support.REALS) do
    it("meets the edges of " .. dtype .. ", and pairs of them", function()
      local info, met = vn.finfo(dtype), {}
      local edges = {
        nan = function(x) return vn.isnan(x) end,
        subnormal = function(x) return x:ne(0) & x:abs():lt(info.tiny) end,
        max = function(x) return x:eq(info.max) end,
        negative_zero = function(x) return x:eq(0) & (1 / x):lt(0) end,
        opposite_infinities = function(x, y) return vn.isinf(x) & x:eq(-y) end,
        tie = function(x, y) return x:eq(y) & x:ne(x:floor()) & x:abs():gt(2) end,
      }
      sample(300, function(g)
        local x, y = g:tensor({ 64 }, dtype), g:tensor({ 64 }, dtype)
        for name, edge in pairs(edges) do
          met[name] = met[name] or vn.any(edge(x, y)) or nil
        end
      end)
      assert.same(keys(edges), keys(met))
    end)
  end

  it("meets the ends of every integer dtype", function()
    for _, dtype in ipairs(support.INTEGERS) do
      local ends = vn.tensor({ { vn.iinfo(dtype).min }, { vn.iinfo(dtype).max } }, dtype)
      assert.is_true(tally(60, function(g) return vn.all(g:tensor({ 64 }, dtype):eq(ends):any(2)) end)[true] > 0, dtype)
    end
  end)

  it("keeps to named values", function()
    sample(300, function(g)
      local dtype = g:dtype "float"
      local small = g:tensor({ 50 }, dtype, { values = "small" })
      assert(vn.all(small:eq(small:floor()) & small:abs():le(8)))
      assert(vn.all(vn.isfinite(g:tensor({ 50 }, dtype, { values = "finite" }))))
      assert(vn.all((1 / g:tensor({ 50 }, dtype, { values = { low = 0 } })):gt(0)))
      assert(not vn.any(vn.isnan(g:tensor({ 50 }, dtype, { values = { -math.huge, math.huge } }))))
    end)
  end)

  it("gives the same bits on any number of threads", function()
    local function draw(threads)
      local before, drawn = vn.set_threads(threads), {}
      sample(6, function(g) drawn[#drawn + 1] = g:tensor({ 300, 300 }, g:dtype()):tobytes() end)
      vn.set_threads(before)
      return table.concat(drawn)
    end
    assert.is_true(draw(1) == draw(3))
  end)
end)

describe("bad arguments to a generator", function()
  for _, row in ipairs {
    { "value", "low 5 is above high 1", function(g) g:integer(5, 1) end },
    { "type", "must be an integer, got 1.5", function(g) g:integer(1.5, 3) end },
    { "type", "with a colon", function(g) g.integer(1, 5) end },
    { "type", "too many arguments", function(g) g:integer(1, 2, 3) end },
    { "value", "float16 has no value", function(g) g:float(1e6, 1e7, { dtype = "float16" }) end },
    { "value", "uint8 has no value", function(g) g:tensor({ 1 }, "uint8", { values = { -5, -1 } }) end },
    { "value", "nothing to choose", function(g) g:choice {} end },
    { "value", "no item has a weight", function(g) g:weighted { { 0, "a" } } end },
    { "type", "one of all, complex", function(g) g:dtype "numbers" end },
    { "type", "unknown option 'size'", function(g) g:shape { size = 3 } end },
    { "value", "from 0 to 16", function(g) g:shape { rank = 17 } end },
    { "value", "max_size must be from 1000", function(g) g:shape { rank = 3, side = { 10, 20 }, max_size = 999 } end },
    { "shape", "must not be negative", function(g) g:tensor({ -1 }, "int8") end },
    { "type", "a layout must be one of", function(g) g:tensor({ 1 }, "int8", { layout = "diagonal" }) end },
    { "type", "values must be", function(g) g:tensor({ 1 }, "int8", { values = { 1, 2, 3 } }) end },
    { "value", "does not fit rank 2", function(g) g:axes(2, { count = 3 }) end },
    { "type", "always truthy", function(g) g:assume(vn.tensor(false)) end },
  } do
    it("say " .. row[2], function()
      assert.matches("generators_spec.lua:%d+: %l+: ", support.raises(row[1], row[2], sample, 1, row[3]))
    end)
  end
end)

describe("generators", function()
  for _, info in ipairs(require("vernier.core").dtypes) do
    if info.kind == "real" and info.size == 1 then
      it("draw and shrink values of " .. info.name .. " when it is named", function()
        local function generate(g)
          return g:tensor(g:shape { max_size = 40 }, info.name), g:float { dtype = info.name }
        end
        local largest = 0
        assert.passes(vn.sweep { seed = 1, cases = 200, failures = false, generate = generate, check = function(x, y)
          local wide = x:astype "float64"
          largest = math.max(largest, x.size > 0 and vn.where(vn.isfinite(wide), wide, 0):max():item() or 0)
          return y ~= y and info.has_nan or vn.tensor(y, "float64"):astype(info.name):item() == y
        end })
        assert.equal(info.largest, largest)
        local report = vn.sweep { seed = 1, failures = false, generate = generate, check = function(x)
          return not vn.any(x:astype "float64":ge(2))
        end }
        assert.equal(2, report.counterexample[1]:item())
      end)
    end
  end

  it("refuse a range with a field that they would ignore", function()
    for _, range in ipairs { { 1, 5, step = 2 }, { { 1, 5, weigth = 2 } } } do
      local sweep = { seed = 1, generate = function(g) g:integer(range) end, check = print }
      assert.error_matches(function() vn.sweep(sweep) end, "{low, high")
    end
  end)
end)
