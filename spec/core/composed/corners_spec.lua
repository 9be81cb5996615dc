-- The composed ops at the corners of their models, and their refusals. scripts/crosscheck has the ordinary cases.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises, nn = model.assert_holds, support.raises, vn.nn
local inf, nan = math.huge, 0 / 0

local function same(expected, actual) assert.all_close(vn.tensor(expected, actual.dtype), actual, { ulps = 4 }) end
local function normal(shape, seed) return vn.random(seed):normal(shape) end

describe("arguments of composed ops", function()
  it("may be named in the options, but not twice", function()
    local x = vn.tensor { { 1, 2 }, { 3, 9 } }
    holds("int64", { 3, 12 }, x:sum { axis = 2 })
    holds("int64", { { 3, 9 } }, (x:topk { k = 1, axis = 1 }))
    raises("type", "axis is given twice", vn.sum, x, 1, { axis = 1 })
    raises("type", "the options are axis, keepdims", vn.sum, x, { dim = 1 })
    raises("type", "an operand must be a tensor", vn.einsum, "i,i", nil, { 1 })
  end)

  it("take an empty table of options where a bias or a stride could stand", function()
    holds("int64", { { 6 } }, nn.conv1d({ { 2 } }, { { { 3 } } }, {}))
    holds("int64", { { 7 } }, nn.conv1d({ { 2 } }, { { { 3 } } }, { 1 }, {}))
  end)

  it("give the array API's constants and answers", function()
    assert.same({ math.pi, math.exp(1), inf, true }, { vn.pi, vn.e, vn.inf, vn.nan ~= vn.nan })
    assert.same({ true, false }, { vn.can_cast("uint8", "int16"), vn.can_cast(vn.zeros {}, "float32") })
    assert.same({ true, false }, { vn.isdtype("bool", { "integral", "bool" }), vn.isdtype("bool", "numeric") })
    raises("value", "'float' is not a dtype or one of the kinds", vn.isdtype, "int8", "float")
  end)
end)

describe("attention", function()
  local attention = nn.scaled_dot_product_attention

  it("gives zeros, and no gradient, for a query that sees no key", function()
    local k, v = vn.tensor { { 1.0 }, { 1.0 } }, vn.tensor { { 2.0 }, { 4.0 } }
    for _, mask in ipairs { { { true, true }, { false, false } }, { { 0, 0 }, { -inf, -inf } } } do
      same({ { 3 }, { 0 } }, attention(k, k, v, mask))
      same({ { 0 }, { 0 } }, vn.grad(function(q) return attention(q, k, v, mask):sum() end)(k))
    end
    same({ { 0 }, { 0 } }, attention(k, vn.zeros { 0, 1 }, vn.zeros { 0, 1 }))
  end)

  it("gives the same in blocks of queries as at once, with shared heads", function()
    local q, k, v = normal({ 4, 700, 2 }, 1), normal({ 2, 600, 2 }, 2), normal({ 2, 600, 1 }, 3)
    local bias, heads = normal({ 700, 600 }, 4), { 1, 1, 2, 2 }
    local scores = q:matmul(k:take(heads, 1):matrix_transpose()) / math.sqrt(2) + bias
    local plain = vn.where(vn.ones({ 700, 600 }, "bool"):tril(), scores, -inf):softmax():matmul(v:take(heads, 1))
    assert.all_close(plain, attention(q, k, v, bias, { is_causal = true, enable_gqa = true }), { atol = 1e-13 })
  end)
end)

