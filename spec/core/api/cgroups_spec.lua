-- The memory limits of control groups, on mock files. The kernel would kill a process that passed a real one.
local host = require "core.api.host"
local support = require "support"

local SCRIPT = 'print(pcall(vn.ones, { 40 << 20 }, "uint8"))'
local VERSIONS = {
  { line = "0::%s", type = "cgroup2 cgroup2 rw", limit = "memory.max", used = "anon", none = "max" },
  { line = "5:cpu:/other\n4:blkio,memory:%s", type = "cgroup cgroup rw,blkio,memory", limit = "memory.limit_in_bytes",
    used = "total_rss", none = "9223372036854771712" },
}

-- ASan must be the first library that is loaded.
describe("a tensor of 40 MiB #large", function()
  for number, version in ipairs(VERSIONS) do
    it("is refused by the tightest group above the process, in version " .. 3 - number, function()
      local folder <close> = support.folder()
      local mock = host.compile(host.root .. "/spec/core/api/cgroups.c", folder, "-D_GNU_SOURCE -shared -fPIC")
      local function fits(root, job_limit, used)
        folder:write("cgroup", version.line:format(root .. "/job/step/task") .. "\n")
        folder:write("mountinfo",
          ("1 0 0:1 / / rw - ext4 /dev/root rw\n30 1 0:26 %s %s/my\\040groups rw shared:4 - %s\n")
          :format(root == "" and "/" or root, folder.path, version.type))
        folder:write("my groups/job/step/task/" .. version.limit, version.none .. "\n")
        folder:write("my groups/job/" .. version.limit, (job_limit << 20) .. "\n")
        folder:write("my groups/job/memory.stat", ("file 999999999\n%s %d\n"):format(version.used, used << 20))
        local output = host.run { "env", "MOCK_ROOT=" .. folder.path, "LD_PRELOAD=" .. mock, arg[-1], "-e", SCRIPT }
        assert.is_truthy(output:find "^true" or output:find "memory error", output)
        return output:find "^true" ~= nil
      end
      assert.same({ true, false, false, false },
        { fits("", 100, 50), fits("", 30, 0), fits("", 100, 70), fits("/container", 30, 0) })
    end)
  end
end)
