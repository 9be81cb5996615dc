-- isfinite, isinf and isnan, and the square roots of special values.
local suite = require "suite"
local vn = require "vernier"

-- Either side of the widths of vector registers, so that loop bodies and tails both run.
local LENGTHS = { 1, 3, 4, 7, 8, 63, 64, 65 }

suite.on_each_device("special values", function(device)
  for _, dtype in ipairs(suite.REAL) do
    local limits = vn.finfo(dtype)

    describe("in " .. dtype, function()
      it("each value is exactly one of finite, infinite and NaN", function()
        local classes = {
          isfinite = { 0, -1, 1, limits.resolution, -limits.resolution, limits.min, limits.max, limits.tiny / 2 },
          isinf = { -math.huge, math.huge },
          isnan = { 0 / 0, -(0 / 0) },
        }
        local x = vn.tensor(suite.join(classes.isfinite, classes.isinf, classes.isnan), dtype, device)
        local o, I = false, true
        assert.all_equal(vn.tensor { I, I, I, I, I, I, I, I, o, o, o, o }, vn.isfinite(x))
        assert.all_equal(vn.tensor { o, o, o, o, o, o, o, o, I, I, o, o }, vn.isinf(x))
        assert.all_equal(vn.tensor { o, o, o, o, o, o, o, o, o, o, I, I }, vn.isnan(x))
      end)

      it("the square root of a negative number is NaN at every length", function()
        for _, length in ipairs(LENGTHS) do
          for _, value in ipairs { limits.min, -2, -1, -limits.tiny } do
            local root = vn.sqrt(vn.full({ length }, value, dtype, device))
            assert.all_equal(vn.full({ length }, true), vn.isnan(root))
          end
        end
      end)

      it("other square roots are correctly rounded at every length", function()
        for _, length in ipairs(LENGTHS) do
          for _, value in ipairs { -0.0, 0, limits.tiny, 1, 2, 1000, limits.max / 100, limits.max, math.huge } do
            suite.assert_as_reference(vn.sqrt, { vn.full({ length }, value, dtype, device) })
          end
        end
      end)
    end)
  end
end)
