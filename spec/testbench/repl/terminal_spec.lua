local start = require "pty"
local support = require "support"

local UP, LEFT, BACKSPACE, CTRL_A, CTRL_C, CTRL_R, CTRL_U = "\27[A", "\27[D", "\127", "\1", "\3", "\18", "\21"

local function pasted(text)
  return "\27[200~" .. text .. "\27[201~"
end

describe("the REPL at a terminal", function()
  it("edits lines, in UTF-8 whatever the locale, and leaves on Ctrl-D", function()
    local repl <close> = start()
    assert.equal("123", repl:enter("13" .. LEFT .. "2"))
    assert.equal("5", repl:enter("+ 3" .. CTRL_A .. "2 "))
    assert.equal("é\t2", repl:enter('s = "é日' .. BACKSPACE .. '"') .. repl:enter "s, #s")
    assert.equal("C\t1.5", repl:enter "os.setlocale(), tonumber '1.5'")
    assert.equal("3", repl:enter '#"\255"')
    repl:enter "error 'an error at the prompt is no failure'"
    assert.equal(0, repl:leave())
  end)

  it("takes keys typed while it is busy, Ctrl-D included", function()
    local repl <close> = start()
    repl:type "print('BU' .. 'SY') repeat until io.open 'go'\r"
    repl:expect "BUSY"
    repl:type "6 * 7\r\4"
    repl:expect "6 * 7"
    repl.folder:write("go", "")
    repl:expect "42"
    assert.equal(0, repl:wait(function() return repl.status end, "the end"))
  end)

  it("joins lines, recalls them as one entry, and drops them on Ctrl-C or Ctrl-D", function()
    local repl <close> = start()
    repl:type "for i = 1, 2 do\r"
    repl:expect ">> "
    assert.equal("1\n2", repl:enter "print(i) end")
    assert.equal("1\n2", repl:enter(UP))
    for _, key in ipairs { "x = 5" .. CTRL_C, "\4" } do
      repl:enter "if true then"
      repl:type(key)
      repl:prompt()
      assert.equal("nil", repl:enter "x")
    end
  end)

  it("takes a paste whole, with its tabs and its continued lines", function()
    local repl <close> = start()
    repl:type(pasted 'local y = vn.arange(4)\r\t:sum()\r\n\rs = "vn.ro\t"\r#s + y:item()\r100 +')
    repl:expect "\n12\r\n"
    repl:expect "100 +"
    assert.equal("101", repl:enter "1")
  end)

  it("completes names, and lists them when several fit", function()
    local repl <close> = start()
    repl:enter "local samples, t = vn.arange(3), { inner = { { leaf = 7 } } }"
    assert.equal("true", repl:enter "vn.rol\t == vn.roll")
    assert.equal("{ 3 }\t3", repl:enter "samp\t.sha\t, samples:cumulative_s\t():item(3)")
    assert.equal("7", repl:enter "t.in\t[1].l\t")
    repl:type "vn.fft.irf\t\t"
    repl:expect "irfftn"
    assert.equal("function: vn.fft.irfft2", repl:enter "2")
  end)

  it("quotes the line at fault, unless it was just typed", function()
    local repl <close> = start()
    assert.equal("zeros: shape error: side -1 is negative", repl:enter "vn.zeros { -1 }")
    assert.equal("unexpected symbol near '='", repl:enter "x = = 1")
    repl:enter "function f(n) return vn.zeros { n } end"
    assert.equal("zeros: shape error: side -1 is negative\n  in: function f(n) return vn.zeros { n } end",
      repl:enter "f(-1)")
  end)

  it("uses colour unless NO_COLOR is set, and the terminal's width", function()
    for no_color, is_colored in pairs { [""] = true, ["1"] = false } do
      local repl <close> = start { NO_COLOR = no_color }
      for _, line in ipairs { "error 'x'", "help(vn.roll)", "vn.show(vn.eye(3))" } do
        assert.equal(is_colored, repl:enter(line):find "\27%[[%d;]+m" ~= nil, line)
      end
      assert.equal(70, utf8.len(repl:enter "vn.show(vn.arange(9))":match "\n([^\n]*└[^\n]*)"))
    end
  end)
end)

