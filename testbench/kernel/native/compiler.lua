-- Runs the user's compiler. No shell stands between, so every name and flag stays one word.
local arguments = require "vernier.arguments"
local cache = require "vernier.kernel.native.cache"
local join = require "vernier.support.join"
local path = require "pl.path"
local process = require "vernier.support.process"
local temporary = require "vernier.support.temporary"
local utils = require "pl.utils"
local uv = require "luv"

---What a runner may change in a native build.
---@class vernier.Toolchain
---@field command? fun(step: "preprocess"|"compile"|"link", language: string, words: string[]): string[] the whole
---command, from the words that gcc would take
---@field translate? fun(text: string): string rewrites each C or C++ file after the preprocessor
---@field language? "c++" of generated code, `code` and headers
---@field call? fun(signature: vernier.Signature): string? statements that call the function, where the user gave none
---@field linked? fun(output: string) may refuse what the linker warned of
---@field worker? string the program that loads the library; host-worker by default

---@class vernier.Compiler
---@field folder vernier.Temporary
---@field toolchain vernier.Toolchain
---@field instrument vernier.Instrument
---@field flags string[] the user's, for compiling
---@field link_flags string[]
---@field package count integer of files made
local Compiler = {}
Compiler.__index = Compiler

---The user's flags follow these, and so win. With a section for each function, the linker drops those that are never
---called, and with them their need of other files.
local DEFAULT_FLAGS = { "-O2", "-g", "-fPIC", "-ffunction-sections", "-fdata-sections" }
local PROBE_FLAGS = { "-c", "-g", "-fno-lto", "-w" }
local TRANSLATED = { c = "cpp-output", ["c++"] = "c++-cpp-output" }
local LONGEST_MESSAGE = 40

---@param language string
---@return string[] words of $CC or $CXX
function Compiler.program(language)
  local given = os.getenv(language == "c++" and "CXX" or "CC") or ""
  return path.isfile(given) and { given } or given:find "%S" and utils.split(given:match "%S.*")
    or { language == "c++" and "c++" or "cc" }
end

---@param program string
---@return string stamp changes when the program does
local function stamp_of(program)
  for folder in (program:find "/" and ":" or (os.getenv "PATH" or "") .. ":"):gmatch "([^:]*):" do
    local facts = uv.fs_stat(path.join(folder, program))
    if facts then return ("%d %d %d"):format(facts.size, facts.mtime.sec, facts.mtime.nsec) end
  end
  return ""
end

---@param name string such as "entries.c"
---@param text? string
---@return string path in the build's folder
function Compiler:file(name, text)
  self.count = self.count + 1
  local file = ("%s/%d-%s"):format(self.folder.path, self.count, name)
  if not text then return file end
  local ok, problem = utils.writefile(file, text, true)
  if not ok or path.getsize(file) ~= #text then
    arguments.raise("file", "cannot write %s: %s", file, problem or "the disk may be full")
  end
  return file
end

---@param step "preprocess"|"compile"|"link"
---@param language string
---@param words string[]
---@return string[]
function Compiler:command(step, language, words)
  local own = self.toolchain.command
  return own and own(step, language, words) or join(Compiler.program(language), words)
end

---@param command string[]
---@return boolean ok
---@return string output
function Compiler.run(command)
  local ok, output, ending = process.run(command, { environment = { "LC_ALL=C" } })
  if not ending then arguments.raise("file", "%s; install a compiler, or name one in CC or CXX", output) end
  return ok, output
end

