-- Rewrites preprocessed CUDA C++ as C++ for the host. include/simulator/launch.h and runtime/program.c say what the
-- results mean. Code that it does not understand is left for the compiler to refuse.
local leave_out_pytorch = require "vernier.kernel.runners.simulator.pytorch"
local tokens = require "vernier.kernel.runners.simulator.tokens"

---@class vernier.Translation
---@field list vernier.CppToken[]
---@field scopes boolean[] for each open brace, whether it is a namespace's
---@field kernels table<string, boolean> the names of the __global__ functions so far
---@field endings table<integer, string> what goes in place of the brace that closes a kernel
---@field bounds? string the arguments of the __launch_bounds__ of the declaration in hand
---@field is_kernel? boolean the declaration in hand is of a __global__ function
---@field refusals string[] "file:line: why", for each number of vns::not_simulated

local MARKED = "__attribute__((aligned(65536), used))"
-- -ftrivial-auto-var-init also clears padding, and gcc before 12.5 clears the wrong bytes in arrays of padded structs.
local UNPATTERNED = "__attribute__((uninitialized))"
local ATTRIBUTES = { __attribute__ = true, alignas = true, decltype = true, __launch_bounds__ = true }

---@param text string
---@return boolean
local function is_name(text) return text:find "^[%a_]" ~= nil end