describe("convolutions and pools", function()
  it("correlate, with groups, strides, dilation and padding", function()
    local x = { { 1, 2, 3, 4 }, { 10, 20, 30, 40 } }
    same({ { 5, 11 }, { 20, 40 } }, nn.conv1d(x, { { { 1, 2 } }, { { 0, 1 } } }, { 1, 0 },
      { groups = 2, stride = 2, dilation = 2, padding = 1 }))
    same({ { 21, 32, 3 } }, nn.conv1d({ { 1, 2, 3 } }, { { { 1, 10 } } }, { padding = "same" }))
  end)

  it("have conv_transpose as their adjoint", function()
    local x, weight = normal({ 2, 4, 8, 7 }, 1), normal({ 6, 2, 3, 2 }, 2)
    local options = { groups = 2, stride = { 2, 3 }, padding = { 3, 0 }, dilation = { 1, 2 } }
    local y, pullback = vn.vjp(function(t) return nn.conv2d(t, weight, options) end, x)
    options.output_padding = { 1, 1 }
    assert.all_close(pullback(y), nn.conv_transpose2d(y, weight, options), { atol = 1e-12 })
  end)

  it("give the same in blocks as a sample and a row at a time", function()
    local x, weight = normal({ 2, 8, 130, 130 }, 1), normal({ 2, 8, 3, 3 }, 2)
    local whole = nn.conv2d(x, weight, { dilation = 2 })
    for _, row in ipairs { 1, 115, 116, 126 } do
      local part = nn.conv2d(x[2]:slice(2, row, row + 4), weight, { dilation = 2 })
      assert.all_close(part, whole[2]:slice(2, row, row), { atol = 1e-12 })
    end
  end)

  it("do not multiply an infinity by what is not there", function()
    same({ inf, inf, inf, 3 }, vn.convolve({ 1, 2, 3 }, { inf, 1 }))
    same({ { inf, 1, inf, 2 } }, nn.conv_transpose1d({ { 1, 2 } }, { { { inf, 1 } } }, { stride = 2 }))
  end)

  it("count neither the overhang of ceil_mode nor, if told so, the padding", function()
    local x, options = { { 2, 4, 6, 8 } }, { stride = 2, padding = 1, ceil_mode = true }
    same({ { 2, 6, 4 } }, nn.avg_pool1d(x, 3, options))
    options.count_include_pad = false
    same({ { 3, 6, 8 } }, nn.avg_pool1d(x, 3, options))
    same({ { 2, 6 } }, nn.max_pool1d({ { 2, 4, 6 } }, 2, { padding = 1, ceil_mode = true }))
  end)

  it("send the gradient of a tie to its first element", function()
    same({ { 1, 0, 0, 1 } }, vn.grad(function(x) return nn.max_pool1d(x, 2):sum() end)(vn.tensor { { 5.0, 5, 1, 2 } }))
  end)
end)

describe("layers and losses", function()
  it("weigh the labels that count, and give NaN when none does", function()
    local x = { { -1, -2 }, { -3, -inf }, { -5, -6 } }
    same((2 * 3 + 5) / 4, nn.nll_loss(x, { 2, -100, 1 }, { 1, 3 }))
    same({ 0, 0, 5 }, nn.nll_loss(x, { 2, 2, 1 }, { ignore_index = 2, reduction = "none" }))
    same(nan, nn.nll_loss(x, { 2, 2, 2 }, { ignore_index = 2 }))
    local smoothed = nn.cross_entropy({ math.log(3), 0 }, 1, { label_smoothing = 0.5 })
    same(0.75 * math.log(4 / 3) + 0.25 * math.log(4), smoothed)
  end)

  it("give no gradient to the padding row, nor to relu at 0", function()
    local function rows(weight) return nn.embedding({ 1, 2, 2 }, weight, { padding_idx = 1 }):sum() end
    same({ { 0 }, { 2 } }, vn.grad(rows)(vn.ones { 2, 1 }))
    same({ 0, 0, 1 }, vn.grad(function(x) return nn.relu(x):sum() end)(vn.tensor { -1.0, 0, 1 }))
  end)

  it("return the new running statistics, with the unbiased variance", function()
    local options = { training = true, momentum = 0.5, eps = 0 }
    local y, mean, variance = nn.batch_norm({ { 1 }, { 5 } }, { 1 }, { 2 }, options)
    same({ { -1, 1 }, { 2, 5 } }, vn.stack { y:squeeze(), vn.concat { mean, variance } })
  end)

  it("normalise values whose squares overflow or underflow", function()
    for dtype, size in pairs { float32 = 1e25, float64 = 1e200 } do
      local x = vn.tensor({ { size, -size }, { 1 / size, -1 / size }, { 2, -2 } }, dtype)
      same({ { 1, -1 }, { 1, -1 }, { 1, -1 } }, nn.layer_norm(x, 2, { eps = 0 }))
      same({ { 1, -1 }, { 1, -1 }, { 1, -1 } }, nn.rms_norm(x, 2, { eps = 0 }))
    end
  end)

  it("pair halves or neighbours in rope", function()
    local x, cos, sin = { 1, 2, 3, 4, 5 }, { 0, 1 }, { 1, 0 }
    same({ -3, 2, 1, 4, 5 }, nn.rope(x, cos, sin, { rotary_embedding_dim = 4 }))
    same({ -2, 1, 3, 4, 5 }, nn.rope(x, cos, sin, { rotary_embedding_dim = 4, interleaved = true }))
  end)
end)

