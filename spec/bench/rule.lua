-- The rule of comparison for real floats, in plain Lua, as the manual states it.
local vn = require "vernier"

local rule = {}

local inf = math.huge

---For each element, how many values of the dtype lie between it and zero, with its sign.
local function ordinals(x)
  local bits = vn.finfo(x.dtype).bits
  local list = x:bitcast("int" .. bits):totable()
  for i, pattern in ipairs(list) do
    if pattern < 0 then list[i] = -(pattern & -1 >> 65 - bits) end
  end
  return list
end

local function steps_between(a, b)
  if (a < 0) ~= (b < 0) and math.abs(a) > math.maxinteger - math.abs(b) then return math.abs(a + 0.0 - b) end
  return math.abs(a - b) + 0.0
end

---@return boolean passes, number abs, number rel, number ulps, number share
local function judge(e, a, steps, limits, atol)
  if e ~= e and a ~= a and limits.nan_equal ~= false then return true, 0, 0, 0, 0 end
  if e == a then
    local differs = limits.signed_zero and 1 / e ~= 1 / a
    return not differs, 0, 0, 0, differs and inf or 0
  end
  if not (math.abs(e) < inf and math.abs(a) < inf) then return false, inf, inf, inf, inf end
  local error, allowed, ulps = math.abs(a - e), atol + (limits.rtol or 0) * math.abs(e), limits.ulps or 0
  local passes = error < allowed or (error == allowed and not limits.strict) or steps <= ulps
  return passes, error, error / math.abs(e), steps, math.min(error / allowed, steps / ulps)
end

---The report's figures for two vectors, with `worst` as a position, and the positions that fail.
function rule.compare(expected, actual, limits)
  local es, as, e_steps, a_steps = expected:totable(), actual:totable(), ordinals(expected), ordinals(actual)
  local atols = vn.is_tensor(limits.atol) and limits.atol:totable()
  local report = { unconstrained = 0, max_abs = 0, max_rel = 0, max_ulps = 0, max_share = 0 }
  local failing, worst = {}, { fails = false, share = 0, abs = 0 }
  for i, e in ipairs(es) do
    local atol = atols and atols[i] or limits.atol or 0
    if atol == inf then
      report.unconstrained = report.unconstrained + 1
    elseif e_steps[i] ~= a_steps[i] or e ~= e or e == 0 then
      local passes, abs, rel, ulps, share = judge(e, as[i], steps_between(e_steps[i], a_steps[i]), limits, atol)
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

return rule
