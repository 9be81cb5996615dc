-- The reference of each fused op must admit the usual sound algorithms, and catch the usual faults. The kernels here
-- work in float32 on many rows at once, and add one column at a time as a plain loop would.
local vn = require "vernier"

local nn = vn.nn

local function normal(shape, seed) return vn.random(seed):normal(shape, { dtype = "float32" }) end
local function column(x, j) return x:slice(-1, j, j) end

local function verdict(reference, result)
  local expected, bound = vn.reference(reference)
  assert(vn.all(vn.isfinite(bound)), "the bound is not finite")
  local report = vn.compare(expected, result, { atol = bound })
  return report.verdict, tostring(report)
end

local function admits(reference, result)
  local found, report = verdict(reference, result)
  assert.message(report).equal("pass", found)
end

local function catches(reference, result)
  assert.equal("fail", (verdict(reference, result)))
end

---`start` plus the columns from `first` to `last`, in that order.
local function add_columns(x, start, first, last)
  first, last = first or 1, last or x.shape[x.ndim]
  for j = first, last, first <= last and 1 or -1 do
    start = start + column(x, j)
  end
  return start
end

describe("the reference of an activation", function()
  local x = vn.concat { vn.linspace(-9, 9, 1201, "float32"), vn.tensor({ -95, -89, -30, 1e-20, 30, 95 }, "float32") }
  local function tanh_argument(cubic) return (x + x * x * x * cubic) * math.sqrt(2 / math.pi) end

  it("admits gelu by erf, by erfc, by tanh and by a sigmoid", function()
    admits(function() return nn.gelu(x) end, x * 0.5 * (1 + vn.erf(x / math.sqrt(2))))
    admits(function() return nn.gelu(x) end, x * vn.erfc(x * -math.sqrt(0.5)) * 0.5)
    local function by_tanh() return nn.gelu(x, { approximate = "tanh" }) end
    admits(by_tanh, x * 0.5 * (1 + vn.tanh(tanh_argument(0.044715))))
    admits(by_tanh, x * vn.sigmoid(2 * tanh_argument(0.044715)))
    catches(by_tanh, x * 0.5 * (1 + vn.tanh(tanh_argument(0.0447))))
    catches(function() return nn.gelu(x) end, by_tanh())
  end)

  it("admits the quotient form of silu, the rational form of mish and both of hardsigmoid", function()
    admits(function() return nn.silu(x) end, x / (1 + vn.exp(-x)))
    catches(function() return nn.silu(x) end, x / (1 + vn.exp(-x:clip(-15, 15))))
    local e = vn.exp(x:minimum(20))
    admits(function() return nn.mish(x) end, x * (e * (e + 2) / (e * (e + 2) + 2)))
    admits(function() return nn.hardsigmoid(x) end, (x * (1 / 6) + 0.5):clip(0, 1))
    admits(function() return nn.hardswish(x) end, x * (x + 3):clip(0, 6) / 6)
    catches(function() return nn.hardsigmoid(x) end, (x * 0.1667 + 0.5):clip(0, 1))
  end)

  it("admits softplus with a threshold or without, and catches one that loses the tail", function()
    admits(function() return nn.softplus(x) end, x:maximum(0) + vn.log1p(vn.exp(-x:abs())))
    admits(function() return nn.softplus(x) end, vn.where(x:gt(20), x, vn.log1p(vn.exp(x))))
    catches(function() return nn.softplus(x) end, vn.where(x:gt(20), x, vn.log(1 + vn.exp(x))))
  end)

  it("is accurate in the tails", function()
    for _, case in ipairs { -- the true values are from 60-digit arithmetic
      { nn.gelu, -30.0, -1.472014178144456e-196 },
      { function(t) return nn.gelu(t, { approximate = "tanh" }) end, -12.0, -1.635985449353481e-61 },
      { nn.silu, -700.0, -6.90177358063184e-302 },
      { nn.softplus, -700.0, 9.85967654375977e-305 },
      { nn.mish, -700.0, -6.90177358063184e-302 },
    } do
      local f, at, truth = table.unpack(case)
      assert.all_close(vn.tensor(truth), (vn.reference(f, vn.tensor(at))), { ulps = 2 })
      assert.all_close(vn.tensor(truth), f(vn.tensor(at)), { rtol = 1e-12, atol = 0 })
    end
  end)
end)

