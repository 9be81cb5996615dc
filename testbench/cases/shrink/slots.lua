-- Finding and replacing the numbers inside a list of choices, which is never changed in place.
local copy = require "vernier.cases.copy"

local slots = {}

---The keys that lead from the list of choices to one value.
---@alias vernier.Slot (integer|string)[]

---@param choices vernier.Choice[]
---@param slot vernier.Slot
---@return any value nil when shrinking has removed it
function slots.get(choices, slot)
  local value = choices ---@type any
  for _, key in ipairs(slot) do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  return value
end

---@param holder table
---@param slot vernier.Slot
---@param value any
---@param depth integer
---@return table
local function replace(holder, slot, value, depth)
  local key, changed = slot[depth], copy(holder)
  if depth < #slot then value = replace(holder[key], slot, value, depth + 1) end
  changed[key] = value
  return changed
end

---The choices with one value replaced. A slot that is gone, or now has another type, stays as it is.
---@param choices vernier.Choice[]
---@param slot vernier.Slot
---@param value any
---@return vernier.Choice[]
function slots.set(choices, slot, value)
  local old = slots.get(choices, slot)
  if math.type(old) == "integer" then value = math.tointeger(value) end
  if old == nil or type(old) ~= type(value) then return choices end
  return replace(choices, slot, value, 1)
end

---The choices with a hint for all data on how to follow a change of shape.
---@param choices vernier.Choice[]
---@param hint? string|integer
---@return vernier.Choice[]
function slots.hint(choices, hint)
  local hinted = {}
  for i, choice in ipairs(choices) do
    hinted[i] = hint and choice.kind == "data" and copy(choice, { hint = hint }) or choice
  end
  return hinted
end

---@generic T
---@param list T[]
---@param first integer
---@param count integer
---@return T[] rest a copy without those items
function slots.without(list, first, count)
  return table.move(list, first + count, #list, first, table.move(list, 1, first - 1, 1, {}))
end

---The numbers in choices of some kinds, in order.
---@param choices vernier.Choice[]
---@param kinds string such as "integer shape"
---@return vernier.Slot[]
function slots.find(choices, kinds)
  local found = {}
  for i, choice in ipairs(choices) do
    if kinds:find(choice.kind) then
      local entries = choice.entries ---@diagnostic disable-line: undefined-field
      if type(choice.value) == "number" then found[#found + 1] = { i, "value" } end
      for k = 1, type(choice.value) == "table" and #choice.value or 0 do
        found[#found + 1] = { i, "value", k }
      end
      for part = entries and #slots.get(choice, { "fill" }) or 0, 1, -1 do
        found[#found + 1] = { i, "fill", part }
        for k = #entries, 1, -1 do -- last first, because one that shrinks to the fill disappears
          found[#found + 1] = { i, "entries", k, part }
        end
      end
    end
  end
  return found
end

return slots
