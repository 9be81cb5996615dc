-- The check of large Jacobians. A probe compares the gradient with differences along one random direction.
-- Signs are random, so sound roundings cancel while one wrong element stands out at its full size. A probe that
-- disagrees is bisected down to one derivative, and only the verdict on that derivative can fail the check.
local core = require "vernier.core"
local derivative = require "vernier.gradcheck.derivative"
local dtypes = require "vernier.dtypes"
local judge = require "vernier.gradcheck.judge"
local parts = require "vernier.gradcheck.parts"
local rounding = require "vernier.gradcheck.rounding"

local vn = core.public
local abs, huge, max = math.abs, math.huge, math.max

local DIRECTIONS = 2 -- for each band
local BAND_OCTAVES, MOST_BANDS = 8, 96
local MOST_WEIGHT = 1024 -- an output that is nothing but noise must not be raised to the size of the others
local MOST_SUSPECTS = 6 -- for each band: elements that are judged alone, and then left out of the probe

---The probes of one input.
---@class vernier.gradcheck.Prober
---@field check vernier.gradcheck.Check
---@field argument integer
---@field upstreams vernier.Tensor[]
---@field gradient vernier.Tensor a row for each upstream
---@field sizes number[]
---@field signal number
---@field vanishes? boolean
---@field usable? vernier.Tensor the outputs that are finite, unless all are
local Prober = {}
Prober.__index = Prober

---@param gradient vernier.Tensor
---@return number
local function signal_of(gradient)
  return judge.signal(parts.typical(gradient), parts.finite(gradient):abs():max():item())
end

---Whether the whole gradient is rounding noise around zero, as that of the sum of a softmax is.
---@return boolean
function Prober:is_noise()
  if self.vanishes == nil then
    local noise = rounding.noise(self.check, self.upstreams, self.check.wide:gradients(self.upstreams))[self.argument]
    self.vanishes = self.gradient:abs():sum():item() <= noise:sum():item()
  end
  return self.vanishes
end

---@param change vernier.Tensor
---@return number[]
function Prober:project(change)
  if self.usable then change = vn.where(self.usable, change, 0) end
  local sums = {}
  for row, upstream in ipairs(self.upstreams) do
    sums[row] = parts.dot(upstream, change)
  end
  return sums
end

---@param direction vernier.Tensor
---@param position number
---@return vernier.gradcheck.Line
function Prober:line(direction, position)
  local function project(change) return self:project(change) end
  return self.check:line(self.argument, direction, position, self.sizes, project)
end

---The verdict on one part of the input under one upstream.
---@param column integer
---@param upstream vernier.Tensor
---@param mass? number
---@param hasty? boolean a failure is then only a suspicion
---@return vernier.gradcheck.Finding
---@return vernier.gradcheck.Estimate
function Prober:judge(column, upstream, mass, hasty)
  local check, argument = self.check, self.argument
  local weighed = upstream:ne(0)
  local only = weighed:sum():item() == 1 and parts.first(weighed)
  local function weigh(x) return only and x[only] * upstream[only] or vn.where(weighed, x, 0) * upstream end
  local line = check:element_line(argument, column, { parts.norm(weigh(check.wide.values)) }, function(change)
    return { weigh(change):sum():item() }
  end)
  local gradients = check.wide:gradients { upstream }
  local estimate = derivative.estimate(line, 1, judge.enough(check.limits[argument]))
  local finding = judge.entry {
    analytic = gradients[argument]:item(1, column), estimate = estimate, limits = check.limits[argument], mass = mass,
    signal = signal_of(gradients[argument]), line = not hasty and line or nil, row = 1,
    nominal_eps = check.own:nominal_eps(argument),
    noise = function()
      return hasty and 0 or rounding.noise(check, { upstream }, gradients)[argument]:item(1, column)
    end,
  }
  finding.argument, finding.column = argument, column
  return finding, estimate
end

---Narrows the positions 1 to `size` down to one, keeping the half that `score` finds worse.
---@param live vernier.Tensor zero where there is nothing to find
---@param score fun(first: integer, last: integer): number, number signed residuals, which add up over ranges
---@return integer
local function bisect(live, score)
  local first, last = 1, live.size
  local whole, whole_gap = score(first, last)
  while first < last do
    local middle = (first + last) // 2
    if not live:slice(1, first, middle):ne(0):any() then
      first = middle + 1
    elseif not live:slice(1, middle + 1, last):ne(0):any() then
      last = middle
    else
      local left, left_gap = score(first, middle)
      local right, right_gap = whole - left, whole_gap - left_gap
      if abs(right) + abs(right_gap) > abs(left) + abs(left_gap) or (left == left and right ~= right) then
        first, whole, whole_gap = middle + 1, right, right_gap
      else
        last, whole, whole_gap = middle, left, left_gap
      end
    end
  end
  return first
end

