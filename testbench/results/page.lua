-- Merged results as one HTML page, with no script and nothing to fetch.
local describe = require "vernier.results.describe"
local plots = require "vernier.results.plots"
local text = require "vernier.support.text"

local escape, count = text.escape, text.count

local MOST_BYTES = 4 * 2 ^ 20 -- past this, sweeps keep their row in the table but get no section

local HEAD = [[
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5a6475; --paper: #fff; --panel: #f4f6f9; --rule: #dbe0e8;
  --mark: #1f5fbf; --passed: #17733b; --failed: #bb2222; --other: #8f5600 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --soft: #9ca7b8; --paper: #14181f; --panel: #1e242e;
  --rule: #333c4a; --mark: #72a9ff; --passed: #5fcf8a; --failed: #ff8080; --other: #f0b552 } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1120px;
  margin: 0 auto; padding: 16px 20px 48px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 8px 0 4px } h2 { font-size: 19px; margin: 0 } h3 { font-size: 15px; margin: 18px 0 6px }
p { margin: 4px 0 } a { color: var(--mark) } .soft, th, figcaption { color: var(--soft) }
section { border-top: 1px solid var(--rule); margin-top: 28px; padding-top: 16px }
.passed { color: var(--passed) } .failed { color: var(--failed) } .incomplete, .unusable { color: var(--other) }
.scroll { overflow-x: auto; margin-top: 16px } table { border-collapse: collapse; width: 100%; overflow-wrap: normal }
th, td { padding: 5px 10px; text-align: right; border-bottom: 1px solid var(--rule) }
th { font-weight: 500 } tr > :nth-child(-n+2) { text-align: left }
td:first-child { overflow-wrap: anywhere; min-width: 9em }
pre { font: 13px/1.4 ui-monospace, monospace; background: var(--panel); padding: 8px 10px; margin: 4px 0 8px;
  white-space: pre-wrap; max-height: 24em; overflow-y: auto; border-radius: 4px }
.command { user-select: all }
.fault, .problem { border-left: 3px solid var(--failed); padding-left: 12px; margin: 14px 0 }
.row { display: grid; gap: 8px 24px; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)) }
.bars { display: grid; grid-template-columns: auto 1fr auto; gap: 2px 8px; align-items: center; align-content: start;
  font-size: 13px } .bars b { grid-column: 1 / -1; font-weight: 500; color: var(--soft) }
.bars i { height: 9px; min-width: 1px; background: var(--mark) } .bars span:nth-of-type(even) { text-align: right }
figure { margin: 8px 0 0; font-size: 13px } svg { width: 100%; max-width: 460px }
text { font-size: 11px; fill: var(--soft); text-anchor: middle } .end { text-anchor: end }
.grid { stroke: var(--rule) } .axis { stroke: var(--soft); fill: none } .good { fill: var(--mark) }
.bad { fill: var(--failed) } .limit { stroke: var(--failed); stroke-dasharray: 4 3 }
</style>]]

---@param share number
---@return string
local function percent(share)
  if share == math.huge then return "&#8734;" end
  return share < 10 and ("%.3g%%"):format(100 * share) or ("%.3g&#215;"):format(share)
end

