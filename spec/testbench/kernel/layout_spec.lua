-- Describing the call: strides, promises, scratch space, structs and aliases.
local layout = require "vernier.kernel.layout"
local marshal = require "vernier.kernel.marshal"
local parse = require "vernier.kernel.signature"
local support = require "support"
local vn = require "vernier"

local function kernel(signature, call, code)
  return vn.kernel { signature = signature, call = call, code = code }
end

---Makes one call in a setting, and gives its outputs or its fault.
local function run(subject, inputs, sizes, setting)
  setting = setting or {}
  setting.place, setting.poison = setting.place or "end", setting.poison or "nan"
  local outputs, fault = subject.worker:call(marshal.call(subject, inputs, sizes), setting, 5)
  return outputs or fault
end

local function floats(list)
  return vn.tensor(list, "float32")
end

describe("strides", function()
  local copy = kernel([[void f(const int x[a][b][c] strides(s, t, u), int y[a][b][c] strides(p, q, r),
    int a, int b, int c, long s, long t, long u, long p, long q, long r)]], [[
    for (long i = 0; i < a; i++) for (long j = 0; j < b; j++) for (long k = 0; k < c; k++)
      y[AT(i, a, p) + AT(j, b, q) + AT(k, c, r)] = x[AT(i, a, s) + AT(j, b, t) + AT(k, c, u)];]],
    "#define AT(i, n, step) ((step) * ((step) < 0 ? (i) - (n) + 1 : (i)))")

  it("put each element where C's arithmetic finds it, in any order, direction and width", function()
    local rng, ran = vn.random(1), 0
    local STEPS = { 0, 1, 1, 2, 3, 5, 17, 60, 20000, 100000, 1 << 27, 1 << 33 }
    for trial = 1, 1500 do
      local picks = rng:integers({ 15 }, { low = 0, high = 59 }):totable()
      local sizes = { a = picks[1] % 5, b = 1 + picks[2] % 4, c = 1 + picks[3] % 4 }
      for i, name in ipairs { "s", "t", "u", "p", "q", "r" } do
        sizes[name] = STEPS[1 + picks[3 + i] % #STEPS] * (picks[9 + i] % 3 == 0 and -1 or 1)
      end
      if not layout.problem(copy.signature, sizes) then
        local drawn = support.data({ sizes.a, sizes.b, sizes.c }, "int32", trial)
        local x = layout.as_seen(copy.signature.inputs[1], drawn, sizes)
        local place = ({ "end", "start", "shifted" })[1 + trial % 3]
        assert.same({ x:tobytes() }, run(copy, { x }, sizes, { place = place, variant = trial, protect = true }))
        ran = ran + 1
      end
    end
    assert.is_true(ran > 500)
  end)

  it("are the least that avoid overlap in a direct call, and refuse what cannot be", function()
    local x = support.data({ 2, 3, 4 }, "int32")
    assert.all_equal(x, copy(x))
    support.raises("shape", "y[a][b][c] is written, but its strides make it overlap", copy, x, { sizes = { q = 0 } })
    support.raises("value", "put unequal elements at one address", copy, x, { sizes = { t = 0 } })
  end)

  it("have a least value that a single row needs too", function()
    local function least(array, sizes)
      return layout.least_stride(parse(("void f(%s, int m, int k, int ld, int t)"):format(array)), "ld", sizes)
    end
    assert.equal(5, least("float a[m][k] strides(ld, 1)", { m = 1, k = 5 }))
    assert.equal(1, least("float a[m][k] strides(ld, 1)", { m = 3, k = 0 }))
    assert.equal(3, least("float a[m][k] strides(1, ld)", { m = 3, k = 5 }))
    assert.equal(5, least("float a[2][m][k] strides(m * ld, ld, 1)", { m = 3, k = 5 }))
    assert.equal(3, least("float a[m][k] strides(t ? 1 : ld, t ? ld : 1)", { m = 3, k = 5, t = 1 }))
  end)
end)

describe("a stray access", function()
  local poke = kernel([[float f(const float x[m][2] strides(ld, 1) overread(8), int m, long ld, long at, bool writes,
    scratch float work[1] aligned(32))]], [[
    if ((uintptr_t)work % 32 || *work == *work) abort();
    *work = 1;
    return writes ? (((float *)x)[at] = 1) : x[at];]])
  local function fault_at(ld, at, writes, setting)
    local fault = run(poke, { floats { { 5, 6 }, { 7, 8 } }, at, writes }, { m = 2, ld = ld }, setting)
    return fault.kind and { fault.kind, fault.text, fault.distance }
  end

  it("is told from what was promised, by its distance", function()
    assert.is_nil(fault_at(2, 5, false))
    assert.same({ "out-of-bounds read", "it reads x[6], past the end of its 4 elements", 8 }, fault_at(2, 6, false))
    assert.is_nil(fault_at(2, 19, false, { pad = 64 }))
    assert.equal(64, fault_at(2, 20, false, { pad = 64 })[3])
    assert.equal("out-of-bounds write", fault_at(2, 4, true, { pad = 64 })[1])
    assert.same({ "out-of-bounds read", "it reads x[-1], before the start of its 4 elements" },
      fault_at(2, -1, false, { place = "start" }))
  end)

  it("is seen in a gap, whether that is mapped or not", function()
    assert.same({ "out-of-bounds write", "it writes x[2], in a gap between its elements" }, fault_at(3, 2, true))
    assert.same({ "changed input", "it writes x[1][0], though x is const" }, fault_at(3, 3, true))
    assert.equal("it reads x[1000000], in a gap between its elements", fault_at(1 << 31, 1000000, false)[2])
    assert.matches("x[-2147483648], before the start", fault_at(1 << 31, -(1 << 31), false)[2], 1, true)
  end)
end)

describe("a signature may have", function()
  it("arrays that are aligned on request", function()
    local offset = kernel("int f(const char x[n], int n)", "return (uintptr_t)x % 64;")
    for _, place in ipairs { "end", "shifted" } do
      assert.are_not.same({ "\0\0\0\0" }, run(offset, { vn.zeros({ 3 }, "int8") }, { n = 3 }, { place = place }))
      assert.same({ "\0\0\0\0" }, run(offset, { vn.zeros({ 3 }, "int8") }, { n = 3 }, { place = place, align = 64 }))
    end
  end)

  it("sides that choose by a parameter, and an input that is clobbered", function()
    local corner = kernel(
      "float f(char trans, clobbered float a[trans == 'T' ? k : m][trans == 'T' ? m : k], int m, int k)",
      "a[0] = 100 * m + k; return a[0];")
    assert.same({ 103, 301 }, { corner(78, { { 1, 2, 3 } }):item(), corner(84, { { 1, 2, 3 } }):item() })
  end)

  it("an output that is an alias of a longer input", function()
    local first = kernel("bool f(const float x[n], float y[1], int n)", "y[0] = x[n - 1]; return x == y;")
    local is_same, y = first({ 1, 2, 3 }, { alias = { y = "x" } })
    assert.same({ true, { 3 }, false }, { is_same:item(), y:totable(), first { 1, 2, 3 }:item() })
    support.raises("value", "y cannot be an alias of n", first, { 1 }, { alias = { y = "n" } })
  end)

  it("structs, whose fields are tensors", function()
    local code = [[typedef struct { char tag; union { struct { double d; }; long bits; };
      struct { short q[2]; char r; } part[2]; } block;
      typedef struct { int *p; } handle; typedef float pair[2];]]
    local step = kernel("void f(const block w[n], block z[n], pair c[1], int n)",
      "while (n--) z[n] = w[n], z[n].d += w[n].part[1].q[0] + w[n].part[0].r; c[0][0] = 1, c[0][1] = 2;", code)
    local z, c = step { tag = { 1 }, d = { 0.5 }, part = { q = { { { 1, 2 }, { 3, 4 } } }, r = { { 10, 20 } } } }
    assert.same({ { 13.5 }, { { { 1, 2 }, { 3, 4 } } }, "int16" },
      { z.d:totable(), z.part.q:totable(), z.part.q.dtype })
    assert.all_equal({ vn.complex(1, 2) }, c)
    support.raises("type", "w.d is missing", step, { tag = { 1 } })
    support.raises("value", "'handle' cannot be drawn: h.p is int *", kernel, "int f(const handle h[1])", "", code)
  end)

  it("vectors, which add a side and count as one element in a stride", function()
    local pick = kernel("void f(const lanes x[n] strides(step), lanes y[1], int n, int step)", "*y = x[step];",
      "typedef int lanes __attribute__((vector_size(16)));")
    assert.all_equal({ { 5, 6, 7, 8 } }, pick({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, { sizes = { step = 3 } }))
  end)

  it("vectors and structs by value, and typedefs of arrays", function()
    local code = [[typedef double lanes __attribute__((vector_size(16))); typedef float row[2]; typedef row square[2];
      typedef struct { float low, high; } ends; typedef struct { float re, im; } pair;
      typedef struct { long a[5]; } wide;
      lanes scale(lanes x, double c) { return x * c; }
      ends widen(int by, ends e) { return (ends){e.low - by, e.high + by}; }
      pair flip(pair z) { return (pair){z.im, z.re}; }
      wide last(long v) { return (wide){{0, 0, 0, 0, v}}; }
      void diagonal(square m, row d) { d[0] = m[0][0], d[1] = m[1][1]; }]]
    assert.all_equal({ 3, 6 }, kernel("lanes scale(lanes x, double c)", nil, code)({ 1, 2 }, 3))
    local ends = kernel("ends widen(int by, ends e)", nil, code)(1, { low = { 2 }, high = { 5 } })
    assert.same({ 1, 6 }, { ends.low:item(), ends.high:item() })
    assert.equal(vn.complex(2, 1), kernel("pair flip(pair z)", nil, code)(vn.complex(1, 2)):item())
    assert.all_equal({ { 0, 0, 0, 0, 7 } }, kernel("wide last(long v)", nil, code)(7).a)
    for _, call in ipairs { false, "diagonal((row *)m, d); d[1] = m[1][1];" } do
      local diagonal = kernel("void diagonal(const square m, row d)", call or nil, code)
      assert.all_equal({ 1, 4 }, diagonal { { 1, 2 }, { 3, 4 } })
    end
    support.raises("type", "returns ends, but the code", kernel, "ends diagonal(square m, row d)", nil, code)
    support.raises("value", "does not compile", kernel, "ends widen(int by, wide e)", nil, code)
  end)

  it("sizes in bytes, and scratch space of a struct with pointers", function()
    local last = kernel("float f(const float x[bytes / sizeof(float)], size_t bytes, scratch state s[1], "
      .. "const char c[sizeof(state)])", "s->at = x + bytes / 4; return s->at[-1];",
      "typedef struct { const float *at; } state;")
    assert.equal(3, last({ 1, 2, 3 }, vn.zeros({ 8 }, "int8"), { sizes = { bytes = 12 } }):item())
  end)

  it("a half by value, and an int where the code has a long on the stack", function()
    assert.equal(3, kernel("_Float16 f(_Float16 a)", nil, "_Float16 f(_Float16 a) { return 2 * a; }")(1.5):item())
    local last = kernel("long f(int a, int b, int c, int d, int e, int g, int h)", nil,
      "long f(long a, long b, long c, long d, long e, long g, long h) { return h; }")
    assert.equal(-7, last(1, 2, 3, 4, 5, 6, -7):item())
  end)
end)

describe("a worker", function()
  it("refuses a bool that is neither 0 nor 1", function()
    support.raises("value", "wrong value: y[1] holds the byte 0xff",
      kernel("void f(bool y[2])", "memcpy(y, \"\\1\\xff\", 2);"))
  end)

  it("gives each setting of one call its own outputs", function()
    local subject = kernel("void f(inout float x[1], float unwritten[1])", "x[0] += 1;")
    local call, seen = marshal.call(subject, { floats { 1 } }, {}), {}
    for i, poison in ipairs { "zero", "zero", "large", "zero" } do
      seen[i] = table.concat(assert(subject.worker:call(call, { place = "end", poison = poison }, 5)))
    end
    local zero = ("ff"):pack(2, 0)
    assert.same({ zero, zero, ("fI4"):pack(2, 0x7b5a7b5a), zero }, seen)
  end)

  it("tells an instruction that the processor lacks from a trap", function()
    if require("luv").os_uname().machine ~= "x86_64" then return pending "the instructions are x86-64's" end
    local subject = kernel("int f(bool traps)", 'if (traps) __builtin_trap(); __asm__(".byte 0x06"); return 0;')
    assert.same({ true }, { run(subject, { false }, {}).is_unsupported, run(subject, { true }, {}).is_unsupported })
  end)
end)
