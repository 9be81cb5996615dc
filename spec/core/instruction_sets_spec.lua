local support = require "support"

local SCRIPT = debug.getinfo(1, "S").source:match "^@(.*/)" .. "digests.lua"

local function digests(set)
  local run = support.vernier({ "run", SCRIPT }, { env = { VERNIER_ISA = set } })
  assert.same({ 0, "" }, { run.status, run.stderr })
  local lines = {}
  for name, digest in run.stdout:gmatch "([^\n]*)\t([^\n]*)" do
    lines[name] = digest
  end
  return lines
end

describe("instruction sets", function()
  local usable = support.vernier { "info" }.stdout:match "usable sets:([^\n]*)"
  local portable

  setup(function() portable = digests "portable" end)

  for _, set in ipairs { "baseline", "avx2", "avx512" } do
    local declare = usable:find(set, 1, true) and it or pending
    declare(set .. " gives the bits of the portable loops", function()
      assert.matches("instruction set: +" .. set, support.vernier({ "info" }, { env = { VERNIER_ISA = set } }).stdout)
      local own, differing = digests(set), {}
      assert.is_string(portable["multiply complex64"])
      for name, digest in pairs(portable) do
        if own[name] ~= digest then differing[#differing + 1] = name end
      end
      table.sort(differing)
      assert.same({}, differing)
    end)
  end

  it("that the processor lacks are refused", function()
    local run = support.vernier({ "-e", "print(vn.ones { 1 } + 1)" }, { env = { VERNIER_ISA = "avx9000" } })
    assert.same({ 2, "" }, { run.status, run.stdout })
    assert.matches("avx9000.*portable", run.stderr)
  end)
end)
