-- Times rows of work in vernier, has the Python peers time the same rows, and prints both.
local vn = require "vernier"

local harness = {}

---@class bench.Row
---@field name string the same as in the peers' script
---@field run fun(): any
---@field check fun(result: any): boolean whether the result is right

local WARM_UPS, RUNS = 2, 15

---@param text string
---@return string
local function quoted(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

---The median time of a call, making and dropping its result included.
---@param row bench.Row
---@return number seconds
function harness.time(row)
  if not row.check(row.run()) then error(("%s gives a wrong result"):format(row.name), 0) end
  local times = {}
  for run = 1 - WARM_UPS, RUNS do
    local start = vn.clock()
    local result = row.run()
    vn.synchronize()
    if vn.is_tensor(result) then result:free() end
    if run >= 1 then times[run] = vn.clock() - start end
  end
  table.sort(times)
  return times[(RUNS + 1) // 2]
end

---Runs a peers' script under $PYTHON or python3. It prints "peer<TAB>row<TAB>seconds" lines.
---@param script string
---@param ... string|integer its arguments, after the number of warm-ups and of runs
---@return table<string, table<string, number>> seconds by peer, then by row
function harness.peers(script, ...)
  local words = {}
  for i, word in ipairs { os.getenv "PYTHON" or "python3", script, WARM_UPS, RUNS, ... } do
    words[i] = quoted(tostring(word))
  end
  local seconds = {}
  local pipe = assert(io.popen(table.concat(words, " ")))
  for line in pipe:lines() do
    local peer, row, time = line:match "^(.-)\t(.-)\t(.*)$"
    if peer then
      seconds[peer] = seconds[peer] or {}
      seconds[peer][row] = tonumber(time)
    end
  end
  if not pipe:close() then print "The peers' script failed, so some are left out." end
  return seconds
end

---@param seconds number?
---@return string
local function milliseconds(seconds)
  return seconds and ("%.1f"):format(seconds * 1e3) or "-"
end

---Prints a Markdown table of milliseconds, with the faster peer's time over vernier's.
---@param rows bench.Row[]
---@param own table<string, number>
---@param peers table<string, table<string, number>>
---@param names string[] the peers, in the order of their columns
function harness.print(rows, own, peers, names)
  print(("| ms | vernier | %s | faster peer / vernier |"):format(table.concat(names, " | ")))
  print("|---" .. ("|--:"):rep(#names + 2) .. "|")
  for _, row in ipairs(rows) do
    local cells, best = { row.name, milliseconds(own[row.name]) }, math.huge
    for _, name in ipairs(names) do
      local time = peers[name] and peers[name][row.name]
      cells[#cells + 1], best = milliseconds(time), math.min(best, time or math.huge)
    end
    cells[#cells + 1] = best < math.huge and ("%.1f"):format(best / own[row.name]) or "-"
    print(("| %s |"):format(table.concat(cells, " | ")))
  end
  for _, name in ipairs(names) do
    if not peers[name] then print(("%s is not installed, and is left out."):format(name)) end
  end
end

return harness
