local dir = require "pl.dir"
local host = require "core.api.host"
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"

local root, include = host.root, host.root .. "/core/include"
local headers = dir.getfiles(include .. "/vernier", "*.h")

local function run(source)
  local folder <close> = support.folder()
  return host.run { host.compile(source, folder) }
end

local function exported(library)
  local names = {}
  for name in host.run { "nm", "-D", "--defined-only", host.build .. "/lib/" .. library }:gmatch "(%S+)\n" do
    if not (host.is_sanitized and name:find "asan") then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

local function declared()
  local names = {}
  for _, header in ipairs(headers) do
    for name in utils.readfile(header):gmatch "\nVN_API [^(]-(vn_[%w_]+)%(" do
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return names
end

describe("the C API", function()
  local folder, program
  setup(function()
    folder = support.folder()
    program = host.compile(root .. "/spec/core/api/api.c", folder)
  end)
  teardown(function() folder:remove() end)

  it("passes its own checks", function()
    assert.equal("", host.run { program })
  end)

  it("passes them in a host that has set a decimal comma", function()
    local locales = host.comma_locale() or pending "it needs the package locales"
    assert.equal("", host.run { "env", "LOCPATH=" .. locales, "LC_ALL=de_DE", program, "," })
  end)

  it("runs the example", function()
    assert.matches("^1 of 4 elements mismatch.*at %[2%]: expected 6.5, actual 6.0\n",
      run(root .. "/scripts/examples/compare.c"))
  end)

  it("exports what its headers declare, all named vn_, and nothing else", function()
    assert.is_true(#declared() > 50)
    assert.same(declared(), exported "libvernier.so")
    assert.same({ "luaopen_vernier_core" }, exported "lua/5.4/vernier/core.so")
    if require "vernier".is_built_with_cuda() then assert.same({ "vn_plugin_open" }, exported "libvernier-cuda.so") end
  end)

  it("has headers that each compile alone, as strict C", function()
    host.run(support.join({ "cc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c",
      "-I" .. include }, headers))
  end)

  it("compiles and links as C++", function()
    if not os.execute "command -v c++ >/dev/null" then pending "it needs a C++ compiler" end
    local source = folder:write("all.cpp", ("#include <vernier/vernier.h>\nvoid *all[] = {(void *)%s};\n")
      :format(table.concat(declared(), ", (void *)")))
    host.run { "c++", "-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I" .. include, "-shared", "-fPIC",
      source, "-o", folder.path .. "/all.so", "-Wl,--no-undefined", "-L" .. host.build .. "/lib", "-lvernier" }
  end)

  it("keeps the size of each struct that callers hold", function()
    local lines = { "#include <vernier/vernier.h>" }
    for name, size in pairs {
      vn_error = 1540, vn_scalar = 32, vn_shape = 136, vn_tensor_list = 16, vn_argument = 48, vn_parameter = 16,
      vn_tolerance = 104, vn_comparison = 712, vn_random = 16, vn_random_request = 184, vn_pattern = 120,
      vn_window = 184, vn_runtime_info = 112, vn_memory_usage = 64, vn_file_contents = 72,
    } do
      lines[#lines + 1] = ('_Static_assert(sizeof(%s) == %d, "%s");'):format(name, size, name)
    end
    host.run { "cc", "-fsyntax-only", "-I" .. include, folder:write("sizes.c", table.concat(lines, "\n")) }
  end)
end)

describe("docs/c-api.md", function()
  local page = assert(utils.readfile(path.join(root, "docs/c-api.md")))

  it("has examples that print what it shows", function()
    local count = 0
    for code, shown in page:gmatch "```c\n(.-)```\n\n```text\n(.-)```" do
      local folder <close> = support.folder()
      assert.equal(shown, run(folder:write("example.c", code)))
      count = count + 1
    end
    assert.equal(select(2, page:gsub("```c\n", "")), count)
    assert.is_true(count > 0)
  end)

  it("names every function", function()
    for _, name in ipairs(declared()) do
      assert(page:find(name .. "%f[^%w_]"), name .. " is not on the page")
    end
  end)
end)
