-- What holds for every op: placeholders, layouts, the reference, and unusual shapes.
local calls = require "calls"
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, identical, raises = model.assert_holds, model.assert_identical, support.raises

---Positive integers, so that pow takes them.
local function operand(dtype)
  local x = support.data(calls.SHAPE, dtype)
  return dtype:find "int" and x & 7 or x
end

-- These go through BLAS or LAPACK, whose last bits depend on the strides.
local LAYOUT_MAY_MATTER = { products = true, layers = true, convolving = true, linalg = true, norms = true }
local SHAPE_DEPENDS_ON_DATA = { nonzero = true, masked_select = true, bincount = true, unique_values = true,
  unique_counts = true, unique_inverse = true, unique_all = true }
local FAMILY = {}
for _, op in ipairs(vn.ops()) do
  FAMILY[op.name] = op.family
end

describe("every op", function()
  it("that takes a tensor has a call in calls.lua", function()
    for _, op in ipairs(vn.ops()) do
      if op.parameters[1].type:find "tensor" then assert.is_function(calls.by_name[op.name], op.name) end
    end
  end)

  for _, name in ipairs(calls.names) do
    local call = calls.by_name[name]

    it(name .. " infers from a placeholder what it gives for data", function()
      for _, dtype in ipairs(support.DTYPES) do
        local ok, real = pcall(call, operand(dtype))
        for _, shape in ipairs { calls.SHAPE, { -1, 4 }, { 3, -1 }, { -1, -1 }, false } do
          local placeholder = vn.placeholder(dtype, shape or nil)
          if ok then
            local result = call(placeholder)
            assert.equal(real.dtype, result.dtype)
            raises("value", "placeholder", result.totable, result)
            if shape == calls.SHAPE and not SHAPE_DEPENDS_ON_DATA[name] then assert.same(real.shape, result.shape) end
            assert.equal(real.ndim, result.ndim or real.ndim)
            for axis, side in ipairs(result.shape or {}) do
              assert.is_true(side == -1 or side == real.shape[axis])
            end
          else
            raises("type", real:match "type error: (.*)" or real, call, placeholder)
          end
        end
      end
    end)

    it(name .. " agrees with the reference in every layout, and leaves its input alone", function()
      local accepted = 0
      for _, dtype in ipairs(support.DTYPES) do
        local x = operand(dtype)
        local ok, first = pcall(call, x)
        if ok then
          accepted = accepted + 1
          local expected = vn.reference(call, x)
          assert.all_close(expected, first, { float16 = { rtol = 4e-3, atol = 4e-3 }, float32 = "default",
            bfloat16 = { rtol = 3e-2, atol = 3e-2 }, float64 = "default" })
          for layout, view in support.layouts(x) do
            if LAYOUT_MAY_MATTER[FAMILY[name]] then
              assert.all_close(first, call(view))
            else
              identical(first, call(view), layout)
            end
            identical(operand(dtype), view, "the input")
          end
        else
          raises("type", dtype, vn.reference, call, x)
        end
      end
      assert.is_true(accepted >= 4)
    end)
  end
end)

