-- Counts the lines and branches that some calls reached, and says so in words.
local tablex = require "pl.tablex"

local coverage = {}

---@class vernier.Coverage
---@field lines integer with code, in the functions that the kernel can call
---@field lines_reached integer
---@field branches integer two for each condition
---@field branches_reached integer
---@field missed string[] each FILE:LINE
---@field one_way string[] the lines that were reached, but have a condition that went only one way

local MOST_RANGES = 12

---@param a string
---@param b string
---@return boolean
local function is_earlier(a, b)
  local file, line = a:match "^(.*):(%d+)$"
  local other_file, other_line = b:match "^(.*):(%d+)$"
  return file < other_file or file == other_file and tonumber(line) < tonumber(other_line)
end

---@param set table<string, true>
---@return string[]
local function in_order(set)
  local lines = tablex.keys(set)
  table.sort(lines, is_earlier)
  return lines
end

---@param marks table<integer, vernier.Mark>
---@param is_set table<integer, true>
---@return vernier.Coverage
function coverage.count(marks, is_set)
  local lines, branches, missed, one_way, branches_missed = {}, {}, {}, {}, {}
  for byte, mark in pairs(marks) do
    local counted, key = mark.branch and branches or lines, mark.branch or mark.line
    counted[key] = counted[key] or is_set[byte] == true
  end
  for _, mark in pairs(marks) do
    missed[mark.line] = not lines[mark.line] or nil
    if mark.branch and not branches[mark.branch] then
      branches_missed[mark.branch], one_way[mark.line] = true, lines[mark.line] or nil
    end
  end
  local line_count, branch_count = tablex.size(lines), tablex.size(branches)
  return {
    lines = line_count, lines_reached = line_count - tablex.size(missed), branches = branch_count,
    branches_reached = branch_count - tablex.size(branches_missed), missed = in_order(missed),
    one_way = in_order(one_way),
  }
end

---@param lines string[] in order
---@return string text such as "a.c:3-5, 9, b.h:2"
local function as_ranges(lines)
  local ranges, last_file, last_line = {}, nil, nil
  for _, each in ipairs(lines) do
    local file, line = each:match "^(.*):(%d+)$"
    if file == last_file and tonumber(line) == last_line + 1 then
      ranges[#ranges] = ranges[#ranges]:gsub("(%d)%-%d+$", "%1") .. "-" .. line
    else
      ranges[#ranges + 1] = file == last_file and line or each
    end
    last_file, last_line = file, tonumber(line)
  end
  return table.concat(ranges, ", ", 1, math.min(#ranges, MOST_RANGES)) .. (#ranges > MOST_RANGES and ", ..." or "")
end

---@param counts vernier.Coverage
---@return string
function coverage.describe(counts)
  return ("reached %d of %d lines and %d of %d branches%s%s"):format(counts.lines_reached, counts.lines,
    counts.branches_reached, counts.branches, counts.missed[1] and "; missed " .. as_ranges(counts.missed) or "",
    counts.one_way[1] and "; only one way at " .. as_ranges(counts.one_way) or "")
end

return coverage
