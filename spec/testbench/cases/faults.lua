-- Planted faults, each with the smallest case that shows it.
local vn = require "vernier"

local function matrix(g, dtype, options)
  return g:tensor(g:shape { rank = 2, side = { 0, 300 } }, dtype, options)
end

local function vector(g, dtype, options)
  return g:tensor(g:shape { rank = 1, side = { 0, 5000 } }, dtype, options)
end

local function count(mask)
  return vn.sum(mask:astype "int64"):item()
end

---"float32 [2] {0.0, 1.0}" for a tensor. Its values are left out when all are zero, and counted when it is large.
local function sketch(value)
  if type(value) == "table" then return "{" .. table.concat(value, ", ") .. "}" end
  if not vn.is_tensor(value) then return tostring(value) end
  local text = ("%s [%s]"):format(value.dtype, table.concat(value.shape, ", "))
  local live, items = count(value:ne(0)), {}
  if live == 0 then return text end
  if value.size > 4 then return ("%s %d nonzero, sum %s"):format(text, live, vn.sum(value):item()) end
  for i, item in ipairs(value:reshape { -1 }:totable()) do
    items[i] = item ~= item and "nan" or tostring(item)
  end
  table.sort(items)
  return text .. " {" .. table.concat(items, ", ") .. "}"
end

local faults = {}

