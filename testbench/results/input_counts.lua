-- The tensors that a sweep's cases drew, as counts that add up across batches and shards.
local input_counts = {}

---The maps count tensors. `empty` counts the cases with an empty tensor. Discards are left out.
---@class vernier.InputCounts
---@field ranks table<string, integer> keyed by the rank's digits, as JSON has it
---@field dtypes table<string, integer>
---@field layouts table<string, integer>
---@field devices table<string, integer>
---@field empty integer
---@field largest integer the most elements in one tensor

local MAPS = { "ranks", "dtypes", "layouts", "devices" }

---@return vernier.InputCounts
function input_counts.new()
  return { ranks = {}, dtypes = {}, layouts = {}, devices = {}, empty = 0, largest = 0 }
end

---Counts one judged case.
---@param total vernier.InputCounts
---@param tensors string "rank dtype layout device size;" for each of its tensors
function input_counts.count(total, tensors)
  local ranks, dtypes, layouts, devices, empty = total.ranks, total.dtypes, total.layouts, total.devices, 0
  for rank, dtype, layout, device, digits in tensors:gmatch "(%d+) (%S+) (%S+) (%S+) (%d+);" do
    ranks[rank] = (ranks[rank] or 0) + 1
    dtypes[dtype] = (dtypes[dtype] or 0) + 1
    layouts[layout] = (layouts[layout] or 0) + 1
    devices[device] = (devices[device] or 0) + 1
    local size = tonumber(digits) --[[@as integer]]
    if size == 0 then empty = 1 end
    if size > total.largest then total.largest = size end
  end
  total.empty = total.empty + empty
end

---@param total vernier.InputCounts
---@param part vernier.InputCounts
function input_counts.add(total, part)
  for _, map in ipairs(MAPS) do
    for key, count in pairs(part[map]) do
      total[map][key] = (total[map][key] or 0) + count
    end
  end
  total.empty = total.empty + part.empty
  total.largest = math.max(total.largest, part.largest)
end

---@param total vernier.InputCounts
---@return string[] lines none when no tensor was drawn
function input_counts.lines(total)
  local lines = {}
  if not next(total.ranks) then return lines end
  for _, map in ipairs(MAPS) do
    local parts = {}
    for key in pairs(total[map]) do
      parts[#parts + 1] = key
    end
    table.sort(parts, function(a, b) return (tonumber(a) or a) < (tonumber(b) or b) end)
    for i, key in ipairs(parts) do
      parts[i] = ("%s (%d)"):format(key, total[map][key])
    end
    lines[#lines + 1] = ("%s: %s"):format(map, table.concat(parts, ", "))
  end
  lines[#lines + 1] = ("empty cases: %d; largest tensor: %d elements"):format(total.empty, total.largest)
  return lines
end

return input_counts
