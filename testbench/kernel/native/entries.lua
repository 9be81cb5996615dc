-- Writes the C or C++ through which a worker reaches a function: vernier_function_N gives the address to call.
-- Of the user's text, only --call, --setup and names that the signature's parser has accepted go into it.
local declaration = require "vernier.kernel.declaration"
local dtypes = require "vernier.dtypes"
local marshal = require "vernier.kernel.marshal"

local entries = {}

---One function to reach.
---@class vernier.Target
---@field number integer
---@field signature vernier.Signature with its own name
---@field unit? vernier.Unit where it is declared; without one it is reached by its symbol
---@field call? string statements that call it
---@field skipped? string
---@field is_undeclared? boolean nothing in its unit declares it, so the signature does
---@field is_loose? boolean its prototype fits the signature, but is not the same

local PRELUDE = [[
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wredundant-decls"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wcast-qual"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic error "-Wreturn-type"
]]
local C_PRELUDE = [[
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wint-conversion"
#define VERNIER_EXPORT __attribute__((visibility("default")))
]]
local CPP_PRELUDE = [[
#define VERNIER_EXPORT extern "C" __attribute__((visibility("default")))
/* Converts as C would: an integer to an enum, and a pointer to any other. */
template <class T> struct vernier_loose {
    T value;
    template <class U> operator U() const { return (U)value; }
};
]]
local STANDARD_HEADERS = {
  "stddef", "stdint", "stdbool", "stdlib", "stdio", "string", "math", "float", "limits", "assert",
}
local KEYWORDS = { ["if"] = true, ["for"] = true, ["while"] = true, ["return"] = true, switch = true, sizeof = true }

local ADDRESS = [[
__typeof__($NAME) *vernier_declared_$N;
VERNIER_EXPORT void *vernier_function_$N(void) { return (void *)$NAME; }
]]
local SYMBOL = [[
extern char vernier_symbol_$N __asm__("$NAME");
VERNIER_EXPORT void *vernier_function_$N(void) { return &vernier_symbol_$N; }
]]
local COPY = [[
    $TYPE vernier_value$N;
    __builtin_memcpy((void *)&vernier_value$N, $FROM, sizeof $SIZED);
]]
local RETURN = [[
$TYPE vernier_result = $CALL; $PASSED vernier_bytes;
    __builtin_memcpy(&vernier_bytes, (void *)&vernier_result, sizeof vernier_bytes); return vernier_bytes;]]
local STORE = [[
$TYPE vernier_result = $CALL;
    __builtin_memcpy(vernier_bytes, (void *)&vernier_result, sizeof vernier_result);]]
local WRAPPER = [[
typedef $RESULT vernier_result_$N;
static vernier_result_$N vernier_body_$N($PARAMETERS) {
#line 1 "$LABEL"
$BODY
;}
$ADAPTER
VERNIER_EXPORT void *vernier_function_$N(void) { return (void *)vernier_entry_$N; }
]]
---The arguments as they are, which picks among overloads and fills in a template; failing that, converted.
local CPP_CALL = [[
template <class = void$TYPES> static auto vernier_call_$N(int$PARAMETERS) -> decltype($NAME($VALUES)) {
    return $NAME($VALUES);
}
template <class = void$TYPES> static auto vernier_call_$N(long$PARAMETERS) -> decltype($NAME($LOOSE)) {
    return $NAME($LOOSE);
}
]]

local BUILT_IN = {
  float16 = "_Float16", float32 = "float", float64 = "double", complex64 = "float _Complex",
  complex128 = "double _Complex", int8 = "signed char", int16 = "short", int32 = "int", int64 = "__INT64_TYPE__",
}
local BITS = { [1] = "unsigned char", [2] = "unsigned short", [4] = "unsigned", [8] = "__UINT64_TYPE__" }

---A type with the argument's bytes that needs no header. One that C lacks is an unsigned integer.
---@param argument vernier.KernelArgument
---@param language string
---@return string
local function built_in_type(argument, language)
  if argument.dtype == "bool" then return language == "c" and "_Bool" or "bool" end
  return BUILT_IN[argument.dtype] or BITS[dtypes.by_name[argument.dtype].size]
end

---The type in which the worker passes a scalar.
---@param argument vernier.KernelArgument
---@param language string
---@return string
function entries.passed_type(argument, language)
  return marshal.goes_as_bits(argument) and BITS[argument.element_size] or built_in_type(argument, language)
end

---The type as the signature has it, if the compiler will know that.
---@param argument vernier.KernelArgument
---@param unit vernier.Unit
---@return string
local function written_type(argument, unit)
  local spelling = argument.spelling
  local is_keywords = spelling:find "^[%l ]+$" and argument.dtype:find "int"
  local is_declared = not dtypes.by_name[spelling] and not spelling:find " " and spelling ~= "_Bool"
    and unit:mentions(spelling == "half" and "__half" or spelling)
  return (argument.is_from_header or is_keywords or is_declared) and spelling or built_in_type(argument, unit.language)
end

