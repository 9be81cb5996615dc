-- Indices past 2^32 and grids past their limit. The launcher maps huge blocks without filling them, and can run
-- only the two ends of a grid.
local gpu = require "gpu"

gpu.describe_on_launcher("64-bit indexing", function()
  for _, dtype in ipairs(gpu.SIZES) do
    it("reaches rows of " .. dtype .. " that lie 2^33 elements apart", function()
      gpu.in_new_process(([[
        local dtype = %q
        launcher.capacity, launcher.sample = 1 << 42, -1
        local huge = vn.zeros({ 3, 1 << 33 }, dtype, "cuda")
        launcher.sample = 0
        local x = vn.random(1):integers({ 3, 401 }, { low = 0, high = 9 }):astype(dtype)
        local view = huge:slice(2, (1 << 33) - 400, 1 << 33)
        view:assign(x:transpose():to "cuda":permute_dims { 2, 1 })
        assert(launcher.last_kernel:find "^vn_tile_.*_int64$", launcher.last_kernel)
        assert(huge[3][1 << 33]:tobytes() == x[3][401]:tobytes())
        for _, f in ipairs {
          vn.transpose, vn.negative, vn.sum, function(t) return t:sum(1) end, function(t) return t:flip():copy() end,
          function(t) return t:roll({ 1, 5 }, { 1, 2 }) end, function(t) return t:astype "int64" end,
        } do
          assert(f(x):tobytes() == f(view):tobytes())
        end
        assert(vn.allclose(view, x:to "cuda"))
        x[3][400] = 77
        assert(table.concat(vn.compare(view, x:to "cuda").worst, " ") == "3 400")]]):format(dtype))
    end)
  end

  it("reaches the last of more than 2^33 results", function()
    gpu.in_new_process [[
      for _, columns in ipairs { 65537, 65552 } do -- singly, then in packs
        local rows = (1 << 17) + 1
        local a, b = vn.arange(rows):astype "uint8":reshape { rows, 1 } + 3, vn.arange(columns):astype "uint8"
        local down, across = a:to "cuda", b:to "cuda"
        launcher.sample = 2
        local sum = down + across
        assert(sum:item(rows, columns) == (a:item(rows, 1) + b:item(columns)) % 256 and sum:item(1, 2) == 4)
        local rolled = down:broadcast_to { rows, columns }:roll({ 5, 1 }, { 1, 2 })
        assert(rolled:item(rows, columns) == a:item(rows - 5, 1))
        local pair = vn.tensor({ { { 1 } }, { { 9 } } }, "uint8", "cuda"):broadcast_to { 2, rows, columns }
        assert(pair:max(1):item(rows, columns) == 9)
        launcher.sample = 0
      end]]
  end)

  it("loops where the blocks are too many for a grid", function()
    gpu.in_new_process [[
      local rows = (1 << 41) // 3 + 1
      local x = vn.tensor({ 1, 2, 3 }, "int8", "cuda"):broadcast_to { rows, 3 }
      launcher.capacity, launcher.sample = 1 << 42, 2
      local y = -x
      assert(launcher.last_grid == (1 << 31) - 1 and y:item(rows, 3) == -3 and y:item(rows, 2) == -2)]]
  end)
end)
