local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises
local INF, NAN = math.huge, 0 / 0
local ORDERED = support.join({ "bool" }, support.INTEGERS, support.REALS)

local function noise(shape, dtype)
  local bytes = vn.random(5):integers({ support.bytes_of(dtype) * vn.zeros(shape, "bool").size },
    { low = 0, high = dtype == "bool" and 1 or 255, dtype = "uint8" })
  return vn.frombytes(bytes:tobytes(), dtype, shape)
end

---Needs no second sort: indices that are in order, with ties rising, are also distinct.
local function assert_sorts(x, descending)
  local note = ("%s[%s]"):format(x.dtype, table.concat(x.shape, ", "))
  local places = x:argsort { descending = descending }
  local sorted = x:take_along_axis(places)
  assert.message(note).is_true(sorted:tobytes() == x:sort { descending = descending }:tobytes())
  if x.shape[x.ndim] == 1 then return end
  local function neighbours(t) return t:slice(-1, 1, -2), t:slice(-1, 2, -1) end
  local a, b = neighbours(sorted)
  local ahead = (descending and a:gt(b) or a:lt(b)) | a:eq(a) & b:ne(b)
  local tied = a:eq(b) | a:ne(a) & b:ne(b)
  assert.message(note).is_true(vn.all(ahead | tied & vn.less(neighbours(places))))
end

describe("sort and argsort", function()
  for _, dtype in ipairs(support.REALS) do
    it("put NaN last, and keep the order of zeros, in " .. dtype, function()
      local x = vn.tensor({ 5, NAN, 0.0, -INF, -0.0, INF, -NAN, 0.0, -1 }, dtype)
      model.assert_identical(vn.tensor({ -INF, -1, 0.0, -0.0, 0.0, 5, INF, NAN, NAN }, dtype), x:sort())
      local falling = vn.tensor({ INF, 5, 0.0, -0.0, 0.0, -1, -INF, NAN, NAN }, dtype)
      model.assert_identical(falling, x:sort { descending = true })
      holds("int64", { 4, 9, 3, 5, 8, 1, 6, 2, 7 }, x:argsort())
      holds("int64", { 6, 1, 3, 5, 8, 9, 4, 2, 7 }, x:argsort { descending = true })
    end)
  end

  it("keep the bits of zeros in a line with no NaN, and of NaNs in a line with no zero", function()
    for _, dtype in ipairs(support.REALS) do
      for _, values in ipairs { { 0.0, -0.0, 1, -1 }, { NAN, -NAN, 1, -1 } } do
        for _, length in ipairs { 5, 300, 5000 } do
          local choices = vn.random(length):integers({ 3, length }, { low = 1, high = 4 })
          assert_sorts(vn.tensor(values, dtype):take(choices:reshape { -1 }):reshape { 3, length }, length == 300)
        end
      end
    end
  end)

  it("tell apart 64-bit keys that differ only in their last bits, in every line of a batch", function()
    for _, shape in ipairs { { 40, 7 }, { 17, 100 }, { 3, 5000 } } do
      local bits = noise(shape, "int64") & (3 << 62 | 1 << 61 | 7)
      for _, dtype in ipairs { "int64", "uint64", "float64" } do
        assert_sorts(bits:bitcast(dtype), false)
        assert_sorts(bits:bitcast(dtype), true)
      end
    end
  end)

  it("order unsigned integers past the signed range", function()
    holds("uint64", { 0, 7, math.mininteger, -1 }, vn.tensor({ -1, 7, math.mininteger, 0 }, "uint64"):sort())
  end)

  it("take rank 0 and empty tensors, and refuse complex ones", function()
    holds("float64", 2.5, vn.sort(2.5))
    holds("int64", 1, vn.argsort(2.5))
    assert.same({ 3, 0 }, vn.zeros { 3, 0 }:argsort(1).shape)
    raises("type", "complex64", vn.sort, vn.zeros({ 2 }, "complex64"))
    raises("value", "3 is out of range", vn.sort, vn.zeros { 2, 2 }, 3)
  end)

  it("are right at every shape of network", function()
    for _, dtype in ipairs { "float32", "int64" } do
      for length = 1, 70 do
        assert_sorts(noise({ 9, length }, dtype), length % 2 == 0)
      end
      for _, length in ipairs { 129, 200, 201, 257, 330, 513, 700, 1025, 1500, 2700, 4096, 4097, 9000, 32768, 32769 } do
        assert_sorts(noise({ length < 300 and 9 or 1, length }, dtype), length % 2 == 0)
      end
    end
  end)

  it("are right for long lines of every dtype", function()
    for i, dtype in ipairs(ORDERED) do
      assert_sorts(noise({ 2, 33000 }, dtype), i % 2 == 0)
    end
  end)

  it("are right for long lines that crowd into few buckets, on any number of threads #large", function()
    local count, rng = 300001, vn.random(2)
    local crowded = rng:integers({ count }, { low = 0, high = 1000 })
    crowded[7], crowded[count] = math.maxinteger, math.mininteger
    local lines = {
      crowded, crowded:astype "float32", vn.zeros({ count }, "float32"), vn.arange(count):flip():astype "int32",
      rng:normal({ count }, { dtype = "float32" }), 1 + rng:uniform { count } * 2 ^ -40,
      vn.ones({ count }, "int64") << rng:integers({ count }, { low = 0, high = 63 }),
    }
    for i, x in ipairs(lines) do
      model.with_threads(1 + i % 3, assert_sorts, x, i % 2 == 0)
    end
  end)

  it("send each upstream back to where its element came from", function()
    local gradient = vn.grad(function(x) return (x:sort(1) * { { 1 }, { 10 }, { 100 } }):square():sum() / 2 end)
    local x = vn.tensor { { 3.0, 1 }, { 1, 2 }, { 2, 3 } }
    holds("float64", { { 30000, 1 }, { 1, 200 }, { 200, 30000 } }, (gradient(x)))
    local second = vn.grad(function(t) return gradient(t):sum() end)(x)
    holds("float64", { { 10000, 1 }, { 1, 100 }, { 100, 10000 } }, second)
  end)
end)