describe("placeholders", function()
  local function float(shape)
    return vn.placeholder("float32", shape)
  end

  it("report what is known of their shape", function()
    assert.same({ { 2, -1 }, 2, 2, "float32" }, { float { 2, -1 }.shape, float { 2, -1 }.ndim, #float { 2, -1 },
      float().dtype })
    assert.is_nil(float().shape)
    assert.same({ 2, 3 }, (float { -1, 3 } + vn.zeros { 2, 1 }).shape)
    assert.same({ -1, 3 }, (float { -1, 3 } + vn.zeros { 1, 1 }).shape)
    assert.same({ 7, -1, 4 }, float { 4, -1, 7 }:transpose().shape)
    assert.same({ -1, -1, -1 }, float():transpose { 3, 1, 2 }.shape)
    assert.same({ -1, -1 }, float { 2, 3 }:transpose(vn.placeholder("int32", { 2 })).shape)
    assert.same({}, float():sum().shape)
    assert.same({ 2, 3 }, vn.accumulate_n { float { 2, -1 }, float { -1, 3 } }.shape)
  end)

  it("get the usual checks", function()
    raises("shape", "Dimensions must be equal", vn.add, float { -1, 3 }, float { 4 })
    raises("shape", "Dimensions must be equal", vn.matmul, float { -1, 3 }, float { 4, -1 })
    raises("shape", "Dimensions must be equal", vn.select, vn.placeholder("bool", { 2 }), float { 3, -1 }, float())
    raises("shape", "Input is not a matrix", vn.fft2d, float { -1 })
    raises("value", "3 is missing", vn.transpose, float(), { 1, 2, 2 })
    raises("value", "3 is out of range", vn.roll, float { -1, -1 }, 1, 3)
    raises("value", "start at 1", vn.sum, float(), 0)
    raises("value", "300 does not fit", vn.add, vn.placeholder "int8", 300)
    raises("shape", "-2", vn.placeholder, "float32", { -2 })
  end)

  it("answer no question about data", function()
    local p, x = float { 1 }, vn.zeros({ 1 }, "float32")
    for _, ask in ipairs { p.item, p.totable, p.tobytes, vn.all, vn.any } do
      raises("value", "placeholder", ask, p)
    end
    for _, ask in ipairs { vn.array_equal, vn.allclose, vn.compare, x.assign } do
      raises("value", "placeholder", ask, p, x)
      raises("value", "placeholder", ask, x, p)
    end
    assert.is_true(p == p)
    assert.is_false(p == float { 1 })
    assert.is_false(p == x)
    assert.same({ "bool", { 1 } }, { vn.isclose(p, x).dtype, vn.isclose(p, x).shape })
  end)
end)

describe("unusual shapes", function()
  local DEEP = { 2, 1, 2, 1, 1, 2, 1, 1, 3, 1, 1, 1, 2, 1, 1, 2 }

  for _, shape in ipairs { {}, { 0 }, { 3, 0, 2 }, DEEP } do
    it(("[%s] pass through the ops that take any shape"):format(table.concat(shape, ", ")), function()
      local any_shape = {
        vn.copy, vn.flip, vn.transpose, vn.squeeze, vn.ones_like, vn.sum, vn.mean,
        function(x) return x:roll(5) end,
        function(x) return x:astype "float16" end,
        function(x) return x:sum { keepdims = true } end,
        function(x) return vn.where(x:ne(0), x, 1) end,
        function(x) return vn.select(x:ne(0), x, x) end,
        function(x) return vn.polyval({ 1, 2 }, x) end,
        function(x) return vn.accumulate_n { x, x } end,
        function(x) return (vn.grad(function(t) return t:flip():square():sum() end)(x:astype "float64")) end,
      }
      for _, dtype in ipairs { "int16", "float32", "complex128" } do
        local x = vn.random(1):integers(shape, { low = 1, high = 5 }):astype(dtype)
        for _, call in ipairs(any_shape) do
          assert.all_close(vn.reference(call, x), call(x))
        end
        for _, op in ipairs(model.elementwise_ops()) do
          if model.accepts(op.name, dtype, op.arity) then
            local y = op.arity == 2 and x:flip() or nil
            local result = vn[op.name](x, y)
            assert.same(shape, result.shape, op.name)
            assert.all_close(vn.reference(vn[op.name], x, y), result)
          end
        end
        assert.matches(dtype, tostring(x))
      end
    end)
  end

  it("stop at rank 16", function()
    raises("shape", "16", vn.zeros, support.join(DEEP, { 1 }))
    raises("shape", "16", vn.expand_dims, vn.zeros(DEEP), 1)
    raises("shape", "16", vn.tensor, { vn.zeros(DEEP):totable() })
  end)

  it("reduce an empty axis to the identity, where there is one", function()
    local empty = vn.zeros { 0, 2 }
    holds("float64", { 0, 0 }, empty:sum(1))
    holds("bool", { true, true }, empty:all(1))
    holds("bool", { false, false }, empty:any(1))
    holds("bool", { true, true }, empty:mean(1):isnan())
    holds("float64", {}, empty:max(2))
    holds("float64", { { 0, 0 }, { 0, 0 } }, empty:transpose():matmul(empty))
    assert.same({ 0, 2 }, empty:fft2d().shape)
    raises("value", "[0, 2]", vn.min, empty, 1)
  end)

  it("count past 2^32 elements in a view", function()
    local x = vn.tensor { 1, 2, 3 }:broadcast_to { 1 << 20, 1 << 20, 3 }
    assert.equal(3 << 40, x.size)
    assert.equal(1, x:flip():reshape { 1 << 40, 3 }:item(1 << 39, 3))
  end)
end)
