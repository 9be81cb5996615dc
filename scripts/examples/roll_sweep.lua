-- Two sweeps. Run them with: vernier sweep scripts/examples/roll_sweep.lua --jobs 2
local vn = require "vernier"

return {
  {
    name = "roll undoes roll",
    generate = function(g)
      local shape = g:shape { rank = { 1, 4 }, side = { 0, 300 }, max_size = 100000 }
      return g:tensor(shape, g:dtype "numeric"), g:integer(-500, 500), g:integer(1, #shape)
    end,
    check = function(x, shift, axis)
      return x:roll(shift, axis):roll(-shift, axis):tobytes() == x:tobytes()
    end,
  },
  {
    -- Returning the comparison puts each case's error in the results, where `vernier report` plots it.
    name = "a rolled sum is the same sum",
    generate = function(g)
      local length = g:integer { { 1, 2047, weight = 4 }, { 2048, 4095, weight = 4 }, { 4096, 100000, weight = 2 } }
      return g:tensor({ length }, "float32", { values = { 1, 2 } }), g:integer(-length, length)
    end,
    check = function(x, shift)
      return vn.compare(x:sum(), x:roll(shift):sum())
    end,
  },
}
