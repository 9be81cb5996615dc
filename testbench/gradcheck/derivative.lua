-- Derivatives from central differences over a ladder of shrinking steps, each with an estimate of its error.
--
-- Two neighbouring steps give an extrapolated slope (Richardson) and the gap between the one-sided slopes,
-- extrapolated to a step of zero. For a smooth function, that gap and the drift from one slope to the next
-- both vanish until rounding takes over, so their sum measures truncation, noise and kinks alike.
local derivative = {}

local abs, huge, max = math.abs, math.huge, math.max

local SAFETY = 4
local MOST_STEPS = 28

---The share of the signal that the error must stay below for a derivative to count as known.
derivative.SHARP = 0.01

---Arithmetic with a larger eps leaves few steps between truncation and noise.
derivative.NARROW = 1e-10

---@class vernier.gradcheck.Sample
---@field up number[] how each row of the output changes after a step
---@field down number[] and after the opposite step

---A line through the inputs.
---@class vernier.gradcheck.Line
---@field sample fun(step: number): vernier.gradcheck.Sample
---@field sizes number[] the magnitude of each row
---@field position number the magnitude of the elements that move
---@field scale number the magnitude of the input's other elements
---@field eps number of the arithmetic
---@field largest number the most that a gradient can hold in it
---@field signal? number what the error must resolve, if that is less than the whole derivative
---@field delta? number the first step, if the user chose it
---@field ladders? table<string, vernier.gradcheck.Ladder>

---@class vernier.gradcheck.Ladder
---@field steps number[]
---@field samples vernier.gradcheck.Sample[] taken on demand, and shared by the rows

---@class vernier.gradcheck.Rung
---@field step number
---@field value number
---@field gap number between the one-sided slopes
---@field drift number the measured error
---@field floor number the error that rounding the output and the input must cause

---@class vernier.gradcheck.Estimate
---@field value number
---@field error number
---@field step number
---@field kink? boolean
---@field reach number the slope that would change the row by its own size over the input's scale

---@param step number
---@return number step with 8 significant bits
local function shorten(step)
  local unit = 2.0 ^ (math.floor(math.log(step, 2)) - 7)
  return unit > 0 and math.floor(step / unit) * unit or 0
end

