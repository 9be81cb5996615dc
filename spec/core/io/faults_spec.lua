local path = require "pl.path"
local samples = require "core.io.samples"
local support = require "support"
local utils = require "pl.utils"

local build = path.dirname(path.dirname(arg[-1]))

describe("the C API of files", function()
  it("survives each failed allocation and a failed write, with or without O_TMPFILE", function()
    local folder <close> = support.folder()
    local work <close> = support.folder()
    local program = folder.path .. "/faults"
    local command = {
      "cc", "-std=c11", "-Wall", "-Werror", samples.FOLDER .. "/faults.c", "-o", program,
      "-I" .. support.ROOT .. "/core/include",
      "-L" .. build .. "/lib", "-lvernier", "-Xlinker", "-rpath=" .. build .. "/lib",
    }
    if utils.readfile(build .. "/CMakeCache.txt"):find "VERNIER_SANITIZE:BOOL=ON" then
      command[#command + 1] = "-fsanitize=address,undefined"
    end
    local ok, _, output, errors = utils.executeex(
      utils.quote_arg(command) .. " && " .. utils.quote_arg { "env", "-C", work.path, program })
    assert(ok, output .. errors)
  end)
end)
