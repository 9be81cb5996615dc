-- Random functions of ops. The CPU backend must stay within their bounds, and the reference's loops in double must
-- agree with its rules in long double.
local reference = require "vernier.reference"
local vn = require "vernier"

local UNARY = { "negative", "abs", "square", "sqrt", "exp", "log", "tanh", "sin", "cos", "tan", "sigmoid", "erf",
  "reciprocal", "rsqrt", "floor", "sign", "log1p", "expm1", "cosh", "atan", "softmax", "log_softmax",
  "conj", "real", "angle", "round", "erfc", "asinh" }
local BINARY = { "add", "subtract", "multiply", "divide", "maximum", "hypot", "pow", "atan2", "remainder", "matmul",
  "add", "multiply", "minimum", "matmul" }
local ALONG = { "sum", "mean", "max", "min", "var", "logsumexp" }
local OTHER = {
  function(x) return x:cumulative_sum(2) end,
  function(x, y) return vn.where(x:real():gt(y:real()), x, y * 2) end,
  function(x) return x:astype "bfloat16":astype(x.dtype) end,
  function(x) return x * 0.1 + 3 end,
  function(x) return x:fft2d() end,
  function(x) return x:ifft():real() end,
  function(x) return (x:real():clip(-100, 100):astype "int32" * 3 // 2):astype(x.dtype) end,
  function(x) return x:transpose():flip(1) end,
}

local MAY_OVERFLOW = { add = true, subtract = true, multiply = true, divide = true, square = true, sum = true,
  matmul = true, mean = true, maximum = true, max = true, minimum = true, min = true, negative = true, abs = true }

---Some elements scaled to either end of the dtype's range, and some special.
local function extreme(rng, x)
  local info = vn.finfo(x.dtype)
  local factors = vn.tensor { 1, 1, 1, 1, 1, 1, 1, 1, 0, info.tiny, info.tiny * info.eps, info.max / 2,
    info.max ^ 0.5, info.tiny ^ 0.5, 100, 1e6, 1 / 0 }
  return (x * factors:take(rng:integers(x.shape, { low = 1, high = #factors }))):astype(x.dtype)
end

---A random function of two square matrices, and its text.
local function program(rng)
  local steps, text, names = {}, {}, {}
  local function pick(count) return rng:integers({}, { low = 1, high = count }):item() end
  for i = 1, pick(5) do
    local list = ({ UNARY, BINARY, BINARY, ALONG, OTHER })[pick(5)]
    local at, left, right = pick(#list), i + 1, pick(i + 1)
    local f = vn[list == OTHER and "copy" or list[at]]
    if list == OTHER then f = list[at] end
    names[i] = list[at]
    text[i] = ("v%d = %s(v%d, v%d)"):format(i + 2, list == OTHER and "other" .. at or list[at], left, right)
    steps[i] = function(values)
      if list == ALONG then return f(values[left], 2, { keepdims = true }):broadcast_to(values[1].shape) end
      return f(values[left], list ~= UNARY and values[right] or nil)
    end
  end
  return function(x, y, watch)
    local values = { x, y }
    for i, step in ipairs(steps) do
      values[i + 2] = step(values)
      if watch then watch(values[i + 2], names[i]) end
    end
    return values[#values]
  end, table.concat(text, "; ")
end

local function operands(rng, case, side, dtype)
  local x, y = rng:normal({ side, side }, { dtype = dtype }), rng:normal({ side, side }, { dtype = dtype })
  if case % 4 == 0 then return (x * 2):rint(), (y * 2):rint() end
  if case % 4 == 1 then return extreme(rng, x), extreme(rng, y) end
  return x, y
end

describe("the CPU backend stays within the bound of", function()
  for _, dtype in ipairs { "bfloat16", "float32", "float64", "complex64", "complex128" } do
    it("random compositions in " .. dtype, function()
      local rng, judged, total = vn.random(3), 0, 0
      for case = 1, 2000 do
        local f, text = program(rng)
        local x, y = operands(rng, case, 6, dtype)
        local huge = false -- a function that overflows on the way is a fault, not a rounding
        local ok, actual = pcall(f, x, y, function(step, name)
          huge = huge or (not MAY_OVERFLOW[name] and vn.any(step:isinf()))
        end)
        if not ok then assert.matches("type error: not defined for complex", actual) end
        local expected, bound, details = reference.run({}, ok and f or vn.add, x, y)
        if ok and not huge then
          local report = vn.compare(expected, actual, { atol = bound })
          if report.verdict == "fail" then error(("%s\n%s"):format(text, report)) end
          if details:strays(actual) then error(("%s\nstrays at %s"):format(text, details:strays(actual))) end
          judged, total = judged + report.size - report.unconstrained, total + report.size
        end
      end
      assert.is_true(judged > 0.8 * total)
    end)
  end
end)

describe("the loops in double", function()
  ---Counts the elements whose bounds differ by more than 1% and by more than a rounding of their ends can explain.
  ---@return integer narrower
  ---@return integer wider
  local function disagreements(options, f, ...)
    local fast, bound = reference.run(options, f, ...)
    local wide, wide_bound = reference.run({ long_double = true, arithmetic = options.arithmetic,
      excuse = options.excuse }, f, ...)
    local info, size = vn.finfo(wide.dtype), wide:astype "complex128":abs()
    local gap = (fast:astype "complex128" - wide):abs()
    local is_judged = wide_bound:lt(info.max) & size:isfinite()
    local rounding = (size + wide_bound) * info.eps + info.tiny * info.eps
    -- In a matrix product, terms as small as an underflow are counted by the line, and not one by one.
    local underflow = 64 * (options.excuse == "extreme" and info.tiny ^ 0.5 or info.tiny)
    -- On a jump the two values may fall on different sides.
    local same_side = gap:le(rounding + wide_bound * 1e-5)
    local narrower = is_judged & ~gap:le(wide_bound) | wide_bound:isinf() & size:isfinite() & bound:lt(size)
      | is_judged & same_side & ~(wide_bound * 0.99):le(bound + rounding + (options.flushes and underflow or 0))
    local wider = is_judged & same_side & ~bound:le(wide_bound * 1.01 + rounding + underflow)
    return narrower:sum():item(), wider:sum():item()
  end

  for _, setting in ipairs {
    { "float32" }, { "float16" }, { "bfloat16" }, { "complex64", cases = 300 },
    { "float64", cases = 300 }, { "complex128", cases = 300 },
    { "float32", side = 19, cases = 300 },
    { "float32", arithmetic = "fast-math,tf32", flushes = true, cases = 500 },
    { "float32", arithmetic = "accumulate=float16", excuse = "nan,inf,ties", cases = 500 },
    { "float32", excuse = "extreme", flushes = true, cases = 500 },
  } do
    local name = table.concat({ setting[1], setting.side or 6, setting.arithmetic or "", setting.excuse or "" }, " ")
    it("agree with the rules in long double: " .. name, function()
      local rng, wider, total = vn.random(4), 0, 0
      for case = 1, setting.cases or 1000 do
        local f, text = program(rng)
        local x, y = operands(rng, case, setting.side or 6, setting[1])
        if pcall(f, x, y) then
          local too_narrow, too_wide = disagreements(setting, f, x, y)
          assert.equal(0, too_narrow, ("case %d: %s"):format(case, text))
          wider, total = wider + too_wide, total + x.size
        end
      end
      assert.is_true(wider < total / 300) -- a few lie beside an overflow or an underflow
    end)
  end

  it("agree on powers, on overflows, on ops that admit two formulas, and on integers made from a NaN", function()
    local rng, too_wide = vn.random(5), 0
    for case = 1, 40 do
      local x, y = operands(rng, case, 6, "float32")
      for i, f in ipairs {
        function(a) return (a * 0.7) ^ 3 end,
        function(a, b) return (a * 0.7):abs() ^ b end,
        function(a) return vn.nn.gelu(a) end,
        function(a) return vn.nn.layer_norm(a, { 6 }) end,
        function(a) return a:logsumexp(2) end,
        function(a, b) return (a * a * a * 0.1 + b):tanh() + (a * b):square():erf() end,
        function(a, b) return (a * b * a - b) * 1e-30 end,
        function(a, b) return (a * b):sum(2) + a:square():mean(2) end,
      } do
        local narrower, wider = disagreements({}, f, x, y)
        assert.equal(0, narrower, ("case %d of function %d"):format(case, i))
        too_wide = too_wide + wider
      end
    end
    assert.is_true(too_wide < 30) -- where a function rounds to a power of two in double, it gets the larger ULP
    local function whole(x) return (x / x - (x * 10 - 7):sqrt()):astype "int32":astype "float32" end
    assert.all_equal({ 0 }, (vn.reference(whole, vn.tensor({ 0.7 }, "float32"))))
  end)

  it("agree on tensors of many blocks and tiles, in any layout", function()
    local rng = vn.random(6)
    local a, b = rng:normal({ 2, 131, 270 }, { dtype = "float32" }), rng:normal({ 133, 270 }, { dtype = "float32" })
    a[1][5]:assign(0)
    for i, f in ipairs {
      function(x, w) return x:tanh():maximum(0):matmul(w:maximum(0):transpose()) + w:slice(2, 1, 1):squeeze(2) end,
      function(x) return (x:flip(2):softmax(2) * x:sum(1)):log_softmax(3) end,
      function(x) return x:mean { 1, 3 } / x:min { 1, 3 } end,
      function(x) return vn.fft.rfft(x:erf(), nil, 2) end,
      function(x) return vn.fft.fft(x[1], 256) end,
    } do
      assert.same({ 0, 0 }, { disagreements({}, f, a, b) }, i)
    end
  end)

  it("give each function to the last bit of float32", function()
    local x = vn.concat { vn.linspace(-9, 9, 5001, "float32"), vn.linspace(-110, 110, 2001, "float32"),
      vn.exp(vn.linspace(-100, 1, 1001, "float32")) }
    for _, name in ipairs { "exp", "sigmoid", "tanh", "erf", "rsqrt" } do
      assert.all_equal((reference.run({ long_double = true }, vn[name], x)), (vn.reference(vn[name], x)))
      -- What is left when the rounded result is taken away shows the next 24 bits.
      local function rest(v) return vn[name](v) - vn[name](v):astype "float32" end
      local gap = (reference.run({ long_double = true }, rest, x) - vn.reference(rest, x)):abs()
      assert.is_false(vn.any(gap:gt(vn[name](x):abs() * 2 ^ -46 + 2 ^ -149)), name)
    end
  end)

  it("give the same results on any number of threads", function()
    local x = vn.random(7):normal({ 300, 1000 }, { dtype = "float32" })
    local function run() return { vn.reference(function(v) return v:softmax():matmul(v:transpose()) end, x) } end
    local threads = require "vernier.core".runtime().threads
    finally(function() vn.set_threads(threads) end)
    vn.set_threads(1)
    local alone = run()
    vn.set_threads(3)
    for i, result in ipairs(run()) do
      assert.all_equal(alone[i], result)
    end
  end)
end)
