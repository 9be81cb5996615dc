-- Operands and destinations whose axes lie in another order in memory, at sides around the tiles that serve them.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local identical = model.assert_identical

local DTYPES = { "bool", "uint8", "int16", "float16", "float32", "int64", "float64", "complex64", "complex128" }
-- An elementwise tile has 256 columns, and is 256 bytes deep.
local COLUMNS = { 15, 16, 17, 255, 256, 257, 513 }
local DEPTHS = { 15, 16, 17, 31, 33, 64, 65, 127, 129, 256, 257 }

local function pick(list)
  return list[math.random(#list)]
end

---The values of `x`, consecutive in memory along `axis`, with the other axes in any order.
local function across(x, axis)
  local order, back = {}, {}
  for other = 1, x.ndim do
    if other ~= axis then table.insert(order, math.random(#order + 1), other) end
  end
  order[x.ndim] = axis
  for place, source in ipairs(order) do
    back[source] = place
  end
  return x:transpose(order):permute_dims(back)
end

local function describe_operands(operands)
  local notes = {}
  for i, x in ipairs(operands) do
    notes[i] = ("%s [%s] by [%s]"):format(x.dtype, table.concat(x.shape, ", "), table.concat(x.strides, ", "))
  end
  return table.concat(notes, " and ")
end

---Checks ops of one, two and three operands, of which operand i lies along axes[i], against dense ones.
local function check(shape, axes)
  local dense, turned = {}, {}
  for i, axis in ipairs(axes) do
    dense[i] = support.data(shape, i == 3 and pick { "bool", "uint8", "float32" } or pick(DTYPES), i)
    if i == 3 and dense[i].dtype ~= "bool" then dense[i] = dense[i] * support.data(shape, "bool") end
    turned[i] = across(dense[i], axis)
  end
  local dtype = pick(DTYPES)
  for _, case in ipairs {
    { "astype", function(x) return x:astype(dtype) end },
    { "isfinite", function(x) return vn.isfinite(x) end },
    { "add", function(x, y) return x + y end },
    { "where", function(x, y, condition) return vn.where(condition, x, y) end },
  } do
    local name, f = table.unpack(case)
    identical(f(table.unpack(dense)), model.with_threads(math.random(3), f, table.unpack(turned)),
      name .. " of " .. describe_operands(turned))
  end
end

before_each(function() math.randomseed(12) end)

describe("elementwise ops on transposed operands of mixed dtypes", function()
  for rank = 2, 4 do
    it("cross the edges of tiles at rank " .. rank, function()
      for case = 1, 45 do
        local shape, deep = { table.unpack({ 2, 3, 2 }, 1, rank - 1) }, math.random(rank - 1)
        shape[deep], shape[rank] = pick(DEPTHS), pick(COLUMNS)
        local axes = { rank, rank, rank }
        for turned = 0, case % 3 do
          axes[(case // 3 + turned) % 3 + 1] = deep
        end
        check(shape, axes)
      end
    end)
  end

  it("keep apart operands that lie along different axes, even of one length", function()
    for _, shape in ipairs { { 17, 17, 70 }, { 20, 33, 257 }, { 33, 33, 33 }, { 9, 9, 9, 65 }, { 16, 2, 16, 130 } } do
      for first = 1, #shape - 1 do
        for second = 1, #shape - 1 do
          check(shape, { first, second, math.random(#shape) })
        end
      end
    end
  end)
end)

describe("an operand that is broadcast along rows", function()
  it("gives each row its own elements, at lengths around a chunk", function()
    for _, columns in ipairs { 3, 100, 255, 256, 1024, 1025, 2500 } do
      local rows = 11 + 3000 // columns
      local x = support.data({ 3, rows, columns }, "float32")
      for _, shape in ipairs { { 3, rows, 1 }, { 3, 1, 1 }, { rows, 1 }, { columns }, { rows, columns } } do
        local y = support.data(shape, "float16")
        local dense = y:broadcast_to(x.shape):copy()
        identical(vn.where(dense:gt(0), x, dense), model.with_threads(3, vn.where, y:gt(0), x, y))
        identical(dense - x, model.with_threads(3, vn.subtract, y, x))
      end
    end
  end)
end)

describe("a small product", function()
  it("is right when it has enough rows to pack its right operand, with columns and rows left over", function()
    for _, dtype in ipairs { "float32", "float64" } do
      for _, sides in ipairs { { 48, 7, 16 }, { 53, 256, 67 }, { 58, 33, 129 }, { 64, 64, 64 } } do
        local m, k, n = table.unpack(sides)
        local a, b = support.data({ m, k }, dtype, 1), support.data({ k, n }, dtype, 2)
        local expected, bound = vn.reference(vn.matmul, a, b)
        assert.all_close(expected, a:matmul(b), { atol = bound })
      end
    end
  end)
end)

describe("a transposed source", function()
  for _, dtype in ipairs { "uint8", "int16", "int32", "int64", "complex128" } do
    it(("of %s is streamed in strips, whether or not its rows are whole cache lines #large"):format(dtype), function()
      local size = support.bytes_of(dtype)
      for _, sides in ipairs { { 1088, 1088 }, { 1085, 1088 }, { 1061, 1061 }, { 1153, 1155 } } do
        local columns, pitch = table.unpack(sides)
        local rows = (16 << 20) // (size * columns) + 3
        local numbers <close> = vn.arange(0, rows * columns, 1, "int32")
        local source <close> = (numbers % 32749):astype(dtype):reshape { columns, rows }
        local whole <close> = vn.full({ rows, pitch }, 7, dtype)
        whole:slice(2, 1, columns):assign(source:permute_dims { 2, 1 })
        local places <close> = numbers:slice(1, 1, rows):reshape { -1, 1 } + numbers:slice(1, 1, columns) * rows
        assert.is_true(vn.array_equal((places % 32749):astype(dtype), whole:slice(2, 1, columns)))
        assert.is_true(pitch == columns or vn.all(whole:slice(2, columns + 1, pitch):eq(7)))
      end
    end)
  end

  it("is streamed into matrices that have gaps between them #large", function()
    local batches = (16 << 20) // (4 * 20 * 24) + 1
    local source <close> = vn.arange(0, batches * 20 * 24, 1, "int32"):reshape { batches, 24, 20 }
    local whole <close> = vn.full({ batches, 21, 24 }, -1, "int32")
    whole:slice(2, 1, 20):assign(source:permute_dims { 1, 3, 2 })
    identical(source:transpose { 1, 3, 2 }, whole:slice(2, 1, 20))
    assert.is_true(vn.all(whole:slice(2, 21, 21):eq(-1)))
  end)
end)
