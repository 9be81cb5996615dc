-- Passes that make numbers simpler: one at a time, all that are equal, and in pairs.
local search = require "vernier.cases.shrink.search"
local slots = require "vernier.cases.shrink.slots"

local numbers = {}

-- These bound the candidates of one pass: earlier picks that are tried one by one, and in pairs with the next pick,
local SCANNED_PICKS, PAIRED_PICKS, PARTNER_PICKS <const> = 48, 16, 8
-- how many numbers are first set to 1 together, and how many can still be searched thoroughly,
local MANY_VALUES, MOST_SCANNED_VALUES <const> = 8, 32
-- and how many are paired: each with all others if they are few, else with its neighbours.
local MOST_PAIRED, FEW_TO_PAIR, NEIGHBOURS <const> = 64, 12, 2

---@param s vernier.Shrinker
---@param slot vernier.Slot
---@return vernier.Dtype?
local function dtype_of(s, slot)
  return slots.get(s.choices, { slot[1], "dtype" })
end

---Dtypes, layouts and other picks have no order of size, so each earlier one is tried.
---@param s vernier.Shrinker
function numbers.picks(s)
  for i in s:each "pick" do
    local slot, index = { i, "value" }, s.choices[i].value
    local function try(x) return x >= 0 and s:try(slots.set(s.choices, slot, x)) end
    for candidate = 0, math.min(index, SCANNED_PICKS) - 1 do
      if try(candidate) then break end
    end
    if index > SCANNED_PICKS then search.lower(index, try) end
  end
end

---Lowers a pick while the next one changes, as a layout's variant may have to.
---@param s vernier.Shrinker
function numbers.pick_pairs(s)
  for i in s:each "pick" do
    for candidate = 0, PARTNER_PICKS * math.min(s.choices[i].value, PAIRED_PICKS) - 1 do
      local lowered = slots.set(s.choices, { i, "value" }, candidate // PARTNER_PICKS)
      if not s:is(i + 1, "pick") then break end
      if s:try(slots.set(lowered, { i + 1, "value" }, candidate % PARTNER_PICKS)) then break end
    end
  end
end

---@param s vernier.Shrinker
---@param scan? integer
function numbers.values(s, scan)
  local found = slots.find(s.choices, "float data")
  if #found > MANY_VALUES and not scan then -- many elements often shrink to the same value
    local ones = s.choices
    for _, slot in ipairs(found) do
      if slot[2] == "entries" then ones = slots.set(ones, slot, 1) end
    end
    s:try(ones)
  end
  for _, slot in ipairs(found) do
    local before = s.choices
    local x = slots.get(before, slot)
    if type(x) == "number" and (not scan or #found <= MOST_SCANNED_VALUES) then
      search.lower(x, function(y) return s:try(slots.set(before, slot, y)) end, scan, dtype_of(s, slot))
    end
  end
end

---Lowers numbers of the same size together.
---@param s vernier.Shrinker
function numbers.equals(s)
  for _, kinds in ipairs { "pick", "shape integer", "integer float data" } do
    local groups, by_size = {}, {}
    for _, slot in ipairs(slots.find(s.choices, kinds)) do
      local x = slots.get(s.choices, slot)
      local size = x ~= x and "nan" or math.abs(x)
      if not by_size[size] then
        by_size[size] = {}
        groups[#groups + 1] = by_size[size]
      end
      table.insert(by_size[size], slot)
    end
    local before = s.choices
    for _, group in ipairs(groups) do
      local lead = slots.get(before, group[1])
      for _, hint in ipairs(#group < 2 and {} or kinds == "shape integer" and { false, 0 } or { false }) do
        search.lower(lead, function(x)
          local lowered = before
          for _, slot in ipairs(group) do
            local y = (slots.get(before, slot) < 0) == (lead < 0) and x or -x
            lowered = slots.set(lowered, slot, y)
          end
          return s:try(slots.hint(lowered, hint or nil))
        end, nil, dtype_of(s, group[1]))
      end
    end
  end
end

---What the second of two numbers becomes when the first goes from `a` to `x`: they keep their
---difference, their sum or their product, or trade places.
---@type (fun(a: number, b: number, x: number): number)[]
local PARTNERS = {
  function(a, b, x) return b - (a - x) end,
  function(a, b, x) return b + (a - x) end,
  function(a, b, x) return x ~= 0 and -(-(a * b) // x) or b end,
  function(a) return a end,
}

---@param s vernier.Shrinker
---@param first vernier.Slot
---@param second vernier.Slot
local function lower_pair(s, first, second)
  for _, partner in ipairs(PARTNERS) do
    local before = s.choices
    local a, b = slots.get(before, first), slots.get(before, second)
    if type(a) ~= "number" or type(b) ~= "number" or a == 0 then return end
    local function try(x)
      return s:try(slots.set(slots.set(before, first, x), second, partner(a, b, x)))
    end
    local one = math.type(a) == "float" and 1.0 or 1
    if try(one - one) or try(one) or try(b) then return end
    if try(a // 2) or try(a < 0 and a + 1 or a - 1) then search.lower(a, try, nil, dtype_of(s, first)) end
  end
end

---@param s vernier.Shrinker
function numbers.pairs(s)
  local found = {}
  for _, slot in ipairs(slots.find(s.choices, "shape integer float data")) do
    if slot[2] ~= "fill" then found[#found + 1] = slot end
  end
  local reach = #found <= FEW_TO_PAIR and FEW_TO_PAIR or NEIGHBOURS
  for i = 1, math.min(#found, MOST_PAIRED) do
    for k = math.max(1, i - reach), math.min(#found, i + reach) do
      local are_elements = found[k][2] == "entries" and found[i][2] == "entries"
      if k > i or k < i and are_elements then lower_pair(s, found[i], found[k]) end
    end
  end
end

return numbers
