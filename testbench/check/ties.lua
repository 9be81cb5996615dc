-- Whether a kernel's indices differ from the reference's only among equal candidates. The reference runs once more,
-- while the ops that pick an index prefer the kernel's pick wherever it is as good as their own.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public

---By op: which result holds the indices, and which argument is the axis. Those that order an axis take the last by
---default; the others flatten.
local PICKERS = {
  argmax = { result = 1, axis = 2 },
  argmin = { result = 1, axis = 2 },
  argsort = { result = 1, axis = 2, is_ordering = true },
  topk = { result = 2, axis = 3, is_ordering = true },
}

---@param x vernier.Tensor
---@param axis integer
---@param own vernier.Tensor the op's indices, with the rank of x
---@param picks vernier.Tensor the kernel's, from 1; along the axis they may be only the first few
---@return vernier.Tensor? preferred nil when the kernel's indices are of another shape
local function prefer(x, axis, own, picks)
  local shape = own.shape
  local lines = own.size // shape[axis]
  if picks.size % lines ~= 0 or picks.size > own.size then return nil end
  shape[axis] = picks.size // lines
  local first = own:slice(axis, 1, shape[axis])
  picks = picks:reshape(shape)
  local inside = picks:clip(1, x.shape[axis])
  local theirs, ours = x:take_along_axis(inside, axis), x:take_along_axis(first, axis)
  local is_as_good = inside:eq(picks) & (theirs:eq(ours) | theirs:isnan() & ours:isnan())
  local sorted = picks:sort(axis)
  if vn.any(sorted:slice(axis, 2, shape[axis]):eq(sorted:slice(axis, 1, shape[axis] - 1))) then return own end
  return vn.concat({ vn.where(is_as_good, inside, first), own:slice(axis, shape[axis] + 1, own.shape[axis]) }, axis)
end

---@param op function
---@param picker table
---@param picks vernier.Tensor
---@param on_fit fun() is called when the picks could be tried
---@return function
local function preferring(op, picker, picks, on_fit)
  return function(x, ...)
    local results, given = table.pack(op(x, ...)), (select(picker.axis - 1, ...))
    local own, axis = results[picker.result], type(given) == "table" and given.axis or given
    if not vn.is_tensor(x) or own.size == 0 then return table.unpack(results, 1, results.n) end
    if math.type(axis) ~= "integer" then x, axis = picker.is_ordering and x or x:reshape { -1 }, -1 end
    axis = axis < 0 and x.ndim + 1 + axis or axis
    local shape = x.shape
    shape[axis] = -1
    local preferred = prefer(x, axis, own:reshape(shape), picks)
    if preferred then
      results[picker.result] = preferred:reshape(own.shape)
      on_fit()
    end
    return table.unpack(results, 1, results.n)
  end
end

---Runs `f` with the picking ops replaced, under the names that a reference can reach them by.
---@generic T
---@param picks vernier.Tensor
---@param f fun(): T
---@return T? result nil when no op could try the picks
local function with_preference(picks, f)
  local places, originals, has_fit = { require "vernier", core.methods }, {}, false
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, original in ipairs(originals) do original.place[original.name] = original.op end
    end,
  })
  for name, picker in pairs(PICKERS) do
    for _, place in ipairs(places) do
      local op = rawget(place, name)
      originals[#originals + 1] = op and { place = place, name = name, op = op }
      if op then place[name] = preferring(op, picker, picks, function() has_fit = true end) end
    end
  end
  local result = f()
  return has_fit and result or nil
end

---Which elements of an output are right if the reference breaks its ties as the kernel did.
---@param output vernier.KernelArgument
---@param actual vernier.Tensor
---@param expect fun(): vernier.Tensor? runs the reference, and gives its value for this output
---@return vernier.Tensor? agrees nil when the output is not the result of such an op
return function(output, actual, expect)
  if dtypes.is_floating(output.dtype) or output.dtype == "bool" then return nil end
  local agrees
  for _, origin in ipairs(output.is_index and { 0 } or { 0, 1 }) do
    local value = with_preference(actual:astype "int64" + (1 - origin), expect)
    if value then agrees = agrees and agrees | value:eq(actual) or value:eq(actual) end
  end
  return agrees
end
