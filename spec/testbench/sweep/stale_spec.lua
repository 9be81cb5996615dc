-- Results of code that has since changed must never make a pass.
local path = require "pl.path"
local support = require "support"

local function project(prelude, body, files)
  files["s.lua"] = ([[local vn = require "vernier" %s
    return { name = "s", cases = 4, seed = 1, failures = false,
      generate = function(g) return g:integer(1, 100) end, check = function() return %s == 2 end }
  ]]):format(prelude, body)
  return support.folder(files)
end

local function expect(status, pattern, folder, words)
  local result = support.vernier(require("pl.utils").split(words), { cwd = folder.path })
  assert.equal(status, result.status, result.stdout .. result.stderr)
  assert.matches(pattern, result.stdout .. result.stderr)
end

describe("earlier results of a sweep", function()
  local KERNEL = 'local k = vn.kernel { source = "k.c", signature = "int k(int n)" }'
  local SOURCE = '#include "k.h"\nint k(int n) { return K; }'
  for route, case in pairs {
    ["a module"] = { "", 'require "m"', "m.lua", "return 2" },
    ["a file that it runs"] = { "", 'dofile "m.lua"', "m.lua", "return 2" },
    ["data that it reads as it loads"] = { 'local n = io.open("n"):read "n"', "n", "n", "2" },
    ["data that a case reads"] = { "", 'io.open("n"):read "n"', "n", "2" },
    ["a kernel's header"] = { KERNEL, "vn.tensor(k(0)):item()", "k.h", "#define K 2\n" },
  } do
    it("are neither resumed nor merged after a change to " .. route, function()
      local prelude, body, name, text = table.unpack(case)
      local folder <close> = project(prelude, body, { [name] = text, ["k.c"] = SOURCE })
      expect(0, "passed", folder, "sweep s.lua --out out --shard 2/2")
      folder:write(name, text .. "\n")
      expect(0, "passed", folder, "sweep s.lua --out out --shard 1/2")
      expect(2, "different versions of " .. name, folder, "report out")
      expect(2, "from before " .. name .. " changed", folder, "sweep s.lua --out out --shard 2/2 --resume")
      expect(0, "passed", folder, "sweep s.lua --out out --shard 2/2")
      expect(0, "1 of 1 sweep passed", folder, "report out")
    end)
  end

  it("are merged although each shard's cases wrote a file that they then read", function()
    local folder <close> = project("", 'os.execute "echo 2 $$ >n" and io.open("n"):read "n"', {})
    expect(0, "passed", folder, "sweep s.lua --out out --shard 1/2")
    expect(0, "passed", folder, "sweep s.lua --out out --shard 2/2")
    expect(0, "1 of 1 sweep passed", folder, "report out")
  end)

  it("are set aside unless --resume is given, with their reports and whatever their split", function()
    local folder <close> = project("", 'require "m"', { ["m.lua"] = "return 2" })
    expect(0, "passed", folder, "sweep s.lua --out out --shard 1/2")
    expect(0, "passed", folder, "sweep s.lua --out out")
    expect(0, "passed", folder, "report out")
    local passed = folder:read "out/shard-1-of-1.jsonl"
    folder:write("m.lua", "return 3")
    expect(1, "failed: 4 cases", folder, "sweep s.lua --out out")
    assert.is_false(path.exists(folder.path .. "/out/junit.xml"))
    assert.equal(passed, folder:read "out/shard-1-of-1.jsonl.previous")
  end)

  it("do not pass once the file has stopped loading", function()
    for _, again in ipairs { "sweep s.lua --out out", "sweep s.lua --out out --resume" } do
      local folder <close> = project('local m = require "m"', "m", { ["m.lua"] = "return 2" })
      expect(0, "passed", folder, "sweep s.lua --out out")
      folder:write("m.lua", "error 'broken'")
      expect(2, "broken", folder, again)
      expect(1, "unfinished", folder, "report out")
    end
  end)

  it("leave no report behind when they are gone", function()
    local folder <close> = support.folder { ["out/report.html"] = "passed", ["old.xml"] = "passed" }
    expect(2, "holds no results", folder, "report out --junit old.xml")
    assert.same({}, require("pl.dir").getallfiles(folder.path))
  end)
end)
