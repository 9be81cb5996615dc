-- What `vernier report` does: merges a folder of results, prints the verdict, and writes the two reports.
local describe = require "vernier.results.describe"
local junit = require "vernier.results.junit"
local lfs = require "lfs"
local merge = require "vernier.results.merge"
local page = require "vernier.results.page"
local results = require "vernier.results.records"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"

local STATUS = { passed = usage.PASSED, failed = usage.FAILED, incomplete = usage.FAILED, unusable = usage.UNUSABLE }

---@param path string
---@param content string
---@return string? problem
local function save(path, content)
  local file, problem = io.open(path, "wb")
  if not file then return problem end
  local _, unwritten = file:write(content)
  local _, unclosed = file:close()
  return (unwritten or unclosed) and ("%s: %s"):format(path, unwritten or unclosed)
end

---The reports are written even for results that cannot be merged, so that none from an earlier run is left to mislead.
---@param folder string
---@param paths? {junit?: string, html?: string}
---@return integer status
---@return vernier.results.Summary?
return function(folder, paths)
  if lfs.attributes(folder, "mode") ~= "directory" then return usage.refuse(folder .. " is not a folder") end
  local listed, files = pcall(results.files, folder)
  if not listed then return usage.refuse(tostring(files)) end
  if #files == 0 then return usage.refuse(folder .. " holds no results; `vernier sweep --out DIR` writes them") end
  local summary = merge(files)
  local status = STATUS[summary.verdict]
  if summary.shards then print(describe.summary(summary)) else usage.refuse(text.plain(summary.problems[1])) end
  for _, output in ipairs {
    { paths and paths.junit or folder .. "/junit.xml", junit },
    { paths and paths.html or folder .. "/report.html", page },
  } do
    local problem = save(output[1], output[2](summary))
    if problem then status = usage.refuse("cannot write " .. problem) else print("wrote " .. output[1]) end
  end
  return status, summary
end