---Judges one part of the input, and if it is wrong finds the output to blame.
---@param column integer
---@param row integer
---@return vernier.gradcheck.Finding
function Prober:examine(column, row)
  local wide, argument, upstream = self.check.wide, self.argument, self.upstreams[row]
  if upstream.size == 1 then
    local plain = self:judge(column, vn.ones { 1 })
    plain.row = 1
    if plain.verdict ~= "pass" then return plain end
  end
  local finding, estimate = self:judge(column, upstream, nil, true)
  if finding.verdict ~= "fail" then return finding end
  local direction = wide:shaped(parts.one_hot(self.gradient.shape[2], column), wide.inputs[argument])
  local up, down = wide:changes(argument, direction, estimate.step)
  local terms = parts.finite(upstream * (up - down) / (2 * estimate.step))
  local output = bisect(upstream, function(first, last)
    local gradient = wide:gradients { parts.only(upstream, first, last) }[argument]
    return gradient:item(1, column) - terms:slice(1, first, last):sum():item(), 0
  end)
  local single = self:judge(column, parts.one_hot(upstream.size, output))
  single.row = output
  if single.verdict ~= "pass" then return single end
  finding = self:judge(column, upstream, terms:abs():sum():item())
  if finding.verdict == "fail" and upstream.size == 1 then finding.cause = "upstream" end
  return finding
end

---The part of the input that is most to blame for a probe's residual, or for its kink.
---@param direction vernier.Tensor
---@param position number
---@param row integer
---@param step number
---@return integer column
function Prober:suspect(direction, position, row, step)
  local terms = parts.finite(self.gradient[row]) * direction
  return bisect(direction, function(first, last)
    local line = self:line(parts.only(direction, first, last), position)
    local slope, gap = derivative.extrapolate(row, 2 * step, line.sample(2 * step), step, line.sample(step))
    return slope - terms:slice(1, first, last):sum():item(), gap
  end)
end

---@class vernier.gradcheck.Probe
---@field row integer
---@field estimate vernier.gradcheck.Estimate
---@field residual number
---@field sharp boolean
---@field fair boolean it agrees, and though not sharp it would show an element that is off by a tenth
---@field tolerable boolean whether elements that are each within the tolerance explain the residual

---@param direction vernier.Tensor
---@param position number
---@return vernier.gradcheck.Probe? objection
---@return number error
function Prober:probe(direction, position)
  local check, line, largest = self.check, self:line(direction, position), 0
  local limits, chosen = check.limits[self.argument], check.options.rtol or check.options.atol
  for row = 1, #self.upstreams do
    local terms = parts.finite(self.gradient[row]) * direction
    local signal, norm = max(parts.typical(terms), self.signal), parts.norm(terms)
    local goal = judge.enough(limits)(signal) * 10
    line.signal = signal
    local estimate = derivative.estimate(line, row, function() return goal end)
    local residual = abs(terms:sum():item() - estimate.value)
    local error = estimate.error + 16 * max(line.eps, 2 ^ -52) * norm
    local sharp = judge.resolves(error, signal, limits)
    if not sharp and judge.resolves_zero(error, estimate) and norm <= error then
      sharp = norm == 0 or self:is_noise()
    end
    sharp = sharp and not estimate.kink
    if not (sharp and residual <= error) then
      local allowed = 4 * (limits.rtol * norm + limits.atol * math.sqrt(direction.size))
      local tolerable = residual <= error + (chosen and allowed or math.min(allowed, signal / 10))
      local fair = not estimate.kink and residual <= error and residual + error <= signal / 10
      return {
        row = row, estimate = estimate, residual = residual, sharp = sharp, tolerable = tolerable, fair = fair,
      }, error
    end
    largest = max(largest, error)
  end
  return nil, largest
end

---Probes the parts in `band`, which loses those that had to be judged alone.
---@param band vernier.Tensor 1 for each part in it, else 0
---@param position number
function Prober:check_band(band, position)
  local check, argument = self.check, self.argument
  local cleared, suspects, resolution = 0, 0, 0
  while cleared < DIRECTIONS and band:ne(0):any() do
    local weights = parts.signed(check.rng, band.size):astype(dtypes.info(check.wide.inputs[argument].dtype).part)
    local direction = vn.where(band:ne(0), weights:astype "float64", 0)
    local probe, error = self:probe(direction, position)
    if probe then
      local step = probe.estimate.step
      if step == 0 then step = 2.0 ^ math.floor(math.log(position + 1e-300, 2) - 20) end
      local column = self:suspect(direction, position, probe.row, step)
      local finding = self:examine(column, probe.row)
      check:note(finding)
      if finding.verdict == "fail" then return end
      band[column], suspects = 0, suspects + 1
      if probe.sharp and probe.tolerable then
        cleared, resolution = DIRECTIONS, max(resolution, error + probe.residual)
      elseif probe.fair then -- among very many kinks, some always lie within a step of their element
        cleared, resolution = cleared + 1, max(resolution, error + probe.residual)
      elseif suspects >= (check.doubt and 2 or MOST_SUSPECTS) and band:ne(0):any() then
        error = max(error, probe.residual)
        return check:note { verdict = "inconclusive", cause = "probe", argument = argument, error = error }
      end
    else
      cleared, resolution = cleared + 1, max(resolution, error)
    end
  end
  check:note({ verdict = "pass", error = resolution }, math.tointeger(band:sum():item()))
