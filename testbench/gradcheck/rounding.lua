-- How much of a gradient is rounding. It is measured: the backward pass is run again with the inputs moved by a
-- few units in the last place and the upstream scaled, which makes every rounding fall anew.
local Subject = require "vernier.gradcheck.subject"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local parts = require "vernier.gradcheck.parts"

local vn = core.public
local rounding = {}

local FACTORS = { 0.8203125, 1.1484375, 0.6796875, 1.3515625 } -- exact in every dtype
local ULPS = 4

---Calls `take(argument, above, below)` with the gradients at pairs of opposite points.
---@param check vernier.gradcheck.Check
---@param subject vernier.gradcheck.Subject
---@param upstreams vernier.Tensor[]
---@param least number an element moves as if it were at least this large; with 0, enough to show in 1 + x
---@param take fun(argument: integer, above: vernier.Tensor, below: vernier.Tensor)
local function shake(check, subject, upstreams, least, take)
  local rng = vn.random(check.seed)
  for round, factor in ipairs(FACTORS) do
    local above, below = {}, {}
    for _, argument in ipairs(subject.floating) do
      local x = check.points[argument]
      local size = parts.finite(x):abs()
      local distance = (size:maximum(least) * (ULPS * check.own:nominal_eps(argument)))
        :maximum((size / 64):minimum(4 * ULPS * check.wide:eps(argument)))
      local offset = parts.signed(rng, x.size) * distance
      above[argument], below[argument] = x + offset, x - offset
    end
    above = subject:gradients(upstreams, above, factor)
    below = subject:gradients(upstreams, below, FACTORS[round % #FACTORS + 1])
    for _, argument in ipairs(subject.floating) do
      take(argument, above[argument], below[argument])
    end
  end
end

---The noise in each element of the gradients that `check.wide` gave. A second difference leaves out their smooth
---change. It is next to nothing unless the backward pass rounds to a narrow dtype or cancels.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param gradients table<integer, vernier.Tensor>
---@return table<integer, vernier.Tensor>
function rounding.noise(check, upstreams, gradients)
  local noise = {}
  shake(check, check.wide, upstreams, 0, function(argument, above, below)
    local bend = 2 * parts.finite(above + below - 2 * gradients[argument]):abs()
    noise[argument] = bend:maximum(noise[argument] or 0)
  end)
  return noise
end

---@param check vernier.gradcheck.Check
---@param exact table<integer, vernier.Tensor>
---@param actual table<integer, vernier.Tensor>
---@param allowed table<integer, vernier.Tensor>
---@return integer? argument
---@return integer row
---@return integer column
local function first_beyond(check, exact, actual, allowed)
  for _, argument in ipairs(check.own.floating) do
    local x, y = exact[argument], actual[argument]
    local limit = dtypes.finfo(check.own.inputs[argument].dtype).max
    local overflows = x:abs():gt(limit / 2) & y:eq(x * math.huge)
    local at = parts.first(~((x - y):abs():le(allowed[argument]) | overflows | ~x:isfinite()))
    if at then return argument, (at - 1) // x.shape[2] + 1, (at - 1) % x.shape[2] + 1 end
  end
  return nil, 0, 0
end

---Widens `allowed` by all that rounding in the inputs' own dtype can do to a sound backward pass.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param actual table<integer, vernier.Tensor>
---@param allowed table<integer, vernier.Tensor>
---@param least number
local function allow_rounding(check, upstreams, actual, allowed, least)
  shake(check, check.own, upstreams, least, function(argument, above, below)
    local spread = parts.finite(above - actual[argument]):abs():maximum(parts.finite(below - actual[argument]):abs())
    allowed[argument] = allowed[argument]:maximum(4 * spread)
  end)
end

---A saturated function (1 - tanh^2) has a gradient that is exact only next to the size of its output.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param exact table<integer, vernier.Tensor>
---@param allowed table<integer, vernier.Tensor>
---@param subject vernier.gradcheck.Subject whose precision counts
local function allow_saturation(check, upstreams, exact, allowed, subject)
  local sizes = {}
  for row, upstream in ipairs(upstreams) do
    sizes[row] = { math.min(parts.finite(upstream * check.wide.values):abs():max():item(), 1) }
  end
  for _, argument in ipairs(check.own.floating) do
    local size = vn.tensor(sizes, "float64"):maximum(parts.typical(exact[argument]))
    allowed[argument] = allowed[argument] + 4 * subject:eps(argument) * size
  end
end

---The gradients when f sees its own dtypes, but nothing rounds.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@return table<integer, vernier.Tensor>
local function unrounded(check, upstreams)
  return Subject.new(check.own.f, check.own.inputs, check.own.floating, "reference"):gradients(upstreams)
end

---The gap between subnormals, in the coarser of an input and the output.
---@param check vernier.gradcheck.Check
---@param argument integer
---@return number
local function underflow(check, argument)
  local input, output = dtypes.finfo(check.own.inputs[argument].dtype), dtypes.finfo(check.own.output.dtype)
  return math.max(input.tiny * input.eps, output.tiny * output.eps)
end

---@param check vernier.gradcheck.Check
---@param exact table<integer, vernier.Tensor>
---@return table<integer, vernier.Tensor>
local function tolerances(check, exact)
  local allowed = {}
  for _, argument in ipairs(check.own.floating) do
    local limits = check.limits[argument]
    allowed[argument] = limits.rtol * exact[argument]:abs() + (limits.atol + 4 * underflow(check, argument))
  end
  return allowed
end

---Compares the gradient in the inputs' own dtype, which is the one that users get, with the wide one that the
---differences have vouched for. Each allowance is measured only if those before it are not enough.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param exact table<integer, vernier.Tensor> from `check.wide`
---@return vernier.gradcheck.Finding?
function rounding.compare(check, upstreams, exact)
  local actual, allowed = check.own:gradients(upstreams), tolerances(check, exact)
  local function find(verdict, cause, gradients, limits)
    local argument, row, column = first_beyond(check, exact, gradients, limits)
    return argument and {
      verdict = verdict, cause = cause, argument = argument, row = row, column = column, error = 0,
      analytic = actual[argument]:item(row, column), numerical = exact[argument]:item(row, column),
      allowed = limits[argument]:item(row, column),
    }
  end
  if not first_beyond(check, exact, actual, allowed) then return nil end
  allow_rounding(check, upstreams, actual, allowed, 0)
  if not first_beyond(check, exact, actual, allowed) then return nil end
  for argument, noise in pairs(rounding.noise(check, upstreams, exact)) do
    allowed[argument] = allowed[argument] + noise
  end
  allow_saturation(check, upstreams, exact, allowed, check.wide)
  local generous = table.move(allowed, 1, #check.own.inputs, 1, {})
  allow_rounding(check, upstreams, actual, generous, 1)
  allow_saturation(check, upstreams, exact, generous, check.own)
  for argument, allowance in pairs(generous) do -- a square on the way, as in the gradient of 1 / x, may underflow
    generous[argument] = allowance + math.sqrt(underflow(check, argument))
  end
  local failure = find("fail", "dtype", actual, generous)
  if failure or check.wide.arithmetic == "reference" then return failure end
  -- Rounding is the only excuse: code that takes another path in its own dtype does not get the generous allowance.
  local ok, nominal = pcall(unrounded, check, upstreams)
  for _, argument in ipairs(ok and check.own.floating or {}) do
    local rounds = (nominal[argument] - exact[argument]):abs():le((actual[argument] - exact[argument]):abs() / 2)
    allowed[argument] = vn.where(rounds, generous[argument], allowed[argument])
  end
  return find("inconclusive", "rounding", actual, allowed)
end

return rounding
