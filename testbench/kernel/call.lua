-- kernel(x, ...): checks the arguments, reads the sizes off them, and returns the outputs.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local layout = require "vernier.kernel.layout"
local marshal = require "vernier.kernel.marshal"
local sides = require "vernier.kernel.sides"
local structs = require "vernier.kernel.structs"

local vn = core.public

---@param input vernier.KernelArgument
---@param value any
---@return vernier.Tensor
local function as_input(input, value)
  if core.is_traced(value) then
    arguments.raise("value", "%s is being differentiated, and a kernel has no gradient; give it one with custom_vjp",
      input.name)
  end
  local is_tensor = vn.is_tensor(value)
  if not is_tensor and (type(value) == "string" or type(value) == "function") or value == nil then
    arguments.refuse(value, input.name, #input.sides > 0 and "a tensor" or "a number")
  end
  if not is_tensor and input.dtype:find "int" then
    local plain = vn.tensor(value)
    if plain.dtype == "float64" and plain ~= vn.floor(plain) then
      arguments.raise("type", "%s must be %s, got a fraction", input.name, input.dtype)
    end
  end
  local x = is_tensor and value or vn.tensor(value, input.is_index and "int64" or input.dtype)
  if x.dtype ~= input.dtype and not (input.is_index and x.dtype:find "int") then
    arguments.raise("type", "%s must be %s, got %s", input.name, input.dtype, x.dtype)
  end
  if x.ndim ~= #input.sides then
    arguments.raise("shape", "%s must have rank %d, got shape %s", sides.declaration(input), #input.sides,
      arguments.brackets(x.shape))
  end
  if input.is_index and not core.is_placeholder(x) then
    local from_zero = x:astype "int64" - 1
    if vn.any(from_zero:lt(0)) or vn.any(from_zero:ne(from_zero:astype(input.dtype))) then
      arguments.raise("value", "%s has an index that is below 1, or too large for %s", input.name, input.dtype)
    end
  end
  return x
end

---@param signature vernier.Signature
---@param given? table
---@return vernier.Sizes
local function given_sizes(signature, given)
  local known, is_stride, sizes = {}, {}, {}
  for _, size in ipairs(signature.sizes) do
    known[size.name], is_stride[size.name] = "number", size.is_stride
  end
  for name, value in pairs(arguments.options(given, known)) do
    sizes[name] = math.tointeger(value)
    if not sizes[name] or value < 0 and not is_stride[name] then
      arguments.refuse(value, "the size " .. name, is_stride[name] and "an integer" or "a count")
    end
  end
  return sizes
end

---@param signature vernier.Signature
---@param inputs vernier.Tensor[]
---@param sizes vernier.Sizes gains those that the inputs settle, and the least value of each stride
local function read_sizes(signature, inputs, sizes)
  repeat
    local progress = false
    for i, input in ipairs(signature.inputs) do
      for axis, side in ipairs(input.sides) do
        progress = sides.solve(side, inputs[i].shape[axis], sizes) or progress
      end
    end
  until not progress
  local known = {}
  for _, size in ipairs(signature.sizes) do
    if not sizes[size.name] and not size.is_stride then
      arguments.raise("shape", "the size %s cannot be read off the inputs; give {sizes = {%s = ...}}",
        size.name, size.name)
    end
    if not size.is_stride then known[#known + 1] = ("%s = %d"):format(size.name, sizes[size.name]) end
  end
  for _, stride in ipairs(signature.strides) do
    sizes[stride.name] = sizes[stride.name] or layout.least_stride(signature, stride.name, sizes)
  end
  for i, input in ipairs(signature.inputs) do
    local wanted, got = arguments.brackets((marshal.shape(input, sizes))), arguments.brackets(inputs[i].shape)
    if wanted ~= got then
      arguments.raise("shape", "%s must have shape %s%s, got %s", sides.declaration(input), wanted,
        #known > 0 and (" (%s)"):format(table.concat(known, ", ")) or "", got)
    end
  end
end

---@param signature vernier.Signature
---@param ... any
---@return vernier.Tensor[] inputs
---@return {sizes: table?, timeout: number?, alias: table?} options
local function read_arguments(signature, ...)
  local given, inputs = structs.flatten(signature.inputs, table.pack(...)), {}
  local count, _, names = #signature.inputs, structs.group(signature.inputs, {})
  local last = given[count + 1]
  if given.n < count or given.n > count + 1 or last ~= nil and (type(last) ~= "table" or #last > 0) then
    arguments.raise("type", "it takes %d argument%s (%s), but got %d", #names, #names == 1 and "" or "s",
      table.concat(names, ", "), select("#", ...))
  end
  for i, input in ipairs(signature.inputs) do
    inputs[i] = as_input(input, given[i])
  end
  return inputs, arguments.options(last, { sizes = "table", timeout = "number", alias = "table" })
end

---Arrays are aligned as an allocator would give them, and outputs start as NaN.
---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param options {timeout: number?, alias: table?}
---@return string[] outputs
local function run(kernel, call, options)
  for first, second in pairs(options.alias or {}) do
    if not marshal.can_alias(kernel, call, first, second) then
      arguments.raise("value", "%s cannot be an alias of %s: they must be arrays with the same strides, of which at "
        .. "most one is an output, and hold the same values if both are read", first, second)
    end
  end
  local setting = { place = "start", poison = "nan", alias = options.alias }
  local bytes, fault = kernel.worker:call(call, setting, options.timeout or math.huge)
  if fault then arguments.raise("value", "%s: %s", fault.kind, fault.text) end
  return bytes --[=[@as string[]]=]
end

---@param kernel vernier.Kernel
local function check_callable(kernel)
  if core.is_on_reference() then
    arguments.raise("type", "a kernel cannot be a reference, since it would agree with itself; write the reference in "
      .. "vernier's ops, or compare two kernels with vn.check's `against`")
  elseif kernel.functions then
    arguments.raise("type", "a name with * stands for several functions; call one of the kernel's `functions`")
  end
end

---@param kernel vernier.Kernel
---@param ... any
---@return vernier.Tensor ... or a table of them for an array of structs
return function(kernel, ...)
  check_callable(kernel)
  local signature = kernel.signature
  local inputs, options = read_arguments(signature, ...)
  local sizes = marshal.with_choosers(signature, inputs, given_sizes(signature, options.sizes))
  read_sizes(signature, inputs, sizes)
  local device, has_data, results = nil, true, {}
  for _, x in ipairs(inputs) do
    if x.ndim > 0 and device and x.device ~= device then
      arguments.raise("device", "the inputs are on two devices, %s and %s", device, x.device)
    end
    device, has_data = x.ndim > 0 and x.device or device, has_data and not core.is_placeholder(x)
  end
  local bytes = has_data and run(kernel, marshal.call(kernel, inputs, sizes), options)
  for i, output in ipairs(signature.outputs) do
    local shape = marshal.shape(output, sizes)
    results[i] = bytes and vn.frombytes(bytes[i], output.dtype, shape, device) or vn.placeholder(output.dtype, shape)
    if output.is_index then results[i] = results[i]:astype "int64" + 1 end
  end
  return table.unpack((structs.group(signature.outputs, results)))
end
