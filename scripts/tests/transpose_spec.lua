-- transpose, in every dtype and for every kind of permutation.
local suite = require "suite"
local vn = require "vernier"

local SHAPES = { {}, { 2 }, { 21 }, { 3, 7 }, { 2, 3, 5, 7 }, { 1, 2, 1, 2, 1, 2, 1, 2 } }
local RANK_SIX = { 2, 3, 5, 7, 2, 3 }
local WITH_UNIT_SIDES = {
  { 1, 1, 1, 2, 1 }, { 2, 1, 2 }, { 2, 1, 2, 1, 1, 2 }, { 1, 2, 2, 1, 1, 1 }, { 1, 1, 1, 2, 2, 2 }, { 2, 2, 1, 1, 1 },
}
local GRADIENT_LIMITS = { float32 = 1e-3, complex64 = 1e-3, float64 = 1e-6, complex128 = 1e-6 }

suite.on_each_device("transpose", function(device)
  local rng
  before_each(function() rng = vn.random(11) end)

  local function counting(shape, dtype)
    return vn.arange(suite.size(shape)):astype(dtype):reshape(shape):to(device)
  end

  -- Values, and for single and double precision the Jacobian, which must also be the CPU's.
  local function check(x, perm, conjugate)
    local function transposed(y) return vn.transpose(y, perm, { conjugate = conjugate }) end
    suite.assert_as_reference(transposed, { x })
    if not GRADIENT_LIMITS[x.dtype] then return end
    local jacobians = suite.assert_jacobians(transposed, { x }, GRADIENT_LIMITS[x.dtype])
    if device ~= "cpu" then assert.all_equal(vn.compute_gradient(transposed, { x:to "cpu" })[1], jacobians[1]) end
  end

  local function check_three_orders(x, conjugate)
    check(x, nil, conjugate)
    for _ = 1, 2 do
      check(x, rng:permutation(x.ndim):totable(), conjugate)
    end
  end

  for _, dtype in ipairs(suite.ALL) do
    local function check_shape(shape)
      local x = suite.uniform(rng, shape, dtype, device, dtype:find "^u" and 0 or -120, 120)
      check_three_orders(x, false)
      if suite.is_complex(dtype) then check_three_orders(x, true) end
    end

    it("reverses or shuffles the axes of small " .. dtype .. " tensors of rank 0 to 8", function()
      for _, shape in ipairs(SHAPES) do
        check_shape(shape)
      end
    end)

    -- Its Jacobians have millions of elements.
    it(("shuffles six axes of 1260 %s elements%s"):format(dtype, GRADIENT_LIMITS[dtype] and " #large" or ""), function()
      check_shape(RANK_SIX)
    end)
  end

  it("copes with sides of 1 anywhere", function()
    for _, shape in ipairs(WITH_UNIT_SIDES) do
      check_three_orders(counting(shape, "float32"))
      check_three_orders(counting(shape, "int64"))
    end
  end)

  it("turns rows into columns, of a tensor or a Lua table", function()
    local rows, columns = { { 1, 2, 3 }, { 4, 5, 6 } }, { { 1, 4 }, { 2, 5 }, { 3, 6 } }
    assert.all_equal(vn.tensor(columns), vn.transpose(rows))
    assert.all_equal(columns, vn.tensor(rows, "int32", device):transpose())
  end)

  it("makes axis i of the result from axis perm[i] of the input", function()
    local expected = { { { 0, 3 } }, { { 1, 4 } }, { { 2, 5 } } }
    assert.all_equal(expected, counting({ 1, 2, 3 }, "int32"):transpose { 3, 1, 2 })
  end)

  it("negates imaginary parts when asked to conjugate, even if nothing moves", function()
    local z = vn.tensor({ { vn.complex(1, 2), vn.complex(3, -5) } }, "complex64", device)
    assert.all_equal({ { vn.complex(1, -2) }, { vn.complex(3, 5) } }, z:transpose { conjugate = true })
    assert.all_equal({ { vn.complex(1, -2), vn.complex(3, 5) } }, z:transpose({ 1, 2 }, { conjugate = true }))
  end)

  it("gives the same values for the identity permutation", function()
    check(counting({ 2 }, "float64"), { 1 })
    check(counting({ 3, 2 }, "float32"), { 1, 2 })
    assert.all_equal({ { 0, 1 }, { 2, 3 }, { 4, 5 } }, counting({ 3, 2 }, "float32"):transpose { 1, 2 })
  end)

  it("takes the permutation as a list, an int32 tensor or an int64 tensor", function()
    local x = counting({ 2, 4 }, "float32")
    for _, perm in ipairs { { 2, 1 }, vn.tensor({ 2, 1 }, "int32", device), vn.tensor({ 2, 1 }, "int64", device) } do
      assert.all_equal({ { 0, 4 }, { 1, 5 }, { 2, 6 }, { 3, 7 } }, x:transpose(perm))
      check(x, perm)
    end
  end)

  it("leaves a scalar as it is", function()
    assert.all_equal(vn.tensor(42, "float32"), vn.tensor(42, "float32", device):transpose())
  end)

  it("permutes the sides of an empty tensor", function()
    assert.shape_equal({ 1, 0, 4 }, vn.zeros({ 1, 4, 0 }, "float32", device):transpose { 1, 3, 2 })
  end)

  it("knows the shape of its result with or without data", function()
    for _, case in ipairs {
      { from = {}, to = {} },
      { from = { 100 }, to = { 100 } },
      { from = { 100, 37 }, to = { 37, 100 } },
      { from = { 100, 37 }, perm = { 1, 2 }, to = { 100, 37 } },
      { from = { 100, 37, 15 }, to = { 15, 37, 100 } },
      { from = { 100, 37, 15 }, perm = { 3, 1, 2 }, to = { 15, 100, 37 } },
    } do
      assert.same(case.to, vn.placeholder("int32", case.from):transpose(case.perm).shape)
      assert.same(case.to, vn.ones(case.from, "int32", device):transpose(case.perm).shape)
    end
  end)

  it("leaves unknown what a placeholder does not say", function()
    assert.same({ 37, -1 }, vn.placeholder("int32", { -1, 37 }):transpose().shape)
    local anything = vn.placeholder "int32"
    assert.is_nil(vn.transpose(anything).shape)
    assert.is_nil(vn.transpose(anything, vn.placeholder "int32").shape)
    local x = counting({ 2, 3 }, "int32")
    assert.all_equal({ { 0, 1, 2 }, { 3, 4, 5 } }, vn.transpose(x, vn.tensor({ 1, 2 }, "int32", device)))
  end)

  it("says what is wrong with a bad permutation", function()
    local x = counting({ 2, 3, 5 }, "float64")
    suite.assert_refuses("value", "must be rank 1", vn.transpose, x, { { 1, 2 }, { 3, 4 } })
    suite.assert_refuses("value", "4 is out of range", vn.transpose, x, { 1, 2, 4 })
    suite.assert_refuses("value", "3 is missing", vn.transpose, x, { 1, 2, 2 })
  end)
end)
