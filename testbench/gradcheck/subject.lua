-- The function under test, at its inputs, in one arithmetic. Whatever leaves this module is a vector of
-- "parts": float64 on the CPU, with two adjacent entries for a complex element.
local arguments = require "vernier.arguments"
local autograd = require "vernier.autograd"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public

local REFERENCE_EPS = 2.0 ^ -63
local STRIDE = 2.0 ^ 12 -- a factor that every floating dtype holds, as does its inverse

---@class vernier.gradcheck.Subject
---@field f function
---@field arithmetic string "own", "reference" or a dtype
---@field inputs any[]
---@field floating integer[] which arguments of f are floating
---@field output vernier.Tensor
---@field values vernier.Tensor the parts of the output
local Subject = {}
Subject.__index = Subject

---@param x vernier.Tensor
---@return boolean
function Subject.is_complex(x)
  return dtypes.info(x.dtype).kind == "complex"
end

---@param x vernier.Tensor
---@return vernier.Tensor
function Subject.parts(x)
  local flat = vn.stop_gradient(x):reshape { x.size }
  if Subject.is_complex(x) then return flat:astype("complex128"):bitcast("float64"):to "cpu" end
  return (x.dtype == "float64" and flat or flat:astype "float64"):to "cpu"
end

---@param action function
---@param ... any
---@return any ...
function Subject:within(action, ...)
  if self.arithmetic ~= "reference" then return action(...) end
  return core.with_model({ long_double = true }, core.on_reference, action, ...)
end

---Rounds parts to a tensor with the shape, dtype and device of `like`.
---@param parts vernier.Tensor
---@param like vernier.Tensor
---@return vernier.Tensor
function Subject:shaped(parts, like)
  local flat = Subject.is_complex(like) and parts:bitcast "complex128" or parts
  local x = (flat.dtype == like.dtype and flat or flat:astype(like.dtype)):reshape(like.shape)
  return self.arithmetic == "reference" and x or x:to(like.device)
end

---@param inputs any[]
---@return vernier.Tensor
function Subject:call(inputs)
  local output = autograd.call(self.f, table.unpack(inputs))
  if core.is_placeholder(output) then arguments.raise("value", "a placeholder has no data") end
  return output
end

---@param f function
---@param inputs any[]
---@param floating integer[]
---@param arithmetic string
---@return vernier.gradcheck.Subject
function Subject.new(f, inputs, floating, arithmetic)
  local self = setmetatable({ f = f, floating = floating, arithmetic = arithmetic }, Subject)
  self.inputs = table.move(inputs, 1, #inputs, 1, {})
  self:within(function()
    for _, argument in ipairs(floating) do
      local x = inputs[argument]
      if arithmetic == "reference" then
        self.inputs[argument] = core.adapt(x)
      elseif arithmetic ~= "own" then
        self.inputs[argument] = x:astype(vn.result_type(x.dtype, dtypes.info(arithmetic).part))
      end
    end
    self.output = self:call(self:copies()):copy()
  end)
  self.values = self:within(Subject.parts, self.output):copy()
  return self
end

---The inputs under new handles, which f is free to close.
---@return any[]
function Subject:copies()
  local inputs = table.move(self.inputs, 1, #self.inputs, 1, {})
  for _, argument in ipairs(self.floating) do
    inputs[argument] = core.share(inputs[argument])
  end
  return inputs
end

---The precision of the narrower of an input and the output.
---@param argument integer
---@return number
function Subject:nominal_eps(argument)
  return math.max(dtypes.finfo(self.inputs[argument].dtype).eps, dtypes.finfo(self.output.dtype).eps)
end

---The precision that differences along an input have at best.
---@param argument integer
---@return number
function Subject:eps(argument)
  local eps = self:nominal_eps(argument)
  local narrows = eps > dtypes.finfo(self.inputs[argument].dtype).eps -- only a cast does that, and it rounds
  return self.arithmetic == "reference" and not narrows and REFERENCE_EPS or eps
end

---A weak scalar takes the nominal dtype, whose range may be too small for `factor`.
---@param x vernier.Tensor
---@param factor number positive
---@return vernier.Tensor
local function times(x, factor)
  if dtypes.info(x.dtype).part == "float64" then return x * factor end
  while factor < 1 / STRIDE do
    x, factor = x / STRIDE, factor * STRIDE
  end
  while factor > STRIDE do
    x, factor = x * STRIDE, factor / STRIDE
  end
  return x * factor
end

---@param self vernier.gradcheck.Subject
---@param argument integer
---@param offset vernier.Tensor subtracted, since that keeps the sign of a zero which stays put
---@return vernier.Tensor
local function change(self, argument, offset)
  local inputs = self:copies()
  inputs[argument] = inputs[argument] - offset
  local output = self:call(inputs)
  if arguments.brackets(output.shape) ~= arguments.brackets(self.output.shape) then
    arguments.raise("shape", "the shape of the result of f changes with the value of input %d", argument)
  end
  local difference = output - self.output
  return Subject.is_complex(difference) and difference:astype "complex128" or difference:astype "float64"
end

---How the output changes when one input moves by `step` times `direction`, and when it moves the other way.
---@param argument integer
---@param direction vernier.Tensor shaped like the input
---@param step number with at most 8 significant bits, so that every dtype holds it
---@return vernier.Tensor up
---@return vernier.Tensor down
function Subject:changes(argument, direction, step)
  local up, down
  self:within(function()
    local offset = times(direction, step)
    up, down = change(self, argument, 0 - offset), change(self, argument, offset)
  end)
  return Subject.parts(core.adapt(up)), Subject.parts(core.adapt(down))
end

---The backward pass for each of `upstreams`.
---@param upstreams vernier.Tensor[] parts that the output's dtype holds exactly
---@param moved? table<integer, vernier.Tensor> parts to use for the floating inputs
---@param factor? number multiplies the upstreams, and is divided out again: only the roundings change
---@return table<integer, vernier.Tensor> gradients by argument; a row for each upstream, a column for each part
function Subject:gradients(upstreams, moved, factor)
  local inputs, gradients = self:copies(), {}
  for _, argument in ipairs(self.floating) do
    local x = inputs[argument]
    gradients[argument] = vn.zeros { #upstreams, x.size * (Subject.is_complex(x) and 2 or 1) }
    if moved then inputs[argument] = self:shaped(moved[argument], x) end
  end
  local trace <close>, output = self:within(autograd.trace, self.f, table.unpack(inputs))
  local function pull(upstream)
    local found = autograd.pull(trace, output, factor and upstream * factor or upstream)
    for _, argument in ipairs(self.floating) do
      found[argument] = found[argument]:astype(Subject.is_complex(found[argument]) and "complex128" or "float64")
    end
    return found
  end
  for row, upstream in ipairs(upstreams) do
    local found = self:within(pull, self:shaped(upstream, self.output))
    for _, argument in ipairs(self.floating) do
      local parts = Subject.parts(core.adapt(found[argument]))
      gradients[argument][row] = factor and parts / factor or parts
    end
  end
  return gradients
end

return Subject
