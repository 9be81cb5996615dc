-- Checks of compiled kernels under another arithmetic, and under an estimate.
local path = require "pl.path"
local utils = require "pl.utils"
local vn = require "vernier"

local HERE = path.dirname(debug.getinfo(1, "S").source:sub(2))

---A short check of a function in a C file beside this one, with macros defined.
local function check(file, macros, signature, options)
  local code = assert(utils.readfile(path.join(HERE, file)))
  for name, value in pairs(macros) do
    code = ("#define %s %s\n%s"):format(name, value, code)
  end
  local kernel = vn.kernel { signature = signature, code = code }
  local definition = { kernel = kernel, seed = 1, jobs = 1, instrument = false }
  for name, value in pairs(options) do
    definition[name] = value
  end
  return vn.check(definition)
end

describe("a check under the arithmetic", function()
  local PRODUCT = { "void product(const float a[m][k], const float b[n][k], float c[m][n], int m, int n, int k)",
    "matmul(a, transpose(b))", { m = { 1, 6 }, n = { 1, 6 }, k = { 0, 64 } } }
  local SOFTMAX = { "void softmax(const float x[n], float y[n], int n)", "softmax(x)", { n = { 1, 64 } } }

  for _, row in ipairs {
    { "tensor-core", "tensor_core_dot", PRODUCT }, { "tf32", "tf32_dot", PRODUCT },
    { "accumulate=float16", "half_dot", PRODUCT }, { "ftz", "flushing_dot", PRODUCT },
    { "fast-math", "flushing_dot", SOFTMAX },
  } do
    it(row[1] .. " passes an emulated kernel, but not one that drops a term", function()
      local signature, reference, sizes = table.unpack(row[3])
      local function run(drop)
        return check("hardware.c", { DOT = row[2], DROP = drop }, signature,
          { reference = reference, sizes = sizes, arithmetic = row[1], cases = drop == 1 and 16 or 96 })
      end
      assert.passes(run(0))
      assert.equal("fault", run(1).findings[1].class)
    end)
  end

  it("tf32 holds an estimate to it too", function()
    local function run(arithmetic)
      return check("hardware.c", { DOT = "tf32_dot", DROP = 0 }, PRODUCT[1], { reference = PRODUCT[2], cases = 16,
        sizes = { m = 2, n = 2, k = 16 }, values = { -2, 2 }, bound = "estimated", arithmetic = arithmetic })
    end
    assert.passes(run "tf32")
    assert.equal("fail", run().verdict)
  end)
end)

describe("a check of two transformer blocks", function()
  local function blocks(x, w)
    for _ = 1, 2 do
      local h = vn.nn.layer_norm(x, { 8 })
      x = x + h:matmul(w[1]):matmul(h:matmul(w[2]):transpose()):softmax():matmul(h:matmul(w[3])):matmul(w[4])
      x = x + vn.nn.gelu(vn.nn.layer_norm(x, { 8 }):matmul(w[5])):matmul(w[6])
    end
    return x
  end

  local function run(bound)
    return check("blocks.c", {},
      "void blocks(const float x[t][8], const float w[6][8][8], float y[t][8], int t)",
      { reference = blocks, sizes = { t = { 1, 8 } }, values = { -1, 1 }, bound = bound, cases = 24 })
  end

  it("is inconclusive under the derived bound, and points to the estimate", function()
    local report = run()
    assert.equal("inconclusive", report.verdict)
    assert.matches("--bound estimated", tostring(report), 1, true)
  end)

  it("passes under the estimate", function() assert.passes(run "estimated") end)
end)
