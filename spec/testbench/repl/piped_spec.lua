local support = require "support"

local function piped(stdin)
  return support.vernier({}, { stdin = stdin })
end

local function assert_prints(stdout, stdin)
  assert.same({ status = 0, stdout = stdout, stderr = "" }, piped(stdin))
end

describe("the REPL on a pipe", function()
  it("prints expressions, keeps globals and joins unfinished lines", function()
    assert_prints('tensor(3, "int64")\n1\n2\n1\tnil\n3\n',
      "x = vn.arange(3)\nx:sum()\n\nfor i = 1, 2 do\nprint(i)\nend\n-- note\n1, nil\n1 +\n2\n")
    assert_prints("", "")
  end)

  it("takes a byte order mark, CRLF and a last line with no newline", function()
    assert_prints("3\n", "\239\187\191s = [[a\r\nb]]\r\n#s")
  end)

  it("keeps the last result in _", function()
    assert_prints("2\n4\nnil\n4\n5\n5\n", "2\n_ * 2\nx = 9\nnil\n_\nlocal _ = 0\n5\n_\n")
  end)

  it("goes on after an error, names its line, and exits 1", function()
    local run = piped(table.concat({
      "vn.zeros { -1 }", "x = = 1", "function f()", "  error 'deep'", "end", "f()", "error { code = 1 }", "break",
      "s = 'open", "40 + 2", "if true then",
    }, "\n"))
    assert.same({ status = 1, stdout = "42\n", stderr = table.concat({
      "line 1: zeros: shape error: side -1 is negative", "line 2: unexpected symbol near '='",
      "line 4: deep", "  from line 6: f()", "line 7: { code = 1 }", "line 8: break outside loop at line 8",
      "line 9: unfinished string near ''open'", "line 11: 'end' expected (to close 'if' at line 11) near <eof>\n",
    }, "\n") }, run)
    assert.equal(1, piped "1 +".status)
    assert.equal(7, piped "os.exit(7)".status)
  end)

  it("survives a stack overflow and an error that cannot be printed", function()
    local run = piped "local function f() return 1 + f() end\nf()\nerror(setmetatable({}, { __tostring = error }))\n1"
    assert.same({ 1, "1\n" }, { run.status, run.stdout })
    assert.matches("stack overflow", run.stderr)
    assert.is_true(#run.stderr < 500)
  end)

  it("has the assertions, and refuses one that cannot fail", function()
    assert_prints("1\t2\n", "assert.all_close(1.0, 1.0)\nassert.same({}, {})\nassert(1, 2)")
    local run = piped "assert.all_equal({ 1 }, { 2 })\nassert(vn.ones {}:eq(2))\nassert(false, 'why')"
    assert.equal(1, run.status)
    assert.matches("^line 1: 1 of 1 elements mismatch.*\nline 2: assert: type error.*\nline 3: why\n$", run.stderr)
  end)

  it("shares its globals with other chunks, and outlives the loss of Lua's own", function()
    assert_prints("1\t1\n{ 2 }\npass\n", [[
      x = 1
      _G.x, load "return x"()
      error, type, table, io, next, pairs, load, string = 0, "float32"
      { 2 }
      vn.gradcheck(vn.sin, { 1.0 }).verdict]])
  end)

  it("closes variables at the end, the last first", function()
    assert_prints("open\nb\na\n", [[
      function noisy(name) return setmetatable({}, { __close = function() print(name) end }) end
      local a <close> = noisy "a"
      local a <close>, n = noisy "b", 1
      "open"]])
  end)
end)
