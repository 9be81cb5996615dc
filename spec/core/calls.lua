-- One call of each op that takes a tensor, as a function of one tensor of shape SHAPE. Each file in calls/
-- returns more of them by name.
local lfs = require "lfs"
local model = require "model"
local vn = require "vernier"

local calls = {
  full_like = function(x) return x:full_like(1) end,
  astype = function(x) return x:astype "complex64" end,
  bitcast = function(x) return x:bitcast "uint8" end,
  to = function(x) return x:to "cpu" end,
  permute_dims = function(x) return x:permute_dims { -1, 1 } end,
  broadcast_to = function(x) return x:sum(1):broadcast_to { 5, 2, 4 } end,
  squeeze = function(x) return x:slice(1, 1, 1):squeeze(1) end,
  expand_dims = function(x) return x:expand_dims(2) end,
  reshape = function(x) return x:reshape { 2, -1 } end,
  index = function(x) return x[2] end,
  slice = function(x) return x:slice(2, -1, 2, -2) end,
  split = function(x) return x:split({ 1, 3 }, 2)[2] end,
  where = function(x) return vn.where(x:ne(x:flip()), x, x:sum(1):astype(x.dtype)) end,
  select = function(x) return vn.select({ true, false, true }, x, x:flip()) end,
  roll = function(x) return x:roll({ 1, -1 }, { 1, 2 }) end,
  accumulate_n = function(x) return vn.accumulate_n { x, x:flip(), x } end,
  polyval = function(x) return vn.polyval({ x[1], x:flip(), x[2] }, x) end,
  matmul = function(x) return x:matmul(x:transpose()) end,
  vecdot = function(x) return x:vecdot(x:flip()[1]) end,
  clip = function(x) return x:clip(x:flip()[1], x:flip()[2]) end,
  concat = function(x) return vn.concat({ x, x:slice(2, 2, 3), x:flip() }, 2) end,
  stack = function(x) return vn.stack({ x, x:flip() }, 2) end,
  tile = function(x) return x:tile { 2, 1, 3 } end,
  tril = function(x) return x:tril(1) end,
  triu = function(x) return x:triu(-1) end,
  tensordot = function(x) return x:tensordot(x:flip(), { { 1 }, { -2 } }) end,
  sort = function(x) return x:sort(1, { descending = true }) end,
  ["fft.fftshift"] = vn.fft.fftshift,
  ["fft.ifftshift"] = function(x) return vn.fft.ifftshift(x, 1) end,
  take = function(x) return x:take({ { 4, -1 }, { 1, 2 } }, 2) end,
  take_along_axis = function(x) return x:take_along_axis({ { 1, 3, 3, 2 }, { 1, 1, -1, 2 } }, 1) end,
}
for name in ("fft ifft rfft irfft"):gmatch "%S+" do
  calls["fft." .. name] = function(x) return vn.fft[name](x, 5, 1, { norm = "ortho" }) end
  calls["fft." .. name .. "2"] = vn.fft[name .. "2"]
  calls["fft." .. name .. "n"] = function(x) return vn.fft[name .. "n"](x, { 3, 4 }, { 2, 1 }) end
end
for name in ("zeros_like ones_like copy contiguous stop_gradient flip transpose fft2d ifft2d"):gmatch "%S+" do
  calls[name] = vn[name]
end
local ALONG_AN_AXIS = [[sum prod mean min max all any var std argmin argmax argsort cumulative_sum cumulative_prod
  logsumexp softmax log_softmax]]
for name in ALONG_AN_AXIS:gmatch "%S+" do
  calls[name] = function(x) return vn[name](x, -1) end
end
for _, op in ipairs(model.elementwise_ops()) do
  calls[op.name] = op.arity == 1 and vn[op.name] or function(x) return vn[op.name](x, x:flip()[1]) end
end

for file in lfs.dir(debug.getinfo(1, "S").source:match "^@(.*)%.lua$") do
  local module = file:match "^(.*)%.lua$"
  for name, call in pairs(module and require("calls." .. module) or {}) do
    calls[name] = function(x) return (call(x)) end
  end
end

local names = {}
for name in pairs(calls) do
  names[#names + 1] = name
end
table.sort(names)

return { SHAPE = { 3, 4 }, by_name = calls, names = names }