describe("the reference of a normalisation", function()
  local N, EPS = 48, 1e-5
  local weight, bias = normal({ N }, 2), normal({ N }, 3)

  local function welford(x)
    local mean, squares = 0, 0
    for j = 1, N do
      local gap = column(x, j) - mean
      mean = mean + gap / j
      squares = squares + gap * (column(x, j) - mean)
    end
    return mean, squares / N
  end

  for _, offset in ipairs { 0, 300 } do
    local x = normal({ 40, N }, 1) + offset
    local function layer_norm() return nn.layer_norm(x, { N }, weight, bias) end
    local function finish(mean, variance) return (x - mean) / vn.sqrt(variance + EPS) * weight + bias end
    local mean = add_columns(x, 0) / N
    local variance = add_columns((x - mean):square(), 0) / N

    it("admits two passes, Welford, rsqrt and a folded gain, around " .. offset, function()
      admits(layer_norm, finish(mean, variance))
      admits(layer_norm, finish(welford(x)))
      local gain = vn.rsqrt(variance + EPS) * weight
      admits(layer_norm, x * gain + (bias - mean * gain))
    end)

    it("catches a dropped term and the unbiased variance, around " .. offset, function()
      catches(layer_norm, finish(add_columns(x, 0, 2) / N, variance))
      catches(layer_norm, finish(mean, add_columns((x - mean):square(), 0, 2) / N))
      catches(layer_norm, finish(mean, variance * (N / (N - 1))))
    end)
  end

  it("catches a variance that cancels, and a misplaced eps", function()
    local x = normal({ 40, N }, 1) + 300
    local mean = add_columns(x, 0) / N
    catches(function() return nn.layer_norm(x, { N }) end,
      (x - mean) * vn.rsqrt(add_columns(x * x, 0) / N - mean * mean + EPS))
    local small = normal({ 40, N }, 1) / 16
    local function rms_norm() return nn.rms_norm(small, { N }, weight, { eps = EPS }) end
    local power = add_columns(small * small, 0, N, 1) / N
    admits(rms_norm, weight * vn.rsqrt(power + EPS) * small)
    catches(rms_norm, weight * small / (vn.sqrt(power) + EPS))
  end)

  it("admits batch_norm as one product and one sum, and group_norm by Welford", function()
    local x, mean, variance = normal({ 40, N }, 1) + 50, normal({ N }, 4) + 50, normal({ N }, 5):square()
    local gain = weight / vn.sqrt(variance + EPS)
    admits(function() return nn.batch_norm(x, mean, variance, weight, bias) end, x * gain + (bias - mean * gain))
    catches(function() return nn.batch_norm(x, mean, variance, weight, bias) end, x * gain - mean * gain)
    mean, variance = welford(x)
    local function group_norm() return nn.group_norm(x, 1, weight, bias) end
    admits(group_norm, (x - mean) * vn.rsqrt(variance + EPS) * weight + bias)
  end)
end)