---Whether the type has a register of its own, in which libffi cannot pass it.
---@param scalar vernier.KernelArgument?
---@return boolean
function entries.is_half_by_value(scalar)
  return scalar ~= nil and #scalar.sides == 0 and marshal.goes_as_bits(scalar)
    and (scalar.is_from_header or declaration.known_type(scalar.spelling) ~= nil and scalar.spelling:find "^_" ~= nil)
end

---What the function returns: a scalar, or the first array.
---@param signature vernier.Signature
---@return vernier.KernelArgument?
local function returned_by(signature)
  local first = signature.arguments[1]
  return first and first.passing == "returned" and first or signature.result
end

---@param signature vernier.Signature
---@return boolean
function entries.has_struct_by_value(signature)
  for _, argument in ipairs(signature.arguments) do
    if argument.passing == "value" or argument.passing == "returned" then return true end
  end
  return false
end

---@param signature vernier.Signature
---@param form fun(argument: vernier.KernelArgument, i: integer): string
---@return string[] forms of the function's own parameters
local function each(signature, form)
  local list = {}
  for _, argument in ipairs(signature.arguments) do
    if argument.passing ~= "returned" then list[#list + 1] = form(argument, #list + 1) end
  end
  return list
end

---@param list string[]
---@return string
local function parameter_list(list)
  return #list > 0 and table.concat(list, ", ") or "void"
end

---The function that the worker calls: it takes plain types, and gives the body the user's own by their bytes.
---@param target vernier.Target
---@param type_of fun(argument: vernier.KernelArgument): string
---@return string
local function adapter(target, type_of)
  local signature, language, lines = target.signature, target.unit.language, {}
  local parameters = each(signature, function(argument, i)
    local given, is_whole = "vernier_given" .. i, argument.passing == "value"
    lines[i] = COPY:gsub("%$(%u+)", {
      TYPE = type_of(argument), N = i, FROM = (is_whole and "" or "&") .. given,
      SIZED = is_whole and "vernier_value" .. i or given,
    })
    return ("%s vernier_given%d"):format(#argument.sides > 0 and "void *" or entries.passed_type(argument, language), i)
  end)
  local result = returned_by(signature)
  local call = ("vernier_body_%d(%s)"):format(target.number,
    table.concat(each(signature, function(argument, i)
      return (argument.passing == "reference" and "*" or "") .. "vernier_value" .. i
    end), ", "))
  local returned = signature.result and entries.passed_type(signature.result, language) or "void"
  if result and result.passing then table.insert(parameters, 1, "void *vernier_bytes") end
  local ending = result and (result.passing and STORE or RETURN) or "$CALL;"
  ending = ending:gsub("%$(%u+)", { TYPE = result and type_of(result), CALL = call, PASSED = returned })
  return ("static %s vernier_entry_%d(%s) {\n%s    %s\n}\n"):format(returned, target.number, parameter_list(parameters),
    table.concat(lines), ending)
end

---@param target vernier.Target
---@param names string[] of the body's parameters
---@return string helpers
---@return string statement
local function plain_call(target, names)
  local signature, helpers = target.signature, ""
  local call = ("%s(%s)"):format(signature.name, table.concat(names, ", "))
  if target.unit.language == "c++" and target.unit:macro(signature.name) ~= "function" then
    local function loosened(_, i) return ("vernier_loose<vernier_T%d>{%s}"):format(i, names[i]) end
    helpers = CPP_CALL:gsub("%$(%u+)", {
      NAME = signature.name, N = target.number, VALUES = table.concat(names, ", "),
      TYPES = table.concat(each(signature, function(_, i) return ", class vernier_T" .. i end)),
      PARAMETERS = table.concat(each(signature, function(_, i) return (", vernier_T%d &%s"):format(i, names[i]) end)),
      LOOSE = table.concat(each(signature, loosened), ", "),
    })
    call = ("vernier_call_%d(%s)"):format(target.number, table.concat({ "0", table.unpack(names) }, ", "))
  end
  if signature.result then call = ("(vernier_result_%d)(%s)"):format(target.number, call) end
  return helpers, (returned_by(signature) and "return %s;" or "%s;"):format(call)
end

---@param target vernier.Target
---@param label string
---@return string
local function wrapper(target, label)
  local signature, unit, lines = target.signature, target.unit --[[@as vernier.Unit]], {}
  local function type_of(argument)
    local is_scalar = #argument.sides == 0
    local is_bits = is_scalar and not target.call and marshal.goes_as_bits(argument)
      and not entries.is_half_by_value(argument) and not (argument.spelling == "half" and unit:mentions "__half")
    local name = is_bits and BITS[argument.element_size] or written_type(argument, unit)
    local is_const = argument.role == "input" and not argument.is_clobbered
    if argument.passing == "decayed" then name = ("__typeof__(**(%s *)0)"):format(name) end
    local is_value = is_scalar or argument.passing == "value" or argument.passing == "returned"
    return is_value and name or (is_const and "const " or "") .. name .. " *"
  end
  local names = each(signature, function(argument, i) return target.call and argument.name or "vernier_" .. i end)
  local helpers, body = "", target.call
  if not body then helpers, body = plain_call(target, names) end
  for _, name in ipairs(target.call and names or {}) do
    if unit:macro(name) then lines[#lines + 1] = ("#undef %s\n"):format(name) end
  end
  local parameters = each(signature, function(argument, i)
    return type_of(argument):gsub("%*$", argument.passing == "reference" and "&" or "*") .. " " .. names[i]
  end)
  local result = returned_by(signature)
  local result_type = result and type_of(result) or "void"
  if target.is_undeclared then
    lines[#lines + 1] = ('extern %s %s(%s) __asm__("%s");\n'):format(result_type, signature.name,
      parameter_list(parameters), signature.name)
  end
  return table.concat(lines) .. helpers .. WRAPPER:gsub("%$(%u+)", {
    N = target.number, RESULT = result_type,
    PARAMETERS = parameter_list(parameters), LABEL = label, BODY = body, ADAPTER = adapter(target, type_of),
  })
end

---Whether a C function cannot be called by its address.
---@param target vernier.Target
---@return boolean
function entries.needs_wrapper(target)
  local signature, unit = target.signature, target.unit --[[@as vernier.Unit]]
  local has_half = entries.is_half_by_value(signature.result)
  for _, argument in ipairs(signature.arguments) do
    has_half = has_half or entries.is_half_by_value(argument)
  end
  return has_half or entries.has_struct_by_value(signature) or target.call ~= nil or unit.language == "c++"
    or unit:macro(signature.name) == "function"
end

---What the compiler calls a target's code in its messages.
---@param target vernier.Target
---@return string
function entries.label(target)
  local name = target.signature.name
  return not target.call and "calling " .. name or target.signature.pattern and "--call of " .. name or "--call"
end

---@param target vernier.Target
---@return string
local function entry(target)
  local name, unit, label = target.signature.name, target.unit, entries.label(target)
  local text, words = ('#line 1 "%s"\n'):format(label), { NAME = name, N = target.number }
  if not unit then return text .. SYMBOL:gsub("%$(%u+)", words) end
  local is_c_function = unit.language == "c" and not target.call and unit:macro(name) ~= "function"
    and not target.is_undeclared
  if is_c_function and unit:is_inline(name) then -- otherwise C99 makes no function of an inline definition
    text = text .. ("extern __typeof__(%s) %s;\n"):format(name, name)
  end
  if not entries.needs_wrapper(target) then return text .. ADDRESS:gsub("%$(%u+)", words) end
  return text .. (is_c_function and ADDRESS:match "^.-\n":gsub("%$(%u+)", words) or "") .. wrapper(target, label)
end

---The names that statements call.
---@param statements string
---@return string[]
function entries.called_names(statements)
  local names = {}
  for name in statements:gmatch "([%a_][%w_]*)%s*[(<]" do
    if not KEYWORDS[name] then names[#names + 1] = name end
  end
  return names
end

---The standard headers are added only for statements that need them, since they may clash with the user's own names.
---@param statements string
---@param unit vernier.Unit
---@return boolean
local function lacks_names(statements, unit)
  for name, after in statements:gmatch "([%a_][%w_]*)%s*(%(?)" do
    local may_be_standard = after == "(" and not KEYWORDS[name] or name:find "_t$" or name:find "^%u[%u%d_][%u%d_]+$"
      or unit.language == "c" and (name == "bool" or name == "true" or name == "false")
    if may_be_standard and not unit:mentions(name) then return true end
  end
  return false
end

---Directives, and declarations and functions that are `static`, are shared with the call if they open the setup.
---@param setup string
---@return string
local function setup_function(setup)
  local last = 0
  while true do
    local hidden = setup:sub(last + 1):gsub("%b{}", function(block) return "{" .. (" "):rep(#block - 2) .. "}" end)
    local shared = hidden:match "^%s*#[^\n]*" or hidden:match "^%s*static%s[^;={]*%)%s*{ *}"
      or hidden:match "^%s*static%s[^;]*;?"
    if not shared then break end
    last = last + #shared
  end
  return ('#line 1 "--setup"\n%s\nVERNIER_EXPORT void vernier_setup(void) {\n#line 1 "--setup"\n%s\n;}\n')
    :format(setup:sub(1, last), setup:sub(last + 1))
end

---@param unit vernier.Unit? nil for targets that are reached by their symbols, in C
---@param targets vernier.Target[]
---@param setup? string
---@return string text that follows the unit's files
function entries.write(unit, targets, setup)
  local parts, statements = { PRELUDE, unit and unit.language == "c++" and CPP_PRELUDE or C_PRELUDE }, setup or ""
  for _, target in ipairs(targets) do
    statements = statements .. "\n" .. (target.call or "")
  end
  if unit and lacks_names(statements, unit) then
    table.insert(parts, 1, "#include <" .. table.concat(STANDARD_HEADERS, ".h>\n#include <") .. ".h>\n")
  end
  parts[#parts + 1] = setup and setup_function(setup)
  for _, target in ipairs(targets) do
    parts[#parts + 1] = entry(target)
  end
  return table.concat(parts)
end

return entries
