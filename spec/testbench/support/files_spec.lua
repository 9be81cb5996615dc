local files = require "vernier.support.files"
local support = require "support"
local uv = require "luv"

describe("a file that a command writes", function()
  it("keeps its link and its permissions", function()
    local folder <close> = support.folder { real = "old" }
    assert(uv.fs_symlink("real", folder.path .. "/link") and uv.fs_chmod(folder.path .. "/real", tonumber("640", 8)))
    assert.is_nil(files.write(folder.path .. "/link", "new"))
    assert.same({ "new", tonumber("640", 8) }, { folder:read "real", uv.fs_stat(folder.path .. "/real").mode % 512 })
  end)

  it("stays as it was when there is no room for the new one", function()
    local folder <close> = support.folder { page = "old" }
    local code = ("print(require 'vernier.support.files'.write(%q, ('x'):rep(1e5)))"):format(folder.path .. "/page")
    local _, output = require("vernier.support.process").run {
      "sh", "-c", 'ulimit -f 8; trap "" XFSZ; exec "$@"', "sh", arg[-1], "-e", code,
    }
    assert.matches("cannot write .*page: File too large", output)
    assert.same({ "old", 1 }, { folder:read "page", #require("pl.dir").getfiles(folder.path) })
  end)
end)
