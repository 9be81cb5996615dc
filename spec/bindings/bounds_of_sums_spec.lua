-- A sum that spans several ops is bounded for any order of all its terms, and still shows a dropped one.
local reference = require "vernier.reference"
local vn = require "vernier"

local ROWS, TERMS = 40, 48

---Adds the columns of each part in turn, rounding every step to the dtype.
local function in_order(...)
  local total
  for _, part in ipairs { ... } do
    for _, column in ipairs(part:reshape { ROWS, -1 }:transpose()) do
      total = total and total + column or column
    end
  end
  return total
end

-- Each has a reference, and sound ways to compute it from a matrix w, a vector x, and vectors b and c.
local FORMS = {
  ["a bias"] = {
    function(w, x, b) return w:matmul(x) + b end,
    function(w, x, b) return in_order(b, w * x) end,
    function(w, x, b) return in_order(w * x, b) end,
  },
  ["a bias on the left of a sum of products"] = {
    function(w, x, b) return b + (w * x):sum(2) end,
    function(w, x, b) return in_order(b, w * x) end,
  },
  ["a product that is subtracted"] = {
    function(w, x, b) return b - w:matmul(x) end,
    function(w, x, b) return in_order(b, -w * x) end,
  },
  ["a bias that is subtracted, after a negation and moves"] = {
    function(w, x, b) return vn.concat((-w:matmul(x)):split(2)):flip():copy():flip() - b end,
    function(w, x, b) return in_order(-b, -w * x) end,
  },
  ["two biases"] = {
    function(w, x, b, c) return w:matmul(x) + b + c end,
    function(w, x, b, c) return in_order(c, b, w * x) end,
    function(w, x, b, c) return in_order(c, w * x, b) end,
  },
  ["two biases that are added first"] = {
    function(w, x, b, c) return w:matmul(x) + (b - b + c) end,
    function(w, x, b, c) return in_order(b, w * x, -b, c) end,
  },
  ["alpha a b + beta c"] = {
    function(w, x, b) return 0.3 * w:matmul(x) + 1.7 * b end,
    function(w, x, b) return in_order(1.7 * b, w * (0.3 * x)) end,
    function(w, x, b) return in_order(1.7 * b, 0.3 * (w * x)) end,
  },
  ["a scaled product"] = {
    function(w, x) return w:matmul(x) / 3 end,
    function(w, x) return in_order(w * (x / 3)) end,
  },
  ["a scaled sum with a bias"] = {
    function(w, x, b) return (w:matmul(x) + b) * 0.3 end,
    function(w, x, b) return in_order(b * 0.3, w * (x * 0.3)) end,
  },
  ["two sums"] = {
    function(w, x, b) return w:matmul(x) + b:expand_dims(2):sum(2) + w:sum(2) end,
    function(w, x, b) return in_order(b, w, w * x) end,
  },
  ["a sum of sums"] = {
    function(w, x, b) return vn.stack({ w:matmul(x), b, w:sum(2) }, 2):sum(2) end,
    function(w, x, b) return in_order(b, w * x, w) end,
  },
  ["a sum of a concatenation"] = {
    function(w, x, b) return vn.concat({ w * x, b:expand_dims(2) }, 2):sum(2) end,
    function(w, x, b) return in_order(b, w * x) end,
  },
  ["a running sum from an offset"] = {
    function(w, x, b) return ((w * x):cumulative_sum(2) + b:expand_dims(2)):transpose()[TERMS] end,
    function(w, x, b) return in_order(b, w * x) end,
  },
  ["a mean and a bias"] = {
    function(w, x, b) return (w * x):mean(2) + b end,
    function(w, x, b) return in_order(b, w * x / TERMS) end,
  },
}

---Large biases, on which the order tells most. In the last two sets every step rounds the same way.
local function input_sets(dtype)
  local rng = vn.random(8)
  local function normal(shape, std) return rng:normal(shape, { dtype = dtype, std = std }) end
  local function whole(shape) return (normal(shape, 9)):rint() end
  local function rows() return normal { ROWS, 1 }:broadcast_to { ROWS, TERMS } end
  return {
    { normal { ROWS, TERMS }, normal { TERMS }, normal({ ROWS }, 1e4), normal({ ROWS }, 1e4) },
    { whole { ROWS, TERMS }, whole { TERMS }, normal({ ROWS }, 10), normal { ROWS } },
    { rows(), vn.ones({ TERMS }, dtype), normal({ ROWS }, 1e5), normal { ROWS } },
    { rows(), vn.full({ TERMS }, 0.1, dtype), normal { ROWS }, normal({ ROWS }, 1e5) },
  }
end

