-- vernier bench. Nothing here depends on how long anything takes, beyond a kernel that sleeps.
local json = require "dkjson"
local support = require "support"

local root = support.ROOT

---Runs the command with the shortest turns, and reads what it wrote.
local function bench(words, files, env)
  local folder <close> = support.folder(files)
  local run = support.vernier(support.join({ "bench", "--seconds", "0", "--out", "out", "--threads", "1" }, words),
    { cwd = folder.path, env = env })
  if run.status < 2 then
    run.results, run.page, run.chart = json.decode(folder:read "out/bench.json"), folder:read "out/bench.md",
      folder:read "out/bench.svg"
  end
  return run
end

local function own(rows, words, env)
  return bench(support.join({ "--file", "rows.lua" }, words or {}), { ["rows.lua"] = rows }, env)
end

local function assert_refused(text, run)
  assert.same({ 2, "" }, { run.status, run.stdout })
  assert.matches(text, run.stderr, 1, true)
end

describe("vernier bench", function()
  it("checks and times every built-in row, and writes what it prints #large", function()
    local run = bench { "headline", "more", "models", "--scale", "1e-4", "--peers", "none" }
    assert.same({ 0, "" }, { run.status, run.stderr })
    assert.equal(run.stdout, run.page)
    assert.same({ "vernier bench", 1, 1 }, { run.results.format, run.results.version, run.results.machine.threads })
    assert.is_true(#run.results.rows > 50)
    for _, row in ipairs(run.results.rows) do
      local timing = row.timings.vernier
      assert.is_true(timing.least > 0 and timing.low <= timing.median and timing.median <= timing.high)
      assert.matches("| " .. row.name:gsub("_", "\\_") .. " ", run.page, 1, true)
      assert.matches(">" .. row.name .. "<", run.chart, 1, true)
    end
    local add = run.results.rows[1]
    assert.same({ "add", "float32 41x41", 12 * 41 * 41 }, { add.name, add.operands, add.bytes })
    assert.near(add.bytes / add.timings.vernier.median / add.bandwidth, add.share, 1e-9 * add.share)
    assert.is_nil(run.results.mean)
  end)

  it("measures start-up, scaling and memory", function()
    local run = bench { "footprint", "--scale", "0.001", "--peers", "none" }
    assert.same({ 0, "" }, { run.status, run.stderr })
    assert.is_true(run.results.start_up.vernier.samples >= 3)
    assert.same({ "add", 130 * 130 }, { run.results.scaling[1].name, run.results.scaling[1].elements })
    assert.equal(12 * 130 * 130, run.results.memory[1].needed)
  end)

  it("chooses rows by name, wildcard or group", function()
    local function listed(...) return support.vernier { "bench", "--list", ... }.stdout:gsub(" +", " ") end
    assert.equal("headline add\n", listed "add")
    assert.equal("headline sum, awkward\nheadline sum first axis, awkward\nfootprint memory\n",
      listed("memory", "sum*awk*"))
    assert.equal(31, select(2, listed "headline":gsub("\n", "")))
  end)

  it("leaves out peers that cannot start, with a note", function()
    local run = bench { "add, tiny", "--python", "/no/such/python" }
    assert.equal(0, run.status)
    assert.matches("NumPy is left out: /no/such/python cannot be started.", run.stdout, 1, true)
    assert.matches("PyTorch is left out", run.stdout, 1, true)
  end)

  it("refuses wrong usage", function()
    assert_refused("no row matches 'ad'", bench { "ad" })
    assert_refused("write --file mine.lua", bench { "mine.lua" })
    assert_refused("'cupy' is not a peer on cpu", bench { "--peers", "cupy" })
    assert_refused("--scale takes a number from", bench { "--scale", "0" })
    assert_refused("tpu", bench { "--device", "tpu" })
    assert_refused("out is a file", bench({}, { out = "a file" }))
    assert_refused("rows.lua must return a row", own "return 1")
    assert_refused("--scale is for the built-in rows", own("", { "--scale", "2" }))
    assert_refused("row 2: it is not a table", own "return { { name = 'a', run = print, check = print }, nil, {} }")
    assert_refused("row 1: it has no check", own "return { name = 'a', run = print }")
    assert_refused("row 1: unknown field 'chek'", own "return { name = 'a', run = print, chek = print }")
    assert_refused("row 2: its name, 'a', is taken",
      own "local row = { name = 'a', run = print, check = print } return { row, row }")
  end)

  describe("on a user's file", function()
    it("times only the rows whose check passes", function()
      local run = own [[
        local function row(name, check)
          return { name = name, run = vn.exp, inputs = function() return 0.0 end, check = check }
        end
        return {
          row("false", function() return false end),
          row("report", function(y) return vn.compare(y + 1, y) end),
          row("silent", function() end),
          row("tensor", function(y) return y:eq(2) end),
          row("a|<b>", function(y, x) return y:item() == x + 1 end),
        }]]
      assert.equal(1, run.status)
      assert.equal(4, #run.results.failures)
      assert.matches("false: wrong result.*report: wrong result.*silent: .*not nil.*tensor: .*not a tensor", run.stderr)
      for i, row in ipairs(run.results.rows) do
        assert.equal(i == 5, row.timings ~= nil)
      end
      assert.matches("| a\\|\\<b\\> ", run.page, 1, true)
      assert.matches(">a|&lt;b&gt;<", run.chart, 1, true)
    end)

    it("drops no verdict of a check, and checks against the inputs as they were made", function()
      local run = own [[
        local function row(name, check)
          return { name = name, inputs = function() return vn.ones { 3 } end, check = check,
            run = function(x) return x:assign(7) end }
        end
        return {
          row("second", function() return true, false end),
          row("unread", function(y) vn.compare(y + 1, y) return true end),
          row("overwritten", function(y, x) return vn.compare(x, y) end),
          row("sound", function(y, x) return vn.compare(7 * x, y), true, "a remark" end),
        }]]
      assert.same({ 1, 3 }, { run.status, #run.results.failures })
      assert.matches("second: wrong result.*unread: .*nothing looked at it.*overwritten: wrong result", run.stderr)
    end)

    it("leaves no earlier figures when the file has stopped loading", function()
      local folder <close> = support.folder { ["rows.lua"] = "error 'broken'", ["out/bench.json"] = "{}" }
      local words = { "bench", "--file", "rows.lua", "--out", "out" }
      assert_refused("broken", support.vernier(words, { cwd = folder.path }))
      assert.same({}, require("pl.dir").getfiles(folder.path .. "/out"))
    end)

    it("does not free a result that is an input", function()
      local run = own [[return { name = "same", inputs = function() return vn.ones { 5000 } end,
        run = function(x) return x:contiguous() end, check = function(y, x) return y == x end }]]
      assert.same({ 0, "" }, { run.status, run.stderr })
    end)

    local function kernel_row(body)
      return own(([==[return { name = "kernel", inputs = function() return vn.ones({ 3 }, "float32") end,
        run = vn.kernel { signature = "void f(const float x[n], float y[n], int n)", code = [[
          #include <unistd.h>
          static int calls;
          void f(const float *x, float *y, int n) { for (int i = 0; i < n; i++) y[i] = x[i]; %s }]],
          flags = { "-D_DEFAULT_SOURCE" } },
        check = function(y, x) return y == x end }]==]):format(body))
    end

    it("reports the time of one call of a kernel, and a fault in a later call", function()
      local run = kernel_row "calls++; usleep(300);"
      assert.same({ 0, "" }, { run.status, run.stderr })
      assert.is_true(run.results.rows[1].timings.vernier.least >= 300e-6)
      run = kernel_row "if (++calls == 3) y[-1] = 0;"
      assert.equal(1, run.status)
      assert.matches("kernel: .*y%[%-1%]", run.stderr)
    end)

    it("runs the example", function()
      local run = support.vernier {
        "bench", "--file", root .. "/scripts/examples/softmax_bench.lua", "--peers", "none", "--seconds", "0",
      }
      assert.same({ 0, "" }, { run.status, run.stderr })
    end)
  end)

  describe("beside peers", function()
    -- It stands in for Python: whatever the row, it gives zeros of shape [8], in 2 s for NumPy and 8 s for PyTorch.
    local PEER = [[#!/usr/bin/env bash
      [ "$2" = numpy ] && time=2 || time=8
      echo '{"version": "1.'$OMP_NUM_THREADS'", "quiet": true}' >&3
      pairs=$(printf '[0,0],%.0s' {1..256})
      while read -r line <&3; do
        case $line in
        *crash*) exit 3 ;;
        *) echo '{"quiet": true, "samples": ['$time'], "dtype": "float32", "shape": [8], "dense": true,' \
          '"elements": ['${pairs%,}']}' >&3 ;;
        esac
      done]]

    local folder, python

    setup(function()
      folder = support.folder()
      python = folder:write("python", PEER)
      assert(require("luv").fs_chmod(python, tonumber("755", 8)))
    end)
    teardown(function() folder:remove() end)

    it("takes the geometric mean over the headline rows that were timed", function()
      local results = bench({ "compare*", "--scale", "1e-4", "--python", python }).results
      assert.same({ 3, 2, 31 }, { #results.rows, results.mean.rows, results.mean.of })
      assert.near(1, results.mean.ratio / math.sqrt(results.rows[1].ratio * results.rows[2].ratio), 1e-9)
      assert.is_true(results.rows[1].met)
    end)

    it("takes the ratio to the faster, and leaves out one that differs or dies", function()
      local run = own([[
        local function row(name, shape, value, numpy)
          return { name = name, run = function() return vn.full(shape, value, "float32") end,
            check = function() return true end, numpy = numpy or "x", torch = "x" }
        end
        return {
          row("same", { 8 }, 0), row("values", { 8 }, 1), row("shape", { 9 }, 0), row("dies", { 8 }, 0, "crash"),
        }]], {}, { PYTHON = python })
      assert.same({ 0, "" }, { run.status, run.stderr })
      assert.same({ name = "NumPy", version = "1.1" }, run.results.libraries[2])
      local rows = run.results.rows
      assert.near(2, rows[1].ratio * rows[1].timings.vernier.median, 1e-9)
      assert.same({}, { rows[2].ratio, rows[3].ratio })
      assert.near(8, rows[4].ratio * rows[4].timings.vernier.median, 1e-9)
      local notes = table.concat(run.results.notes, "\n")
      assert.matches("PyTorch is left out of values: its values differ.", notes, 1, true)
      assert.matches("NumPy is left out of shape: it gives float32[8], not float32[9].", notes, 1, true)
      assert.matches("NumPy is left out of dies: it exited with status 3.", notes, 1, true)
    end)
  end)
end)
