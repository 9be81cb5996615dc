-- Finds where a signature clearly is not that of the compiled function. What is in doubt passes.
local dtypes = require "vernier.dtypes"
local marshal = require "vernier.kernel.marshal"

local agreement = {}

---A larger struct is returned through a hidden first parameter.
local LARGEST_IN_REGISTERS = 16

---@param dtype vernier.Dtype
---@return string kind as a vernier.CType has it
local function kind_of(dtype)
  local kind = dtypes.by_name[dtype].kind
  return (kind == "real" or kind == "complex") and kind or "integer"
end

---@param declared vernier.CType
---@return boolean
local function is_opaque(declared)
  return declared.kind == "unknown" or declared.kind == "struct" or declared.kind == "array"
end

---@param declared vernier.CType
---@return vernier.CType element past the sides of an array
local function innermost(declared)
  return declared.element and not declared.is_vector and innermost(declared.element) or declared
end

---@param array vernier.KernelArgument
---@param element vernier.CType
---@return boolean
local function fits_element(array, element)
  element = innermost(element)
  if array.fields then return element.kind ~= "struct" or (element.size or array.element_size) == array.element_size end
  local info, kind = dtypes.by_name[array.dtype], kind_of(array.dtype)
  if element.kind == "pointer" then return kind == "integer" and info.size == 8 end
  if not element.size or is_opaque(element) and not element.dtype or element.size == 1 then return true end
  local is_unsigned = (element.dtype or ""):find "^uint" -- it may hold a float's bits
  if element.size == 2 or is_unsigned then return info.size == element.size end
  local other = element.dtype and kind_of(element.dtype) or element.kind
  if kind == "integer" or other == "integer" then return kind == other and info.size == element.size end
  return dtypes.by_name[info.part].size == element.size // (other == "complex" and 2 or 1)
end

---@param scalar vernier.KernelArgument
---@param declared vernier.CType
---@return boolean
local function fits_scalar(scalar, declared)
  if is_opaque(declared) then return true end
  local is_bits = marshal.goes_as_bits(scalar) and not scalar.is_from_header and not scalar.spelling:find "^_"
  local is_any_width = scalar.name ~= "return" and kind_of(scalar.dtype) == "integer"
  return declared.kind == (is_bits and "integer" or kind_of(scalar.dtype))
    and (is_any_width and declared.dtype ~= nil or declared.size == scalar.element_size)
end

---@param argument vernier.KernelArgument
---@param declared vernier.CType
---@return boolean
local function fits_parameter(argument, declared)
  if argument.passing == "value" then return is_opaque(declared) end -- the compiler checks which
  if argument.passing == "reference" then return fits_element(argument, declared) end
  if declared.text:find "intptr_t$" and #argument.sides > 0 then return true end
  if #argument.sides == 0 then return fits_scalar(argument, declared) end
  return is_opaque(declared) and not declared.is_vector
    or declared.target ~= nil and fits_element(argument, declared.target)
end

---A signature may ignore what the function returns.
---@param result vernier.KernelArgument?
---@param declared vernier.CType
---@return boolean
local function fits_result(result, declared)
  if result and result.passing then return is_opaque(declared) end
  if is_opaque(declared) and (declared.size or 0) > LARGEST_IN_REGISTERS then return false end
  return not result or fits_scalar(result, declared)
end

---@param declared vernier.CType
---@param name string
---@return string
local function declaration(declared, name)
  return declared.text .. ((declared.text:find "%*$" or name == "") and "" or " ") .. name
end

---@param signature vernier.Signature
---@return vernier.KernelArgument[] parameters
---@return vernier.KernelArgument? result
local function as_in_c(signature)
  local first = signature.arguments[1]
  if first and first.passing == "returned" then return { table.unpack(signature.arguments, 2) }, first end
  return signature.arguments, signature.result
end

---@param signature vernier.Signature
---@param prototype vernier.CPrototype
---@param is_counted boolean
---@return string?
local function find_difference(signature, prototype, is_counted)
  local theirs, ours, result = prototype.parameters, as_in_c(signature)
  if not fits_result(result, prototype.result) then
    return ("the signature returns %s, but the code returns %s"):format(
      result and (result.passing and result.spelling or result.dtype) or "void", prototype.result.text)
  end
  if #ours > #theirs or #ours < #theirs and not is_counted then
    for _, parameter in ipairs(theirs) do -- a struct or a complex number may be given as its members
      if #ours > #theirs and (is_opaque(parameter.type) or parameter.type.kind == "complex") then return nil end
    end
    return ("the signature has %d parameter%s, but the code has %d"):format(#ours, #ours == 1 and "" or "s", #theirs)
  end
  for i, argument in ipairs(ours) do
    if not fits_parameter(argument, theirs[i].type) then
      local hint = theirs[i].type.is_vector and "; write the vector's type, or load it in --call"
        or #argument.sides == 0 and theirs[i].type.dtype == argument.dtype and "; write the code's type" or ""
      return ("parameter %d, %s, is %s of %s in the signature, but %s in the code%s"):format(i, argument.name,
        #argument.sides > 0 and "an array" or "a scalar", argument.fields and argument.spelling or argument.dtype,
        theirs[i].type.text, hint)
    end
  end
end

---@param signature vernier.Signature
---@param candidates vernier.CType[] what the name may stand for: several where it is overloaded
---@param is_counted boolean a compiler has accepted the number of arguments, as it may with defaults
---@return string? difference nil if any candidate fits
function agreement.difference(signature, candidates, is_counted)
  local first, prototypes = nil, {}
  for i, candidate in ipairs(candidates) do
    local called = candidate.target or candidate
    if called.kind ~= "function" and called.kind ~= "unknown" then
      return ("%s is data, not a function"):format(signature.name)
    end
    local difference = called.prototype and find_difference(signature, called.prototype, is_counted)
    if not difference then return nil end
    local list = {}
    for k, parameter in ipairs(called.prototype.parameters) do
      list[k] = declaration(parameter.type, parameter.name)
    end
    first = first or difference
    prototypes[i] = ("\n  code:      %s(%s)"):format(declaration(called.prototype.result, signature.name),
      table.concat(list, ", "))
  end
  return first and ("%s\n  signature: %s%s"):format(first, signature.text:gsub("%s+", " "), table.concat(prototypes))
end

---@param argument vernier.KernelArgument
---@param declared vernier.CType
---@return boolean
local function is_same_type(argument, declared)
  if argument.passing == "value" or argument.passing == "returned" then return is_opaque(declared) end
  local element = innermost(#argument.sides > 0 and declared.target or declared)
  if element.dtype == argument.dtype then return true end
  if #argument.sides == 0 then return element.kind == "integer" end
  return element.size == argument.element_size and (argument.fields ~= nil or marshal.goes_as_bits(argument))
end

---Whether a signature that fits needs none of the liberties that a user may take, such as floats for bytes.
---@param signature vernier.Signature
---@param candidates vernier.CType[]
---@return boolean
function agreement.is_exact(signature, candidates)
  for _, candidate in ipairs(candidates) do
    local prototype = (candidate.target or candidate).prototype
    local ours, result = as_in_c(signature)
    local is_exact = prototype and #prototype.parameters >= #ours
      and (not result or is_same_type(result, prototype.result))
    for i, argument in ipairs(ours) do
      is_exact = is_exact and prototype and is_same_type(argument, prototype.parameters[i].type)
    end
    if is_exact then return true end
  end
  return #candidates == 0
end

return agreement
