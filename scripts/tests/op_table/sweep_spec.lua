-- The sweep of the op table is worth something only if a faulty op fails it.
local sweep = require "op_table.sweep"
local vn = require "vernier"

local EFFORT = { cases = 30, sizes = { { 1, 12 } } }

local function row(name)
  for _, op in ipairs(vn.ops()) do
    if op.name == name then return op end
  end
end

local function assert_fails(text, run, op, stand_in)
  local ok, message = pcall(run, op, "cpu", EFFORT, stand_in)
  assert.is_false(ok)
  assert.matches(text, message, 1, true)
end

-- A placeholder is the one tensor that does not give up its bytes.
local function has_data(x)
  return (pcall(x.tobytes, x))
end

describe("the sweep of the op table", function()
  it("fails an op that loses the sign of zero", function()
    assert_fails("against the reference", sweep.values, row "negative", function(x)
      return vn.zeros_like(-x) - x
    end)
  end)

  it("fails an op that is only as precise as float32", function()
    assert_fails("in float64", sweep.values, row "sqrt", function(x)
      return x.dtype == "float64" and x:sqrt():astype("float32"):astype "float64" or x:sqrt()
    end)
  end)

  it("fails an op that refuses a dtype which the reference takes, or the other way round", function()
    assert_fails("the reference says: no error", sweep.values, row "abs", function(x) return vn.abs(-x) end)
    assert_fails("the op says: no error", sweep.values, row "negative", function(x)
      return x.dtype == "bool" and x or -x
    end)
  end)

  it("fails an op that changes its operand", function()
    assert_fails("an operand was changed", sweep.values, row "square", function(x)
      local result = x:square()
      pcall(x.assign, x, 0)
      return result
    end)
  end)

  it("fails an op whose placeholder has another shape", function()
    assert_fails("placeholders give", sweep.values, row "copy", function(x)
      return has_data(x) and x:copy() or x:transpose()
    end)
  end)

  it("fails a wrong gradient", function()
    assert_fails("gradcheck failed", sweep.gradients, row "exp", vn.custom_vjp(vn.exp, function(upstream, output)
      return upstream * output -- lacks the conjugate
    end))
  end)

  it("fails when no gradient could be judged", function()
    assert_fails("cases were judged", sweep.gradients, row "exp", function(x) return x * math.huge end)
  end)

  it("fails an op whose arguments it cannot draw", function()
    local op = { name = "novel", family = "moving", parameters = { { name = "x", type = "tensor" } } }
    assert_fails("cannot draw arguments for novel(tensor)", sweep.values, op)
  end)
end)