describe("the history", function()
  it("keeps what two sessions enter at once, and can be searched", function()
    local state <close> = support.folder()
    local env = { XDG_STATE_HOME = state.path .. "/it's é" }
    do
      local one <close> = start(env)
      local two <close> = start(env)
      one:enter '"first\\n"'
      two:enter "'sec' .."
      two:enter "'ond'"
      one:enter "'third'"
      assert.equal(0, one:leave()) -- the other is killed
    end
    local repl <close> = start(env)
    assert.equal("first\n", repl:enter(UP:rep(3)))
    assert.equal("second", repl:enter(CTRL_R .. "sec"))
    assert.equal("rw-------", require("lfs").attributes(env.XDG_STATE_HOME .. "/vernier/history-1", "permissions"))
  end)

  it("starts a new file when one is large, and still recalls the old", function()
    local state <close> = support.folder { ["vernier/history-1"] = ("-"):rep(1 << 19) .. "\n\255\n6 * 7\n" }
    for _ = 1, 2 do
      local repl <close> = start { XDG_STATE_HOME = state.path }
      assert.equal("42", repl:enter(UP))
    end
    assert.equal("6 * 7\n6 * 7\n", state:read "vernier/history-1")
  end)

  it("lies under the home folder, and needs none that it can write", function()
    local repl <close> = start()
    repl:enter "1 + 1"
    assert.equal("1 + 1\n", repl.folder:read ".local/state/vernier/history-1")
    local homeless <close> = start { HOME = repl.folder:write("file", "") }
    assert.equal("2", homeless:enter "1 + 1")
    assert.equal("2", homeless:enter(UP))
  end)
end)

describe("Ctrl-C", function()
  local repl

  ---Runs code that calls `ready`, and interrupts it then.
  local function interrupt(code)
    repl:type(code .. "\r")
    repl:expect "READY"
    repl:type(CTRL_C)
    assert.matches("^%s*^C%s*interrupted%s*$", (repl:expect "\27[?2004h":gsub("\27.*", "")))
    repl:expect "> "
    assert.equal("42", repl:enter "kept")
  end

  setup(function()
    repl = start()
    repl:enter "local kept = 42; function ready() io.write('REA', 'DY'):flush() end"
    repl:enter "function spin() ready() while true do end end"
  end)
  teardown(function() local _ <close> = repl end)

  for name, code in pairs {
    ["a loop"] = "spin()",
    ["a loop around pcall"] = "while true do pcall(spin) end",
    ["a loop around xpcall"] = "while true do xpcall(spin, debug.traceback) end",
    ["nested coroutines"] = "while true do coroutine.resume(coroutine.create(coroutine.wrap(spin))) end",
    ["a pcall in a coroutine"] = "coroutine.wrap(function() while true do pcall(spin) end end)()",
    ["ops"] = "local a = vn.ones { 300, 300 }; ready(); while true do a:matmul(a) end",
    ["a read"] = "ready(); io.read()",
    ["printing"] = "setmetatable({}, { __tostring = spin })",
    ["a gradient check"] = "vn.gradcheck(spin, { vn.ones { 2 } })",
  } do
    it("stops " .. name, function() interrupt(code) end)
  end

  it("drops the line at the prompt", function()
    repl:type "kept = 0"
    repl:expect "kept = 0"
    repl:type(CTRL_C)
    repl:prompt()
    assert.equal("42", repl:enter("oops" .. CTRL_U .. "kept"))
  end)

  it("keeps the locals made so far, and closes variables", function()
    repl:enter "closed = 0; C = { __close = function() pcall(error) closed = closed + tonumber '1' end }"
    interrupt("local early = 1; do local a <close> = setmetatable({}, C); "
      .. "pcall(function() local b <close> = setmetatable({}, C); spin() end); early = 2 end")
    assert.equal("1\t2", repl:enter "early, closed")
  end)

  it("leaves the reference backend and every tape", function()
    repl:enter "x = vn.ones({ 2 }, 'float32')"
    interrupt "vn.reference(spin, x)"
    assert.equal("0.0", repl:enter "((x + 1e-10) - x):item(1)")
    interrupt "vn.grad(function(a) return vn.grad(function(b) leak = a * b * x; spin() end)(a) end)(x)"
    interrupt "vn.grad(vn.custom_vjp(vn.sum, spin))(x)"
    assert.equal("", repl:enter "x[1] = 3")
    assert.equal("{ 6.0, 2.0 }", repl:enter "vn.grad(function(a) return (a * a):sum() end)(x):totable()")
  end)

  it("is no failing case of a sweep", function()
    interrupt "vn.sweep { seed = 1, generate = function(g) return g:integer() end, check = spin }"
    assert.is_false(require("pl.path").exists(repl.folder.path .. "/.vernier"))
  end)

  it("leaves a kernel usable, whether it was running, idle or being checked", function()
    repl:enter([[k = vn.kernel { signature = "int f(int n)", code = "#include <unistd.h>\nint f(int n) { ]]
      .. [[if (n == 99 && write(1, \"\\122EADY\", 5)) pause(); return n; }" }]])
    for _, code in ipairs {
      "k(99)", "spin()",
      "vn.check { kernel = k, parameters = { n = 1 }, reference = spin }",
    } do
      interrupt(code)
      assert.equal("7", repl:enter "k(7):item()")
    end
  end)
end)
