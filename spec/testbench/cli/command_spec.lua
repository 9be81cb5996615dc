local support = require "support"
local vn = require "vernier"

local vernier = support.vernier

local function assert_run(status, stream, text, run)
  assert.equal(status, run.status, run.stdout .. run.stderr)
  assert.matches(text, run[stream], 1, true)
end

describe("vernier", function()
  it("shows its help and version", function()
    assert_run(0, "stdout", "vernier test", vernier { "--help" })
    assert_run(0, "stdout", vn.version, vernier { "--version" })
    for _, name in ipairs { "run", "test", "info" } do
      assert_run(0, "stdout", "vernier " .. name, vernier { name, "--help" })
    end
  end)

  it("exits 2 on wrong usage, with nothing on standard output", function()
    for _, words in ipairs { { "none" }, { "--none" }, { "run" }, { "-e" }, { "-e", "", "" }, { "info", "x" } } do
      local run = vernier(words)
      assert_run(2, "stderr", "vernier", run)
      assert.equal("", run.stdout)
    end
  end)

  it("info gives versions, devices, threads and the instruction set", function()
    local run = vernier({ "info" }, { env = { OMP_NUM_THREADS = "3" } })
    assert_run(0, "stdout", vn.version, run)
    for _, pattern in ipairs { "devices: +cpu", "instruction set: +%w", "usable sets:.*portable", "threads: +3\n" } do
      assert.matches(pattern, run.stdout)
    end
  end)
end)

describe("a user's file", function()
  it("finds modules beside it from any working directory", function()
    local folder = support.folder {
      ["own.lua"] = "return 42",
      ["script.lua"] = "print((require 'own'))",
      ["sweep.lua"] = [[return { name = "own", cases = 2, generate = function(g) return g:boolean() end,
        check = function() return require "own" == 42 end }]],
    }
    finally(function() folder:remove() end)
    assert_run(0, "stdout", "42", vernier { "run", folder.path .. "/script.lua" })
    assert_run(0, "stdout", "own", vernier { "sweep", folder.path .. "/sweep.lua", "--jobs", "2" })
  end)

  it("is told that NumPy's constants are not vernier's, where nil would skip an argument", function()
    for _, dtype in ipairs(support.DTYPES) do
      support.raises("value", ('use the string "%s"'):format(dtype), function() return vn.zeros({ 2 }, vn[dtype]) end)
    end
    assert_run(1, "stderr", "vn.expand_dims", vernier { "-e", "vn.sum({ 1 }, vn.newaxis)" })
    assert.is_nil(vn.no_such_name)
  end)
end)

describe("vernier -e", function()
  it("runs code with vn loaded", function()
    assert.same({ status = 0, stdout = 'tensor({0, 2}, "int64")\n', stderr = "" },
      vernier { "-e", "print(vn.arange(2) * 2)" })
  end)

  it("exits 1 on an error, 2 on bad syntax, and as os.exit says", function()
    assert_run(1, "stderr", "(command line):1: sum: value error", vernier { "-e", "vn.sum({ 1 }, 0)" })
    assert_run(1, "stderr", "1 of 1 elements", vernier { "-e", "error(vn.compare(1, 2))" })
    assert_run(2, "stderr", "(command line):1:", vernier { "-e", "x = = 1" })
    assert.equal(7, vernier { "-e", "os.exit(7)" }.status)
  end)
end)

