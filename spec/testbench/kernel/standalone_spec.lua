-- A failure that is written out shows without vernier, and stops showing when the code is mended.
local marshal = require "vernier.kernel.marshal"
local standalone = require "vernier.kernel.standalone"
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local SOURCE = [[
#include <stdlib.h>
typedef struct { _Float16 d; signed char q[2]; } block;
static double f(const float *x, block *y, int n, int step) {
  for (int i = 0; i < n; i++) y[i].d = x[(n - 1 - i) * -step], y[i].q[0] = y[i].q[1] = -i;
  FAULT;
  return n;
}
int main(void) { return 0; }
]]
local SIGNATURE = "double f(const float x[n] strides(step), block y[n], int n, int step)"

local function write_out(folder, name, definition)
  definition.source, definition.signature = folder:write(name, "#define FAULT\n" .. SOURCE), SIGNATURE
  local kernel, x = vn.kernel(definition), vn.tensor({ 0.5, -math.huge, 0 / 0 }, "float32")
  local call, q = marshal.call(kernel, { x }, { n = 3, step = -2 }), { { 0, 0 }, { -1, -1 }, { -2, -2 } }
  local text, suffix = standalone(kernel, call, { place = "end", poison = "nan" }, {
    message = "*/ a\\\n#error b", expected = { vn.tensor(3.0), x:astype "float16", vn.tensor(q, "int8") },
  })
  folder:write("failure" .. suffix, text)
  return function(fault)
    folder:write(name, ("#define FAULT %s\n%s"):format(fault, SOURCE))
    local command = text:match "\n//   ([^\n]*)"
    local ok = os.execute(("cd %s && { %s; } >log 2>&1"):format(utils.quote_arg(folder.path), command))
    return (ok and "passes: " or "fails: ") .. folder:read "log"
  end
end

describe("a standalone failure", function()
  it("shows wrong values, stray writes, stray reads and an exit", function()
    local folder <close> = support.folder()
    local run = write_out(folder, "a b.c", {})
    assert.equal("passes: all is well\n", run "")
    assert.equal("fails: y.d[0] is 0.25, expected 0.5 +- 0\ny.q[3] is 5, expected -1\n"
      .. "byte 4 of x was written, and must not be\n", run "y[0].d = 0.25, y[1].q[1] = 5, ((float *)x)[1] = 0")
    assert.matches("^fails: Segmentation", run "*(volatile float *)(x + 5)")
    assert.equal("fails: the function ended the process\n", run "exit(0)")
  end)

  it("carries C++, a call and a setup", function()
    local folder <close> = support.folder()
    local run = write_out(folder, "a.cpp",
      { setup = "static int one; one = 1;", call = "return one * f(x, y, n, step);" })
    assert.equal("passes: all is well\n", run "")
  end)
end)
