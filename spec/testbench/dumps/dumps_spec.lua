local json = require "dkjson"
local samples = require "core.io.samples"
local similarity = require "vernier.dumps.similarity"
local support = require "support"
local tablex = require "pl.tablex"
local vn = require "vernier"

local folder
before_each(function() folder = support.folder() end)
after_each(function() folder:remove() end)

local function run(status, ...)
  local result = support.vernier({ ... }, { cwd = folder.path })
  assert.equal(status, result.status, result.stdout .. result.stderr)
  return result.stdout .. result.stderr
end

describe("relative L2 error and cosine", function()
  local function of(expected, actual) return { similarity(vn.tensor(expected), vn.tensor(actual)) } end

  it("do not depend on the scale", function()
    for _, scale in ipairs { 1.0, 2.0 ^ 1000, 2.0 ^ -1060 } do
      assert.all_close({ math.sqrt(2) / 5, 0.96 }, of({ 3 * scale, 4 * scale }, { 4 * scale, 3 * scale }))
    end
  end)

  it("leave out a mask that both sides have, and no other infinity", function()
    assert.all_close({ 1.0, 1.0 }, of({ -math.huge, 0 / 0, 2 }, { -math.huge, 0 / 0, 4 }))
    assert.all_equal({ math.huge, 0 / 0 }, of({ 1.0, 2 }, { math.huge, 2 }))
    assert.same({ { 0, 1 }, { 1, 0 }, { math.huge, 0 } }, { of({ 0 }, { 0 }), of({ 2 }, { 0 }), of({ 0 }, { 2 }) })
  end)

  it("cover every piece of a large complex tensor", function()
    local e, a = support.data({ 2, 3, 40000 }, "complex128", 1), support.data({ 2, 3, 40000 }, "complex128", 2)
    local function norm(x) return x:abs():square():sum():sqrt():item() end
    local cosine = (e:conj() * a):real():sum():item() / norm(e) / norm(a)
    assert.all_close({ norm(a - e) / norm(e), cosine }, { similarity(e, a) }, { rtol = 1e-10 })
  end)
end)

describe("vernier compare, on the dump of a model", function()
  local x = vn.random(1):normal({ 50 }, { dtype = "float32" })

  local function dump(error_of)
    local golden, port = {}, {}
    for i = 0, 11 do
      golden["h." .. i], port["h." .. i] = x, x * (1 + error_of(i))
    end
    vn.save(folder.path .. "/a.safetensors", golden)
    vn.save(folder.path .. "/b.safetensors", port)
  end

  it("names the first layer at which the error jumps, past those that only creep", function()
    dump(function(i) return i < 9 and 1e-6 * 2 ^ i or 0.1 end)
    assert.matches("+%-%-%-%-%-%-%-%-%-^%-%-\nthe error first jumps at h.9: relative L2 0.1,[^\n]*\nfail",
      run(1, "compare", "a.safetensors", "b.safetensors", "--svg", "error.svg"))
    assert.matches(">h.9</text>", folder:read "error.svg", 1, true)
    local record = json.decode(run(1, "compare", "a.safetensors", "b.safetensors", "--json"))
    assert.equal("h.9", record.first_jump)
    assert.near(0.1, record.tensors[12].relative_l2, 1e-6)
  end)

  it("keeps the expected file's order", function()
    local header = '{"z":{"dtype":"I8","shape":[],"data_offsets":[0,1]},'
      .. '"a":{"dtype":"I8","shape":[],"data_offsets":[1,2]}}'
    folder:write("a.safetensors", samples.safetensors(header, "\1\1"))
    vn.save(folder.path .. "/b.npz", { a = vn.ones({}, "int8"), z = vn.ones({}, "int8") })
    assert.matches("^ok +z: .*\nok +a: ", run(0, "compare", "a.safetensors", "b.npz"))
    assert.equal("z  int8 []\na  int8 []\n", run(0, "ls", "a.safetensors"))
  end)

  it("chooses by an exact name, else by a glob that matches", function()
    vn.save(folder.path .. "/a.npz", { ["w[1]"] = 1, w1 = 2, w2 = 3 })
    for glob, names in pairs { ["w[1]"] = { "w[1]" }, ["w[12]"] = { "w1", "w2" }, ["*2"] = { "w2" } } do
      local record = json.decode(run(0, "compare", "a.npz", "a.npz", "--only", glob, "--json"))
      assert.same(names, tablex.imap(function(tensor) return tensor.name end, record.tensors))
    end
    assert.matches("no tensor named v*", run(2, "compare", "a.npz", "a.npz", "--only", "v*"), 1, true)
  end)

  it("applies --dtype and --shape to the raw file alone", function()
    vn.save(folder.path .. "/a.npz", { x = x:reshape { 5, 10 } })
    folder:write("x.bin", x:tobytes())
    run(0, "compare", "a.npz", "x.bin", "--dtype", "float32", "--shape", "5,10")
    assert.matches("shapes differ", run(1, "compare", "x.bin", "a.npz", "--dtype", "float32", "--shape", "(10, 5)"))
    assert.matches("both %-%-dtype and %-%-shape", run(2, "compare", "a.npz", "x.bin", "--dtype", "float32"))
    assert.matches("for raw bytes", run(2, "compare", "a.npz", "a.npz", "--dtype", "float32", "--shape", "50"))
  end)
end)

describe("vernier ls", function()
  it("shows quantised types, read or not", function()
    assert.matches("^Q8_0    float32 %[2, 32%] %(from Q8_0%)\n.*\nIQ2_XS  IQ2_XS %[2, 256%] %(not read%)\nplain",
      run(0, "ls", samples.fixture "quantised.gguf"))
  end)

  it("lists the rest of a file in which one tensor cannot be read, and fails", function()
    assert.matches("fine +int8", run(2, "ls", samples.fixture "unsupported.npz"))
    assert.matches("cannot open", run(2, "ls", "absent.gguf"))
  end)
end)
