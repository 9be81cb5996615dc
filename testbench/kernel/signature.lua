-- Parses a kernel's signature: a C prototype whose arrays have their sides.
local arguments = require "vernier.arguments"
local declaration = require "vernier.kernel.declaration"
local dtypes = require "vernier.dtypes"
local sides = require "vernier.kernel.sides"
local structs = require "vernier.kernel.structs"
local tokenize = require "vernier.kernel.tokens"

---A parameter, the return value, or one field of an array of structs.
---@class vernier.KernelArgument
---@field name string "return" for the return value, and such as "w.d" for a field
---@field dtype vernier.Dtype that of an array of structs is uint8; look at its fields
---@field spelling string its type as the signature has it
---@field role "input"|"output"|"inout"|"scratch"|"size"|"parameter"
---@field sides vernier.Side[] none for a scalar
---@field strides? vernier.Side[] in elements; without them it is dense and row-major
---@field element_size integer bytes
---@field alignment integer bytes: that of the type, or more if it is promised
---@field overread integer bytes past its end that may be read
---@field is_index boolean it counts from 0 in the kernel and from 1 in Lua
---@field is_clobbered? boolean an input that the kernel may destroy
---@field is_host? boolean it stays in host memory when the kernel runs on a device
---@field passing? "value"|"returned"|"decayed"|"reference" of an array that was written without sides: a struct or a
---vector that is passed or returned by value, a typedef of an array, or what a C++ reference lets the kernel write
---@field is_stride? boolean a size that stands only in strides, and so may be negative
---@field is_chooser? boolean a parameter by which sides or strides choose; it goes among the sizes to evaluate them
---@field is_from_header? boolean only a header knows its type
---@field enumerators? {name: string, value: integer}[] of an enum
---@field fields? vernier.KernelArgument[] of an array of structs
---@field owner? vernier.KernelArgument of a field: the array
---@field path? string[] of a field: its name, after those of the structs around it
---@field byte_offsets? integer[] of a field: where each of its bytes lies in the struct, from 1

---In `arrays`, `inputs` and `outputs`, the fields of an array of structs stand in its place.
---@class vernier.Signature
---@field text string
---@field name string
---@field pattern? string the name with * that was written, of which this function is one match
---@field is_global boolean it is marked __global__
---@field result? vernier.KernelArgument
---@field arguments vernier.KernelArgument[] the function's parameters, after a struct or a vector that it returns
---@field arrays vernier.KernelArgument[]
---@field sizes vernier.KernelArgument[] strides among them
---@field strides vernier.KernelArgument[] the sizes that are strides, each after those that its least value depends on
---@field choosers vernier.KernelArgument[]
---@field inputs vernier.KernelArgument[] what a caller gives: arrays and parameters
---@field outputs vernier.KernelArgument[] the return value, then the arrays
---@field mapped? integer a bit for each array whose elements a function of scalars takes one at a time

---What the user's headers and sources say of names. One that they do not define gives nil.
---@class vernier.Names
---@field type fun(spelling: string): vernier.CType?
---@field constant fun(name: string): number?
---@field adds_sizes? boolean a name in a side needs no parameter, since the function is given no sizes

local LONGEST, MOST_ARGUMENTS, PAGE_BYTES = 8192, 64, 4096
local NO_NAMES = { type = function() end, constant = function() end }

