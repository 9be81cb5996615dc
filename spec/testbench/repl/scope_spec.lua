local Scope = require "vernier.repl.scope"
local complete = require "vernier.repl.complete"
local vn = require "vernier"

local function run(scope, line)
  return assert(scope:compile(line, "=input"))()
end

describe("locals at the prompt", function()
  -- Each session must give what the same lines give as one chunk.
  for name, lines in pairs {
    ["are shared with closures"] = {
      "local n = 1", "local function bump() n = n + 1 end", "bump() n = n * 10", "bump()", "return n" },
    ["shadow one another"] = {
      "local a = 1", "local f = function() return a end", "local a = a + 1 local a = a * 5", "return a, f()" },
    ["hide a global, even when nil"] = { "local print", "return print" },
    ["may be recursive functions"] = {
      "local function f(n) return n < 2 and 1 or n * f(n - 1) end local y = f(3)", "local g = f f = math.abs",
      "return y, g(5)" },
    ["may be constants"] = { "local a <const>, b, c <const> = 1, 2, 'x'", "local d <const> = 4", "return a, b, c, d" },
    ["end with their blocks"] = {
      "do local p = 1 end for q = 1, 2 do local r = q end repeat local s = 1 until s", "return p, q, r, s" },
    ["are not found in strings and comments"] = {
      "local s = 'local a \\' do' --[==[ local b ]] ]==] local t = [[ ( ]] -- local c", "return s, t, a, b, c" },
    ["take any expression"] = {
      "local a = 1e-3 local b = -a .. 0x1p+2 local c = not a or #b local d = ('x'):rep\n(2) local e = type{} ::l::",
      "local f = function(...) local z = ... return z end local g = f 'y' if g then end", "return a, b, c, d, e, g" },
    ["take several values"] = { "local a, b, c = table.unpack { 1, 2 };", "local d", "d, c = b, a", "return c, d" },
  } do
    it(name, function()
      local scope, last = Scope.new(_G), nil
      for _, line in ipairs(lines) do
        last = table.pack(run(scope, line))
      end
      assert.same(table.pack(assert(load(table.concat(lines, "\n")))()), last)
    end)
  end

  it("outlast an error or a return later in the line, but are not made by one that fails", function()
    local scope = Scope.new(_G)
    assert.has_error(function() run(scope, "local a = 1; local a = error 'x'") end)
    assert.equal(2, run(scope, "local b = 2 return b"))
    assert.same({ 1, 2 }, { run(scope, "a, b") })
  end)

  it("refuse a write to a constant, and a value that cannot be closed", function()
    local scope = Scope.new(_G)
    run(scope, "local k <const> = 1 local c <close> = false")
    assert.matches("const variable 'k'", (select(2, scope:compile("k = 2", "=input"))))
    assert.matches("const variable 'c'", (select(2, scope:compile("function f() c = 2 end", "=input"))))
    assert.error_matches(function() run(scope, "local d <close> = 1") end, "non%-closable")
  end)

  it("may be more than a function can have, and are collected once hidden", function()
    local scope = Scope.new(_G)
    for i = 1, 300 do
      run(scope, ("local v%d = { %d }"):format(i, i))
    end
    assert.equal(301, run(scope, "v1[1] + v300[1]"))
    local weak = setmetatable({ (run(scope, "v7")) }, { __mode = "v" })
    run(scope, "local v7")
    collectgarbage()
    assert.is_nil(weak[1])
  end)
end)

describe("completion", function()
  local scope = Scope.new(_G)
  run(scope, [[
    local vn = require "vernier"
    local x, rng, text, calls = vn.ones { 2 }, vn.random(1), "", 0
    local function count() calls = calls + 1 return {} end
    local trap = setmetatable({ plain = 1, ["not a name"] = 2 }, { __index = count, __pairs = count, __call = count })
    local object = setmetatable({ area = 1 }, { __index = { around = count } })
    local list, gone, loop = { named = { x } }, vn.ones { 1 }, {}
    gone:free()
    setmetatable(loop, { __index = loop })]])

  it("offers what can follow", function()
    for before, wanted in pairs {
      ["y = vn.rol"] = { "roll" }, ["vn.fft.irfft"] = { "irfft", "irfft2", "irfftn" }, ["obj"] = { "object" },
      ["'a' .. tostr"] = { "tostring" }, ["whi"] = { "while" }, ["x:tob"] = { "tobytes" }, ["x.ndi"] = { "ndim" },
      ["x:ndi"] = {}, ["x:zeros"] = { "zeros_like" }, ["x[1]:ite"] = { "item" }, ["x:abs():ite"] = { "item" },
      ["list['named'][1].dt"] = { "dtype" }, ["gone.dt"] = { "dtype" }, ["rng:u"] = { "uniform" },
      ["text:up"] = { "upper" }, ["object.ar"] = { "area", "around" }, ["object:"] = { "around" },
      ["g:ass"] = { "assume" }, ["x:astype 'bf"] = { "bfloat16" }, ['help("gradc'] = { "gradcheck" },
      ["-- vn.rol"] = {}, ["1."] = {}, ["nonesuch.a"] = {}, ["loop.a.b"] = {}, ["]."] = {}, [":"] = {},
    } do
      assert.same(wanted, (complete.candidates(before, scope)), before)
    end
  end)

  it("runs no code of the user's", function()
    assert.same({ "plain" }, (complete.candidates("trap.", scope)))
    for _, before in ipairs { "trap.other.", "trap[1].", "trap().", "count().", "trap.other:", "list[count()]." } do
      complete.candidates(before, scope)
    end
    assert.equal(0, scope:get "calls")
  end)

  it("offers only methods that tensors have", function()
    for _, name in ipairs((complete.candidates("x:", scope))) do
      assert.is_function(vn.ones {}[name], name)
    end
  end)
end)
