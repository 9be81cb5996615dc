-- Tells whether any variable can reach a tensor's elements. x:transpose()[1] = 0 writes into a copy that nothing
-- holds, so the write would be lost, while `local y = x:transpose(); y[1] = 0` is sound. Lua passes both alike, so
-- glue/writes.c asks here, for the first write to the result of an op.
local core = require "vernier.core"

local vn = core.public

---The search can be long, and a line either writes to temporaries or does not. So one that has been found sound this
---many times is believed.
local TRUSTED_AFTER = 16
local WRITER_LEVEL = 3 -- above this module and the C function that writes
local sound_writes = {} ---@type table<string, integer>

---What the user's running functions can name: their variables, their extra arguments and their upvalues.
---@param add fun(value: any)
local function add_frames(add)
  local is_users = false
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sf")
    if not frame then return end
    is_users = is_users or frame.what ~= "C" and not core.is_library(frame.source)
    for _, step in ipairs(is_users and frame.what ~= "C" and { 1, -1 } or {}) do
      for slot = step, step * math.huge, step do
        local name, value = debug.getlocal(level, slot)
        if not name then break end
        if name ~= "(temporary)" then add(value) end
      end
    end
    if is_users then add(frame.func) end
  end
end

---@param value any
---@param add fun(value: any)
local function add_contents(value, add)
  if type(value) == "table" then
    for key, item in next, value do
      add(key)
      add(item)
    end
    add(debug.getmetatable(value))
  elseif type(value) == "function" then
    for i = 1, debug.getinfo(value, "u").nups do
      add((select(2, debug.getupvalue(value, i))))
    end
  end
end

---Searches breadth first, since the holder is nearly always close.
---@param target vernier.Tensor
---@return boolean
local function is_reachable(target)
  local queue, seen, is_found = {}, {}, false
  local function add(value)
    local kind = type(value)
    if kind == "userdata" then
      is_found = is_found or vn.is_tensor(value) and core.claim(value, target)
    elseif (kind == "table" or kind == "function") and not seen[value] then
      queue[#queue + 1], seen[value] = value, true
    end
  end
  add_frames(add)
  add(debug.getregistry())
  for _, value in ipairs(queue) do
    if is_found then break end
    add_contents(value, add)
  end
  return is_found
end

---@param target vernier.Tensor
---@param is_for_user boolean a function of vernier's is writing on the user's behalf
---@return boolean is_held
return function(target, is_for_user)
  local writer = debug.getinfo(WRITER_LEVEL, "S")
  if not is_for_user and writer and core.is_library(writer.source) then return true end
  local line = core.user_line()
  if not line or sound_writes[line] == TRUSTED_AFTER then return true end
  if not is_reachable(target) then return false end
  sound_writes[line] = (sound_writes[line] or 0) + 1
  return true
end
