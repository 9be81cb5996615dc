local vn = require "vernier"

local function doubts(cause, f, inputs, options)
  local report = vn.gradcheck(f, inputs, options)
  assert.same({ "inconclusive", cause, false }, { report.verdict, report.cause, report.ok }, tostring(report))
  assert.matches("gradcheck is inconclusive", tostring(report), 1, true)
  return report
end

local function off_by(factor)
  return vn.custom_vjp(vn.exp, function(upstream, y) return upstream * y * factor end)
end

describe("gradcheck is inconclusive", function()
  it("at a kink, and names it", function()
    for _, size in ipairs { 5, 5000 } do
      for _, dtype in ipairs { "float16", "float32", "float64" } do
        local x = vn.random(1):uniform({ size }, { low = 1, high = 2, dtype = dtype })
        x[4] = 0
        assert.same({ 4 }, doubts("kink", vn.abs, { x }).index)
        x[4] = 0.5
        assert.same({ 4 }, doubts("kink", function(y) return vn.maximum(y, 0.5):sum() end, { x }).index)
      end
    end
  end)

  it("at a tie, a jump and a slight kink", function()
    doubts("kink", vn.max, { { 1.0, 2.0, 2.0 } })
    doubts("kink", vn.floor, { 2.0 })
    doubts("kink", vn.floor, { 20000.0 })
    doubts("kink", function(x) return x + 1e-4 * x:abs() end, { 0.0 })
  end)

  it("when noise hides the signal, whether the gradient is right or wrong", function()
    for _, f in ipairs { vn.exp, off_by(0), off_by(2) } do
      for _, size in ipairs { 3, 300 } do
        local report = vn.gradcheck(function(x) return f(x):sum() + 1e25 end, { vn.ones { size } })
        assert.equal("inconclusive", report.verdict)
      end
    end
    doubts("noise", vn.exp, { vn.ones({ 2 }, "bfloat16") }, { dtype = "bfloat16", rtol = 1e-3 })
  end)

  it("when f is random", function()
    local rng = vn.random(1)
    for _ = 1, 20 do
      assert.equal("inconclusive", vn.gradcheck(function(x) return x + rng:normal { 2 } end, { { 1.0, 2.0 } }).verdict)
    end
  end)

  it("when f rounds coarsely inside", function()
    local function coarse(x) return x:astype "bfloat16":astype "float64" end
    doubts("stairs", coarse, { 1.1 })
    assert.is_false(vn.gradcheck(function(x) return vn.stop_gradient(coarse(x)) end, { 1.1 }).ok)
  end)

  it("when a slope is lost inside f", function()
    assert.equal("inconclusive", vn.gradcheck(function(x) return vn.log(1 + x * x) end, { 1e-14 }).verdict)
  end)

  it("where f or an input is not finite", function()
    for _, size in ipairs { 3, 300 } do
      for _, value in ipairs { -1, 0, 0 / 0, math.huge } do
        local x = vn.ones { size }
        x[2] = value
        assert.equal("inconclusive", vn.gradcheck(vn.log, { x }).verdict)
        assert.not_matches("-nan", tostring(vn.gradcheck(vn.sqrt, { x })), 1, true)
        assert.equal("inconclusive", vn.gradcheck(function(y) return y:sqrt():sum() end, { x }).verdict)
      end
    end
  end)

  it("when nothing was judged", function()
    doubts("empty", vn.exp, { 2 })
    doubts("empty", function() return 1.0 end, {})
    doubts("empty", vn.sum, { vn.zeros { 0 } })
    doubts("empty", function(x) return x:slice(1, 1, 0) end, { vn.ones { 3 } })
    assert.equal(0, doubts("domain", vn.exp, { 1.0 }, { delta = 1e-30 }).judged)
  end)
end)

