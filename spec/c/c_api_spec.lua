local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"

local root = path.abspath(path.dirname(debug.getinfo(1, "S").source:sub(2)) .. "/../..")
local build = path.dirname(path.dirname(arg[-1]))

---Compiles a C file against the library that is under test, runs it, and gives what it printed.
local function run(source)
  local folder <close> = support.folder()
  local program = folder.path .. "/program"
  local command = {
    "cc", "-std=c11", "-Wall", "-Werror", "-pthread", path.join(root, source), "-o", program,
    "-I" .. root .. "/core/include", "-L" .. build .. "/lib", "-lvernier", "-Xlinker", "-rpath=" .. build .. "/lib",
  }
  if utils.readfile(build .. "/CMakeCache.txt"):find "VERNIER_SANITIZE:BOOL=ON" then
    command[#command + 1] = "-fsanitize=address,undefined"
  end
  local ok, _, output, errors = utils.executeex(utils.quote_arg(command) .. " && " .. utils.quote_arg(program))
  assert(ok, output .. errors)
  return output
end

describe("the C API", function()
  it("passes its own checks", function()
    assert.equal("", run "spec/c/api.c")
  end)

  it("runs the example", function()
    assert.equal("1 mismatch, at index 2: expected 6.5, actual 6\n", run "scripts/examples/compare.c")
  end)
end)
