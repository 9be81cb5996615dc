-- vernier report DIR
local usage = require "vernier.support.usage"

---@param words string[]
---@return integer status
return function(words)
  local parser = usage.parser("report",
    "Merges the shards of a sweep into JUnit XML and one HTML page. A missing or unfinished shard fails.",
    "vernier report results --html sweep.html")
  parser:argument("folder", "what `vernier sweep --out` wrote"):argname "DIR"
  parser:option("--junit", "the XML file (default: DIR/junit.xml)"):argname "FILE"
  parser:option("--html", "the page (default: DIR/report.html)"):argname "FILE"
  local options = usage.parse(parser, words)
  return (require "vernier.results"(options.folder, options))
end
