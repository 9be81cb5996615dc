local gpu = require "gpu"
local limits = require "vernier.accuracy.limits"
local model = require "core.model"
local support = require "support"
local vn = require "vernier"

local data = support.data

-- The first is too ragged for packs, and the second is whole packs of any dtype.
local NARROW, WIDE = { 37 }, { 64 }

---The CPU's result, unlike the reference's, is not always the correctly rounded one.
local function policy(op, dtype, result, against_cpu)
  if not result.dtype:find "float" and not result.dtype:find "complex" then return gpu.EXACT end
  local info = vn.finfo(result.dtype)
  if dtype:find "complex" then
    return { rtol = (op.name == "pow" and 32 or 4) * info.eps, atol = 2 * info.tiny * info.eps }
  end
  local ulps = limits.cuda_steps(op.name, dtype) or 0
  if against_cpu and ulps > 0 then ulps = math.max(ulps, 2) end
  return { ulps = ulps, atol = limits.ABSOLUTE_NEAR_ZEROS[op.name] and ulps * info.eps or 0, signed_zero = true }
end

gpu.describe("on the GPU,", function()
  for _, op in ipairs(model.elementwise_ops()) do
    it(op.name .. " holds for every dtype, singly and in packs", function()
      for _, dtype in ipairs(support.DTYPES) do
        if model.accepts(op.name, dtype, op.arity) then
          local f = vn[op.name]
          local function operands(x, y)
            if op.arity == 1 then return { x } end
            return { x, op.name == "pow" and dtype:find "^int" and y & 63 or y }
          end
          for _, shape in ipairs { NARROW, WIDE } do
            local inputs = operands(data(shape, dtype, 1), data(shape, dtype, 2))
            gpu.assert_as_reference(f, inputs, policy(op, dtype, f(table.unpack(inputs))))
          end
          -- The CPU's specs hold it to the reference wherever extreme values have a promised result.
          local inputs = operands(model.special_pairs(dtype))
          local expected = f(table.unpack(inputs))
          local actual = f(inputs[1]:to "cuda", inputs[2] and inputs[2]:to "cuda")
          gpu.assert_matches(expected, actual, policy(op, dtype, expected, true), "special " .. dtype)
        end
      end
    end)
  end

  for _, from in ipairs(support.DTYPES) do
    it("casts from " .. from .. " round as the reference does", function()
      local specials = vn.tensor(model.specials(from), from)
      local scaled = from:find "float" and data(WIDE, from) * 300 or data(WIDE, from)
      for _, to in ipairs(support.DTYPES) do
        for _, x in ipairs { specials, data(NARROW, from), scaled } do
          gpu.assert_as_reference(function(t) return t:astype(to) end, { x })
        end
      end
    end)
  end

  for _, dtype in ipairs(gpu.BYTE_FLOATS) do
    it("casts to and from " .. dtype .. " round as the reference does", function()
      local every = gpu.every_value(dtype)
      for _, other in ipairs(support.join(support.DTYPES, gpu.BYTE_FLOATS)) do
        for _, x in ipairs { every, every:slice(1, 1, 15) } do
          gpu.assert_as_reference(function(t) return t:astype(other) end, { x })
        end
      end
      for _, other in ipairs(support.DTYPES) do
        local specials = vn.tensor(model.specials(other), other)
        for _, x in ipairs { specials, data(NARROW, other), data(WIDE, other) } do
          gpu.assert_as_reference(function(t) return t:astype(dtype) end, { x })
          gpu.assert_matches(x:astype(dtype, { saturate = true }), x:to "cuda":astype(dtype, { saturate = true }))
        end
      end
    end)

    it("ops take " .. dtype, function()
      local x = gpu.every_value(dtype)
      for _, f in ipairs { vn.multiply, vn.less, vn.maximum, function(a) return vn.sort(a) end } do
        gpu.assert_matches(f(x, x:flip()), f(x:to "cuda", x:flip():to "cuda"))
      end
      local finite = vn.masked_select(x, x:isfinite())
      gpu.assert_matches(finite:max(), finite:to "cuda":max())
    end)
  end

  -- Each function, with a number that is added to each operand to bring it into the domain.
  for _, case in ipairs {
    { "gamma", 1 }, { "digamma", 2 }, { "erfcx", 0 }, { "erfinv", 0 }, { "ndtr", 0 }, { "ndtri", 0 }, { "i0", 0 },
    { "i0e", 0 }, { "i1", 0 }, { "i1e", 0 }, { "gammainc", 1, 0 }, { "gammaincc", 1, 0 }, { "betainc", 1, 2, 0 },
    { "xlogy", 0, 2 }, { "xlog1py", 0, 0 }, { "zeta", 2 }, { "zeta", 2, 1 }, { "fma", 0, 0, 0 },
  } do
    local name, shifts = case[1], { table.unpack(case, 2) }
    it(("%s with %d operands holds for every real dtype, singly and in packs"):format(name, #shifts), function()
      for _, dtype in ipairs(support.REALS) do
        for _, shape in ipairs { NARROW, WIDE } do
          local inputs, moved = {}, {}
          for i, shift in ipairs(shifts) do
            inputs[i] = data(shape, dtype, i):sigmoid() + shift
            moved[i] = inputs[i]:to "cuda"
          end
          local expected, bound = vn.reference(vn[name], table.unpack(inputs))
          gpu.assert_matches(expected, vn[name](table.unpack(moved)), { atol = bound }, dtype)
        end
      end
    end)
  end

  for _, dtype in ipairs(gpu.SIZES) do
    it("where, select and fills move " .. dtype, function()
      for _, shape in ipairs { NARROW, WIDE, { 5, 32 }, { 4099 } } do
        local x, y = data(shape, dtype, 1), data(shape, dtype, 2)
        gpu.assert_as_reference(vn.where, { data(shape, "bool"), x, y })
        gpu.assert_as_reference(vn.select, { data({ shape[1] }, "bool"), x, y })
        gpu.assert_as_reference(vn.where, { data(shape, "float32"):floor(), x, data({}, "int8") })
        gpu.assert_matches(vn.full(shape, 7, dtype), vn.full(shape, 7, dtype, "cuda"))
      end
    end)

    it("operands of " .. dtype .. " may broadcast and have any layout", function()
      for _, shapes in ipairs {
        { { 3, 5, 16 }, { 3, 5, 16 } }, { { 3, 5, 16 }, { 16 } }, { { 3, 1, 32 }, { 5, 1 } }, { { 7, 3 }, { 3 } },
        { { 4111 }, {} }, { {}, {} }, { { 65, 64 }, { 65, 64 } }, { { 0, 3 }, { 3 } },
      } do
        for _, layout in ipairs(support.LAYOUTS) do
          gpu.assert_as_reference(vn.subtract, { data(shapes[1], dtype, 1), data(shapes[2], dtype, 2) }, nil, layout)
        end
      end
    end)
  end

  it("dense, repeated and row operands go in packs of 16 bytes", function()
    local x = data({ 6, 8 }, "float32"):to "cuda"
    for _, y in ipairs { x, 2, x[1], x:slice(2, 1, 1) } do
      vn.add(x, y)
      gpu.assert_last_kernel "vn_map_add_float32_wide"
    end
    vn.negative(x:reshape(-1):slice(1, 2, 9))
    gpu.assert_last_kernel "vn_map_negative_float32"
  end)

  it("operands of two dtypes promote", function()
    for _, pair in ipairs {
      { "int8", "float16" }, { "uint8", "int8" }, { "bool", "complex64" }, { "int64", "uint64" },
    } do
      local x, y = data({ 9, 16 }, pair[1]), data({ 16 }, pair[2])
      gpu.assert_as_reference(vn.equal, { x, y })
      gpu.assert_matches(x + y, x:to "cuda" + y:to "cuda":broadcast_to { 9, 16 })
    end
  end)

  it("a rank of 16 works", function()
    local shape = { 2, 1, 2, 2, 1, 2, 2, 2, 1, 2, 2, 1, 2, 1, 2, 3 }
    gpu.assert_as_reference(vn.add, { data(shape, "int16", 1), data(shape, "int16", 2) }, nil, "transposed")
  end)

  it("lgamma has its first two derivatives", function()
    local function derivative(f) return vn.grad(function(x) return f(x):sum() end) end
    for _, dtype in ipairs(support.REALS) do
      for _, shape in ipairs { NARROW, WIDE } do
        for _, f in ipairs { derivative(vn.lgamma), derivative(derivative(vn.lgamma)) } do
          local x = data(shape, dtype) * 4
          local expected, bound = vn.reference(f, x)
          gpu.assert_matches(expected, f(x:to "cuda"), { atol = bound })
        end
      end
    end
  end)

  it("gradients stay there, and match the CPU's", function()
    local gradient = vn.grad(function(x, y) return (x * y + x / y):real():sum() end)
    for _, dtype in ipairs(support.FLOATING) do
      for _, shape in ipairs { NARROW, WIDE } do
        local x, y = data(shape, dtype, 1), data(shape, dtype, 2)
        local expected, actual = { gradient(x, y) }, { gradient(x:to "cuda", y:to "cuda") }
        gpu.assert_matches(expected[1], actual[1])
        gpu.assert_matches(expected[2], actual[2])
      end
    end
  end)
end)
