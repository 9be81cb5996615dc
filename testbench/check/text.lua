-- A check's report as text.
local kinds = require "vernier.check.kinds"
local tablex = require "pl.tablex"
local words = require "vernier.support.text"

local text = {}

---How the reader would run a finding again, and accept the deviations. That depends on how the check was started.
---@class vernier.CheckWording
---@field again fun(finding: vernier.CheckFinding, seed: integer): string
---@field accept fun(options: string[]): string

---@type vernier.CheckWording
text.FOR_LUA = {
  again = function(finding, seed)
    local field = finding.replay and ("replay = %q"):format(finding.replay) or ("seed = %d"):format(seed)
    return "to run it again, give vn.check " .. field
  end,
  accept = function(options)
    local fields = {}
    for i = 1, #options, 2 do
      fields[#fields + 1] = ("%s = %q"):format(options[i]:sub(3), options[i + 1])
    end
    return table.concat(fields, ", ")
  end,
}

---@param finding vernier.CheckFinding
---@param seed integer
---@param wording vernier.CheckWording
---@return string
function text.finding(finding, seed, wording)
  local kind = kinds.named(finding.kind)
  return ("%s %s: %s%s%s\n  %s\n  %s"):format(finding.class == "fault" and "FAIL" or "DEVIATION", finding.name,
    finding.kind, kind.summary and (" (it differs %s)"):format(kind.summary) or "",
    finding.shared_with and (", as in %s"):format(finding.shared_with) or "",
    finding.message, wording.again(finding, seed))
end

---@param report vernier.CheckReport
---@return string
local function extent(report)
  local line = ("%s on %s%s; %d elements judged"):format(words.counted(report.cases, "case"), report.device,
    report.largest > 0 and (", up to %d elements an operand"):format(report.largest) or "", report.judged)
  if report.unconstrained > 0 then line = ("%s, %d unconstrained"):format(line, report.unconstrained) end
  if report.discarded > 0 then line = ("%s; %d cases discarded"):format(line, report.discarded) end
  return line
end

---@param findings vernier.CheckFinding[]
---@return string text such as "1 fault and 2 deviations"
function text.count(findings)
  local faults = #tablex.filter(findings, kinds.is_fault)
  local deviations = #findings > faults and words.counted(#findings - faults, "deviation")
  return (faults > 0 and words.counted(faults, "fault") or "no fault") .. (deviations and " and " .. deviations or "")
end

---@param report vernier.CheckReport
---@param wording vernier.CheckWording
---@param lines string[] gains the options that accept the deviations, if there are any
local function add_accept(report, wording, lines)
  if report.accept[1] then lines[#lines + 1] = "  to accept the deviations: " .. wording.accept(report.accept) end
end

---@param report vernier.CheckReport of one function
---@param wording vernier.CheckWording
---@param shown? string the message of a finding that has been printed
---@return string
function text.one(report, wording, shown)
  local lines, seed = {}, ("seed %d"):format(report.seed)
  if report.bound == "estimated" then seed = "the bounds are estimates; " .. seed end
  if report.skipped then return ("SKIPPED %s on %s: %s"):format(report.name, report.device, report.skipped) end
  if report.verdict == "inconclusive" then
    lines[1] = ("INCONCLUSIVE %s: %s\n  %s (%s)"):format(report.name, report.message, extent(report), seed)
  elseif report.verdict == "pass" then
    lines[1] = ("PASS %s: %s\n  the worst error used %.0f%% of its allowance (%s)%s"):format(report.name,
      extent(report), 100 * report.max_share, seed, report.message and "\n  " .. report.message or "")
  else
    local list = {}
    for i, finding in ipairs(report.findings) do
      if finding.message ~= shown then lines[#lines + 1] = text.finding(finding, report.seed, wording) end
      list[i] = ("  %-9s  %s%s%s"):format(finding.class, finding.kind,
        finding.shared_with and ", shared with " .. finding.shared_with or "",
        finding.largest_error and "; largest error: " .. finding.largest_error or "")
    end
    lines[#lines + 1] = ("%s has %s, in %s on %s (%s)"):format(report.name, text.count(report.findings),
      words.counted(report.cases, "case"), report.device, seed)
    tablex.insertvalues(lines, list)
  end
  for _, note in ipairs(report.notes) do
    lines[#lines + 1] = "  " .. note
  end
  add_accept(report, wording, lines)
  return table.concat(lines, "\n")
end

---The verdicts of the functions that a name with * stands for.
---@param report vernier.CheckReport
---@param wording vernier.CheckWording
---@return string
function text.overview(report, wording)
  local lines = { ("%s %s: %s on %s%s"):format(report.verdict:upper(), report.name,
    words.counted(#report.functions, "function"), report.device,
    report.verdict == "inconclusive" and "; " .. report.message or "") }
  for i, each in ipairs(report.functions) do
    local found = table.concat(tablex.imap(function(finding) return finding.kind end, each.findings), ", ")
    local verdict = each.skipped and "skipped" or each.verdict == "fail" and not kinds.find_fault(each.findings)
      and "deviates" or each.verdict
    lines[i + 1] = ("  %-12s  %s%s"):format(verdict, each.name, found ~= "" and ": " .. found or "")
  end
  add_accept(report, wording, lines)
  return table.concat(lines, "\n")
end

---@param report vernier.CheckReport
---@return string
function text.report(report)
  if not report.functions then return text.one(report, text.FOR_LUA) end
  local parts = tablex.imap(text.one, report.functions, text.FOR_LUA)
  return table.concat(parts, "\n") .. "\n" .. text.overview(report, text.FOR_LUA)
end

return text
