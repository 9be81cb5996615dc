-- Prints a name and a digest for the results of every CPU loop, so that processes can be compared.
local vn = require "vernier"

local here = arg[0]:match "^(.*/)"
local model, support = dofile(here .. "model.lua"), dofile(here .. "../support.lua")

local WORDS = "<" .. ("i8"):rep(16)

local function show(name, ...)
  local digest = 0
  for _, x in ipairs { ... } do
    local bytes = model.bits(x) .. ("\0"):rep(127)
    for at = 1, #bytes - 127, 128 do
      for _, word in ipairs { WORDS:unpack(bytes, at) } do
        digest = (digest ~ word ~ digest >> 29) * 0x9e3779b97f4a7c15
      end
    end
  end
  print(name, digest)
end

local function noise(dtype, seed)
  return vn.frombytes(support.data({ 1003 * support.bytes_of(dtype) }, "uint8", seed):tobytes(), dtype, { 1003 })
end

for _, dtype in ipairs(support.DTYPES) do
  local pairs_of = {
    { model.special_pairs(dtype) },
    { support.data({ 1003 }, dtype, 1), support.data({ 1003 }, dtype, 2) },
    { noise(dtype, 1), noise(dtype, 2) },
  }
  local function show_all(name, f)
    local results = {}
    for i, pair in ipairs(pairs_of) do
      results[i] = f(table.unpack(pair))
    end
    show(name .. " " .. dtype, table.unpack(results))
  end

  for _, op in ipairs(model.elementwise_ops()) do
    if model.accepts(op.name, dtype, op.arity) then
      show_all(op.name, function(x, y)
        return vn[op.name](x, op.arity == 2 and (op.name == "pow" and dtype:find "^int" and y & 63 or y) or nil)
      end)
    end
  end
  for _, target in ipairs(support.DTYPES) do
    show_all(target .. " from", function(x) return x:astype(target) end)
  end
  show_all("where", function(x, y) return vn.where(x:astype "bool", x, y) end)
  show_all("isclose", function(x, y) return vn.isclose(x, y, { rtol = 0.5, ulps = 3 }) end)
  show_all("compare", function(x, y)
    local report = vn.compare(x, y)
    return vn.tensor { report.mismatches, report.max_abs, report.max_rel, report.max_ulps, report.worst[1] }
  end)

  local x = support.data({ 131, 70 }, dtype)
  show("moves " .. dtype, x:transpose(), x:flip():copy(), x:roll(5, 2), x:reshape { -1, 2 }:transpose())
  show("sums " .. dtype, x:sum(), x:sum(1), x:mean(2), x:real():max(1), x:real():min())
  show("orders " .. dtype, x:real():sort(), x:real():reshape { -1 }:argsort(), x:real():argmax(1), x:real():argmin(2))
  if dtype:find "float" then
    show("folds " .. dtype, x:softmax(), x:log_softmax(1), x:logsumexp(), x:var(2))
    local long = noise(dtype, 3)
    show("fused " .. dtype, vn.nn.gelu(x * 4), vn.nn.gelu(x * 4, { approximate = "tanh" }), vn.nn.silu(x * 40),
      long:clip(-0.0, 1), vn.vecdot(x, x:flip()), (1 + x / 9):prod(), (1 + x / 9):prod(1), x:cumulative_sum(2))
    show("gradient " .. dtype, (vn.grad(function(t) return (t * t / t:flip()):sum() end)(x)))
  end
end

local large = vn.arange(1031 * 2039):reshape { 1031, 2039 }
show("streamed", large:transpose():sum(1), (large + 1):sum(1), large:roll(3, 2):sum(1))
local lined = vn.arange(1024 * 2051):reshape { 1024, 2051 }
show("streamed lines", vn.vecdot(lined:transpose(), vn.arange(1024)), vn.vecdot(large:transpose(), vn.arange(1031)))
show("random", vn.random(1):normal { 1003 }, vn.random(1):uniform { 1003 }, vn.linspace(0.1, 0.7, 1003))
for _, dtype in ipairs(support.COMPLEXES) do
  local x = support.data({ 67, 1155 }, dtype)
  local real = x:real():slice(2, 1, 27)
  show("transforms " .. dtype, x:fft2d(), vn.fft.ifft2(x:slice(2, 1, 208)), vn.fft.ifft(x:reshape { -1 }, 36864))
  show("small products " .. dtype, vn.matmul(real:permute_dims { 2, 1 }, real), vn.matmul(real, real[1]))
end
