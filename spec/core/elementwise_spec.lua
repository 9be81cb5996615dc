local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, identical, raises = model.assert_holds, model.assert_identical, support.raises
local inf, nan, z = math.huge, 0 / 0, vn.complex

-- These and the elementary family are within 2 ULP, and lgamma 4. Every other real function is correctly rounded.
local INEXACT = { pow = true, angle = true, rsqrt = true, cbrt = true, hypot = true, logaddexp = true }
local EXACT_ON_COMPLEX = { add = true, subtract = true, negative = true, rint = true, real = true, imag = true,
  conj = true, positive = true, round = true }

local function operands(op, dtype)
  if op.arity == 1 then return vn.tensor(model.specials(dtype), dtype) end
  local x, y = model.special_pairs(dtype)
  return x, op.name == "pow" and dtype:find "^int" and vn.maximum(y, 0) or y
end

---As in NumPy, a complex result is not promised where a partial product overflows a double, and a complex
---power loses digits in proportion to y log x, and exp2 past 2^50 i. Such extreme operands are replaced by 1.
local function within_promise(op, x, y)
  local overflows = x.dtype == "complex128" and ({ multiply = true, square = true, divide = true })[op.name]
  local loses_phase = model.PART[x.dtype] and (op.name == "pow" or op.name == "exp2")
  if not overflows and not loses_phase then return x, y end
  local info = vn.finfo(x.dtype)
  local function tame(t)
    local function has(part) return t:real():eq(part) | t:imag():eq(part) end
    return vn.where(has(info.max) | (op.name == "pow" and has(info.tiny)), 1, t)
  end
  return tame(x), y and tame(y)
end

local function check(op, x, y)
  local expected, actual = vn.reference(vn[op.name], x, y), vn[op.name](x, y)
  local limits = { atol = 0, signed_zero = true }
  if model.PART[x.dtype] and not EXACT_ON_COMPLEX[op.name] and actual.dtype ~= "bool" then
    local info = vn.finfo(x.dtype)
    limits = { rtol = (op.name == "pow" and 32 or 4) * info.eps, atol = 2 * info.tiny * info.eps }
  elseif (op.family == "elementary" or INEXACT[op.name]) and model.FORMATS[actual.dtype] then
    limits.ulps = op.name == "lgamma" and 4 or 2
  end
  local report = vn.compare(expected, actual, limits)
  if report.ok then return end
  local at = report.worst and report.worst[1] or 1
  error(("%s of %s, %s: %s"):format(op.name, x[at], y and y[at], report), 2)
end

describe("against the reference,", function()
  for _, op in ipairs(model.elementwise_ops()) do
    for _, dtype in ipairs(support.DTYPES) do
      if model.accepts(op.name, dtype, op.arity) then
        it(("%s holds on special and random %s"):format(op.name, dtype), function()
          local x, y = support.data({ 1100 }, dtype, 1), op.arity == 2 and support.data({ 1100 }, dtype, 2) or nil
          check(op, x, op.name == "pow" and dtype:find "^int" and y & 63 or y)
          check(op, within_promise(op, operands(op, dtype)))
        end)
      end
    end
  end
end)

