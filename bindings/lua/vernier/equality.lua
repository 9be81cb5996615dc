-- Refuses where(x == 0, a, b). Lua gives one boolean for == and ~=, and against a number it does so without asking the
-- tensor. A boolean is a sound operand, so the glue calls this for each, and the caller's source says where it is from.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local slips = require "vernier.slips"

local vn = core.public

local LINES_BACK = 50 -- in which a mask may have been computed

local NAME, NUMBER, EQUALS = "[^%w_.:#]([%a_][%w_]*)", "%-?%.?%d[%w.]*", "%s*[=~]="
local END = "%s*[,;)}]"

---Adds the variables that a line compares with a number. In the call itself, `x == y` counts too.
---@param names string[]
---@param line string
---@param is_the_call boolean
local function add_compared(names, line, is_the_call)
  local code = " " .. slips.without_text(line):gsub("[=~]=", "%0 ") .. ";"
  for _, pattern in ipairs {
    NAME .. EQUALS .. "%s*" .. NUMBER,
    NAME .. ":[%w_]+%b()" .. EQUALS .. "%s*" .. NUMBER,
    "[^%w_]" .. NUMBER .. EQUALS .. "%s*" .. NAME .. END,
    is_the_call and NAME .. EQUALS .. "%s*[%a_][%w_]*" .. END or nil,
  } do
    for name in code:gsub(":item%b()", ".item"):gsub("[=~]=%s*nil%f[^%w_]", ""):gmatch(pattern) do
      names[#names + 1] = name
    end
  end
end

local compared_at = {} ---@type table<string, string[]>

---@param frame debuginfo
---@return string[]
local function compared_before(frame)
  local key = frame.currentline .. frame.source
  if not compared_at[key] then
    local names, lines = {}, slips.lines_of(frame.source) or {}
    for at = math.max(frame.linedefined, frame.currentline - LINES_BACK, 1), math.min(frame.currentline, #lines) do
      add_compared(names, lines[at], at == frame.currentline)
    end
    compared_at[key] = names
  end
  return compared_at[key]
end

---@param level integer of the function in which the name is read, as the caller counts
---@param func function
---@param wanted string
---@return any
local function value_of(level, func, wanted)
  local found = rawget(_G, wanted)
  for i = 1, debug.getinfo(func, "u").nups do
    local name, value = debug.getupvalue(func, i)
    if name == wanted then found = value end
  end
  for slot = 1, math.huge do
    local name, value = debug.getlocal(level + 1, slot)
    if not name then break end
    if name == wanted then found = value end
  end
  return found
end

local CALLER_LEVEL = 3 -- above this function and the op

return function()
  local frame = debug.getinfo(CALLER_LEVEL, "Slf")
  if not frame or frame.what == "C" or core.is_library(frame.source) then return end
  for _, name in ipairs(compared_before(frame)) do
    if vn.is_tensor(value_of(CALLER_LEVEL, frame.func, name)) then
      arguments.raise("type", "== and ~= give one plain boolean for the tensor %s; write %s:eq(y) or %s:ne(y)",
        name, name, name)
    end
  end
end
