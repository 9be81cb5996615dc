-- The other end of session.py. A batch is a line with the number of its requests, and for each a line
-- "SIZE EXPRESSION" and SIZE bytes of operands. An answer is a line "error MESSAGE", or "tensors COUNT" and for
-- each a line "DTYPE SIZE SIDES..." and its SIZE bytes.
local vn = require "vernier"

local device, operands = arg[1], ""

---@param x vernier.Tensor
---@return vernier.Tensor
local function with_axes_reversed(x)
  local axes = {}
  for axis = 1, x.ndim do
    axes[axis] = -axis
  end
  return x:permute_dims(axes)
end

---Each gives the same elements, stored another way.
---@type table<string, fun(x: vernier.Tensor): vernier.Tensor>
local LAYOUTS = {
  dense = function(x) return x end,
  column_major = function(x) return with_axes_reversed(with_axes_reversed(x):copy()) end,
  backwards = function(x) return x:flip():copy():flip() end,
  spaced = function(x) return vn.stack({ vn.ones_like(x), x }, -1):slice(-1, 2, 2):squeeze(-1) end,
  offset = function(x) return vn.concat { vn.ones({ 1 }, x.dtype, device), x:reshape(-1) }:split { 1, x.size }[2] end,
}

local scope = { vn = vn, device = device, inf = math.huge, nan = 0 / 0, lowest = math.mininteger }

---@param dtype string
---@param shape integer[]
---@param first integer with `last`, its range among the operands' bytes
---@param last integer
---@param layout string
---@return vernier.Tensor
function scope.operand(dtype, shape, first, last, layout)
  return LAYOUTS[layout](vn.frombytes(operands:sub(first, last), dtype, shape, device)):reshape(shape)
end

---@param expression string
---@return string
local function answer(expression)
  local results = { assert(load("return " .. expression, "=case", "t", scope))() }
  local result = results[1]
  local list = vn.is_tensor(result) and results or type(result) == "boolean" and { vn.tensor(result) } or result
  local pieces = { ("tensors %d\n"):format(#list) }
  for _, x in ipairs(list) do
    local bytes = x:tobytes()
    pieces[#pieces + 1] = ("%s %d %s\n"):format(x.dtype, #bytes, table.concat(x.shape, " ")) .. bytes
  end
  return table.concat(pieces)
end

vn.zeros({}, nil, device) -- a device that is not usable ends the run here
for _, op in ipairs(vn.ops()) do
  io.write(op.name, " ")
end
io.write("\n"):flush()

for count in io.lines() do
  local batch = {}
  for i = 1, tonumber(count) do
    local size, expression = io.read():match "^(%d+) (.*)"
    batch[i] = { expression = expression, operands = size == "0" and "" or io.read(tonumber(size)) }
  end
  for _, request in ipairs(batch) do
    operands = request.operands
    local ok, text = pcall(answer, request.expression)
    io.write(ok and text or "error " .. text:gsub("\n", " ") .. "\n"):flush()
  end
end
