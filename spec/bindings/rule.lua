-- The rule of comparison for real and complex floats, in plain Lua, as the manual states it.
local vn = require "vernier"

local rule = {}

local inf = math.huge
rule.PART = { complex64 = "float32", complex128 = "float64" }

---The real parts of a vector in order, and for each how many values of its dtype lie between it and zero.
local function parts_of(x)
  x = x:copy():bitcast(rule.PART[x.dtype] or x.dtype)
  local bits = vn.finfo(x.dtype).bits
  local ordinals = x:bitcast("int" .. bits):totable()
  for i, pattern in ipairs(ordinals) do
    if pattern < 0 then ordinals[i] = -(pattern & -1 >> 65 - bits) end
  end
  return x:totable(), ordinals
end

local function steps_between(a, b)
  if (a < 0) ~= (b < 0) and math.abs(a) > math.maxinteger - math.abs(b) then return math.abs(a + 0.0 - b) end
  return math.abs(a - b) + 0.0
end

local function modulus(re, im)
  local larger = math.max(math.abs(re), math.abs(im))
  local unit = larger > 2 ^ 400 and 2 ^ 600 or larger < 2 ^ -400 and 2 ^ -600 or 1
  re, im = re / unit, im / unit
  return math.sqrt(re * re + im * im) * unit
end

---What `scale_atol` multiplies by: the mean finite size, up to 1.
local function scale_of(parts, width)
  local total, lost, count = 0, 0, 0
  for i = 1, #parts, width do
    local size = modulus(parts[i], width == 2 and parts[i + 1] or 0)
    if size < inf then
      local term = math.min(size, #parts) - lost -- Kahan's sum; a capped term alone brings the mean to 1
      local sum = total + term
      total, lost, count = sum, (sum - total) - term, count + 1
    end
  end
  return math.min(total / math.max(count, 1), 1)
end

---`e` and `a` are pairs of finite parts.
---@return boolean passes, number abs, number rel, number share
local function judge_finite(e, a, steps, limits, atol)
  local unit, error, size = 1, modulus(a[1] - e[1], a[2] - e[2]), modulus(e[1], e[2])
  if error == 0 then return true, 0, 0, 0 end
  if error == inf or size == inf then
    unit, error, size = 4, modulus(a[1] / 4 - e[1] / 4, a[2] / 4 - e[2] / 4), modulus(e[1] / 4, e[2] / 4)
  end
  local allowed, ulps = atol / unit + (limits.rtol or 0) * size, limits.ulps or 0
  local passes = error < allowed or (error == allowed and not limits.strict) or steps <= ulps
  return passes, error * unit, error / size, math.min(error / allowed, steps / ulps)
end

---Parts that are not finite must match outright, and then count as zeros.
---@return boolean passes, number abs, number rel, number ulps, number share
local function judge(e, a, part_steps, limits, atol)
  local steps, zeros_differ = 0, false
  for k = 1, 2 do
    if math.abs(e[k]) < inf and math.abs(a[k]) < inf then
      steps = math.max(steps, part_steps[k])
      zeros_differ = zeros_differ or (limits.signed_zero and e[k] == a[k] and 1 / e[k] ~= 1 / a[k])
    elseif e[k] == a[k] or (e[k] ~= e[k] and a[k] ~= a[k] and limits.nan_equal ~= false) then
      e[k], a[k] = 0, 0
    else
      return false, inf, inf, inf, inf
    end
  end
  local passes, abs, rel, share = judge_finite(e, a, steps, limits, atol)
  return passes and not zeros_differ, abs, rel, steps, zeros_differ and inf or share
end

---The report's figures for two vectors, with `worst` as a position, and the positions that fail.
function rule.compare(expected, actual, limits)
  local es, e_ordinals = parts_of(expected)
  local as, a_ordinals = parts_of(actual)
  local width, atols = rule.PART[expected.dtype] and 2 or 1, vn.is_tensor(limits.atol) and limits.atol:totable()
  local scale = limits.scale_atol and scale_of(es, width) or 1
  local report = { unconstrained = 0, max_abs = 0, max_rel = 0, max_ulps = 0, max_share = 0 }
  local failing, worst = {}, { fails = false, share = 0, abs = 0 }
  local e, a, steps = { 0, 0 }, { 0, 0 }, { 0, 0 }
  for i = 1, #expected do
    local atol, is_plain_match = atols and atols[i] or limits.atol or 0, true
    for k = 1, width do
      local at = (i - 1) * width + k
      e[k], a[k] = es[at], as[at]
      is_plain_match = is_plain_match and e[k] == a[k] and e[k] ~= 0
    end
    if atol == inf then
      report.unconstrained = report.unconstrained + 1
    elseif not is_plain_match then
      for k = 1, width do
        steps[k] = steps_between(e_ordinals[(i - 1) * width + k], a_ordinals[(i - 1) * width + k])
      end
      local passes, abs, rel, ulps, share = judge(e, a, steps, limits, atol * scale)
      if not passes then failing[#failing + 1] = i end
      report.max_abs, report.max_rel = math.max(report.max_abs, abs), math.max(report.max_rel, rel)
      report.max_ulps, report.max_share = math.max(report.max_ulps, ulps), math.max(report.max_share, share)
      local larger = share > worst.share or (share == worst.share and abs > worst.abs)
      if (not passes and not worst.fails) or (passes ~= worst.fails and larger) then
        report.worst, worst = i, { fails = not passes, share = share, abs = abs }
      end
    end
  end
  report.ok, report.mismatches = #failing == 0, #failing
  return report, failing
end

---Asserts that vn.compare, vn.isclose and vn.allclose all follow the rule, and returns the verdict.
function rule.assert_followed(expected, actual, limits, case)
  local wanted, failing = rule.compare(expected, actual, limits)
  local report = vn.compare(expected, actual, limits)
  local function check(holds, what, value)
    if not holds then error(("case %s: %s should be %s in: %s"):format(case, what, value, report), 3) end
  end
  if report.verdict == "inconclusive" then -- inconclusive_spec.lua tests the line between this and a pass
    check(wanted.ok and 2 * wanted.unconstrained > expected.size, "the verdict", "another")
    wanted.ok = false
  end
  for _, field in ipairs { "ok", "mismatches", "unconstrained" } do
    check(wanted[field] == report[field], field, wanted[field])
  end
  for _, field in ipairs { "max_abs", "max_rel", "max_ulps", "max_share" } do
    check(wanted[field] == report[field] or math.abs(report[field] / wanted[field] - 1) < 1e-14, field, wanted[field])
  end
  check(wanted.worst == (report.worst and report.worst[1]), "worst", wanted.worst)
  if report.verdict == "inconclusive" then return false end
  local verdicts = vn.ones(expected.shape, "bool")
  for _, at in ipairs(failing) do
    verdicts[at] = false
  end
  check(verdicts:tobytes() == vn.isclose(expected, actual, limits):tobytes(), "isclose", "false at the mismatches")
  check(wanted.ok == vn.allclose(expected, actual, limits), "allclose", wanted.ok)
  return wanted.ok
end

return rule
