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

---Calls `take(place, above, below)` with the gradients at pairs of opposite points.
---@param check vernier.gradcheck.Check
---@param subject vernier.gradcheck.Subject
---@param upstreams vernier.Tensor[]
---@param least number an element moves as if it were at least this large
---@param take fun(place: integer, above: vernier.Tensor, below: vernier.Tensor)
local function shake(check, subject, upstreams, least, take)
  local rng = vn.random(check.seed)
  for round, factor in ipairs(FACTORS) do
    local above, below = {}, {}
    for _, place in ipairs(subject.places) do
      local x = check.points[place]
      local size = parts.finite(x):abs():maximum(least)
      local offset = parts.signed(rng, x.size) * size * (ULPS * check.own:nominal_eps(place))
      above[place], below[place] = x + offset, x - offset
    end
    above = subject:gradients(upstreams, above, factor)
    below = subject:gradients(upstreams, below, FACTORS[round % #FACTORS + 1])
    for _, place in ipairs(subject.places) do
      take(place, above[place], below[place])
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
  shake(check, check.wide, upstreams, 0, function(place, above, below)
    local bend = 2 * parts.finite(above + below - 2 * gradients[place]):abs()
    noise[place] = bend:maximum(noise[place] or 0)
  end)
  return noise
end

---@param check vernier.gradcheck.Check
---@param exact table<integer, vernier.Tensor>
---@param actual table<integer, vernier.Tensor>
---@param allowed table<integer, vernier.Tensor>
---@return integer? place
---@return integer row
---@return integer column
local function first_beyond(check, exact, actual, allowed)
  for _, place in ipairs(check.own.places) do
    local x, y = exact[place], actual[place]
    local limit = dtypes.finfo(check.own.inputs[place].dtype).max
    local overflows = x:abs():gt(limit / 2) & (x * y):eq(math.huge)
    local at = parts.first(~((x - y):abs():le(allowed[place]) | overflows | ~x:isfinite()))
    if at then return place, (at - 1) // x.shape[2] + 1, (at - 1) % x.shape[2] + 1 end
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
  shake(check, check.own, upstreams, least, function(place, above, below)
    local spread = parts.finite(above - actual[place]):abs():maximum(parts.finite(below - actual[place]):abs())
    allowed[place] = allowed[place]:maximum(4 * spread)
  end)
end

---A saturated function (1 - tanh^2) has a gradient that is exact only next to the size of its output.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param exact table<integer, vernier.Tensor>
---@param allowed table<integer, vernier.Tensor>
local function allow_saturation(check, upstreams, exact, allowed)
  local sizes = {}
  for row, upstream in ipairs(upstreams) do
    sizes[row] = { math.min(parts.finite(upstream * check.wide.values):abs():max():item(), 1) }
  end
  for _, place in ipairs(check.own.places) do
    local size = vn.tensor(sizes, "float64"):maximum(parts.typical(exact[place]))
    allowed[place] = allowed[place] + 4 * check.own:nominal_eps(place) * size
  end
end

---Compares the gradient in the inputs' own dtype, which is the one that users get, with the wide one that the
---differences have vouched for.
---@param check vernier.gradcheck.Check
---@param upstreams vernier.Tensor[]
---@param exact table<integer, vernier.Tensor> from `check.wide`
---@return vernier.gradcheck.Finding?
function rounding.compare(check, upstreams, exact)
  local own, allowed = check.own, {}
  local actual = own:gradients(upstreams)
  for _, place in ipairs(own.places) do
    local limits, narrowest = check.limits[place], 0
    for _, dtype in ipairs { own.inputs[place].dtype, own.output.dtype } do
      narrowest = math.max(narrowest, dtypes.finfo(dtype).tiny * dtypes.finfo(dtype).eps)
    end
    allowed[place] = limits.rtol * exact[place]:abs() + (limits.atol + 4 * narrowest)
  end
  if not first_beyond(check, exact, actual, allowed) then return nil end
  allow_rounding(check, upstreams, actual, allowed, 0)
  local place, row, column = first_beyond(check, exact, actual, allowed)
  if not place then return nil end
  -- The generous allowances are only for code that is right when it sees the same dtypes but does not round.
  local ok, nominal = true, exact
  if check.wide.arithmetic ~= "reference" then
    ok, nominal = pcall(function() return Subject.new(own.f, own.inputs, own.places, "reference"):gradients(upstreams) end)
  end
  local generous = {}
  for at, allowance in pairs(allowed) do
    generous[at] = allowance
  end
  allow_rounding(check, upstreams, actual, generous, 1)
  allow_saturation(check, upstreams, exact, generous)
  for at, allowance in pairs(allowed) do
    local sound = ok and (nominal[at] - exact[at]):abs():le(allowance + (nominal[at] - actual[at]):abs() * 4)
    allowed[at] = sound and vn.where(sound, generous[at], allowance) or allowance
  end
  place, row, column = first_beyond(check, exact, actual, allowed)
  return place and {
    verdict = "fail", cause = "dtype", place = place, row = row, column = column,
    analytic = actual[place]:item(row, column), numerical = exact[place]:item(row, column),
    allowed = allowed[place]:item(row, column), error = 0,
  }
end

return rounding
