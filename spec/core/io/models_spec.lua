-- The formats of models that are only read: GGUF, sharded safetensors and raw bytes.
local json = require "dkjson"
local lfs = require "lfs"
local samples = require "core.io.samples"
local support = require "support"
local vn = require "vernier"

local folder
before_each(function() folder = support.folder() end)
after_each(function() folder:remove() end)

describe("a GGUF file", function()
  local path = samples.fixture "quantised.gguf"

  it("gives the weights that the gguf package gives, bit for bit", function()
    for name in ("Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q4_K Q5_K Q6_K"):gmatch "%S+" do
      local expected = vn.load(samples.fixture "dequantised.npz", name)
      assert.all_close(expected, vn.load(path, name), { ulps = 0, signed_zero = true })
    end
  end)

  it("has shapes in NumPy's order, and metadata as text", function()
    local plain, metadata = vn.load(path, "plain", { metadata = true })
    assert.all_equal(vn.tensor({ { 0, 1, 2 }, { 3, 4, 5 } }, "float16"), plain)
    assert.same({ ["general.architecture"] = "test", ["general.alignment"] = "128", epsilon = "0.1" }, metadata)
  end)

  it("names a type that is not read", function()
    support.raises("file", 'tensor "IQ2_XS": its type IQ2_XS is not read', vn.load, path)
  end)

  it("is refused when it is cut anywhere before its last element", function()
    local bytes = samples.bytes "quantised.gguf"
    for length = 4, #bytes - 128, 7 do
      support.raises("file", "truncated", vn.load, folder:write("cut.gguf", bytes:sub(1, length)), "Q8_0")
    end
  end)

  it("is refused when its header cannot be true", function()
    local function head(tensors, keys) return string.pack("<c4I4i8i8", "GGUF", 3, tensors, keys) end
    local function record(name, side, type, offset) return string.pack("<s8I4i8I4i8", name, 1, side, type, offset) end
    for cause, bytes in pairs {
      ["claims more than is left"] = head(1 << 60, 0),
      ["big%-endian"] = string.pack(">c4I4", "GGUF", 3),
      ["unknown version 1"] = string.pack("<c4I4", "GGUF", 1),
      ["nests arrays"] = head(0, 1) .. string.pack("<s8I4", "k", 9) .. string.pack("<I4i8", 9, 1):rep(20),
      ["unknown type 13"] = head(0, 1) .. string.pack("<s8I4", "k", 13),
      ["general.alignment"] = head(0, 1) .. string.pack("<s8I4I4", "general.alignment", 4, 0),
      ["no file can hold"] = head(1, 0) .. record("x", -1, 0, 0),
      ["not whole Q8_0 blocks"] = head(1, 0) .. record("x", 33, 8, 0),
      ["multiple of the alignment"] = head(1, 0) .. record("x", 1, 0, 4),
      ["overlaps"] = head(2, 0) .. record("x", 16, 0, 0) .. record("y", 1, 0, 32),
      ["two tensors named"] = head(2, 0) .. record("x", 1, 0, 0) .. record("x", 1, 0, 32),
      ["number 99, is unknown"] = head(1, 0) .. record("x", 1, 99, 0),
    } do
      assert.error_matches(function() vn.load(folder:write("bad.gguf", bytes .. ("\0"):rep(256))) end, cause)
    end
  end)
end)

describe("sharded safetensors", function()
  local function index(map, start)
    return folder:write("model.safetensors.index.json", (start or "") .. json.encode { weight_map = map })
  end

  it("load what the index names, from more shards than stay open", function()
    local map = {}
    for i = 1, 40 do
      map["t" .. i] = ("s%d.safetensors"):format(i % 20)
      if i <= 20 then
        vn.save(folder.path .. "/" .. map["t" .. i], { ["t" .. i] = i, ["t" .. i + 20] = i + 20, unlisted = 0 })
      end
    end
    local tensors = vn.load(index(map, "\u{FEFF}"))
    assert.equal(40, require("pl.tablex").size(tensors))
    for i = 1, 40 do
      assert.equal(i, tensors["t" .. i]:item())
    end
  end)

  it("lie beside a link to the index, not beside its target", function()
    folder:write("blobs/1f", json.encode { weight_map = { x = "s.safetensors" } })
    vn.save(folder.path .. "/s.safetensors", { x = 7 })
    assert(lfs.link("blobs/1f", folder.path .. "/m.index.json", true))
    assert.equal(7, vn.load(folder.path .. "/m.index.json").x:item())
  end)

  it("name an absent shard or tensor, and still give the others", function()
    vn.save(folder.path .. "/s.safetensors", { x = 7 })
    local path = index { x = "s.safetensors", y = "s.safetensors", z = "gone.safetensors" }
    assert.equal(7, vn.load(path, "x"):item())
    support.raises("file", 's.safetensors": no tensor is named "y"', vn.load, path, "y")
    support.raises("file", 'gone.safetensors": cannot open', vn.load, path, "z")
  end)

  it("reach no other file", function()
    for _, shard in ipairs { "../s.safetensors", "/s.safetensors", "model.safetensors.index.json", 3 } do
      support.raises("file", "is not a .safetensors file beside it", vn.load, index { x = shard })
    end
    support.raises("file", "no weight_map", vn.load, folder:write("config.json", "{}"))
  end)
end)

describe("raw bytes", function()
  it("load as little-endian rows that fit exactly", function()
    local path = folder:write("x.bin", string.pack("<i2i2i2i2", 1, 2, 3, -4))
    assert.all_equal(vn.tensor({ { 1, 2 }, { 3, -4 } }, "int16"), vn.load(path, { dtype = "int16", shape = { 2, 2 } }))
    support.raises("file", "it has 8 bytes, but int16 [3] takes 6", vn.load, path, { dtype = "int16", shape = { 3 } })
    support.raises("type", "both a dtype and a shape", vn.load, path, { dtype = "int16" })
    support.raises("value", "has its own", vn.load, samples.fixture "plain.npy", { dtype = "int16", shape = { 3 } })
  end)
end)
