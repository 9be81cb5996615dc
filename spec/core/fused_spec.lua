-- The CPU's fused kernels, against the compositions that they stand for.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local identical = model.assert_identical

-- Between them, with both axes, they take every walk: short and partial leaves, several leaves, many groups.
local SHAPES = { { 1, 1 }, { 70, 3 }, { 131, 5 }, { 70, 16 }, { 67, 100 }, { 17, 1024 }, { 19, 3100 }, { 1, 66000 } }

local function operand(shape, dtype)
  local x = support.data(shape, dtype)
  if dtype:find "float" and shape[1] > 10 then
    x[2][2], x[4][-1], x[6][1], x[8] = 0 / 0, math.huge, -math.huge, -math.huge
  end
  return x
end

---On a tape an op is composed.
local function composed(f, x, axis)
  if not x.dtype:find "float" then x = x:astype "float64" end
  return (vn.vjp(function(t) return f(t, axis) end, x))
end

describe("the fused", function()
  for _, name in ipairs { "softmax", "log_softmax", "logsumexp", "var" } do
    it(name .. " has the bits of its composition, along any axis and in any layout", function()
      for _, dtype in ipairs { "float16", "float32", "float64", "int32" } do
        for _, shape in ipairs(SHAPES) do
          local x = operand(shape, dtype)
          local turned = x:transpose()
          for axis = 1, 2 do
            local expected, note = composed(vn[name], x, axis), ("%s[%d, %d]"):format(dtype, table.unpack(shape))
            identical(expected, model.with_threads(3, vn[name], x, axis), note)
            identical(expected, model.with_threads(1, vn[name], turned:permute_dims { 2, 1 }, axis), note)
            identical(expected, vn[name](turned, 3 - axis):transpose(), note)
          end
        end
      end
    end)
  end

  it("vecdot has the bits of its composition, along any axis and with broadcasting", function()
    for _, dtype in ipairs { "bfloat16", "float32", "float64" } do
      for _, shape in ipairs(SHAPES) do
        local x, y = support.data(shape, dtype, 1), support.data(shape, dtype, 2)
        for _, other in ipairs { y, y:transpose():permute_dims { 2, 1 }, y:slice(1, 1, 1) } do
          for axis = other.shape[1] == shape[1] and 1 or 2, 2 do
            local expected = composed(function(t) return vn.vecdot(t, other, axis) end, x)
            identical(expected, model.with_threads(3, vn.vecdot, x, other, axis), dtype)
          end
        end
      end
    end
  end)

  it("clip has the bits of its composition, for zeros, NaN and crossed ends too", function()
    local values = { -math.huge, -1.5, -0.0, 0.0, 2.0, math.huge, 0 / 0 }
    for _, dtype in ipairs { "float16", "float32", "float64" } do
      local x = vn.tensor(values, dtype):tile(5)
      for _, low in ipairs(values) do
        for _, high in ipairs(values) do
          identical(x:maximum(low):minimum(high), x:clip(low, high), dtype)
        end
      end
    end
  end)

  it("leaky_relu, hardsigmoid and hardswish have the bits of their compositions", function()
    for _, dtype in ipairs { "float16", "float32" } do
      local x = vn.concat { (operand({ 70, 3 }, dtype) * 4):reshape { -1 }, vn.tensor({ -3, 3, -0.0, 0 }, dtype) }
      for _, f in ipairs { function(t) return vn.nn.leaky_relu(t, 0.3) end, vn.nn.hardsigmoid, vn.nn.hardswish } do
        identical(composed(function(t) return f(t) end, x), f(x), dtype)
      end
    end
  end)

  it("2-norm of float32 is that of float64, whose squares neither overflow nor vanish", function()
    for _, scale in ipairs { 1, 2 ^ 120, 2 ^ -130 } do
      local x = operand({ 67, 100 }, "float32") * scale
      for axis = 1, 2 do
        identical(x:astype("float64"):square():sum(axis):sqrt():astype "float32", vn.linalg.vector_norm(x, axis))
      end
    end
  end)

  it("pad has the values of its composition, corners included", function()
    local x = support.data({ 3, 4, 5 }, "float32"):flip()
    for _, constants in ipairs { false, 7, { { 1, 2 }, { 3, 4 }, { 5, 6 } } } do
      local function pad(t)
        return vn.pad(t, { { 1, 2 }, { 0, 3 }, { 2, 0 } }, "constant", { constant_values = constants or nil })
      end
      identical(composed(pad, x), pad(x))
    end
  end)

  it("softmax finds a peak that would overflow, wherever it lies", function()
    for _, dtype in ipairs { "float32", "float64" } do
      for _, length in ipairs { 3, 5, 1023, 1025, 3100, 65535, 66000 } do
        for _, at in ipairs { 1, length // 2 + 1, length } do
          local x = vn.zeros({ 2, length }, dtype)
          x[2][at] = 1000
          local expected = x[2] / 1000
          identical(expected, x:softmax(2)[2])
          identical(expected, x:transpose():softmax(1):transpose()[2])
          identical(x[2] - 1000, x:log_softmax(2)[2])
        end
      end
    end
  end)

  for name, extreme in pairs { argmin = vn.min, argmax = vn.max } do
    it(name .. " finds the first extreme or NaN", function()
      for _, dtype in ipairs { "bool", "int8", "uint16", "bfloat16", "float32", "uint64", "float64" } do
        for _, shape in ipairs { { 70, 3 }, { 300, 40 }, { 17, 1025 }, { 2, 9000 } } do
          local x = operand(shape, dtype)
          for axis = 1, 2 do
            local places = vn.arange(1, shape[axis] + 1):expand_dims(3 - axis)
            local chosen = x:eq(extreme(x, axis, { keepdims = true })) | x:ne(x)
            local expected = vn.where(chosen, places, math.maxinteger):min(axis)
            identical(expected, vn[name](x, axis), dtype)
            identical(expected, vn[name](x:transpose(), 3 - axis), dtype)
          end
          identical(vn[name](x:reshape { -1 }, 1), vn[name](x:transpose():permute_dims { 2, 1 }), dtype)
        end
      end
    end)

    it(name .. " takes the first of a line of ends or zeros", function()
      for _, value in ipairs { math.maxinteger, math.mininteger, math.huge, -math.huge } do
        assert.equal(1, vn[name](vn.full({ 9000 }, value)):item())
      end
      assert.same({ 1, 1 }, vn[name]({ { 0.0, -0.0 }, { -0.0, 0.0 } }, 2):totable())
    end)
  end
end)