describe("quantising", function()
  it("rounds halves to even before it adds the zero point, and saturates", function()
    holds("int8", { 3, 5, 5, 127, -128 }, vn.quantize({ 1, 3, 5, inf, -999 }, 2, vn.tensor(3, "int8")))
    same({ 448, -0.5 }, vn.quantize({ 1e5, -1 }, 2, { dtype = "float8_e4m3fn" }):astype "float64")
  end)

  it("takes a scale for each index, for each row, or for each block, of which the last may be short", function()
    local x = vn.full({ 2, 3 }, 12.0)
    holds("uint8", { { 12, 6, 4 }, { 12, 6, 4 } }, vn.quantize(x, { 1, 2, 3 }))
    holds("uint8", { { 12, 12, 12 }, { 6, 6, 6 } }, vn.quantize(x, { { 1 }, { 2 } }))
    local scales, zeros, blocks = { { 1, 2 }, { 3, 4 } }, { { 0, 1 }, { 0, 1 } }, { block_size = 2 }
    holds("uint8", { { 12, 12, 7 }, { 4, 4, 4 } }, vn.quantize(x, scales, zeros, blocks))
    same(x, vn.dequantize(vn.quantize(x, scales, zeros, blocks), scales, zeros, blocks))
  end)

  it("packs signed values and float4 codes, and gets them back", function()
    holds("int32", { -4, 3, -1, 0, 2 }, vn.pack({ -4, 3, -1, 0, 2 }, 3):unpack(3, "int32"))
    same({ 1.5, -6 }, vn.tensor({ 1.5, -6 }, "float4_e2m1fn"):pack(4):unpack(4, "float4_e2m1fn"):astype "float64")
  end)
end)

describe("statistics and sums", function()
  it("neither overflow nor lose an infinity", function()
    same(1.5e308, vn.median { 1.25e308, 1.75e308 })
    same({ 1, inf, inf }, vn.quantile({ 1, inf }, { 0, 0.5, 1 }))
    same({ nan, 2 }, vn.median({ { 1, nan, 3 }, { 3, 1, 2 } }, 2))
    same({ 5e200, 5e-200, 0 }, vn.linalg.vector_norm({ { 3e200, 4e200 }, { 3e-200, 4e-200 }, { 0, 0 } }, 2))
    same({ 0, 0 }, vn.grad(vn.linalg.vector_norm)(vn.zeros { 2 }))
  end)

  it("add large integers exactly, and leave other elements as they are", function()
    holds("int64", { (1 << 62) - 2, 7 }, vn.scatter_add({ 1, 7 }, 1, { 1, 1 }, { 1 << 62, -3 }))
    holds("float64", { 3, -0.0 }, vn.scatter_add({ 1, -0.0 }, 1, { 1 }, 2))
  end)

  it("close the last bin, and leave out NaN", function()
    holds("int64", { 1, 3 }, (vn.histogram({ -1, 0, 1, 1.5, 2, 3, nan }, 2, { range = { 0, 2 } })))
    same({ 4.5, 5, 5.5 }, select(2, vn.histogram({ 5, 5 }, 2)))
  end)

  it("follow the definition of each cosine transform, and invert it", function()
    local x, j = normal({ 5 }, 1), vn.arange(5)
    for kind, row in ipairs { -- the shifts of the input and the output, the half period, and the weights
      { 0, 0, 4, { 1, 2, 2, 2, 1 } }, { 0.5, 0, 5, 2 }, { 0, 0.5, 5, { 1, 2, 2, 2, 2 } }, { 0.5, 0.5, 5, 2 },
    } do
      local matrix = vn.cos(vn.linalg.outer(j + row[2], j + row[1]) * (math.pi / row[3]))
      assert.all_close(matrix:matmul(x * row[4]), vn.fft.dct(x, { type = kind }), { atol = 1e-13 })
      local options = { type = kind, norm = "ortho" }
      assert.all_close(x, vn.fft.idct(vn.fft.dct(x, options), options), { atol = 1e-14 })
      same(x:vector_norm(), vn.fft.dct(x, options):vector_norm())
    end
  end)

  it("contract a chain from its narrow end, whichever that is", function()
    local wide, vector = vn.ones { 1 }:broadcast_to { 1 << 20, 1 }, vn.ones { 1 }:broadcast_to { 1 << 20 }
    assert.equal(2 ^ 20, vn.einsum("ij,kj,k->i", wide, wide, vector):item(7))
    holds("int64", { { 3, 6 }, { 4, 8 } }, vn.einsum("b,A", { 1, 2 }, { 3, 4 }))
  end)
end)

