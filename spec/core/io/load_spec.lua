local samples = require "core.io.samples"
local support = require "support"
local vn = require "vernier"

local fixture, sample, same = samples.fixture, samples.sample, samples.assert_same
local npy, npy_of, safetensors, zip = samples.npy, samples.npy_of, samples.safetensors, samples.zip

local folder
setup(function() folder = support.folder() end)
teardown(function() folder:remove() end)

local function load(extension, bytes, ...)
  return vn.load(folder:write("x." .. extension, bytes), ...)
end

local function refuses(cause, extension, bytes, ...)
  local message = support.raises("file", cause, load, extension, bytes, ...)
  assert.matches("/x." .. extension, message, 1, true)
end

describe("a file that NumPy wrote loads", function()
  it("in each version of .npy", function()
    for _, name in ipairs { "plain.npy", "version_2.npy", "version_3.npy" } do
      same(sample "float32", vn.load(fixture(name)))
    end
  end)

  it("with rank 0 or no element", function()
    same(vn.tensor(2.5), vn.load(fixture "scalar.npy"))
    same(vn.zeros({ 3, 0 }, "int16"), vn.load(fixture "empty.npy"))
  end)

  it("in Fortran order and big-endian, as a view that can be written", function()
    local x = vn.load(fixture "fortran_big_endian.npy")
    same(vn.arange(24):reshape { 2, 3, 4 }:astype "int32", x)
    assert.same({ 1, 2, 6 }, x.strides)
    x[2][1] = 0
    assert.same({ 0, 16 }, { x:item(2, 1, 4), x:item(2, 2, 1) })
  end)

  it("from an archive that is stored, deflated, zip64 or empty", function()
    same(samples.all "npz", vn.load(fixture "stored.npz"))
    same(samples.all "npz", vn.load(fixture "deflated_fortran_big_endian.npz"))
    assert.matches("PK\6\6", samples.bytes "zip64.npz", 1, true)
    same({ a = sample "int8", b = sample "float64" }, vn.load(fixture "zip64.npz"))
    assert.same({}, vn.load(fixture "empty.npz"))
  end)

  it("with odd names", function()
    local found = {}
    for name, x in pairs(vn.load(fixture "names.npz")) do
      found[name] = x:item()
    end
    assert.same({ arr_0 = 0, ["a/b c"] = 1, ["größe"] = 2, ["x.npy"] = 3, [""] = 4, ["bell\a"] = 5 }, found)
  end)
end)

describe("a file that safetensors wrote", function()
  it("loads, with its metadata only when that is asked for", function()
    local tensors, metadata = vn.load(fixture "all.safetensors", { metadata = true })
    same(samples.all "safetensors", tensors)
    assert.same({ ["größe"] = 'a "b"\n' }, metadata)
    assert.equal(1, select("#", vn.load(fixture "all.safetensors")))
    assert.same({ {}, {} }, { vn.load(fixture "empty.safetensors", { metadata = true }) })
  end)
end)

describe("a file that vernier 0.1 saved", function()
  it("loads", function()
    same(sample "complex128", vn.load(fixture "saved/0.1.npy"))
    same(samples.all "npz", vn.load(fixture "saved/0.1.npz"))
    same(samples.all "npz", vn.load(fixture "saved/0.1-compressed.npz"))
    local tensors, metadata = vn.load(fixture "saved/0.1.safetensors", { metadata = true })
    same(samples.all "safetensors", tensors)
    assert.same({ a = "1", b = "ü" }, metadata)
  end)
end)

