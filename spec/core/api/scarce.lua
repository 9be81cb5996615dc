-- Run by scarce.c: fails each allocation of each scenario in turn. Prints a line for each scenario, with
-- its name, the number of runs in which something failed, and "ok" or what went wrong.
-- luacheck: globals starve
local root, build, folder = ...
package.path = ("%s/share/lua/5.4/?.lua;%s/share/lua/5.4/?/init.lua;%s/spec/core/?.lua;"):format(build, build, root)
  .. package.path
package.cpath = build .. "/lib/lua/5.4/?.so;" .. package.cpath
local calls = require "calls"
local core = require "vernier.core"
local vn = require "vernier"

local ALL = math.maxinteger
-- A first failure is answered by a collection and another try: by the glue in C's heap, and by Lua in its own.
local IN_C = { { "c", 1 }, { "c", ALL } }
local IN_BOTH = { { "c", 1 }, { "c", ALL }, { "lua", 2 }, { "lua", ALL } }

local function digest(value)
  if vn.is_tensor(value) then return value.dtype .. table.concat(value.shape, ",") .. value:tobytes() end
  if type(value) ~= "table" or getmetatable(value) then return tostring(value) end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = key .. "=" .. digest(item)
  end
  table.sort(parts)
  return table.concat(parts, " ")
end

local function live_tensors()
  collectgarbage()
  collectgarbage()
  return vn.memory().tensors
end

local real = vn.random(1):uniform(calls.SHAPE, { low = 0.1, high = 0.9 })

---A reference scope or a tape that was left open would spoil every later result.
local function check_usable()
  assert(core.bound(real / 3):max():item() == 0, "a reference scope is still open")
  assert(#core.open_traces == 0, "a trace is still open")
  real:assign(real:copy())
end

local function try_each(f, modes, prepare)
  local expected, runs = digest(f()), 0
  local before = live_tensors()
  for _, mode in ipairs(modes) do
    for first = 1, ALL, mode.step or 1 do
      if prepare then prepare() end
      local refused, ok, result = starve(mode[1], first, mode[2], f)
      local fine = ok and digest(result) == expected or not ok and tostring(result):find "[Mm]emory"
      if not fine then
        error(("with %d failures from allocation %d in %s: %s"):format(
          refused, first, mode[1], ok and "a wrong result" or result), 0)
      end
      if refused == 0 then break end
      runs = runs + 1
    end
  end
  assert(live_tensors() == before, "a tensor has leaked")
  check_usable()
  assert(digest(f()) == expected, "the result is another afterwards")
  return runs
end

local function scenario(name, f, modes, prepare)
  local ok, outcome = pcall(try_each, f, modes or IN_BOTH, prepare)
  io.write(("%s\t%d\t%s\n"):format(name, ok and outcome or 0, ok and "ok" or outcome:gsub("\n", " "))):flush()
end

local operands = { real, real * vn.complex(1, 1), (real * 9):astype "int32" + 1, real:gt(0.5) }
for _, name in ipairs(calls.names) do
  local call, x = calls.by_name[name], nil
  for _, operand in ipairs(operands) do
    if not x and pcall(call, operand) then x = operand end
  end
  scenario("op " .. name, function() return call(x) end)
  scenario("reference " .. name, function() return { vn.reference(call, x) } end, IN_C)
  local function gradient()
    local y, pullback = vn.vjp(call, x)
    return pullback(y)
  end
  if pcall(gradient) then scenario("gradient " .. name, gradient, IN_C) end
end

for _, op in ipairs(vn.ops()) do
  if not calls.by_name[op.name] then
    scenario("op " .. op.name, assert(load("return " .. op.example, op.name, "t", { vn = vn, math = math })))
  end
end

local long, off, many = vn.arange(200) / 7, real + 1e-3, {}
for i = 1, 40 do
  many[i] = real[1]
end
local cube = vn.custom_vjp(function(x) return x * x * x end, function(upstream, _, x) return upstream * 3 * x * x end)

for name, f in pairs {
  ["a literal"] = function() return vn.tensor({ { 1, 2 }, { 3, 4.5 } }, "float32") end,
  ["bytes"] = function() return vn.frombytes("abcd", "uint8", { 4 }) end,
  ["a placeholder"] = function() return tostring(vn.placeholder("float32", { -1, 2 }):sum(1)) end,
  ["complex scalars"] = function() return vn.complex(1, 2) * vn.complex(3, 4) end,
  ["result_type"] = function() return vn.result_type("int8", real, 1) end,
  ["reading"] = function() return { real:totable(), real:tobytes(), real:item(1, 2), real.shape, real.strides } end,
  ["assigning"] = function()
    local x = real:copy()
    x[1] = { 1, 2, 3, 4 }
    x:assign(x:flip())
    return x
  end,
  ["printing"] = function() return tostring(real) end,
  ["printing more than a stream's first buffer"] = (function()
    local x = vn.random(1):normal({ 1000 }, { dtype = "complex128" })
    return function() return tostring(x) end
  end)(),
  ["random"] = function()
    local rng = vn.random(1)
    return { rng:uniform { 3 }, rng:normal { 200 }, rng:integers({ 3 }, { low = 0, high = 9 }), rng:permutation(5) }
  end,
  ["a long list"] = function() return vn.polyval(many, real[2]) + vn.stack(many) end,
  ["a match"] = function() return vn.compare(real, real).ok end,
  ["a mismatch"] = function() return vn.allclose(real, off, { atol = real * 1e-9 }) end,
  ["isclose"] = function() return vn.isclose(real, off) end,
  ["a long sum on the reference"] = function() return { vn.reference(vn.sum, long) } end,
  ["a second derivative"] = function()
    return vn.grad(function(x) return vn.grad(function(t) return t:sin():sum() end)(x):sum() end)(real)
  end,
  ["a custom gradient"] = function() return vn.grad(function(x) return cube(x):sum() end)(real) end,
} do
  scenario(name, f)
end

scenario("a long tape", function()
  return vn.grad(function(x)
    for _ = 1, 18 do x = -x end
    return x:sum()
  end)(real)
end, IN_C)

-- These two make thousands of allocations, all through the paths above, so a sample of them fails.
scenario("a failed gradient check", function()
  local wrong = vn.custom_vjp(vn.sin, function(upstream) return upstream end)
  return vn.gradcheck(wrong, { vn.tensor { 1.0 } }).ok
end, { { "c", 2, step = 211 }, { "lua", 2, step = 499 } })
scenario("a hint", function()
  return tostring(vn.compare(real, off)):match "^[^\n]*"
end, { { "c", 2, step = 13 }, { "lua", 2, step = 29 } })

local length = 16
scenario("a new FFT plan", function()
  length = length + 1
  return vn.fft.fft(vn.ones { length })[1]:real():round():item() == length
end)

scenario("a transform by Bluestein's method", function() return (vn.reference(vn.fft.fft, long, 257)) end, IN_C)

scenario("memory from the pool", function()
  return (vn.ones({ 300, 300 }):transpose():contiguous():matmul(vn.ones { 300, 1 })):sum()
end, IN_C, function()
  collectgarbage()
  assert(not pcall(vn.zeros, { 1 << 45 }) and vn.memory().pooled == 0)
end)

for _, ending in ipairs { "npy", "npz", "safetensors" } do
  local file, value = folder .. "/saved." .. ending, ending == "npy" and real or { a = real, b = long }
  scenario("saving " .. ending, function() return (vn.save(file, value)) end, nil, function()
    assert(digest((vn.load(file))) == digest(value), "the file is damaged")
  end)
  scenario("loading " .. ending, function() return (vn.load(file)) end)
end