---@param tokens vernier.Tokens
---@param declared vernier.Declaration
---@param argument vernier.KernelArgument gains its type
---@param names vernier.Names
---@param is_result boolean
local function resolve_type(tokens, declared, argument, names, is_result)
  local dtype = declared.dtype --[[@as vernier.Dtype?]]
  if not dtype then
    local found = names.type(declared.spelling) or tokens:fail(declared.type_at,
      "'%s' is not a known type; use one of C's, a dtype such as bfloat16, or --include its header", declared.spelling)
    ---@cast found vernier.CType
    argument.is_from_header, argument.enumerators, argument.alignment = true, found.enumerators, found.alignment
    dtype = structs.dtype_of(found, #declared.sides == 0)
    if not dtype and #declared.sides == 0 then
      local is_decayed = found.element and not found.is_vector
      argument.passing = is_result and "returned" or is_decayed and "decayed" or "value"
      argument.is_host = argument.is_host or argument.passing ~= "decayed" or nil
    end
    local is_opaque = declared.marks.scratch and found.size and not argument.passing -- it may hold pointers
    local bytes = is_opaque and { element = { dtype = "uint8" }, count = found.size }
    dtype = dtype or structs.add_sides(argument, found) or bytes and structs.add_sides(argument, bytes) or nil
    if not dtype then
      local problem = structs.add_fields(argument, found)
      if problem then tokens:fail(declared.type_at, "'%s' %s", declared.spelling, problem) end
      dtype, argument.element_size = "uint8", found.size
    end
  end
  local info = dtypes.by_name[dtype]
  argument.dtype, argument.element_size = dtype, argument.element_size or info.size
  argument.alignment = argument.alignment or dtypes.by_name[info.part].size
  if argument.is_index and (argument.fields or not dtype:find "int") then
    tokens:fail(declared.type_at, "an index must have an integer type")
  end
end

---@param tokens vernier.Tokens
---@param declared vernier.Declaration
---@return string
local function role_of(tokens, declared)
  local marks, name, chosen = declared.marks, declared.name, nil
  for _, mark in ipairs { "inout", "scratch", "clobbered" } do
    if marks[mark] and (marks.const or #declared.sides == 0) then
      tokens:fail(declared.at, "%s cannot be %s: only an array that is not const can", name, mark)
    end
    if marks[mark] and chosen then tokens:fail(declared.at, "%s cannot be both %s and %s", name, chosen, mark) end
    chosen = marks[mark] and mark or chosen
  end
  if marks.host and #declared.sides == 0 then tokens:fail(declared.at, "%s cannot be host: only an array can", name) end
  return #declared.sides == 0 and "parameter" or (marks.const or marks.clobbered) and "input" or chosen or "output"
end

---@param name vernier.Token
---@param names vernier.Names
---@return integer?
local function constant_of(name, names)
  if not name.measured then return math.tointeger(names.constant(name.text) or 0.5) end
  return (dtypes.by_name[declaration.known_type(name.measured)] or names.type(name.measured) or {}).size
end

---Leaves only the sizes among a side's names. Gives each constant its value, and each scalar its role.
---@param tokens vernier.Tokens
---@param side vernier.Side
---@param by_name table<string, vernier.KernelArgument>
---@param names vernier.Names
---@param is_stride boolean
local function resolve_side(tokens, side, by_name, names, is_stride)
  for _, name in ipairs(side.names) do
    local scalar = by_name[name.text]
    if not scalar then
      name.constant = constant_of(name, names) or tokens:fail(name.at,
        "%s is not a parameter, nor an integer constant of a header; write a number for a fixed side", name.text)
    elseif #scalar.sides > 0 or scalar.is_index
      or not (scalar.dtype:find "int" or scalar.dtype == "bool" and name.is_condition) then
      tokens:fail(name.at, "%s cannot be a size: it is not a plain integer", name.text)
    elseif name.is_condition then
      scalar.is_chooser = scalar.role == "parameter" or nil
    else
      scalar.is_stride = is_stride and (scalar.role == "parameter" or scalar.is_stride) or nil
      scalar.role, scalar.is_chooser = "size", nil
    end
  end
end

---@param side vernier.Side
---@param by_name table<string, vernier.KernelArgument>
local function keep_sizes(side, by_name)
  local kept = {}
  for _, name in ipairs(side.names) do
    if by_name[name.text] and by_name[name.text].role == "size" then kept[#kept + 1] = name end
  end
  side.names, side.name = kept, kept[1] and side.name
end

---@param tokens vernier.Tokens
---@param declared vernier.Declaration
---@param promise "aligned"|"overread"
---@param names vernier.Names
---@return integer bytes
local function promised_bytes(tokens, declared, promise, names)
  local side = (declared.promises[promise] or {})[1]
  if not side then return 0 end
  for _, name in ipairs(side.names) do
    name.constant = constant_of(name, names)
  end
  local bytes = side.value {}
  local least, wanted = 0, "bytes from 0"
  if promise == "aligned" then least, wanted = 1, "a power of two of bytes from 1" end
  if not bytes or bytes < least or bytes > PAGE_BYTES or promise == "aligned" and bytes & bytes - 1 ~= 0 then
    tokens:fail(declared.at, "%s(%s) of %s must be %s to %d, as in %s(32)", promise, side.text, declared.name, wanted,
      PAGE_BYTES, promise)
  end
  return bytes --[[@as integer]]
end

---@param tokens vernier.Tokens
---@param declared vernier.Declaration
---@param is_result boolean
---@param names vernier.Names
---@return vernier.KernelArgument
local function new_argument(tokens, declared, is_result, names)
  local marks = declared.marks
  local argument = {
    name = declared.name, spelling = declared.spelling, sides = declared.sides,
    strides = declared.promises.strides, overread = promised_bytes(tokens, declared, "overread", names),
    is_index = marks.index == true, is_clobbered = marks.clobbered, is_host = marks.host,
  }
  if marks["&"] and not marks.const and not is_result then
    argument.passing, declared.sides[1] = "reference", sides.fixed(1)
  end
  resolve_type(tokens, declared, argument, names, is_result)
  argument.role = is_result and "output" or argument.passing == "value" and "input" or role_of(tokens, declared)
  for _, field in ipairs(argument.fields or {}) do
    field.role = argument.role
  end
  argument.alignment = math.max(argument.alignment, promised_bytes(tokens, declared, "aligned", names))
  return argument
end

---@param tokens vernier.Tokens
---@param list vernier.Declaration[]
---@param names vernier.Names
---@return vernier.KernelArgument[]
---@return table<string, vernier.KernelArgument> by_name
local function resolve_parameters(tokens, list, names)
  local resolved, by_name, all_sides = {}, {}, {}
  for i, declared in ipairs(list) do
    if by_name[declared.name] then tokens:fail(declared.at, "there are two parameters named %s", declared.name) end
    resolved[i] = new_argument(tokens, declared, false, names)
    by_name[declared.name] = resolved[i]
  end
  for _, argument in ipairs(resolved) do
    for _, side_list in ipairs { argument.sides, argument.strides } do
      for _, side in ipairs(side_list) do
        resolve_side(tokens, side, by_name, names, side_list == argument.strides)
        all_sides[#all_sides + 1] = side
      end
    end
  end
  for _, side in ipairs(all_sides) do
    keep_sizes(side, by_name)
  end
  return resolved, by_name
end

---From the inner axes outward: the last first, unless the first has a stride of 1.
---@param signature vernier.Signature
---@param by_name table<string, vernier.KernelArgument>
local function order_strides(signature, by_name)
  local seen = {}
  for _, argument in ipairs(signature.arguments) do
    local strides = argument.strides or {}
    for i = 1, #strides do
      for _, name in ipairs(strides[strides[1].text == "1" and i or #strides + 1 - i].names) do
        local size = by_name[name.text]
        if size.is_stride and not seen[size] then table.insert(signature.strides, size) end
        seen[size] = true
      end
    end
  end
end

---@param signature vernier.Signature
local function sort_by_role(signature)
  for _, parameter in ipairs(signature.arguments) do
    local role = parameter.role
    if role == "size" then table.insert(signature.sizes, parameter) end
    if parameter.is_chooser then table.insert(signature.choosers, parameter) end
    for _, argument in ipairs(parameter.fields or { parameter }) do
      if #argument.sides > 0 then table.insert(signature.arrays, argument) end
      if role == "input" or role == "inout" or role == "parameter" then table.insert(signature.inputs, argument) end
      if role == "output" or role == "inout" then table.insert(signature.outputs, argument) end
    end
  end
end

---@param tokens vernier.Tokens
---@return vernier.Declaration[]
local function parse_parameters(tokens)
  tokens:expect "("
  local list = {}
  if tokens:peek().text == "void" and tokens:peek(1).text == ")" then tokens:take() end
  if not tokens:accept ")" then
    repeat
      if #list == MOST_ARGUMENTS then tokens:fail(tokens:peek().at, "a kernel has at most %d parameters", #list) end
      list[#list + 1] = declaration.parse_parameter(tokens)
    until not tokens:accept ","
    tokens:expect(")", "',' or ')'")
  end
  tokens:accept "noexcept"
  tokens:accept ";"
  if tokens:peek().kind ~= "end" then tokens:unexpected "the end" end
  return list
end

---@param list vernier.Declaration[] gains a size for each name in a side or a stride that it lacks
local function add_missing_sizes(list)
  local is_declared = {}
  for _, declared in ipairs(list) do
    is_declared[declared.name] = true
  end
  for _, declared in ipairs(list) do
    for _, side_list in ipairs { declared.sides, declared.promises.strides } do
      for _, side in ipairs(side_list) do
        for _, name in ipairs(side.names) do
          local is_new = not is_declared[name.text] and not name.measured
          list[#list + 1] = is_new and declaration.parse_parameter(tokenize("long " .. name.text)) or nil
          is_declared[name.text] = true
        end
      end
    end
  end
end

---@param text string
---@param names? vernier.Names
---@return vernier.Signature
return function(text, names)
  if #text > LONGEST then arguments.raise("value", "a signature has at most %d characters", LONGEST) end
  names = names or NO_NAMES
  local tokens = tokenize(text)
  local head = declaration.parse_head(tokens)
  local parameters = parse_parameters(tokens)
  if names.adds_sizes then add_missing_sizes(parameters) end
  local list, by_name = resolve_parameters(tokens, parameters, names)
  local name = head.name
  head.name = "result"
  local result = head.dtype ~= "void" and new_argument(tokens, head, true, names) or nil
  if result and result.passing then
    if by_name.result then tokens:fail(head.at, "what this returns is named result, so a parameter cannot be") end
    table.insert(list, 1, result)
    result = nil
  end
  if result then result.name = "return" end
  local signature = {
    text = text, name = name, is_global = head.marks.__global__ == true, result = result, arguments = list,
    arrays = {}, sizes = {}, strides = {}, choosers = {}, inputs = {}, outputs = { result },
  }
  sort_by_role(signature)
  order_strides(signature, by_name)
  if #signature.outputs == 0 then
    tokens:fail(head.at, "%s has no output: it needs a return value, or an array that is not const", name)
  end
  return signature
end
