-- What `vernier report` does: merges a folder of results, prints the verdict, and writes the two reports.
local describe = require "vernier.results.describe"
local files = require "vernier.support.files"
local junit = require "vernier.results.junit"
local lfs = require "lfs"
local merge = require "vernier.results.merge"
local page = require "vernier.results.page"
local records = require "vernier.results.records"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"

local STATUS = { passed = usage.PASSED, failed = usage.FAILED, incomplete = usage.FAILED, unusable = usage.UNUSABLE }

---Whatever happens, no report of an earlier run is left to mislead.
---@param folder string
---@param paths? {junit?: string, html?: string}
---@return integer status
---@return vernier.results.Summary?
return function(folder, paths)
  local outputs = { { kind = "junit", render = junit }, { kind = "html", render = page } }
  for _, output in ipairs(outputs) do
    output.path = paths and paths[output.kind] or folder .. "/" .. records.REPORTS[output.kind]
    files.discard(output.path)
  end
  if lfs.attributes(folder, "mode") ~= "directory" then return usage.refuse(folder .. " is not a folder") end
  local is_listed, shards = pcall(records.files, folder)
  if not is_listed then return usage.refuse(tostring(shards)) end
  if #shards == 0 then return usage.refuse(folder .. " holds no results; `vernier sweep --out DIR` writes them") end
  local summary = merge(shards)
  local status = STATUS[summary.verdict]
  if summary.shards then print(describe.summary(summary)) else usage.refuse(text.plain(summary.problems[1])) end
  for _, output in ipairs(outputs) do
    local problem = files.write(output.path, output.render(summary))
    if problem then status = usage.refuse(problem) else print("wrote " .. output.path) end
  end
  return status, summary
end
