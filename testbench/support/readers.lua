-- Readers of option values that several commands share. Each call gives the `read` of a vernier.Option.
local readers = {}

local SECONDS = { [""] = 1, ms = 0.001, s = 1, m = 60, h = 3600, d = 86400 }

---@param option string
---@param low? integer
---@param high? integer
---@return fun(text: string): integer
function readers.integer(option, low, high)
  return function(text)
    local value = math.tointeger(tonumber(text))
    if value and value >= (low or value) and value <= (high or value) then return value end
    local range = high and (" from %d to %d"):format(low, high) or low and (" of %d or more"):format(low) or ""
    error(("%s takes an integer%s, got '%s'"):format(option, range, text), 0)
  end
end

---@param option string
---@param low number
---@param high? number by default any finite number
---@return fun(text: string): number
function readers.number(option, low, high)
  return function(text)
    local value = tonumber(text)
    if value and value >= low and value <= (high or value) and value < math.huge then return value end
    local range = high and ("number from %g to %g"):format(low, high) or ("finite number from %g up"):format(low)
    error(("%s takes a %s, got '%s'"):format(option, range, text), 0)
  end
end

---@param option string
---@return fun(text: string): number seconds
function readers.duration(option)
  return function(text)
    local count, unit = text:match "^(.-)(%a*)$"
    local seconds = tonumber(count) and SECONDS[unit] and tonumber(count) * SECONDS[unit]
    if seconds and seconds > 0 and seconds < math.huge then return seconds end
    error(("%s takes a number above 0 and a unit, as in 500ms, 60s, 5m or 2h; got '%s'"):format(option, text), 0)
  end
end

---@param option string
---@return fun(text: string): string
function readers.path(option)
  return function(text) return text ~= "" and text or error(option .. " takes a path, which must not be empty", 0) end
end

return readers
