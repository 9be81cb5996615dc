-- The inputs and outputs of a call, as a finding shows them.
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local faults = require "vernier.kernel.faults"
local tablex = require "pl.tablex"

local message = {}

local MOST_SHOWN = 16
local USUAL_NANS = { ["7e00"] = true, ["7fc0"] = true, ["7fc00000"] = true, ["7ff8000000000000"] = true }

---@param value vernier.Scalar
---@param input vernier.KernelArgument
---@return string text as the kernel sees the value
local function show_scalar(value, input)
  return input.is_index and tostring(value - 1) or core.format(value, input.dtype)
end

---@param x vernier.Tensor
---@param at integer
---@param input vernier.KernelArgument
---@return string text which has the bits of a NaN other than the usual one
local function show_element(x, at, input)
  local element = x:reshape { x.size }[at + 1]
  local value = element:item()
  if value == value or type(value) ~= "number" then return show_scalar(value, input) end
  local digits = element:tobytes():reverse():gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
  return USUAL_NANS[digits] and "nan" or ("nan(0x%s)"):format(digits)
end

---@param x vernier.Tensor
---@param input vernier.KernelArgument
---@param axis integer
---@param at integer
---@return string
local function show_nested(x, input, axis, at)
  if axis > x.ndim then return show_element(x, at, input) end
  local items, side = {}, x.shape[axis]
  for i = 1, side do
    items[i] = show_nested(x, input, axis + 1, at * side + i - 1)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

---The places of the elements that differ from the one at `usual`, unless they are many.
---@param x vernier.Tensor
---@param usual integer
---@return integer[]?
local function find_exceptions(x, usual)
  local bytes, places = x:tobytes(), {}
  local size = #bytes // x.size
  local common = bytes:sub(usual * size + 1, (usual + 1) * size)
  for at = 0, x.size - 1 do
    if bytes:sub(at * size + 1, (at + 1) * size) ~= common then places[#places + 1] = at end
    if #places > MOST_SHOWN // 2 then return nil end
  end
  return places
end

---@param x vernier.Tensor
---@param input vernier.KernelArgument
---@return string
local function show_array(x, input)
  if x.size == 0 then return input.name .. " is empty" end
  if x.size <= MOST_SHOWN then return ("%s = %s"):format(input.name, show_nested(x, input, 1, 0)) end
  local items = {}
  for usual = 0, MOST_SHOWN // 2 do
    local places = find_exceptions(x, usual)
    for i, at in ipairs(places or {}) do
      items[i] = ("%s = %s"):format(faults.element(input.name, x.shape, at), show_element(x, at, input))
    end
    if places then
      return ("%s is all %s%s%s"):format(input.name, show_element(x, usual, input), items[1] and ", except " or "",
        table.concat(items, ", "))
    end
  end
  for at = 0, MOST_SHOWN // 2 - 1 do
    items[at + 1] = show_element(x, at, input)
  end
  return ("%s = {%s, ...} (%d elements)"):format(input.name, table.concat(items, ", "), x.size)
end

---@param signature vernier.Signature
---@param sizes vernier.Sizes
---@return string
function message.sizes(signature, sizes)
  local parts = {}
  for i, size in ipairs(signature.sizes) do
    parts[i] = ("%s = %d"):format(size.name, sizes[size.name])
  end
  return table.concat(parts, ", ")
end

---@param signature vernier.Signature
---@param shown vernier.KernelCase
---@param heading string
---@return string
function message.case(signature, shown, heading)
  local scalars, lines = { signature.sizes[1] and message.sizes(signature, shown.sizes) }, {}
  for i, input in ipairs(signature.inputs) do
    if #input.sides == 0 then
      scalars[#scalars + 1] = ("%s = %s"):format(input.name, show_scalar(shown.inputs[i], input))
    else
      lines[#lines + 1] = "\n    " .. show_array(shown.inputs[i], input)
    end
  end
  for name, other in tablex.sort(shown.alias or {}) do
    scalars[#scalars + 1] = ("%s is %s"):format(name, other)
  end
  return ("%s:%s%s%s"):format(heading, scalars[1] and " " or "", table.concat(scalars, ", "), table.concat(lines))
end

---What a kernel wrote, for a finding that no one element stands for.
---@param signature vernier.Signature
---@param outputs vernier.Tensor[]
---@return string
function message.outputs(signature, outputs)
  local lines = { "\n  outputs:" }
  for i, output in ipairs(signature.outputs) do
    local name = output.name == "return" and "result" or output.name
    lines[i + 1] = show_array(outputs[i], copy(output, { name = name, is_index = false }))
  end
  return table.concat(lines, "\n    ")
end

return message