describe("the reference of attention", function()
  local LENGTH, WIDTH = 24, 16
  local v = normal({ LENGTH, 8 }, 3)

  ---One pass over the keys, with a running maximum and exp2. A fault is one of its steps left out.
  local function online(q, k, fault)
    local scale, rows = math.log(math.exp(1), 2) / math.sqrt(WIDTH), vn.arange(1, LENGTH + 1):expand_dims(2)
    local top, total, sum = vn.full({ LENGTH, 1 }, -math.huge, "float32"), 0, 0
    for j = 1, LENGTH do
      local seen = rows:ge(fault == "mask" and j == LENGTH and j - 1 or j)
      local score = vn.where(seen, add_columns(q * k[j], 0, fault == "term" and 2 or 1) * scale, -math.huge)
      local higher = top:maximum(score)
      local shrink, weight = vn.exp2(top - higher), vn.exp2(score - higher)
      top, total = higher, total * (fault == "stale" and j > LENGTH // 2 and 1 or shrink) + weight
      sum = sum * shrink + weight * v[j]
    end
    return sum * (1 / total)
  end

  for name, draw in pairs {
    ["normal values"] = function(seed) return normal({ LENGTH, WIDTH }, seed) end,
    ["whole numbers, whose scores are exact"] = function(seed) return (normal({ LENGTH, WIDTH }, seed) + 6):rint() end,
  } do
    it("admits online softmax and catches its faults, for " .. name, function()
      local q, k = draw(1), draw(2)
      local function attention() return nn.scaled_dot_product_attention(q, k, v, { is_causal = true }) end
      admits(attention, online(q, k))
      admits(attention, attention())
      catches(attention, online(q, k, "term"))
      catches(attention, online(q, k, "stale"))
      if name == "normal values" then catches(attention, online(q, k, "mask")) end
    end)
  end

  it("leaves open only what a masked value that is not finite can reach", function()
    local _, bound = vn.reference(nn.scaled_dot_product_attention, { { 1.0 } }, { { 1.0 }, { 1.0 } },
      { { 1, 2 }, { 0 / 0, 3 } }, { true, false })
    assert.same({ { false, true } }, bound:isfinite():totable())
  end)
end)

describe("the reference of cross_entropy", function()
  local CLASSES = 30
  local labels = vn.random(2):integers({ 40 }, { low = 1, high = CLASSES })

  for _, offset in ipairs { 0, 1000 } do
    it("admits log-sum-exp and catches a dropped class, around " .. offset, function()
      local x = normal({ 40, CLASSES }, 1) + offset
      local top, own = x:max(2, { keepdims = true }), x:take_along_axis(labels:expand_dims(2))
      local function losses(first) return (vn.log(add_columns(vn.exp(x - top), 0, first)) + top - own):squeeze(2) end
      local function each() return nn.cross_entropy(x, labels, { reduction = "none" }) end
      admits(each, losses(1))
      admits(function() return nn.cross_entropy(x, labels) end, add_columns(losses(1) * (1 / 40), 0):squeeze())
      catches(each, losses(2))
    end)
  end
end)

describe("the reference of a sum of products", function()
  local TAPS = 27
  local x, weight = normal({ 1, 80 }, 1), normal({ 3, 1, TAPS }, 2)
  local products = x:sliding_window_view(TAPS, 2) * weight

  it("admits a bias that is added first or last, and catches a dropped tap", function()
    for _, size in ipairs { 1, 1000 } do
      local bias = normal({ 3 }, 3) * size
      local function conv() return nn.conv1d(x, weight, bias) end
      local function linear() return nn.linear(x[1]:sliding_window_view(TAPS), weight:squeeze(2), bias):transpose() end
      local start = bias:reshape { 3, 1, 1 }
      for _, reference in ipairs { conv, linear } do
        admits(reference, add_columns(products, start):squeeze(3))
        admits(reference, (add_columns(products, 0, TAPS, 1) + start):squeeze(3))
        catches(reference, add_columns(products, start, 2):squeeze(3))
      end
    end
  end)

  it("leaves open whether padding meets an infinite weight", function()
    local _, bound = vn.reference(nn.conv1d, { { 1.0, 2 } }, { { { math.huge, 1 } } }, { padding = 1 })
    assert.same({ { false, true, true } }, bound:isfinite():totable())
  end)

  it("admits every order of an einsum's contractions", function()
    local a, b, c = normal({ 4, 30 }, 1), normal({ 30, 2 }, 2), normal({ 2, 5 }, 3)
    local function chain() return vn.einsum("ij,jk,kl->il", a, b, c) end
    local terms = (a:reshape { 4, 1, 30, 1 } * b * c:transpose():reshape { 5, 1, 2 }):reshape { 4, 5, 60 }
    admits(chain, a:matmul(b:matmul(c)))
    admits(chain, add_columns(terms, 0):squeeze(3))
    catches(chain, add_columns(terms, 0, 2):squeeze(3))
  end)

  it("admits atomic additions in any order", function()
    local terms = vn.concat { normal({ 60 }, 1), vn.tensor({ 4096 }, "float32") }
    local function total() return vn.zeros({ 1 }, "float32"):scatter_add(1, vn.ones({ 61 }, "int64"), terms) end
    admits(total, add_columns(terms, 0, 61, 1))
    catches(total, add_columns(terms, 0, 61, 2))
  end)
end)

describe("the reference of interpolate", function()
  it("admits positions that were computed in float32, and catches a missing half", function()
    local x = normal({ 1, 1, 500 }, 1)
    local function resized() return nn.interpolate(x, 731, { mode = "linear" }) end
    local function kernel(half)
      local position = ((vn.arange(0, 731, 1, "float32") + half) * (500 / 731) - half):maximum(0)
      local low, share = position:astype "int64" + 1, position - position:floor()
      return x:take(low, 3) * (1 - share) + x:take((low + 1):minimum(500), 3) * share
    end
    admits(resized, kernel(0.5))
    catches(resized, kernel(0.499))
  end)
end)
