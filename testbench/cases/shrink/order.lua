-- Which of two cases is simpler: the one with fewer elements, then with fewer choices, then the one
-- whose first differing choice is simpler.
local core = require "vernier.core"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"
local replay = require "vernier.cases.replay"

local order = {}

---@param key number[]
---@param ... number
local function append(key, ...)
  table.move({ ... }, 1, select("#", ...), #key + 1, key)
end

---Whole numbers come first, by size. Then fractions by their digits, infinities and NaN.
---@param key number[]
---@param x number
---@param dtype vernier.Dtype?
local function append_number(key, x, dtype)
  if math.type(x) == "integer" then
    local is_negative = x < 0 and dtype ~= "uint64"
    return append(key, 0, (is_negative and -x or x) ~ math.mininteger, is_negative and 1 or 0)
  end
  local size, sign = math.abs(x), domain.bits(x) >> 63
  if x ~= x then return append(key, 3, (domain.bits(x) ~ domain.bits(replay.QUIET_NAN)) ~ math.mininteger) end
  if size == math.huge then return append(key, 2, sign) end
  if size % 1 == 0 then return append(key, 0, size, sign) end
  local digits = core.format(size, dtypes.by_name[dtype].part):match "^[%d.]+":gsub("%.", ""):match "^0*(.-)0*$"
  append(key, 1, #digits, math.abs(math.log(size * 1.001, 10) // 1 + 1), size, sign)
end

---@param key number[]
---@param entry vernier.Entry
---@param dtype vernier.Dtype?
local function append_entry(key, entry, dtype)
  if entry[2] then append_number(key, entry[2], dtype) end
  append_number(key, entry[1], dtype)
end

---An empty axis counts as 1, so that the others still shrink.
---@param shape integer[]
---@return number
local function room(shape)
  local size = 1.0
  for _, side in ipairs(shape) do
    size = size * math.max(1, math.abs(side))
  end
  return size
end

---@param key number[]
---@param choice vernier.Data
local function append_data(key, choice)
  if choice.entries then
    append(key, 0)
    append_entry(key, choice.fill, choice.dtype)
    append(key, #choice.entries)
    for _, entry in ipairs(choice.entries) do
      append_entry(key, entry, choice.dtype)
    end
    for _, entry in ipairs(choice.entries) do
      append(key, entry.at)
    end
    return
  end
  local length = choice.live and 0 or math.huge
  for i = 1, choice.live and #choice.live or 0, 2 do
    length = length + choice.live[i + 1] - choice.live[i] + 1
  end
  append(key, 1, length)
end

---@param choices vernier.Choice[]
---@return number[] key
function order.key(choices)
  local key = { 0, #choices }
  for _, choice in ipairs(choices) do
    local value = choice.value
    if choice.kind == "data" then
      ---@cast choice vernier.Data
      key[1] = key[1] + room(choice.shape)
      append_data(key, choice)
    elseif type(value) == "table" then
      append(key, choice.kind == "shape" and room(value) or 0, #value)
      for _, item in ipairs(value) do
        key[#key + 1] = item < 0 and 0.5 - item or item -- a stride of -1 is less simple than one of 1
      end
    else
      append_number(key, value, choice.dtype)
    end
  end
  return key
end

---@param a number[]
---@param b number[]
---@return boolean
function order.less(a, b)
  for i = 1, math.min(#a, #b) do
    if a[i] ~= b[i] then return a[i] < b[i] end
  end
  return #a < #b
end

return order
