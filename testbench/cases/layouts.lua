-- The ways a tensor's elements can lie in memory. A variant picks the axes and the steps; stored
-- replay strings name layouts and variants by number, so neither changes.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public

-- Simplest first. Those that need only one axis come before those that need two.
local layouts = {
  ALL = { "contiguous", "offset", "stepped", "reversed", "broadcast", "transposed", "mixed" },
  VARIANTS = 48,
}

local INTEGER_POISON, MOST_OFFSET <const> = 101, 7

---Storage whose gaps hold a value that stands out, in case they are read.
---@param x vernier.Tensor
---@param shape integer[]
---@return vernier.Tensor
local function poisoned(x, shape)
  local info = dtypes.by_name[x.dtype]
  local poison = info.has_nan and 0 / 0 or dtypes.is_floating(x.dtype) and info.largest or x.dtype == "bool"
    or INTEGER_POISON
  return vn.full(shape, poison, x.dtype, x.device)
end

---Some of the axes: all of them for variant 0, and never none.
---@param rank integer
---@param variant integer
---@return boolean[]
local function some_axes(rank, variant)
  local mask, chosen = variant % ((1 << rank) - 1), {}
  for axis = 1, rank do
    chosen[axis] = mask >> rank - axis & 1 == 0
  end
  return chosen
end

---@type table<string, fun(x: vernier.Tensor, variant: integer): vernier.Tensor>
local APPLY = {}

function APPLY.offset(x, variant)
  local skip, size = 1 + variant % MOST_OFFSET, x.size
  return poisoned(x, { skip + size + 1 }):slice(1, skip + 1, skip + size):reshape(x.shape):assign(x)
end

function APPLY.stepped(x, variant)
  local shape = x.shape
  local axis, step = #shape - variant % #shape, 2 + variant // #shape % 2
  shape[axis] = shape[axis] * step
  return poisoned(x, shape):slice(axis, 1, -1, step):assign(x)
end

function APPLY.reversed(x, variant)
  local view = vn.zeros_like(x)
  for axis, chosen in ipairs(some_axes(x.ndim, variant)) do
    if chosen then view = view:flip(axis) end
  end
  return view:assign(x)
end

---@param shape integer[]
---@param variant integer
---@return boolean[] repeats the axes along which a broadcast layout repeats; variant 0 has the first alone
function layouts.repeats(shape, variant)
  local mask, repeats = variant % ((1 << #shape) - 1) + 1, {}
  for axis = 1, #shape do
    repeats[axis] = mask >> axis - 1 & 1 == 1
  end
  return repeats
end

function APPLY.broadcast(x, variant)
  local shape = x.shape
  for axis, repeats in ipairs(layouts.repeats(shape, variant)) do
    if repeats then x = x:slice(axis, 1, 1) end
  end
  return x:copy():broadcast_to(shape)
end

---@param x vernier.Tensor
---@param variant integer 0 reverses the axes; no variant leaves them as they are
---@param store fun(x: vernier.Tensor): vernier.Tensor
---@return vernier.Tensor
local function permuted(x, variant, store)
  local rank, left, order, back = x.ndim, {}, {}, {}
  for axis = 1, rank do
    left[axis] = rank + 1 - axis
  end
  local is_identity = true
  for axis = 1, rank do
    local count = #left
    order[axis], variant = table.remove(left, variant % count + 1), variant // count
    back[order[axis]], is_identity = axis, is_identity and order[axis] == axis
  end
  if is_identity and rank > 1 then return permuted(x, 0, store) end
  return store(x:permute_dims(order)):permute_dims(back)
end

function APPLY.transposed(x, variant)
  return permuted(x, variant, vn.copy)
end

function APPLY.mixed(x, variant)
  return permuted(x, variant, function(y)
    local axis = 1 + variant % y.ndim
    return APPLY.stepped(y:flip(axis), variant // 2):flip(axis)
  end)
end

---The layout that a tensor really gets: one that its shape has no room for is contiguous.
---@param name string
---@param shape integer[]
---@param size integer
---@return string
function layouts.effective(name, shape, size)
  local least_rank = name == "offset" and 0 or name == "transposed" and 2 or 1
  return size > 0 and #shape >= least_rank and name or "contiguous"
end

---@param x vernier.Tensor contiguous
---@param name string as `effective` gave it
---@param variant integer
---@return vernier.Tensor view with the same values, unless the layout is broadcast
function layouts.apply(x, name, variant)
  return name == "contiguous" and x or APPLY[name](x, variant)
end

return layouts