describe("the pseudoinverse", function()
  it("drops singular values below the tolerance, and gives the solution of least norm", function()
    local x = vn.tensor { { 2, 0, 0 }, { 0, 1e-9, 0 } }
    same({ { 0.5, 0 }, { 0, 1e9 }, { 0, 0 } }, x:pinv())
    same({ { 0.5, 0 }, { 0, 0 }, { 0, 0 } }, x:pinv { rtol = 1e-6 })
    holds("int64", { 2, 1 }, vn.stack { x, x }:matrix_rank { rtol = { 1e-12, 1e-6 } })
    same({ 2, 2 }, vn.linalg.lstsq({ { 1, 1 } }, { 4 }))
  end)

  it("has a gradient and a bound where singular values repeat", function()
    same(-vn.ones { 3, 3 }, vn.grad(function(x) return x:pinv():sum() end)(vn.eye(3)))
    assert.is_true(select(2, vn.reference(vn.linalg.pinv, vn.eye(3))):max():item() < 1e-13)
  end)

  it("has no bound where rounding may change the rank, and a wider one for an uncertain matrix", function()
    local function bound(f) return select(2, vn.reference(f)):max():item() end
    assert.equal(inf, bound(function() return vn.linalg.pinv({ { 1, 0 }, { 0, 1e-6 } }, 1e-6) end))
    assert.is_true(bound(function() return ((vn.eye(2) / 3 + 1e6) - 1e6):pinv() end) > 1e-10)
  end)
end)

