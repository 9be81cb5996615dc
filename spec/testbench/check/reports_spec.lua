-- The report of `vernier check` as text, JSON and JUnit XML.
local json = require "dkjson"
local support = require "support"

local SOURCE = [[
#include <stdio.h>
#define EACH for (long i = 0; i < n; i++)
void copy_plain(const float *x, float *y, long n) { puts("noise"); EACH y[i] = x[i]; }
void copy_adding(const float *x, float *y, long n) { EACH y[i] = x[i] + 0.0f; }
void copy_pairs(const float *x, float *y, long n) { EACH y[i] = x[i & ~1]; }
]]

local function run(folder, name, ...)
  return support.vernier({
    "check", "copy.c", "--signature", ("void %s(const float x[n], float y[n], long n)"):format(name),
    "--reference", "x", "--size", "n=0:40", "--seed", "1", "--no-instrument", ...,
  }, { cwd = folder.path })
end

describe("vernier check", function()
  local folder
  setup(function() folder = support.folder { ["copy.c"] = SOURCE } end)
  teardown(function() folder:remove() end)

  it("prints one JSON object, with a verdict for each function of a pattern", function()
    local result = run(folder, "copy_*", "--cases=64", "--json", "--junit", "out.xml")
    local report, verdicts = json.decode(result.stdout), {}
    for _, each in ipairs(report.functions) do
      verdicts[each.name] = each.findings[1] and each.findings[1].class or each.verdict
    end
    assert.same({ copy_plain = "pass", copy_adding = "deviation", copy_pairs = "fault" }, verdicts)
    assert.same({ 1, "fail", "cpu", { "--allow", "zero-sign" }, "wrong value" },
      { result.status, report.verdict, report.device, report.accept, report.findings[1].kind })
    assert.matches("^v1:", report.findings[1].replay)
    assert.matches('tests="3" failures="2"', folder:read "out.xml")
  end)

  it("gives empty lists for a pass, and leaves no old JUnit file after an error", function()
    assert.matches('"findings":%[%],%s*"accept":%[%]', run(folder, "copy_plain", "--cases=32", "--json").stdout)
    folder:write("old.xml", "a pass")
    assert.equal(2, run(folder, "missing", "--junit", "old.xml").status)
    assert.is_nil(io.open(folder.path .. "/old.xml"))
  end)

  it("ends with the options that accept the deviations", function()
    local result = run(folder, "copy_adding", "--cases=64")
    assert.matches("^DEVIATION copy_adding: zero%-sign.*accept the deviations: %-%-allow zero%-sign\n$", result.stdout)
    assert.equal(0, run(folder, "copy_adding", "--cases=64", "--allow", "zero-sign").status)
  end)

  it("searches until its time is up", function()
    local result = run(folder, "copy_plain", "--time", "1ms", "--cases=9999", "--json")
    assert.is_true(json.decode(result.stdout).cases < 9999)
  end)

  it("writes a C file that shows the fault", function()
    assert.equal(1, run(folder, "copy_pairs", "--cases=32", "--reproducer", "show.c").status)
    assert.matches("wrong value: y%[1%]", folder:read "show.c")
  end)
end)
