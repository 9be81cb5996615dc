local core = require "vernier.core"
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"
local watch = require "vernier.watch"

local PRELUDE = 'local vn = require "vernier"; '

---Runs code under each interpreter, and gives its status and what it wrote to standard error.
local ROUTES = {
  run = function(code)
    local folder <close> = support.folder { ["script.lua"] = PRELUDE .. code }
    return support.vernier({ "run", "script.lua" }, { cwd = folder.path })
  end,
  ["-e"] = function(code) return support.vernier { "-e", code } end,
  ["the REPL"] = function(code) return support.vernier({}, { stdin = ("do %s end"):format(code) }) end,
  ["lua5.4"] = function(code)
    local folder <close> = support.folder { ["script.lua"] = PRELUDE .. code }
    local prefix = path.dirname(path.dirname(arg[-1]))
    local pipe = io.popen(utils.quote_arg {
      "env", "-C", folder.path,
      ("LUA_PATH=%s/share/lua/5.4/?.lua;%s/share/lua/5.4/?/init.lua;;"):format(prefix, prefix),
      ("LUA_CPATH=%s/lib/lua/5.4/?.so;;"):format(prefix), "lua5.4", "script.lua",
    } .. " 2>&1")
    local text = pipe:read "a"
    return { stderr = text, status = select(3, pipe:close()) }
  end,
}

-- A sanitized module cannot be loaded by an interpreter that was built without the sanitizer.
local is_sanitized = utils.readfile "/proc/self/maps":find "libasan" ~= nil

for route, run in require("pl.tablex").sort(ROUTES) do
  local test = route == "lua5.4" and is_sanitized and pending or it
  describe("a script under " .. route, function()
    test("ends in failure after a dropped verdict", function()
      for code, wanted in pairs {
        ["vn.compare(1, 2)"] = { 1, "nothing looked at it" },
        ["if vn.compare(1, 2) then os.exit(0) end"] = { 1, "nothing looked at it" },
        ["vn.gradcheck(vn.abs, { 0.0 })"] = { 2, "inconclusive" },
        ["vn.gradcheck(function() os.exit(true) end, { 1.0 })"] = { 1, "os.exit" },
        ["assert(vn.ones { 2 }:lt(0))"] = { 1, "vn.all" },
        ["assert(vn.compare(1, 2))"] = { 1, route == "the REPL" and "assert.passes" or "1 of 1 elements" },
        ["vn.zeros({ 2 }, float32)"] = { 1, 'write "float32"' },
      } do
        local result = run(code)
        assert.same({ code, wanted[1] }, { code, result.status })
        assert.matches(wanted[2], result.stderr, 1, true)
      end
    end)

    test("passes when it reads a failure and goes on", function()
      -- The REPL's assert is luassert's, which refuses every tensor and report.
      local objects = route == "the REPL" and "" or 'assert(vn.compare(1, 1)); assert(vn.zeros { 2 }, "is there one?")'
      local result = run(objects .. [[
        assert(not vn.compare(1, 2).ok); tostring(vn.compare(1, 2)); assert(select("#", assert(1, 2, 3)) == 3)
        if not float32 and not cuda then os.exit(0) end
        error "unreachable"]])
      assert.same({ 0, "" }, { result.status, result.stderr })
    end)
  end)
end

describe("a spec", function()
  local function run(code, ...)
    local folder <close> = support.folder { ["a_spec.lua"] = PRELUDE .. code }
    local result = support.vernier({ "test", "a_spec.lua", ... }, { cwd = folder.path })
    return result.status, result.stdout
  end

  for place, code in pairs {
    ["a test"] = 'it("a", function() vn.compare(1, 2) end)',
    ["before_each"] = 'before_each(function() vn.compare(1, 2) end); it("a", function() end)',
    ["after_each"] = 'after_each(function() vn.compare(1, 2) end); it("a", function() end)',
    ["finally"] = 'it("a", function() finally(function() vn.compare(1, 2) end) end)',
    ["the file"] = 'vn.compare(1, 2); it("a", function() end)',
    ["a test that then gives up"] = 'it("a", function() vn.compare(1, 2); pending "b" end); it("c", function() end)',
  } do
    it("fails over a report that is dropped in " .. place, function()
      local status, text = run(code)
      assert.equal(1, status)
      assert.matches("a_spec.lua:1: a report failed, and nothing looked at it", text, 1, true)
    end)
  end

  it("may read in one test what the file has made, and may leave that test out", function()
    local code = [[local r = vn.compare(1, 2)
      it("first", function() end); it("second", function() assert.is_false(r.ok) end)]]
    assert.equal(0, (run(code)))
    assert.equal(0, (run(code, "--filter", "first")))
  end)
end)

describe("vernier run", function()
  it("refuses a file that only defines a sweep", function()
    local result = ROUTES.run "return { generate = print, check = print }"
    assert.equal(2, result.status)
    assert.matches("vernier sweep", result.stderr)
  end)

  it("fails when its output cannot be written", function()
    for _, code in ipairs { "print(1)", "io.write(1); os.exit(0)" } do
      local command = utils.quote_arg { arg[-1], "-e", code } .. " >/dev/full 2>/dev/null"
      assert.equal(2, select(3, os.execute(command)))
    end
  end)
end)

describe("a scope", function()
  it("names a failure before an inconclusive report, and counts the rest", function()
    local scope <close> = watch.open()
    local reports = { vn.compare(1.0, 1.0, { atol = math.huge }), vn.compare(1, 2), vn.compare(1, 3), vn.compare(1, 4) }
    assert.is_false(reports[2].ok)
    local complaint, verdict = scope:take_unread()
    assert.equal("fail", verdict)
    assert.matches("nor at 2 more.*actual 3", complaint)
    assert.is_nil(scope:take_unread())
  end)
end)

describe("a report", function()
  it("refuses a field that it does not declare, whatever its verdict", function()
    for _, report in ipairs { vn.compare(1, 1), vn.compare(1, 2), vn.gradcheck(vn.exp, { 1.0 }) } do
      support.raises("value", "no field 'okay'", function() return report.okay end)
      assert.is_nil(report.hint)
    end
  end)
end)

describe("the kind of an error", function()
  it("is known for vernier's own errors, and not guessed from the text of others", function()
    assert.equal("shape", core.error_kind(select(2, pcall(vn.add, { 1, 2 }, { 1, 2, 3 }))))
    assert.is_nil(core.error_kind(select(2, pcall(error, "add: shape error: mine"))))
  end)
end)
