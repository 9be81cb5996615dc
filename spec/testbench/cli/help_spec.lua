-- What every command has in common. The list of commands comes from `vernier --help`.
local host = require "core.api.host"
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local names = {}
for name in support.vernier { "--help" }.stdout:match "^(.-)Example:":gmatch "\n  vernier (%S+)" do
  names[#names + 1] = name
end

local FILES = {
  ["show.lua"] = 'local vn = require "vernier" vn.show(vn.eye(3))',
  ["a_spec.lua"] = 'it("differs", function() assert.same({ 1 }, { 2 }) end) it("passes", function() end)',
  ["one.c"] = "void one(float *y) { *y = 2; }",
  ["sweep.lua"] = "return { generate = function(g) return g:integer(0, 9) end, check = function(n) return n < 5 end }",
}

-- In order: report reads what sweep wrote.
local RUNS = {
  { "-e", "vn.show(vn.eye(3))", shows = "3" },
  { "run", "show.lua", shows = "3" },
  { "test", "a_spec.lua", shows = "1 failure" },
  { "check", "one.c", "--signature", "void one(float y[1])", "--reference", "ones({1}, 'float32')", shows = "FAIL" },
  { "sweep", "sweep.lua", "--out", "results", shows = "failed" },
  { "report", "results", shows = "failed" },
  { "compare", "a.npy", "b.npy", shows = "mismatch" },
  { "ls", "a.npy", shows = "float64" },
  { "accuracy", "sqrt", "--dtype", "float32", "--samples", "100", shows = "sqrt" },
  { "bench", "sum", "--peers", "none", "--seconds", "0.001", "--scale", "0.0001", shows = "sum" },
  { "info", shows = "threads" },
}

describe("every command", function()
  for _, name in ipairs(names) do
    it(name .. " has --help with an example", function()
      local run = support.vernier { name, "--help" }
      assert.same({ 0, "" }, { run.status, run.stderr })
      assert.matches("Usage: vernier " .. name, run.stdout, 1, true)
      assert.matches("Examples?:\n +vernier " .. utils.escape(name), run.stdout)
    end)
  end

  it("prints no colour on a terminal under NO_COLOR", function()
    local folder <close> = support.folder(FILES)
    vn.save(folder.path .. "/a.npy", vn.zeros { 2 })
    vn.save(folder.path .. "/b.npy", vn.ones { 2 })
    local function on_terminal(words, no_color)
      return host.run({ "env", "-C", folder.path, "TERM=xterm-256color", "NO_COLOR=" .. no_color, "SHELL=/bin/sh",
        "script", "-qc", utils.quote_arg(support.join({ arg[-1] }, words)), "/dev/null" }, "</dev/null")
    end
    local COLOUR, tried = "\27%[[%d;]*m", {}
    assert.matches(COLOUR, on_terminal({ "test", "a_spec.lua" }, ""))
    for i, words in ipairs(RUNS) do
      local output = on_terminal(words, "1")
      assert.matches(words.shows, output)
      assert.is_not.matches("vernier: %S", output)
      assert.is_not.matches(COLOUR, output)
      tried[i] = words[1]
    end
    local listed = support.join(names)
    table.sort(tried)
    table.sort(listed)
    assert.same(listed, tried)
  end)
end)
