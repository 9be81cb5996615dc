local support = require "support"
local vn = require "vernier"

local function digit(g) return g:integer(0, 9) end

local function sweep(fields)
  fields.generate, fields.check = fields.generate or digit, fields.check or function() end
  fields.failures, fields.quiet = fields.failures or false, true
  return vn.sweep(fields)
end

local function large(g) return g:integer(0, 1000000) end
local function is_small(n) return n < 4321 end

describe("vn.sweep", function()
  it("runs the cases asked for, and each depends on the seed and its number alone", function()
    local function drawn(seed, cases)
      local list = {}
      local report = sweep { seed = seed, cases = cases, generate = large, check = function(n) list[#list + 1] = n end }
      assert.same({ true, cases, seed }, { report.ok, report.cases, report.seed })
      return list
    end
    assert.same(drawn(7, 20), { table.unpack(drawn(7, 50), 1, 20) })
    assert.not_same(drawn(7, 20), drawn(8, 20))
    assert.not_equal(sweep {}.seed, sweep {}.seed)
  end)

  it("fails when check raises, or returns false or a failed report", function()
    for text, check in pairs {
      ["sweep_spec.lua:%d+: boom"] = function() error "boom" end,
      ["Expected objects to be equal"] = function(n) assert.equal(-1, n) end,
      ["^check returned false$"] = function() return false end,
      ["^why$"] = function() return false, "why" end,
      ["1 of 1 elements mismatch"] = function(n) return vn.compare({ -1 }, vn.tensor { n }) end,
    } do
      local report = sweep { seed = 5, check = check }
      assert.same({ false, { 0 }, 1 }, { report.ok, report.counterexample, report.case })
      assert.matches(text, report.message)
      assert.matches("seed 5.*counterexample: 1: 0.*replay: v1:", tostring(report))
    end
    assert.passes(sweep { check = function(n) return vn.compare({ n }, vn.tensor { n }) end })
  end)

  it("judges every verdict that check returns, and every report that it leaves unread", function()
    local function good() return vn.compare({ 1 }, vn.tensor { 1 }) end
    local function bad() return vn.compare({ 1 }, vn.tensor { 2 }) end
    for _, check in ipairs {
      function() return true, false end, function() return good(), "a remark", nil, bad() end,
      function() bad() end, function() return good(), bad() and true end,
    } do
      assert.equal("fail", sweep { cases = 3, check = check }.verdict)
    end
    assert.equal("fail", sweep { cases = 3, generate = function() bad() end }.verdict)
    assert.passes(sweep { cases = 3, check = function() return good(), not bad().ok, "a remark", 0.5 end })
    support.raises("type", "true and then a table", sweep, { check = function() return true, { bad() } end })
  end)

  it("does not count an inconclusive case as judged, nor as a counterexample", function()
    local new_report = require("vernier.report").define {}
    local function doubt(limit, is_returned)
      return sweep { seed = 1, cases = 100, check = function(n)
        local report = n < limit and new_report({ verdict = "inconclusive" }, function() return "no bound" end) or nil
        return is_returned and report or nil
      end }
    end
    assert.matches("inconclusive, such as: no bound", doubt(8, true).message)
    assert.equal("inconclusive", doubt(8, false).verdict)
    assert.matches("passed: 100 cases, 0 discarded, %d+ inconclusive", tostring(doubt(2, true)))
  end)

  it("finds the same failure under jobs, and there survives a crash", function()
    local alone = sweep { seed = 3, generate = large, check = is_small }
    assert.equal(tostring(alone), tostring(sweep { seed = 3, jobs = 2, generate = large, check = is_small }))
    local function check(n) return is_small(n) or require("vernier.watch").state.exit(3) end
    local report = sweep { seed = 3, jobs = 2, generate = large, check = check }
    assert.same({ { 4321 }, "the worker exited with status 3" }, { report.counterexample, report.message })
  end)

  it("refuses any other result of check", function()
    for text, result in pairs { ["a tensor"] = vn.tensor(false), ["0"] = 0, ["a table"] = { ok = true } } do
      support.raises("type", "but it returned " .. text, sweep, { check = function() return result end })
    end
    support.raises("type", "nil and then", sweep, { check = function() return nil, "it went wrong" end })
  end)

  it("refuses a definition that could not judge anything", function()
    support.raises("value", "cases must be above 0", sweep, { cases = 0 })
    support.raises("type", "unknown option 'case'", sweep, { case = 5 })
    support.raises("type", "check must be a function", vn.sweep, { generate = digit })
    support.raises("type", "the seed must be an integer", sweep, { seed = 0.5 })
    assert.error_matches(function() sweep { generate = function() error "my mistake" end } end, "my mistake")
  end)

  it("counts what it covered", function()
    local ranks, empty, discards = {}, 0, 0
    local report = sweep {
      seed = 1, cases = 300,
      generate = function(g)
        local x, keep = g:tensor(g:shape { max_size = 20 }, "int8", { layout = "contiguous" }), g:boolean(0.8)
        discards = discards + (keep and 0 or 1)
        g:assume(keep)
        return x
      end,
      check = function(x)
        ranks[tostring(x.ndim)], empty = (ranks[tostring(x.ndim)] or 0) + 1, empty + (x.size == 0 and 1 or 0)
      end,
    }
    local judged = 300 - discards
    assert.is_true(empty > 0 and discards > 0)
    assert.same({ ranks = ranks, dtypes = { int8 = judged }, layouts = { contiguous = judged },
      devices = { cpu = judged }, empty = empty, largest = 20 }, report.coverage)
    assert.matches(("passed: 300 cases, %d discarded.*ranks: 0 .*empty cases: %d"):format(discards, empty),
      tostring(report))
  end)

  it("fails when nearly everything is discarded", function()
    for share, ok in pairs { [0] = false, [0.02] = false, [0.3] = true } do
      local report = sweep { seed = 1, generate = function(g) g:assume(g:boolean(share)) end }
      assert.equal(ok and "pass" or "inconclusive", report.verdict)
      assert.equal(not ok, tostring(report):find "too many discards" ~= nil)
    end
  end)

  it("ends when its time is up", function()
    assert.equal(1, sweep { time = 1e-9 }.cases)
  end)

  it("holds no more memory after many cases than after few", function()
    local function held(cases)
      assert.passes(sweep { cases = cases, generate = function(g) return g:tensor(g:shape { max_size = 30 }) end })
      collectgarbage()
      collectgarbage()
      return collectgarbage "count", vn.memory().host
    end
    local heap, tensors = held(1000)
    local later_heap, later_tensors = held(20000)
    assert.is_true(later_heap < heap + 200 and later_tensors <= tensors)
  end)
end)

describe("a replay string", function()
  local text
  setup(function() text = sweep { generate = large, check = is_small }.replay end)

  it("runs that one case", function()
    local seen = {}
    local report = sweep { replay = text, generate = large, check = function(n) seen[#seen + 1] = n end }
    assert.same({ true, 1, { 4321 } }, { report.ok, report.cases, seen })
    assert.same({ 4321 }, sweep { replay = text, generate = large, check = is_small }.counterexample)
  end)

  it("does not stand for the cases or the time that are asked for beside it", function()
    local function check(n) return n < 5000 end
    assert.same({ 5000 }, sweep { replay = text, cases = 500, generate = large, check = check }.counterexample)
    assert.same({ 5000 }, sweep { replay = text, time = 60, generate = large, check = check }.counterexample)
    assert.matches("by the replay", tostring(sweep { replay = text, cases = 1, generate = large, check = is_small }))
  end)

  it("never passes by running some other case", function()
    support.raises("value", "does not fit this sweep", sweep, { replay = text })
    support.raises("value", "damaged", sweep, { replay = text:gsub("4321", "4320"), generate = large })
    support.raises("value", "damaged", sweep, { replay = text:sub(1, -4), generate = large })
    support.raises("value", "not a replay string", sweep, { replay = "" })
    support.raises("value", "newer vernier", sweep, { replay = text:gsub("^v1", "v2") })
    assert.is_false(sweep { replay = text, generate = function(g) g:assume(large(g) < 0) end }.ok)
  end)
end)

describe("saved failures", function()
  it("are tried first on the next run, whatever its seed, and only by their own sweep", function()
    local folder <close> = support.folder()
    local place, first = folder.path .. "/it's é", nil
    assert.is_false(sweep { name = "a/../b", failures = place, generate = large, check = is_small }.ok)
    local function note(n) first = first or n end
    assert.equal(10, sweep { name = "a/../b", cases = 10, failures = place, generate = large, check = note }.cases)
    assert.equal(4321, first)
    local rare = { name = "a/../b", seed = 1, failures = place, generate = large }
    rare.check = function(n) return n ~= 4321 end
    assert.matches("by a saved failure", tostring(sweep(rare)))
    rare.name = "another"
    assert.passes(sweep(rare))
  end)

  it("are all tried, however many there are", function()
    local folder <close>, tried = support.folder(), 0
    for value = 1, 60 do
      local text = require("vernier.cases.replay").encode { { kind = "integer", value = value } }
      require("vernier.sweep.saved").add({ name = "n", failures = folder.path }, text, nil, "")
    end
    sweep { name = "n", cases = 1, failures = folder.path, check = function() tried = tried + 1 end }
    assert.equal(61, tried)
  end)

  it("do not hide a failure when they cannot be written or read", function()
    local folder <close> = support.folder { file = "" }
    local report = sweep { failures = folder.path .. "/file", generate = large, check = is_small }
    assert.matches("4321.*could not be saved", tostring(report))
    report = sweep { name = "n", failures = folder.path, generate = large, check = is_small }
    require("pl.utils").writefile(report.spec:gsub("_spec.lua$", ".json"), "{")
    assert.matches("skipped .*damaged", tostring(sweep { name = "n", failures = folder.path }))
  end)
end)

local SCRIPT = [[
local vn = require "vernier"
for _, limit in ipairs { math.huge, tonumber(arg[1]) + require "limit" } do
  vn.sweep {
    name = 'a "quoted" ]] .. "]]" .. [[ name',
    generate = function(g) return g:integer(0, 100000) end,
    check = function(n) return n < limit end,
  }
end
os.exit(0)
]]

local SPEC = [[
local vn = require "vernier"
describe("outer", function()
  local limit
  before_each(function() limit = require "limit" end)
  it("is not run again", function() io.stderr:write "unrelated" end)
  it("has a sweep", function()
    assert.is_true(vn.sweep { generate = function(g) return g:integer(0, 100000) end,
      check = function(n) assert.is_true(n < limit) end }.ok)
  end)
end)
]]

describe("the spec written for a failure", function()
  local function fails_until_fixed(folder, output)
    local spec = assert(output:match "spec: (%.vernier/failures/%S+_spec%.lua)", output)
    local result = support.vernier({ "test", spec }, { cwd = folder.path })
    assert.equal(1, result.status, result.stdout)
    assert.matches("1 failure.*counterexample: 1: 777", result.stdout)
    assert.not_matches("unrelated", result.stderr)
    folder:write("limit.lua", "return 1e9")
    result = support.vernier { "test", folder.path .. "/" .. spec }
    assert.equal(0, result.status, result.stdout)
  end

  it("in a script fails until the fault is fixed", function()
    local folder <close> = support.folder { ["my script.lua"] = SCRIPT, ["limit.lua"] = "return 700" }
    local result = support.vernier({ "run", "my script.lua", "77" },
      { cwd = folder.path, env = { VERNIER_FAILURES = "" } })
    assert.matches("seed %d+.*counterexample: 1: 777.*replay: v1:", result.stderr)
    fails_until_fixed(folder, result.stderr)
  end)

  it("in a test fails until the fault is fixed", function()
    local folder <close> = support.folder { ["a_spec.lua"] = SPEC, ["limit.lua"] = "return 777" }
    local result = support.vernier({ "test", "a_spec.lua" }, { cwd = folder.path, env = { VERNIER_FAILURES = "" } })
    fails_until_fixed(folder, result.stderr)
  end)

  it("goes where VERNIER_FAILURES says, or nowhere", function()
    local folder <close> = support.folder { ["a.lua"] = SCRIPT, ["limit.lua"] = "return 700" }
    local function run(place)
      return support.vernier({ "run", "a.lua", "1" }, { cwd = folder.path, env = { VERNIER_FAILURES = place } }).stderr
    end
    assert.not_matches("spec:", run "off")
    assert.same({}, require("pl.dir").getdirectories(folder.path))
    assert.matches("spec: elsewhere/", run "elsewhere")
  end)
end)

describe("under busted, a failed report", function()
  it("that nothing looked at fails its test, or its file", function()
    local folder <close> = support.folder { ["a_spec.lua"] = [[
      local function sweep(ok)
        return require "vernier".sweep { seed = 9, failures = false, generate = function() end,
          check = function() return ok end }
      end
      it("ignores a failure", function() sweep(false) end)
      it("ignores one of two", function() sweep(false) assert.is_false(sweep(false).ok) end)
      it("ignores a pass", function() sweep(true) end)
      it("expects a failure", function() assert.is_false(sweep(false).ok) end)
      it("negates", function() assert.is_not.passes(sweep(false)) end)
      describe("outside a test", function() sweep(false) end)
    ]] }
    local result = support.vernier { "test", folder.path }
    assert.equal(1, result.status)
    assert.matches("3 successes / 2 failures / 1 error", result.stdout)
    assert.matches("ignores a failure.*nothing looked at it.*seed 9", result.stdout)
  end)
end)