describe("the reference's sort", function()
  it("allows nothing for exact operands", function()
    local x = vn.tensor({ 2, 1, 2, NAN, NAN }, "float32")
    holds("float64", { 0.0, 0.0, 0.0, 0.0, 0.0 }, (select(2, vn.reference(vn.sort, x))))
    holds("float64", { 0.0, 0.0, 0.0, 0.0, 0.0 }, (select(2, vn.reference(vn.argsort, x))))
  end)

  it("leaves the signs open where both zeros meet", function()
    holds("float64", { -0.0, -0.0, 0.0 }, (select(2, vn.reference(vn.sort, vn.tensor { 1, 0.0, -0.0 }))))
  end)

  it("gives room only to the indices that rounding may swap", function()
    local x = vn.tensor({ 2, 1 + 2 ^ -23, 1, -1 }, "float32")
    for _, descending in ipairs { false, true } do
      local _, bound = vn.reference(function(t) return t:exp():argsort { descending = descending } end, x)
      holds("float64", { 0.0, 1.0, 1.0, 0.0 }, bound)
    end
  end)

  it("gives a value the room of a neighbour that may take its place", function()
    local terms = vn.tensor({ { 1000.1, -999.1 }, { 1.00001, 0 }, { 5, 0 } }, "float32")
    local _, own = vn.reference(vn.sum, terms, 2)
    for _, descending in ipairs { false, true } do
      local _, bound = vn.reference(function(t) return t:sum(2):sort { descending = descending } end, terms)
      assert.equal(0, own:item(2))
      assert.is_true(bound:item(2) > own:item(1) / 2 and bound:item(2) <= own:item(1))
      assert.equal(0, bound:item(descending and 1 or 3))
    end
  end)
end)