---@param t vernier.Translation
---@return boolean
local function is_in_namespace(t) return t.scopes[#t.scopes] ~= false end

---@param list vernier.CppToken[]
---@param at integer
---@return integer first, integer last of the declaration around `at`, the last being its semicolon
local function declaration_around(list, at)
  local first, last = at, at
  while first > 1 and not list[first - 1].text:find "[;{}]$" do first = first - 1 end
  while last < #list and list[last].text ~= ";" do last = tokens.closing(list, last) + 1 end
  return first, math.min(last, #list)
end

---g++ takes no alignas between specifiers, and a marked variable is aligned to more anyway.
---@param list vernier.CppToken[]
---@param first integer
---@param last integer
local function drop_alignas(list, first, last)
  local at = first
  while at < last do
    local is_of_type = at > 1 and (list[at - 1].text == "struct" or list[at - 1].text == "union")
    if list[at].text == "alignas" and not is_of_type then tokens.cut(list, at, tokens.closing(list, at + 1)) end
    at = tokens.closing(list, at) + 1
  end
end

---@param list vernier.CppToken[]
---@param at integer of a __device__
---@return boolean
local function declares_variable(list, at)
  local angles = 0
  while at < #list do
    at = at + 1
    local text = list[at].text
    if ATTRIBUTES[text] then
      at = tokens.closing(list, at + 1)
    elseif text == "<" or text == ">" then
      angles = angles + (text == "<" and 1 or -1)
    elseif angles > 0 or tokens.are(list, at, "[", "[") then
      at = tokens.closing(list, at)
    elseif text == "(" or text == "operator" or text == "mutable" or text == "-" then
      return tokens.are(list, at, "(", "*")
    elseif text:find "^[;=[{]$" then
      return list[at - 1].text ~= "__device__"
    end
  end
  return false
end

---Inside a template g++ ignores an assembler name, so there the array is a reference.
---@param t vernier.Translation
---@param first integer
---@param last integer
local function rewrite_dynamic_shared(t, first, last)
  local list, references, at = t.list, {}, first
  while at < last do
    local token, following = list[at], list[at + 1].text
    if token.text == "__attribute__" then
      tokens.cut(list, at, tokens.closing(list, at + 1))
    elseif token.text == "__shared__" then
      token.text = ""
    elseif token.text == "extern" and not is_in_namespace(t) then
      token.text = "typedef"
    elseif is_name(token.text) and (following == "[" or at + 1 == last) and not is_in_namespace(t) then
      references[#references + 1] = (" static vns_@ &@ = (vns_@ &)vns_dynamic_shared;"):gsub("@", token.text)
      token.text = "vns_" .. token.text
    end
    at = tokens.closing(list, at) + 1
  end
  list[last].text = is_in_namespace(t) and ' __asm__("vns_dynamic_shared");' or ";" .. table.concat(references)
end

---What to do at each token. A rule may change the tokens that follow.
---@type table<string, fun(t: vernier.Translation, at: integer)>
local RULES = {}

function RULES.__shared__(t, at)
  local first, last = declaration_around(t.list, at)
  drop_alignas(t.list, first, last)
  for i = first, last do
    if t.list[i].text == "extern" then return rewrite_dynamic_shared(t, first, last) end
  end
  t.list[at].text = "thread_local " .. MARKED
end

function RULES.__device__(t, at)
  local is_variable = declares_variable(t.list, at) and not tokens.are(t.list, at + 1, "__shared__")
  if is_variable then drop_alignas(t.list, declaration_around(t.list, at)) end
  t.list[at].text = is_variable and MARKED or ""
end
RULES.__constant__ = RULES.__device__

function RULES.__managed__(t, at)
  drop_alignas(t.list, declaration_around(t.list, at))
  t.list[at].text = MARKED .. ' __attribute__((section("vns_managed")))'
end

function RULES.__launch_bounds__(t, at)
  local last = tokens.closing(t.list, at + 1)
  t.bounds = tokens.cut(t.list, at + 2, last - 1)
  tokens.cut(t.list, at, last)
end

---The runtime knows a kernel by its address, so it must stay one function.
function RULES.__global__(t, at)
  local list, name = t.list, nil
  t.is_kernel, list[at].text = true, ""
  local i = at + 1
  while i < #list and list[i].text ~= "{" and list[i].text ~= ";" do
    if ATTRIBUTES[list[i].text] then
      i = i + 1
    elseif is_name(list[i].text) and list[i + 1].text == "(" then
      name = name or list[i].text
    end
    i = tokens.closing(list, i) + 1
  end
  if name then t.kernels[name] = true end
  if tokens.are(list, i, "{") then list[at].text = "__attribute__((noipa))" end
end

---The body of `main` need not even compile.
function RULES.main(t, at)
  local list = t.list
  if #t.scopes > 0 or not tokens.are(list, at - 1, "int", "main", "(") then return end
  local open = tokens.closing(list, at + 1) + 1
  list[at].text = "inline vns_main"
  if tokens.are(list, open, "{") then tokens.cut(list, open + 1, tokens.closing(list, open) - 1) end
end

RULES[";"] = function(t) t.is_kernel, t.bounds = nil, nil end

RULES["{"] = function(t, at)
  local list = t.list
  t.scopes[#t.scopes + 1] = tokens.opens_namespace(list, at)
  if t.is_kernel then
    t.endings[tokens.closing(list, at)] = ("; vns_reach_end(); }; ::vns::stage(__func__, vns_body, %s); }"):format(
      t.bounds or 0)
    list[at].text = "{ " .. UNPATTERNED .. " auto vns_body = [=]() mutable -> void {"
  end
  t.is_kernel, t.bounds = nil, nil
end

RULES["}"] = function(t, at)
  table.remove(t.scopes)
  t.list[at].text = t.endings[at] or "}"
end

RULES["<"] = function(t, at)
  local list = t.list
  if not tokens.are(list, at, "<", "<", "<") or tokens.are(list, at - 1, "operator") then return end
  local close = at + 3
  while close < #list and list[close].text ~= ";" and not tokens.are(list, close, ">", ">", ">", "(") do
    close = tokens.closing(list, close) + 1
  end
  if not tokens.are(list, close, ">") then return end
  local configuration, last = tokens.cut(list, at + 3, close - 1), tokens.closing(list, close + 3)
  tokens.cut(list, at, close + 2)
  list[last + 1].before = (", ::vns::launch(%s)"):format(configuration) .. list[last + 1].before
end

---A cast of a kernel to `void *` first tells the runtime the kernel's parameters.
function RULES.void(t, at)
  local list = t.list
  local is_c_cast = tokens.are(list, at + 1, "*", ")")
  if not is_c_cast and not tokens.are(list, at + 1, "*", ">", "(") then return end
  local operand = at + (is_c_cast and 3 or 4)
  local name = operand
  while name + 1 < #list and (list[name].text:find "^[&:]$" or list[name + 1].text == ":") do name = name + 1 end
  local is_launched = false
  for i = math.max(at - 5, 1), at - 2 do
    is_launched = is_launched or list[i].text == "launch_kernel" or list[i].text == "launch_cooperative"
  end
  if is_launched or t.kernels[list[name].text] then
    list[operand].before = "(void *)(::vns::kernel)" .. list[operand].before
  end
end

---An empty statement only restrains the compiler. Outside a function, this names a symbol.
function RULES.asm(t, at)
  local list, open = t.list, at + 1
  while open < #list and is_name(list[open].text) do open = open + 1 end
  if is_in_namespace(t) or list[open].text ~= "(" then return end
  local token, last = list[at], tokens.closing(list, open)
  local is_empty = list[open + 1].text == '""' and not list[open + 2].text:find '^"'
  tokens.cut(list, at, last)
  if is_empty then
    token.text = '__asm__ volatile("" ::: "memory")'
  else
    t.refusals[#t.refusals + 1] = ("%s:%d: inline PTX is not simulated"):format(token.file, token.line)
    token.text = ("::vns::not_simulated<%d>()"):format(#t.refusals)
  end
end
RULES.__asm__, RULES.__asm = RULES.asm, RULES.asm

---@param source string from the preprocessor, with its line markers
---@param refusals string[] gets a message for each vns::not_simulated<N> of the result
---@param left_out table<string, boolean> gets the names of the functions that need PyTorch
---@return string
return function(source, refusals, left_out)
  local t = { list = tokens.read(source), scopes = {}, kernels = {}, endings = {}, refusals = refusals }
  leave_out_pytorch(t.list, left_out)
  for at, token in ipairs(t.list) do
    local rule = RULES[token.text]
    if rule then rule(t, at) end
  end
  return tokens.write(t.list)
end