describe("vernier run", function()
  it("passes words and standard input to the script, whatever its path", function()
    local folder <close> = support.folder()
    local script = folder:write("it's \"é\" $x;?/a b.lua", [[#!/usr/bin/env vernier
      print(require "vernier".ones {}:item(), io.read(), #arg, arg[0]:match "[^/]*$", ...)]])
    assert.same({ status = 0, stdout = "1.0\tin\t3\ta b.lua\t--help\ttwo words\t\n", stderr = "" },
      vernier({ "run", script, "--help", "two words", "" }, { stdin = "in" }))
  end)

  it("reports an error at the script's line, after its output", function()
    local folder <close> = support.folder { ["a.lua"] = "print 'before'\nrequire 'vernier'.zeros { -1 }" }
    local run = vernier({ "run", "a.lua" }, { cwd = folder.path })
    assert_run(1, "stderr", "a.lua:2: zeros: shape error", run)
    assert.equal("before\n", run.stdout)
    assert.is_not.matches("cli/", run.stderr, 1, true)
  end)

  it("exits 2 when the script is missing, a folder or not Lua", function()
    local folder <close> = support.folder { ["bad.lua"] = "if" }
    for _, path in ipairs { folder.path .. "/none.lua", folder.path, folder.path .. "/bad.lua" } do
      assert_run(2, "stderr", folder.path, vernier { "run", path })
    end
  end)
end)

describe("vernier test", function()
  local GOOD = 'it("good", function() assert.all_equal({ 1 }, require "vernier".ones { 1 }) end)\n'
  local BAD = 'it("bad #slow", function() assert.all_close(1.0, 2.0) end)\n'

  local function test(source, ...)
    local folder <close> = support.folder { ["my specs/a_spec.lua"] = source, ["my specs/near.lua"] = "return assert" }
    return vernier({ "test", "my specs", ... }, { cwd = folder.path })
  end

  it("exits 0 when tests ran and passed", function()
    assert_run(0, "stdout", "1 success", test(GOOD))
    assert_run(0, "stdout", "1 pending", test(GOOD .. 'pending "later"'))
    assert_run(0, "stdout", "1 success", test(GOOD .. BAD, "--exclude-tags", "slow"))
    assert_run(0, "stdout", "ok 1 - good", test(GOOD, "--output", "TAP"))
    assert_run(0, "stdout", "bad", test(BAD, "--list"))
  end)

  for name, source in pairs {
    ["a failed assertion"] = BAD,
    ["an error in a test"] = 'it("bad", function() error "stop" end)',
    ["an error in a describe block"] = 'describe("bad", function() error "stop" end)',
    ["an error in a teardown"] = 'teardown(function() error "stop" end)',
    ["an error in finally"] = 'it("bad", function() finally(function() error "stop" end) end)',
    ["os.exit(0) in a test"] = 'it("leaves", function() os.exit(0) end)',
    ["assert of a tensor in a module"] = 'it("bad", function() require "near"(require "vernier".ones {}) end)',
    ["256 failures"] = 'for _ = 1, 256 do it("bad", function() assert(false) end) end',
  } do
    it("exits 1 on " .. name, function()
      assert_run(1, "stdout", "a_spec.lua", test(GOOD .. source))
    end)
  end

  it("exits 1 on os.exit(0) that is caught, and says why", function()
    local run = test 'it("leaves", function() pcall(os.exit, 0) end)'
    assert.equal(1, run.status)
    assert.matches("os.exit", run.stdout .. run.stderr, 1, true)
  end)

  it("exits 1 on a file that does not load, beside passing tests", function()
    for _, source in ipairs { "it(", "os.exit(true)" } do
      local folder <close> = support.folder { ["a_spec.lua"] = GOOD, ["b_spec.lua"] = source }
      assert_run(1, "stdout", "b_spec.lua", vernier { "test", folder.path })
    end
  end)

  it("exits 2 when nothing was judged", function()
    assert_run(2, "stderr", "no test ran", test "")
    assert_run(2, "stderr", "no test ran", test 'pending "later"')
    assert_run(2, "stderr", "no test ran", test 'it("later", function() pending "why" end)')
    assert_run(2, "stderr", "no test ran", test(GOOD, "--filter", "nonesuch"))
    assert_run(2, "stderr", "no test ran", test(GOOD, "--tags", "nonesuch"))
    assert_run(2, "stdout", "a_spec.lua:1:", test "it(")
  end)

  it("does not pass with a path or an option that does not exist", function()
    assert.is_not.equal(0, test(GOOD, "nonesuch").status)
    assert_run(2, "stderr", "nonesuch", test(GOOD, "--nonesuch"))
  end)

  it("does not take the value of an option for a request for help", function()
    assert.is_not.equal(0, test('it("bad -h", function() assert(false) end)', "--filter", "-h").status)
  end)
end)
