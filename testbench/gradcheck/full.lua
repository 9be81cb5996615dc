-- The check of every entry of the Jacobian, for small inputs and outputs.
local derivative = require "vernier.gradcheck.derivative"
local judge = require "vernier.gradcheck.judge"
local parts = require "vernier.gradcheck.parts"
local rounding = require "vernier.gradcheck.rounding"

---@class vernier.gradcheck.Column
---@field line vernier.gradcheck.Line
---@field estimates vernier.gradcheck.Estimate[]

---@param check vernier.gradcheck.Check
---@param argument integer
---@return vernier.gradcheck.Column[] columns
---@return number signal
local function measure(check, argument)
  local sizes, enough = check.wide.values:abs():totable(), judge.enough(check.limits[argument])
  local columns, magnitudes = {}, {}
  for column = 1, check.points[argument].size do
    local line = check:element_line(argument, column, sizes, function(change) return change:totable() end)
    local estimates = {}
    for row = 1, #sizes do
      local estimate = derivative.estimate(line, row, enough)
      if math.abs(estimate.value) > estimate.error then magnitudes[#magnitudes + 1] = math.abs(estimate.value) end
      estimates[row] = estimate
    end
    columns[column] = { line = line, estimates = estimates }
  end
  table.sort(magnitudes)
  return columns, judge.signal(magnitudes[(#magnitudes + 1) // 2] or 0, magnitudes[#magnitudes] or 0)
end

---@param estimates vernier.gradcheck.Estimate[]
---@param weights number[]
---@return vernier.gradcheck.Estimate
---@return number mass
local function weighted_sum(estimates, weights)
  local sum, mass = { value = 0, error = 0, step = 0, reach = 0 }, 0
  for row, estimate in ipairs(estimates) do
    local term = weights[row] * estimate.value
    sum.value, sum.error, mass = sum.value + term, sum.error + math.abs(weights[row]) * estimate.error,
      mass + math.abs(term)
  end
  return sum, mass
end

---The rows after the Jacobian's own have dense upstreams. They show a backward pass that is not linear in its
---upstream, such as one that ignores it.
---@param check vernier.gradcheck.Check
---@param argument integer
---@param gradient number[][]
---@param weights number[][] the dense upstreams
---@param noise fun(argument: integer, row: integer, column: integer): number
local function check_input(check, argument, gradient, weights, noise)
  local columns, signal = measure(check, argument)
  local limits, nominal_eps, count = check.limits[argument], check.own:nominal_eps(argument), check.wide.values.size
  check.saw_nothing = check.saw_nothing or (signal == 0 and #columns > 0)
  for column, measured in ipairs(columns) do
    local all_passed = true
    for row = 1, #gradient do
      local entry = {
        analytic = gradient[row][column], estimate = measured.estimates[row], limits = limits, signal = signal,
        noise = function() return noise(argument, row, column) end,
      }
      if row <= count then
        entry.line, entry.row, entry.nominal_eps = measured.line, row, nominal_eps
      elseif all_passed then
        entry.estimate, entry.mass = weighted_sum(measured.estimates, weights[row - count])
        entry.limits = { rtol = limits.rtol, atol = 2 * count * limits.atol }
      else
        break
      end
      local finding = judge.entry(entry)
      finding.argument, finding.column, finding.row = argument, column, row <= count and row or nil
      if finding.verdict == "fail" and row > count then finding.cause = "upstream" end
      if finding.verdict == "fail" or row <= count then check:note(finding) end
      all_passed = all_passed and finding.verdict == "pass"
    end
    if check.failure then return end
  end
end

---@param check vernier.gradcheck.Check
return function(check)
  local count, upstreams, weights = check.wide.values.size, {}, {}
  for row = 1, count do
    upstreams[row] = parts.one_hot(count, row)
  end
  for i, upstream in ipairs(check:dense_upstreams()) do
    upstreams[count + i], weights[i] = upstream, upstream:totable()
  end
  local gradients, noise = check.wide:gradients(upstreams), nil
  local function noise_at(argument, row, column)
    noise = noise or rounding.noise(check, upstreams, gradients)
    return noise[argument]:item(row, column)
  end
  for _, argument in ipairs(check.wide.floating) do
    if check.failure then return end
    check_input(check, argument, gradients[argument]:totable(), weights, noise_at)
  end
  local finding = not check.failure and check.wide ~= check.own and rounding.compare(check, upstreams, gradients)
  if finding then
    if finding.row > count then finding.row = nil end
    check:note(finding)
  end
end
