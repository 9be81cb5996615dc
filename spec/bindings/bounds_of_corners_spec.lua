-- Bounds at jumps and in the corners that a check may excuse.
local reference = require "vernier.reference"
local support = require "support"
local vn = require "vernier"

local INF, NAN = 1 / 0, 0 / 0

local function f32(data) return vn.tensor(data, "float32") end

---Whether a check would take `answer` for each element of f's result.
local function admitted(options, answer, f, ...)
  local expected, bound, details = reference.run(options, f, ...)
  local actual = vn.tensor(answer, expected.dtype):broadcast_to(expected.shape)
  if bound:isinf():all() then return true end
  return vn.compare(expected, actual, { atol = bound }).verdict ~= "fail" and not details:strays(actual)
end

local function admits_only(sound, unsound, options, f, ...)
  for _, answer in ipairs(sound) do
    assert.is_true(admitted(options, answer, f, ...), answer .. " is sound")
  end
  for _, answer in ipairs(unsound) do
    assert.is_false(admitted(options, answer, f, ...), answer .. " is not sound")
  end
end

describe("a jump admits either side and nothing else:", function()
  local on_seven = f32 { 0.7 } -- times 10, this is just under 7
  for name, row in pairs {
    floor = { { 6, 7 }, { 5, 6.5, 8, NAN, 1e30 }, function(x) return (x * 10):floor() end },
    ceil = { { 7, 8 }, { 6, 7.5, NAN }, function(x) return (x * 10):ceil() end },
    round = { { 3, 4 }, { 2, 5, 3.5, NAN }, function(x) return (x * 5):round() end },
    sign = { { -1, 0, 1 }, { -2, 0.5, NAN }, function(x) return (x * 10 - 7):sign() end },
    cast = { { 6, 7 }, { 5, 8, 1 << 30 }, function(x) return (x * 10):astype "int32" end },
    ["floor, then a cast"] = { { 6, 7 }, { 5, 8 }, function(x) return (x * 10):floor():astype "int8" end },
    ["integer arithmetic"] = { { 19, 22 }, { 16, 23 }, function(x) return (x * 10):astype "int32" * 3 + 1 end },
    ["a scaled step"] = { { 3, 3.5 }, { 2.5, 4, NAN }, function(x) return (x * 10):floor() / 2 end },
    ["a comparison as a number"] = { { 0, 1 }, { 2, -1, 0.5, NAN },
      function(x) return (x * 10):lt(7):astype "float32" end },
    ["a count"] = { { 0, 1, 2 }, { 3, -1 }, function(x) return (x:tile { 2 } * 10):ge(7):sum() end },
    where = { { 2, 5 }, { -1, 6, NAN }, function(x) return vn.where((x * 10):lt(7), f32(2), 5) end },
    remainder = { { 0, 0.9999999 }, { 1.5, -0.5, NAN }, function(x) return (x * 10) % 1 end },
    fmod = { { 0, 0.9999999 }, { 1.5, -0.5, NAN }, function(x) return vn.fmod(x * 10, 1) end },
    atan2 = { { 3.1415926, -3.1415926 }, { -4, NAN }, function(x) return vn.atan2(x * 10 - 7, -1) end },
    ["a table"] = { { 60, 70 }, { 50, 80, NAN },
      function(x) return (vn.arange(1, 10) * 10):astype "float32":take((x * 10):astype "int64") end },
    argmax = { { 2, 3 }, { 1, 4 }, function(x) return vn.concat { x, x * 10, f32 { 7 }, x }:argmax() end },
  } do
    it(name, function() admits_only(row[1], row[2], {}, row[3], on_seven) end)
  end

  it("in all_close too", function()
    local expected, bound = vn.reference(function(x) return (x * 10):floor() end, f32 { 0.7, 0.25, 0.35 })
    for answer, verdict in pairs { [5] = "fail", [6] = "pass", [6.5] = "fail", [7] = "pass", [8] = "fail" } do
      assert.equal(verdict, vn.compare(expected, f32 { answer, 2, 3 }, { atol = bound }).verdict, answer)
    end
  end)

  it("and the greatest of computed values has one index", function()
    admits_only({ 2 }, { 1, 3 }, {}, function(x) return x:exp():argmax() end, f32 { 0.1, 0.9, 0.5 })
  end)
end)

