local vn = require "vernier"

local function hint(expected, actual, policy)
  local report = vn.compare(expected, actual, policy)
  assert.is_false(report.ok)
  if report.hint then assert.matches("\n  hint: " .. report.hint, tostring(report), 1, true) end
  return report.hint
end

local function says(text, expected, actual, policy)
  assert.matches(text, hint(expected, actual, policy) or "(no hint)", 1, true)
end

for _, device in ipairs(vn.devices()) do
  describe("mismatch hints on " .. device, function()
    local rng
    before_each(function() rng = vn.random(11) end)

    local function normal(shape, dtype)
      return rng:normal(shape, { dtype = dtype or "float32", device = device })
    end

    local function spoiled(x, axis, first, last, value)
      local copy = x:copy()
      copy:slice(axis, first, last):assign(value or 99)
      return copy
    end

    it("sees a wrong tail", function()
      local x = normal { 103 }
      says("only the tail is wrong: the last 7 of 103 elements", x, spoiled(x, 1, 97, 103))
      says("the last 1 of 103 elements; the wrong values are all zero", x, spoiled(x, 1, 103, 103, 0))
      says("only the tail is wrong", x, spoiled(x, 1, 100, 103, 0 / 0))
      local m = normal { 10, 20 }
      says("the last 3 of 200 elements", m, spoiled(m:reshape(-1), 1, 198, 200):reshape(m.shape))
    end)

    it("sees a wrong edge", function()
      local x = normal { 4, 9, 35 }
      says("only one edge is wrong: the last 3 of 35 along axis 3", x, spoiled(x, 3, 33, 35))
      says("only one edge is wrong: the first 1 of 9 along axis 2", x, spoiled(x, 2, 1, 1))
    end)

    it("sees a transpose, whatever shape it is given", function()
      local square, wide, batch = normal { 6, 6 }, normal { 4, 7 }, normal { 3, 5, 5 }
      says("transposed", square, square:transpose())
      says("transposed", wide, wide:transpose())
      says("transposed", wide, wide:transpose():reshape { 4, 7 })
      says("transposed", wide, wide:reshape { 7, 4 }:transpose())
      says("transposed", batch, batch:transpose { 1, 3, 2 })
      local z = normal({ 5, 5 }, "complex64")
      says("transposed and conjugated", z, z:transpose { conjugate = true })
    end)

    it("sees a conjugate", function()
      local z = normal({ 20 }, "complex128")
      says("conjugated", z, z:conj())
    end)

    it("sees a constant factor, and names it", function()
      local z, x = normal({ 6, 10 }, "complex64"), normal { 6, 10 }
      says("scaled by 60 (N, where N = 60 is the number of elements)", z, z * 60)
      says("(1/N, where N = 10 is the side of axis 2)", x, x / 10)
      says("(1/sqrt(N), where N = 60", x, x / math.sqrt(60))
      says("scaled by 60 (N", z, z:fft2d():conj():fft2d():conj())
      says("the sign is wrong", x, -x)
      says("scaled by 0+1i", z, z * vn.complex(0, 1))
      says("scaled by 1.001", x, x * 1.001)
      says("scaled by 2", { 1, 5, 7 }, vn.tensor({ 2, 10, 14 }, "int32", device))
      local huge = normal({ 9 }, "float64") * 1e300
      says("scaled by 0.5", huge, huge / 2)
    end)

    it("sees a shift by one", function()
      local x = normal { 6, 10 }
      says("shifted by one place along axis 2: values come later", x, x:roll(1, 2))
      says("shifted by one place along axis 1: values come earlier", x, spoiled(x:roll(-1, 1), 1, 6, 6))
      local indices = rng:integers({ 12 }, { low = 0, high = 50, device = device })
      says("actual is expected plus 1", indices, indices + 1)
    end)

    it("sees all zeros", function()
      local x = normal { 5 }
      says("all zeros", x, vn.zeros_like(x))
    end)

    it("sees the precision of a narrower dtype", function()
      local x = normal({ 300 }, "float64")
      for _, name in ipairs { "float32", "float16", "bfloat16" } do
        says("as precise as " .. name, x, x:astype(name):astype "float64")
      end
      local y = normal { 300 }
      says("as precise as float16", y * 3.1, y:astype "float16":astype "float32" * 3.1)
    end)

    it("works with a tensor for atol", function()
      local x = normal { 30 }
      says("shifted by one place", x, x:roll(1), { atol = vn.full_like(x, 1e-3) })
    end)

    it("gives none where there is no pattern", function()
      for _ = 1, 40 do
        local shape = rng:integers({ 2 }, { low = 4, high = 12 }):totable()
        local x = normal(shape)
        assert.is_nil(hint(x, normal(shape)))
        local stray = x:copy()
        stray[2][3] = 50
        assert.is_nil(hint(x, stray))
      end
      local x = normal { 4 }
      assert.is_nil(hint(x, x:astype "float64"))
      assert.is_nil(hint(x, normal { 2, 3 }))
      assert.is_nil(hint({ 300, 1 }, vn.tensor({ 1, 1 }, "int8", device)))
      assert.is_nil(vn.compare(x, x).hint)
    end)

    it("never raises, for any dtype, shape or special value", function()
      local values = vn.tensor({ 0, 1, -1, 2, 1 / 0, -1 / 0, 0 / 0, 1e-320 }, "float64", device)
      for _, dtype in ipairs { "bool", "int8", "uint64", "bfloat16", "float64", "complex64" } do
        for _, shape in ipairs { {}, { 1 }, { 2 }, { 8 }, { 1, 4 }, { 2, 2, 2 }, { 0, 3 } } do
          for shift = 1, 7 do
            local function take(x) return x:slice(1, 1, vn.zeros(shape).size):reshape(shape):astype(dtype) end
            local x, y = take(values), take(values:roll(shift))
            assert.equal(vn.allclose(x, y), vn.compare(x, y).ok)
            assert.equal(vn.allclose(x, y:transpose()), vn.compare(x, y:transpose()).ok)
          end
        end
      end
    end)
  end)
end