local function fault(name, minimum, generate, is_wrong)
  faults[#faults + 1] = { name = name, minimum = minimum, generate = generate, is_wrong = is_wrong }
end

fault("more than 64 rows and 32 columns", "float32 [65, 33]",
  function(g) return matrix(g, g:dtype()) end,
  function(x) return x.shape[1] > 64 and x.shape[2] > 32 end)

fault("the same among other ranks", "float32 [65, 33]",
  function(g) return g:tensor(g:shape { rank = { 1, 4 }, side = { 0, 300 }, max_size = 100000 }, g:dtype "numeric") end,
  function(x) return x.ndim > 1 and x.shape[1] > 64 and x.shape[2] > 32 end)

fault("the same in the last two axes", "{65, 33}",
  function(g) return g:shape { rank = { 2, 5 }, side = { 1, 200 } } end,
  function(shape) return shape[#shape - 1] > 64 and shape[#shape] > 32 end)

fault("a corner tile that is not copied", "float32 [65, 33] 1 nonzero, sum 1.0",
  function(g) return g:tensor({ g:integer(0, 200), g:integer(0, 200) }, g:dtype "numeric") end,
  function(x) return x.shape[1] > 64 and x.shape[2] > 32 and vn.any(x:slice(1, 65, -1):slice(2, 33, -1):ne(0)) end)

fault("an integer element of 1000 or more", "int32 [1] {1000}",
  function(g) return g:tensor(g:shape { rank = { 1, 4 }, side = { 0, 300 } }, g:dtype "integer") end,
  function(x) return vn.any(x:ge(1000)) end)

fault("a float element of 1000 or more", "float32 [] {1000.0}",
  function(g) return g:tensor(g:shape(), g:dtype "real") end,
  function(x) return vn.any(x:ge(1000)) end)

fault("the same in a narrow range", "float64 [1, 1] {1000.0}",
  function(g) return matrix(g, "float64", { values = { 0, 1001 } }) end,
  function(x) return vn.any(x:ge(1000)) end)

fault("the same in a fixed shape", "int64 [40, 50] 1 nonzero, sum 1000",
  function(g) return g:tensor({ 40, 50 }, "int64") end,
  function(x) return vn.any(x:ge(1000)) end)

fault("an element below -1000.5", "float16 [1] {-1001.0}",
  function(g) return vector(g, "float16") end,
  function(x) return vn.any(x:lt(-1000.5)) end)

fault("a NaN beside an infinity", "float32 [2] {inf, nan}",
  function(g) return vector(g, g:dtype "float") end,
  function(x) return vn.any(vn.isnan(x)) and vn.any(vn.isinf(x)) end)

fault("a fraction", "float64 [1] {0.1}",
  function(g) return vector(g, "float64", { values = "finite" }) end,
  function(x) return vn.any(x:ne(vn.floor(x))) end)

fault("a square that overflows", "float32 [1] {1.844674407371e+19}",
  function(g) return vector(g, "float32", { values = "finite" }) end,
  function(x) return vn.any(vn.isinf(x * x)) end)

fault("an imaginary part", "complex64 [1] {0.0+5.0i}",
  function(g) return vector(g, g:dtype "numeric") end,
  function(x) return x.dtype:find "complex" and vn.any(vn.imag(x):ge(5)) end)

fault("the top half of uint64", "uint64 [1] {-9223372036854775808}",
  function(g) return vector(g, g:dtype "integer") end,
  function(x) return x.dtype == "uint64" and vn.any(x:bitcast "int64":lt(0)) end)

fault("a sum of 500 or more", "int32 [1] {500}",
  function(g) return vector(g, "int32", { values = { 0, 600 } }) end,
  function(x) return vn.sum(x):item() >= 500 end)

fault("three positive elements", "int8 [3] {1, 1, 1}",
  function(g) return vector(g, "int8") end,
  function(x) return count(x:gt(0)) >= 3 end)

fault("a tail after blocks of 8", "float32 [9] 1 nonzero, sum 1.0",
  function(g) return vector(g, "float32") end,
  function(x) return x.size > 8 and x.size % 8 > 0 and x:item(-1) ~= 0 end)

fault("a multiple of 7 past 1000", "int8 [1001]",
  function(g) return vector(g, "int8") end,
  function(x) return x.size >= 1000 and x.size % 7 == 0 end)

fault("2000 elements in any shape", "{2000}",
  function(g) return g:shape { rank = { 1, 4 } } end,
  function(shape) return vn.placeholder("bool", shape).size >= 2000 end)

fault("an empty axis", "float32 [0]",
  function(g) return g:tensor(g:shape(), g:dtype()) end,
  function(x) return x.size == 0 end)

fault("a negative stride in int16", "int16 [2]",
  function(g) return g:tensor(g:shape(), g:dtype()) end,
  function(x) return x.dtype == "int16" and x.size > 1 and math.min(table.unpack(x.strides)) < 0 end)

fault("a transposed matrix", "float32 [2, 2]",
  function(g) return matrix(g, g:dtype()) end,
  function(x) return x.shape[1] > 1 and x.shape[2] > 1 and x.strides[1] == 1 and x.strides[2] > 1 end)

fault("elements of two tensors at one place", "float32 [] {100.0}; float32 [] {-7.0}",
  function(g)
    local shape, dtype = g:shape(), g:dtype "float"
    return g:tensor(shape, dtype), g:tensor(shape, dtype)
  end,
  function(x, y) return vn.any(x:ge(100) & y:le(-7)) end)

fault("a tie between broadcast operands", "int32 [] {10}; int32 [] {10}",
  function(g)
    local a, b = g:broadcast_shapes(2)
    return g:tensor(a, "int32"), g:tensor(b, "int32")
  end,
  function(x, y) return vn.any(x:eq(y) & x:ge(10)) end)

fault("a long inner side of a product", "float32 [1, 17]; float32 [17, 3]",
  function(g)
    local m, k, n = g:integer(1, 80), g:integer(0, 80), g:integer(1, 80)
    return g:tensor({ m, k }, "float32"), g:tensor({ k, n }, "float32")
  end,
  function(a, b) return a.shape[2] > 16 and b.shape[2] > 2 end)

fault("a shift past a side", "{5}; -6; 1",
  function(g)
    local shape = g:shape { rank = { 1, 4 }, side = { 1, 300 } }
    return shape, g:integer(-500, 500), g:integer(1, #shape)
  end,
  function(shape, shift, axis) return shape[axis] >= 5 and shift < -shape[axis] end)

fault("a permutation that moves the last axis", "{1, 3}; {2, 1}",
  function(g)
    local shape = g:shape { rank = { 1, 6 }, side = { 1, 9 } }
    return shape, g:permutation(#shape)
  end,
  function(shape, order) return order[#order] ~= #order and shape[#shape] >= 3 end)

fault("a list with a large item", "{900}",
  function(g)
    local list = {}
    for i = 1, g:integer(0, 30) do
      list[i] = g:integer(0, 1000)
    end
    return list
  end,
  function(list) return math.max(0, table.unpack(list)) >= 900 end)

fault("two integers a step apart", "50; 51",
  function(g) return g:integer(0, 100000), g:integer(0, 100000) end,
  function(a, b) return a >= 50 and b == a + 1 end)

fault("a float past a bound", "2.5",
  function(g) return g:float(2, 2.9) end,
  function(x) return x >= 2.45 end)

fault("a side in a later band", "{2048}",
  function(g) return g:shape { rank = 1, side = { { 1, 100, weight = 4 }, { 2048, 4095, weight = 1 } } } end,
  function(shape) return shape[1] > 100 end)

---The shrunk arguments of a fault, as text.
function faults.shrink(planted, seed)
  local report = vn.sweep {
    seed = seed, cases = 20000, failures = false, quiet = true, generate = planted.generate,
    check = function(...) return not planted.is_wrong(...) end,
  }
  local parts = {}
  for i, value in ipairs(report.counterexample or {}) do
    parts[i] = sketch(value)
  end
  return table.concat(parts, "; "), report
end

return faults
