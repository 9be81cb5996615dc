-- Calls of the composed ops outside vn.nn. calls.lua explains them.
local vn = require "vernier"

local linalg = vn.linalg

---The first side of a placeholder may be unknown, but some ops must know it.
local function with_known_shape(x) return x:reshape { 3, 4 } end

return {
  asarray = function(x) return x:asarray { copy = true } end,
  empty_like = vn.empty_like,
  meshgrid = function(x) return vn.meshgrid(x[1], x[2]) end,
  broadcast_arrays = function(x) return vn.broadcast_arrays(x[1], x) end,
  moveaxis = function(x) return x:moveaxis(1, -1) end,
  matrix_transpose = vn.matrix_transpose,
  unstack = function(x) return with_known_shape(x):unstack(2) end,
  ["repeat"] = function(x) return vn["repeat"](x, { 2, 0, 1 }, 1) end,
  diff = function(x) return x:diff(2) end,
  nan_to_num = vn.nan_to_num,
  pad = function(x) return x:pad({ { 0, 0 }, { 1, 2 } }, "reflect") end,
  sliding_window_view = function(x) return x:sliding_window_view(3, 2) end,
  put_along_axis = function(x) return x:put_along_axis({ { 1, 4, 1, 2 } }, x:flip()) end,
  scatter_add = function(x) return x:scatter_add(2, { { 1, 4, 1 }, { 2, 2, 2 } }, x) end,

  nonzero = function(x) return with_known_shape(x):nonzero() end,
  count_nonzero = function(x) return x:count_nonzero(1) end,
  masked_select = function(x) return x:masked_select { true, false, true, true } end,
  searchsorted = function(x) return x[1]:sort():searchsorted(x) end,
  interp = function(x) return vn.interp({ 1, 3, 9 }, { 0, 2, 4, 6 }, x[1]) end,
  unique_values = vn.unique_values,
  unique_counts = vn.unique_counts,
  unique_inverse = vn.unique_inverse,
  unique_all = vn.unique_all,
  topk = function(x) return x:topk(2, 1) end,
  cummax = vn.cummax,
  cummin = function(x) return x:cummin(1) end,
  median = function(x) return x:median(2) end,
  quantile = function(x) return x:quantile(0.25, 1) end,
  bincount = function(x) return vn.bincount({ 1, 3, 3, 1 }, x[1]) end,
  histogram = function(x) return x:histogram(2) end,

  quantize = function(x) return x:quantize(0.25, 3) end,
  dequantize = function(x) return vn.dequantize({ 1, 2, 3, 4 }, x[1], 1) end,
  pack = function(x) return x:ne(0):pack(1) end,
  unpack = function(x) return x:ne(0):astype "uint8":unpack(4, "int8") end,

  einsum = function(x) return vn.einsum("ij,kj->ik", x, x) end,
  convolve = function(x) return x[1]:convolve(x[2]) end,
  correlate = function(x) return x[1]:correlate(x[2], "same") end,
  ["fft.hfft"] = vn.fft.hfft,
  ["fft.ihfft"] = vn.fft.ihfft,
  ["fft.dct"] = vn.fft.dct,
  ["fft.idct"] = function(x) return vn.fft.idct(x, 5, 1, { type = 4 }) end,

  ["linalg.matrix_transpose"] = linalg.matrix_transpose,
  ["linalg.matmul"] = function(x) return linalg.matmul(x, x[1]) end,
  ["linalg.vecdot"] = function(x) return linalg.vecdot(x, x[1]) end,
  ["linalg.tensordot"] = function(x) return linalg.tensordot(x, x[1], 1) end,
  ["linalg.diagonal"] = function(x) return x:diagonal(1) end,
  ["linalg.trace"] = linalg.trace,
  ["linalg.outer"] = function(x) return x[1]:outer(x[2]) end,
  ["linalg.cross"] = function(x) return x:cross(x:flip(), 1) end,
  ["linalg.matrix_norm"] = function(x) return x:matrix_norm { ord = "nuc" } end,
  ["linalg.matrix_power"] = function(x) return x:slice(2, 1, 3):matrix_power(3) end,
  ["linalg.matrix_rank"] = linalg.matrix_rank,
  ["linalg.pinv"] = linalg.pinv,
  ["linalg.lstsq"] = function(x) return x:matrix_transpose():lstsq(x[1]:flip()) end,
  ["linalg.vector_norm"] = function(x) return x:vector_norm(2) end,
}
