-- Making complex tensors and taking them apart, with the gradients of both.
local suite = require "suite"
local vn = require "vernier"

local PRECISIONS = { { part = "float32", whole = "complex64" }, { part = "float64", whole = "complex128" } }

-- The first points lie on one line through 0. The second fill every quadrant and two axes.
local POINTS = {
  { re = { -0.75, -0.5, -0.25, 0, 0.25, 0.5 }, im = { -0.6, -0.4, -0.2, 0, 0.2, 0.4 } },
  { re = { 1.5, -0.3, -2, 0.7, 0, -4 }, im = { 0.2, 1.1, -0.9, -3, 2.5, 0 } },
}

local function map_points(points, f)
  local values = {}
  for i, re in ipairs(points.re) do
    values[i] = f(re, points.im[i])
  end
  return values
end

-- The columns of a matrix, as vectors.
local function columns(matrix)
  local list = vn.split(matrix, matrix.shape[2], 2)
  for i, column in ipairs(list) do
    list[i] = column:reshape { -1 }
  end
  return table.unpack(list)
end

suite.on_each_device("complex numbers", function(device)
  for _, precision in ipairs(PRECISIONS) do
    local function parts(values) return vn.tensor(values, precision.part, device):reshape { 1, 3, 2 } end
    local function numbers(points, f)
      return vn.tensor(map_points(points, f or vn.complex), precision.whole, device):reshape { 1, 3, 2 }
    end

    describe("in " .. precision.whole, function()
      it("are built from two tensors, or from a tensor and a Lua number", function()
        for _, points in ipairs(POINTS) do
          local re, im = parts(points.re), parts(points.im)
          assert.all_equal(numbers(points), vn.complex(re, im))
          assert.all_equal(numbers(points, function(x) return vn.complex(x, 12) end), vn.complex(re, 12.0))
          assert.all_equal(numbers(points, function(_, y) return vn.complex(23, y) end), vn.complex(23.0, im))
        end
      end)

      it("come apart again, into parts that have no imaginary part", function()
        for _, points in ipairs(POINTS) do
          local z = numbers(points)
          assert.all_equal(parts(points.re), z:real())
          assert.all_equal(parts(points.im), z:imag())
          assert.all_equal(parts(points.re), z:real():real())
          assert.all_equal(vn.zeros({ 1, 3, 2 }, precision.part), z:real():imag())
        end
      end)

      it("have the angle of their point in the plane", function()
        for _, points in ipairs(POINTS) do
          local z = numbers(points)
          suite.assert_as_reference(vn.angle, { z }, device == "cpu" and suite.EXACT or { ulps = 2 })
          local angles = map_points(points, function(x, y) return math.atan(y, x) end)
          assert.all_close(parts(angles), z:angle(), { ulps = 2 })
        end
      end)

      it("are mirrored in the real axis by conj", function()
        for _, points in ipairs(POINTS) do
          assert.all_equal(numbers(points, function(x, y) return vn.complex(x, -y) end), numbers(points):conj())
        end
      end)
    end)

    describe("gradients in " .. precision.part, function()
      local function ramp(step, shape)
        return vn.arange(1, 2, step, precision.part, device):reshape(shape)
      end

      it("flow through split, reshape, complex, conj, real, imag and square", function()
        suite.assert_jacobians(function(matrix)
          local z = vn.complex(columns(matrix)):conj()
          return z:real():square():sum() + z:imag():square():sum()
        end, { ramp(0.1, { 5, 2 }) }, 1e-3, { delta = 1e-3 })
      end)

      it("show the sign that conj gives, which a sum of squares hides", function()
        local gradient = vn.grad(function(matrix)
          local z = vn.complex(columns(matrix)):conj()
          return (2 * z:real() + 3 * z:imag()):sum()
        end)
        assert.all_equal({ { 2, -3 }, { 2, -3 } }, gradient(ramp(0.25, { 2, 2 })))
      end)

      it("flow through abs when the other part is a Lua number", function()
        local x, step = ramp(0.1, { 5, 2 }), { delta = 1e-3 }
        for _, other in ipairs { 0.0, -0.5 } do
          suite.assert_jacobians(function(re) return vn.complex(re, other):abs():sum() end, { x }, 1e-3, step)
          suite.assert_jacobians(function(im) return vn.complex(other, im):abs():sum() end, { x }, 1e-3, step)
        end
      end)

      it("flow through a product to all four parts", function()
        for _, weight in ipairs { 1, -3 } do
          suite.assert_jacobians(function(matrix)
            local a, b, c, d = columns(matrix)
            local product = vn.complex(a, b) * vn.complex(c, d)
            return (product:real() + weight * product:imag()):sum()
          end, { ramp(0.125, { 2, 4 }) }, 5e-3, { delta = 5e-3 })
        end
      end)
    end)
  end

  it("real and conj return the very tensor or placeholder when it is not complex", function()
    for _, dtype in ipairs(suite.ORDERED) do
      for _, x in ipairs { vn.ones({ 2 }, dtype, device), vn.placeholder(dtype) } do
        assert.is_true(rawequal(x, vn.real(x)))
        assert.is_true(rawequal(x, vn.conj(x)))
      end
    end
  end)

  it("conj refuses a string", function()
    suite.assert_refuses("type", "Expected numeric", vn.conj, "1+2i")
  end)
end)
