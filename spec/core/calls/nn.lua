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
  interpolate = function(x) return nn.interpolate(x:expand_dims(1), 3, { mode = "linear" }) end,
  nll_loss = function(x) return nn.nll_loss(x, { 4, -100, 1 }, { 1, 2, 1, 2 }) end,
  cross_entropy = function(x) return nn.cross_entropy(x, { 4, 2, 1 }, { label_smoothing = 0.25 }) end,
}
for name in ("relu leaky_relu elu gelu silu softplus mish hardsigmoid hardswish"):gmatch "%S+" do
  calls[name] = nn[name]
end

for rank, window in ipairs { { 2 }, { 2, 2 }, { 1, 2, 2 } } do
  local function image(x) return x:reshape(({ { 3, 4 }, { 1, 3, 4 }, { 1, 1, 3, 4 } })[rank]) end
  local function kernel(x, channels)
    return x:reshape { 12 }:slice(1, 1, rank == 1 and 6 or 4):reshape { channels[1], channels[2], table.unpack(window) }
  end
  local channels = rank == 1 and 3 or 1
  calls[("conv%dd"):format(rank)] = function(x)
    return nn[("conv%dd"):format(rank)](image(x), kernel(x, { 1, channels }), { padding = 1, stride = 2 })
  end
  calls[("conv_transpose%dd"):format(rank)] = function(x)
    return nn[("conv_transpose%dd"):format(rank)](image(x), kernel(x, { channels, 1 }), { dilation = 2 })
  end
  for _, pool in ipairs { "max_pool%dd", "avg_pool%dd" } do
    calls[pool:format(rank)] = function(x) return nn[pool:format(rank)](image(x), window, { ceil_mode = true }) end
  end
end

local by_full_name = {}
for name, call in pairs(calls) do
  by_full_name["nn." .. name] = call
end
return by_full_name
