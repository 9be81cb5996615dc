-- The small-tensor property of sweep.lua. sweep_peers.py has the same one for Hypothesis.
return {
  name = "roll undoes roll",
  seed = 1,
  failures = false,
  generate = function(g)
    local shape = g:shape { rank = { 1, 3 }, side = { 0, 6 } }
    return g:tensor(shape, g:dtype "numeric"), g:integer(-500, 500), g:integer(1, #shape)
  end,
  check = function(x, shift, axis)
    return x:roll(shift, axis):roll(-shift, axis):tobytes() == x:tobytes()
  end,
}
