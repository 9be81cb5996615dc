-- The verdict on one derivative. Only this module can call a gradient's formula wrong.
local derivative = require "vernier.gradcheck.derivative"

local judge = {}

local abs, huge, max = math.abs, math.huge, math.max

local NEGLIGIBLE = 1e-7 -- next to the largest derivative
local UNDERFLOW = 1e-305 -- an error that the range of float64 sets
local FLAT = 1e-6 -- how well a Jacobian that is all zeros must be known

---@class vernier.gradcheck.Finding
---@field verdict "pass"|"fail"|"inconclusive"
---@field cause? string a key of the explanations in message.lua
---@field argument? integer
---@field row? integer the part of the output; nil for a weighted sum of them all
---@field column? integer the part of the input
---@field analytic? number
---@field numerical? number
---@field error? number
---@field allowed? number
---@field detail? string|number

---@class vernier.gradcheck.Entry
---@field analytic number
---@field estimate vernier.gradcheck.Estimate
---@field limits {rtol: number, atol: number}
---@field signal number the size of a typical derivative for this input; 0 if all are zero
---@field noise fun(): number in the analytic value; slow
---@field mass? number the sum of the magnitudes of the terms, when the derivative is a weighted sum
---@field line? vernier.gradcheck.Line
---@field row? integer in the line
---@field nominal_eps? number

---The size of derivative that a pass must resolve.
---@param typical number
---@param largest number
---@return number
function judge.signal(typical, largest)
  return max(typical, NEGLIGIBLE * largest)
end

---When to stop refining a derivative.
---@param limits {rtol: number, atol: number}
---@return fun(value: number): number
function judge.enough(limits)
  local share = math.min(limits.rtol / 8, 1e-5)
  return function(value) return share * abs(value) end
end

---@param error number
---@param signal number
---@param limits {rtol: number, atol: number}
---@return boolean
function judge.resolves(error, signal, limits)
  return error <= limits.atol + max(derivative.SHARP, limits.rtol) * signal + UNDERFLOW
end

---@param error number
---@param estimate vernier.gradcheck.Estimate
---@return boolean
function judge.resolves_zero(error, estimate)
  return error <= FLAT * math.min(estimate.reach, 1)
end

---Whether an error is small enough that agreement within it means something.
---@param error number
---@param entry vernier.gradcheck.Entry
---@return boolean
local function is_sharp(error, entry)
  local estimate = entry.estimate
  local size = abs(estimate.value)
  local signal = max(entry.signal, size > estimate.error and size or 0)
  if judge.resolves(error, signal, entry.limits) then return true end
  if signal > 0 or not judge.resolves_zero(error, estimate) then return false end
  return entry.analytic == 0 or abs(entry.analytic) <= entry.noise()
end

---Whether the arithmetic is too coarse to convict. A small enough change is lost in any sum near 1, and leaves f flat.
---In a narrow one, errors are also estimated from few steps, and a steep slope overflows.
---@param analytic number
---@param estimate vernier.gradcheck.Estimate
---@param error number
---@param line vernier.gradcheck.Line
---@return boolean
local function is_too_coarse(analytic, estimate, error, line)
  local flat = abs(estimate.value) <= error
  if line.eps <= derivative.NARROW then return flat and abs(analytic) < line.eps ^ 0.6 end
  if abs(analytic) == huge then return abs(estimate.value) + 4 * error > line.largest / 2 end
  local faint = flat or line.position < 64 * line.eps
  local lost = faint and abs(analytic - estimate.value) * estimate.step < 4 * line.eps
  return lost or abs(analytic - estimate.value) < 4 * error
end

---Looks for every innocent reason for a disagreement.
---@param entry vernier.gradcheck.Entry
---@param finding vernier.gradcheck.Finding
---@return vernier.gradcheck.Finding
local function dispute(entry, finding)
  local estimate, line, row = entry.estimate, entry.line, entry.row or 1
  local error = estimate.error + entry.noise()
  local function agrees() return abs(entry.analytic - estimate.value) <= finding.allowed + error end
  if line and not agrees() then
    local second = derivative.again(line, row)
    local apart = abs(second.value - estimate.value)
    if second.error <= 16 * error and apart <= 16 * (error + second.error) then error = error + 2 * apart end
  end
  finding.error = error
  if agrees() then
    if not is_sharp(error, entry) then finding.verdict, finding.cause = "inconclusive", "noise" end
    return finding
  end
  local coarse = line and is_too_coarse(entry.analytic, estimate, error, line)
  if coarse or (line and derivative.jumps(line, row)) then
    finding.verdict, finding.cause = "inconclusive", coarse and "noise" or "kink"
    return finding
  end
  finding.detail = line and derivative.rival(line, row, estimate, entry.nominal_eps or 0, entry.analytic)
  finding.verdict = finding.detail and "inconclusive" or "fail"
  finding.cause = finding.detail and "stairs" or "formula"
  return finding
end

---@param entry vernier.gradcheck.Entry
---@return vernier.gradcheck.Finding
function judge.entry(entry)
  local estimate, limits, line = entry.estimate, entry.limits, entry.line
  local finding = { verdict = "pass", analytic = entry.analytic, numerical = estimate.value, error = estimate.error }
  finding.allowed = limits.atol + limits.rtol * (entry.mass or abs(estimate.value))
  local agrees = abs(entry.analytic - estimate.value) <= finding.allowed + estimate.error -- never with a NaN
  if estimate.error == huge or estimate.kink then
    finding.verdict, finding.cause = "inconclusive", estimate.kink and "kink" or "domain"
  elseif not agrees then
    return dispute(entry, finding)
  elseif not is_sharp(estimate.error, entry) then
    finding.verdict, finding.cause = "inconclusive", line and derivative.jumps(line, entry.row) and "kink" or "noise"
  elseif line and derivative.is_tread(line, entry.row, estimate) then
    finding.detail = derivative.rival(line, entry.row, estimate, 0)
    if finding.detail then finding.verdict, finding.cause = "inconclusive", "stairs" end
  end
  return finding
end

return judge
