local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, identical, raises = model.assert_holds, model.assert_identical, support.raises
local INF, NAN = math.huge, 0 / 0

describe("prod and cumulative_prod", function()
  it("of float32 come back from far outside its range", function()
    for _, ends in ipairs { { 2.0 ^ 127, 2.0 ^ -127 }, { 2.0 ^ -127, 2.0 ^ 127 } } do
      for _, steps in ipairs { 1, 3, 4, 8, 9, 20, 1030 } do
        local x = vn.concat { vn.tensor { 3.0 }, vn.full({ steps }, ends[1]), vn.full({ steps }, ends[2]) }
        local products = x:astype "float32":cumulative_prod()
        assert.equal(3, products:item(-1))
        assert.is_true(vn.array_equal(x:cumulative_prod():astype "float32", products))
      end
    end
  end)

  it("widen integers, and wrap them", function()
    holds("int64", 1000000, vn.tensor({ 100, 100, 100 }, "int8"):prod())
    holds("uint64", { 1 << 63, 0 }, vn.tensor({ 1 << 63, 2 }, "uint64"):cumulative_prod())
    holds("int64", { 1, 0, 0 }, vn.cumulative_prod { true, false, true })
  end)

  it("give 1 for no factors", function()
    holds("float32", { { 1, 1 } }, vn.zeros({ 0, 2 }, "float32"):prod(1, { keepdims = true }))
    raises("value", "one must be named", vn.cumulative_prod, vn.zeros { 2, 2 })
  end)

  it("do not overflow or vanish on the way", function()
    local big, small = 2.0 ^ 1000, 2.0 ^ -1000
    holds("float64", { big, INF, INF, INF, big, 1, 3 }, vn.cumulative_prod { big, big, big, small, small, small, 3 })
    holds("float64", 3 * 2.0 ^ -74, vn.prod { small, 2.0 ^ -1074, 3, big, big })
    holds("float64", 0, vn.prod { big, big, big, 0 })
    holds("float64", INF, vn.prod { small, small, small, INF })
    holds("float16", 1, vn.tensor({ 1024, 2 ^ -10 }, "float16"):tile(3000):sort():prod())
    identical(vn.tensor(vn.complex(-1, 0)), vn.prod { vn.complex(0, big), vn.complex(0, big), small, small })
  end)

  it("do not overflow or vanish for factors of any size", function()
    local sizes = vn.exp2(vn.arange(-1022.0, 1023))
    local factors = vn.stack { sizes, sizes, sizes, 1 / sizes, 1 / sizes, 1 / sizes }
    for _, dtype in ipairs { "float64", "complex128" } do
      local x, ones = factors:astype(dtype), vn.ones(sizes.shape, dtype)
      assert.all_equal(ones, x:prod(1))
      assert.all_equal(ones, x:transpose():prod(2))
      assert.all_equal(ones, x:cumulative_prod(1)[6])
    end
  end)

  it("take every factor of a long line, of any size and sign, along either axis", function()
    for dtype, reach in pairs { float32 = { -149, 127 }, float64 = { -1074, 1023 } } do
      for _, length in ipairs { 63, 64, 129, 1100, 70000 } do
        -- Each line holds powers of two that cancel but for the last few factors.
        local lines = length > 2000 and 2 or 20
        local powers = vn.random(length):integers({ lines, (length - 5) // 2 }, { low = -reach[2], high = reach[2] })
        local rest = vn.tensor { 2.0 ^ reach[1], 2.0 ^ reach[2], 2.0 ^ (-reach[1] - reach[2]), -3, 5, 1 }
        local x = vn.concat({ vn.ldexp(-1.0, powers), vn.ldexp(-1.0, -powers),
          rest:slice(1, 1, 6 - length % 2):broadcast_to { lines, 6 - length % 2 } }, 2):astype(dtype)
        local expected = vn.full({ lines }, -15, dtype)
        identical(expected, model.with_threads(3, vn.prod, x, 2))
        identical(expected, x:transpose():prod(1))
        for factor, product in pairs { [0] = -0.0, [INF] = -INF } do
          x:put(factor, 1, length - 1 + length % 2)
          identical(vn.tensor(product, dtype), x[1]:prod())
        end
      end
    end
  end)

  it("round alike along either axis", function()
    local x = 1 + support.data({ 300, 70 }, "float64") / 50
    identical(x:prod(1), x:transpose():prod(2))
  end)

  it("keep NaN, the sign of zero, and a lone complex infinity", function()
    identical(vn.tensor { -2, -0.0, 0.0, NAN, NAN }, vn.cumulative_prod { -2, 0, -1, INF, 1 })
    identical(vn.tensor(vn.complex(INF, 1)), vn.prod { vn.complex(INF, 1) })
  end)

  it("give one line's bits along any axis", function()
    local x = 1 + support.data({ 300, 70 }, "complex64") / 50
    for _, name in ipairs { "prod", "cumulative_prod", "cumulative_sum" } do
      identical(vn[name](x, 1), vn[name](x:transpose(), 2):transpose(), name)
    end
    identical(x:prod(1), x:cumulative_prod(1)[-1])
  end)

  -- Written out, each is a polynomial whose derivatives come from those of `multiply` alone.
  local function written_out(x)
    local products = { x[1] }
    for i = 2, #x do
      products[i] = products[i - 1] * x[i]
    end
    return vn.stack(products)
  end

  for name, pair in pairs {
    prod = { vn.prod, function(x) return written_out(x)[-1] end },
    cumulative_prod = { vn.cumulative_prod, written_out },
  } do
    it(name .. " has exact first, second and third derivatives at zeros", function()
      local lines = { { 0 }, { 3, 0 }, { 0, 2, 5 }, { 2, 0, 3, 0, -1 }, { 0, 0, 0, 4, 1, 2 }, { 1, 2, 3, -2, 0, 1, 2 } }
      for _, line in ipairs(lines) do
        for _, unit in ipairs { 1.0, vn.complex(1, 2) } do
          local x, derived = vn.tensor(line) * unit, { pair[1], pair[2] }
          for order = 1, 3 do
            for i, f in ipairs(derived) do
              derived[i] = vn.grad(function(t) return (f(t) * (vn.arange(#line) + order)):real():sum() end)
            end
            assert.is_true(vn.array_equal(derived[2](x), (derived[1](x))))
          end
        end
      end
    end)
  end
end)

describe("a running sum of float32", function()
  local function agrees(x)
    local expected = x:astype("float64"):cumulative_sum(2):astype "float32"
    identical(expected, x:cumulative_sum(2))
    identical(expected, x:transpose():cumulative_sum(1):transpose())
  end

  it("is that of float64, rounded once, whether or not its sums are exact", function()
    local x = vn.random(1):normal { 9, 2100 }
    agrees(x:astype "float32")
    agrees(vn.ldexp(x, vn.random(2):integers(x.shape, { low = -40, high = 40 })):astype "float32")
  end)

  it("does not let a small term come back after a large one has cancelled", function()
    for before = 0, 16 do
      local x = vn.zeros({ 1, 40 }, "float32")
      x[1]:slice(1, before + 1, before + 5):assign { -1e-30, 1e-30, 1e30, 0, -1e30 }
      agrees(x)
      assert.equal(0, x:cumulative_sum(2)[1][-1]:item())
    end
  end)

  it("keeps -0, and goes on past an infinity", function()
    local x = vn.full({ 9, 40 }, -0.0, "float32")
    x[2][20], x[3][5], x[3][30] = INF, INF, -INF
    agrees(x)
    identical(x[1], x[1]:cumulative_sum())
  end)
end)

describe("the bound of a product", function()
  local function bound_of(values)
    return select(2, vn.reference(vn.prod, vn.tensor(values, "float32"))):item()
  end

  it("is 0 where every order is exact", function()
    assert.same({ 0, 0, 0 }, { bound_of { 3, 5, -7, 11 }, bound_of { 0.1, 4, 0.5 }, bound_of { 0.1, 0.3, 0 } })
  end)

  it("lets the smaller part of a complex product underflow", function()
    local x = vn.tensor({ vn.complex(1e-37, 1), 2 ^ -20, 2 ^ 20 }, "complex64")
    local expected, bound = vn.reference(vn.prod, x)
    assert.all_close(expected, x[1] * x[2] * x[3], { atol = bound })
    assert.is_true(bound:item() < 1e-6)
    x = vn.tensor { 1, vn.complex(0.1, 2.0 ^ 1020) }
    expected, bound = vn.reference(vn.prod, x)
    assert.all_close(expected, x:prod(), { atol = bound })
  end)

  it("allows anything where some order overflows", function()
    assert.same({ INF, INF }, { bound_of { 1e30, 1e-30, 1e30 }, bound_of { 1e30, 0, 1e30 } })
  end)

  it("holds for float32 loops in rising and in falling order, and fails one in float16", function()
    local rng = vn.random(4)
    for _, spread in ipairs { 0.05, 14 } do
      local logs = rng:normal({ 200, 12 }, { std = spread })
      local x = (logs - spread / 3):exp():astype "float32"
      local expected, bound = vn.reference(vn.prod, x, 2)
      local function loop(factors)
        local product = factors[1]
        for i = 2, #factors do
          product = product * factors[i]
        end
        return vn.compare(expected, product:astype "float32", { atol = bound })
      end
      local rising = x:sort():transpose()
      assert.is_true(loop(rising).ok and loop(rising:flip(1)).ok)
      assert.is_true(loop(rising).unconstrained < 100)
      assert.is_false(loop(rising:astype "float16").ok)
    end
  end)
end)
