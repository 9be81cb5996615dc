-- Every Lua example in the README and the manual runs, and so does every example script.
local dir = require "pl.dir"
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"

local root = path.abspath(path.dirname(debug.getinfo(1, "S").source:sub(2)) .. "/..")
local pages = support.join({ root .. "/README.md" }, dir.getfiles(root .. "/docs", "*.md"))
table.sort(pages)

---The examples of a page as one spec, with each on the lines that it has in the page.
local function as_spec(text)
  local lines, opening = {}, nil
  for line in text:gmatch "(.-)\n" do
    lines[#lines + 1] = opening and line or ""
    if line == "```lua" then
      opening = #lines
    elseif opening and line == "```" then
      local code = "\n" .. table.concat(lines, "\n", opening + 1)
      local wrapper = (code:find "\n *describe%(" or code:find "\n *it%(") and "describe" or "it"
      lines[opening] = ("%s('line %d', function(...) local vn = require 'vernier'"):format(wrapper, opening)
      lines[#lines], opening = "end)", nil
    end
  end
  return table.concat(lines, "\n")
end

describe("the examples in", function()
  for _, page in ipairs(pages) do
    local text = assert(utils.readfile(page))
    if text:find "\n```lua\n" then
      it(path.relpath(page, root), function()
        local folder <close> = support.folder { ["page_spec.lua"] = as_spec(text) }
        local result = support.vernier({ "test", "page_spec.lua" }, { cwd = folder.path })
        assert(result.status == 0, result.stdout .. result.stderr)
      end)
    end
  end

  it("scripts/examples/tour.lua", function()
    local result = support.vernier { "run", root .. "/scripts/examples/tour.lua" }
    assert.equal(0, result.status, result.stderr)
    assert.matches("0 of 60 elements mismatch.*hint: actual is expected scaled by 60.*3.0, 12.0, 27.0", result.stdout)
  end)
end)

describe("the manual", function()
  it("has no broken link, and the README lists every page", function()
    local readme = assert(utils.readfile(root .. "/README.md"))
    for _, page in ipairs(pages) do
      for target in utils.readfile(page):gmatch "%]%(([^)#:]+)[)#]" do
        assert(path.exists(path.join(path.dirname(page), target)), page .. " links to " .. target)
      end
      if not page:find "README" then assert.matches("(docs/" .. path.basename(page) .. ")", readme, 1, true) end
    end
  end)
end)