describe("an infinite bound", function()
  local function gap(x) return x * 10 - 7 end -- for 0.7, this may be zero
  local function verdict(answer, f, ...)
    local expected, bound = vn.reference(f, ...)
    assert.all_equal(vn.full(bound.shape, INF), bound)
    return vn.compare(expected, vn.full(expected.shape, answer, expected.dtype), { atol = bound }).verdict
  end

  for name, row in pairs {
    ["a pole"] = { function(x) return 1 / gap(x) end, 0.7 },
    ["a pole that is scaled, shifted and cast"] = { function(x) return (3 / gap(x) + x):astype "float16" end, 0.7 },
    ["a pole of tan"] = { function(x) return (x * 0.5):tan() end, math.pi },
    ["a logarithm of what may be zero"] = { function(x) return gap(x):abs():log() end, 0.7 },
    ["a product that may overflow"] = { function(x) return x * x / x end, 1e30 },
    ["exp at the end of the range"] = { function(x) return (x * 0.1):exp() end, 887.22839 },
    ["a sum that may overflow one way"] = { function(x) return (x:sum() - 1) * 2 end, { 3e38, 3e38, -1e37 } },
    ["a norm that may overflow"] = { function(x) return (x * x):sum():sqrt() end, { 1e30, -1e30 } },
    ["a product of matrices"] = { function(x) return x:matmul(x:abs()) + 1 end, { 1e20, 1e20, -5 } },
    ["a mean of one sign"] = { vn.mean, { 3e38, 3e38 } },
    ["many factors"] = { vn.prod, { 1e15, -1e15, 1e15, 0.5 } },
    ["a pole of lgamma"] = { function(x) return gap(x):lgamma() end, 0.7 },
  } do
    it("admits no NaN for " .. name, function()
      assert.equal("fail", verdict(NAN, row[1], f32(row[2])))
      assert.not_equal("fail", verdict(INF, row[1], f32(row[2])))
    end)
  end

  for name, row in pairs {
    ["0 / 0"] = { function(x) return gap(x) / gap(x) end, 0.7 },
    ["poles that cancel"] = { function(x) return 1 / gap(x) - 2 / gap(x) end, 0.7 },
    ["a pole times zero"] = { function(x) return 1 / gap(x) * (x - x) end, 0.7 },
    ["a root of what may be negative"] = { function(x) return (-gap(x)):sqrt() end, 0.7 },
    ["a sum that may overflow both ways"] = { vn.sum, { 3e38, 3e38, -3e38, -3e38 } },
    ["a bias that may come first"] = { function(x) return x:sum() - 3e38 end, { 3e38, 3e38, -1e38 } },
    ["a factor that may go inside"] = { function(x) return x:sum() * 100 end, { 3e38, 3e38, -1e37 } },
    ["a running mean"] = { function(x) return (x * x):mean() end, { 1e30, 1 } },
    ["a mean of both signs"] = { vn.mean, { 3e38, 3e38, -1e38 } },
    ["factors that may also underflow"] = { vn.prod, { 1e30, 1e30, 1e-30, 1e-30 } },
    ["factors with a zero"] = { vn.prod, { 1e30, 1e30, 0 } },
    ["a pole of gamma"] = { function(x) return (gap(x) - 1):gamma() end, 0.7 },
    ["a product of matrices"] = { function(x) return x:matmul(x:abs()) end, { 1e30, -1e20 } },
  } do
    it("admits NaN for " .. name, function() assert.equal("inconclusive", verdict(NAN, row[1], f32(row[2]))) end)
  end

  it("admits NaN under ftz only where a flushed zero may meet an infinity", function()
    local _, _, details = reference.run({ arithmetic = "ftz" }, function(x, y) return x * x * y end,
      f32 { 1e30, 1e30 }, f32 { 1e-30, 1e-40 })
    assert.all_equal({ true, false }, details:strays(f32 { NAN, NAN }))
  end)
end)

