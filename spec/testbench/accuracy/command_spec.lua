local json = require "dkjson"
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local ROOT = support.ROOT
local PRELOADING = (os.getenv "ASAN_OPTIONS" or "") .. ":verify_asan_link_order=0"
local SCALAR = { "--kernel", "f.c", "--signature", "float f(float)" }

---Runs the command in a folder that holds these files.
local function accuracy(words, files, env)
  local folder <close> = support.folder(files)
  return support.vernier(support.join({ "accuracy" }, words), { cwd = folder.path, env = env })
end

local function assert_run(status, wanted, run)
  assert.equal(status, run.status, run.stdout .. run.stderr)
  assert.matches(wanted, run.stdout .. run.stderr, 1, true)
end

describe("vernier accuracy", function()
  it("gives the worst input exactly, with what it got and the true value", function()
    local run = accuracy { "sqrt", "--dtype", "float16", "--device", "cpu" }
    assert_run(0, "worst: sqrt(0.000244) = 0.01562, true 0.0156211848, at 0x1.ffcp-13\n1 passed, 0 failed", run)
    assert.matches("\nsqrt +float16 +cpu +65,536 all +0.500 +0.5 +100.000%% +ok\n", run.stdout)
    assert.equal("", run.stderr)
  end)

  it("writes JSON, and fails past --ulps", function()
    local run = accuracy(utils.split(
      "exp --dtype float64,float32 --device cpu --range -3:3 --samples 100 --ulps 0.25 --seed -4 --json"))
    local record = json.decode(run.stdout)
    assert.same({ 1, "vernier-accuracy", 1, -4, false },
      { run.status, record.format, record.version, record.seed, record.ok })
    for i, dtype in ipairs { "float32", "float64" } do
      local result = record.results[i]
      assert.same({ dtype, 0.25, "limit" }, { result.dtype, result.limit, result.failures[1].kind })
      assert.equal(tonumber(result.worst.got), vn.exp(vn.tensor(tonumber(result.worst.input[1]), dtype)):item())
    end
  end)

  it("draws a plot, and replaces the table in a page", function()
    local page = "before\n<!-- vernier accuracy -->\n%s<!-- end of vernier accuracy -->\nafter\n"
    local folder <close> = support.folder { ["page.md"] = page:format "old\n" }
    local run = support.vernier(utils.split("accuracy sqrt pow --dtype bfloat16 --device cpu --range 1:4 --samples 100"
      .. " --markdown --update page.md --plot a.svg"), { cwd = folder.path })
    assert_run(0, "| `sqrt` | 0.5 | 0.500 | 0.5 | not measured |\n| `pow` | 2 | ≈ 0.", run)
    assert.matches("| 2 / 4.5 / 2.5 | not measured |", run.stdout, 1, true)
    assert.equal(page:format("\n" .. run.stdout .. "\n"), folder:read "page.md")
    assert.matches("^<%?xml.*sqrt, bfloat16, cpu: all 257 inputs.*pow, bfloat16, cpu: a sample of 1,700",
      folder:read "a.svg")
  end)

  it("keeps the figures of a table that an update does not measure", function()
    local folder <close> = support.folder { ["t.md"] = "<!-- vernier accuracy -->\n<!-- end of vernier accuracy -->\n" }
    local function update(words)
      assert_run(0, "passed", support.vernier(utils.split("accuracy --device cpu --update t.md " .. words),
        { cwd = folder.path }))
      return folder:read "t.md"
    end
    local whole = update "sqrt square --dtype float16,bfloat16 --range 1:4"
    local page = update "sqrt --dtype bfloat16 --range 4:4"
    assert.matches("| `sqrt` | 0.5 | 0.500 | 0.000 | 0.5 | not measured |\n| `square` | 0.5 | 0.500 |", page, 1, true)
    assert.matches("from 1 to 4.*For `sqrt` in bfloat16 on cpu: .*from 4 to 4", page)
    assert.equal(page, update "sqrt --dtype bfloat16 --range 4:4")
    assert.equal(whole, update "sqrt square --dtype float16,bfloat16 --range 1:4")
  end)

  it("leaves no earlier plot when it surveys nothing", function()
    local folder <close> = support.folder { ["a.svg"] = "old" }
    assert_run(2, "no op", support.vernier({ "accuracy", "expp", "--plot", "a.svg" }, { cwd = folder.path }))
    assert.is_false(path.exists(folder.path .. "/a.svg"))
  end)

  it("has a row in the manual for every op", function()
    local page = utils.readfile(ROOT .. "/docs/internals/errors.md")
    for _, op in ipairs(require "vernier.accuracy.subjects".names()) do
      assert(page:find(("\n| `%s` |"):format(op), 1, true), "docs/internals/errors.md has no row for " .. op)
    end
  end)

  for _, case in ipairs {
    { "floor has no oracle", "floor" },
    { "there is no op 'expp'", "expp" },
    { "--dtype takes float16, bfloat16, float32, float64 here, not 'int8'", "--dtype", "int8" },
    { "not 'cuda:99'", "--device", "cuda:99" },
    { "--samples takes an integer", "--samples", "0" },
    { "--ulps takes a finite number", "--ulps", "-1" },
    { "LOW at most HIGH", "--range", "3:1" },
    { "nothing was surveyed", "exp", "--dtype", "float16", "--range", "1e6:1e7" },
    { "--exhaustive is for unary ops", "pow", "--exhaustive" },
    { "cannot write missing/a.svg", "--plot", "missing/a.svg" },
    { "needs the lines <!-- vernier accuracy -->", "--update", "f.c" },
    { "--kernel needs one OP", "--kernel", "f.c" },
    { "--signature is for a --kernel", "--signature", "float f(float)" },
    { "must look like 'float f(float x, float y)'", "pow", table.unpack(SCALAR) },
    { "must look like", "exp", "--kernel", "f.c", "--signature", "void g(const float x[n], float y[2*n], int n)" },
    { "cannot hold a *", "exp", "--kernel", "f.c", "--signature", "float f*(float)" },
    { "has no function expf", "exp", "--kernel", "f.c", "--signature", "float expf(float)" },
  } do
    it("refuses " .. table.concat(case, " ", 2), function()
      local files = { ["f.c"] = "float f(float x) { return x; } void g(const float *x, float *y, int n) {}" }
      assert_run(2, case[1], accuracy(table.move(case, 2, #case, 1, {}), files))
    end)
  end

  it("stops at an interrupt, and leaves no temporary file", function()
    local folder <close> = support.folder {
      ["f.c"] = "#include <signal.h>\n#include <unistd.h>\n"
        .. "float f(float x) { if (x == 0x1p-149f) kill(getppid(), SIGINT); return x * x; }",
      ["tmp/kept"] = "",
    }
    local run = support.vernier({ "accuracy", "square", "--exhaustive", table.unpack(SCALAR) },
      { cwd = folder.path, env = { TMPDIR = folder.path .. "/tmp" } })
    assert_run(130, "vernier: interrupted", run)
    local listing = uv.fs_scandir(folder.path .. "/tmp")
    assert.same({ "kept" }, { (uv.fs_scandir_next(listing)), (uv.fs_scandir_next(listing)) })
  end)

  it("refuses a screen that MPFR contradicts, though the kernel agrees with it", function()
    local folder <close> = support.folder { ["erf.c"] = "double erf(double x) { return x; }" }
    local library = folder.path .. "/erf.so"
    assert(os.execute(utils.quote_arg { "cc", "-shared", "-fPIC", folder.path .. "/erf.c", "-o", library }))
    assert_run(2, "the C library's erf is wrong at 0x1", accuracy({ "erf", "--range", "1:1.001", table.unpack(SCALAR) },
      { ["f.c"] = "float f(float x) { return x; }" }, { LD_PRELOAD = library, ASAN_OPTIONS = PRELOADING }))
  end)
end)

describe("vernier accuracy --kernel", function()
  local function kernel(op, signature, code, ...)
    return accuracy({ op, "--kernel", "my 'f\".c", "--signature", signature, "--samples", "1000", ... },
      { ["my 'f\".c"] = "#include <math.h>\n#include <stdint.h>\n" .. code })
  end

  it("finds both faults of the example", function()
    local run = accuracy { "exp", "--kernel", ROOT .. "/scripts/examples/fast_exp.c", "--signature",
      "float fast_exp(float)", "--samples", "10000" }
    assert_run(1, "over the limit, such as fast_exp(", run)
    assert.matches("with a wrong or missing infinity, such as fast_exp%(88%.%d+%) = inf, true 1%.%d+e%+38", run.stdout)
  end)

  it("passes sound kernels of each form", function()
    assert_run(0, "float64",
      kernel("divide", "double f(double, double)", "double f(double x, double y) { return x / y; }"))
    assert_run(0, "float32", kernel("square", "void f(int n, inout float x[n])",
      "void f(int n, float *x) { while (n--) x[n] *= SELF; }", "--flags", "-DSELF=x[n]"))
  end)

  it("shows what -ffast-math does to subnormals", function()
    local run = kernel("square", "float f(float)", "float f(float x) { return x * x; }", "--flags", "-ffast-math",
      "--range", "1e-21:1")
    assert.matches("float32 +cpu +[%d,]+ sampled", run.stdout) -- the survey ends, whether or not this compiler flushes
    assert.equal(run.stdout:find "over the limit, such as f%S+ = 0.0," and 1 or 0, run.status)
  end)

  it("surveys the user's function, though the C library has one of that name", function()
    assert_run(1, "FAILED", kernel("log", "float logf(float x)", "float logf(float x) { return x; }"))
  end)

  it("finds one bad input of a bfloat16 kernel", function()
    assert_run(1, "  1 over the limit, such as f(3.0) = 3.16",
      kernel("angle", "void f(const bfloat16 x[n], bfloat16 y[n], int n)", [[
        void f(const uint16_t *x, uint16_t *y, int n) {
          while (n--) y[n] = (x[n] & 0x7fff) > 0x7f80 ? x[n] : x[n] == 0x4040 ? 0x404a : x[n] >> 15 ? 0x4049 : 0;
        }]]))
  end)

  it("names the input of a crash or a hang", function()
    local code = "float f(float x) { if (x == 0x1.0002p0f) FAULT; return sqrtf(x); }"
    assert_run(1, "crash in f(1.0000305), at 0x1.0002p+0: it dies of SIGSEGV",
      kernel("sqrt", "float f(float)", code, "--range", "1:1.0001", "--flags", "-DFAULT='*(volatile int *)8 = 0'"))
    assert_run(1, "hang in f(1.0000305)", kernel("sqrt", "float f(float)", code, "--range", "1.0000304:1.0000308",
      "--flags", "-DFAULT='for (;;)'", "--timeout", "0.1"))
  end)

  it("reports an overrun, and an element that is never written", function()
    local function run(last)
      return kernel("square", "void f(const float x[n], float y[n], int n)",
        "void f(const float *x, float *y, int n) { for (int i = 0; i < END; i++) y[i] = x[i] * x[i]; }",
        "--flags", "-DEND=" .. last, "--range", "1:1.00001")
    end
    assert_run(1, "out-of-bounds read", run "n+1")
    assert_run(1, "1 with a wrong or missing NaN", run "n-1")
  end)

  it("takes a __device__ function, on the simulator", function()
    if not vn.is_built_with_cuda() then return pending "this build has no CUDA" end
    local run = accuracy({
      "square", "--kernel", "f.cu", "--signature", "__device__ float f(float)", "--range", "1:1.0001",
      "--device", "simulator",
    }, { ["f.cu"] = "__device__ float f(float x) { return x == 1 ? 2 : x * x; }" })
    assert_run(1, "  1 over the limit, such as f(1.0) = 2.0", run)
    assert.matches("float32 +simulator +839 all", run.stdout)
  end)
end)
