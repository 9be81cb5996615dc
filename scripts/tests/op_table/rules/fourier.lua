-- Rules for the transforms. The functions of vn.fft cut, pad and scale in code that the reference shares,
-- so they are defined again here, as products with the matrix of the DFT. rules.lua explains the fields.
local accuracy = require "op_table.accuracy"
local shapes = require "op_table.shapes"
local vn = require "vernier"

local rules = {}

local LONGEST_SIDE = 13 -- the definition takes n^2 steps; fft2d and ifft2d try the long sides
local FORWARD_POWER = { backward = 0, ortho = 0.5, forward = 1 }

rules.fft2d = {
  draw = function(d) return d:tensor(d:shape { rank = { 2, 2 } }) end,
  predict = function(x) return x.shape end,
  allow = function(call, x)
    return accuracy.fourier(call, x, x.size, call.name == "ifft2d" and x.size or 1)
  end,
  loses_parts = true,
}
rules.ifft2d = rules.fft2d

---One step for each axis, in order: the `axis`, the signal's `length`, and whether its spectrum is `halved`.
local function plan(kind, x, lengths, axes, options)
  lengths, axes = shapes.as_list(lengths), axes and shapes.as_list(axes)
  local count = axes and #axes or kind.axes or #lengths > 0 and #lengths or x.ndim
  local steps, points = {}, 1
  for i = 1, count do
    local axis, halved = shapes.from_front(axes and axes[i] or i - count - 1, x.ndim), kind.real and i == count
    local length = lengths[i] or halved and kind.inverse and 2 * (x.shape[axis] - 1) or x.shape[axis]
    steps[i], points = { axis = axis, length = length, halved = halved }, points * length
  end
  local power = FORWARD_POWER[options.norm or "backward"]
  return steps, points, points ^ (kind.inverse and 1 - power or power)
end

---In the half spectrum of a real signal, every point but the ends stands for its mirror image too.
local function transform_axis(x, step, inverse)
  local length, half = step.length, step.length // 2 + 1
  local rows = math.min(x.shape[step.axis], step.halved and inverse and half or length)
  local from, to = vn.arange(rows):reshape { rows, 1 }, vn.arange(step.halved and not inverse and half or length)
  local turn = vn.angle(vn.tensor(-1.0)) * (inverse and 2 or -2) -- 2 pi, wider than Lua holds it
  local matrix = vn.complex(0, from * to % length * turn / length):exp()
  if step.halved and inverse then matrix = matrix * vn.where((2 * from % length):eq(0), 1, 2) end
  local swap = vn.arange(1, x.ndim + 1):totable()
  swap[step.axis], swap[x.ndim] = x.ndim, step.axis
  return vn.matmul(x:slice(step.axis, 1, rows):permute_dims(swap), matrix):permute_dims(swap)
end

local function define(kind, x, ...)
  if kind.real and not kind.inverse then vn.maximum(x, x) end -- refuses a complex signal, as the op must
  local steps, _, divisor = plan(kind, x, ...)
  local is_single = x.dtype:find "float[13]" or x.dtype == "complex64"
  x = x:astype "complex128"
  for _, step in ipairs(steps) do
    x = transform_axis(x, step, kind.inverse)
  end
  if kind.real and kind.inverse then return (x:real() / divisor):astype(is_single and "float32" or "float64") end
  return (x / divisor):astype(is_single and "complex64" or "complex128")
end

local function draw(kind, d)
  local longest = math.min(LONGEST_SIDE, d.size)
  local shape = d.g:shape { rank = { kind.axes or 1, 3 }, side = { 1, longest }, max_size = math.min(d.size, 200) }
  local axes = d:maybe(d.g:axes(#shape, { count = kind.axes or { 1, #shape }, negative = true }))
  local lengths = {}
  for i = 1, axes and #axes or kind.axes or d.g:integer(1, #shape) do
    lengths[i] = d.g:integer(1, math.max(longest // 2, 3))
  end
  local last = shapes.from_front(axes and axes[#axes] or -1, #shape)
  if not (kind.real and kind.inverse and shape[last] == 1) and d.g:boolean() then lengths = nil end
  local x = d.smooth and d:tensor(shape) or d.g:tensor(shape, d.dtype, { values = "finite", device = d.device })
  local options = { norm = d:maybe(d.g:choice { "backward", "ortho", "forward" }) }
  if kind.axes == 1 then return x, lengths and lengths[1], axes and axes[1], options end
  return x, lengths, axes, options
end

for _, stem in ipairs { "fft", "ifft", "rfft", "irfft" } do
  for suffix, axes in pairs { [""] = 1, ["2"] = 2, n = false } do
    local kind = { inverse = stem:find "^i" ~= nil, real = stem:find "r" ~= nil, axes = axes }
    rules["fft." .. stem .. suffix] = {
      draw = function(d) return draw(kind, d) end,
      define = function(...) return define(kind, ...) end,
      allow = function(call, x, ...)
        local _, points, divisor = plan(kind, x, ...)
        return accuracy.fourier(call, x, kind.real and 2 * points or points, divisor)
      end,
      may_refuse = stem == "rfft",
    }
  end
end

return rules