end

---Groups the parts by magnitude, since no one step suits both 1e-9 and 1000.
---@param magnitudes vernier.Tensor
---@return fun(): vernier.Tensor?, number
local function bands(magnitudes)
  local left = magnitudes:isfinite()
  local least = vn.where(left & magnitudes:gt(0), magnitudes, huge):min():item()
  local octaves = math.log(vn.where(left, magnitudes, 0):max():item(), 2) - math.log(least, 2)
  local width = 2.0 ^ max(BAND_OCTAVES, octaves / MOST_BANDS)
  return function()
    if not left:any() then return nil, 0 end
    local top = vn.where(left, magnitudes, 0):max():item()
    local band = left & (top > 0 and magnitudes:ge(top / width) & magnitudes:gt(0) or left)
    left = left & ~band
    return band:astype "float64", top
  end
end

---Judges the first part whose value or gradient is not finite. Probes cannot include those.
function Prober:check_not_finite()
  local check = self.check
  local column = parts.first(~check.points[self.argument]:isfinite())
  if column then
    check:note { verdict = "inconclusive", cause = "domain", argument = self.argument, column = column }
  end
  for row = 1, #self.upstreams do
    column = parts.first(~self.gradient[row]:isfinite() & check.points[self.argument]:isfinite())
    if column then
      local finding = self:examine(column, row)
      return check:note(finding.verdict ~= "pass" and finding or { verdict = "inconclusive", cause = "domain" })
    end
  end
end

---How far each output moves with one input, and how noisy it is over steps too short for curvature to show.
---@param check vernier.gradcheck.Check
---@param argument integer
---@return vernier.Tensor movement
---@return vernier.Tensor noise as the size of a value whose rounding it is
local function survey(check, argument)
  local wide, x = check.wide, parts.finite(check.points[argument])
  local direction, eps = wide:shaped(parts.signed(check.rng, x.size) * x, wide.inputs[argument]), wide:eps(argument)
  local up, down = wide:changes(argument, direction, 1 / 32)
  local movement, noise = 8 * parts.finite(up):abs():minimum(parts.finite(down):abs()), vn.zeros_like(up)
  for _, factor in ipairs { 3, 5, 7 } do
    up, down = wide:changes(argument, direction, factor * 2.0 ^ (math.floor(math.log(eps, 4)) - 4))
    noise = noise:maximum(parts.finite(up + down):abs())
  end
  return movement, noise / eps
end

---Weights that bring all outputs to one size, so that the roundings of a large one do not drown a small one.
---@param check vernier.gradcheck.Check
---@return vernier.Tensor
local function balance(check)
  local wide = check.wide
  local sizes = parts.finite(wide.values):abs()
  for _, argument in ipairs(sizes.size > 1 and wide.floating or {}) do
    if check.points[argument].size > 0 then
      local movement, noise = survey(check, argument)
      sizes = sizes + movement
      sizes = sizes:maximum(noise:minimum(sizes:max()))
    end
  end
  local limit = dtypes.finfo(wide.output.dtype).max ^ 0.25
  local weights = vn.where(sizes:gt(0), parts.typical(sizes) / sizes, 1)
  return vn.where(wide.values:isfinite(), weights:minimum(math.min(limit, MOST_WEIGHT)):maximum(1 / limit), 0)
end

---@param check vernier.gradcheck.Check
return function(check)
  local wide, plain, weights = check.wide, check:dense_upstreams(), balance(check)
  local upstreams, sizes, usable = {}, {}, wide.values:isfinite()
  for row, upstream in ipairs(plain) do
    upstreams[row] = (upstream * weights):astype(dtypes.info(wide.output.dtype).part):astype "float64"
    sizes[row] = parts.norm(upstreams[row] * parts.finite(wide.values))
  end
  local unusable = parts.first(~usable)
  if unusable then check:note { verdict = "inconclusive", cause = "domain", row = unusable } end
  if not usable:any() then return end
  local gradients = wide:gradients(upstreams)
  for _, argument in ipairs(wide.floating) do
    if check.points[argument].size > 0 then
      local prober = setmetatable({
        check = check, argument = argument, upstreams = upstreams, sizes = sizes, usable = unusable and usable,
        gradient = gradients[argument], signal = signal_of(gradients[argument]),
      }, Prober)
      prober:check_not_finite()
      local finite = prober.gradient:isfinite():all(1)
      for band, position in bands(vn.where(finite, check.points[argument]:abs(), huge)) do
        if check.failure then return end
        prober:check_band(band, position)
      end
    end
  end
  local finding = not check.failure and wide ~= check.own and rounding.compare(check, plain, wide:gradients(plain))
  if finding then
    finding.row = nil
    check:note(finding)
  end
end
