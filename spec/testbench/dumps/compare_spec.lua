local json = require "dkjson"
local support = require "support"
local vn = require "vernier"

local folder
before_each(function() folder = support.folder() end)
after_each(function() folder:remove() end)

local function save(name, value) vn.save(folder.path .. "/" .. name, value) end

---Asserts the exit status, and gives what was printed.
local function compare(status, ...)
  local run = support.vernier({ "compare", ... }, { cwd = folder.path })
  assert.equal(status, run.status, run.stdout .. run.stderr)
  return run.stdout, run.stderr
end

local function floats(list) return vn.tensor(list, "float32") end

describe("vernier compare", function()
  it("passes files of two formats that agree", function()
    save("a.npz", { x = floats { 1, 2 }, n = 3 })
    save("b.safetensors", { x = floats { 1 + 2 ^ -23, 2 }, n = 3 })
    assert.equal("ok      n: int64 [], equal, relative L2 0, cosine 1\n"
      .. "ok      x: float32 [2], largest error 1.192e-07, 1 ULP, relative L2 5.33e-08, cosine 1\n"
      .. "pass: 2 of 2 tensors match\n", (compare(0, "a.npz", "b.safetensors")))
  end)

  it("reports each tensor that differs", function()
    local x = floats { { 1, 2, 3 }, { 4, 5, 6 } }
    save("a.npz", { dtype = x, same = x, shape = x, values = x })
    save("b.npz", { dtype = x:astype "float64", same = x, shape = x:transpose(), values = x * 2 })
    assert.matches("FAIL    dtype: dtypes differ.*ok      same.*FAIL    shape: shapes differ.*transposed.*"
      .. "FAIL    values: 6 of 6 elements mismatch.*scaled by 2.*fail: 1 of 4 tensors match\n$",
      compare(1, "a.npz", "b.npz"))
  end)

  it("fails on a missing or an extra name, unless told otherwise", function()
    save("a.npz", { x = 1, ["y\u{9B}2J\n"] = 2 })
    save("b.npz", { x = 1 })
    assert.matches("MISSING y\\xC2\\x9B2J\\x0A: only in a.npz", compare(1, "a.npz", "b.npz", "--allow-extra"), 1, true)
    assert.matches("EXTRA .*1 extra\n", compare(1, "b.npz", "a.npz"))
    assert.matches("1 extra %(allowed%)", compare(0, "b.npz", "a.npz", "--allow-extra"))
    assert.matches("1 skipped", compare(0, "a.npz", "b.npz", "--only", "x"))
    assert.matches("no tensor named z", select(2, compare(2, "a.npz", "b.npz", "--only", "x", "--only", "z")))
  end)

  it("never passes when it judged nothing", function()
    save("none.npz", {})
    save("x.npz", { x = 1.0 })
    save("empty.npy", vn.zeros { 0 })
    assert.equal("inconclusive: no tensor was compared\n", (compare(2, "none.npz", "none.npz")))
    compare(1, "x.npz", "none.npz")
    compare(2, "none.npz", "x.npz", "--allow-extra")
    compare(2, "none.npz", "empty.npy")
    compare(2, "x.npz", "x.npz", "--skip", "x")
    assert.matches("no element was judged", compare(2, "x.npz", "x.npz", "--atol", "inf"))
    compare(2, "empty.npy", "empty.npy")
  end)

  it("pairs an .npy file with the one tensor of an archive", function()
    save("a.npy", 1)
    save("b.npz", { x = 1 })
    save("c.npz", { x = 1, y = 2 })
    compare(0, "a.npy", "b.npz")
    assert.matches("c.npz has 2 tensors.*%-%-only", select(2, compare(2, "c.npz", "a.npy")))
    compare(1, "c.npz", "a.npy", "--only", "y")
  end)

  it("takes any policy", function()
    save("a.npy", floats { 1, 0, 0 / 0 })
    save("b.npy", floats { 1 + 2 ^ -13, -0.0, 0 / 0 })
    save("wide.npy", vn.tensor { 1, 0, 0 / 0 })
    for words, status in pairs {
      [""] = 1, ["--rtol 2e-4"] = 0, ["--rtol 1e-4"] = 1, ["--ulps 1024"] = 0, ["--ulps 1023"] = 1,
      ["--atol 0x1p-13"] = 0, ["--atol 0x1p-13 --strict"] = 1, ["--atol 2e-4 --scale-atol"] = 1,
      ["--atol 1 --signed-zero"] = 1, ["--atol 1 --no-nan-equal"] = 1,
      ["--policy tensorflow_cwise"] = 0, ["--policy {float32={rtol=1e-3}}"] = 0,
      ["--preset pytorch --rtol 1"] = 1, ["--policy pytorch --rtol 1 --nan-equal"] = 0,
    } do
      compare(status, "a.npy", "b.npy", table.unpack(require "pl.stringx".split(words)))
    end
    compare(0, "wide.npy", "a.npy", "--no-check-dtype")
  end)

  it("refuses wrong usage and an unusable file", function()
    save("a.npy", 1.0)
    folder:write("cut.npy", folder:read "a.npy":sub(1, -2))
    for _, case in ipairs {
      { '^vernier: file error: "cut.npy": it is truncated', "cut.npy" },
      { "No such file", "absent.npy" },
      { "missing argument" },
      { "takes a number, not 'nan'", "a.npy", "--rtol", "nan" },
      { "0 or more", "a.npy", "--atol=-1" },
      { "the presets are", "a.npy", "--policy", "loose" },
      { "needs quotes", "a.npy", "--policy", "{float64 = jax}" },
    } do
      local output, errors = compare(2, "a.npy", table.unpack(case, 2))
      assert.equal("", output)
      assert.matches(case[1], errors)
    end
  end)

  it("writes JSON for any value and any name", function()
    local name = '"\\\n\27🙂'
    save("\255.safetensors", { [name] = { 1, 0 / 0 }, fine = 1.0, gone = 1, shape = { 1 } })
    save("b.safetensors", { [name] = { 1, -math.huge }, fine = 1 + 2 ^ -52, shape = { { 1 } } })
    local text = compare(1, "\255.safetensors", "b.safetensors", "--json")
    assert.is_true(utf8.len(text) ~= nil and text:find "^[^%c]*\n$" ~= nil)
    local result = json.decode(text)
    assert.same({ 1, "fail", false, "\\xFF.safetensors", { "gone" }, {} },
      { result.version, result.verdict, result.ok, result.expected, result.missing, result.extra })
    local shape, odd, fine = table.unpack(result.tensors) -- the file holds int64 before float64
    assert.same({ name, "values", 1, "inf", { index = { 2 }, expected = "nan", actual = "-inf" } },
      { odd.name, odd.verdict, odd.mismatches, odd.max_abs, odd.worst })
    assert.same({ true, 2 ^ -52, 1, 2 ^ -48 }, { fine.ok, fine.max_abs, fine.max_ulps, fine.tolerance.rtol })
    assert.same({
      name = "shape", ok = false, verdict = "shapes",
      expected = { dtype = "int64", shape = { 1 } }, actual = { dtype = "int64", shape = { 1, 1 } },
    }, shape)
    result = json.decode((compare(2, "b.safetensors", "absent.npz", "--json")))
    assert.same({ "error", false }, { result.verdict, result.ok })
    assert.matches("No such file", result.error)
  end)
end)
