-- Writes a failing call as a C or C++ file that shows the failure without vernier, to attach to a bug report.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local entries = require "vernier.kernel.native.entries"
local join = require "vernier.support.join"
local path = require "pl.path"
local request = require "vernier.kernel.request"
local utils = require "pl.utils"

local vn = core.public

---@class vernier.Failure
---@field message? string for the comment at the top
---@field expected? (vernier.Tensor|false)[] for each of the signature's outputs; without, only faults of memory show
---@field bounds? (vernier.Tensor|false)[] the error that each element may have
---@field signed_zeros? boolean a zero of the other sign is wrong
---@field earlier? vernier.KernelCall[] made first, for the state that they leave
---@field file? string the name under which it will be saved

local MOST_BYTES, ITEMS_PER_LINE = 4 << 20, 8
local SUPPORT = path.join(path.dirname(debug.getinfo(1, "S").source:sub(2)), "standalone.inc")

---How the support code reads an element, by dtype. Any other is compared by its bits.
local READERS = { float16 = "'h'", bfloat16 = "'b'", float32 = "'f'", float64 = "'d'" }
local INTEGER_FORMATS = { signed = "i%d", unsigned = "I%d", bool = "I%d" }

---@param value number
---@param suffix "f"|"" for float or double
---@return string
local function real_literal(value, suffix)
  if value ~= value then return ('__builtin_nan%s("")'):format(suffix) end
  if math.abs(value) == math.huge then return ("%s__builtin_inf%s()"):format(value < 0 and "-" or "", suffix) end
  return (suffix == "f" and "%.9g" or "%.17g"):format(value):gsub("^%-?%d+$", "%0.0") .. suffix
end

