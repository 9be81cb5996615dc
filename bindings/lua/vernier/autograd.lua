-- Reverse-mode gradients of Lua functions.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public
local autograd = {}

---@class vernier.Trace
---@field tape vernier.Tape
---@field watched boolean[] for each argument
---@field backwards function[] the custom gradients that the tape may call, kept alive here

-- It lives in the core's table, which outlasts this module under busted.
core.open_traces = core.open_traces or {}
local open_traces = core.open_traces ---@type vernier.Trace[]

---@param value any
---@param seen table<table, boolean>
---@return boolean
local function holds_floating_tensor(value, seen)
  if vn.is_tensor(value) then return dtypes.is_floating(value.dtype) end
  if type(value) ~= "table" or getmetatable(value) or seen[value] then return false end
  seen[value] = true
  for _, item in next, value do
    if holds_floating_tensor(item, seen) then return true end
  end
  return false
end

---Floating Lua data becomes a tensor. Anything else, such as an axis or a list of axes, stays.
---@param value any
---@return any value
---@return boolean floating
function autograd.as_argument(value)
  if vn.is_tensor(value) then return value, dtypes.is_floating(value.dtype) end
  local first = value
  for _ = 0, 16 do
    if type(first) == "table" then first = rawget(first, 1) end
  end
  local metatable = debug.getmetatable(first)
  if type(first) == "number" or (metatable and metatable.__name == "vernier.Complex") then
    local tensor = vn.tensor(value)
    if dtypes.is_floating(tensor.dtype) then return tensor, true end
  elseif holds_floating_tensor(value, {}) then
    arguments.raise("type", "tensors inside a table get no gradient; pass them as arguments of their own, or let f "
      .. "capture the table if they are constants")
  end
  return value, false
end

---@param value any
---@param surplus any
---@return vernier.Tensor
function autograd.as_result(value, surplus)
  if surplus ~= nil then arguments.raise("type", "f must return one tensor, but returned several values") end
  if vn.is_tensor(value) then return value end
  if type(value) ~= "number" then arguments.refuse(value, "the result of f", "a tensor") end
  return vn.tensor(value, "float64")
end

---Calls a function that is being differentiated.
---@param f function
---@param ... any
---@return vernier.Tensor output of a floating dtype
function autograd.call(f, ...)
  local ok, result, surplus = core.try(f, ...)
  if not ok then error(result, 0) end
  local output = autograd.as_result(result, surplus)
  if not dtypes.is_floating(output.dtype) then
    arguments.raise("type", "f must return a floating tensor, but returned %s", output.dtype)
  end
  return output
end

---@param trace vernier.Trace
---@param f function
---@param ... any
---@return vernier.Tensor
local function run_watched(trace, f, ...)
  local inputs = table.pack(...)
  for i = 1, inputs.n do
    inputs[i], trace.watched[i] = autograd.as_argument(inputs[i])
    if trace.watched[i] then inputs[i] = trace.tape:watch(inputs[i]) end
  end
  return autograd.call(f, table.unpack(inputs, 1, inputs.n))
end

local Trace = {
  ---@param self vernier.Trace
  __close = function(self) self.tape:release() end,
}

---Runs `f` under a new tape. Closing the trace lets go of what the tape holds.
---@param f function
---@param ... any
---@return vernier.Trace trace
---@return vernier.Tensor output
function autograd.trace(f, ...)
  arguments.check_callable(f, "f")
  local trace = setmetatable({ watched = {}, backwards = {}, tape = core.open_tape() }, Trace)
  open_traces[#open_traces + 1] = trace
  local ok, output = pcall(run_watched, trace, f, ...)
  trace.tape:close()
  open_traces[#open_traces] = nil
  if not ok then
    trace.tape:release()
    error(output, 0)
  end
  return trace, output
end

---@param trace vernier.Trace
---@param output vernier.Tensor
---@param upstream vernier.TensorLike
---@return (vernier.Tensor|false)[] gradients one for each argument
function autograd.pull(trace, output, upstream)
  local found = trace.tape:pullback(output, upstream)
  local gradients, used = {}, 0
  for i, watched in ipairs(trace.watched) do
    if watched then used = used + 1 end
    gradients[i] = watched and found[used]
  end
  return gradients
end

---Calls `f`, and gives its result with a function from an upstream gradient to those of the inputs.
---@param f function
---@param ... any
---@return vernier.Tensor output
---@return fun(upstream: vernier.TensorLike): ...: vernier.Tensor|false pullback
function autograd.vjp(f, ...)
  local trace, output = autograd.trace(f, ...)
  local kept = core.share(output) -- the caller may free its own handle
  return output, core.entry("vjp", function(upstream)
    return table.unpack(autograd.pull(trace, kept, upstream))
  end, 1)
end

---The gradient of a real scalar function, for each floating argument; false for the others.
---@param f function
---@return fun(...): ...: vernier.Tensor|false
function autograd.grad(f)
  arguments.check_callable(f, "f")
  return core.entry("grad", function(...)
    local trace <close>, output = autograd.trace(f, ...)
    if dtypes.info(output.dtype).kind ~= "real" then
      arguments.raise("type", "f must return a real scalar, but returned %s", output.dtype)
    elseif output.ndim ~= 0 then
      arguments.raise("shape", "f must return a real scalar, but returned shape %s", arguments.brackets(output.shape))
    end
    return table.unpack(autograd.pull(trace, output, 1.0))
  end)
end

---Adapts a user's backward function to the core, which knows only the arguments that are tensors.
---@param backward function
---@param others table the rest of the arguments, with the count of all in `n`
---@param positions integer[] where the tensors stand
---@param needed table<integer, boolean> the positions of the traced ones
---@return function
local function bind_backward(backward, others, positions, needed)
  return function(upstream, output, tensors)
    local inputs = table.move(others, 1, others.n, 1, {})
    for i, position in ipairs(positions) do
      inputs[position] = tensors[i]
    end
    local returned = table.pack(backward(upstream, output, table.unpack(inputs, 1, others.n)))
    if returned.n > others.n then
      arguments.raise("value", "backward returned %d gradients for %d arguments", returned.n, others.n)
    end
    local gradients = {}
    for i, position in ipairs(positions) do
      gradients[i] = needed[position] and returned[position]
      if gradients[i] == nil then
        arguments.raise("value", "backward returned no gradient for argument %d; return false for zero", position)
      end
    end
    return gradients
  end
end

---`f` with a gradient of one's own. `backward` returns one gradient for each input.
---@param f function
---@param backward fun(upstream: vernier.Tensor, output: vernier.Tensor, ...): ...
---@return function
function autograd.custom_vjp(f, backward)
  arguments.check_callable(f, "f")
  arguments.check_callable(backward, "backward")
  return core.entry("custom_vjp", function(...)
    local constants, others = table.pack(...), table.pack(...)
    local tensors, positions, needed = {}, {}, {}
    for i = 1, constants.n do
      local value = constants[i]
      if vn.is_tensor(value) then
        tensors[#tensors + 1], positions[#positions + 1] = value, i
        needed[i], others[i] = core.is_traced(value), nil
        if needed[i] then constants[i] = vn.stop_gradient(value) end
      end
    end
    local output = autograd.as_result(f(table.unpack(constants, 1, constants.n)))
    local bound = bind_backward(backward, others, positions, needed)
    for _, trace in ipairs(open_traces) do
      trace.backwards[#trace.backwards + 1] = bound
    end
    return core.custom_gradient(bound, output, tensors)
  end)
end

return autograd
