local display = require "vernier.repl.display"
local vn = require "vernier"

local function shown(...)
  return display.values(table.pack(...), 40)
end

describe("a tensor's text", function()
  it("lines up decimal points, and words by their ends", function()
    assert.equal('tensor({{  1.5 , -22.25},\n        {   nan, 300.0 }}, "float64")',
      tostring(vn.tensor { { 1.5, -22.25 }, { 0 / 0, 300 } }))
    assert.equal('tensor({{10.5  +2.0i },\n        { 1.25-30.25i}}, "complex128")',
      tostring(vn.complex({ { 10.5 }, { 1.25 } }, { { 2 }, { -30.25 } })))
    assert.equal('tensor({{  1, -20},\n        {300,   4}}, "int64")', tostring(vn.tensor { { 1, -20 }, { 300, 4 } }))
  end)

  it("is a call that makes the same tensor", function()
    for _, dtype in ipairs { "float16", "float32", "float64" } do
      local rng = vn.random(1)
      local x = (rng:normal { 3, 2, 9 } * 10.0 ^ rng:integers({ 9 }, { low = -6, high = 3 })):astype(dtype)
      assert.all_equal(x, assert(load("return " .. tostring(x), "=text", "t", vn))())
    end
  end)
end)

describe("a result", function()
  it("that is a float has every digit that matters", function()
    assert.equal("0.30000000000000004\t1.0\t1\tnan\ttext", shown(0.1 + 0.2, 1.0, 1, 0 / 0, "text"))
  end)

  it("that is a table has its keys in order, and breaks where it is too wide", function()
    assert.equal('{ 1, "a\\n", [5] = {}, ["end"] = true }', shown { 1, "a\n", [5] = {}, ["end"] = true })
    assert.equal('{\n  f = function: vn.roll,\n  x = tensor({{1},\n              {2}}, "int64"),\n}',
      shown { x = vn.tensor { { 1 }, { 2 } }, f = vn.roll })
  end)

  it("may be cyclic, deep or huge", function()
    local cycle, shared, deep, wide = {}, { 1 }, {}, {}
    cycle.self = cycle
    assert.equal("{ self = <cycle> }\t{ { 1 }, { 1 } }", shown(cycle, { shared, shared }))
    for i = 1, 20000 do
      deep, wide["k" .. i + 100000] = { deep, deep, deep }, i
    end
    assert.is_true(#shown(deep) < 50000)
    assert.matches("^{\n  k100001 = 1,\n.*k100100 = 100,\n  ... 19,900 more,\n}$", shown(wide))
    assert.matches("98, 99,%s+... 900 more", shown(vn.arange(1000):totable()))
  end)

  it("that is a report is its text, and a freed tensor is no error", function()
    local report, gone = vn.compare({ 1, 2 }, { 1, 3 }), vn.ones {}
    gone:free()
    assert.equal(tostring(report), shown(report))
    assert.matches("freed", shown { gone })
  end)

  it("cannot command the terminal", function()
    assert.equal('\\x1B[2J\\xFF\t{ "\\x1B" }', shown("\27[2J\255", { "\27" }))
  end)
end)
