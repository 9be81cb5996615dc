-- Jobs go only to the private Slurm that .ci/with-slurm starts, never to a cluster that happens to be configured.
local path = require "pl.path"
local support = require "support"
local uv = require "luv"

local SWEEP = [[
return {
  name = "small", cases = 60,
  generate = function(g) return g:integer(0, 100000) end,
  check = function(n) return %s end,
}
]]

local function output_of(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read "a"
end

local function has(text, part)
  assert.matches(part, text, 1, true)
end

local function with_slurm(name, test)
  it(name, function()
    if not (os.getenv "VERNIER_TEST_SLURM" and output_of "scontrol ping 2>&1":find "is UP") then
      pending "no Slurm answers; run under .ci/with-slurm"
    end
    test()
  end)
end

local function sweep(folder, ...)
  local run = support.vernier({ "sweep", ... }, { cwd = folder.path })
  run.text = run.stdout .. run.stderr
  return run
end

describe("vernier sweep --slurm #slurm", function()
  with_slurm("runs each shard in a task, and merges them, whatever the paths hold", function()
    local file, out = [[é "a" 'b' $(c).lua]], [[out é 'a' "b" $HOME `c` 100%a]]
    local folder <close> = support.folder {
      [file] = SWEEP:format 'os.getenv "SLURM_ARRAY_TASK_ID" ~= nil',
    }
    local run = sweep(folder, file, "--slurm", "3", "--out", out)
    assert.equal(0, run.status, run.text)
    has(run.stdout, "60 cases; 3 of 3 shards finished")
    has(folder:read(out .. "/junit.xml"), 'failures="0" errors="0"')
    assert.is_true(path.isfile(("%s/%s/slurm-3.log"):format(folder.path, out)))
  end)

  with_slurm("finds the failure that one process finds", function()
    local folder <close> = support.folder { ["s.lua"] = SWEEP:format "n < 1000" }
    local run = sweep(folder, "s.lua", "--seed", "5", "--slurm", "2", "--out", "split")
    assert.equal(1, run.status, run.text)
    assert.equal(1, sweep(folder, "s.lua", "--seed", "5", "--out", "whole").status)
    local whole = support.vernier({ "report", "whole" }, { cwd = folder.path }).stdout
    has(run.stdout, assert(whole:match "%d+ cases failed\n.-\n.-\n.-1000\n"))
    has(folder:read "split/report.html", "--replay")
  end)

  with_slurm("fails when a task dies, and resumes", function()
    local folder <close> = support.folder {
      ["s.lua"] = 'if os.getenv "SLURM_ARRAY_TASK_ID" == "2" and io.open "broken" then error "bad node" end\n'
        .. SWEEP:format "true",
      broken = "",
    }
    local run = sweep(folder, "s.lua", "--slurm", "2", "--out", "out")
    assert.not_equal(0, run.status)
    has(run.stdout, "shard 2 of 2 is unfinished")
    has(run.stderr, "bad node")
    assert(os.remove(folder.path .. "/broken"))
    run = sweep(folder, "s.lua", "--slurm", "2%1", "--out", "out", "--resume")
    assert.equal(0, run.status, run.text)
    has(folder:read "out/slurm-1.log", "resuming: 30 cases")
    folder:write("broken", "")
    run = sweep(folder, "s.lua", "--slurm", "2", "--out", "out", "--resume")
    assert.equal(1, run.status, "the results of the run before must not make this one pass")
  end)

  with_slurm("says why sbatch refuses a job", function()
    local folder <close> = support.folder { ["s.lua"] = SWEEP:format "true" }
    local run = sweep(folder, "s.lua", "--slurm", "2", "--out", "out", "--sbatch=--partition=none")
    assert.equal(2, run.status)
    has(run.stderr, "invalid partition")
  end)

  with_slurm("cancels the job when it is interrupted", function()
    local folder <close> = support.folder { ["s.lua"] = SWEEP:format "true" }
    local pipe, said, status = uv.new_pipe(), "", nil
    local process = assert(uv.spawn(arg[-1], {
      args = { "sweep", "s.lua", "--slurm", "2", "--out", "out", "--sbatch=--hold" },
      cwd = folder.path, stdio = { nil, nil, pipe },
    }, function(code) status = code end))
    pipe:read_start(function(_, data)
      if not said:find "waiting" and (said .. (data or "")):find "waiting" then process:kill "sigint" end
      said = said .. (data or "")
    end)
    uv.run()
    pipe:close()
    process:close()
    uv.run()
    assert.equal(130, status, said)
    assert.equal("CANCELLED\n", output_of(("squeue -h -t all -o %%T -j %s | sort -u"):format(said:match "job (%d+)")))
  end)
end)

describe("vernier sweep --slurm", function()
  it("starts afresh, resumes only when a task is requeued, and passes a throttle on", function()
    local folder <close> = support.folder {
      ["s.lua"] = SWEEP:format "true",
      sbatch = [[#!/bin/sh
        echo "$@" >words; echo 7; for script; do :; done; export SLURM_ARRAY_TASK_ID=1
        if [ -e lost ]; then exit 1; fi
        sh "$script" >first; SLURM_RESTART_COUNT=1 sh "$script" >second]],
    }
    assert(uv.fs_chmod(folder.path .. "/sbatch", tonumber("700", 8)))
    local function submit()
      return support.vernier({ "sweep", "s.lua", "--slurm", "1%5" },
        { cwd = folder.path, env = { PATH = folder.path .. ":" .. os.getenv "PATH" } })
    end
    for _ = 1, 2 do
      assert.equal(0, submit().status)
      assert.not_matches("resuming", folder:read "first")
      has(folder:read "second", "resuming: 60 cases")
    end
    has(folder:read "words", "--array=1-1%5 ")
    folder:write("lost", "")
    assert.equal(1, submit().status)
  end)

  it("says so when Slurm is not installed", function()
    local folder <close> = support.folder { ["s.lua"] = SWEEP:format "true" }
    local run = support.vernier({ "sweep", "s.lua", "--slurm", "2", "--out", "out" },
      { cwd = folder.path, env = { PATH = folder.path } })
    assert.equal(2, run.status)
    has(run.stderr, "cannot run sbatch")
  end)
end)
