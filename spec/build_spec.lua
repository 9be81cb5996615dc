-- What the build makes, apart from its behaviour.
local host = require "core.api.host"
local stringx = require "pl.stringx"

describe("the built programs and libraries", function()
  it("never look for a library in the working directory", function()
    local files = host.run { "find", host.build .. "/bin", host.build .. "/lib", "-type", "f", "-perm", "-u+x" }
    local entries = 0
    for _, file in ipairs(stringx.splitlines(files)) do
      local paths = host.run({ "env", "LC_ALL=C", "readelf", "-d", file }, "2>&1 || true"):match "path: %[(.-)%]"
      for entry in (paths and paths .. ":" or ""):gmatch "([^:]*):" do
        entries = entries + 1
        assert(entry:find "^/" or entry:find "^%$ORIGIN", ("%s has the run path [%s]"):format(file, paths))
      end
    end
    assert.is_true(entries > 0)
  end)
end)