---A compiler's words, without what concerns only vernier's own files.
---@param output string
---@return string
function Compiler:tidy(output)
  local lines = {}
  for line in output:gsub(utils.escape(self.folder.path) .. "/%d*%-?", ""):gmatch "[^\n]+" do
    local is_ours = line:find "from <command%-line>" or line:find "from <built%-in>" or line:find "^calling .*vernier_"
      or line:find "^calling .*required from" or line:find "^calling .*substitution failed"
    if not is_ours then lines[#lines + 1] = line:gsub("^%./", "") end
  end
  if #lines == 0 then return output end
  return table.concat(lines, "\n", 1, math.min(#lines, LONGEST_MESSAGE)) .. (#lines > LONGEST_MESSAGE and "\n..." or "")
end

---@param language string as for -x
---@param words string[] the file, and flags that follow the user's
---@return string? text
---@return string output on success, what the compiler says of itself
function Compiler:preprocess(language, words)
  local file = self:file "preprocessed"
  local function run(...)
    return Compiler.run(self:command("preprocess", language,
      join({ "-E", ... }, DEFAULT_FLAGS, self.flags, { "-o", file, "-x", language }, words)))
  end
  local ok, output = run "-v"
  if not ok then return nil, (select(2, run())) end
  local text = assert(utils.readfile(file, true))
  os.remove(file)
  return text, (output:gsub(utils.escape(file), ""))
end

---@param self vernier.Compiler
---@param language string
---@param words string[]
---@param instrument vernier.Instrument
---@param last_flags string[] -c or -S among them
---@return string? file
---@return string? problem
local function compile_or_fetch(self, language, words, instrument, last_flags)
  local added, object = instrument.flags or {}, self:file "object.o"
  local flags = join(DEFAULT_FLAGS, self.flags, added, last_flags)
  local input, text, entry = join({ "-x", language }, words), nil, nil
  if language ~= "none" then
    local identity
    text, identity = self:preprocess(language, join(added, words))
    if not text then return nil, identity end
    local own, theirs, translated = self.toolchain.translate, instrument.translate, text
    if TRANSLATED[language] and (own or theirs) then
      translated = theirs and theirs(translated) or translated
      translated = own and own(translated) or translated
      input, text = { "-x", TRANSLATED[language], self:file("translated", translated) }, nil
    end
    local command = self:command("compile", language, join(flags, input))
    local key = table.concat({ stamp_of(command[1]), table.concat(command, "\0"), identity, translated }, "\0")
    entry = cache.entry(flags, key:gsub(utils.escape(self.folder.path) .. "/%d*", ""), self.folder.path)
    if entry and cache.fetch(entry, object) then return object end
  end
  local ok, output = Compiler.run(self:command("compile", language, join({ "-o", object }, flags, input)))
  if not ok then return nil, output end
  -- A file that was saved in the meantime would put its new object under its old key.
  if entry and (not text or text == self:preprocess(language, join(added, words))) then cache.keep(entry, object) end
  return object
end

---@param language string as for -x; "none" leaves it to the file's name, and is never cached
---@param words string[] the file, and flags that follow the user's
---@param is_probe? boolean it is only read, or has none of the user's code, so it is not instrumented
---@return string? object
---@return string? problem the compiler's words
function Compiler:compile(language, words, is_probe)
  if is_probe then return compile_or_fetch(self, language, words, {}, PROBE_FLAGS) end
  local rewrite = TRANSLATED[language] and self.instrument.rewrite_assembly
  local file, problem = compile_or_fetch(self, language, words, self.instrument, { rewrite and "-S" or "-c" })
  if not file or not rewrite then return file, problem end
  local object, assembly = self:file "object.o", self:file("rewritten.s", rewrite(assert(utils.readfile(file, true))))
  local command = self:command("compile", language, { "-c", "-x", "assembler", "-o", object, assembly })
  local ok, output = Compiler.run(command)
  return ok and object or nil, output
end

---Only names that start with vernier_ are exported, so the user's own functions never lose to the C library's.
---@param language string
---@param inputs string[] objects and libraries
---@return string? library
---@return string output which warns of each undefined symbol
function Compiler:link(language, inputs)
  local library, exports = self:file "kernel.so", self:file("exports", "{ global: vernier_*; local: *; };\n")
  local ok, output = Compiler.run(self:command("link", language, join({
    "-shared", "-O2", "-g", "-fPIC", "-o", library, "-Xlinker", "--version-script=" .. exports,
    "-Wl,--gc-sections,--no-as-needed,--disable-new-dtags,-z,defs,--warn-unresolved-symbols",
  }, inputs, self.instrument.objects or {}, self.flags, self.instrument.flags or {}, self.link_flags, { "-lm" })))
  return ok and library or nil, output
end

---@param flags string[]
---@param link_flags string[]
---@param toolchain vernier.Toolchain
---@param instrument? vernier.Instrument
---@return vernier.Compiler
function Compiler.new(flags, link_flags, toolchain, instrument)
  return setmetatable({
    folder = temporary.folder(), flags = flags, link_flags = link_flags, toolchain = toolchain,
    instrument = instrument or {}, count = 0,
  }, Compiler)
end

return Compiler