describe("a bound admits every order of", function()
  for name, form in pairs(FORMS) do
    it(name .. ", but not a dropped term", function()
      for _, dtype in ipairs { "float32", "float64", "complex64" } do
        for set, inputs in ipairs(input_sets(dtype)) do
          local expected, bound = vn.reference(form[1], table.unpack(inputs))
          for way = 2, #form do
            local report = vn.compare(expected, form[way](table.unpack(inputs)), { atol = bound })
            assert.is_true(report.ok, ("%s, set %d, way %d: %s"):format(dtype, set, way, report))
          end
          inputs[2] = inputs[2]:copy()
          inputs[2][TERMS] = 0
          local short = vn.compare(expected, form[2](table.unpack(inputs)), { atol = bound }).verdict
          assert.is_true(set > 2 or short == "fail", ("%s, set %d"):format(dtype, set))
        end
      end
    end)
  end

  it("three terms that are written out", function()
    local a, b, c = vn.tensor(1e8, "float32"), vn.tensor(-1e8, "float32"), vn.tensor(1.5, "float32")
    local expected, bound = vn.reference(function() return a + b + c end)
    assert.equal(1.5, expected:item())
    assert.is_true(math.abs((a + (b + c)):item() - 1.5) <= bound:item())
  end)

  it("a sum over two axes in turn", function()
    local x = vn.full({ ROWS, 60, 60 }, 0.1, "float32") * vn.linspace(1, 2, ROWS, "float32"):reshape { ROWS, 1, 1 }
    for name, count in pairs { sum = 1, mean = 3600 } do
      local expected, bound = vn.reference(function(v) return vn[name](vn[name](v, 3), 2) end, x)
      assert.all_close(expected, in_order(x) / count, { atol = bound })
    end
  end)

  it("a scatter", function()
    local terms, at = vn.full({ ROWS, TERMS }, 0.1, "float32"), vn.ones({ ROWS, TERMS }, "int64")
    local expected, bound = vn.reference(vn.scatter_add, vn.full({ ROWS, 1 }, 1e3, "float32"), 2, at, terms)
    assert.all_close(expected:squeeze(2), in_order(vn.full({ ROWS }, 1e3, "float32"), terms),
      { atol = bound:squeeze(2) })
  end)
end)

describe("a bound stays tight", function()
  local function bound_of(f, ...) return (select(2, vn.reference(f, ...))) end

  it("for whole numbers with a bias and a whole or binary scale", function()
    local w, b = vn.full({ 3, 500 }, 7, "float32"), vn.full({ 3 }, 100, "float32")
    assert.is_false(vn.any(bound_of(function() return (3 * w:matmul(w[1]) - b + w:sum(2)) * 0.125 end)))
  end)

  it("for a difference that is scaled, which may not be expanded", function()
    local x, y = vn.linspace(1000, 1001, 50, "float32"), vn.full({ 50 }, 1000.1, "float32")
    local expected, bound = vn.reference(function() return (x - y) * 0.3 end)
    assert.equal("fail", vn.compare(expected, x * 0.3 - y * 0.3, { atol = bound }).verdict)
  end)

  it("for what is centred on a mean", function()
    local x = vn.zeros({ 1000 }, "float32")
    x[1] = 1.1
    assert.is_true(bound_of(function() return x - x:mean() end):item(1) <= 2 ^ -22)
  end)
end)

describe("a sum less the peak of its row", function()
  it("is not bounded as if it could start from that peak", function()
    local x = vn.random(1):normal({ 8, 200 }, { dtype = "float32" })
    local function scores(v) return v:matmul(v:transpose()) end
    local _, own = vn.reference(scores, x)
    local _, bound = vn.reference(function(v) return scores(v) - scores(v):max(2, { keepdims = true }) end, x)
    assert.is_true(bound:lt(1.05 * (own + own:max(2, { keepdims = true }))):all())
  end)
end)

describe("the size of the terms", function()
  local function terms_of(f, ...)
    local x = vn.tensor(..., "float32")
    local terms = select(3, reference.run({}, f, x)):terms()
    assert.all_close(select(3, reference.run({ long_double = true }, f, x)):terms(), terms, { rtol = 1e-5 })
    return terms
  end

  it("adds up in sums, multiplies to first order, and starts afresh in a function", function()
    for _, row in ipairs {
      { 3, function(x) return x[2] end },
      { 6, vn.sum },
      { 3, vn.mean },
      { 18, function(x) return x:matmul(x:abs()) end },
      { 60, function(x) return (x[1] + x[2]) * 10 end },
      { 3, function(x) return x:sum() / 2 end },
      { 13, function(x) return (x:sum() + 1):square() end },
      { 20, function(x) return (x:sum() + 1) * (x:sum() + 2) end },
      { 7, function(x) return (x:sum() + 1):square():sqrt() end },
      { 0, function(x) return x:abs():var() end },
      { 6, function(x) return x:sum():maximum(0) end },
      { 1, function(x) return x:sum():tanh() end },
      { 1, function(x) return x:sum():exp() end },
      { 3e-6, function(x) return (x[1] * 1e-6):sin() end },
      { 1, function(x) return (x[1] / 3):log() end },
      { 6, function(x) return vn.fft.fft(x)[1] end },
    } do
      assert.all_close(row[1], terms_of(row[2], { 3, -3 }), { rtol = 1e-5, check_dtype = false })
    end
  end)
end)
