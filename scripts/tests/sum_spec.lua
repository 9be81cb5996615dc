-- The accuracy of long sums.
local suite = require "suite"
local vn = require "vernier"

-- Past the sizes at which a sum splits into blocks, subtrees and threads.
local COUNTS = { 1025, 5000, 100003 }

suite.on_each_device("long sums", function(device)
  it("count every term once, along either axis", function()
    for _, dtype in ipairs { "int32", "float64", "complex128" } do
      for _, count in ipairs(COUNTS) do
        local rows = vn.arange(1, count + 1, 1, dtype, device):broadcast_to { 3, count }:copy()
        local total = count * (count + 1) // 2
        assert.all_equal({ total, total, total }, rows:sum(2))
        assert.all_equal({ total, total, total }, rows:transpose():sum(1))
        assert.all_equal(3 * total, rows:sum())
      end
    end
  end)

  it("keep their accuracy along either axis, in half types too", function()
    for _, dtype in ipairs(suite.REAL) do
      local rows = vn.full({ 3, 100003 }, 0.1, dtype, device)
      suite.assert_as_reference(vn.sum, { rows, 2 }, "default")
      suite.assert_as_reference(vn.sum, { rows:transpose(), 1 }, "default")
    end
  end)
end)
