-- The CPU's fast paths, at sizes on both sides of their tiles, chunks and thresholds.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local identical = model.assert_identical

local ONE_OF_EACH_SIZE = { "uint8", "float16", "float32", "int64", "complex128" }
local SIDES = { 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 129, 255, 257, 511, 513, 1023, 1025, 2049,
  4097, 33000 }
local STREAMED_BYTES = 16 << 20

local function pick(list)
  return list[math.random(#list)]
end

local function random_shape(rank, most)
  local shape, size = {}, 1
  while #shape < rank do
    local side = SIDES[math.random(math.random(#SIDES))]
    side = math.random(3) == 1 and pick(SIDES) or side
    if size * side <= most then
      table.insert(shape, math.random(#shape + 1), side)
      size = size * side
    end
  end
  return shape
end

local function random_tensor(shape, dtype)
  return support.in_layout(support.data(shape, dtype, math.random(1000)), pick(support.LAYOUTS))
end

---Checks `f` against the reference, and that 1 and 3 threads give the same bits.
local function check(label, policy, f, x, ...)
  label = ("%s of %s [%s], strides [%s]"):format(label, x.dtype, table.concat(x.shape, ", "),
    table.concat(x.strides, ", "))
  local expected, actual = vn.reference(f, x, ...), model.with_threads(3, f, x, ...)
  if policy then assert.message(label).all_close(expected, actual, policy) else identical(expected, actual, label) end
  identical(actual, model.with_threads(1, f, x, ...), label .. ", one thread")
end

before_each(function() math.randomseed(20) end)

describe("float32's own kernels", function()
  local function spread(seed, reach)
    local rng = vn.random(seed)
    return vn.ldexp(rng:normal { 20000 }, rng:integers({ 20000 }, { low = -reach, high = reach })):astype "float32"
  end
  local function in_double(f, x, y) return f(x:astype "float64", y:astype "float64"):astype "float32" end

  it("give exact remainders, on both sides of the largest quotient that they take", function()
    for _, scale in ipairs { 1, 2 ^ -125, 2 ^ 100 } do
      local y = spread(2, 20) * scale
      for _, x in ipairs { spread(1, 20) * scale, y * spread(3, 12):round() } do
        identical(in_double(vn.fmod, x, y), vn.fmod(x, y))
        identical(in_double(vn.remainder, x, y), x % y)
      end
    end
  end)

  it("keep logaddexp and a complex magnitude within a ULP", function()
    local x, y = spread(1, 8), spread(2, 8)
    assert.all_close(in_double(vn.logaddexp, x, y), vn.logaddexp(x, y), { ulps = 1 })
    assert.all_close(in_double(vn.logaddexp, x, x * 0), vn.logaddexp(x, 0), { ulps = 1 })
    x, y = spread(1, 120), spread(2, 120)
    assert.all_close(in_double(vn.hypot, x, y), (x + y * vn.complex(0, 1)):abs(), { ulps = 1 })
  end)

  it("square for an exponent of 2, whether that is one number or many", function()
    for _, x in ipairs { spread(1, 100), vn.random(1):normal { 20000 } } do
      identical(x * x, x ^ 2)
      identical(x * x, x ^ vn.full(x.shape, 2, x.dtype))
    end
  end)
end)

describe("moves", function()
  it("follow their definition, in plain Lua", function()
    for _ = 1, 60 do
      local x = random_tensor(random_shape(math.random(4), 300), pick(support.DTYPES))
      local shape, perm = x.shape, vn.random(math.random(99)):permutation(x.ndim):totable()
      local moved, from = x:transpose(perm), {}
      identical(model.build(moved.shape, x.dtype, function(at)
        for axis, source in ipairs(perm) do
          from[source] = at[axis]
        end
        return x:item(table.unpack(from))
      end), moved)
      local axis, shift = math.random(x.ndim), math.random(-400, 400)
      identical(model.build(shape, x.dtype, function(at)
        table.move(at, 1, #at, 1, from)
        from[axis] = (at[axis] - 1 - shift) % shape[axis] + 1
        return x:item(table.unpack(from))
      end), x:roll(shift, axis))
    end
  end)

  for _, dtype in ipairs(ONE_OF_EACH_SIZE) do
    it("transpose, roll and assign " .. dtype .. " across tiles", function()
      for case = 1, 50 do
        local x = random_tensor(random_shape(math.random(5), case % 5 == 0 and 600000 or 40000), dtype)
        local perm = vn.random(case):permutation(x.ndim):totable()
        check("transpose " .. table.concat(perm), nil, vn.transpose, x, perm, { conjugate = case % 2 == 0 })
        local shifts = { math.random(-5000, 5000), math.random(-2, 2), math.random(0) }
        check("roll", nil, vn.roll, x, shifts, case % 7 > 0 and { pick(perm), pick(perm), -pick(perm) } or nil)
        local into = random_tensor(x.shape, dtype)
        into:assign(x)
        identical(vn.reference(vn.copy, x), vn.reference(vn.copy, into), "assign")
      end
    end)

    it("stream large " .. dtype .. " results as they write small ones", function()
      local count = STREAMED_BYTES // support.bytes_of(dtype)
      local rows = 1031
      local whole <close> = vn.frombytes(support.data({ (STREAMED_BYTES + 20000) // 8 }, "int64"):tobytes(), "uint8",
        { STREAMED_BYTES + 20000 }):bitcast(dtype)
      local x <close> = whole:slice(1, 2, 1 + (count // rows + 1) * rows):reshape { rows, -1 }
      local tall <close> = whole:slice(1, 1, (count // 3 + 1) * 3):reshape { -1, 3 }
      local slabs = count // 93 + 1
      local deep <close> = whole:slice(1, 1, slabs * 93):reshape { slabs, 31, 3 }
      local flat <close> = deep:reshape { 3, 31, slabs }
      -- Each entry is a result, its source, and the same op for a quarter of that, which is too small to stream.
      for name, pair in pairs {
        copy = { x:copy(), x },
        gaps = { x:flip(1):copy(), x:flip(1) },
        assign = { support.in_layout(x, "offset"), x },
        flip = { x:flip():copy(), x:flip() },
        transpose = { x:transpose(), x:permute_dims { 2, 1 } },
        narrow = { tall:transpose(), tall:permute_dims { 2, 1 } },
        swapped = { deep:transpose { 1, 3, 2 }, deep:permute_dims { 1, 3, 2 } },
        joined_rows = { deep:transpose(), deep:permute_dims { 3, 2, 1 } },
        joined_columns = { flat:transpose(), flat:permute_dims { 3, 2, 1 } },
        roll = { x:roll(77, 2), x, function(part) return part:roll(77, 2) end },
        add = { x + x[1], x, function(part) return part + x[1] end },
        across = { -x:permute_dims { 2, 1 }, x:permute_dims { 2, 1 }, vn.negative },
        where = { vn.where(x[1]:eq(x[1]:flip()), 1, x), x,
          function(part) return vn.where(x[1]:eq(x[1]:flip()), 1, part) end },
      } do
        local result <close>, source, small = pair[1], pair[2], pair[3] or vn.copy
        local step = #source // 4 + 1
        for first = 1, #source, step do
          identical(small(source:slice(1, first, first + step - 1)), result:slice(1, first, first + step - 1), name)
        end
      end
    end)
  end
end)

describe("elementwise loops", function()
  it("broadcast and cast across chunks and threads", function()
    for case = 1, 150 do
      local shape = random_shape(math.random(4), case % 10 == 0 and 200000 or 12000)
      local function operand()
        local own = {}
        for axis = math.random(3) == 1 and math.random(#shape + 1) or 1, #shape do
          own[#own + 1] = math.random(4) == 1 and 1 or shape[axis]
        end
        return random_tensor(own, pick { "uint8", "int16", "float16", "float32", "float32", "float64", "complex64" })
      end
      check("subtract", nil, vn.subtract, operand(), operand())
      check("not_equal", nil, vn.not_equal, operand(), operand())
      check("where", nil, vn.where, operand():real():gt(0.5), operand(), operand())
    end
  end)

  it("take every pair of layouts", function()
    for _, dtype in ipairs(ONE_OF_EACH_SIZE) do
      for _, x in support.layouts(support.data({ 70, 131 }, dtype, 1)) do
        for layout, y in support.layouts(support.data({ 70, 131 }, dtype, 2)) do
          check("subtract " .. layout, nil, vn.subtract, x, y)
          check("where " .. layout, nil, vn.where, support.data(x.shape, "bool"), x, y)
        end
      end
    end
  end)
end)

describe("reductions", function()
  for _, dtype in ipairs { "bool", "int8", "uint64", "bfloat16", "float32", "float64", "complex64" } do
    it("of " .. dtype .. " match the reference, in any layout and on any threads", function()
      for case = 1, 40 do
        local shape, axes = random_shape(math.random(4), case % 8 == 0 and 300000 or 20000), {}
        for axis = 1, #shape do
          if math.random(2) == 1 then axes[#axes + 1] = axis end
        end
        local x, options = random_tensor(shape, dtype), { keepdims = case % 2 == 0 }
        local name = pick(model.PART[dtype] and { "sum", "mean" } or { "sum", "mean", "min", "max", "all", "any" })
        local rounds = name == "mean" or name == "sum" and not dtype:find "int" and dtype ~= "bool"
        local policy = rounds and function(result)
          local eps = vn.finfo(result).eps
          local scale = vn[name](x:astype "complex128":abs(), axes, options)
          return { rtol = eps, atol = scale * 4 * math.min(eps, 2 ^ -23) }
        end
        check(name .. " over " .. table.concat(axes), policy, vn[name], x, axes, options)
        for layout, view in support.layouts(x) do
          identical(vn[name](x, axes, options), vn[name](view, axes, options), layout)
        end
      end
    end)
  end

  it("count each term once, wherever it lies", function()
    for _, count in ipairs { 63, 64, 1023, 1024, 1025, 3073, 65537, 200001 } do
      for _, at in ipairs { 1, count // 2, count - 1, count } do
        local x = vn.zeros({ count, 2 }, "float32")
        x[at][2] = -3
        assert.same({ -3, { 0, -3 }, { 0, -3 }, { false, true } },
          { x:sum():item(), x:sum(1):totable(), x:min(1):totable(), x:any(1):totable() })
        x[at][2] = 0 / 0
        assert.same({ false, true }, x:max(1):isnan():totable())
      end
    end
  end)

  it("give a consecutive line the bits of a strided one", function()
    local function spaced(x) return vn.stack({ x, x }, 2):slice(2, 1, 1):reshape { -1 } end
    for _, count in ipairs { 1, 17, 32, 33, 65, 1023, 1024, 1025, 1057, 2049, 3000, 70001 } do
      for _, dtype in ipairs { "float32", "float64", "complex64", "complex128" } do
        local x, y = support.data({ count }, dtype, 1), support.data({ count }, dtype, 2)
        local apart, label = spaced(x), count .. " of " .. dtype
        assert.is_true(count == 1 or apart.strides[1] == 2)
        identical(apart:sum(), x:sum(), label)
        identical(vn.linalg.vector_norm(apart), vn.linalg.vector_norm(x), label)
        identical(vn.vecdot(apart, y), vn.vecdot(x, y), label)
      end
      local zeros, ones = vn.full({ count }, -0.0, "float32"), vn.ones({ count }, "float32")
      identical(vn.vecdot(spaced(zeros), ones), vn.vecdot(zeros, ones), count .. " negative zeros")
      assert.equal(count * (count + 1) // 2, vn.ones({ count }, "int32"):cumulative_sum():sum():item())
    end
  end)

  it("give a column the bits that it has alone", function()
    for _, rows in ipairs { 5000, 32767, 32768, 70001 } do
      local x = support.data({ rows, 40 }, "float64")
      local sums, products = x:sum(1), (1 + x / 99):prod(1)
      for column = 1, 40, 13 do
        local alone = x:slice(2, column, column):copy()
        identical(alone:sum(), sums[column])
        identical((1 + alone / 99):prod(), products[column])
      end
    end
  end)

  it("take every term of a panel once, in any layout", function()
    for _, count in ipairs { 32768, 3 * 32768 + 1029 } do
      for _, dtype in ipairs { "float64", "complex128" } do
        local squares = (vn.arange(1, count + 1) ^ 2):astype(dtype)
        local total = vn.tensor(count * (count + 1) * (2 * count + 1) // 6):astype(dtype)
        for layout, view in support.layouts(squares) do
          identical(total, view:sum(), layout)
        end
      end
    end
  end)

  it("multiply segments side by side as they do one at a time", function()
    for _, dtype in ipairs { "float32", "float64" } do
      local x = 1 + support.data({ 2, 70 * 65536 + 77 }, dtype) / 999
      identical(support.in_layout(x, "flipped"):prod(2), x:prod(2), dtype)
      identical(x:prod(2), model.with_threads(1, vn.prod, x, 2), dtype)
    end
  end)

  it("keep their accuracy along every axis", function()
    for _, dtype in ipairs { "bfloat16", "float32", "float64" } do
      local x = vn.full({ 500001, 2 }, 0.1, dtype)
      local expected = vn.full({ 2 }, 500001 * x:item(1, 1), dtype)
      assert.all_close(expected, x:sum(1), { ulps = 2 })
      assert.all_close(expected, x:transpose():sum(2), { ulps = 2 })
    end
    model.assert_holds("float16", 60000, vn.full({ 5000 }, 60000, "float16"):mean())
  end)
end)

describe("matmul", function()
  for _, dtype in ipairs(support.DTYPES) do
    it("is exact on small whole " .. dtype .. " values, batched and in any layout", function()
      local function operand(shape)
        local function part() return vn.random(math.random(999)):integers(shape, { low = -1, high = 2 }) end
        local x = model.PART[dtype] and vn.complex(part(), part()) or part()
        return support.in_layout(x:astype(dtype), pick(support.LAYOUTS))
      end
      for case = 1, 24 do
        local m, k, n = table.unpack(random_shape(3, case % 8 == 0 and 600000 or 8000))
        local a, b = table.unpack(pick {
          { { m, k }, { k, n } }, { { k }, { k, n } }, { { m, k }, { k } }, { { k }, { k } }, { { k }, { 2, k, n } },
          { { 2, m, k }, { k, n } }, { { 2, 1, m, k }, { 3, k, n } },
        })
        local x, y = operand(a), operand(b)
        check("matmul", "exact", vn.matmul, case % 6 == 0 and x:slice(-1, 1, 1):broadcast_to(a) or x, y)
      end
    end)
  end

  it("multiplies rows by columns, wraps integers and propagates NaN", function()
    model.assert_holds("int64", { { 19, 22 }, { 43, 50 } }, vn.matmul({ { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } }))
    model.assert_holds("int8", 44, vn.tensor({ 100, 100 }, "int8"):matmul { 1, 2 })
    model.assert_holds("bool", { { true, true } }, vn.matmul({ { 0.0 } }, { { 1 / 0, 0 / 0 } }):isnan())
    support.raises("shape", "[2, 3] by [2, 3]", vn.matmul, vn.zeros { 2, 3 }, vn.zeros { 2, 3 })
  end)
end)

describe("fft2d and ifft2d", function()
  for _, dtype in ipairs { "complex64", "complex128", "float32", "int8" } do
    it("match the reference on " .. dtype, function()
      for _, shape in ipairs { { 1, 1 }, { 1, 7 }, { 5, 1 }, { 3, 33 }, { 33, 3 }, { 64, 65 }, { 97, 130 },
        { 2, 8209 }, { 4100, 9 } } do
        local x = random_tensor(shape, dtype)
        for _, name in ipairs { "fft2d", "ifft2d" } do
          local norm = math.sqrt(x:astype "complex128":abs():square():sum():item()) / (name == "fft2d" and 1 or x.size)
          check(name, function(result) return { atol = 16 * vn.finfo(result).eps * norm } end, vn[name], x)
        end
      end
    end)
  end

  it("stay right after more sizes than plans are kept for", function()
    for _, side in ipairs(support.join(vn.arange(1, 300):totable(), { 1, 2, 3 })) do
      local impulse = vn.eye(1, side, "complex64")
      assert.all_close(vn.ones_like(impulse), impulse:fft2d())
    end
  end)
end)
