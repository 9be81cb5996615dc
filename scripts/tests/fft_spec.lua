-- The 2-D Fourier transforms against the reference, with their gradients and refusals.
local suite = require "suite"
local vn = require "vernier"

local LIMITS = { complex64 = { rtol = 1e-4, atol = 1e-4 }, complex128 = { rtol = 1e-12, atol = 1e-12 } }
local SHAPES = { { 1, 1 }, { 5, 5 }, { 5, 7 }, { 7, 5 }, { 100, 250 } }

suite.on_each_device("2-D Fourier transforms", function(device)
  for _, direction in ipairs { { name = "fft2d", sign = -1 }, { name = "ifft2d", sign = 1 } } do
    local op = vn[direction.name]

    describe(direction.name, function()
      it("turns a shifted impulse into a plane wave of the right sign and scale", function()
        local impulse, wave = vn.zeros({ 3, 5 }, "complex128", device), {}
        impulse[2][3] = 1
        local scale = direction.sign == 1 and 1 / 15 or 1
        for row = 0, 2 do
          wave[row + 1] = {}
          for column = 0, 4 do
            local phase = direction.sign * 2 * math.pi * (row / 3 + 2 * column / 5)
            wave[row + 1][column + 1] = vn.complex(scale * math.cos(phase), scale * math.sin(phase))
          end
        end
        assert.all_close(wave, op(impulse))
      end)

      it("transforms a ramp of integers in complex128, and its cast in complex64", function()
        for _, shape in ipairs { { 6, 10 }, { 10, 6 } } do
          local ramp = vn.arange(60):reshape(shape):to(device)
          assert.equal("complex128", suite.assert_as_reference(op, { ramp }, LIMITS).dtype)
          assert.equal("complex64", suite.assert_as_reference(op, { ramp:astype "complex64" }, LIMITS).dtype)
        end
      end)

      for _, dtype in ipairs(suite.COMPLEX) do
        it("matches the reference on random " .. dtype .. " matrices", function()
          local rng = vn.random(8)
          for _, shape in ipairs(SHAPES) do
            suite.assert_as_reference(op, { suite.uniform(rng, shape, dtype, device) }, LIMITS)
          end
        end)
      end

      it("gives an empty matrix for an empty one", function()
        for _, shape in ipairs { { 40, 0 }, { 0, 40 } } do
          assert.all_equal(vn.zeros(shape, "complex64"), op(vn.zeros(shape, "complex64", device)))
        end
      end)

      it("refuses any rank but 2", function()
        for _, shape in ipairs { {}, { 4 }, { 1, 2, 3 } } do
          suite.assert_refuses("shape", "Input is not a matrix", op, vn.zeros(shape, "complex64", device))
        end
      end)

      -- By Parseval's theorem the energy depends only on the input's own, so any unitary map would pass
      -- the first loss. The second gives each frequency a complex weight of its own.
      local function check_gradients(re, im, limit)
        local weights = suite.uniform(vn.random(9), re.shape, vn.result_type(re.dtype, "complex64"), device, -1, 1)
        suite.assert_jacobians(function(parts)
          local spectrum = op(vn.complex(parts[1], parts[2]))
          return (spectrum * spectrum:conj()):real():sum()
        end, { vn.tensor({ re:totable(), im:totable() }, re.dtype, device) }, limit, { delta = 1e-2 })
        suite.assert_jacobians(function(x, y)
          local spectrum = op(vn.complex(x, y))
          local scale = direction.sign == 1 and re.size or 1 -- keeps the gradient well above the limit
          return (weights * spectrum * (spectrum + 1)):real():sum() * scale
        end, { re, im }, limit, { delta = 1e-2 })
      end

      for _, case in ipairs { { dtype = "float32", limit = 1e-2 }, { dtype = "float64", limit = 1e-9 } } do
        it("has the right " .. case.dtype .. " gradients at the identity matrix", function()
          check_gradients(vn.eye(2, 2, case.dtype):to(device), vn.zeros({ 2, 2 }, case.dtype, device), case.limit)
        end)

        it("has the right " .. case.dtype .. " gradients at a random 4 x 8 matrix", function()
          local rng = vn.random(10)
          local re = suite.uniform(rng, { 4, 8 }, case.dtype, device, -1, 1)
          check_gradients(re, suite.uniform(rng, { 4, 8 }, case.dtype, device, -1, 1), case.limit)
        end)
      end
    end)
  end
end)
