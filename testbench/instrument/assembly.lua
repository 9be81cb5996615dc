-- Adds marks to a compiler's x86-64 assembly: a store of one byte for each line of the user's, and for each way of each
-- conditional jump. A store changes no register and no flag, so it can stand anywhere.
local path = require "pl.path"
local probe_lanes = require "vernier.instrument.lanes"
local source = require "vernier.instrument.source"

local assembly = {}

---@class vernier.Mark
---@field line string FILE:LINE
---@field branch? string names one way of one jump, and is the same for every copy of a function
---@field symbol string in its function, which the linker keeps or drops with that

-- The size of vernier_marks in runtime/tracing.c.
local MOST_MARKS = 1 << 20
local BRANCH = [[
	%s .Lvernier_taken_$N
%s
	jmp .Lvernier_next_$N
.Lvernier_taken_$N:
%s
	jmp %s
.Lvernier_next_$N:]]
---A jump on parity is the half of a comparison of floats that looks for NaN.
local IS_NO_BRANCH = { jmp = true, jmpq = true, jp = true, jnp = true }
---The marks and lanes.lua take the place of these hooks.
local IS_UNUSED = { pc = true, cmpf = true, cmpd = true }

---@class vernier.AssemblyState
---@field marks vernier.Mark[]
---@field names table<string, string> the user's files, by absolute path
---@field files table<string, string> the same by their numbers in this text
---@field functions table<string, true>
---@field symbol? string
---@field name? string of the function
---@field jumps integer so far in the function
---@field stores table<string, string> by line, in the function
---@field line? string nil outside the user's code
---@field is_marked? boolean no instruction needs the store of `line` until another line begins

---@param state vernier.AssemblyState
---@param branch? string
---@return string instruction
local function new_mark(state, branch)
  local marks = state.marks
  if #marks == MOST_MARKS then error("it has more than a million lines and branches", 0) end
  marks[#marks + 1] = { line = state.line, branch = branch, symbol = state.symbol }
  return ("\tmovb $1, vernier_marks+%d(%%rip)"):format(#marks - 1)
end

---@param state vernier.AssemblyState
---@param name string
---@param rest string
local function read_directive(state, name, rest)
  if name == ".loc" then
    local number, line = rest:match "^(%d+)%s+(%d+)"
    state.line = state.files[number] and line ~= "0" and state.files[number] .. ":" .. line or nil
    state.is_marked = false
  elseif name == ".file" and rest:find "^%d" then
    local folder, file = rest:match '"(.-)" "(.*)"'
    file = source.unquote(file or rest:match '"(.*)"')
    state.files[rest:match "^%d+"] = state.names[path.abspath(file, folder and path.abspath(source.unquote(folder)))]
  elseif name == ".type" and rest:find "@function" then
    state.functions[rest:match "^[^,]*"] = true
  end
end

---@param state vernier.AssemblyState
---@param text string
---@param name string
---@param rest string
---@return string?
local function rewrite_instruction(state, text, name, rest)
  if name:find "^call" and IS_UNUSED[rest:match "^__sanitizer_cov_trace_([%w_]*)"] then return "" end
  text = probe_lanes(name, rest) .. text
  if not (state.line and state.symbol) then return text end
  if name:find "^j" and not IS_NO_BRANCH[name] then
    state.jumps = state.jumps + 1
    local jump = ("%s %s %d"):format(state.line, state.name, state.jumps)
    text = BRANCH:gsub("%$N", #state.marks)
      :format(name, new_mark(state, jump .. " not taken"), new_mark(state, jump .. " taken"), rest)
  end
  if state.is_marked then return text end
  state.stores[state.line], state.is_marked = state.stores[state.line] or new_mark(state), true
  return state.stores[state.line] .. "\n" .. text
end

---@param text string
---@param files string[] the user's
---@param marks vernier.Mark[] gains the new ones; a mark's byte is its index less 1
---@return string
function assembly.add_marks(text, files, marks)
  local state, is_inline = { marks = marks, names = {}, files = {}, functions = {}, jumps = 0, stores = {} }, false
  local first, count = #marks, 0
  for _, file in ipairs(files) do
    state.names[path.abspath(file)] = file
  end
  return (text:gsub("[^\n]+", function(line)
    local name, rest = line:match "^%s*(%S*)%s*(.*)"
    if name == "#APP" or name == "#NO_APP" then is_inline = name == "#APP" end
    if name:find "^%." and not name:find ":$" then return read_directive(state, name, rest) end
    if is_inline or name == "" or name:find "^#" then return nil end
    if not name:find ":$" then return rewrite_instruction(state, line, name, rest) end
    if not state.functions[name:sub(1, -2)] then return nil end
    count = count + 1
    state.name, state.line, state.jumps, state.stores = name, nil, 0, {}
    state.symbol = ("vernier_traced_%d_%d"):format(first, count)
    return ("%s\n%s:"):format(line, state.symbol)
  end))
end

---Whether it defines any data that can be written.
---@param text string
---@return boolean
function assembly.has_variables(text)
  for name in text:gmatch "\n%s*%.section%s+([^%s,]*)" do
    if name:find "^%.t?bss" or name:find "^%.t?data" and not name:find "^%.data%.rel%.ro" then return true end
  end
  return (text:find "\n%s*%.l?comm%s" or text:find "\n%s*%.bss%s" or text:find "\n%s*%.data%s") ~= nil
end

return assembly