describe("another writer's file loads", function()
  it("however its header is spelt", function()
    for _, header in ipairs {
      "{'descr':'<i2','fortran_order':False,'shape':(1,2)}",
      '{"shape": (1, 2,), "descr": "=i2", "fortran_order": False}   \n',
      "{u'descr': u'<i2', u'fortran_order': False, u'shape': (1L, 2L), }\r\n",
      " { 'fortran_order' : True ,\n\t'descr' : 'int16' , 'shape' : [ 1 , 2 ] }",
      "{'descr': 'h', 'fortran_order': False, 'shape': (1, 2)}" .. (" "):rep(20000),
    } do
      same(vn.tensor({ { 1, -2 } }, "int16"), load("npy", npy(header, "\1\0\254\255")))
      same(vn.tensor({ { 1, -2 } }, "int16"), load("npz", zip { { "a.npy", npy(header, "\1\0\254\255") } }).a)
    end
  end)

  it("with any byte for true", function()
    local expected, bytes = vn.tensor { false, true, true, true }, "\0\1\2\255"
    same(expected, load("npy", npy_of("|b1", "(4,)", bytes)))
    same(expected, load("npz", zip { { "a.npy", npy_of("?", "(4,)", bytes), method = 8 } }).a)
    same(expected, load("safetensors", safetensors('{"a":{"dtype":"BOOL","shape":[4],"data_offsets":[0,4]}}', bytes)).a)
  end)

  it("with folders, macOS attributes, a name in code page 437 and a member with no extension", function()
    local one, x = npy_of("|u1", "()", "\7"), vn.tensor(7, "uint8")
    same({ ["d/a"] = x, ["é"] = x, bare = x }, load("npz", zip {
      { "d/", "" }, { "d/a.npy", one }, { "__MACOSX/d/._a.npy", "junk" }, { "\x82.npy", one }, { "bare", one },
    }))
  end)

  it("with unaligned tensors in any order, null metadata and unknown fields", function()
    same({ a = vn.tensor(7, "uint8"), e = vn.zeros({ 0 }, "float32"), w = vn.tensor({ 1 }, "float32") },
      load("safetensors", safetensors([[{"w": {"shape": [1], "dtype": "F32", "data_offsets": [1, 5], "x": 1},
        "__metadata__": null, "e": {"dtype": "F32", "shape": [0], "data_offsets": [1, 1]},
        "a": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}}]], "\7" .. ("<f"):pack(1))))
  end)

  it("when it is large, big-endian and read by several threads", function()
    local x = support.data({ 4500001 }, "uint32")
    local swapped = vn.frombytes(x:tobytes(), "uint8", { x.size, 4 }):flip(2):tobytes()
    assert.is_true(x == load("npy", npy_of(">u4", "(4500001,)", swapped)))
  end)
end)

describe("vn.load", function()
  it("takes the extension in any letter case, and no other", function()
    same(sample "float32", load("NpY", samples.bytes "plain.npy"))
    assert.same({}, load("SafeTensors", samples.bytes "empty.safetensors"))
    refuses("unknown extension", "bin", samples.bytes "plain.npy")
    refuses("safetensors.torch", "pt", samples.bytes "torch.pt")
  end)

  it("reads one tensor by name, whatever the others are", function()
    same(sample "int8", vn.load(fixture "unsupported.npz", "fine"))
    same(sample "int8", vn.load(fixture "float8.safetensors", "fine", { device = "cpu" }))
    support.raises("file", 'no tensor is named "c": it has "a", "b"', vn.load, fixture "zip64.npz", "c")
    support.raises("file", "and 10 more", vn.load, fixture "stored.npz", "c")
    support.raises("file", "one tensor, with no name", vn.load, fixture "plain.npy", "c")
  end)

  it("loads on each device, and inside a reference", function()
    local expected = vn.arange(24):reshape { 2, 3, 4 }:astype "int32"
    for _, device in ipairs(vn.devices()) do
      local x = vn.load(fixture "fortran_big_endian.npy", { device = device })
      assert.equal(device, x.device)
      same(expected, x)
    end
    same(expected, (vn.reference(function() return vn.load(fixture "fortran_big_endian.npy") end)))
    support.raises("device", "tpu", vn.load, fixture "plain.npy", { device = "tpu" })
  end)

  it("keeps no file open after an error", function()
    local function open_files() return #require "pl.dir".getfiles "/proc/self/fd" end
    collectgarbage()
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    local before = open_files()
    assert.matches("^[^:]*load_spec.lua:%d+: load: file error", support.raises("file", "", function()
      local _ = vn.load(fixture "unsupported.npz")
    end))
    assert.equal(before, open_files())
  end)
end)

