-- Python functions as the code under test. Each part is pending where python3 lacks what it needs.
local process = require "vernier.support.process"
local support = require "support"
local vn = require "vernier"

local function has(module)
  return (process.run { "python3", "-c", ("import importlib.util as u; assert u.find_spec('%s')"):format(module) })
end

if not has "numpy" then return pending "Python functions: python3 has no NumPy" end

local SIGNATURE = "void f(const float x[n], float y[n], int n, int fault)"
local FAULTY = [[
import os, sys
import numpy as np
print("noise")
calls = 0
def f(x, fault):
    global calls
    calls += 1
    if fault == 1: raise IndexError("too far")
    if fault == 2: x[0] = 9
    if fault == 3: return x.astype(np.float64)
    if fault == 4: return x[None]
    if fault == 5: return x, x
    if fault == 6: sys.exit(0)
    if fault == 7: os.abort()
    return x * 0 + calls
]]

describe("a Python function", function()
  it("has its faults named, and its worker stays up", function()
    local folder <close> = support.folder()
    local kernel <close> = vn.kernel { source = folder:write("it's a.py", FAULTY), signature = SIGNATURE }
    kernel.worker.is_quiet = true
    for fault, words in ipairs {
      "exception: it raises IndexError at it's a.py:8: too far", "changed input: it changes x",
      "it gives float64 [1] for y, which is float32 [1]", "it gives float32 [1, 1] for y", "it returns 2 values",
      "it raises SystemExit",
    } do
      support.raises("value", words, kernel, { 1 }, fault)
    end
    assert.all_equal({ 7 }, kernel({ 1 }, 0))
    support.raises("value", "crash: it dies of SIGABRT", kernel, { 1 }, 7)
    assert.all_equal({ 1 }, kernel({ 1 }, 0))
  end)

  it("gets strided arrays and parameters, and returns several outputs", function()
    local kernel <close> = vn.kernel {
      signature = "long f(const float x[n] strides(step), int step, int n, double by, inout double z[n])",
      arrays = "numpy", code = "def f(x, by, z):\n  z += by * x\n  return x.strides[0], z",
    }
    local stride, z = kernel({ 1, 2 }, 0.5, { 10, 20 }, { sizes = { step = -3 } })
    assert.same({ -12, { 10.5, 21 } }, { stride:item(), z:totable() })
  end)

  it("gets a size or a keyword that it asks for by name, and its sizes need no declaration", function()
    local kernel <close> = vn.kernel {
      signature = "void f(const float x[n], float by, float y[k])", arrays = "numpy",
      code = "def f(x, k, *, by): return x[:k] * by",
    }
    assert.all_equal({ 2, 4 }, kernel({ 1, 2, 3 }, 2, { sizes = { k = 2 } }))
  end)

  it("of scalars is called for each element", function()
    local kernel <close> = vn.kernel {
      signature = "double f(double x, int by)", arrays = "numpy", call = "return np.ldexp(1 / x, by)",
    }
    local looped <close> = kernel:elementwise { "x" }
    assert.all_equal({ 4, 2 }, looped({ 1, 2 }, 2))
    support.raises("value", "ZeroDivisionError", looped, { 1, 0 }, 2)
  end)

  it("is found by a pattern, or its absence is explained", function()
    local code = "def f_a(x, k): return x\ndef f_b(x): return x\nf_c = 3"
    local family = vn.kernel { code = code, arrays = "numpy", signature = SIGNATURE:gsub("f%(", "f_*(") }
    assert.same({ 1, "f_a" }, { #family.functions, family.functions[1].name })
    support.raises("value", "cannot be called as f_b(x, fault)", family.sibling, family, "f_b")
    support.raises("file", "SyntaxError", vn.kernel, { code = "def", arrays = "numpy", signature = SIGNATURE })
  end)

  it("may take PyTorch's tensors", function()
    if not has "torch" then return pending "python3 has no PyTorch" end
    local kernel <close> = vn.kernel {
      signature = "void f(const bfloat16 x[m][n], bfloat16 y[n][m], int m, int n)", arrays = "torch",
      setup = "import torch", call = "return torch.relu(x).T",
    }
    kernel.worker.is_quiet = true
    assert.all_equal(vn.tensor({ { 1 }, { 0 } }, "bfloat16"), kernel { { 1, -2 } })
    assert.same({ 3, 0 }, kernel(vn.zeros({ 0, 3 }, "bfloat16")).shape)
  end)
end)
