-- Allocations that fail. scarce.lua holds the scenarios; under ASan, a leak fails the process too.
local host = require "core.api.host"
local support = require "support"
local vn = require "vernier"

describe("when each allocation fails in turn", function()
  local outcomes = {}
  setup(function()
    local folder <close> = support.folder()
    -- With -O2 our malloc ends in a jump, so ASan sees the true caller and can forgive the loader's blocks.
    local program = host.compile(host.root .. "/spec/core/api/scarce.c", folder,
      "-O2 -rdynamic $(pkg-config --cflags --libs lua5.4)")
    local output = host.run { program, host.root .. "/spec/core/api/scarce.lua", host.root, host.build, folder.path }
    for name, runs, verdict in output:gmatch "([^\t\n]+)\t(%d+)\t([^\n]+)" do
      outcomes[name] = { runs = tonumber(runs), verdict = verdict }
    end
  end)

  it("each call gives a memory error or the right result, and leaves nothing behind", function()
    local problems = {}
    for name, outcome in pairs(outcomes) do
      if outcome.verdict ~= "ok" then problems[#problems + 1] = name .. ": " .. outcome.verdict end
    end
    assert(#problems == 0, table.concat(problems, "\n"))
  end)

  it("every op has been through it", function()
    for _, op in ipairs(vn.ops()) do
      assert.is_true(outcomes["op " .. op.name].runs > 0, op.name)
    end
    for _, name in ipairs { "gradient softmax", "reference matmul", "memory from the pool", "loading npz" } do
      assert.is_true(outcomes[name].runs > 0, name)
    end
  end)
end)

-- ASan cannot start under such a limit.
describe("under a limit on the address space #large", function()
  it("a transform that FFTW could not plan is an error, not an abort", function()
    local output = host.run { "env", "OMP_NUM_THREADS=1", arg[-1], "-e", [[
      local length = 1000003 -- a prime, whose plan takes several times the memory of its data
      local x = vn.ones({ length }, "complex128")
      local status = io.open "/proc/self/status":read "a"
      local limit = status:match "VmSize:%s*(%d+)" * 1024 + 5 * 16 * length
      assert(os.execute(("prlimit --pid %s --as=%d"):format(status:match "\nPid:%s*(%d+)", limit)))
      print(pcall(vn.fft.fft, x))
      print(vn.fft.fft(x:slice(1, 1, 4)):real():sum():item())
    ]] }
    assert.matches("memory error: no memory to plan a transform of length 1000003\n4.0\n", output, 1, true)
  end)
end)
