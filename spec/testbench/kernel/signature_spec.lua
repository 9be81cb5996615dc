local parse = require "vernier.kernel.signature"
local sides = require "vernier.kernel.sides"
local support = require "support"

local function outline(text)
  local signature, parts = parse(text), {}
  for i, argument in ipairs(signature.arguments) do
    parts[i] = ("%s %s%s %s"):format(
      argument.role, argument.is_index and "index " or "", argument.dtype, sides.declaration(argument))
  end
  return ("%s %s: %s"):format(signature.result and signature.result.dtype or "void", signature.name,
    table.concat(parts, ", "))
end

---Asserts the words of the error, and that its caret is under the ^ of `marked`.
local function refuses(marked, words)
  local text = marked:gsub("%^", "")
  local message = support.raises("value", words, parse, text)
  assert.equal(marked:find "%^", #message:match "\n  ( *%^)$", message)
end

describe("a signature", function()
  it("gives each argument its role", function()
    assert.equal(
      "float64 f: input float32 x[n][k], inout int8 z[n], output index int32 at[k/2+1], size int64 n, "
        .. "parameter float32 alpha, size int32 k",
      outline "double f(const float x[n][k], inout int8_t z[n], index int at[k/2+1], int64_t n, float alpha, int k)")
  end)

  it("takes spacing, qualifiers, comments and a semicolon", function()
    assert.equal("void f: input float32 x[n], output uint32 y[n], size uint64 n", outline [[
      extern "C" __global__ void f ( float const x [ restrict n ] , // in
        unsigned y[static n] /* out, [m] */,const size_t n ) ;]])
  end)

  it("passes over attributes, and macros that decorate", function()
    assert.equal("void f: output float32 y[1]",
      outline "LIB_API __attribute__((target(\"avx2\"))) void f(float LIB_RESTRICT y[1])")
  end)

  it("knows C's types and vernier's", function()
    for spelling, dtype in pairs {
      ["unsigned long long int"] = "uint64", ["long unsigned"] = "uint64", short = "int16", ["signed char"] = "int8",
      ["unsigned char"] = "uint8", ptrdiff_t = "int64", _Bool = "bool", bool = "bool", _Float16 = "float16",
      bfloat16 = "bfloat16", __nv_bfloat16 = "bfloat16", ["float _Complex"] = "complex64",
      ["complex double"] = "complex128", uint16_t = "uint16", complex64 = "complex64",
    } do
      assert.equal(dtype, parse(("void f(%s y[1])"):format(spelling)).outputs[1].dtype, spelling)
    end
  end)

  it("lets a parameter be called index or half", function()
    assert.equal("void f: input int32 index[half], output float32 y[half], size int32 half",
      outline "void f(const int index[half], float y[half], int half)")
  end)

  it("evaluates sides as C does", function()
    local list = parse("void f(float y[n-2*3][(n+1)*2][(0-n)/4][1<<n%4][n/(n-9)][n<<62], int n)").outputs[1].sides
    local values = {}
    for i, side in ipairs(list) do
      values[i] = side.value { n = 9 } or false
    end
    assert.same({ 3, 20, -2, 2, false, false }, values)
  end)

  it("points at what is wrong", function()
    refuses("void f(const float ^*x, float y[n], int n)", "write x[n] or x[rows][cols]")
    refuses("void f(float y[^], int n)", "this side is missing")
    refuses("void f(^flaot y[n], int n)", "'flaot' is not a known type")
    refuses("void f(^long double y[n], int n)", "'long double' is not a known type")
    refuses("void f(float y[^m], int n)", "m is not a parameter")
    refuses("void f(float y[^n], float n)", "n cannot be a size")
    refuses("void f(float y[n^, int n)", "expected ']', but got ','")
    refuses("void f(float y[n] ^int n)", "expected ',' or ')'")
    refuses("void f(float y[n], int n^", "but it ends")
    refuses("void f(float y[n], int^)", "expected a name")
    refuses("void f(float y[^1.5])", "'1.5' is not a side")
    refuses("void f(float y[1], int ^y)", "two parameters named y")
    refuses("void f(index ^float y[1])", "must have an integer type")
    refuses("void f(const inout float ^y[1])", "cannot be inout")
    refuses("void ^f(const float x[1])", "has no output")
    refuses("void f(float y[1]) ^{", "this character has no meaning")
    refuses("void f(float y[1] ^/* in", "never closed")
    refuses("^", "expected a type")
  end)

  it("refuses what is past its limits", function()
    support.raises("value", "at most 16 sides", parse, "void f(float y" .. ("[1]"):rep(17) .. ")")
    support.raises("value", "at most 64 parameters", parse, "void f(" .. ("int a, "):rep(65) .. "int b)")
    support.raises("value", "at most 8192", parse, ("("):rep(9000))
    assert.equal(1, parse("void f(float y[" .. ("("):rep(4000) .. "1" .. (")"):rep(4000) .. "])").outputs[1]
      .sides[1].value {})
  end)

  it("parses or points at a place, whatever is done to it", function()
    local state = 1
    local function below(count)
      state = state * 6364136223846793005 + 1442695040888963407
      return (state >> 33) % count
    end
    local pieces = {
      "const ", "inout ", "index ", "float ", "long ", "void ", "n", "[", "]", "(", ")", ",", "*", "/", "%", "<<", "/*",
      "*/", "//", "\n", "\0", "\xff", "é", '"', "0", "99999999999999999999", "0x", ";", "-", "%s",
    }
    local parsed = 0
    for _ = 1, 5000 do
      local text = "float f(const float x[n][k], inout index int y[(n+1)/2], size_t n, int k, double a);"
      for _ = 0, below(3) do
        local at = below(#text + 1)
        text = text:sub(1, at) .. (below(3) > 0 and pieces[1 + below(#pieces)] or "") .. text:sub(at + 1 + below(4))
      end
      local ok, result = pcall(parse, text)
      if ok then
        parsed = parsed + 1
        for _, array in ipairs(result.arrays) do
          sides.shape(array, setmetatable({}, { __index = function() return below(3) end }))
        end
      elseif not result:find "value error: in the signature, .*\n  .*\n +%^$" then
        error(("%q gave: %s"):format(text, result))
      end
    end
    assert.is_true(parsed > 100 and parsed < 4900)
  end)
end)
