-- The parts of the instrumented builds that work on text or numbers alone.
local assembly = require "vernier.instrument.assembly"
local coverage = require "vernier.instrument.coverage"
local mutator = require "vernier.instrument.mutator"
local ordinals = require "vernier.instrument.explore.ordinals"
local probe_lanes = require "vernier.instrument.lanes"
local ranges = require "vernier.check.ranges"
local source = require "vernier.instrument.source"
local tablex = require "pl.tablex"
local without_unused_intrinsics = require "vernier.instrument.intrinsics"

local DEFINITION = { files = { "k.c" } }

local function preprocessed(code)
  return '\n# 1 "/usr/include/x.h" 1 3\nint theirs(void) { return 99; }\n# 1 "k.c"\n' .. code .. "\n"
end

local function tokens_of(code)
  local text = preprocessed(code)
  return source.tokens(text, source.parts(text, DEFINITION))
end

describe("the user's source", function()
  it("gives its numbers, shapes, moduli and tables, and nothing of a system header's", function()
    local written = source.written(tokens_of [[
      static const int shapes[][2] = {{12, 197}, {3, 010}, {0x1fu, 0b11}};
      int f(int n) { puts("42 {"); return n % 1'021 + (n & 4095) + (n & 7) + 2.5e-1f + 0x1p4; }]])
    assert.same({
      constants = { 1021, 4095, 7, 0.25, 16, 2, 12, 197, 3, 8, 31 }, tuples = { { 12, 197 }, { 3, 8 }, { 31, 3 } },
      moduli = { 1021, 4096 }, table_length = 3,
    }, written)
  end)

  it("leaves out the numbers of a function that is never called, and of its table", function()
    local tokens = tokens_of "int a[] = {1}; int b[] = {2};\nint f() { return *a + 5; }\nint g() { return *b + 6; }"
    source.mark_dead(tokens, function(body) return body.first == 3 end)
    assert.same({ 6, 2 }, source.written(tokens).constants)
  end)

  it("loses the intrinsics that it does not need, and keeps those that others call", function()
    local function define(name, body)
      return ("\nextern __inline int __attribute__((__always_inline__))\n%s (int a) { %s }"):format(name, body)
    end
    local inner, outer, rest = define("_mm_a", "return a;"), define("_mm256_c", "return _mm_a(a);"), "\n_mm256_c(1);"
    assert.equal("xintrin.h" .. inner .. outer .. rest,
      without_unused_intrinsics("xintrin.h" .. inner .. define("_mm_b", "{ return a; }") .. outer .. rest))
  end)
end)

describe("mutations", function()
  it("change operators and numbers and leave out statements, but keep declarations", function()
    local code = "void f(float *y, int n) {\nfloat *p = y;\nif (n < 2) *p += -1.0f;\n}"
    local lines = tablex.imap(function(mutation)
      local text = mutator.apply(mutation, preprocessed(code), DEFINITION)
      return (text:match "\nif([^\n]*)":gsub("%s", ""))
    end, mutator.list(tokens_of(code)))
    assert.same({
      "(n<=2)*p+=-1.0f;", "(n<3)*p+=-1.0f;", "(n<1)*p+=-1.0f;", "(n<2);", "(n<2)*p-=-1.0f;", "(n<2)*p=-1.0f;",
      "(n<2)*p+=1.0f;", "(n<2)*p+=-1.125f;",
    }, lines)
  end)
end)

describe("the assembly", function()
  it("gets a probe before a comparison of floats or vectors, with its lanes", function()
    for instruction, form in pairs {
      ["comiss %xmm1, %xmm0"] = 0x10104, ["vcmppd $17, 8(%rsp,%rax,8), %ymm0, %ymm2"] = 0x40108,
      ["vpcmpub $1, %zmm17, %zmm0, %k1{%k2}"] = 0x400001, ["cmpltps .LC0(%rip), %xmm3 # a comment"] = 0x40104,
    } do
      assert.matches(("movl $%d, %%esi"):format(form), probe_lanes(instruction:match "(%S+) (.*)"), 1, true)
    end
    assert.matches("leaq 272+8(%rsp), %rdi", probe_lanes("ucomisd", "8(%rsp), %xmm0"), 1, true)
  end)

  it("gets none where a probe could read what the instruction does not", function()
    for _, instruction in ipairs {
      "vcmpps $1, (%rax){1to16}, %zmm0, %k1", "vcmpps $1, (%rax), %zmm0, %k1{%k2}", "comiss %fs:8, %xmm0",
      "pcmpeqd %xmm0, %xmm0", "cmpl $1, %eax", "pcmpestri $0, %xmm1, %xmm0",
    } do
      assert.equal("", probe_lanes(instruction:match "(%S+) (.*)"))
    end
  end)

  it("shows whether the code has variables", function()
    assert.is_true(assembly.has_variables '\n\t.section .bss.plan.0,"aw",@nobits\n')
    assert.is_false(assembly.has_variables '\n\t.section .data.rel.ro.local.names,"aw"\n\t.section .rodata.T\n')
  end)
end)

describe("ordinals", function()
  it("number neighbouring floats in a row, across 0 and across a power of two", function()
    local allowed = ranges.of_values(nil, "float32")
    local function step(x, by) return ordinals.value(allowed, ordinals.of(allowed, x) + by) end
    assert.same({ 1 + 2 ^ -23, 1 - 2 ^ -24, -2 ^ -149, 2 ^ -126 - 2 ^ -149, (2 - 2 ^ -23) * 2 ^ 127 },
      { step(1, 1), step(1, -1), step(0, -1), step(2 ^ -126, -1), step(math.huge, 1) })
  end)
end)

describe("coverage", function()
  it("counts a line once, however many copies it has, and joins missed lines into ranges", function()
    local counts = coverage.count({
      { line = "a.c:2" }, { line = "a.c:2" }, { line = "a.c:9" }, { line = "a.c:10" }, { line = "b.h:1" },
      { line = "a.c:2", branch = "taken" }, { line = "a.c:2", branch = "not taken" },
    }, { [2] = true, [6] = true })
    assert.equal("reached 1 of 4 lines and 1 of 2 branches; missed a.c:9-10, b.h:1; only one way at a.c:2",
      coverage.describe(counts))
  end)
end)
