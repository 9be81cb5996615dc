-- The gradient of every op against differences, and the rules of tapes.
local calls = require "calls"
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises
local z = vn.complex

local function check_jacobians(f, ...)
  local theoretical, numerical = vn.compute_gradient(f, { ... }, { delta = 2 ^ -20 })
  assert.equal(select("#", ...), #theoretical)
  for i, jacobian in ipairs(theoretical) do
    assert.all_close(numerical[i], jacobian, { rtol = 1e-6, atol = 1e-7 })
  end
end

---Values away from zero, so that poles and cuts do not disturb the differences.
local function operand(shape, dtype, seed)
  local rng = vn.random(seed or 1)
  return rng:uniform(shape, { low = 0.3, high = 2.2, dtype = dtype })
end

local function total(f)
  return function(...) return f(...):sum() end
end

describe("the gradient", function()
  for _, name in ipairs(calls.names) do
    local call = calls.by_name[name]
    for _, dtype in ipairs { "float64", "complex128" } do
      local x = operand(calls.SHAPE, dtype)
      if name == "asin" or name == "acos" or name == "atanh" then x = x / 2.5 end -- into their domains
      if name == "acosh" then x = x + 1 end
      local ok, result = pcall(call, x)
      if ok and (model.FORMATS[result.dtype] or model.PART[result.dtype]) and name ~= "stop_gradient" then
        -- Differences cannot pass through a narrowing cast, nor the jump of an element against itself.
        local f = ({
          astype = function(t) return t:astype "complex128" end,
          floor_divide = function(t) return t // (t[1] * 0.77) end,
          remainder = function(t) return t % (t[1] * 0.77) end,
        })[name] or call

        it(("of %s on %s matches differences, to second order"):format(name, dtype), function()
          check_jacobians(f, x)
          local weights = support.data(result.shape, f(x).dtype)
          check_jacobians(vn.grad(function(t) return (f(t):square() * weights):real():sum() end), x)
        end)
      end
    end
  end

  for _, name in ipairs { "add", "subtract", "multiply", "divide", "pow", "matmul" } do
    it("of " .. name .. " follows broadcasting and mixed dtypes", function()
      for _, shapes in ipairs { { { 2, 1, 3, 3 }, { 2, 3, 3 } }, { { 3 }, { 2, 3, 3 } }, { { 2, 3 }, { 3 } },
        { { 3 }, { 3 } } } do
        check_jacobians(vn[name], operand(shapes[1], "float64"), operand(shapes[2], "complex128", 2))
        check_jacobians(vn[name], -operand(shapes[1], "complex128"), operand(shapes[2], "float64", 2))
      end
      for _, dtype in ipairs(support.FLOATING) do
        local x, y = operand({ 3 }, dtype), operand({ 3, 3 }, "float64", 2)
        local grad = vn.grad(function(a, b) return vn[name](a, b):real():sum() end)
        local dx, dy = grad(x, y)
        assert.equal("float64", dy.dtype)
        assert.all_close(grad(x:astype(vn.result_type(dtype, "float64")), y):astype(dtype), dx)
      end
    end)
  end

  it("of moves and reductions follows their arguments", function()
    local x = operand({ 2, 3, 4 }, "complex128")
    check_jacobians(function(t) return t:transpose({ 2, 3, 1 }, { conjugate = true }) end, x)
    check_jacobians(function(t) return t:permute_dims(vn.tensor { 3, 1, -2 }):roll(5) end, x)
    check_jacobians(function(t) return t:roll({ 1, 1, math.mininteger }, { 3, -1, 2 }) end, x)
    check_jacobians(function(t) return t:mean({ 1, 3 }, { keepdims = true }) * t:real():max { 2 }[1] end, x)
    check_jacobians(function(t) return vn.accumulate_n(t:split(2, 3)):slice(2, 3, 2) end, x)
    check_jacobians(function(t) return vn.polyval(t[1], t[2]) end, x)
  end)

  it("is dL/dRe + i dL/dIm", function()
    holds("complex128", z(6, 8), vn.grad(function(t) return t:abs():square() end)(z(3, 4)))
    holds("complex128", z(0, 1), vn.grad(vn.imag)(z(3, 4)))
    holds("complex128", z(6, -8), vn.grad(function(t) return (t * t):real() end)(z(3, 4)))
  end)

  it("is halved at a tie, and 0 for abs at 0", function()
    local x, y = vn.tensor { 1.0, 2, 3 }, vn.tensor { 2.0, 2, 2 }
    local dx, dy = vn.grad(total(vn.maximum))(x, y)
    assert.same({ { 0, 0.5, 1 }, { 1, 0.5, 0 } }, { dx:totable(), dy:totable() })
    holds("float64", { 1, 0.5, 0 }, (vn.grad(total(vn.minimum))(x, y)))
    holds("float64", { 0.5, 0, 0.5 }, vn.grad(vn.max) { 3.0, 1, 3 })
    holds("float64", { -1, 0, 1 }, vn.grad(total(vn.abs))(x - 2))
    holds("complex128", z(0, 0), vn.grad(vn.abs)(z(0, 0)))
  end)

  it("of an extreme is shared among its ties over all the reduced axes, and no others", function()
    local x = vn.tensor { { { 5.0, 5 }, { 5, 0 } }, { { 0, 5 }, { 0, 0 } } }
    for _, case in ipairs {
      { { 1, 2, 3 }, { { { 3, 3 }, { 3, 0 } }, { { 0, 3 }, { 0, 0 } } } },
      { { 2, 3 }, { { { 4, 4 }, { 4, 0 } }, { { 0, 12 }, { 0, 0 } } } },
      { { 1, 3 }, { { { 4, 4 }, { 12, 0 } }, { { 0, 4 }, { 0, 0 } } } },
    } do
      local axes, expected = table.unpack(case)
      holds("float64", expected, vn.grad(function(t) return 12 * t:max(axes):sum() end)(x))
      holds("float64", expected, vn.grad(function(t) return 12 * t:min(axes):sum() end)(-x))
    end
  end)

  it("of a power is finite at a base of 0", function()
    local dx, dy = vn.grad(total(vn.pow))({ 0.0, 0, 0 }, { 0.0, 1, 2 })
    assert.same({ { 0, 1, 0 }, { 0, 0, 0 } }, { dx:totable(), dy:totable() })
  end)

  it("of the branch that where did not pick leaks no NaN", function()
    for _, op in ipairs(model.elementwise_ops()) do
      for _, dtype in ipairs { "float16", "float64", "complex64" } do
        if model.accepts(op.name, dtype, op.arity) then
          local x, y = model.special_pairs(dtype)
          local dx, dy = vn.grad(function(a, b)
            return vn.where(false, vn[op.name](a, op.arity == 2 and b or nil), a * 0):real():sum()
          end)(x, y)
          assert.is_false(dx:any() or dy:any(), op.name .. " of " .. dtype)
        end
      end
    end
  end)
end)

describe("vn.grad and vn.vjp", function()
  it("keep the place of every argument", function()
    local a, n, text, unused = vn.grad(function(x, power) return (x ^ power):sum() end)({ 3.0 }, 2, "text", { 1.5 })
    assert.same({ { 6 }, false, false, { 0 } }, { a:totable(), n, text, unused:totable() })
    local x = vn.tensor(3.0)
    local first, second = vn.grad(function(p, q) return p * x + 2 * q end)(x, x)
    assert.same({ 3, 2 }, { first:item(), second:item() })
  end)

  it("need a real scalar from grad", function()
    raises("shape", "[2]", vn.grad(vn.square), { 1.0, 2 })
    raises("type", "complex128", vn.grad(vn.square), z(1, 2))
    raises("type", "bool", vn.grad(vn.isnan), 1.0)
  end)

  it("give a pullback that can be called again, and checks its upstream", function()
    local x = vn.tensor { 1.0, 2 }
    local y, pullback = vn.vjp(vn.square, x)
    holds("float64", { 1, 4 }, y)
    x:free()
    y:free()
    collectgarbage()
    holds("float64", { 2, 0 }, pullback { 1, 0 })
    holds("float64", { 0, 12 }, pullback { 0, 3 })
    raises("shape", "[3]", pullback, { 1, 2, 3 })
  end)

  it("give gradients that can be written, and share nothing", function()
    local upstream = vn.tensor { 1.0, 2 }
    local _, pullback = vn.vjp(vn.add, { 1.0, 1 }, { 1.0, 1 })
    local dx, dy = pullback(upstream)
    dx[1] = 9
    assert.same({ { 1, 2 }, { 1, 2 } }, { dy:totable(), upstream:totable() })
    local spread = vn.grad(vn.sum) { 1.0, 2 }
    spread[1] = 5
    holds("float64", { 5, 1 }, spread)
  end)

  it("nest without confusing their variables", function()
    holds("float64", 48, vn.grad(vn.grad(vn.grad(function(x) return x ^ 4 end)))(2.0))
    holds("float64", 1, vn.grad(function(x) return x * vn.grad(function(y) return x + y end)(1.0) end)(1.0))
    holds("float64", 6, vn.grad(function(x) return x * vn.grad(function(y) return x * y end)(x) end)(3.0))
    holds("float64", 2, vn.grad(vn.grad(function(x) return x:square():square() + x * x end))(0.0))
  end)

  it("treat stop_gradient, item and totable as constants", function()
    holds("float64", 9, vn.grad(function(x) return x * x:stop_gradient() + x * x:item() + x * x:totable() end)(3.0))
  end)

  it("walk a long chain", function()
    holds("float64", 20001, vn.grad(function(x)
      local y = x
      for _ = 1, 20000 do
        y = y + x
      end
      return y
    end)(1.0))
  end)

  it("survive intermediates that are freed early", function()
    holds("float64", 108, vn.grad(function(x)
      local y <close> = x * x
      return y * y
    end)(3.0))
  end)

  it("refuse writes of traced values, and into what the tape holds", function()
    local x, captured, spare = vn.tensor { 1.0, 2 }, vn.tensor { 3.0, 4 }, vn.zeros { 2 }
    holds("float64", { 3, 4 }, vn.grad(function(t)
      local y = t * captured
      for _, held in ipairs { t, x, y, captured, captured:flip() } do
        raises("value", "tape", held.assign, held, 0)
      end
      raises("value", "traced", spare.assign, spare, y)
      spare[1] = t:item(1)
      return y:sum()
    end)(x))
    x[1], captured[1] = 0, 0
    local _, pullback = vn.vjp(vn.square, x)
    raises("value", "tape", x.assign, x, 0)
    holds("float64", { 0, 4 }, pullback { 1, 1 })
  end)

  it("let go of their inputs after an error", function()
    local x = vn.tensor { 1.0 }
    raises("value", "start at 1", vn.grad(function(t) return t:square():sum(0) end), x)
    x[1] = 2
    holds("float64", { 4 }, vn.grad(total(vn.square))(x))
  end)

  it("refuse a yield from f, which would let tapes interleave", function()
    local ok, problem = coroutine.resume(coroutine.create(vn.grad(coroutine.yield)), 1.0)
    assert.is_false(ok)
    assert.matches("yield", problem)
    holds("float64", 6, vn.grad(vn.square)(3.0))
  end)

  it("accumulate the gradient of a half type in a wider one", function()
    holds("float16", 5000, vn.grad(function(x)
      local y = x
      for _ = 2, 5000 do
        y = y + x
      end
      return y
    end)(vn.ones({}, "float16")))
  end)

  it("refuse an op that has no gradient, rather than give zero", function()
    raises("value", "no gradient", vn.grad(function(x) return x:bitcast "float32":sum() end), { 1.0 })
  end)
end)

describe("vn.custom_vjp", function()
  it("calls backward with the upstream, the output and the inputs", function()
    local seen
    local f = vn.custom_vjp(vn.multiply, function(upstream, output, x, factor)
      seen = { upstream:item(), output:item(), x:item(), factor }
      return upstream * 100
    end)
    holds("float64", 6, f(vn.tensor(2.0), 3))
    holds("float64", 700, vn.grad(function(x) return 7 * f(x, 3) end)(2.0))
    assert.same({ 7, 6, 2, 3 }, seen)
  end)

  it("is differentiated again through backward", function()
    local f = vn.custom_vjp(vn.exp, function(upstream, output) return upstream * output * 2 end)
    holds("float64", 4, vn.grad(vn.grad(f))(0.0))
  end)

  it("never drops the gradient of a traced value that f captures or gets in a list", function()
    for _, loss in ipairs {
      function(x) return vn.custom_vjp(function(t) return t * x end, function(g) return g * x end)(x) end,
      function(x) return x * vn.custom_vjp(function(list) return list[1] end, function(g) return { g } end) { x } end,
    } do
      raises("value", "would be lost", vn.grad(loss), 3.0)
    end
  end)

  it("checks what backward returns", function()
    local function through(backward)
      return vn.grad(total(vn.custom_vjp(vn.square, backward))), { 1.0, 2 }
    end
    raises("shape", "[3]", through(function() return vn.zeros { 3 } end))
    raises("value", "no gradient", through(function() end))
    raises("value", "2 gradients", through(function(g) return g, g end))
    raises("type", "string", through(function() return "text" end))
  end)
end)

describe("vn.compute_gradient", function()
  it("has a row for each output and a column for each input, two for a complex one", function()
    local matrix = { { 1, 2, 3 }, { 4, 5, 6 } }
    local theoretical, numerical = vn.compute_gradient(vn.matmul, { vn.tensor(matrix), vn.ones({ 3 }, "float32") })
    assert.same({ false, false }, { theoretical[1], numerical[1] })
    holds("float32", matrix, theoretical[2])
    holds("float32", matrix, numerical[2])
    for _, list in ipairs { vn.compute_gradient(function(x) return x * z(2, 3) end, { vn.tensor(z(1, 1)) }) } do
      holds("float64", { { 2, -3 }, { 3, 2 } }, list[1])
    end
  end)

  it("takes central differences of 1/1024, over the step really taken", function()
    local function numerical(f, x, options) return select(2, vn.compute_gradient(f, { x }, options))[1] end
    local function cube(x) return x * x * x end
    holds("float64", { { 2 ^ -20 } }, numerical(cube, vn.zeros {}))
    holds("float64", { { 0.25 } }, numerical(cube, vn.zeros {}, { delta = 0.5 }))
    holds("float32", { { 1 } }, numerical(vn.copy, vn.tensor(1000, "float32"), { delta = 1e-4 }))
    holds("float16", { { 200 } }, numerical(vn.square, vn.tensor(100, "float16"), { dtype = "float64" }))
    raises("value", "does not move", numerical, vn.square, vn.tensor(100, "float16"))
  end)

  it("shows a wrong gradient, and leaves its inputs alone", function()
    local x = vn.tensor { 3.0 }
    local theoretical, numerical = vn.compute_gradient(vn.custom_vjp(vn.square, function(g) return g end), { x })
    assert.same({ 1, 6, 3 }, { theoretical[1]:item(), numerical[1]:item(), x:item() })
  end)
end)
