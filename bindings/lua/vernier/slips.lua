-- Errors for slips that Lua lets through. An unknown name is nil, and nil skips an argument, so
-- vn.zeros({2}, float32) would run a test in float64. A tensor or a report is truthy, so assert(x:lt(0)) would hold.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local report = require "vernier.report"
local tolerance = require "vernier.tolerance"

local vn = core.public
local slips = {}

---What to write in place of a global that is not set.
---@type table<string, string>
local INSTEAD = {
  True = "true", False = "false", None = "nil", inf = "math.huge", nan = "0/0",
  float = '"float32"', double = '"float64"', half = '"float16"', int = '"int32"', long = '"int64"',
  cpu = '"cpu"', cuda = '"cuda"',
}
for _, names in ipairs { dtypes.by_name, tolerance.PRESETS } do
  for name in pairs(names) do
    INSTEAD[name] = ('"%s"'):format(name)
  end
end

-- A name may be left unset on purpose, and then it is asked about between one of these and one of those.
local BEFORE_A_TEST = {
  "%f[%w_]if[%s(]*$", "%f[%w_]elseif[%s(]*$", "%f[%w_]not[%s(]*$", "%f[%w_]while[%s(]*$", "%f[%w_]until[%s(]*$",
  "%f[%w_]type%s*%($", "nil%s*%($", "nil%s*[=~]=%s*$",
}
local AFTER_A_TEST = { "^[%s)]*or%f[^%w_]", "^[%s)]*and%f[^%w_]", "^[%s)]*then%f[^%w_]", "^%s*[=~]=%s*nil%f[^%w_]" }
local LINES_BACK = 2 -- Lua credits the last item of a list to the line of the closing bracket

---The text of chunks that have no file, by the name that they were loaded under.
---@type table<string, string>
slips.sources = {}

---@param source string as debug.getinfo gives it
---@return string?
local function read_source(source)
  if source:find "^=" then return slips.sources[source] end
  if not source:find "^@" then return source end
  local file <close> = io.open(source:sub(2), "rb")
  return file and file:read "a"
end

---@param source string as debug.getinfo gives it
---@return string[]?
function slips.lines_of(source)
  local text, lines = read_source(source), {}
  if not text then return nil end
  for line in (text .. "\n"):gmatch "(.-)\r?\n" do
    lines[#lines + 1] = line
  end
  return lines
end

---A line of Lua with its strings emptied and its comment cut.
---@param line string
---@return string
function slips.without_text(line)
  return (line:gsub('"[^"]*"', '""'):gsub("'[^']*'", '""'):gsub("%-%-.*", ""))
end

---@param text string
---@param patterns string[]
---@return boolean
local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then return true end
  end
  return false
end

---"call" and "value" would use the nil. "test" only asks for it, and "computed" is t[key].
---@alias vernier.NameUse "call"|"value"|"test"|"computed"|"unknown"

---@param line string
---@param name string
---@param is_field boolean
---@return vernier.NameUse?
local function use_in_line(line, name, is_field)
  local code, use = slips.without_text(line) .. " ", nil
  for first, last in code:gmatch("()%f[%w_]" .. name .. "%f[^%w_]()") do
    local before, after = code:sub(1, first - 1), code:sub(last)
    local has_owner = before:find "[^.][.:]$" ~= nil
    if has_owner == is_field and not after:find "^%s*=[^=]" then
      if matches_any(before:gsub("[%w_.]*$", ""), BEFORE_A_TEST) and not after:find "^%s*[({\"]"
        or matches_any(after, AFTER_A_TEST) and not before:find "[=~]=%s*[%w_.]*$" then
        return "test"
      end
      use = after:find "^%s*[({\"]" and "call" or "value"
    end
  end
  return use
end

---The line whose read of a missing name has led here, through `core.entry` and perhaps busted's table of globals.
---@return string? source nil when the reader is not the user's Lua
---@return integer? line
local function reading_line()
  local level = 2
  while debug.getinfo(level, "S").what ~= "C" do level = level + 1 end
  local frame
  repeat
    level = level + 1
    frame = debug.getinfo(level, "Sl")
  until not frame or not frame.source:find "/busted/environment%.lua$"
  if frame and frame.what ~= "C" and not core.is_library(frame.source) then return frame.source, frame.currentline end
end

local uses = {} ---@type table<string, vernier.NameUse>

---How the line that has just read a missing name meant to use it. Lua keeps no such record, so the source is read.
---@param name string
---@param is_field boolean it follows a dot
---@return vernier.NameUse
local function use_of(name, is_field)
  local source, number = reading_line()
  if not source or not number or not name:find "^[%w_]+$" then return "computed" end
  local key = table.concat({ name, number, tostring(is_field), source }, ":")
  if uses[key] then return uses[key] end
  local lines = slips.lines_of(source)
  if not lines then return "unknown" end
  for at = math.min(number, #lines), math.max(number - LINES_BACK, 1), -1 do
    uses[key] = uses[key] or use_in_line(lines[at], name, is_field)
  end
  uses[key] = uses[key] or "computed"
  return uses[key]
end

---Raises an error if reading this global, which is not set, is a slip. It serves as `__index` for a table of globals.
slips.on_missing_global = core.entry("vernier", function(_, name)
  if not INSTEAD[name] then return nil end
  local use = use_of(name, false)
  if use == "value" or use == "unknown" and dtypes.by_name[name] then
    arguments.raise("value", "%s is not defined, and would be taken for nil; write %s", name, INSTEAD[name])
  end
end)

---An `__index` for `vn` or one of its namespaces, which suggests the name that was meant.
---@param path string such as "vn.fft"
---@return function
function slips.on_missing_function(path)
  return core.entry("vernier", function(_, name)
    local use = type(name) == "string" and use_of(name, true)
    if not use or use == "test" or use == "computed" and not dtypes.by_name[name] then return nil end
    local advice = require("vernier.spelling").suggest(name)
    if advice or use == "call" then
      arguments.raise("value", "there is no %s.%s%s", path, name, advice and "; " .. advice or "")
    end
  end)
end

---Refuses the tensors and reports that mean "false". Others pass, so that `assert(tensors.weight)` can ask whether
---there is one.
slips.check_asserted = core.entry("assert", function(value)
  if report.is_report(value) then
    if not value.ok then arguments.raise(value.verdict == "fail" and "value" or "inconclusive", "%s", value) end
  elseif vn.is_tensor(value) and not core.is_placeholder(value) and (value.dtype == "bool" or value.ndim == 0)
    and not vn.all(value) then
    arguments.raise("value", "the tensor is not all true, though Lua takes any tensor for true; "
      .. "write assert(vn.all(x)) or assert(vn.any(x))")
  end
end)

---Guards Lua's globals. A metatable that they have already, as under a strict mode, is left alone.
function slips.install()
  if not getmetatable(_G) then setmetatable(_G, { __index = slips.on_missing_global }) end
  rawset(_G, "assert", core.guard_assert(rawget(_G, "assert")))
end

return slips