---@param fault vernier.results.Fault
---@return string
local function fault_block(fault)
  local record = fault.record
  local html = { ('<div class="fault"><p><b>%s</b> <span class="soft">%s</span></p>')
    :format(escape(fault.signature), escape(describe.extent(fault))) }
  local function add(label, value, class)
    if not value or value == "" then return end
    html[#html + 1] = ('<p class="soft">%s</p><pre class="%s">%s</pre>'):format(label, class or "", escape(value))
  end
  if record then
    add("Message", record.message)
    add("Shrunk case", record.counterexample)
    add("Replay", record.command, "command")
    add("Spec", record.spec)
    add("Note", record.note)
  else
    html[#html + 1] = "<p>The run stopped before this failure was shrunk. Resume it to get a replay command.</p>"
  end
  return table.concat(html) .. "</div>"
end

---@param title string
---@param counts table<string, integer>
---@return string
local function bars(title, counts)
  local keys, most, html = {}, 1, {}
  for key, value in pairs(counts) do
    keys[#keys + 1], most = key, math.max(most, value)
  end
  local function padded(key) return (tostring(key):gsub("%d+", function(digits) return ("%20s"):format(digits) end)) end
  table.sort(keys, function(a, b) return padded(a) < padded(b) end)
  for i, key in ipairs(keys) do
    html[i] = ('<span>%s</span><i style="width:%.1f%%"></i><span>%s</span>')
      :format(escape(key), 100 * counts[key] / most, count(counts[key]))
  end
  return ('<div class="bars"><b>%s</b>%s</div>'):format(title, table.concat(html))
end

---@param coverage vernier.InputCounts
---@return string
local function coverage_block(coverage)
  if not next(coverage.ranks) then return '<p class="soft">No tensor was drawn.</p>' end
  return ('<div class="row">%s%s%s%s</div><p class="soft">%s had an empty tensor. The largest had %s.</p>')
    :format(bars("Tensors by rank", coverage.ranks), bars("By dtype", coverage.dtypes),
      bars("By layout", coverage.layouts), bars("By device", coverage.devices),
      text.counted(coverage.empty, "case"), text.counted(coverage.largest, "element"))
end

---@param errors vernier.results.Errors
---@return string
local function errors_block(errors)
  local worst = errors.worst
  if not worst then
    return '<p class="soft">Nothing to plot: <code>check</code> returned no report from <code>vn.compare</code>.</p>'
  end
  return table.concat {
    '<div class="row">', plots.against_size(errors.absolute, "Absolute error against size", "largest absolute error"),
    plots.against_size(errors.ulps, "Error in ULPs against size", "largest error in ULPs"), plots.shares(errors.shares),
    ('</div><p class="soft">%s measured; stronger cells hold more. '
      .. "The worst, case %s with %s, %s.</p>")
      :format(text.counted(errors.count, "case"), escape(worst.case), text.counted(worst.size, "element"),
        worst.share == math.huge and "had an error beyond any share of its tolerance"
          or ("used %s %sits tolerance"):format(percent(worst.share), worst.share < 10 and "of " or "")),
  }
end

---@param sweep vernier.results.Sweep
---@param id integer
---@return string
local function section(sweep, id)
  local html = {
    ('<section id="sweep-%d"><h2>%s</h2><p><b class="%s">%s</b>%s <span class="soft">(%s)</span></p>'):format(id,
      escape(text.clip(sweep.name, 500)), sweep.verdict, sweep.verdict,
      sweep.reason and ": " .. escape(sweep.reason) or "", escape(describe.totals(sweep))),
  }
  for _, fault in ipairs(sweep.faults) do
    html[#html + 1] = fault_block(fault)
  end
  local unlisted = describe.unlisted(sweep)
  html[#html + 1] = unlisted and ("<p>%s.</p>"):format(unlisted)
  html[#html + 1] = "<h3>Coverage</h3>" .. coverage_block(sweep.coverage)
  html[#html + 1] = "<h3>Errors</h3>" .. errors_block(sweep.errors) .. "</section>"
  return table.concat(html, "\n")
end

---@param sweep vernier.results.Sweep
---@param id integer? of its section
---@return string
local function row(sweep, id)
  local name, worst = escape(text.clip(sweep.name, 500)), sweep.errors.worst
  return ("<tr><td>%s</td><td class=%q>%s</td>" .. ("<td>%s</td>"):rep(5) .. "<td>%.1f</td></tr>"):format(
    id and ('<a href="#sweep-%d">%s</a>'):format(id, name) or name, sweep.verdict, sweep.verdict, count(sweep.cases),
    count(sweep.discards), count(sweep.failed), worst and percent(worst.share) or "", escape(sweep.seed), sweep.seconds)
end

---The table and the sections, with what did not pass first.
---@param sweeps vernier.results.Sweep[]
---@return string
local function body(sweeps)
  local rows, sections, bytes = {}, {}, 0
  for _, verdict in ipairs { "failed", "unusable", "incomplete", "passed" } do
    for id, sweep in ipairs(sweeps) do
      if sweep.verdict == verdict then
        local shown = bytes < MOST_BYTES and section(sweep, id) or nil
        sections[#sections + 1], bytes = shown, bytes + #(shown or "")
        rows[#rows + 1] = row(sweep, shown and id)
      end
    end
  end
  return table.concat({
    '<div class="scroll"><table><tr><th>Sweep</th><th>Verdict</th><th>Cases</th><th>Discarded</th><th>Failed</th>'
      .. "<th>Tolerance used</th><th>Seed</th><th>Seconds</th></tr>",
    table.concat(rows, "\n"), "</table></div>",
    #sections < #rows and ("<p>To keep this page small, %s no section. The JUnit file has their failures.</p>")
      :format(#rows - #sections == 1 and "1 sweep has" or count(#rows - #sections) .. " sweeps have") or "",
    table.concat(sections, "\n"),
  }, "\n")
end

---@param summary vernier.results.Summary
---@return string
return function(summary)
  local html = {
    HEAD, ("<title>%s: vernier sweep</title></head><body>"):format(summary.verdict),
    ('<h1>vernier sweep: <span class="%s">%s</span></h1>'):format(summary.verdict, summary.verdict),
    ('<p>%s</p><p class="soft">%s</p>'):format(escape(describe.headline(summary)), escape(summary.file or "")),
  }
  for _, problem in ipairs(summary.problems) do
    html[#html + 1] = ('<p class="problem"><b>%s</b></p>'):format(escape(problem))
  end
  html[#html + 1] = #summary.sweeps > 0 and body(summary.sweeps) or nil
  return table.concat(html, "\n") .. "\n</body></html>\n"
end
