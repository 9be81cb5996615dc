local support = require "support"
local vn = require "vernier"

describe("the fields T and mT", function()
  it("swap the last two axes, and T takes only a matrix", function()
    local x = vn.arange(6):reshape { 1, 2, 3 }
    assert.all_equal({ { 0, 3 }, { 1, 4 }, { 2, 5 } }, x[1].T)
    assert.all_equal(x:permute_dims { 1, 3, 2 }, x.mT)
    support.raises("shape", "for a matrix", function() return x.T end)
  end)
end)