---The ratios are not round, so that the roundings at one step say nothing about those at the next.
---@param line vernier.gradcheck.Line
---@param kind "near"|"far"|"slow" in proportion to the element; to the whole input or 1; or large and dense
---@return vernier.gradcheck.Ladder
local function ladder_of(line, kind)
  line.ladders = line.ladders or {}
  if line.ladders[kind] then return line.ladders[kind] end
  local size = (kind == "far" or line.position == 0) and max(line.scale, 1) or line.position
  if kind == "near" and line.position == 0 and line.scale > 0 then size = line.scale end
  local dense = kind == "slow" or line.eps > derivative.NARROW
  local step = line.delta and line.delta * (kind == "slow" and 0.83 or 1) or size * (dense and 0.47 or 0.059)
  local ratio, steps = dense and 1.93 or 4.27, {}
  local least = max(4 * line.eps * line.position, 1e-305)
  while step > least and #steps < MOST_STEPS do
    steps[#steps + 1], step = shorten(step), step / ratio
  end
  line.ladders[kind] = { steps = steps, samples = {} }
  return line.ladders[kind]
end

---@param line vernier.gradcheck.Line
---@param ladder vernier.gradcheck.Ladder
---@param k integer
---@return vernier.gradcheck.Sample
local function sample_at(line, ladder, k)
  ladder.samples[k] = ladder.samples[k] or line.sample(ladder.steps[k])
  return ladder.samples[k]
end

---The slope and the gap between the one-sided slopes, from samples at two steps.
---@param row integer
---@param long number
---@param outer vernier.gradcheck.Sample
---@param short number
---@param inner vernier.gradcheck.Sample
---@return number slope
---@return number gap
function derivative.extrapolate(row, long, outer, short, inner)
  local ratio, up, down = long / short, inner.up[row], inner.down[row]
  local slope, before = (up - down) / (2 * short), (outer.up[row] - outer.down[row]) / (2 * long)
  local gap = (ratio * (up + down) / short - (outer.up[row] + outer.down[row]) / long) / (ratio - 1)
  return slope + (slope - before) / (ratio * ratio - 1), gap
end

---Walks down a ladder. Rungs that leave the function's domain are left out.
---@param line vernier.gradcheck.Line
---@param kind "near"|"far"|"slow"
---@param row integer
---@return fun(): vernier.gradcheck.Rung?
local function rungs(line, kind, row)
  local ladder, k, previous = ladder_of(line, kind), 1, 0 / 0
  return function()
    while k < #ladder.steps do
      k = k + 1
      local step, inner = ladder.steps[k], sample_at(line, ladder, k)
      local value, gap = derivative.extrapolate(row, ladder.steps[k - 1], sample_at(line, ladder, k - 1), step, inner)
      local drift = abs(value - previous) + abs(gap)
      previous = value
      if drift < huge then
        local size = line.sizes[row] + abs(inner.up[row]) + abs(value) * line.position
        return { step = step, value = value, gap = gap, drift = drift, floor = line.eps * size / step + 5e-324 / step }
      end
    end
  end
end

---@param x number
---@param y number
---@param z number
---@return boolean
local function steady(x, y, z)
  return abs(x - y) + abs(y - z) < 0.1 * abs(z)
end

---Whether the one-sided slopes stay apart down to the last step that can tell.
---@param seen vernier.gradcheck.Rung[]
---@param best vernier.gradcheck.Estimate
---@return boolean
local function has_kink(seen, best)
  for k = #seen, 3, -1 do
    local a, b, c = seen[k - 2], seen[k - 1], seen[k]
    if abs(c.gap) > 64 * c.floor then
      return steady(a.gap, b.gap, c.gap) and best.error > abs(c.gap)
    end
  end
  return false
end

---The rung with the least error. Noise that shows at a shorter step counts against the longer ones too,
---since a single rung can look good by luck.
---@param seen vernier.gradcheck.Rung[]
---@return vernier.gradcheck.Estimate
local function choose(seen)
  local best, noise = { value = 0 / 0, error = huge, step = 0, reach = 0 }, 0
  for k = #seen, 1, -1 do
    local rung = seen[k]
    noise = max(noise, rung.drift * rung.step)
    local error = SAFETY * noise / rung.step + 2 * rung.floor
    if error < best.error then best.value, best.error, best.step = rung.value, error, rung.step end
  end
  best.kink = has_kink(seen, best)
  return best
end

---@param line vernier.gradcheck.Line
---@param kind "near"|"far"|"slow"
---@param row integer
---@param enough fun(value: number): number
---@return vernier.gradcheck.Estimate
local function descend(line, kind, row, enough)
  local seen, least, worse = {}, nil, 0
  for rung in rungs(line, kind, row) do
    seen[#seen + 1] = rung
    if rung.drift <= rung.floor or SAFETY * rung.drift <= enough(rung.value) then break end
    if not least or rung.drift < least.drift then least, worse = rung, 0 end
    if rung.drift > 2 * least.drift then worse = worse + 1 end
    -- Below its noise a function is a staircase, whose flat treads would look like a perfect result.
    local is_noise = worse >= 2 and SAFETY * least.drift < derivative.SHARP * abs(least.value)
    if is_noise and line.signal and SAFETY * least.drift > derivative.SHARP * line.signal then
      is_noise = worse >= 3 and rung.drift > 64 * least.drift -- the steps may still be crossing kinks
    end
    if is_noise then break end
  end
  return choose(seen)
end

---@param line vernier.gradcheck.Line
---@param row integer
---@param enough fun(value: number): number the error at which to stop refining
---@return vernier.gradcheck.Estimate
function derivative.estimate(line, row, enough)
  local best = descend(line, "near", row, enough)
  local own = line.position > 0 and line.position or line.scale
  local unit = max(line.scale, 1)
  if not line.delta and not best.kink and best.error > enough(best.value) and own < unit / 8 then
    local far = descend(line, "far", row, enough)
    local apart = abs(far.value - best.value) > far.error + best.error
    -- In log(1 + x), a tiny x is lost to rounding, and f looks flat over steps as short as x.
    local absorbed = apart and abs(best.value) <= best.error and abs(far.value) * best.step < 16 * line.eps * unit
      and far.error < derivative.SHARP * abs(far.value) and far.step > best.step
    -- Steps much longer than x may leap over a feature as narrow as x, which leaves more error than rounding does.
    local smooth = far.error < abs(far.value) / 8 or far.error * far.step < 32 * line.eps * line.sizes[row]
    if absorbed or (smooth and far.error < best.error and not apart) then best = far end
  end
  local first = ladder_of(line, "near").samples[1]
  local size = line.sizes[row] + (first and abs(first.up[row]) < huge and abs(first.up[row]) or 0)
  best.reach = size / max(line.position, line.scale, 1e-300)
  return best
end

---Whether the row jumps at this very point, however smooth it looks over long steps.
---@param line vernier.gradcheck.Line
---@param row integer
---@return boolean
function derivative.jumps(line, row)
  local ladder = ladder_of(line, "near")
  local count, heights = #ladder.steps, {}
  if count < 3 or line.eps > derivative.NARROW then return false end
  for k = 1, 3 do
    local sample = sample_at(line, ladder, count - 3 + k)
    heights[k] = abs(sample.up[row]) + abs(sample.down[row])
  end
  return steady(table.unpack(heights)) and heights[3] > 1e-9 * max(line.sizes[row], line.position)
end

---A second opinion, from other steps.
---@param line vernier.gradcheck.Line
---@param row integer
---@return vernier.gradcheck.Estimate
function derivative.again(line, row)
  return descend(line, "slow", row, function() return 0 end)
end

---A slope other than the estimate, which the function clearly has over longer or shorter steps. A function that
---rounds inside has two: that of its stairs and that of each tread.
---@param line vernier.gradcheck.Line
---@param row integer
---@param estimate vernier.gradcheck.Estimate
---@param nominal_eps number treads as short as this precision explains are mere rounding
---@param near? number only a slope that agrees with this one will do
---@return number?
function derivative.rival(line, row, estimate, nominal_eps, near)
  for _, kind in ipairs { "slow", "near", "far" } do
    for rung in rungs(line, kind, row) do
      local error, longer = 1.5 * rung.drift + rung.floor, rung.step > estimate.step
      if not longer then
        local rounding = 2 * nominal_eps * (line.sizes[row] + abs(estimate.value) * line.position) / rung.step
        if not near or kind ~= "near" or rounding + rung.floor > 2 * abs(near - estimate.value) then break end
        error = error + rounding
      end
      local distinct = abs(rung.value - estimate.value) > 1.5 * error + estimate.error
      local clear = not longer or error < abs(rung.value) / 2
      if distinct and clear and (not near or abs(near - rung.value) <= error) then return rung.value end
    end
  end
end

---Whether the row stays put, but only over steps so short that rounding to a narrow dtype would explain it.
---@param line vernier.gradcheck.Line
---@param row integer
---@param estimate vernier.gradcheck.Estimate
---@return boolean
function derivative.is_tread(line, row, estimate)
  if estimate.value ~= 0 then return false end
  local ladder = ladder_of(line, "near")
  for k, sample in ipairs(ladder.samples) do
    if sample.up[row] == 0 or sample.down[row] == 0 then return k > 1 and ladder.steps[k] < line.position / 128 end
  end
  return false
end

return derivative
