-- vn.estimate: sound evaluations of a deep expression stay within its spread, and subtle faults do not.
local reference = require "vernier.reference"
local support = require "support"
local transformer = require "transformer"
local vn = require "vernier"

local SEEDS = tonumber(os.getenv "VERNIER_ESTIMATE_SEEDS") or 4

describe("an estimate through two transformer blocks", function()
  it("passes every sound order and fails every fault, where the derived bound judges nothing", function()
    for seed = 1, SEEDS do
      local net = transformer.new(seed)
      local expected, spread = vn.estimate(net)
      local exact, bound = vn.reference(net)
      assert.all_equal(exact, expected)
      assert.is_true(bound:mean():item() > expected:abs():mean():item())
      for verdict, variants in pairs { pass = transformer.SOUND, fail = transformer.FAULTY } do
        for name, variant in pairs(variants) do
          local report = vn.compare(expected, net(variant), { atol = spread })
          assert.equal(verdict, report.verdict, ("%s, seed %d: %s"):format(name, seed, report))
        end
      end
    end
  end)
end)

describe("an estimate", function()
  local rng
  before_each(function() rng = vn.random(2) end)

  local function one_by_one(x)
    local total = vn.zeros({ #x }, x.dtype)
    for _, column in ipairs(x:transpose()) do
      total = total + column
    end
    return total
  end

  it("is never wider than the bound, and is the same each time", function()
    local x = rng:normal({ 50 }, { dtype = "float32" })
    x[1] = 0 / 0
    local function f(v) return v:exp(), v * 2, v:argsort() end
    local _, bounds = vn.reference(f, x)
    local _, spreads = vn.estimate(f, x)
    for i, spread in ipairs(spreads) do
      assert.is_true(spread:le(bounds[i]):all())
      assert.all_equal(spread, select(2, vn.estimate(f, x))[i])
    end
  end)

  it("covers a sum whose errors all fall one way", function()
    local x = rng:uniform({ 20, 1 }, { dtype = "float32" }):broadcast_to { 20, 3000 }
    local expected, spread = vn.estimate(vn.sum, x, 2)
    assert.all_close(expected, one_by_one(x), { atol = spread })
    expected, spread = vn.estimate(vn.cumulative_sum, x, 2)
    assert.all_close(expected:at(":", -1), one_by_one(x), { atol = spread:at(":", -1) })
  end)

  it("shows one dropped term in a long sum, which the bound hides", function()
    local x = rng:normal({ 4, 50000 }, { dtype = "float32" })
    local expected, spread = vn.estimate(vn.sum, x, 2)
    assert.all_close(expected, x:sum(2), { atol = spread })
    assert.equal("fail", vn.compare(expected, x:slice(2, 2, -1):sum(2), { atol = spread }).verdict)
  end)

  for _, dtype in ipairs { "bfloat16", "float16", "float32", "float64", "complex64" } do
    it("covers the CPU's layers in " .. dtype, function()
      local x, w = rng:normal({ 4, 24 }, { dtype = dtype }), rng:normal({ 24, 24 }, { dtype = dtype, std = 0.15 })
      local function layers(v)
        for _ = 1, 6 do
          v = (v:matmul(w) + 0.1):tanh()
        end
        return v, vn.fft.fft(v), v:cumulative_sum(2)
      end
      local expected, spread = vn.estimate(layers, x)
      for i, actual in ipairs { layers(x) } do
        local report = vn.compare(expected[i], actual, { atol = spread[i] })
        assert.equal("pass", report.verdict)
        assert.is_true(report.max_share > 0.05) -- so the spread is not far wider than real errors
      end
    end)
  end

  it("follows the arithmetic", function()
    local a, b = rng:normal({ 6, 64 }, { dtype = "float32" }), rng:normal({ 64, 6 }, { dtype = "float32" })
    local function tf32(x) return (x:bitcast "int32" & -8192):bitcast "float32" end
    for arithmetic, verdict in pairs { ftz = "fail", tf32 = "pass" } do
      local expected, spread = reference.run({ bound = "estimated", arithmetic = arithmetic }, vn.matmul, a, b)
      assert.equal(verdict, vn.compare(expected, tf32(a):matmul(tf32(b)), { atol = spread }).verdict)
    end
  end)

  it("is called one in a report", function()
    local expected, spread = vn.estimate(vn.exp, vn.ones { 3 })
    assert.matches("estimate", tostring(vn.compare(expected, expected * 2, { atol = spread })))
  end)

  it("is refused inside a reference, and for an unknown kind of bound", function()
    support.raises("value", "inside a reference", vn.reference, vn.estimate, vn.exp, vn.ones { 3 })
    support.raises("type", "estimated", reference.run, { bound = "guessed" }, vn.exp, vn.ones { 3 })
  end)
end)
