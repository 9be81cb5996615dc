-- A survey finds planted faults, and its screen changes no finding.
local model = require "core.model"
local oracle = require "vernier.oracle"
local subjects = require "vernier.accuracy.subjects"
local survey = require "vernier.accuracy.survey"
local tablex = require "pl.tablex"
local vn = require "vernier"

local INTEGERS = { float16 = "int16", bfloat16 = "int16", float32 = "int32", float64 = "int64" }

---One of vernier's ops, with `spoil(result, x, y)` for its result.
local function planted(op, dtype, spoil)
  local subject = subjects.op(op, dtype, "cpu")
  local function tensor(bytes) return bytes and vn.frombytes(bytes, dtype, { #bytes * 8 // vn.finfo(dtype).bits }) end
  local sound = subject.run
  function subject.run(x, y) return spoil(tensor(sound(x, y)), tensor(x), tensor(y)):tobytes() end
  return subject
end

local function stepped(values, steps)
  return (values:bitcast(INTEGERS[values.dtype]) + steps):bitcast(values.dtype)
end

local function off_at(op, dtype, input, steps)
  return planted(op, dtype, function(y, x) return vn.where(x:eq(input), stepped(y, steps), y) end)
end

local function counts(result)
  local found = {}
  for _, failure in ipairs(result.failures) do
    found[failure.kind] = failure.count
  end
  return found
end

describe("a survey", function()
  for dtype, bad in pairs { float16 = 0x1.a64p-7, bfloat16 = 0x1.a6p+77 } do
    it("finds one bad input among all 2^16 of " .. dtype, function()
      local result = survey(off_at("rsqrt", dtype, bad, 3), {})
      assert.same({ false, true, 65536 }, { result.ok, result.is_exhaustive, result.inputs })
      assert.same({ limit = 1 }, counts(result))
      assert.same({ bad }, result.worst.input)
      assert.near(3, result.worst.ulps, 0.51)
    end)
  end

  it("finds one bad float32 when it is exhaustive", function()
    local bad = 0x1.0badf2p+0
    local result = survey(off_at("log", "float32", bad, 4),
      { exhaustive = true, samples = 1, ranges = { { 1, 1.25 } } })
    assert.same({ { limit = 1 }, { bad }, (1 << 21) + 1 }, { counts(result), result.worst.input, result.inputs })
    assert.is_true(result.settled < result.inputs / 1000)
  end)

  for dtype, low in pairs { float32 = 2.0 ^ -101, float64 = 2.0 ^ 613 } do
    it("finds 3 ULP in one binade of " .. dtype, function()
      local result = survey(planted("sqrt", dtype, function(y, x)
        return vn.where(x:gt(low * 1.001) & x:lt(low * 1.999), stepped(y, 3), y)
      end), { ulps = 2, samples = dtype == "float32" and 20000 or nil })
      assert.is_false(result.ok)
      assert.near(1.5, result.worst.input[1] / low, 0.5)
      assert.near(3.5, result.worst.ulps, 0.02) -- refining has come close to the worst that there can be
    end)
  end

  for dtype, last in pairs { float32 = 0x1.62e42ep+6, float64 = 0x1.62e42fefa39efp+9 } do
    it("finds an overflow that comes one " .. dtype .. " early", function()
      local subject = planted("exp", dtype, function(y, x) return vn.where(x:ge(last), math.huge, y) end)
      local result = survey(subject, { samples = 1 })
      assert.same({ "infinity", { last } }, { result.failures[1].kind, result.failures[1].example.input })
      assert.is_true(not result.ok and result.worst.ulps < 2)
    end)
  end

  it("finds a short argument reduction, flushed subnormals and a lost sign", function()
    local short = planted("sin", "float32", function(y, x)
      return vn.where(x:abs():gt(1e20), (y:astype "float64" + 1e-14):astype "float32", y)
    end)
    assert.is_true(counts(survey(short, { samples = 1 })).limit > 0)
    local flushed = planted("tanh", "float32", function(y) return vn.where(y:abs():lt(0x1p-126), y * 0, y) end)
    assert.is_true(counts(survey(flushed, { samples = 1 })).limit > 0)
    local unsigned = planted("tanh", "float32", function(y) return y + 0 end)
    assert.same({ "zero_sign" }, tablex.keys(counts(survey(unsigned, { samples = 1 }))))
  end)

  it("finds naive formulas for binary ops", function()
    for op, naive in pairs {
      hypot = function(_, x, y) return (x * x + y * y):sqrt() end,
      pow = function(got, x, y) return vn.where(x:gt(0) & got:gt(2) & got:lt(1e30), (y * x:log()):exp(), got) end,
      divide = function(got, x, y) return vn.where(y:abs():gt(1) & y:abs():lt(9), x * (1 / y), got) end,
      logaddexp = function(got, x, y) return vn.where(got:abs():lt(1), (x:exp() + y:exp()):log(), got) end,
    } do
      assert.is_false(survey(planted(op, "float32", naive), { samples = 2000 }).ok, op)
      assert.is_true(survey(subjects.op(op, "float32", "cpu"), { samples = 2000 }).ok, op)
    end
  end)

  it("keeps to its ranges", function()
    local function inside(x, low, high) assert(vn.all(x:ge(low) & x:le(high))) end
    local result = survey(planted("pow", "float64", function(got, x, y)
      inside(x, 0.5, 3)
      inside(y, -1e300, -7)
      return got
    end), { samples = 1000, ranges = { { 0.5, 3 }, { -1e300, -7 } } })
    assert.equal(1000 + 40 * 40, result.inputs)
    local exp = subjects.op("exp", "float16", "cpu")
    assert.equal(1023, survey(exp, { ranges = { { 1.0001, 1.9999 } } }).inputs)
    assert.equal(2, survey(exp, { ranges = { { -1e-9, 0 } } }).inputs)
    assert.is_nil(survey(exp, { ranges = { { 1e-9, 2e-9 } } }))
    assert.is_nil(survey(exp, { ranges = { { 1e5, 1e6 } } }))
  end)

  it("depends on its seed, and not on the number of threads", function()
    local function run(seed)
      local result = survey(subjects.op("tanh", "float32", "cpu"), { samples = 200000, seed = seed })
      return { result.worst, result.rounded, result.settled, result.columns }
    end
    local one = model.with_threads(1, run, 5)
    assert.same(one, model.with_threads(3, run, 5))
    assert.are_not.same(one[1], run(6)[1])
  end)
end)

describe("the screen", function()
  ---Puts some results up to 3 steps off, by a hash of the input. That also spoils infinities and zeros.
  local function noisy(y, x)
    return stepped(y, vn.maximum((x:bitcast "int32" * 0x2545f491 >> 24 & 7) - 4, 0))
  end

  -- All inputs of one sign share a column, as in a full survey. A group that spans two is never skimmed.
  local EDGES = tablex.imap(function(i) return i == 1 and 0 or math.huge end, tablex.range(1, oracle.COLUMNS - 1))

  ---The bytes of `count` magnitudes from that of `from` on, each with either sign.
  local function window(from, count)
    local first = vn.tensor(from, "float32"):bitcast "int32":item()
    return oracle.enumerate("float32", first, count, math.mininteger, math.maxinteger)
  end

  local function assert_same_findings(subject, x, limit)
    local function tally(is_screened)
      local counter = oracle.survey(subject.op, "float32", limit or 2, subject.op == "lgamma", is_screened, EDGES)
      counter:add(subject.run(x), x)
      return counter:tally()
    end
    local screened, settled = tally(true), tally(false)
    assert.same({ settled.inputs, settled.rounded, counts(settled) },
      { screened.inputs, screened.rounded, counts(screened) })
    for i, failure in ipairs(settled.failures) do
      assert.same(failure.example.input, screened.failures[i].example.input)
    end
    assert.equal(settled.inputs, settled.settled)
    local worst = settled.worst and settled.worst.ulps or -1
    assert.near(worst, screened.worst and screened.worst.ulps or -1, 1e-5 + 1e-6 * math.abs(worst))
    return screened, settled
  end

  for _, row in ipairs(oracle.functions) do
    if row.has_screen then
      it("finds what MPFR alone finds for " .. row.name, function()
        for _, from in ipairs { 0, 1e-12, 0.999997, 2.45702, 88.7226, 103.9718, 1e30, 3.402818e38 } do
          assert_same_findings(planted(row.name, "float32", noisy), window(from, row.name == "lgamma" and 30 or 64))
        end
      end)
    end
  end

  it("gives the very same worst input, with few calls of MPFR", function()
    for op, from in pairs { exp = 3.3, sin = 3.141, log = 0.9997, erf = 0.1, rsqrt = 1e-40 } do
      local screened, settled = assert_same_findings(subjects.op(op, "float32", "cpu"), window(from, 6000))
      assert.same(settled.worst, screened.worst)
      assert.is_true(screened.settled < 100)
    end
  end)

  it("sees one result of any wrong kind, for either sign and at either end of a group", function()
    for _, place in ipairs { 128, 191, -128, -191 } do
      local bad, x = place * 0x1p-149, window(0, 256)
      local screened = assert_same_findings(off_at("sin", "float32", bad, 1), x)
      assert.same({ { bad }, screened.inputs - 1, {} }, { screened.worst.input, screened.rounded, screened.failures })
      assert.same({ limit = 1 }, counts(assert_same_findings(off_at("sin", "float32", bad, 3), x)))
      for kind, value in pairs { nan = 0 / 0, infinity = math.huge, zero_sign = -0.0 } do
        local subject = planted("square", "float32", function(y, input) return vn.where(input:eq(bad), value, y) end)
        assert.same({ [kind] = 1 }, counts(assert_same_findings(subject, x)))
      end
    end
  end)

  it("sees every result that is over the limit, and not only the worst of a group", function()
    local subject = planted("sqrt", "float32", function(y, x) return vn.where(x:gt(1), stepped(y, 3), y) end)
    assert.same({ limit = 255 }, counts(assert_same_findings(subject, window(1, 256))))
  end)

  it("sees one result that is not correctly rounded, where that is the limit", function()
    local subject = off_at("sqrt", "float32", 1 + 200 * 0x1p-23, -1)
    assert.same({ limit = 1 }, counts(assert_same_findings(subject, window(1, 256), 0.5)))
    local tie = off_at("square", "float32", 1 + 0x1p-12, 1)
    assert.same({ limit = 1 }, counts(assert_same_findings(tie, window(1 + 0x1p-12 - 0x1p-16, 256), 0.5)))
  end)

  it("knows the binade where a function is level, and needs little of MPFR though every result is off", function()
    for _, case in ipairs {
      { "tanh", 50 }, { "erf", 50 }, { "cos", 1e-20 }, { "cosh", 1e-20 }, { "exp", 1e-20 }, { "exp2", 1e-20 },
      { "expm1", 90 }, { "erfc", 1e-20 }, { "erfc", 9 }, { "sigmoid", 1e-20 }, { "sigmoid", 90 },
    } do
      local subject = planted(case[1], "float32", function(y) return stepped(y, -1) end)
      assert.is_true(assert_same_findings(subject, window(case[2], 256), 0.75).settled < 10, case[1])
    end
  end)
end)
