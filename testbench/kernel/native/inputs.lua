-- Sorts a definition's files by what they are, and its flags by the step that takes them.
local path = require "pl.path"

---@class vernier.InputFile
---@field path string
---@field language string as for -x
---@field text? string of `code`, whose file is temporary

---@class vernier.Inputs
---@field sources vernier.InputFile[] C and C++, which generated code can include
---@field others vernier.InputFile[] assembly, and whatever else the compiler takes
---@field headers vernier.InputFile[] given as files
---@field includes vernier.InputFile[] given by name
---@field objects string[] and archives
---@field libraries string[] shared ones, by absolute path
---@field links string[]
---@field library_dirs string[]
---@field flags string[] for compiling and linking
---@field link_flags string[] for linking alone

local KINDS = {}
for kind, suffixes in pairs {
  ["sources c"] = "c", ["sources c++"] = "cpp cc cxx c++ cp C CPP cu", ["headers c"] = "h inc inl def",
  ["headers c++"] = "hpp hh hxx h++ H tcc ipp cuh", ["others assembler-with-cpp"] = "S sx", objects = "o a",
  libraries = "so",
} do
  for suffix in suffixes:gmatch "%S+" do
    KINDS[suffix] = { kind:match "(%S+) ?(.*)" }
  end
end

---@param file string
---@return string? list
---@return string? language
local function kind_of(file)
  local kind = KINDS[file:find "%.so%.[%d.]+$" and "so" or file:match "%.([^./]*)$"] or {}
  return kind[1], kind[2]
end

---@param file string
---@return string path one that a compiler cannot take for an option
local function plain_path(file)
  return (file:gsub("^[-@]", "./%0"))
end

---@param inputs vernier.Inputs
---@param file string
---@param is_library? boolean whatever its name
local function add_file(inputs, file, is_library)
  local list, language = kind_of(file)
  if is_library or list == "libraries" then
    table.insert(inputs.libraries, path.isabs(file) and file or path.join(path.currentdir(), file))
  elseif list == "objects" then
    table.insert(inputs.objects, plain_path(file))
  else
    table.insert(inputs[list or "others"], { path = plain_path(file), language = language or "none" })
  end
end

---Files and libraries may be given among the flags too, as on a compiler's own command line.
---@param inputs vernier.Inputs
---@param flags string[]
---@return string? language that -x asks for
local function add_flags(inputs, flags)
  local i, language = 1, nil
  while i <= #flags do
    local flag = flags[i]
    local letter, value = flag:match "^%-([lLx])(.*)"
    if value == "" then i, value = i + 1, flags[i + 1] end
    if letter == "x" then
      language = value
    elseif letter then
      table.insert(letter == "l" and inputs.links or inputs.library_dirs, value)
    elseif flag:find "^%-Wl," or flag == "-Xlinker" or flags[i - 1] == "-Xlinker" then
      table.insert(inputs.link_flags, flag)
    elseif kind_of(flag) and path.isfile(flag) and not (flags[i - 1] or ""):find "^%-i%a+$" then
      add_file(inputs, flag)
    else
      table.insert(inputs.flags, flag)
    end
    i = i + 1
  end
  return language
end

---A library is loaded from where it was linked, whatever else of its name is installed.
---@param inputs vernier.Inputs
local function add_link_flags(inputs)
  local flags, folders = inputs.link_flags, {}
  for _, folder in ipairs(inputs.library_dirs) do
    flags[#flags + 1], folders[#folders + 1] = "-L" .. folder, path.abspath(folder)
  end
  for _, library in ipairs(inputs.libraries) do
    folders[#folders + 1] = path.dirname(library)
  end
  for _, folder in ipairs(folders) do
    table.move({ "-Xlinker", "-rpath=" .. folder }, 1, 2, #flags + 1, flags)
  end
  for _, name in ipairs(inputs.links) do
    flags[#flags + 1] = "-l" .. name
  end
end

---@param definition vernier.KernelDefinition
---@return vernier.Inputs
return function(definition)
  local inputs = {
    sources = {}, others = {}, headers = {}, includes = {}, objects = {}, libraries = {}, flags = {}, link_flags = {},
    links = { table.unpack(definition.links) }, library_dirs = { table.unpack(definition.library_dirs) },
  }
  for _, file in ipairs(definition.files) do
    add_file(inputs, file, file == definition.library)
  end
  for _, name in ipairs(definition.includes) do
    local list, language = kind_of(name)
    table.insert(inputs.includes, { path = plain_path(name), language = list and language or "c++" })
  end
  for _, folder in ipairs(definition.include_dirs) do
    table.insert(inputs.flags, "-I" .. plain_path(folder))
  end
  for _, define in ipairs(definition.defines) do
    table.insert(inputs.flags, "-D" .. define)
  end
  local language = add_flags(inputs, definition.flags)
  for _, list in ipairs { inputs.sources, inputs.headers, inputs.includes } do
    for _, file in ipairs(list) do
      file.language = (language == "c" or language == "c++") and language or file.language
      local folder = list ~= inputs.includes and path.dirname(file.path) or ""
      if folder ~= "" then table.insert(inputs.flags, "-idirafter" .. folder) end
    end
  end
  add_link_flags(inputs)
  return inputs
end
