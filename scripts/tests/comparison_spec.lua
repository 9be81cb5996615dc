-- The six relations, in every dtype and under broadcasting.
local suite = require "suite"
local vn = require "vernier"

local RELATIONS = {
  { name = "less", method = "lt", holds = function(x, y) return x < y end },
  { name = "less_equal", method = "le", holds = function(x, y) return x <= y end },
  { name = "greater", method = "gt", holds = function(x, y) return x > y end },
  { name = "greater_equal", method = "ge", holds = function(x, y) return x >= y end },
  { name = "equal", method = "eq", holds = function(x, y) return x == y end, takes_complex = true },
  { name = "not_equal", method = "ne", holds = function(x, y) return x ~= y end, takes_complex = true },
}
local SIGNED = suite.join({ "int8", "int16", "int32", "int64" }, suite.REAL)
local COMPLEX_POINTS = { { -1, 0 }, { 0, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 }, { 1, 1 }, { 1, -1 } }

-- Imaginary parts alternate between 0 and 1, so equal real parts do not always make equal numbers.
local function ramp(first, last, shape, dtype, device)
  local x = vn.linspace(first, last, suite.size(shape))
  if suite.is_complex(dtype) then x = vn.complex(x, vn.arange(x.size) % 2) end
  return x:astype(dtype):reshape(shape):to(device)
end

suite.on_each_device("comparisons", function(device)
  for _, relation in ipairs(RELATIONS) do
    local op = vn[relation.name]
    local dtypes = suite.join(suite.ORDERED, relation.takes_complex and suite.COMPLEX or {})

    describe(relation.name, function()
      it("agrees with Lua on every pair from -1, 0 and 1", function()
        for _, dtype in ipairs(SIGNED) do
          for x = -1, 1 do
            for y = -1, 1 do
              local result = op(vn.tensor({ x }, dtype, device), vn.tensor({ y }, dtype, device))
              assert.all_equal(vn.tensor { relation.holds(x, y) }, result)
            end
          end
        end
      end)

      it("agrees with Lua on NaN, infinities and both zeros", function()
        local values = { 0 / 0, -math.huge, -0.0, 0.0, 1.0, math.huge }
        for _, dtype in ipairs(suite.REAL) do
          for _, x in ipairs(values) do
            for _, y in ipairs(values) do
              local result = op(vn.tensor(x, dtype, device), vn.tensor(y, dtype, device))
              assert.equal(relation.holds(x, y), result:item())
            end
          end
        end
      end)

      it("matches the reference on a rising and a falling ramp, broadcast either way", function()
        for _, dtype in ipairs(dtypes) do
          for _, shapes in ipairs(suite.BROADCAST_PAIRS) do
            local x, y = ramp(-15, 15, shapes[1], dtype, device), ramp(20, -10, shapes[2], dtype, device)
            assert.equal("bool", suite.assert_as_reference(op, { x, y }).dtype)
            suite.assert_as_reference(op, { y, x })
          end
        end
      end)

      it("matches the reference where many elements tie", function()
        local rng = vn.random(1)
        for _, dtype in ipairs(dtypes) do
          for _, shapes in ipairs(suite.BROADCAST_PAIRS) do
            local x = vn.rint(suite.uniform(rng, shapes[1], dtype, device)):astype(dtype)
            local y = vn.rint(suite.uniform(rng, shapes[2], dtype, device)):astype(dtype)
            suite.assert_as_reference(op, { x, y })
          end
        end
      end)

      it("is the method " .. relation.method .. ", and takes a Lua number on either side", function()
        for _, dtype in ipairs(suite.ORDERED) do
          local ten, five = vn.tensor(10, dtype, device), vn.tensor(5, dtype, device)
          assert.equal(relation.holds(10, 5), ten[relation.method](ten, 5):item())
          assert.equal(relation.holds(10, 10), ten[relation.method](ten, 10):item())
          assert.equal(relation.holds(10, 5), op(10, five):item())
        end
      end)

      it("refuses shapes that do not broadcast, and names both", function()
        for _, dtype in ipairs(dtypes) do
          local wide, tall = vn.ones({ 2, 5 }, dtype, device), vn.ones({ 5, 2 }, dtype, device)
          for _, text in ipairs { "Dimensions must be equal", "[2, 5]", "[5, 2]" } do
            suite.assert_refuses("shape", text, op, wide, tall)
          end
        end
      end)

      if relation.takes_complex then
        it("looks at both parts of a complex number", function()
          for _, dtype in ipairs(suite.COMPLEX) do
            for i, x in ipairs(COMPLEX_POINTS) do
              for j, y in ipairs(COMPLEX_POINTS) do
                local left = vn.tensor({ vn.complex(x[1], x[2]) }, dtype, device)
                local right = vn.tensor({ vn.complex(y[1], y[2]) }, dtype, device)
                assert.all_equal(vn.tensor { relation.holds(i, j) }, op(left, right))
              end
            end
          end
        end)
      else
        it("refuses complex numbers, which have no order", function()
          for _, dtype in ipairs(suite.COMPLEX) do
            local z = vn.ones({ 2 }, dtype, device)
            suite.assert_refuses("type", dtype, op, z, z)
          end
        end)
      end
    end)
  end

  it("tells an int64 from the uint64 next to it", function()
    local signed = vn.tensor({ math.maxinteger, -1 }, "int64", device)
    local unsigned = vn.tensor({ math.mininteger, -1 }, "uint64", device) -- 2^63 and 2^64 - 1
    assert.all_equal({ true, true }, signed:lt(unsigned))
    assert.all_equal({ false, false }, signed:eq(unsigned))
  end)
end)