describe("a sum with an infinite term", function()
  local function dot(x) return x:matmul(vn.ones({ 2 }, x.dtype)) end
  for _, dtype in ipairs { "float32", "float64" } do
    local big = 0.6 * vn.finfo(dtype).max
    for name, row in pairs {
      ["a bias"] = { true, function(x, y) return dot(x) - y end },
      ["a bias on the left"] = { true, function(x, y) return y - x:sum() end },
      ["two biases"] = { true, function(x, y) return dot(x) - y / 2 - y / 2 end },
      ["another such sum"] = { true, function(x) return dot(x) + x:sum() end },
      ["a sum of such sums"] = { true, function(x) return vn.stack { dot(x), dot(x) }:sum() end },
      ["a factor and a bias"] = { true, function(x, y) return dot(x) * -1.5 + y / 2 end },
      ["terms that are written out"] = { true, function(x, y) return x[2] + x[1] - y end },
      ["nothing"] = { false, dot },
      ["a bias of its own sign"] = { false, function(x, y) return dot(x) + y end },
      ["a smaller bias"] = { false, function(x, y) return dot(x) - y / 2 end },
      ["a small factor and a bias"] = { false, function(x, y) return dot(x) / 4 - y end },
    } do
      local title = ("%s be NaN in %s, if its other terms meet %s"):format(row[1] and "may" or "may not", dtype, name)
      it(title, function()
        assert.equal(row[1], admitted({}, NAN, row[2], vn.tensor({ -big, INF }, dtype), vn.tensor(big, dtype)))
      end)
    end
  end
end)

describe("an elementary function", function()
  it("is allowed 2 ULP from its true value, not from the rounded one", function()
    for _, dtype in ipairs { "float16", "float32", "float64" } do
      local x, eps = vn.linspace(0.1, 0.6, 200, dtype), vn.finfo(dtype).eps
      local expected, _, details = reference.run({}, vn.exp, x)
      local rounded_up = vn.reference(function(v) return (v:exp() - expected):lt(0) end, x)
      assert.is_nil(details:strays(expected + eps))
      assert.all_equal(rounded_up, details:strays(expected + 2 * eps))
      assert.all_equal(~rounded_up, details:strays(expected - 2 * eps))
    end
  end)
end)

describe("the bits of an element", function()
  local function bound_of(f, x) return (select(2, vn.reference(f, f32(x)))) end

  it("are known only where its value is", function()
    assert.all_equal({ 0, 0 }, bound_of(function(x) return (x * 3):bitcast "int32" end, { 0.1, 3e38 }))
    assert.all_equal(INF, bound_of(function(x) return x:sum():bitcast "int32" end, { 3e38, 3e38, -3e38 }))
    assert.all_equal(INF, bound_of(function(x) return x:sum():bitcast "int32" end, { 1, -1 })) -- either zero
    assert.all_equal({ INF }, bound_of(function(x) return x:sqrt():bitcast "int32" end, { -1 })) -- any NaN
    assert.all_equal({ 0, 0, INF, INF }, bound_of(function(x) return x:sin():bitcast "int16" end, { 0, 1 }))
    assert.all_equal({ INF, 0 }, bound_of(function(x) return x:sin():bitcast "int64" end, { 0, 1, 0, 0 }))
  end)
end)

describe("a complex NaN", function()
  it("is never matched by a finite answer", function()
    local x = vn.tensor({ NAN, 1 }, "float32")
    local expected, bound = vn.reference(vn.fft.rfft, x)
    assert.all_close(expected, vn.fft.rfft(x), { atol = bound })
    assert.all_close(expected, vn.full({ 2 }, vn.complex(INF, 0), "complex64"), { atol = bound })
    assert.equal("fail", vn.compare(expected, vn.zeros_like(expected), { atol = bound }).verdict)
  end)
end)

