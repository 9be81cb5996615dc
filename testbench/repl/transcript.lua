-- The lines of a session, so that an error can quote the one at fault instead of naming a chunk.
local display = require "vernier.repl.display"
local text = require "vernier.support.text"

---@class vernier.repl.Transcript
---@field lines string[]
---@field first integer the line at which the current input starts
---@field is_typed boolean
local Transcript = {}
Transcript.__index = Transcript

local MOST_LEVELS, MOST_LOCATIONS, LONGEST_QUOTE = 200, 8, 200
local LIBRARY = debug.getinfo(1, "S").source:match "^(.*/)repl/"

---@param is_typed boolean
---@return vernier.repl.Transcript
function Transcript.new(is_typed)
  return setmetatable({ lines = {}, first = 1, is_typed = is_typed }, Transcript)
end

---@return string name for the chunk of the next input
function Transcript:begin()
  self.first = #self.lines + 1
  return ("=input %d"):format(self.first)
end

---@param line string or several
function Transcript:add(line)
  for part in (line .. "\n"):gmatch "(.-)\n" do
    table.insert(self.lines, part)
  end
end

---@class vernier.repl.Failure
---@field problem any
---@field locations string[] `chunk:line` of the user's calls, innermost first

---A message handler.
---@param problem any
---@return vernier.repl.Failure
function Transcript:trace(problem) -- luacheck: ignore self
  local locations = {}
  for level = 2, MOST_LEVELS do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    local source = frame.source
    if frame.currentline > 0 and source ~= "=vernier" and source:sub(1, #LIBRARY) ~= LIBRARY
      and not source:find "/luassert/" then
      locations[#locations + 1] = ("%s:%d"):format(frame.short_src, frame.currentline)
    end
  end
  return { problem = problem, locations = locations }
end

---@param location string
---@return integer? line of the session
function Transcript:line_of(location)
  local first, line = location:match "^input (%d+):(%d+)$"
  return first and math.min(tonumber(first) + tonumber(line) - 1, #self.lines) --[[@as integer]]
end

---@param problem any
---@return string message
---@return string? location at which it was raised, if in the session
local function split(problem)
  if type(problem) ~= "string" then return display.values({ problem, n = 1 }, 100) end
  local message, location = problem, nil
  while true do -- a coroutine's error gains a location at each level
    local here, rest = message:match "^(input %d+:%d+): (.*)$"
    if not here then break end
    message, location = rest, here
  end
  if message:sub(1, #LIBRARY + 3) == LIBRARY:sub(2) .. "cli/" then message = message:gsub("^.-%.lua:%d+: ", "") end
  return message, location
end

---The message, and under it the lines that led there. The line just typed goes without saying.
---@param failure vernier.repl.Failure|string|nil a string is from the compiler
---@return string
function Transcript:explain(failure)
  if type(failure) ~= "table" then
    local shift = self.is_typed and 0 or self.first - 1
    local problem = tostring(failure):gsub("at line (%d+)", function(line) return "at line " .. line + shift end)
    failure = { problem = problem, locations = {} }
  end
  local message, origin = split(failure.problem)
  local locations, lines, seen = failure.locations, { message }, {}
  table.insert(locations, 1, origin or locations[1])
  local innermost = locations[1] and self:line_of(locations[1])
  if innermost and not self.is_typed then
    lines[1], seen[innermost] = ("line %d: %s"):format(innermost, message), true
  elseif self.is_typed and self.first == #self.lines then
    seen[self.first] = true
  end
  for _, location in ipairs(locations) do
    local line = self:line_of(location)
    if not seen[line or location] and #lines <= MOST_LOCATIONS and message:sub(1, #location + 1) ~= location .. ":" then
      local quote = line and text.plain(text.clip(self.lines[line]:match "^%s*(.*)", LONGEST_QUOTE))
      lines[#lines + 1] = not line and "  from " .. location
        or self.is_typed and "  in: " .. quote or ("  from line %d: %s"):format(line, quote)
    end
    seen[line or location] = true
  end
  return table.concat(lines, "\n")
end

return Transcript