describe("vn.load names the cause", function()
  it("for a dtype or a rank that vernier lacks", function()
    for name, cause in pairs {
      object = "pickled", structured = "structured array", strings = "holds strings", dates = "dates",
      long = "long double", bfloat16 = "Use .safetensors", deep = "rank is at most 16",
    } do
      local message = support.raises("file", cause, vn.load, fixture "unsupported.npz", name)
      assert.matches(('tensor "%s"'):format(name), message, 1, true)
    end
    local header = '{"x":{"dtype":"F6_E2M3","shape":[4],"data_offsets":[0,3]}}'
    refuses('"F6_E2M3": its elements are packed', "safetensors", string.pack("<s8", header) .. "123")
    refuses('"<x4": the dtype is unknown', "npy", npy_of("<x4", "()", "1234"))
  end)

  it("for what is not a file", function()
    support.raises("file", "No such file", vn.load, folder.path .. "/absent.npy")
    support.raises("file", "it is a folder", vn.load, folder.path)
    folder:write("folder.npz/inner", "")
    support.raises("file", "it is a folder", vn.load, folder.path .. "/folder.npz")
    assert(os.execute(("mkfifo %s/pipe.npy"):format(folder.path)))
    support.raises("file", "a pipe", vn.load, folder.path .. "/pipe.npy")
    support.raises("file", "name too long", vn.load, ("long"):rep(2000) .. ".npy")
    support.raises("value", "zero byte", vn.load, fixture "plain.npy" .. "\0.npy")
  end)

  it("for a file of another kind", function()
    for _, extension in ipairs { "npy", "npz", "safetensors" } do
      refuses("empty", extension, "")
      refuses("git lfs pull", extension, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
      refuses("torch.save", extension, samples.bytes "torch.pt")
      refuses("torch.save", extension, samples.bytes "torch_legacy.pt")
      refuses("Python pickle", extension, samples.bytes "list.pickle")
      refuses("web page", extension, "<!DOCTYPE html><title>404</title>")
      refuses("magic bytes", extension, "1.0, 2.0, 3.0\n")
    end
    refuses("rename it to .npz", "npy", samples.bytes "stored.npz")
    refuses("it is an .npy file", "safetensors", samples.bytes "plain.npy")
    refuses("it is a .safetensors file", "npz", samples.bytes "all.safetensors")
  end)

  it("for a file cut at any byte", function()
    for _, name in ipairs { "plain.npy", "version_3.npy", "zip64.npz", "float8.safetensors" } do
      local bytes = samples.bytes(name)
      for length = 0, #bytes - 1 do
        refuses("truncated", name:match "%w+$", bytes:sub(1, length))
      end
    end
  end)

  it("for a bad .npy header", function()
    refuses("claims float64 [1000000, 1000000], 8000000000000 bytes, but 1 follow", "npy",
      npy_of("<f8", "(1000000, 1000000)", "x"))
    refuses("no file can hold", "npy", npy_of("<f8", "(4294967296, 4294967296)"))
    refuses("no file can hold", "npy", npy_of("<f8", "(18446744073709551616,)"))
    refuses("negative", "npy", npy_of("<f8", "(-1,)"))
    refuses("comma in the shape", "npy", npy_of("|u1", "(1.0,)", "x"))
    refuses("trailing bytes", "npy", samples.bytes "plain.npy":rep(2))
    refuses("claims 4294967295 bytes", "npy", "\x93NUMPY\2\0\255\255\255\255{}")
    refuses("past the limit", "npy", "\x93NUMPY\2\0" .. ("<s4"):pack((" "):rep(2 << 20)))
    refuses("unknown version 4.0", "npy", "\x93NUMPY\4\0\2\0\0\0{}")
    refuses('lacks the key "fortran_order"', "npy", npy("{'descr': '|u1', 'shape': ()}", "x"))
    refuses('duplicate key "shape"', "npy", npy "{'shape': (), 'shape': ()}")
    refuses('unknown key "\\x1B"', "npy", npy "{'\27': 1}")
    refuses("True or False", "npy", npy "{'fortran_order': 'False'}")
    refuses("only spaces", "npy", npy_of("|u1", "()}\0", "x"))
  end)

  it("for a bad archive", function()
    local one, large = npy_of("|u1", "(3,)", "abc"), npy_of("|u1", "(4000000000,)")
    for _, method in ipairs { 0, 8 } do
      refuses("CRC", "npz", (zip { { "a.npy", one, method = method } }:gsub("abc", "abd")))
      refuses("bytes cannot hold", "npz", zip { { "a.npy", large, method = method, size = #large + 4000000000 } })
      refuses("truncated: the header claims", "npz", zip { { "a.npy", large, method = method } })
    end
    refuses("members claim more", "npz", zip { { "a.npy", large, size = 4000000000, packed_size = 4000000000 } })
    refuses("more than it claims", "npz", zip { { "a.npy", one .. ("\0"):rep(999), method = 8, size = #one } })
    refuses('tensor "a"', "npz", zip { { "a.npy", one:sub(1, -2), method = 8, size = #one } })
    refuses('two tensors named "a"', "npz", zip { { "a.npy", one }, { "b.npy", one }, { "a.npy", one } })
    refuses('two tensors named "a"', "npz", zip { { "a.npy", one }, { "a", one } })
    refuses('"notes.txt": it is not an .npy array', "npz", zip { { "a.npy", one }, { "notes.txt", "hello" } })
    refuses("encrypted", "npz", zip { { "a.npy", one, flags = 1 } })
    refuses("method 12", "npz", zip { { "a.npy", one, method = 12 } })
  end)

  it("for a bad .safetensors header", function()
    local function tensor(name, shape, offsets)
      return ('"%s":{"dtype":"U8","shape":%s,"data_offsets":%s}'):format(name, shape, offsets)
    end
    local a = tensor("a", "[2]", "[0,2]")
    for _, case in ipairs {
      { '"a" and "b" overlap', a .. "," .. tensor("b", "[3]", "[1,4]") },
      { "overlap", tensor("a", "[4]", "[0,4]") .. "," .. tensor("b", "[4]", "[0,4]") },
      { 'gap of 1 bytes before "b"', a .. "," .. tensor("b", "[1]", "[3,4]") },
      { "2 trailing bytes", a },
      { "duplicate name", a .. "," .. tensor("a", "[2]", "[2,4]") },
      { "truncated", tensor("a", "[1000000000000]", "[0,1000000000000]") },
      { "its offsets hold 4", tensor("a", "[1000000000000]", "[0,4]") },
      { "no file can hold", tensor("a", "[4611686018427387905,4]", "[0,4]") },
      { "no file can hold", tensor("a", "[4]", "[0,18446744073709551620]") },
      { "negative", tensor("a", "[-2,-2]", "[0,4]") },
      { "not a whole number", tensor("a", "[4.0]", "[0,4]") },
      { "no shape", tensor("a", "4", "[0,4]") },
      { "rank is at most 16", tensor("a", "[" .. ("1,"):rep(16) .. "4]", "[0,4]") },
      { "data_offsets", tensor("a", "[4]", "[4,0]") },
      { "data_offsets", '"a":1' },
      { "no dtype", '"a":{"shape":[4],"data_offsets":[0,4]}' },
      { '"step" is not a string', '"__metadata__":{"step":1}' },
      { "zero byte", tensor("a\\u0000", "[4]", "[0,4]") },
      { "not valid JSON", '"a":' .. ("["):rep(5000) },
    } do
      refuses(case[1], "safetensors", safetensors("{" .. case[2] .. "}", "abcd"))
    end
    refuses("claims 18446744073709551615 bytes", "safetensors", ("\255"):rep(8) .. "{}")
  end)
end)