describe("gradcheck's options", function()
  local x = vn.linspace(-1, 1, 6)

  it("set the tolerance", function()
    for _, input in ipairs { x, vn.linspace(-1, 1, 600) } do
      assert.equal("fail", vn.gradcheck(off_by(1.005), { input }).verdict)
      assert.passes(vn.gradcheck(off_by(1.005), { input }, { rtol = 0.01 }))
      assert.passes(vn.gradcheck(off_by(1.005), { input }, { atol = 0.02 }))
      assert.equal("fail", vn.gradcheck(off_by(1.05), { input }, { rtol = 0.01 }).verdict)
    end
  end)

  it("bound the step", function()
    local furthest = 0
    assert.gradients_close(function(y)
      furthest = math.max(furthest, math.abs(y:item() - 1))
      return y:exp()
    end, { 1.0 }, { delta = 1e-3 })
    assert.near(1e-3, furthest, 1e-5)
  end)

  it("choose the arithmetic and the method", function()
    local narrow = x:astype "float32"
    assert.equal("reference", vn.gradcheck(vn.exp, { x }).dtype)
    assert.equal("float64", vn.gradcheck(vn.exp, { narrow }).dtype)
    for _, dtype in ipairs { "float32", "float64", "reference" } do
      for _, method in ipairs { "full", "probes" } do
        local report = vn.gradcheck(vn.exp, { narrow }, { dtype = dtype, method = method })
        assert.same({ true, dtype, method }, { report.ok, report.dtype, report.method })
      end
    end
  end)

  it("repeat a check by its seed, and leave the inputs alone", function()
    local input = vn.linspace(-1, 1, 600)
    local function text(seed) return tostring(vn.gradcheck(off_by(2), { input }, { seed = seed })) end
    assert.equal(text(1), text(1))
    assert.matches("seed 2", text(2))
    assert.all_equal(vn.linspace(-1, 1, 600), input)
    input[1] = 0 -- no tape still holds it
  end)

  it("are checked", function()
    for pattern, options in pairs {
      ["unknown option 'eps'"] = { eps = 1 },
      ["delta must be finite and positive"] = { delta = 0 },
      ["atol must be finite"] = { atol = math.huge },
      ["rtol must be finite"] = { rtol = 0 / 0 },
      ["seed must be an integer"] = { seed = 0.5 },
      ["not int32"] = { dtype = "int32" },
      ["unknown method"] = { method = "fast" },
    } do
      assert.error_matches(function() vn.gradcheck(vn.exp, { x }, options) end, "gradcheck: %a+ error: .*" .. pattern)
    end
  end)
end)

describe("gradcheck", function()
  it("refuses what it cannot check", function()
    assert.error_matches(function() vn.gradcheck(vn.exp, vn.ones { 2 }) end, "inputs must be a list")
    assert.error_matches(function() vn.gradcheck(vn.exp, { vn.placeholder "float32" }) end, "placeholder")
    assert.error_matches(function() vn.gradcheck(vn.add, { 1.0, { w = vn.ones { 2 } } }) end, "inside a table")
    assert.error_matches(function() vn.grad(vn.accumulate_n) { vn.tensor(1.0) } end, "inside a table")
    assert.error_matches(function() vn.gradcheck(vn.isnan, { 1.0 }) end, "must return a floating tensor")
    assert.error_matches(function() vn.gradcheck(vn.exp, { vn.ones { 2000 } }, { method = "full" }) end, "too large")
  end)

  it("passes on the errors of f and of its backward pass", function()
    local function refuse() error("no good", 0) end
    assert.has_error(function() vn.gradcheck(refuse, { 1.0 }) end, "no good")
    assert.has_error(function() vn.gradcheck(vn.custom_vjp(vn.exp, refuse), { 1.0 }) end, "no good")
  end)

  it("explains a failure through assert.gradients_close", function()
    local ok, problem = pcall(assert.gradients_close, off_by(2), { vn.zeros { 2, 2 } })
    assert.is_false(ok)
    assert.matches("of the output at %[1, 1%] by input 1 at %[1, 1%].*backward pass: 2\n.*differences: +1",
      tostring(problem))
  end)
end)

describe("a failed gradient check that the test ignores", function()
  it("fails the test", function()
    local support = require "support"
    local folder <close> = support.folder { ["a_spec.lua"] = [[
      local vn = require "vernier"
      it("ignores it", function() vn.gradcheck(vn.stop_gradient, { vn.tensor { 1.5 } }) end)
    ]] }
    local result = support.vernier { "test", folder.path }
    assert.equal(1, result.status)
    assert.matches("gradcheck failed", result.stdout, 1, true)
  end)
end)

describe("a backward pass that clips its upstream", function()
  local clipped = vn.custom_vjp(function(x) return 2 * x end, function(upstream) return 2 * upstream:clip(-50, 50) end)
  for _, dtype in ipairs { "float16", "float32", "float64" } do
    it("fails in " .. dtype, function()
      for _, size in ipairs { 3, 300 } do
        local report = vn.gradcheck(clipped, { vn.linspace(1, 2, size, dtype) })
        assert.same({ "fail", "upstream" }, { report.verdict, report.cause })
      end
    end)
  end
end)

describe("what a gradient check cannot use", function()
  it("is an error", function()
    assert.error_matches(function() vn.gradcheck(vn.exp, { 1.0 }, { dtype = "float32" }) end, "inputs are wider")
    assert.error_matches(function() vn.gradcheck(vn.copy, { vn.ones({ 2 }, "float8_e5m2") }) end, "too few digits")
  end)
end)
