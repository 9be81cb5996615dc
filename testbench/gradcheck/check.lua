-- One attempt at a verdict, in one arithmetic: what both methods share, and the tally of their findings.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local parts = require "vernier.gradcheck.parts"
local Subject = require "vernier.gradcheck.subject"

local vn = core.public

local RTOL = { float16 = 4e-3, bfloat16 = 3e-2, float32 = 1e-5, float64 = 1e-9 }

---@param dtype vernier.Dtype
---@return number
local function default_rtol(dtype)
  local rtol = RTOL[dtypes.info(dtype).part]
  if not rtol then arguments.raise("type", "%s has too few digits to show a wrong gradient", dtype) end
  return rtol
end

---@class vernier.gradcheck.Check
---@field own vernier.gradcheck.Subject in the inputs' dtypes
---@field wide vernier.gradcheck.Subject in the arithmetic of the differences
---@field options vernier.GradcheckOptions
---@field seed integer
---@field rng vernier.Random
---@field points table<integer, vernier.Tensor> the parts of each floating input
---@field scales table<integer, number> their typical magnitude
---@field limits table<integer, {rtol: number, atol: number}>
---@field judged integer
---@field resolution number
---@field saw_nothing? boolean the differences for some input were all zero, within their error
---@field failure? vernier.gradcheck.Finding the first
---@field doubt? vernier.gradcheck.Finding the first
local Check = {}
Check.__index = Check

---@param own vernier.gradcheck.Subject
---@param wide vernier.gradcheck.Subject
---@param options vernier.GradcheckOptions
---@return vernier.gradcheck.Check
function Check.new(own, wide, options)
  local self = setmetatable({
    own = own, wide = wide, options = options, seed = options.seed or 0, rng = vn.random(options.seed or 0),
    points = {}, scales = {}, limits = {}, judged = 0, resolution = 0,
  }, Check)
  for _, argument in ipairs(own.floating) do
    local x = own.inputs[argument]
    local rtol = math.max(default_rtol(x.dtype), default_rtol(own.output.dtype))
    self.points[argument] = Subject.parts(x)
    self.scales[argument] = parts.typical(self.points[argument])
    self.limits[argument] = { rtol = options.rtol or rtol, atol = options.atol or 0 }
  end
  return self
end

---@param finding vernier.gradcheck.Finding
---@param count? integer how many derivatives a pass vouches for
function Check:note(finding, count)
  if finding.verdict == "pass" then
    self.judged = self.judged + (count or 1)
    self.resolution = math.max(self.resolution, finding.error)
  elseif finding.verdict == "fail" then
    self.failure = self.failure or finding
  else
    self.doubt = self.doubt or finding
  end
end

---Two random upstreams that the output's own dtype holds exactly. Their first weights have opposite signs.
---@return vernier.Tensor[]
function Check:dense_upstreams()
  local upstreams = {}
  for i, sign in ipairs { -1, 1 } do
    local weights = parts.signed(self.rng, self.wide.values.size) * 0.9
    weights = weights * (weights:item(1) * sign > 0 and 1 or -1)
    upstreams[i] = weights:astype(dtypes.info(self.own.output.dtype).part):astype "float64"
    if self.wide.output.dtype ~= self.own.output.dtype then
      upstreams[i] = upstreams[i]:astype(dtypes.info(self.wide.output.dtype).part):astype "float64"
    end
  end
  return upstreams
end

---@param argument integer
---@param direction vernier.Tensor parts
---@param position number the magnitude of the elements that move
---@param sizes number[]
---@param project fun(change: vernier.Tensor): number[] from the parts of the output to the rows
---@return vernier.gradcheck.Line
function Check:line(argument, direction, position, sizes, project)
  local wide = self.wide
  local shaped = wide:shaped(direction, wide.inputs[argument])
  return {
    sizes = sizes, position = position, scale = self.scales[argument], eps = wide:eps(argument),
    delta = self.options.delta,
    largest = wide.arithmetic == "reference" and math.huge or dtypes.finfo(wide.inputs[argument].dtype).max,
    sample = function(step)
      local up, down = wide:changes(argument, shaped, step)
      return { up = project(up), down = project(down) }
    end,
  }
end

---The line along one part of an input. A complex element counts with its larger part.
---@param argument integer
---@param column integer
---@param sizes number[]
---@param project fun(change: vernier.Tensor): number[]
---@return vernier.gradcheck.Line
function Check:element_line(argument, column, sizes, project)
  local x = self.points[argument]
  local position = math.abs(x:item(column))
  if Subject.is_complex(self.own.inputs[argument]) then
    local other = math.abs(x:item(column % 2 == 1 and column + 1 or column - 1))
    if other > position and other < math.huge then position = other end
  end
  return self:line(argument, parts.one_hot(x.size, column), position, sizes, project)
end

return Check
