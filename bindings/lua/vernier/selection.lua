-- x:at and x:put, which select along several axes at once. Numbers and ranges make a view. Tensors of
-- indices or booleans then pick from that view, by NumPy's rules.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

local vn = core.public
local selection = {}

---@class vernier.Picker indices along one axis of the view
---@field axis integer
---@field indices vernier.Tensor

---@param x vernier.Tensor
---@param axis integer
---@param range table `{first, last, step?}`
---@return vernier.Tensor
local function cut_range(x, axis, range)
  arguments.check_list(range, "a range")
  if #range ~= 2 and #range ~= 3 then
    arguments.raise("value", "a range is {first, last, step?}, but has %d entries; give a list of indices as a tensor",
      #range)
  end
  return vn.slice(x, axis, range[1], range[2], range[3])
end

---Adds a picker for each axis that a mask covers.
---@param view vernier.Tensor
---@param axis integer the first of them
---@param mask vernier.Tensor
---@param pickers vernier.Picker[]
local function add_mask(view, axis, mask, pickers)
  local covered = { table.unpack(view.shape, axis, math.min(axis + mask.ndim - 1, view.ndim)) }
  local fits = #covered == mask.ndim and #covered > 0
  for i, side in ipairs(covered) do
    fits = fits and (side == mask.shape[i] or side == -1 or mask.shape[i] == -1)
  end
  if not fits then
    arguments.raise("shape", "a mask of shape %s does not match the sides %s", arguments.brackets(mask.shape),
      arguments.brackets(covered))
  end
  for i, indices in ipairs { vn.nonzero(mask) } do
    pickers[#pickers + 1] = { axis = axis + i - 1, indices = indices }
  end
end

---@param x any
---@param ... any the selectors
---@return vernier.Tensor view after the numbers and ranges
---@return vernier.Picker[] pickers
local function select_view(x, ...)
  if not vn.is_tensor(x) then arguments.refuse(x, "x", "a tensor") end
  if not x.ndim then arguments.raise("shape", "a placeholder of unknown rank cannot be indexed") end
  local view, axis, pickers = x, 1, {}
  for i = 1, select("#", ...) do
    local selector = select(i, ...)
    if axis > view.ndim then arguments.raise("shape", "too many indices for shape %s", arguments.brackets(x.shape)) end
    if type(selector) == "number" then
      view = vn.index(vn.moveaxis(view, axis, 1), selector)
    elseif selector == ":" then
      axis = axis + 1
    elseif type(selector) == "table" then
      view, axis = cut_range(view, axis, selector), axis + 1
    elseif not vn.is_tensor(selector) then
      arguments.refuse(selector, ("index %d"):format(i), 'a number, a range, ":" or a tensor')
    elseif selector.dtype == "bool" then
      add_mask(view, axis, selector, pickers)
      axis = axis + selector.ndim
    else
      pickers[#pickers + 1], axis = { axis = axis, indices = selector }, axis + 1
    end
  end
  return view, pickers
end

---@class vernier.Gathering the picked axes of a view, merged into one
---@field moved vernier.Tensor the view with those axes side by side
---@field merged vernier.Tensor `moved` with one axis in their place
---@field axis integer that one
---@field positions vernier.Tensor along it, in the shape that the indices broadcast to

---Picked axes that are neighbours stay where they are, and others go to the front.
---@param view vernier.Tensor
---@param pickers vernier.Picker[]
---@return vernier.Gathering
local function gathering(view, pickers)
  local count, shape = #pickers, view.shape
  local axis = pickers[count].axis - pickers[1].axis == count - 1 and pickers[1].axis or 1
  local sources, destinations, total = {}, {}, 1
  local positions = 0 ---@type integer|vernier.Tensor
  for i, picker in ipairs(pickers) do
    local side = shape[picker.axis]
    local from_zero = side == -1 and vn.placeholder("int64", { -1 }) or vn.arange(0, side, 1, "int64", view.device)
    sources[i], destinations[i] = picker.axis, axis + i - 1
    positions = vn.take(from_zero, picker.indices) + positions * side
    total = (side == -1 or total == -1) and -1 or total * side
  end
  local moved = vn.moveaxis(view, sources, destinations)
  local merged = { table.unpack(moved.shape, 1, axis - 1) }
  merged[axis] = total
  table.move(moved.shape, axis + count, #shape, axis + 1, merged)
  return { moved = moved, axis = axis, positions = positions + 1,
    merged = core.is_placeholder(view) and vn.placeholder(view.dtype, merged) or vn.reshape(moved, merged) }
end

---@param x vernier.Tensor
---@param ... any
---@return vernier.Tensor
local function at(x, ...)
  local view, pickers = select_view(x, ...)
  if #pickers == 0 then return view end
  local picked = gathering(view, pickers)
  return vn.take(picked.merged, picked.positions, picked.axis)
end

---@param x vernier.Tensor
---@param value vernier.TensorLike
---@param ... any
---@return vernier.Tensor x
local function put(x, value, ...)
  core.check_held(x)
  local view, pickers = select_view(x, ...)
  if #pickers == 0 then
    view:assign(value)
    return x
  end
  local picked = gathering(view, pickers)
  -- Writing into a tensor of the selection's shape checks, casts and broadcasts the value as `assign` does.
  local values = vn.zeros_like(vn.take(picked.merged, picked.positions, picked.axis)):assign(value)
  local written, along = picked.merged.shape, {}
  written[picked.axis] = picked.positions.size
  for axis, side in ipairs(written) do
    along[axis] = axis == picked.axis and side or 1
  end
  local result = vn.put_along_axis(picked.merged, picked.positions:reshape(along), values:reshape(written), picked.axis)
  picked.moved:assign(result:reshape(picked.moved.shape))
  return x
end

---Makes both methods of every tensor.
function selection.install()
  core.methods.at = core.entry("at", at)
  core.methods.put = core.entry("put", put)
end

return selection
