-- Reaching a function as it stands: in any file, language or form.
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local SIGNATURE = "void twice(const float x[n], float y[n], long n)"
local TWICE = "void twice(const float *x, float *y, long n) { while (n--) y[n] = 2 * x[n]; }\n"

---A kernel from files, given as a name and a text in turn.
local function from_files(files, definition)
  local folder <close> = support.folder()
  definition = definition or {}
  definition.signature, definition.files = definition.signature or SIGNATURE, {}
  for i = 1, #files, 2 do
    table.insert(definition.files, folder:write(files[i], files[i + 1]))
  end
  return vn.kernel(definition)
end

local function shell(folder, command)
  assert(os.execute(("cd %s && %s"):format(utils.quote_arg(folder.path), command)))
end

describe("vn.kernel reaches", function()
  for _, row in ipairs {
    { "a static function, in the second of two files",
      { "a.c", "int other(void) { return 1; }", "b.c", "static " .. TWICE } },
    { "a C99 inline function of a header", { "a.h", "inline " .. TWICE } },
    { "a macro",
      { "a.h", "#define twice(x, y, n) do { for (long i = 0; i < (n); i++) (y)[i] = 2 * (x)[i]; } while (0)" } },
    { "a function pointer",
      { "a.c", TWICE:gsub("twice", "plain") .. "void (*twice)(const float *, float *, long) = plain;" } },
    { "a file with a main, and functions that need other files",
      { "a.c", TWICE .. "int absent(void); int main(void) { return absent(); }" } },
    { "a source and its header that has no guard",
      { "a.h", "typedef struct { int a; } thing;\r\n", "a.c", '\xef\xbb\xbf#include "a.h"\r\n' .. TWICE } },
    { "the right one of C++ overloads, which calls C", { "a.c", "float factor(void) { return 2; }", "b.cpp", [[
      extern "C" float factor();
      void twice(const double *, double *, long) {}
      void twice(const float *x, float *y, long n, bool = true) { while (n--) y[n] = factor() * x[n]; }]] } },
    { "a template in a namespace, from a .h file", { "a.h", [[
namespace ops { template <int K, class T> void times(const T *x, T *y, long n) { while (n--) y[n] = K * x[n]; } }]] },
      { signature = SIGNATURE:gsub("twice", "ops::times<2>") } },
    { "statements, with a handle from the setup", { "a.c", "static " .. TWICE }, {
      setup = "static float *space; space = malloc(64);", call = "twice(x, space, n); memcpy(y, space, 4 * n)" } },
    { "statements, with a callback and a macro from the setup", { "a.c", "static " .. TWICE }, {
      setup = "#define K 2\nstatic int k; static float times(float v) { return k * v; } k = K;",
      call = "while (n--) y[n] = times(x[n]);" } },
    { "statements that call two sources",
      { "a.c", TWICE, "b.c", "static long same(long n) { return n; }" }, { call = "twice(x, y, same(n));" } },
  } do
    it(row[1], function() assert.all_equal({ 2, 4 }, from_files(row[2], row[3]) { 1, 2 }) end)
  end

  it("C++ references", function()
    local kernel = from_files({ "a.cpp", "void step(const double &by, float &at, int &sign) { at += by; sign = -1; }" },
      { signature = "void step(const double &by, inout float& at, int &sign)" })
    local at, sign = kernel(0.5, { 1 })
    assert.same({ 1.5, -1 }, { at:item(), sign:item() })
  end)

  it("code that needs a compiler's flag, which the command takes as it is", function()
    local result = support.vernier { "check", "--signature", "int f(int a)", "--call", "return (char)a < 0;",
      "-funsigned-char", "-O1", "--reference", "0", "--cases", "20", "--jobs", "1", "--seed", "1" }
    assert.equal(0, result.status, result.stdout .. result.stderr)
  end)

  it("assembly", function()
    if require("luv").os_uname().machine ~= "x86_64" then return pending "the assembly is for x86-64" end
    local kernel = from_files({ "a.S", ".globl NAME\n.hidden NAME\nNAME: lea (%rdi,%rdi), %rax\nret\n" },
      { signature = "long twice(long a)", defines = { "NAME=twice" } })
    assert.equal(6, kernel(3):item())
  end)

  it("a library by its header, with its types and constants", function()
    local folder <close> = support.folder {
      ["my include/lib.h"] = [[
        typedef long count; enum mode { SAME = 7, NEGATED = -2 };
        #define LANES 2
        #define HALF 0.5f
        double ldexp(double x, int by); void apply(enum mode mode, count n, double *y);]],
      ["lib.c"] = "double ldexp(double x, int by) { return 42; } void apply(int m, long n, double *y) { *y = m + n; }",
    }
    shell(folder, "cc -shared -fPIC -fno-builtin lib.c -o libmine.so")
    local function kernel(signature)
      return vn.kernel {
        signature = signature, includes = { "lib.h" }, include_dirs = { folder.path .. "/my include" },
        library_dirs = { folder.path }, links = { "mine" },
      }
    end
    local apply = kernel "void apply(enum mode mode, count n, inout double y[n * LANES])"
    assert.all_equal({ -1, 0 }, apply(apply:constant "NEGATED", { 0, 0 }))
    assert.same({ 0.5, 78 },
      { apply:constant "HALF", apply:constant "'N'", apply:constant "apply", apply:constant "OTHER" })
    assert.equal(42, kernel "double ldexp(double x, int by)"(1, 1):item(), "the C library's was called")
    support.raises("type", "n, is a scalar of float32 in the signature, but count in the code", kernel,
      "void apply(int mode, float n, double y[1])")
  end)

  it("a pointer that a built library exports, and refuses its data", function()
    local folder <close> = support.folder {
      ["a.c"] = TWICE .. "void (*pointer)() = twice, (*unset)(); const float table[4] = {1}; double number = 1;",
    }
    shell(folder, "cc -shared -fPIC a.c -o a.so")
    local function kernel(name)
      return vn.kernel { library = folder.path .. "/a.so", signature = SIGNATURE:gsub("twice", name) }
    end
    assert.all_equal({ 2 }, kernel "pointer" { 1 })
    support.raises("value", "is data, not a function", kernel, "table")
    support.raises("value", "is data, not a function", kernel, "number")
    support.raises("value", "is a null pointer", kernel, "unset")
  end)

  it("every function of a pattern that has the prototype", function()
    local kernel = from_files({
      "a.c", "static " .. TWICE:gsub("twice", "twice_a") .. [[
        enum { twice_count = 3 }; int twice_table[2]; void twice_neon(const float *, float *, long);
        void twice_double(const double *x, double *y, long n) { int twice_local = 0; (void)twice_local; }
        void twice_bytes(const char *x, char *y, long n) {} void twice_init(void) {}]],
      "b.c", (TWICE:gsub("twice", "twice_b"):gsub("2", "3")),
    }, { signature = SIGNATURE:gsub("twice", "twice_*") })
    local found = {}
    for _, each in ipairs(kernel.functions) do
      found[each.name] = each.skipped or each { 1 }:item()
    end
    assert.same({ twice_a = 2, twice_b = 3, twice_neon = "it is declared, but no file or library defines it" }, found)
    assert.same({ "twice_bytes", "twice_double", "twice_init" }, kernel.left_out)
    support.raises("type", "stands for several functions", kernel, { 1 })
  end)

  it("a sibling, a loop over scalars, and a build with other flags that can be asked for data", function()
    local kernel = vn.kernel { signature = "float f(float x, int k)", code = [[
      static char calls; float f(float x, int k) { calls++; return x + k; } float g(float x, int k) { return x * k; }
      #ifdef COUNT
      const void *vernier_calls(unsigned long *size) { *size = 1; return &calls; }
      #endif]] }
    assert.all_equal({ 3, 6 }, kernel:sibling "g":elementwise { "x" }({ 1, 2 }, 3))
    assert.equal(12, kernel:sibling "ldexpf"(3, 2):item())
    local changed = kernel:rebuild {
      flags = { "-DCOUNT" }, translate = function(text) return (text:gsub("x %+ k", "x - k")) end,
      rewrite_assembly = function(text) return (text:gsub("vernier_calls", "vernier_count")) end,
    }
    assert.same({ -1, "\1" }, { changed(1, 2):item(), changed.worker:fetch "vernier_count" })
  end)
end)

describe("vn.kernel names the cause", function()
  for _, row in ipairs {
    { "type", "x, is an array of float32 in the signature, but const double * in the code",
      { "a.cpp", "void twice(const double *x, float *y, long n) {}" } },
    { "type", "the signature has 3 parameters, but the code has 2",
      { "a.cpp", "void twice(const float *x, float *y) {}" } },
    { "type", "but const double * in the code",
      { "a.cpp", "struct ops { static " .. TWICE:gsub("float", "double") .. "};" },
      { signature = SIGNATURE:gsub("twice", "ops::twice") } },
    { "value", "b.c define twice; give only one", { "a.c", TWICE, "b.c", "static " .. TWICE:gsub("2", "3") } },
    { "type", "twice is data, not a function", { "a.c", "const float twice[4] = {1};" } },
    { "value", "has no function twice: it has ops::twice", { "a.cpp", "namespace ops { " .. TWICE .. "}" } },
    { "value", "--call does not compile:\n--call: In function", { "a.c", TWICE }, { call = "thrice(x, y, n);" } },
    { "value", "it must return the signature's result", { "a.c", TWICE },
      { signature = "int f(int a)", call = "a + 1" } },
    { "file", "or run its setup: it ends the process with status 0", { "a.c", TWICE }, { setup = "exit(0);" } },
    { "value", "cannot be one of defines", { "a.c", TWICE }, { defines = { "A\n#error" } } },
    { "type", "launch is not for", { "a.h", TWICE }, { arrays = "numpy", launch = print } },
  } do
    it(row[2], function() support.raises(row[1], row[2], from_files, row[3], row[4]) end)
  end
end)

describe("the cache of objects", function()
  it("skips the compiler for the same input, and never for a changed header, flag or compiler", function()
    local folder <close> = support.folder {
      ["a.c"] = '#include "k.h"\nint f(void) { return K + J + (sizeof(enum { A }) == 1); }',
      ["late/k.h"] = "#define K 1",
      ["use.lua"] = [[print(require "vernier".kernel { source = "a.c", signature = "int f(void)",
        include_dirs = { "early", "late" }, flags = { ... } }():item())]],
    }
    local function set_compiler(flag)
      folder:write("cc",
        ('#!/bin/sh\ncase " $* " in *" -c "*) echo compiled >>log; exec cc %s "$@"; esac\nexec cc "$@"'):format(flag))
      shell(folder, "chmod +x cc")
    end
    local function run(flag)
      folder:write("log", "")
      local env = { VERNIER_CACHE = folder.path .. "/cache", CC = "./cc" }
      local result = support.vernier({ "run", "use.lua", flag }, { cwd = folder.path, env = env })
      return result.stdout .. result.stderr .. folder:read "log"
    end
    set_compiler ""
    assert.equal("1\ncompiled\n", run "-DJ=0")
    assert.equal("1\n", run "-DJ=0")
    assert.equal("11\ncompiled\n", run "-DJ=10")
    folder:write("early/k.h", "#define K 2")
    assert.equal("12\ncompiled\n", run "-DJ=10")
    set_compiler "-fshort-enums"
    assert.equal("13\ncompiled\n", run "-DJ=10")
  end)
end)

it("what a kernel prints goes to the standard error", function()
  local run = support.vernier { "-e", [[vn.kernel { signature = "int f(void)", call = 'return printf("noise");' }()]] }
  assert.same({ false, "noise" }, { run.stdout:find "noise" ~= nil, run.stderr })
end)

it("a kernel cannot be a reference", function()
  local kernel, x = vn.kernel { signature = SIGNATURE, code = TWICE }, vn.tensor({ 1 }, "float32")
  support.raises("type", "cannot be a reference", vn.reference, function() return kernel(x) end)
end)
