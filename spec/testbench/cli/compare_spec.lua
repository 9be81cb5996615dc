local support = require "support"
local vn = require "vernier"

describe("vernier compare, on token ids", function()
  local function status(has_logits, id, ...)
    local folder <close> = support.folder()
    for file, values in pairs { ["golden.npz"] = { 1, 100000 }, ["new.npz"] = { 1 + 2 ^ -23, id } } do
      vn.save(folder.path .. "/" .. file, {
        logits = has_logits and vn.tensor({ values[1] }, "float32") or nil, ids = vn.tensor({ values[2] }, "int32"),
      })
    end
    return support.vernier({ "compare", "golden.npz", "new.npz", ... }, { cwd = folder.path }).status
  end

  it("keeps them exact under a tolerance that is meant for the floats", function()
    for _, words in ipairs {
      { "--rtol", "1e-4" }, { "--ulps", "2" }, { "--atol", "2" }, { "--policy", "{rtol = 1e-4}" },
      { "--policy", "jax", "--rtol", "1e-4" },
    } do
      assert.equal(0, status(true, 100000, table.unpack(words)))
      assert.equal(1, status(true, 100001, table.unpack(words)))
    end
    assert.equal(1, status(false, 100001, "--rtol", "1e-4"))
  end)

  it("gives them a tolerance that can only be meant for them", function()
    assert.equal(0, status(false, 100001, "--atol", "1"))
    assert.equal(0, status(true, 100001, "--policy", "{float32 = 'default', int32 = {rtol = 1e-4}}"))
  end)

  it("does not let them vouch for floats that were not judged", function()
    assert.equal(2, status(true, 100000, "--atol", "inf"))
  end)
end)
