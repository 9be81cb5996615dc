-- Calls of the ops of vn.nn. calls.lua explains them.
local vn = require "vernier"

local nn = vn.nn

local calls = {
  linear = function(x) return nn.linear(x, x:flip(), x:slice(2, 1, 1):squeeze(2)) end,
  embedding = function(x) return nn.embedding({ { 3, 1 }, { 1, 2 } }, x) end,
  one_hot = function(x) return nn.one_hot(vn.ones_like(x), 2) end,
  rope = function(x) return nn.rope(x, { 0.5, 1 }, { 0.75, 0 }, { interleaved = true }) end,
  scaled_dot_product_attention = function(x)
    return nn.scaled_dot_product_attention(x, x:flip(), x, { true, false, true }, { is_causal = true, scale = 1 / 64 })
  end,
  layer_norm = function(x) return nn.layer_norm(x, { 4 }, x[1], x[2]) end,
  rms_norm = function(x) return nn.rms_norm(x, { 4 }, x[1]) end,
  group_norm = function(x) return nn.group_norm(x, 1, x[1], x[2]) end,
  batch_norm = function(x) return nn.batch_norm(x, x[1], x[2], x[3], nil, { training = true, momentum = 0.5 }) end,
  nll_loss = function(x) return nn.nll_loss(x, { 4, -100, 1 }, { 1, 2, 1, 2 }) end,
  cross_entropy = function(x) return nn.cross_entropy(x, { 4, 2, 1 }, { label_smoothing = 0.25 }) end,
}
for name in ("relu leaky_relu elu gelu silu softplus mish hardsigmoid hardswish"):gmatch "%S+" do
  calls[name] = nn[name]
end

local by_full_name = {}
for name, call in pairs(calls) do
  by_full_name["nn." .. name] = call
end
return by_full_name
