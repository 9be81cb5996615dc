local host = require "core.api.host"
local support = require "support"
local utils = require "pl.utils"

describe("OpenBLAS's kernels", function()
  it("are named by vernier info", function()
    assert.matches("\nBLAS kernels: +%w+\n", support.vernier { "info" }.stdout)
  end)

  it("follow the processor's features where the library has fallen back on old ones", function()
    local flags = utils.readfile "/proc/cpuinfo"
    local best = flags:find " avx512vl " and "SkylakeX" or flags:find " avx2 " and "Haswell"
    if not best or os.getenv "OPENBLAS_CORETYPE" then pending "it needs AVX2, and OpenBLAS's own choice" end
    require "vernier"
    local blas = utils.readfile "/proc/self/maps":match "/%S*libopenblas%S*"
    local folder <close> = support.folder()
    local program = host.compile(host.root .. "/spec/core/api/old_blas.c", folder, "-ldl", true)
    for _, old in ipairs { "gotoblas_PRESCOTT", "gotoblas_HASWELL" } do
      local output = host.run { program, host.build .. "/lib/libvernier.so", blas, old }
      if output == "" then pending "it needs an OpenBLAS with the kernels of every processor" end
      assert.equal(best .. " unset\n", output)
    end
  end)
end)
