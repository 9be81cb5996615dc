-- The kinds of finding, worst first. A fault is wrong under any contract. A deviation is a corner that real libraries
-- often treat in their own way; its row says how classify.lua tells it, and `--allow` takes its name.
local arguments = require "vernier.arguments"
local stringx = require "pl.stringx"

local kinds = {}

---@class vernier.Kind
---@field name string
---@field class "fault"|"deviation"
---@field rank integer
---@field is_absolute? boolean a fault that no corner excuses, not even a side of 0
---@field may_be_alignment? boolean a fault that is the deviation `alignment` if aligned arrays cure it
---@field summary? string a deviation's meaning, after "it differs"
---@field setup? fun(setup: vernier.Setting, facts: vernier.RunnerFacts) how arrays lie when it is allowed
---@field corner? integer the input values that it is about, as corners.lua numbers them
---@field widens? boolean the reference has a wider bound for what it can explain
---@field option? string what accepts it, if not `--allow`

local OVERREAD_BYTES = 64
kinds.OVERREAD_BYTES = OVERREAD_BYTES

local FAULTS = {
  { name = "out-of-bounds write" },
  { name = "changed input" },
  { name = "out-of-bounds access" },
  { name = "out-of-bounds read" },
  { name = "host pointer", is_absolute = true },
  { name = "race", is_absolute = true },
  { name = "divergent barrier", is_absolute = true },
  { name = "warp mask", is_absolute = true },
  { name = "misaligned access", may_be_alignment = true },
  { name = "invalid launch" },
  { name = "crash", may_be_alignment = true },
  { name = "hang" },
  { name = "unwritten output", may_be_alignment = true },
  { name = "uninitialised memory" },
  { name = "leftover state" },
  { name = "varying results" },
  { name = "wrong value", may_be_alignment = true },
  { name = "undefined behaviour", may_be_alignment = true },
}

---Of those that can explain the same error, the weaker allowance comes first.
local DEVIATIONS = {
  { name = "approximate", option = "--within", summary = "by more than the bound, but by under 1% of the terms" },
  { name = "overread", summary = "by reading up to 64 bytes past an array",
    setup = function(setup) setup.pad = OVERREAD_BYTES end },
  { name = "alignment", summary = "on arrays that are not aligned",
    setup = function(setup, facts) setup.align = facts.alignment end },
  { name = "empty", summary = "where a size is 0" },
  { name = "variation", summary = "from run to run, within the bound" },
  { name = "nan", summary = "where an input holds a NaN", corner = 1, widens = true },
  { name = "inf", summary = "where an input holds an infinity", corner = 2, widens = true },
  { name = "ties", summary = "in which of several equal candidates it picks, or how it rounds a half", widens = true },
  { name = "subnormal", summary = "where an input, a step or a result is subnormal", corner = 3, widens = true },
  { name = "extreme", summary = "where an input, a step or a result is huge or tiny", corner = 4, widens = true },
  { name = "zero-sign", summary = "in the sign of a zero" },
}

---@type vernier.Kind[]
kinds.DEVIATIONS = DEVIATIONS

---What a runner says of a call that it cannot finish in time. It is no finding: the case is left out.
kinds.TOO_LARGE = "too large"

local BY_NAME, count = {}, 0
BY_NAME[kinds.TOO_LARGE] = { name = kinds.TOO_LARGE, class = "fault", rank = #FAULTS, is_absolute = true }
for _, list in ipairs { FAULTS, DEVIATIONS } do
  for _, row in ipairs(list) do
    count = count + 1
    BY_NAME[row.name], row.rank, row.class = row, count, list == FAULTS and "fault" or "deviation"
  end
end

---A kind that a runner names and the table lacks is a fault.
---@param name string
---@return vernier.Kind
function kinds.named(name)
  return BY_NAME[name] or { name = name, class = "fault", rank = #FAULTS }
end

---@param finding {kind: string}
---@return boolean
function kinds.is_fault(finding)
  return kinds.named(finding.kind).class == "fault"
end

---@generic T: {kind: string}
---@param findings T[]
---@return T? fault the first
function kinds.find_fault(findings)
  for _, finding in ipairs(findings) do
    if kinds.is_fault(finding) then return finding end
  end
end

---@param given? string|string[]
---@return table<string, true>
function kinds.read_allowed(given)
  local allowed, known = {}, {}
  for _, row in ipairs(DEVIATIONS) do
    known[row.name] = not row.option or nil
  end
  if type(given) == "string" then given = stringx.split(given, ",") end
  for _, item in ipairs(given or {}) do
    local name = stringx.strip(item)
    if not known[name] then
      local row = BY_NAME[name]
      local reason = not row and "no kind of deviation" or row.option and "accepted by " .. row.option or "a fault"
      arguments.raise("value", "cannot allow '%s', which is %s; allow takes %s", name, reason, arguments.names(known))
    end
    allowed[name] = true
  end
  allowed.subnormal = allowed.subnormal or allowed.extreme -- every subnormal value is extreme too
  return allowed
end

return kinds