describe("the reference's bound", function()
  -- Arguments with an error of their own, beside the zeros, poles and branch points of every function.
  local PLACES = { 0, 1, -1, 2, -3, 1.4616321449683623, -2.457024738220801, math.pi / 2, math.pi, -math.log(2) }

  local function arguments(dtype)
    local rng, places = vn.random(3), vn.tensor(PLACES)
    if model.PART[dtype] then places = vn.concat { places, places * z(0, 1) } end
    local spread = vn.exp(rng:uniform({ 30, 1 }, { low = -16, high = 0 }))
    return (places + spread * rng:normal({ 30, #places }, { dtype = places.dtype })):astype(dtype)
  end

  for _, op in ipairs(model.elementwise_ops()) do
    if op.family == "elementary" or op.name == "rsqrt" or op.name == "logaddexp" or op.name == "nextafter" then
      it("holds " .. op.name .. " of a computed argument, and mostly constrains it", function()
        for _, dtype in ipairs { "float32", "float64", "complex64", "complex128" } do
          if model.accepts(op.name, dtype, op.arity) then
            local function f(x) return vn[op.name]((x + 5) - 5, op.arity == 2 and x or nil) end
            local x = arguments(dtype)
            local expected, bound = vn.reference(f, x)
            local report = vn.compare(expected, f(x), { atol = bound })
            assert.passes(report)
            assert.is_true(report.unconstrained < x.size / 4)
            assert.is_false(vn.allclose(expected, f(x) * (1 + 200 * vn.finfo(dtype).eps), { atol = bound }))
          end
        end
      end)
    end
  end

  it("admits the usual logaddexp, which cancels", function()
    local p = vn.random(4):uniform({ 500 }, { dtype = "float32" })
    local x, y = p:log(), (-p):log1p()
    local expected, bound = vn.reference(vn.logaddexp, x, y)
    assert.all_close(expected, vn.maximum(x, y) + (-(x - y):abs()):exp():log1p(), { atol = bound })
    assert.is_true(bound:max():item() < 1e-6)
  end)
end)

describe("a result", function()
  for _, op in ipairs(model.elementwise_ops()) do
    it("of " .. op.name .. " does not depend on position, layout or a scalar operand", function()
      for _, dtype in ipairs(support.DTYPES) do
        if model.accepts(op.name, dtype, op.arity) then
          local f, x, y = vn[op.name], operands(op, dtype)
          local whole = f(x, y)
          identical(whole:flip(), f(x:flip(), y and y:flip()), dtype .. " flipped")
          for last = 1, math.min(#x, 67), 3 do
            identical(whole:slice(1, -last, -1), f(x:slice(1, -last, -1), y and y:slice(1, -last, -1)), dtype)
          end
          if y then
            local side = #model.specials(dtype)
            local row = y:slice(1, 1, side)
            identical(whole:reshape { side, side }, f(x:slice(1, 1, -1, side):expand_dims(2), row), dtype)
            for i = 1, side, 4 do
              identical(whole:reshape { side, side }[i], f(x[i * side], row), dtype .. " scalar")
            end
          end
        end
      end
    end)
  end
end)

describe("against plain Lua,", function()
  local function check_pairs(dtype, name, formula)
    local x, y = model.special_pairs(dtype)
    local xs, ys = x:totable(), y:totable()
    identical(model.build(x.shape, dtype, function(at) return formula(xs[at[1]], ys[at[1]]) end), vn[name](x, y), name)
  end

  for _, dtype in ipairs(support.REALS) do
    it("+ - * / round correctly in " .. dtype, function()
      check_pairs(dtype, "add", function(a, b) return model.round(a + b, dtype) end)
      check_pairs(dtype, "subtract", function(a, b) return model.round(a - b, dtype) end)
      check_pairs(dtype, "multiply", function(a, b) return model.round(a * b, dtype) end)
      check_pairs(dtype, "divide", function(a, b) return model.round(a / b, dtype) end)
    end)
  end

  for _, dtype in ipairs(support.join(support.SIGNED, { "uint8", "uint16", "uint32" })) do
    it(dtype .. " wraps, floors, and shifts to nothing", function()
      local bits = vn.iinfo(dtype).bits
      for name, formula in pairs {
        add = function(a, b) return a + b end,
        subtract = function(a, b) return a - b end,
        multiply = function(a, b) return a * b end,
        floor_divide = function(a, b) return b == 0 and 0 or a // b end,
        remainder = function(a, b) return b == 0 and 0 or a % b end,
        minimum = math.min,
        maximum = math.max,
        bitwise_left_shift = function(a, b) return b >= 0 and b < bits and a << b or 0 end,
        bitwise_right_shift = function(a, b)
          local by = b >= 0 and b < bits and b or 64
          return a < 0 and ~(~a >> by) or a >> by
        end,
      } do
        check_pairs(dtype, name, function(a, b) return model.wrap(formula(a, b), dtype) end)
      end
    end)
  end
end)

describe("the decided points", function()
  it("propagate NaN and order zeros in minimum, maximum, min and max", function()
    for _, dtype in ipairs(support.REALS) do
      local x = vn.tensor({ { nan, 1, 0.0, -0.0 }, { 1, nan, -0.0, 0.0 } }, dtype)
      local low, high = vn.tensor({ nan, nan, -0.0, -0.0 }, dtype), vn.tensor({ nan, nan, 0.0, 0.0 }, dtype)
      identical(low, vn.minimum(x[1], x[2]))
      identical(low, x:min(1))
      identical(high, vn.maximum(x[1], x[2]))
      identical(high, x:max(1))
    end
  end)

  it("round ties to even, and keep the sign of zero", function()
    local x = vn.tensor { -2.5, -0.5, 0.49999999999999994, 0.5, 1.5, 2 ^ 52 + 1 }
    identical(vn.tensor { -2.0, -0.0, 0, 0, 2, 2 ^ 52 + 1 }, x:rint())
    identical(vn.tensor { -2.0, -0.0, 1, 1, 2, 2 ^ 52 + 1 }, x:ceil())
    identical(vn.tensor { -3.0, -1, 0, 0, 1, 2 ^ 52 + 1 }, x:floor())
  end)

  it("floor real quotients, with a remainder of the divisor's sign", function()
    local x, y = vn.tensor { 1, -7, 7, 6, -1, 1, inf }, vn.tensor { 0.1, 2, -2, -3, inf, 0, 2 }
    identical(vn.tensor { 9, -4, -4, -2, -1, inf, nan }, x // y)
    identical(vn.tensor { 0.09999999999999995, 1, -1, -0.0, inf, nan, nan }, x % y)
  end)

  it("raise integers to powers exactly, but not to negative ones", function()
    holds("int64", { 1, 4052555153018976267, 0 }, vn.pow({ 0, 3, 2 }, { 0, 39, 64 }))
    raises("value", "negative", vn.pow, { 2, 2 }, vn.tensor { 1, -1 })
  end)

  it("give complex numbers equality but no order", function()
    local x = vn.tensor { z(1, 2), z(1, 3) }
    holds("bool", { true, false }, x:eq(z(1, 2)))
    for _, name in ipairs { "less", "greater_equal", "minimum", "maximum", "floor_divide", "remainder" } do
      raises("type", "complex128", vn[name], x, x)
    end
    raises("type", "complex128", vn.max, x)
  end)

  it("respect branch cuts, and avoid needless overflow", function()
    identical(vn.tensor { z(0, 2), z(0, -2) }, vn.sqrt { z(-4, 0.0), z(-4, -0.0) })
    identical(vn.tensor { z(0, math.pi), z(0, -math.pi) }, vn.log { z(-1, 0.0), z(-1, -0.0) })
    identical(vn.tensor { math.pi, 0, math.pi }, vn.angle { -1, 1, -0.0 })
    holds("float64", { 5 * 2 ^ 1000, 5 * 2 ^ -1070 }, vn.abs { z(3 * 2 ^ 1000, 4 * 2 ^ 1000), z(0x3p-1070, 0x4p-1070) })
    holds("complex128", { z(1, 0) }, vn.tensor { z(1e308, 1e308) } / z(1e308, 1e308))
    holds("complex128", { z(-5, 10) }, vn.tensor { z(1, 2) } * z(3, 4))
    holds("complex128", { z(-3, 4) }, vn.tensor { z(1, 2) } ^ 2)
    identical(vn.tensor { z(1, inf) }, vn.complex({ 1 }, inf))
  end)

  it("return a real tensor itself from real and conj", function()
    local x = vn.tensor { 1.5 }
    assert.is_true(rawequal(x, x:real()) and rawequal(x, x:conj()))
    holds("float64", { 0 }, x:imag())
  end)
end)

describe("choosing and lists", function()
  local x = vn.tensor { { 1, 2 }, { 3, 4 } }

  it("broadcast in where, and pick slices in select", function()
    holds("int64", { { 1, -2 }, { 3, -4 } }, vn.where({ true, false }, x, -x))
    holds("int64", { { 1, 2 }, { -3, -4 } }, vn.select({ true, false }, x, -x))
    raises("shape", "Dimensions must be equal", vn.select, true, x, x[1])
    raises("shape", "[2, 1]", vn.select, { { true }, { false } }, x, x)
  end)

  it("sum lists strictly, and evaluate polynomials from the highest power", function()
    holds("int64", { { 3, 6 }, { 9, 12 } }, vn.accumulate_n({ x, x, x }, { shape = { 2, 2 }, dtype = "int64" }))
    raises("value", "empty", vn.accumulate_n, {})
    raises("shape", "[2]", vn.accumulate_n, { x, x[1] })
    raises("shape", "[4]", vn.accumulate_n, { x }, { shape = { 4 } })
    raises("type", "int8", vn.accumulate_n, { x, x:astype "int8" })
    holds("int64", { { 3, 9 }, { 19, 33 } }, vn.polyval({ 2, 0, 1 }, x))
    holds("int64", { { 0, 0 }, { 0, 0 } }, vn.polyval({}, x))
  end)

  it("accumulate half types in at least float32", function()
    local list = { vn.tensor(2048, "float16") }
    for i = 2, 101 do
      list[i] = vn.tensor(1, "float16")
    end
    holds("float16", 2148, vn.accumulate_n(list))
  end)
end)
