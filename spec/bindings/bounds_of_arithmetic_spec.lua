-- Bounds for hardware that is less exact than IEEE 754 asks. Each admits a model of that hardware, which the default
-- bound rejects, and still shows a dropped term.
local reference = require "vernier.reference"
local support = require "support"
local vn = require "vernier"

local function verdict(arithmetic, actual, f, ...)
  local expected, bound, details = reference.run({ arithmetic = arithmetic }, f, ...)
  return details:strays(actual) and "fail" or vn.compare(expected, actual, { atol = bound }).verdict
end

---x in float64, truncated to multiples of 2^-bits of the binade of `beside`.
local function truncated(x, bits, beside)
  local step = (vn.maximum((beside or x):abs(), 1e-300):log2():floor() - bits):exp2()
  return (x / step):trunc() * step
end

---A tensor core takes `group` exact products and the total at a time, and truncates each to the largest's last bit.
local function tensor_core(a, b, group, aligned_bits, kept_bits)
  local products = a:astype "float64":expand_dims(2) * b:astype "float64":transpose()
  local total = vn.zeros { #a, b.shape[2], 1 }
  for first = 1, a.shape[2], group do
    local terms = vn.concat({ total, products:slice(3, first, first + group - 1) }, 3)
    local largest = terms:abs():max(3, { keepdims = true })
    total = truncated(truncated(terms, aligned_bits, largest):sum(3, { keepdims = true }), kept_bits)
  end
  return total:squeeze(3):astype "float32"
end

local PRODUCTS = {
  ["tensor-core"] = function(a, b) return tensor_core(a, b, 1, 24, 23) end,
  ["tensor-core=float8"] = function(a, b) return tensor_core(a, b, 32, 13, 13) end,
  tf32 = function(a, b)
    return tensor_core(truncated(a:astype "float64", 10), truncated(b:astype "float64", 10), 4, 24, 23)
  end,
  ["accumulate=float16"] = function(a, b)
    local total = vn.zeros({ #a, b.shape[2] }, "float16")
    for k = 1, #b do
      total = total + (a:slice(2, k, k) * b[k]):astype "float16"
    end
    return total:astype "float32"
  end,
}

describe("the arithmetic", function()
  for name, product in pairs(PRODUCTS) do
    it(name .. " admits its products", function()
      local rng = vn.random(9)
      local a = rng:uniform({ 12, 32 }, { dtype = "float32", low = 0.5, high = 1 })
      local b = rng:uniform({ 32, 12 }, { dtype = "float32", low = 0.5, high = 1 })
      -- One large term and many just under its last bit are the worst case of a truncating sum.
      a[1], b = 1, vn.concat({ b, vn.full({ 32, 1 }, 0.99 * 2 ^ -23, "float32") }, 2)
      b[1][13] = 1
      assert.equal("fail", verdict(nil, product(a, b), vn.matmul, a, b))
      assert.equal("pass", verdict(name, product(a, b), vn.matmul, a, b))
      local short = b:copy()
      short[32] = 0
      assert.equal("fail", verdict(name, product(a, short), vn.matmul, a, b))
    end)

    it(name .. " keeps small whole numbers exact", function()
      local a = vn.full({ 2, 100 }, 3, "float32")
      assert.is_false(vn.any((select(2, reference.run({ arithmetic = name }, vn.matmul, a, a:transpose())))))
    end)
  end

  it("accumulate=float16 may overflow", function()
    local _, bound = reference.run({ arithmetic = "accumulate=float16" }, vn.sum, vn.full({ 9 }, 1e4, "float32"))
    assert.equal(1 / 0, bound:item())
  end)

  it("ftz admits flushed inputs and results", function()
    local x = vn.tensor({ 1e-40, 1e-20, 1 }, "float32")
    local flushed = vn.tensor({ 0, 0, 1 }, "float32")
    assert.equal("fail", verdict(nil, flushed, vn.square, x))
    assert.equal("pass", verdict("ftz", flushed, vn.square, x))
    assert.equal("fail", verdict("ftz", flushed * 1.00001, vn.square, x))
  end)

  it("ftz admits an exp whose correction to a power of two is flushed, and no more", function()
    for dtype, power in pairs { float32 = 2.0 ^ -124, float64 = 2.0 ^ -1020 } do
      local got = vn.tensor({ power }, dtype)
      local function at(t) return vn.tensor({ math.log(power) + t }, dtype) end
      assert.equal("fail", verdict(nil, got, vn.exp, at(0.249)))
      assert.equal("pass", verdict("ftz", got, vn.exp, at(0.249)))
      assert.equal("fail", verdict("ftz", got, vn.exp, at(0.33)))
    end
  end)

  describe("fast-math admits", function()
    local function line(first, last) return vn.linspace(first, last, 400, "float32") end
    local function off(f, by) return function(x) return (f(x:astype "float64") + by):astype "float32" end end
    local function fast_exp(x) return (x * (1 / math.log(2))):exp2() end
    for name, row in pairs {
      exp = { vn.exp, fast_exp, line(-80, 80) },
      sigmoid = { vn.sigmoid, function(x) return 1 / (1 + fast_exp(-x)) end, line(-80, 20) },
      log = { vn.log, off(vn.log, 2 ^ -21.41), line(0.5, 2) },
      sin = { vn.sin, off(vn.sin, 2 ^ -21.41), line(-3.14, 3.14) },
      cos = { vn.cos, off(vn.cos, -2 ^ -21.19), line(-3.14, 3.14) },
      tanh = { vn.tanh, function(x) return x:tanh() * (1 + 2 ^ -11.01) end, line(-3, 3) },
      pow = { function(x) return x ^ 7.5 end, function(x) return (x:log2() * 7.5):exp2() end, line(0.1, 100) },
      divide = { function(x) return x / 3 end, function(x) return x * (1 / 3) end, line(1, 2) },
    } do
      it("a fast " .. name .. ", but not one in half precision", function()
        local f, fast, x = table.unpack(row)
        assert.equal("fail", verdict(nil, fast(x), f, x))
        assert.equal("pass", verdict("fast-math", fast(x), f, x))
        assert.equal("fail", verdict("fast-math", fast(x):astype "bfloat16":astype "float32", f, x))
      end)
    end

    it("nothing more in float64", function()
      local x = vn.linspace(1, 50, 20)
      local _, bound = reference.run({ arithmetic = "fast-math" }, vn.exp, x)
      assert.all_equal(select(2, vn.reference(vn.exp, x)), bound)
    end)
  end)

  it("is refused with the choices when it is not known", function()
    support.raises("value", "fast-math, ftz, tensor-core", reference.check_arithmetic, "tf32,fastmath")
    support.raises("value", "a real dtype", reference.check_arithmetic, "accumulate=int8")
    support.raises("value", "both", reference.check_arithmetic, { "accumulate=float16", "accumulate=bfloat16" })
    support.raises("type", "a string", reference.check_arithmetic, 32)
  end)
end)