describe("x:at and x:put", function()
  local function cube() return vn.arange(24):reshape { 2, 3, 4 }:copy() end

  it("make a view of numbers and ranges", function()
    local x = cube()
    holds("int64", { { 23, 21 }, { 19, 17 } }, x:at(2, { -1, 2, -1 }, { 4, 1, -2 }))
    x:at(":", 2):put(-1, 1, { 2, 3 })
    holds("int64", { 4, -1, -1, 7 }, x[1][2])
  end)

  it("keep neighbouring indices in place, and put others first", function()
    local x, pair = cube(), vn.tensor { 2, 1 }
    holds("int64", { { 5, 0 }, { 17, 12 } }, x:at(":", pair, pair))
    holds("int64", { { 13, 17, 21 }, { 0, 4, 8 } }, x:at(pair, ":", pair))
    holds("int64", { 22, 23 }, x:at(x:gt(21)))
    assert.same({ -1, 2, 4 }, vn.placeholder("int8", { -1, 3, 4 }):at(":", pair).shape)
  end)

  it("write through indices and masks, where the last of equal indices wins", function()
    local x = cube()
    x:put({ { 100 }, { 200 }, { 300 } }, vn.tensor { 1, 2, 1 }, { 1, 2 }, vn.tensor { 4, -1, 4 })
    holds("int64", { { 300, 300, 11 }, { 200, 200, 23 } }, x:at(":", ":", 4))
    assert.equal(24 * 23 // 2 - 3 - 7 - 15 - 19, x:put(0, x:ge(200)):sum():item())
  end)

  it("carry gradients", function()
    same({ 2, 0, 1 }, vn.grad(function(x) return x:at(vn.tensor { 1, 3, 1 }):sum() end)(vn.zeros { 3 }))
  end)
end)

describe("a composed op refuses", function()
  local x, image = vn.ones { 2, 3 }, vn.ones { 1, 2, 4, 4 }

  for _, case in ipairs {
    { "value", 'wrong at "1', vn.einsum, "i1", x },
    { "value", "for 2 operands, but got 1", vn.einsum, "ij,j", x },
    { "shape", "gives it 1 letters", vn.einsum, "i", x },
    { "shape", '"j" stands for a side of 3 and for one of 2', vn.einsum, "ij,jk", x, x },
    { "shape", '"i" stands for', vn.einsum, "ii", x },
    { "value", '"k", which no operand has', vn.einsum, "ij->k", x },
    { "value", '"i" twice', vn.einsum, "ij->ii", x },
    { "value", "the result needs it too", vn.einsum, "...j->j", x },
    { "value", "index 0 is out of range", nn.embedding, { 0 }, x },
    { "value", "index 4 is out of range: the last is 3", nn.cross_entropy, x, { 1, 4 } },
    { "value", "index -1 is out of range", vn.bincount, { -1 } },
    { "value", "4 is out of range", vn.scatter_add, x, 2, { { 4 } }, 1 },
    { "value", "4 is out of range", vn.put_along_axis, x, { { 4 } }, 1 },
    { "value", "4 is out of range", x.at, x, 1, vn.tensor { 4 } },
    { "value", "3 is out of range", x.put, x, 0, 3 },
    { "value", "a range is {first, last, step?}", x.at, x, { 1 } },
    { "shape", "too many indices for shape [2, 3]", x.at, x, 1, 1, 1 },
    { "shape", "a mask of shape [3] does not match the sides [2]", x.at, x, x[1]:gt(0) },
    { "value", "k is 4, but the axis has 3", vn.topk, x, 4 },
    { "value", "16 does not fit 4 bits", vn.pack, { 16 }, 4 },
    { "value", "xp must be in rising order", vn.interp, 0, { 2, 1 }, { 1, 1 } },
    { "value", "q must be from 0 to 1, not 50", vn.quantile, x, 50 },
    { "value", "the range must be finite", vn.histogram, { nan } },
    { "value", "a width of -1 is negative", vn.pad, x, -1 },
    { "value", '"mean" or "median", not "mirror"', vn.pad, x, 1, "mirror" },
    { "shape", "scale must have shape [2, 2], not [2, 3]", vn.quantize, x, x, { block_size = 2 } },
    { "shape", "takes 3 channels", nn.conv2d, image, vn.ones { 1, 3, 1, 1 } },
    { "shape", "spans 5 does not fit a side of 4", nn.conv2d, image, vn.ones { 1, 2, 3, 3 }, { dilation = 2 } },
    { "value", "stride must be from 1", nn.max_pool2d, image, 2, 0 },
    { "value", "output_padding must be less", nn.conv_transpose1d, x, vn.ones { 2, 1, 1 }, { output_padding = 1 } },
    { "shape", "does not end in normalized_shape", nn.layer_norm, x, { 2 } },
    { "shape", "2 channels do not divide into 3 groups", nn.group_norm, image, 3 },
    { "shape", "set enable_gqa", nn.scaled_dot_product_attention, vn.ones { 4, 1, 4 }, image[1], image[1] },
    { "value", "either size or scale_factor", nn.interpolate, image },
  } do
    it(case[2], function() raises(table.unpack(case)) end)
  end
end)
