-- rint at its halves, and the rounding of values too large for a fraction.
local suite = require "suite"
local vn = require "vernier"

local QUARTERS = { { { -0.75, -0.5 }, { -0.25, 0 }, { 0.25, 0.5 } } }
local ROUNDED_QUARTERS = {
  { "floor", { { { -1, -1 }, { -1, 0 }, { 0, 0 } } } },
  { "ceil", { { { -0.0, -0.0 }, { -0.0, 0 }, { 1, 1 } } } },
  { "rint", { { { -1, -0.0 }, { -0.0, 0 }, { 0, 0 } } } },
}

suite.on_each_device("rounding", function(device)
  for _, dtype in ipairs(suite.REAL) do
    local function check(op, expected, given)
      assert.all_close(vn.tensor(expected, dtype), op(vn.tensor(given, dtype, device)), suite.EXACT)
    end

    describe("in " .. dtype, function()
      for _, row in ipairs(ROUNDED_QUARTERS) do
        it(row[1] .. " rounds the quarters around zero, and keeps its sign", function()
          check(vn[row[1]], row[2], QUARTERS)
        end)
      end

      it("rint goes to the nearest whole number, and from a tie to the even one", function()
        check(vn.rint, { -2, -2, -0.0, 0, 2, 2, 2, 2, 4 }, { -1.7, -1.5, -0.2, 0.2, 1.5, 1.7, 2, 2.5, 3.5 })
      end)

      it("rint tells a half from its two neighbours", function()
        local eps = vn.finfo(dtype).eps
        check(vn.rint, { 0, 0, 1 }, { 0.5 - eps / 4, 0.5, 0.5 + eps / 2 })
        if eps < 1e-6 then check(vn.rint, { 1 }, { 0.5000001 }) end
      end)

      it("values too large for a fraction stay as they are", function()
        local limits = vn.finfo(dtype)
        local whole = { 1 / limits.eps + 1, limits.max, limits.min, math.huge, -math.huge, 0 / 0 }
        for _, op in ipairs { vn.floor, vn.ceil, vn.rint } do
          check(op, whole, whole)
        end
      end)
    end)
  end
end)
