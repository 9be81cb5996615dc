-- One run of the compiler: the headers, and the sources that generated code must follow to see their static functions,
-- types and macros. What it declares is read off the preprocessor's text. That is a guess, which compiling tests.
local join = require "vernier.support.join"
local path = require "pl.path"
local uv = require "luv"

---@class vernier.Unit
---@field compiler vernier.Compiler
---@field language "c"|"c++"
---@field sources vernier.InputFile[]
---@field included string[] every file that comes before the generated code, in order
---@field text string after the preprocessor, with the definitions of macros
---@field problem? string the preprocessor's words, if it failed
local Unit = {}
Unit.__index = Unit

---How far back a look at a name goes, for the start of its line or of its declaration.
local CONTEXT = 300

---Words that start what C does not have, and what follows them then.
local CPP_SIGNS = {
  template = "^%s*<%s*[%a>]", namespace = "^%s+[%w_:]*%s*{", class = "^%s+[%w_]+%s*[{:]", using = "^%s+[%w_]+%s*[=%a]",
  constexpr = "^%s+%a", std = "^::",
}

---Each place where the name stands as a word.
---@param text string
---@param name string
---@return fun(): integer?, integer? first and last byte
local function occurrences(text, name)
  local first, last = nil, 0 ---@type integer?, integer?
  return function()
    repeat
      first, last = text:find(name, last + 1, true)
    until not first or not text:find("^[%w_]", last + 1) and not text:sub(first - 1, first - 1):find "[%w_]"
    return first, last
  end
end

---@param name string such as ops::scale<float>
---@return string word such as scale
function Unit.last_word(name)
  return (name:gsub("<.*", ""):match "[%w_*]*$")
end

---@param name string
---@return "function"|"object"|nil kind of macro
function Unit:macro(name)
  local kind
  for first, last in occurrences(self.text, name) do
    local before = self.text:sub(math.max(1, first - 9), first - 1)
    if before == "\n#define " then kind = self.text:find("^%(", last + 1) and "function" or "object" end
    if before:find "\n#undef $" then kind = nil end
  end
  return kind
end

---@param name string
---@param pattern string must match what follows the name
---@return string? before what stands before the first such name in code
---@return string? match
function Unit:find(name, pattern)
  for first, last in occurrences(self.text, Unit.last_word(name)) do
    if self.text:find(pattern, last + 1) then
      local before = self.text:sub(math.max(1, first - CONTEXT), first - 1)
      if not before:find "\n#[^\n]*$" then return before, self.text:match(pattern, last + 1) end
    end
  end
end

---@param name string
---@return boolean
function Unit:mentions(name)
  return self:find(name, "^") ~= nil or self:macro(name) ~= nil
end

---Whether it has the body of such a function, or gives such a pointer its value.
---@param name string
---@return boolean
function Unit:defines(name)
  return (self:find(name, "^%s*%b()[%w_%s]*{") or self:find(name, "^%s*%)%s*%b()%s*=")) ~= nil
end

---@param name string
---@return string? text of such a function's parameters and body, without spaces
function Unit:body(name)
  local _, body = self:find(name, "^%s*%b()[%w_%s]*%b{}")
  return body and (body:gsub("\n#[^\n]*", ""):gsub("%s", ""))
end

---@param name string
---@return boolean
function Unit:is_inline(name)
  return (self:find(name, "^%s*%b()%s*{") or ""):match "[^;}]*$":find "inline" ~= nil
end

---@param pattern string a Lua pattern for a whole word
---@return string[] words of its code that match, perhaps several times each
function Unit:words(pattern)
  local words = {}
  for word in self.text:gsub("\n#[^\n]*", ""):gmatch("%f[%w_]" .. pattern .. "%f[^%w_]") do
    if word:find "^[%a_]" then words[#words + 1] = word end
  end
  return words
end

---@return boolean
function Unit:looks_like_cpp()
  if self.text:find('extern "C"', 1, true) and self.text:find '\n%s*extern "C"' then return true end
  for word, pattern in pairs(CPP_SIGNS) do
    if self:find(word, pattern) then return true end
  end
  return self.problem ~= nil
end

---@param file string
---@return string[] words for a compiler: that file, after the unit's
function Unit:words_for(file)
  local words = {}
  for i, included in ipairs(self.included) do
    words[2 * i - 1], words[2 * i] = "-include", included
  end
  words[#words + 1] = file
  return words
end

---@param text string generated code
---@param is_probe? boolean
---@return string? object
---@return string? problem
function Unit:compile(text, is_probe)
  return self.compiler:compile(self.language, self:words_for(self.compiler:file("generated", text)), is_probe)
end

---A header may lack a guard, so one that a source brings is not included again.
---@param text string
---@param header string
---@return boolean
local function has_entered(text, header)
  local name = path.basename(header):gsub("%p", "%%%0")
  for file in text:gmatch('\n# 1 "([^\n]-' .. name .. ')" 1') do
    if uv.fs_realpath(file) == uv.fs_realpath(header) then return true end
  end
  return false
end

---@param compiler vernier.Compiler
---@param inputs vernier.Inputs
---@param language "c"|"c++"
---@param sources vernier.InputFile[]
---@return vernier.Unit
function Unit.new(compiler, inputs, language, sources)
  local self = setmetatable({ compiler = compiler, language = language, sources = sources, included = {} }, Unit)
  local function read()
    local text, output = compiler:preprocess(language, join({ "-dD" }, self:words_for "/dev/null"))
    self.text, self.problem = text or "", not text and output or nil
  end
  for _, header in ipairs(inputs.includes) do
    if language == "c++" or header.language == "c" then table.insert(self.included, header.path) end
  end
  for _, source in ipairs(sources) do
    table.insert(self.included, source.path)
  end
  read()
  for _, header in ipairs(inputs.headers) do
    local fits = language == "c++" or header.language == "c"
    if fits and not self.problem and not has_entered(self.text, header.path) then
      table.insert(self.included, header.path)
      read()
    end
  end
  return self
end

return Unit
