-- Rules for repeats, triangles and the order of a spectrum. The reference shares their composition, so each
-- predicts its elements in plain Lua. rules.lua explains the fields.
local accuracy = require "op_table.accuracy"
local shapes = require "op_table.shapes"
local vn = require "vernier"

local rules = {}

rules.tile = {
  draw = function(d)
    local x, reps = d:tensor(d:shape()), {}
    for i = 1, d.g:integer(0, x.size > 1000 and 1 or 3) do
      reps[i] = d.g:integer(d.smooth and 1 or 0, d.smooth and 2 or 3)
    end
    return x, #reps == 1 and d.g:boolean() and reps[1] or reps
  end,
  predict = function(x, given)
    local reps, shape = shapes.as_list(given), {}
    local rank = math.max(x.ndim, #reps)
    for axis = 1, rank do
      shape[axis] = (x.shape[axis - rank + x.ndim] or 1) * (reps[axis - rank + #reps] or 1)
    end
    return shape, function(index)
      local source = x.shape
      for axis, side in ipairs(source) do
        source[axis] = (index[axis + rank - x.ndim] - 1) % side + 1
      end
      return x:item(table.unpack(source))
    end, x.dtype
  end,
}

for name, sign in pairs { tril = 1, triu = -1 } do
  rules[name] = {
    draw = function(d)
      local shape = d.g:boolean(0.1) and { d.g:integer(1, 4) } or d:shape { rank = { 2, 4 } }
      local far = d.g:boolean(0.1) and d.g:choice { math.mininteger, math.maxinteger, -50, 50 }
      return d:tensor(shape), d:maybe(far or d.g:integer(-3, 3))
    end,
    predict = function(x, k)
      local zero = vn.zeros({}, x.dtype):item()
      return x.ndim == 1 and { #x, #x } or x.shape, function(index)
        local diagonal = index[#index] - index[#index - 1]
        if sign > 0 and diagonal > (k or 0) or sign < 0 and diagonal < (k or 0) then return zero end
        return shapes.read(x, index)
      end, x.dtype
    end,
  }
end

for name, sign in pairs { ["fft.fftshift"] = -1, ["fft.ifftshift"] = 1 } do
  rules[name] = {
    draw = function(d)
      local x = d:tensor(d:shape())
      return x, d:maybe(d:axes(x.ndim))
    end,
    predict = function(x, axes)
      return x.shape, function(index)
        local source = shapes.copy(index)
        for axis in pairs(shapes.axis_set(axes, x.ndim)) do
          source[axis] = (index[axis] - 1 + sign * (x.shape[axis] // 2)) % x.shape[axis] + 1
        end
        return x:item(table.unpack(source))
      end, x.dtype
    end,
  }
end

for name, is_half in pairs { ["fft.fftfreq"] = false, ["fft.rfftfreq"] = true } do
  rules[name] = {
    draw = function(d)
      local spacing = d:maybe(d.g:choice { 1, 3, 0.1, -0.25, 1e-3 })
      return d.g:integer(1, d.size), spacing, d:unless_default "float64", d.device
    end,
    predict = function(n, spacing, dtype)
      return { is_half and n // 2 + 1 or n }, function(index)
        local cycles = index[1] - 1
        if not is_half and 2 * cycles >= n then cycles = cycles - n end
        return vn.tensor(cycles / (n * (spacing or 1))):astype(dtype or "float64"):item()
      end, dtype or "float64"
    end,
    allow = accuracy.within_bound, -- it rounds to float64 first, which can make a tie
    may_refuse = true,
  }
end

return rules
