-- Two small transformer blocks in float32, with sound variants and faulty ones, for the tests of vn.estimate.
local vn = require "vernier"

local transformer = {}

local TOKENS, WIDTH, BLOCKS = 8, 32, 2

---Adds the columns one at a time, from `start` if there is one.
local function chain(terms, start)
  local total = start
  for _, term in ipairs(terms) do
    total = total and total + term or term
  end
  return total
end

local function products(a, b, first, last, step)
  local terms = {}
  for k = first, last, step do
    terms[#terms + 1] = a:slice(2, k, k) * b[k]
  end
  return terms
end

local function row_sums(x) return chain(x:transpose()):expand_dims(2) end

local USUAL = {
  linear = function(x, w, start) return x:matmul(w) + start end,
  sum = function(x) return x:sum(2, { keepdims = true }) end,
  normalise = function(gaps, variance) return gaps / variance:sqrt() end,
  softmax = function(x) return x:softmax(2) end,
  gelu = function(x) return 0.5 * x * (1 + (x * 0.5 ^ 0.5):erf()) end,
  epsilon = 1e-5,
  correction = 0,
}

transformer.SOUND = {
  library = {},
  forwards = { linear = function(x, w, start) return chain(products(x, w, 1, #w, 1)) + start end, sum = row_sums },
  backwards = { linear = function(x, w, start) return chain(products(x, w, #w, 1, -1)) + start end },
  ["bias and residual first"] = { linear = function(x, w, start) return chain(products(x, w, 1, #w, 1), start) end },
  ["two lanes"] = {
    linear = function(x, w, start) return chain(products(x, w, 1, #w, 2)) + chain(products(x, w, 2, #w, 2), start) end,
  },
  reciprocals = {
    normalise = function(gaps, variance) return gaps * variance:rsqrt() end,
    softmax = function(x)
      local weights = ((x - x:max(2, { keepdims = true })) * (1 / math.log(2))):exp2()
      return weights * row_sums(weights):reciprocal()
    end,
    gelu = function(x) return x * (x * -0.5 ^ 0.5):erfc() * 0.5 end,
  },
}

transformer.FAULTY = {
  ["a tanh GELU"] = {
    gelu = function(x) return 0.5 * x * (1 + (0.7978845608028654 * (x + 0.044715 * x * x * x)):tanh()) end,
  },
  ["a wrong epsilon"] = { epsilon = 1e-6 },
  ["an unbiased variance"] = { correction = 1 },
  ["products in half precision"] = {
    linear = function(x, w, start) return x:astype "float16":matmul(w:astype "float16"):astype "float32" + start end,
  },
}

---The network with the weights and the input of a seed.
---@return fun(variant?: table): vernier.Tensor
function transformer.new(seed)
  local rng = vn.random(seed)
  local function normal(shape, std) return rng:normal(shape, { dtype = "float32", std = std }) end
  local function layer(from, to) return { normal({ from, to }, from ^ -0.5), normal({ to }, 0.1) } end
  local input, blocks = normal({ TOKENS, WIDTH }, 0.2), {}
  for i = 1, BLOCKS do
    blocks[i] = { q = layer(WIDTH, WIDTH), k = layer(WIDTH, WIDTH), v = layer(WIDTH, WIDTH), out = layer(WIDTH, WIDTH),
      up = layer(WIDTH, 4 * WIDTH), down = layer(4 * WIDTH, WIDTH) }
  end
  local is_seen = vn.tril(vn.ones({ TOKENS, TOKENS }, "bool"))

  return function(variant)
    local how = setmetatable({}, { __index = function(_, key) return (variant or USUAL)[key] or USUAL[key] end })
    local function linear(x, weights, residual)
      return how.linear(x, weights[1], residual and residual + weights[2] or weights[2])
    end
    local function norm(x)
      local gaps = x - how.sum(x) / WIDTH
      return how.normalise(gaps, how.sum(gaps * gaps) / (WIDTH - how.correction) + how.epsilon)
    end
    local x = input
    for _, block in ipairs(blocks) do
      local h = norm(x)
      local scores = how.linear(linear(h, block.q), linear(h, block.k):transpose(), 0) * WIDTH ^ -0.5
      local weights = how.softmax(vn.where(is_seen, scores, -math.huge))
      x = linear(how.linear(weights, linear(h, block.v), 0), block.out, x)
      x = linear(how.gelu(linear(norm(x), block.up)), block.down, x)
    end
    return x
  end
end

return transformer
