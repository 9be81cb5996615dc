local support = require "support"
local vn = require "vernier"

local raises = support.raises

local function chunk(code)
  return assert(load('local vn = require "vernier"; local x = vn.ones { 2, 3 }; ' .. code))
end

describe("a write into a temporary copy", function()
  for code, op in pairs {
    ["x:take({ 1 }, 1):assign(0)"] = "take", ["x:transpose()[1] = 0"] = "transpose",
    ["x:transpose()[1][2] = 0"] = "transpose", ["x:transpose():slice(1, 1, 2):assign(0)"] = "transpose",
    ["x:astype 'float32'[1] = 0"] = "astype", ["vn.abs(x):assign(0)"] = "abs", ["x:roll(1)[1] = 0"] = "roll",
    ["x:transpose():put(0, 1)"] = "transpose",
    ["vn.concat { x, x }[1] = 0"] = "concat", ["vn.split(x + 1, 2, 1)[1]:assign(0)"] = "add",
  } do
    it("is an error in " .. code, function() raises("value", op .. " gives a copy", chunk(code)) end)
  end

  it("is told from a write into a view, a new tensor, or a copy that something holds", function()
    for _, code in ipairs {
      "x:permute_dims { 2, 1 }[1] = 0; return x", "return vn.ones { 2 }:assign(0)", "return x:copy():assign(0)",
      "return vn.ones_like(x):flip():assign(0)", "local y = x:transpose(); y[1][2] = 0; return y",
      "local row = x:transpose()[1]; row:assign(0); return row",
      "local t = { a = { x + 1 } }; t.a[1]:slice(1, 1, 1):assign(0); return t.a[1]",
      "local y = -x; local function get() return y end; get()[1] = 0; return y",
      "local function f(...) select(2, ...)[1] = 0; return (select(2, ...)) end; return f(1, x + 1)",
      "held = x * 2; held[1] = 0; local y = held; held = nil; return y",
      "local t = setmetatable({}, { __index = { y = x + 1 } }); t.y[1] = 0; return t.y",
      "local y = x + 1; coroutine.wrap(function() y[1] = 0 end)(); return y",
      "x.T[1] = 0; return x", "local y = x + 1; y:put(0, 1); return y",
      "local y = x + 1; assert(pcall(y.assign, y, 0)); return y",
    } do
      assert.is_true(vn.any(chunk(code)():eq(0)), code)
    end
  end)
end)
