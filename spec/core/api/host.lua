-- Building C programs against the library that is under test, and a locale with a decimal comma.
local path = require "pl.path"
local utils = require "pl.utils"

local host = {}

host.root = require("support").ROOT
host.build = path.dirname(path.dirname(arg[-1]))
host.is_sanitized = utils.readfile(host.build .. "/CMakeCache.txt"):find "VERNIER_SANITIZE:BOOL=ON" ~= nil

---Runs a command that is to succeed, and gives what it printed.
---@param words string[]
---@param more? string for the shell, after them
function host.run(words, more)
  local pipe = assert(io.popen(("%s %s 2>&1"):format(utils.quote_arg(words), more or "")))
  local output = pipe:read "a"
  if not pipe:close() then error(("%s failed:\n%s"):format(words[1], output:sub(-3000)), 2) end
  return output
end

---Gives the path of the program, which it puts in the folder.
---@param loads_library? boolean itself, so that it must not be linked
function host.compile(source, folder, more, loads_library)
  local program, lib = folder.path .. "/program", host.build .. "/lib"
  host.run({
    "cc", "-std=c11", "-Wall", "-Werror", "-pthread", source, "-o", program, "-I" .. host.root .. "/core/include",
    "-L" .. lib, loads_library and "-lm" or "-lvernier", "-Xlinker", "-rpath=" .. lib,
    host.is_sanitized and "-fsanitize=address,undefined" or nil,
  }, more)
  return program
end

---The folder for LOCPATH that holds the locale de_DE, or nil if this machine has no source for it.
---It is made once, and kept in the build folder.
function host.comma_locale()
  local folder = host.build .. "/locales"
  if not path.isfile "/usr/share/i18n/locales/de_DE" then return nil end
  if not path.isfile(folder .. "/made") then
    path.mkdir(folder)
    host.run { "localedef", "--no-archive", "-i", "de_DE", "-f", "ISO-8859-1", folder .. "/de_DE" }
    assert(utils.writefile(folder .. "/made", ""))
  end
  return folder
end

return host