---@param name string
---@param dtype vernier.Dtype
---@param bytes string
---@return string definition of an array that has these bytes, as numbers that people can read
local function table_of(name, dtype, bytes)
  local info, items = dtypes.by_name[dtypes.by_name[dtype].part], {}
  local is_real = info.kind == "real" and info.size >= 4
  local format = is_real and (info.size == 4 and "f" or "d") or (INTEGER_FORMATS[info.kind] or "I%d"):format(info.size)
  for i = 1, #bytes // info.size do
    local value = format:unpack(bytes, (i - 1) * info.size + 1)
    local text = is_real and real_literal(value, info.size == 4 and "f" or "")
      or value == math.mininteger and info.kind == "signed" and "INT64_MIN"
      or (info.kind == "signed" and "%d" or info.size < 8 and info.kind ~= "real" and "%d" or "0x%x"):format(value)
    items[i] = (i % ITEMS_PER_LINE == 1 and i > 1 and "\n        " or i > 1 and " " or "") .. text
  end
  local element = is_real and (info.size == 4 and "float" or "double")
    or ("%sint%d_t"):format(info.kind == "signed" and "" or "u", 8 * info.size)
  return ("    static const %s %s[] = {%s};"):format(element, name, #items > 0 and table.concat(items, ",") or "0")
end

---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param language string
---@param lines string[] gains a variable for each argument
local function add_arguments(kernel, call, setting, language, lines)
  local list, placements = kernel.signature.arguments, request.placements(kernel, call, setting)
  for i, argument in ipairs(list) do
    local name, p = argument.name, placements[i]
    if call.bytes[name] then lines[#lines + 1] = table_of(name .. "_data", argument.dtype, call.bytes[name]) end
    if p then
      lines[#lines + 1] = ('    repro_array %s_array = {"%s", %d, %d, {%s}, {%s}};'):format(name, name,
        argument.element_size, #argument.sides, table.concat(call.shapes[name], ", "),
        table.concat(call.strides[name], ", "))
    else
      local type_name = entries.passed_type(argument, language)
      lines[#lines + 1] = ("    %s %s_value;\n    memcpy(&%s_value, %s_data, sizeof %s_value);"):format(
        type_name, name, name, name, name)
    end
    if p and p.owner == i then
      lines[#lines + 1] = ("    repro_place(&%s_array, %d, %d, %d, %d, 0x%xULL, %s, %d);"):format(name, p.span,
        p.offset, p.alignment, p.padding, p.poison, call.bytes[name] and name .. "_data" or "NULL",
        setting.protect and not p.may_change and 1 or 0)
    end
  end
  for i, argument in ipairs(list) do
    local owner = placements[i] and list[placements[i].owner]
    if owner and owner ~= argument then
      lines[#lines + 1] = ("    repro_alias(&%s_array, &%s_array);"):format(argument.name, owner.name)
    end
  end
end

---@param signature vernier.Signature
---@param recipe vernier.BuildRecipe
---@return string statement that calls the function
local function call_statement(signature, recipe)
  local list, mapped, values = signature.arguments, signature.mapped, {}
  local function element(argument)
    return ("((%s *)%s_array.start)[repro_i]"):format(entries.passed_type(argument, recipe.language), argument.name)
  end
  for i = 1, #list - (mapped and 2 or 0) do
    values[i] = mapped and mapped >> i - 1 & 1 == 1 and element(list[i])
      or #list[i].sides > 0 and ("(void *)%s_array.start"):format(list[i].name) or list[i].name .. "_value"
  end
  local call = ("%s(%s);"):format(recipe.callee, table.concat(values, ", "))
  if mapped then
    return ("    for (long repro_i = 0; repro_i < count__value; repro_i++) %s = %s")
      :format(element(list[#list - 1]), call)
  elseif signature.result then
    return ('    %s return_value = %s\n'
      .. '    repro_array return_array = {"the result", %d, 0, {0}, {0}, (char *)&return_value};')
      :format(entries.passed_type(signature.result, recipe.language), call, signature.result.element_size)
  end
  return "    " .. call
end

---@param output vernier.KernelArgument
---@param expected vernier.Tensor
---@param bound vernier.Tensor|false|nil
---@param signed_zeros? boolean
---@param lines string[]
local function add_comparison(output, expected, bound, signed_zeros, lines)
  local info, owner = dtypes.by_name[output.dtype], (output.owner or output).name
  local name, reader = output.name:gsub("%.", "_"), READERS[info.part]
  if output.is_index then expected = expected - 1 end
  expected = expected:astype(reader and (info.kind == "complex" and "complex128" or "float64") or output.dtype)
  lines[#lines + 1] = table_of(name .. "_expected", expected.dtype, expected:tobytes())
  local limits = vn.zeros(expected.shape, "float64") + (bound or 0)
  lines[#lines + 1] = table_of(name .. "_bound", "float64", limits:tobytes())
  local offsets = {}
  for i = 1, #(output.byte_offsets or { 1 }), info.size do
    offsets[#offsets + 1] = ("j"):pack((output.byte_offsets or { 1 })[i] - 1)
  end
  lines[#lines + 1] = table_of(name .. "_offsets", "int64", table.concat(offsets))
  lines[#lines + 1] = ('    repro_compare(&%s_array, "%s", %s_offsets, %d, %s, %d, %d, %s_expected, %s_bound, %d);')
    :format(owner, output.name, name, #offsets, reader or (info.kind == "signed" and "'i'" or "'u'"),
      dtypes.by_name[info.part].size, info.kind == "complex" and 2 or 1, name, name, signed_zeros and 1 or 0)
end

---@param kernel vernier.Kernel
---@param recipe vernier.BuildRecipe
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param failure vernier.Failure? nil for an earlier call
---@return string block
local function block_of(kernel, recipe, call, setting, failure)
  local signature, lines = kernel.signature, {}
  add_arguments(kernel, call, setting, recipe.language, lines)
  lines[#lines + 1] = ("    repro_fill_stack_and_heap(%d);"):format(request.FILL_BYTES[setting.poison])
  lines[#lines + 1] = call_statement(signature, recipe)
  if not failure then return table.concat(lines, "\n") end
  for i, output in ipairs(signature.outputs) do
    local expected, bound = (failure.expected or {})[i], (failure.bounds or {})[i]
    if expected then add_comparison(output, expected, bound, failure.signed_zeros, lines) end
  end
  for _, step in ipairs { "repro_may_change", "repro_inspect" } do
    for _, argument in ipairs(signature.arguments) do
      local may_change = argument.role ~= "input" or argument.is_clobbered
      if #argument.sides > 0 and (may_change or step == "repro_inspect") then
        lines[#lines + 1] = ("    %s(&%s_array);"):format(step, argument.name)
      end
    end
  end
  return table.concat(lines, "\n")
end

---@param text string
---@return string comment in which no character can end it or carry it on
local function comment(text)
  return (("// " .. text):gsub("[^%g\n\x80-\xff]", " "):gsub("[\\/](%s*)%f[\n\0]", "%0."):gsub("\n", "\n// "))
end

---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param failure? vernier.Failure
---@return string? text
---@return string suffix ".c" or ".cpp"; or why there is no text
return function(kernel, call, setting, failure)
  failure = failure or {}
  local recipe = kernel.program.recipe and kernel.program.recipe()
  local calls = join(failure.earlier or {}, { call })
  if not recipe then return nil, "only C, C++ and assembly that run on the host can be written out" end
  local blocks, bytes = {}, 0
  for _, each in ipairs(calls) do
    for _, length in pairs(each.lengths) do
      bytes = bytes + length
    end
  end
  if bytes > MOST_BYTES then return nil, ("its arrays have more than %d MiB"):format(MOST_BYTES >> 20) end
  if not recipe.text then return nil, "the name of one of its files cannot stand in an #include" end
  for i, each in ipairs(calls) do
    local block = block_of(kernel, recipe, each, setting, i == #calls and failure or nil)
    blocks[i] = ("static void repro_call_%d(void) {\n%s\n}\n"):format(i, block)
    calls[i] = ("    repro_call_%d();\n"):format(i)
  end
  local suffix = recipe.language == "c" and ".c" or ".cpp"
  local command = utils.quote_arg(recipe.command(failure.file or ("failure" .. suffix))) .. " && ./failure"
  return table.concat({
    comment(("%s\n\nIt exits with status 0 only if all is well. From the folder in which the check ran:\n  %s")
      :format(failure.message or kernel.name .. " fails on this input.", command)),
    recipe.text, assert(utils.readfile(SUPPORT)), table.concat(blocks, "\n"),
    ("int main(void) {\n    repro_start();\n%s%s    return repro_finish();\n}\n"):format(
      kernel.definition.setup and "    vernier_setup();\n" or "", table.concat(calls)),
  }, "\n"), suffix
end
