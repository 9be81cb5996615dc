-- Refuses a signature that clearly is not that of the compiled function. What is in doubt passes.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"

---@param dtype vernier.Dtype
---@return string kind as a vernier.CType has it
local function kind_of(dtype)
  local kind = dtypes.by_name[dtype].kind
  return (kind == "real" or kind == "complex") and kind or "integer"
end

---@param dtype vernier.Dtype
---@param element vernier.CType
---@return boolean
local function fits_element(dtype, element)
  local info, kind = dtypes.by_name[dtype], kind_of(dtype)
  if element.kind == "pointer" then return kind == "integer" and info.size == 8 end
  if not element.size or element.kind == "unknown" or element.size == 1 then return true end -- bytes may hold anything
  if element.size == 2 or element.is_unsigned then return info.size == element.size end -- a float's bits, perhaps
  if kind == "integer" or element.kind == "integer" then return kind == element.kind and info.size == element.size end
  return dtypes.by_name[info.part].size == element.size // (element.kind == "complex" and 2 or 1)
end

---@param argument vernier.KernelArgument
---@param declared vernier.CType
---@return boolean
local function fits_parameter(argument, declared)
  if declared.kind == "unknown" or declared.text:find "intptr_t$" then return true end
  if #argument.sides > 0 then return declared.target ~= nil and fits_element(argument.dtype, declared.target) end
  if declared.kind ~= kind_of(argument.dtype) then return false end
  return declared.kind == "integer" or declared.size == dtypes.by_name[argument.dtype].size
end

---A signature may ignore what the function returns.
---@param result vernier.KernelArgument?
---@param declared vernier.CType
---@return boolean
local function fits_result(result, declared)
  if not result or declared.kind == "unknown" then return true end
  return declared.kind == kind_of(result.dtype) and declared.size == dtypes.by_name[result.dtype].size
end

---@param declared vernier.CType
---@param name string
---@return string
local function declaration(declared, name)
  return declared.text .. ((declared.text:find "%*$" or name == "") and "" or " ") .. name
end

---@param signature vernier.Signature
---@param prototype vernier.CPrototype
---@return string?
local function find_difference(signature, prototype)
  local ours, theirs = signature.arguments, prototype.parameters
  if not fits_result(signature.result, prototype.result) then
    return ("the signature returns %s, but the code returns %s"):format(signature.result.dtype, prototype.result.text)
  end
  if #ours ~= #theirs then
    for _, parameter in ipairs(theirs) do -- a struct or a complex number may be given as its members
      if parameter.type.kind == "unknown" or parameter.type.kind == "complex" then return nil end
    end
    return ("the signature has %d parameter%s, but the code has %d"):format(#ours, #ours == 1 and "" or "s", #theirs)
  end
  for i, argument in ipairs(ours) do
    if not fits_parameter(argument, theirs[i].type) then
      return ("parameter %d, %s, is %s of %s in the signature, but %s in the code"):format(i, argument.name,
        #argument.sides > 0 and "an array" or "a scalar", argument.dtype, theirs[i].type.text)
    end
  end
end

---@param signature vernier.Signature
---@param prototype vernier.CPrototype
---@param origin string
return function(signature, prototype, origin)
  local difference = find_difference(signature, prototype)
  if not difference then return end
  local list = {}
  for i, parameter in ipairs(prototype.parameters) do
    list[i] = declaration(parameter.type, parameter.name)
  end
  arguments.raise("type", "the signature does not fit %s: %s\n  signature: %s\n  code:      %s(%s)", origin, difference,
    (signature.text:gsub("%s+", " ")), declaration(prototype.result, signature.name), table.concat(list, ", "))
end
