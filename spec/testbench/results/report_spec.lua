local merge = require "vernier.results.merge"
local results = require "vernier.results.records"
local shards = require "shards"
local support = require "support"
local xml = require "pl.xml"

local function report(files)
  local folder <close> = support.folder(files)
  local run = support.vernier { "report", folder.path }
  run.text, run.junit, run.html = run.stdout .. run.stderr, folder:read "junit.xml", folder:read "report.html"
  run.suite = xml.basic_parse(run.junit):child_with_name "testsuite"
  return run
end

local function has(text, part)
  assert.matches(part, text, 1, true)
end

local function does_not_pass(status, reason, files)
  local run = report(files)
  assert.equal(status, run.status, run.text)
  for _, text in ipairs { run.text, run.junit, run.html } do
    has(text, reason)
  end
  assert.is_true(run.suite.attr.failures + run.suite.attr.errors > 0)
  assert.not_matches("<title>passed", run.html)
  return run
end

local function failing(case, failure)
  failure = failure or {}
  failure.case = case
  return { cases = { failed = { { case = case, signature = failure.signature or "check" } } }, failures = { failure } }
end

describe("vernier report", function()
  it("adds up the shards", function()
    local run = report(shards.files(3))
    assert.equal(0, run.status, run.text)
    has(run.stdout, "roll (30 cases, 3 discarded, seed 7)")
    assert.same({ "2", "0", "0", "1.500" },
      { run.suite.attr.tests, run.suite.attr.failures, run.suite.attr.errors, run.suite.attr.time })
    has(run.junit, "float32 (27)")
    has(run.junit, 'classname="roll"')
    has(run.html, "The worst, case 4 with 2,145 elements, used 25% of its tolerance")
    assert.equal(3, select(2, run.html:gsub("<svg", "")))
    assert.not_matches("<script", run.html)
    assert.not_matches("https?:", run.html)
  end)

  it("shows each fault once, from its lowest case, with its replay command", function()
    local run = does_not_pass(1, "vernier sweep low", shards.files(3, {
      failing(7, { command = "vernier sweep high" }), failing(2, { command = "vernier sweep low" }),
      failing(3, { signature = "crash", kind = "crash" }),
    }))
    has(run.html, "2 cases, first case 2")
    has(run.html, "crash")
    assert.not_matches("sweep high", run.html)
  end)

  it("fails for a saved failure, and for a failed case that was never shrunk", function()
    does_not_pass(1, "a saved failure", shards.files(1, { { failures = { {} } } }))
    does_not_pass(1, "before this failure was shrunk", shards.files(1, { { cases = failing(1).cases, done = false } }))
  end)

  it("fails when a shard is missing", function()
    does_not_pass(1, "shard 1 of 2 is missing", shards.files(2, { false }))
    does_not_pass(1, "shards 2-3, 5 of 5 are missing", shards.files(5, { {}, false, false, {}, false }))
    does_not_pass(1, "shards 2-1000000000000 of",
      { ["shard-1-of-1000000000000.jsonl"] = shards.text(1, 1000000000000) })
  end)

  it("fails when a shard is unfinished, cut short, empty or short of cases", function()
    local whole = shards.text(2, 2)
    for _, text in ipairs {
      shards.text(2, 2, { done = false }), whole:sub(1, -2), "", whole .. whole:match "^.-\n",
      shards.text(2, 2, { cases = { count = 9 } }),
    } do
      does_not_pass(1, "shard 2 of 2 is unfinished",
        { ["shard-1-of-2.jsonl"] = shards.text(1, 2), ["shard-2-of-2.jsonl"] = text })
    end
  end)

  it("passes a run that its time limit stopped, and says so", function()
    local run = report(shards.files(1, { { cases = { count = 4 }, done = { stopped = "time" } } }))
    assert.equal(0, run.status)
    has(run.stdout, "the time limit stopped it")
  end)

  it("does not pass when too little was judged", function()
    local all = { cases = { discards = 10 } }
    local none = { cases = { count = 0, discards = 0 }, done = { stopped = "time" } }
    does_not_pass(1, "19 of 20 cases were discarded", shards.files(2, { all, { cases = { discards = 9 } } }))
    does_not_pass(2, "10 of 10 cases were discarded", shards.files(1, { all }))
    does_not_pass(2, "no case ran", shards.files(1, { none }))
    does_not_pass(2, "generate broke", shards.files(1, { { done = { stopped = "error", error = "generate broke" } } }))
    assert.equal(0, report(shards.files(2, { all })).status)
  end)

  it("refuses shards that are not of one run", function()
    does_not_pass(2, "different versions of the sweep file", shards.files(2, { { run = { digest = "cd" } } }))
    does_not_pass(2, "come from different runs", shards.files(2, { { plan = { seed = 8 } } }))
    local files = shards.files(2)
    files["shard-2-of-2.jsonl"] = files["shard-1-of-2.jsonl"]
    does_not_pass(2, "holds shard 1 of 2", files)
    files["shard-1-of-1.jsonl"] = shards.text(1, 1)
    does_not_pass(2, "runs of 1 and of 2 shards", files)
  end)

  it("refuses damaged results, and those of a later version", function()
    does_not_pass(2, "jsonl:4: not a record", { ["shard-1-of-1.jsonl"] = shards.text(1, 1) .. "{oops\n" })
    does_not_pass(2, "need a newer vernier", { ["shard-1-of-1.jsonl"] = '{"version":99}\n' })
    does_not_pass(2, "shard-1-of-1.jsonl", shards.files(1, { { cases = { measures = { "x" } } } }))
    does_not_pass(2, "shard-0-of-0.jsonl", { ["shard-0-of-0.jsonl"] = "" })
  end)

  it("refuses a folder without results, and a report that it cannot write", function()
    local empty <close> = support.folder()
    local full <close> = support.folder(shards.files(1))
    for reason, words in pairs {
      ["holds no results"] = { "report", empty.path },
      ["is not a folder"] = { "report", empty.path .. "/none" },
      ["missing argument"] = { "report" },
      ["cannot write"] = { "report", full.path, "--html", empty.path .. "/none/page.html" },
    } do
      local run = support.vernier(words)
      assert.equal(2, run.status)
      has(run.stderr, reason)
    end
  end)

  it("writes where it is told", function()
    local folder <close> = support.folder { ["é 'a'/shard-1-of-1.jsonl"] = shards.text(1, 1) }
    local words = { "report", "é 'a'", "--junit", "a b.xml", "--html", "c.html" }
    assert.equal(0, support.vernier(words, { cwd = folder.path }).status)
    has(folder:read "a b.xml", "<testsuites")
    has(folder:read "c.html", "</html>")
  end)

  it("keeps users' text as text", function()
    local text = "<b id='x'>\"&]]> %s é\27[0m\0\u{FFFF}"
    local change = failing(1, { signature = text, message = text, counterexample = text, command = text, note = text })
    change.plan, change.run = { name = text }, { file = text }
    change.cases.coverage = {
      ranks = { ["1"] = 1 }, dtypes = { [text] = 1 }, layouts = {}, devices = {}, empty = 0, largest = 1,
    }
    local run = report(shards.files(1, { change }))
    assert.equal(1, run.status)
    for _, output in ipairs { run.junit, run.html } do
      has(output, "&lt;b id=&#39;x&#39;&gt;&quot;&amp;]]&gt; %s é\\x1B[0m\\x00\\xEF\\xBF\\xBF")
      assert.not_matches("<b id", output)
    end
    assert.not_matches("[\0\27]", run.junit .. run.html .. run.stdout)
  end)

  it("plots errors that are zero, huge or not finite, and marks only shares above 1", function()
    local function bad_bars(measures)
      local html = report(shards.files(1, { { cases = { measures = measures } } })).html
      assert.not_matches("[ \"Mhv-]nan", html)
      return select(2, html:gsub('<rect class="bad"', ""))
    end
    assert.equal(0, bad_bars { { 1, 0, 0, 0, 0 } })
    assert.equal(0, bad_bars { { 1, 1, 5e-324, 1, 1e-300 }, { 2, 1 << 40, 1e308, 1e19, 1 } })
    assert.equal(2, bad_bars { { 1, 5, 1, 1, 1.0001 }, { 2, 5 } })
  end)

  it("bounds the page, however many faults there are and however long their text", function()
    local change = { cases = { failed = {} }, failures = {} }
    for case = 1, 100 do
      change.cases.failed[case] = { case = case, signature = "line " .. case }
      change.failures[case] = { case = case, signature = "line " .. case, message = ("é"):rep(5000) }
    end
    local run = does_not_pass(1, "80 failed cases with other signatures", shards.files(1, { change }))
    assert.is_true(#run.html < 200000)
    assert.is_number(utf8.len(run.html))
  end)

  it("keeps the page and its memory small for a million cases #large", function()
    local change = { plan = { cases = 1000000 }, cases = { count = 1000, measures = {} } }
    for case = 1, 1000 do
      change.cases.measures[case] = { case, case * case, case % 97, case % 31, case % 89 / 100 }
    end
    local run, cases, done = shards.text(1, 1, change):match "(.-\n)(.-\n)(.-\n)"
    local folder <close> = support.folder { ["shard-1-of-1.jsonl"] = run .. cases:rep(1000) .. done }
    collectgarbage()
    local before = collectgarbage "count"
    local summary = merge(results.files(folder.path))
    collectgarbage()
    assert.is_true(collectgarbage "count" - before < 1024)
    assert.same({ "passed", 1000000 }, { summary.verdict, summary.sweeps[1].errors.count })
    assert.is_true(#require "vernier.results.page"(summary) < 100000)
  end)
end)