describe("an excuse", function()
  local function masked_softmax(x) return vn.where(vn.tensor { true, true, false }, x, -INF):softmax()[1] end

  it("of NaNs or infinities frees what depends on one in an input, and nothing else", function()
    local x = f32 { { 1, NAN }, { 1, INF }, { 1, 2 } }
    assert.all_equal({ INF, 0, 0 }, (select(2, reference.run({ excuse = "nan" }, vn.max, x, 2))))
    assert.all_equal({ 0, INF, 0 }, (select(2, reference.run({ excuse = "inf" }, vn.max, x, 2))))
    admits_only({ 0.5 }, { 0, NAN }, { excuse = { "nan", "inf" } }, masked_softmax, f32 { 1, 1, NAN })
  end)

  it("of subnormals admits a flushed input, step or result, but no NaN and no large error", function()
    local flush = { excuse = "subnormal" }
    admits_only({ 1e-40 }, { 0 }, {}, vn.positive, f32(1e-40))
    admits_only({ 0, 1e-40 }, { 1e-37, NAN }, flush, vn.positive, f32(1e-40))
    admits_only({ 0, 1e-10 }, { 1, NAN }, flush, function(x) return x * x * 1e30 end, f32(1e-20))
    admits_only({ 0 }, { 1e-30, NAN }, flush, vn.matmul, f32 { 1e-20, 1e-20 }, f32 { 1e-20, 1e-20 })
    admits_only({ 1 }, { 0.999, NAN }, flush, masked_softmax, f32 { 0, -100, 0 })
  end)

  it("of extreme values frees what is behind a large one, and flushes a small one", function()
    local extreme = { excuse = "extreme" }
    local function norm(x) return (x * x):sum():sqrt() end
    admits_only({ INF, NAN }, {}, extreme, norm, f32 { 1e15, 1 })
    admits_only({ 0, 1e-12 }, { 1e-6, NAN }, extreme, norm, f32 { 1e-12, 0 })
    admits_only({ 5 }, { 5.001, NAN }, extreme, norm, f32 { 3, 4, 1e-30 })
    admits_only({ 0.5 }, {}, extreme, vn.sin, f32(1e8))
    admits_only({}, { 0.5 }, extreme, vn.sin, f32(1e5))
    admits_only({ 1 << 41 }, { 0 }, extreme, vn.sum, vn.tensor { 1 << 40, 1 << 40 })
  end)

  it("of extreme values goes by the modulus of a complex input", function()
    local z = vn.tensor({ vn.complex(1.35e19, 1.26e19) }, "complex64")
    admits_only({ INF }, {}, { excuse = "extreme" }, function(x) return x:abs():square() end, z)
  end)

  it("of extreme values ignores a large constant", function()
    local function filled(x) return (x + vn.where(x:gt(5), -1e30, x * 0)):softmax()[1] end
    admits_only({ 0.5 }, { 0.4, NAN }, { excuse = "extreme" }, filled, f32 { 1, 1, 9 })
  end)

  it("of ties admits both neighbours of a half, and any of equal candidates", function()
    local ties = { excuse = "ties" }
    admits_only({ 2 }, { 3 }, {}, vn.round, f32(2.5))
    admits_only({ 2, 3 }, { 1, 2.5 }, ties, vn.round, f32(2.5))
    admits_only({ 2 }, { 3 }, ties, vn.round, f32(2.4))
    admits_only({ 256, 258 }, { 260 }, ties, vn.astype, f32(257), "bfloat16")
    admits_only({ 2 }, { 3 }, {}, vn.argmax, f32 { 1, 5, 5, 0 })
    admits_only({ 2, 3 }, { 1, 4 }, ties, vn.argmax, f32 { 1, 5, 5, 0 })
    assert.all_equal({ 0, 1, 1 }, (select(2, reference.run(ties, vn.argsort, f32 { 5, 5, 0 }))))
  end)

  it("must be known, and lasts for one call", function()
    support.raises("value", "there is no excuse", reference.run, { excuse = "nans" }, vn.sum, f32(1))
    assert.has_error(function() reference.run({ excuse = "nan" }, error, "stop") end)
    assert.all_equal(0, (select(2, vn.reference(vn.positive, f32(NAN)))))
  end)
end)
