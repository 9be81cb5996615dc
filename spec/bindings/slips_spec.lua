local support = require "support"
local vn = require "vernier"

local raises = support.raises

local function chunk(code)
  return assert(load('local vn = require "vernier"; local x = vn.ones { 2, 3 }; ' .. code))
end

describe("== on a tensor, given to an op", function()
  for _, code in ipairs {
    "return vn.where(x == 0, 1, x)", "return x * (x ~= 0)", "vn.where(0 == x, 1, x)", "vn.where(x:abs() == 0, 1, x)",
    "local y = x:copy(); vn.where(x == y, 1, x)", "local mask = x == 0\nlocal y = x + 1\nvn.where(mask, 1, y)",
    "vn.reference(function(v) return vn.where(v == 0.5, 1, v) end, x)", "(function() vn.select(x == 1, x, x) end)()",
  } do
    it("is an error in " .. code, function() raises("type", ":eq(y)", chunk(code)) end)
  end

  it("leaves other booleans alone", function()
    for _, code in ipairs {
      "return vn.where(true, x, 0)", "local n = 2; return vn.where(n == 2, x, 0)", "return x * (x.ndim == 2)",
      "return x * (#x == 2)", "return x * (x:item(1, 1) == 1)", "return x * (2 == x.ndim)", "return x * (x ~= nil)",
      "assert(x == x:copy())\nreturn x * true", "return x * true -- x == 0",
      "assert(x == vn.where(true, x, 0) and vn.where(true, x, 0) == x); return x",
    } do
      assert.all_equal(vn.ones { 2, 3 }, chunk(code)())
    end
  end)
end)

describe("a name without its quotes", function()
  for code, advice in pairs {
    ["vn.zeros({ 2 }, float32)"] = '"float32"',
    ["vn.random(1):normal({ 2 }, { dtype = float16 })"] = '"float16"',
    ["for _, dtype in ipairs { int8, int16 } do end"] = '"int8"',
    ["vn.zeros(\n{ 2 },\nfloat32\n)"] = '"float32"',
    ["if x.dtype == float32 then end"] = '"float32"',
    ["vn.allclose(x, x, exact)"] = '"exact"',
    ["vn.zeros({ 2 }, nil, cuda)"] = '"cuda"',
    ["x:sum(1, { keepdims = True })"] = "write true",
    ["vn.tensor { 1, nan }"] = "0/0",
    ["vn.zeros({ 2 }, vn.float32)"] = '"float32"',
  } do
    it("is an error in " .. code, function() raises("value", advice, chunk(code)) end)
  end

  it("is an error in a spec", function()
    raises("value", '"float32"', function() return vn.zeros({ 2 }, float32) end) -- luacheck: ignore 113
  end)

  it("is nil where the script only asks about it", function()
    for _, code in ipairs {
      "if not float32 then return true end", "return (cuda or 1) == 1", "return half == nil", "return not exact",
      "return type(double) == 'nil'", "local name = 'int8'; return _G[name] == nil", "return anything_else == nil",
      "if vn.cumsum then return false end; return true", "local name = 'relu6'; return not vn[name]",
    } do
      assert.is_true(chunk(code)(), code)
    end
  end)
end)

describe("a wrong name of an op", function()
  for code, advice in pairs {
    ["vn.cumsum(x)"] = "vn.cumulative_sum?", ["vn.cat { x, x }"] = "vn.concat?", ["vn.sofmax(x)"] = "vn.softmax?",
    ["vn.matMul(x, x)"] = "vn.matmul?", ["vn.rfft(x)"] = "vn.fft.rfft", ["vn.fft.rftf(x)"] = "vn.fft.rfft",
    ["vn.randn { 2 }"] = "vn.random(seed):normal", ["vn.qwertyuiop(x)"] = "there is no vn.qwertyuiop",
    ["x:unsqueeze(1)"] = "x:expand_dims?", ["x:tolist()"] = "x:totable()", ["return x.shpae"] = "x.shape?",
  } do
    it("gets advice in " .. code, function()
      assert.error_matches(chunk(code), advice, 1, true)
    end)
  end
end)
