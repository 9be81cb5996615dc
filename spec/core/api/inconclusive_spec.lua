local host = require "core.api.host"
local support = require "support"

describe("vn_compare", function()
  it("is inconclusive under a bound that shows nothing", function()
    local folder <close> = support.folder()
    local printed = host.run { host.compile(host.root .. "/spec/core/api/inconclusive.c", folder) }
    local inconclusive = "inconclusive: 0 of 2 elements were judged[^\n]*\n[^\n]*\n"
    assert.matches("^match\nmatch\n" .. inconclusive:rep(2) .. "$", printed)
  end)
end)
