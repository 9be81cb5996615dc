local rows = require "vernier.bench.rows"
local timer = require "vernier.bench.timer"
local vn = require "vernier"

local function passes(row, result, inputs)
  local verdict = row.check(result, table.unpack(inputs))
  if type(verdict) == "boolean" then return verdict end
  return verdict.ok
end

describe("the built-in rows", function()
  for _, device in ipairs { "cpu", "cuda" } do
    it("for " .. device .. " have checks that refuse a wrong last element", function()
      for _, row in ipairs(rows.built_in(device, 1e-4)) do
        local inputs = { row.inputs() }
        local result = row.run(table.unpack(inputs))
        assert.is_true(passes(row, result, inputs), row.name)
        if vn.is_tensor(result) then
          local flat = result:reshape { -1 }
          flat[#flat] = vn.where(flat[#flat]:eq(0), 1, 0):astype(flat.dtype)
          assert.is_false(passes(row, result, inputs), row.name)
        else
          assert.is_false(passes(row, { ok = false }, inputs), row.name)
        end
      end
    end)
  end
end)

describe("a timing", function()
  it("has the median and the quartiles of its samples", function()
    assert.same({ median = 3, low = 1.75, high = 5, least = 1, most = 8, samples = 4 }, timer.summarise { 8, 1, 4, 2 })
  end)

  it("is of one call, however many a sample takes", function()
    -- A sample lasts a millisecond, or 30 for a call so quick that the collector's cycles must be included.
    for seconds, wanted in pairs { [2 ^ -13] = 16, [2 ^ -20] = 32768 } do
      local most = 0
      local take_turn = timer.calibrate(function(calls)
        most = math.max(most, calls)
        return calls * seconds
      end)
      assert.same({ seconds, seconds }, take_turn(0))
      assert.equal(wanted, most)
    end
  end)
end)
