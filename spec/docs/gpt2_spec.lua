local support = require "support"
local vn = require "vernier"

describe("the GPT-2 example", function()
  it("gives logits that depend on earlier tokens, and on no later one", function()
    local folder <close> = support.folder()
    local rng, width, weights = vn.random(1), 128, {}
    local function add(name, ...)
      weights[name .. ".weight"] = rng:normal({ ... }, { dtype = "float32", std = 0.1 })
      weights[name .. ".bias"] = rng:normal({ (select(-1, ...)) }, { dtype = "float32", std = 0.1 })
    end
    for name, shape in require("pl.tablex").sort {
      wte = { 20, width }, wpe = { 8, width }, ln_f = { width }, ["h.0.ln_1"] = { width }, ["h.0.ln_2"] = { width },
      ["h.0.attn.c_attn"] = { width, 3 * width }, ["h.0.attn.c_proj"] = { width, width },
      ["h.0.mlp.c_fc"] = { width, 32 }, ["h.0.mlp.c_proj"] = { 32, width },
    } do
      add("transformer." .. name, table.unpack(shape))
    end
    vn.save(folder.path .. "/model.safetensors", weights)
    local function logits(...)
      local script = support.ROOT .. "/scripts/examples/gpt2.lua"
      local run = support.vernier({ "run", script, "model.safetensors", "dump.safetensors", ... },
        { cwd = folder.path })
      assert.equal(0, run.status, run.stderr)
      local all = vn.load(folder.path .. "/dump.safetensors", "logits")
      assert.equal(all[3]:argmax():item() - 1, tonumber(run.stdout))
      return all
    end
    local a, b = logits("0", "5", "19"), logits("0", "6", "19")
    assert.shape_equal({ 3, 20 }, a)
    assert.all_close(a[1], b[1])
    assert.not_all_close(a[3], b[3])
  end)
end)
