local json = require "dkjson"
local path = require "pl.path"
local results = require "vernier.results.records"
local support = require "support"
local utils = require "pl.utils"

local root = support.ROOT

---A folder whose file `s.lua` returns one sweep of an integer `n`, with this body for its check.
local function project(body, fields)
  return support.folder { ["s.lua"] = ([[
    local vn, uv = require "vernier", require "luv"
    local function log(n) io.open("log", "a"):write(n, "\n"):close() end
    return { name = "it's a sweep", cases = 200, %s
      generate = function(g) return g:integer(0, 1000000) end, check = function(n) %s end }
  ]]):format(fields or "", body) }
end

local function sweep(folder, ...)
  return support.vernier({ "sweep", "s.lua", ... }, { cwd = folder.path, env = { VERNIER_FAILURES = "" } })
end

local function expect(status, pattern, result)
  assert.equal(status, result.status, result.stdout .. result.stderr)
  assert.matches(pattern, result.stdout .. result.stderr)
  return result
end

---The numbers of the cases in a folder of results and of those that failed, sorted, and the last shard.
local function recorded(folder, out)
  local cases, failed, shard = {}, {}, nil
  for _, file in ipairs(results.files(folder.path .. "/" .. out)) do
    shard = assert(results.read(file.path, function(record)
      for k = 0, (record.count or 0) - 1 do
        cases[#cases + 1] = record.first + k * file.shards
      end
      for _, failure in ipairs(record.failed or {}) do
        failed[#failed + 1] = failure.case
      end
    end))
  end
  table.sort(cases)
  table.sort(failed)
  return cases, failed, shard
end

local function up_to(count)
  return require("vernier").arange(1, count + 1):totable()
end

describe("vernier sweep", function()
  it("runs the example, and records each comparison's error", function()
    local folder <close> = support.folder()
    local result = support.vernier { "sweep", root .. "/scripts/examples/roll_sweep.lua", "--cases", "50",
      "--seed", "4", "--jobs", "2", "--failures", "off", "--out", folder.path .. "/a b/é" }
    expect(0, "'roll undoes roll' passed: 50 cases, 0 discarded, seed 4.*same sum' passed", result)
    assert.equal("", result.stderr) -- no progress bar without a terminal
    local measures = 0
    for line in folder:read "a b/é/shard-1-of-1.jsonl":gmatch "[^\n]+" do
      local record = json.decode(line)
      assert.equal(1, record.version)
      for _, measure in ipairs(record.measures or {}) do
        local _, size, _, _, share = results.measure(measure)
        assert.is_true(size >= 1 and share <= 1)
        measures = measures + 1
      end
    end
    assert.equal(50, measures)
  end)

  it("shrinks a failure, and its command and its spec fail until the fault is fixed", function()
    local folder <close> = project 'assert(n < require "limit", "too \\t large\\n\\255")'
    folder:write("limit.lua", "return 5000")
    local output = expect(1, "counterexample: 1: 5000\n.*too \t large", sweep(folder, "--out", "out")).stdout
    local function run_command()
      return (os.execute(("cd %s && PATH=%s:$PATH && %s >replayed"):format(
        folder.path, utils.quote_arg(path.dirname(arg[-1])), output:match "command: ([^\n]+)")))
    end
    local function run_spec() return support.vernier({ "test", output:match "spec: (%S+)" }, { cwd = folder.path }) end
    assert.is_nil(run_command())
    assert.matches("1: 5000", folder:read "replayed")
    expect(1, "1: 5000", run_spec())
    expect(1, "by a saved failure", sweep(folder, "--cases", "1", "--fail-fast"))
    assert.is_truthy(utf8.len(folder:read "out/shard-1-of-1.jsonl"))
    folder:write("limit.lua", "return 1e9")
    assert.is_true(run_command())
    expect(0, "1 success", run_spec())
  end)

  it("finds the same failures with any jobs and any split", function()
    local folder <close> = project("return n % 17 ~= 3", "failures = false, seed = 11,")
    local whole = expect(1, "1: 3\n", sweep(folder, "--out", "whole"))
    local cases, failed = recorded(folder, "whole")
    assert.same(up_to(200), cases)
    assert.is_true(#failed > 3)
    assert.equal(whole.stdout, sweep(folder, "--out", "jobs", "--jobs", "3").stdout)
    for i = 1, 3 do
      sweep(folder, "--out", "split", "--shard", i .. "/3")
    end
    for _, out in ipairs { "jobs", "split" } do
      assert.same({ cases, failed }, { table.unpack({ recorded(folder, out) }, 1, 2) })
    end
    local sweeps = assert(require("vernier.sweep.definition").load(folder.path .. "/s.lua"))
    assert.equal(failed[1], require("vernier").sweep(sweeps[1]).case)
  end)

  it("gives shards without a seed the same one", function()
    local folder <close> = project ""
    local function seed_of(shard) return assert(sweep(folder, "--shard", shard).stdout:match "seed %d+") end
    assert.equal(seed_of "1/2", seed_of "2/2")
  end)

  for kind, fault in pairs {
    ["crashed: SIGKILL"] = 'uv.kill(uv.os_getpid(), "sigkill")',
    ["exited with status 0"] = 'require("vernier.watch").state.exit(0)',
    ["hung"] = "while true do uv.sleep(1000) end",
  } do
    it("shrinks a case whose worker " .. kind .. ", and goes on", function()
      local folder <close> = project(("if n >= 999999 then %s end"):format(fault), "seed = 1,")
      local timeout = kind == "hung" and "1s" or "30s"
      local result = sweep(folder, "--cases", "30", "--jobs", "2", "--timeout", timeout, "--out", "out")
      expect(1, "counterexample: 1: 999999\n[^\n]*" .. kind, result)
      local cases, failed, shard = recorded(folder, "out")
      assert.same({ up_to(30), true, true }, { cases, #failed > 0, shard.finished })
      expect(1, kind, support.vernier({ "test", result.stdout:match "spec: (%S+)" }, { cwd = folder.path }))
    end)
  end

  it("shrinks a crash in generate", function()
    local folder <close> = support.folder { ["s.lua"] = [[
      return { cases = 5, seed = 1, check = print,
        generate = function(g) if g:integer(0, 999) > 9 then os.exit(3) end end }
    ]] }
    expect(1, "exited with status 3\n  replay: v1:i10:", sweep(folder))
  end)

  it("reports a failure that does not come again", function()
    local folder <close> = project 'calls = (calls or 0) + 1; if calls == 150 then os.exit(1) end'
    expect(1, "at case 150.*did not fail that way again", sweep(folder))
  end)

  it("refuses an assert that could not fail", function()
    local folder <close> = project "assert(vn.compare({ -1 }, vn.tensor { n }))"
    expect(1, "a report is always truthy", sweep(folder))
  end)

  it("refuses a folder that another run is writing", function()
    local folder <close> = project [[
      if not io.open "second" then
        os.execute(require("pl.utils").quote_arg { arg[-1], "sweep", "s.lua", "--out", "out" } .. " 2>second")
      end]]
    expect(0, "passed: 200 cases", sweep(folder, "--out", "out"))
    assert.matches("another run is writing", folder:read "second")
  end)

  it("shrinks each kind of failure", function()
    local folder <close> = project "if n % 2 == 1 then error 'odd' end return n < 100"
    local output = expect(1, "1: 1\n[^\n]*odd", sweep(folder, "--seed", "1")).stdout
    assert.matches("1: 100\n[^\n]*returned false", output)
  end)

  for signal, status in pairs { sigint = 130, sigterm = 143, sigkill = 137 } do
    it("resumes after " .. signal .. " with no case lost or run twice", function()
      local folder <close> = project(([[
        calls = (calls or 0) + 1
        if calls == 121 and not io.open "signalled" then
          io.open("signalled", "w"):close()
          for _ = 1, 600 do -- until the command has written what is finished
            local shard = require("vernier.results.records").read "out/shard-1-of-1.jsonl"
            if shard.sweeps[1].cases == 120 then break end
            uv.sleep(50)
          end
          uv.kill(uv.os_getppid(), %q)
          uv.sleep(20000)
        end
        log(n)
      ]]):format(signal))
      assert.equal(status, sweep(folder, "--out", "out").status)
      local cases, _, shard = recorded(folder, "out")
      assert.same({ up_to(120), false }, { cases, shard.finished })
      folder:write("out/shard-1-of-1.jsonl", folder:read "out/shard-1-of-1.jsonl" .. '{"version":1,"ty')
      expect(0, "resuming: 120 cases.*passed: 200 cases", sweep(folder, "--out", "out", "--resume"))
      assert.same(up_to(200), (recorded(folder, "out")))
      local log = folder:read "log"
      folder:write("log", "")
      expect(0, "passed", sweep(folder, "--seed", tostring(shard.sweeps[1].seed)))
      assert.equal(folder:read "log", log)
    end)
  end

  it("keeps a failure when it resumes, and refuses results of something else", function()
    local folder <close> = project("return n < 5000", "failures = false,")
    expect(1, "1: 5000", sweep(folder, "--out", "out", "--seed", "1"))
    expect(1, "resuming.*1: 5000", sweep(folder, "--out", "out", "--resume"))
    local before_shrinking = folder:read "out/shard-1-of-1.jsonl":match '^(.-\n){"version":1,"type":"failure"'
    folder:write("out/shard-1-of-1.jsonl", before_shrinking)
    expect(1, "resuming.*1: 5000", sweep(folder, "--out", "out", "--resume"))
    expect(2, "seed 1, not 2", sweep(folder, "--out", "out", "--seed", "2", "--resume"))
    expect(2, "a split into 1, not 2", sweep(folder, "--out", "out", "--shard", "1/2", "--resume"))
    folder:write("s.lua", (folder:read "s.lua":gsub("5000", "1e9")))
    expect(2, "before it changed", sweep(folder, "--out", "out", "--resume"))
    expect(0, "passed: 200 cases", sweep(folder, "--out", "out", "--fresh"))
  end)

  it("resumes results of version 1 whose stretches have gaps", function()
    local folder <close> = project("log(n)", "seed = 1,")
    expect(0, "passed", sweep(folder, "--out", "out", "--shard", "2/3"))
    local lines = { folder:read "out/shard-2-of-3.jsonl":match '[^\n]*"type":"run"[^\n]*' }
    for _, first in ipairs { 62, 5 } do
      lines[#lines + 1] = json.encode { version = 1, type = "cases", sweep = "it's a sweep", first = first, count = 10,
        discards = 0, failed = {}, seconds = 0, coverage = require("vernier.results.input_counts").new() }
    end
    folder:write("out/shard-2-of-3.jsonl", table.concat(lines, "\n") .. "\n")
    folder:write("log", "")
    expect(0, "resuming: 20 cases.*passed: 67", sweep(folder, "--out", "out", "--shard", "2/3", "--resume"))
    assert.same(require("vernier").arange(2, 201, 3):totable(), (recorded(folder, "out")))
    assert.equal(47, select(2, folder:read "log":gsub("\n", "")))
  end)

  it("runs every case beside a replay string that was left in the file", function()
    local folder <close> = project("return n < 10 or n == 123456", 'replay = "REPLAY",')
    local text = require("vernier.cases.replay").encode { { kind = "integer", value = 123456 } }
    folder:write("s.lua", (folder:read "s.lua":gsub("REPLAY", text)))
    expect(1, "1: 10\n.*failed: 200 cases", sweep(folder, "--failures", "off"))
    expect(0, "passed the replayed case", sweep(folder, "--replay", text))
  end)

  it("stops at --time, and at the first failure with --fail-fast", function()
    local folder <close> = project "return n ~= 0 or io.open 'broken' == nil"
    expect(0, "passed.*the time ran out", sweep(folder, "--cases", "1e12", "--time", "300ms"))
    folder:write("broken", "")
    expect(1, "fail%-fast stopped it", sweep(folder, "--cases", "1e12", "--fail-fast"))
  end)

  it("shows a progress bar on a terminal", function()
    local folder <close> = project "uv.sleep(2)"
    local command = utils.quote_arg { arg[-1], "sweep", "s.lua" }
    assert(os.execute(("cd %s && TERM=xterm script -qec %s /dev/null </dev/null >screen"):format(
      folder.path, utils.quote_arg(command))))
    assert.matches("\r%[[#-]+%] +%d+%%.*passed", folder:read "screen")
  end)

  it("does not pass when too little was judged", function()
    local folder <close> = support.folder { ["s.lua"] = [[
      local function sweep(name, share)
        return { name = name, seed = 1, check = function() end, generate = function(g) g:assume(g:boolean(share)) end }
      end
      return { sweep("few", 0.03), sweep("none", 0) }
    ]] }
    expect(1, "too many discards", sweep(folder, "--only", "few"))
    expect(2, "too many discards", sweep(folder, "--only", "none"))
    expect(2, "judged nothing in this shard", sweep(folder, "--only", "none", "--shard", "1/50"))
    expect(2, "judged nothing in this shard", sweep(folder, "--cases", "2", "--shard", "3/4"))
    expect(2, "no sweep 'other'.*'few', 'none'", sweep(folder, "--only", "other"))
    expect(2, "needs %-%-only", sweep(folder, "--replay", "v1:"))
  end)

  it("says what is wrong with its words or its file", function()
    local folder <close> = project "return vn.tensor(true)"
    for pattern, words in pairs {
      ["returned a tensor"] = {},
      ["cases takes an integer"] = { "--cases", "0" },
      ["jobs takes an integer"] = { "--jobs", "many" },
      ["I from 1 to N"] = { "--shard", "0/4" },
      ["a number above 0 and a unit"] = { "--time", "5 parsecs" },
      ["sbatch needs %-%-slurm"] = { "--sbatch=--mem=1G" },
      ["damaged"] = { "--replay", "v1:i5:0" },
      ["write %-%-slurm N%%M"] = { "--slurm", "4", "--sbatch=--array=1-4%2" },
      ["need %-%-out"] = { "--resume" },
      ["cannot make the folder s.lua/out: s.lua is a file"] = { "--out", "s.lua/out" },
    } do
      expect(2, pattern, sweep(folder, table.unpack(words)))
    end
    for pattern, text in pairs {
      ["must return the table"] = "return {}",
      ["sweep 1: type error: generate must be a function"] = "return { check = print }",
      ["two sweeps named"] = "local s = { name = 'a', generate = print, check = print } return { s, s }",
      ["s.lua:1: unexpected symbol"] = "return +",
    } do
      folder:write("s.lua", text)
      expect(2, pattern, sweep(folder))
    end
  end)
end)
