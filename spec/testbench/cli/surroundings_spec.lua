-- Nothing that vernier writes depends on the locale, and no path trips it.
local dir = require "pl.dir"
local host = require "core.api.host"
local path = require "pl.path"
local support = require "support"

local SIGNATURE = "void scale(const float x[n], float y[n], int64_t n, float by)"

-- Each file starts by setting the locale of the environment, as a user's may.
local SET = 'assert(os.setlocale "")\nlocal vn = require "vernier"\n'
local FILES = {
  ["scale.c"] = [[
    #include "factor.h"
    void scale(const float *x, float *y, long n, float by) { while (n--) y[n] = x[n] * by * FACTOR; }]],
  ["include/factor.h"] = "#define FACTOR 1.5f",
  ["sweep.lua"] = SET .. [[
    return {
      name = "halves", seed = 1, cases = 40, timeout = 20.5,
      generate = function(g) return g:tensor({ 2 }, "float32", { values = { 0.25, 0.75 } }), g:float(0.1, 0.9) end,
      check = function(x, y) return vn.compare(x, x + (y > 0.5 and y / 3 or 0), { rtol = 0.015 }) end,
    }]],
  ["library.lua"] = SET .. ([[
    local x = vn.tensor { 1.5, 0 / 0, -(0 / 0), 1e-7 }
    print(x, vn.complex(0.5, -(0 / 0)))
    print(vn.compare(x, x * 1.25, { rtol = 0.015, nan_equal = false }))
    print(vn.compare({ 1.5, 2.5, 4.25 }, vn.tensor { 1.5, 2.5, 4.25 } * 1.25))
    for _, bad in ipairs { -0.5, 0 / 0, -(0 / 0) } do
      print(pcall(vn.zeros, { bad }))
      print(pcall(vn.compare, 1, 1, { rtol = bad }))
      print(pcall(vn.compare, { 1 }, { 1 }, { atol = { bad } }))
      print(pcall(function() return vn.random(1):normal({}, { std = bad }) end))
    end
    print(vn.gradcheck(vn.sin, { vn.tensor { 0.5 } }))
    print(vn.gradcheck(vn.custom_vjp(vn.sin, function(upstream) return upstream * 0.3 end), { vn.tensor { 0.5 } }))
    local sweep = dofile "sweep.lua"
    local report = vn.sweep(sweep)
    sweep.replay = report.replay
    print(report, vn.sweep(sweep).counterexample[2] == report.counterexample[2])
    local kernel = vn.kernel { source = "scale.c", flags = { "-Iinclude" }, signature = %q }
    print(vn.check { kernel = kernel, reference = function(v, by) return v * by end, seed = 1, cases = 20 })
    vn.save("x.safetensors", { x = x })
    vn.show(vn.linspace(0.1, 0.7, 9), { svg = "line.svg" })
    vn.show(vn.eye(3) / 3)
    io.stderr:write(tostring(0.5))]]):format(SIGNATURE),
  ["a_spec.lua"] = SET .. 'it("differs", function() assert.all_close({ 1.5 }, { 1.75 }, { atol = 0.125 }) end)',
}

local COMMANDS = {
  { "run", "library.lua" },
  { "sweep", "sweep.lua", "--jobs", "1", "--timeout", "20.5s", "--out", "results", "--failures", "saved", status = 1 },
  { "report", "results", status = 1 },
  { "check", "scale.c", "--flags=-Iinclude", "--signature", SIGNATURE, "--reference", "x * by * 1.25", "--seed", "1",
    "--values", "0.5:1.5", "--parameter", "by=0.25", status = 1 },
  { "test", "a_spec.lua", status = 1 },
}

---Times are all that may differ from run to run. With a decimal comma they would not match these patterns.
local function timeless(text)
  return (text:gsub("%d%d%d%d%-%d%d%-%d%d[T ][%d:]+", "DATE"):gsub("%d+[.,]?[%de-]* seconds", "TIME")
    :gsub("%d+%.?[%de-]* s%f[%W]", "TIME"):gsub('time="%d+%.%d+"', "TIME"):gsub('"seconds":[%d.e-]+', "TIME")
    :gsub("<td>%d+%.%d</td></tr>", "TIME"))
end

---All that the commands print and write, by name, and how the user's own code printed a half.
local function outputs(folder, env)
  local all, half = {}, nil
  dir.rmtree(folder.path)
  for name, text in pairs(FILES) do
    folder:write(name, text)
  end
  for _, words in ipairs(COMMANDS) do
    local run = support.vernier(words, { cwd = folder.path, env = env })
    assert.equal(words.status or 0, run.status, run.stdout .. run.stderr)
    half = half or run.stderr:sub(-3)
    all[words[1]] = timeless(run.stdout .. run.stderr:gsub(half .. "$", ""))
  end
  for _, file in ipairs(dir.getallfiles(folder.path)) do
    local name = path.relpath(file, folder.path)
    all[name] = not name:find "jsonl$" and timeless(folder:read(name)) or nil -- the report shows what it holds
  end
  return all, half
end

describe("a decimal comma", function()
  it("changes nothing that vernier prints or writes, and stays the user's", function()
    local locales = host.comma_locale() or pending "it needs the package locales"
    local folder <close> = support.folder()
    local plain, point = outputs(folder, { LC_ALL = "C" })
    local german, comma = outputs(folder, { LC_ALL = "de_DE", LOCPATH = locales })
    assert.same({ "0.5", "0,5" }, { point, comma })
    assert.is_truthy(plain["line.svg"] and plain["results/report.html"])
    for name, text in pairs(plain) do
      assert.equal(text, german[name], name)
      assert.is_not.matches("-nan", text, 1, true)
    end
  end)
end)

describe("a path with spaces, quotes and accents", function()
  it("serves as the working folder, HOME, TMPDIR and the name of each file", function()
    local folder <close> = support.folder()
    local odd = [[-l'été "à", $x `y` \z 100%s;?*]]
    local at = folder.path .. "/" .. odd
    for name, text in pairs(FILES) do
      folder:write(odd .. "/" .. name, text)
      folder:write(odd .. "/" .. odd .. name, text)
    end
    local function run(status, text, ...)
      local result = support.vernier({ ... }, { cwd = at, env = { HOME = at, TMPDIR = at, LC_ALL = "C" } })
      assert.equal(status, result.status, result.stdout .. result.stderr)
      assert.matches(text, result.stdout, 1, true)
      return result.stdout
    end
    local here = "./" .. odd
    run(0, "FAIL scale", "run", here .. "library.lua")
    run(1, "1 failure", "test", at .. "/" .. odd .. "a_spec.lua")
    run(1, "failed", "sweep", here .. "sweep.lua", "--jobs", "2", "--out", here .. "out", "--failures", here .. "saved")
    run(1, "failed", "report", here .. "out", "--html", here .. ".html")
    run(1, "1 failure", "test", here .. "saved")
    run(0, "x", "compare", at .. "/x.safetensors", at .. "/x.safetensors")
    local failure = run(1, "FAIL scale", "check", here .. "scale.c", "--flags", "-I" .. ("'%s'"):format "include",
      "--signature", SIGNATURE, "--reference", "x * by")
    local replay = failure:match "replay: vernier (.-)\n"
    assert.matches("FAIL scale", host.run({ "env", "-C", at, arg[-1] }, replay .. " || true"), 1, true)
  end)
end)
