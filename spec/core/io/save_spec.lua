local samples = require "core.io.samples"
local support = require "support"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local raises, same, sample = support.raises, samples.assert_same, samples.sample
local FORMS = { { "npy" }, { "npz" }, { "npz", compress = true }, { "safetensors" } }

local folder
before_each(function() folder = support.folder() end)
after_each(function() folder:remove() end)

local function at(name) return folder.path .. "/" .. name end

local function listing()
  local names = {}
  for name in uv.fs_scandir_next, assert(uv.fs_scandir(folder.path)) do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---Saves one tensor in a form, and gives the tensor that loads and the bytes of the file.
local function round_trip(form, x)
  local name = "x." .. form[1]
  os.remove(at(name))
  vn.save(at(name), form[1] == "npy" and x or { x = x }, { compress = form.compress })
  return vn.load(at(name), form[1] ~= "npy" and "x" or nil), folder:read(name)
end

describe("vn.save", function()
  it("writes the bytes that NumPy and safetensors write", function()
    for _, name in ipairs { "plain.npy", "scalar.npy", "empty.npy", "empty.npz", "empty.safetensors" } do
      vn.save(at(name), vn.load(samples.fixture(name)))
      assert.equal(samples.bytes(name), folder:read(name))
    end
    vn.save(at "a.safetensors", samples.all "safetensors", { metadata = { ["größe"] = 'a "b"\n' } })
    assert.equal(samples.bytes "all.safetensors", folder:read "a.safetensors")
  end)

  it("writes the same archive on any day and in any time zone", function()
    local code = ("vn.save('a.npz', vn.load(%q))"):format(samples.fixture "deflated_fortran_big_endian.npz")
    assert.equal("", support.vernier({ "-e", code }, { cwd = folder.path, env = { TZ = "XXX-13" } }).stderr)
    local function dates(bytes) return { bytes:match "PK\3\4......(....)", bytes:match "PK\1\2........(....)" } end
    assert.same({ "\0\0\33\0", "\0\0\33\0" }, dates(folder:read "a.npz"))
    vn.save(at "b.npz", samples.all "npz")
    assert.equal(folder:read "a.npz", folder:read "b.npz")
  end)

  for _, form in ipairs(FORMS) do
    local title = form[1] .. (form.compress and ", compressed," or "")

    it("keeps every bit in " .. title .. " of each dtype, layout and device", function()
      for _, dtype in ipairs(support.DTYPES) do
        for _, shape in ipairs(dtype ~= samples.LACKS[form[1]] and { {}, { 2, 0 }, { 3, 5, 7 } } or {}) do
          local x = support.data(shape, dtype)
          if dtype:find "float" then x = support.data(shape, "uint" .. dtype:match "%d+"):bitcast(dtype) end
          local loaded, bytes = round_trip(form, x)
          same(x, loaded)
          for _, device in ipairs(x.size > 1 and vn.devices() or {}) do
            for layout, view in support.layouts(x:to(device)) do
              assert.equal(bytes, select(2, round_trip(form, view)), dtype .. " " .. layout)
            end
          end
        end
      end
    end)
  end

  it("writes a view of several pieces in order", function()
    local flat = vn.arange(2 * 1100003)
    for i, view in ipairs {
      flat:flip(), flat:reshape { 1100003, 1, 2 }:permute_dims { 3, 2, 1 },
      flat:slice(1, 1, 1500):broadcast_to { 2, 777, 1500 },
    } do
      local name = i == 2 and "x.npz" or "x.safetensors"
      vn.save(at(i .. name), { x = view })
      assert.is_true(view == vn.load(at(i .. name), "x"))
    end
  end)

  it("takes Lua data, a traced tensor and one of the reference", function()
    vn.save(at "a.NPZ", { list = { 1, 2 }, number = 0.5, flag = true })
    same({ list = vn.tensor { 1, 2 }, number = vn.tensor(0.5), flag = vn.tensor(true) }, vn.load(at "a.NPZ"))
    vn.grad(function(x)
      vn.save(at "traced.npy", x)
      return x:sum()
    end)(sample "float32")
    same(sample "float32", vn.load(at "traced.npy"))
    local rounded = vn.reference(function(x)
      vn.save(at "wide.npy", (x / 3):flip())
      return (x / 3):flip()
    end, sample "float32")
    same(rounded, vn.load(at "wide.npy"))
  end)

  it("keeps odd names, paths and metadata", function()
    local tensors, metadata = {}, { [""] = "", ["\27\"\\"] = "🙂\n" }
    for i, name in ipairs { "", "a", "a.npy", "a/", "../b", "a\\b", "größe 🙂", '"\n', ("n"):rep(1000) } do
      tensors[name] = vn.tensor(i)
    end
    local stem = at("é 'q\" " .. ("n"):rep(236))
    vn.save(stem .. ".npz", tensors)
    same(tensors, vn.load(stem .. ".npz"))
    vn.save(stem .. ".safetensors", tensors, { metadata = metadata })
    local loaded, found = vn.load(stem .. ".safetensors", { metadata = true })
    same(tensors, loaded)
    assert.same(metadata, found)
  end)

  it("refuses what a format cannot hold, with the way out, and keeps the old file", function()
    local x, freed = vn.ones { 2 }, vn.ones { 2 }
    freed:free()
    for _, case in ipairs {
      { "type", "use .safetensors", "npy", sample "bfloat16" },
      { "type", "tensor \"b\": NumPy's formats cannot hold bfloat16", "npz", { a = x, b = sample "bfloat16" } },
      { "type", "cannot hold complex128: use .npz", "safetensors", { a = x, b = sample "complex128" } },
      { "type", "goes in .npz", "npy", { a = x } },
      { "type", "goes in .npy", "npz", x },
      { "type", "a list", "npz", { x, x } },
      { "type", "name must be a string", "npz", { [5] = x } },
      { "type", "Expected numeric data for 'b'", "npz", { a = x, b = "text" } },
      { "value", "placeholder", "npz", { a = x, b = vn.placeholder "float32" } },
      { "value", "freed", "npz", { a = x, b = freed } },
      { "value", "zero byte", "npz", { ["a\0"] = x } },
      { "value", "UTF-8", "safetensors", { ["\255"] = x } },
      { "value", "cannot hold this name", "npz", { ["\1"] = x } },
      { "value", "at most 65531 bytes", "npz", { [("n"):rep(65532)] = x } },
      { "value", "keeps this name", "safetensors", { __metadata__ = x } },
      { "value", "only .safetensors can hold metadata", "npz", {}, { metadata = { a = "b" } } },
      { "value", "only .npz can be compressed", "npy", x, { compress = true } },
      { "type", "metadata must be a string, got 1", "safetensors", {}, { metadata = { step = 1 } } },
      { "type", "unknown option 'level'", "npz", {}, { level = 9 } },
      { "file", "No space left", "npy", x:broadcast_to { 1 << 52, 2 } },
      { "file", "unknown extension", "txt", x },
    } do
      local name = "old." .. case[3]
      raises(case[1], case[2], vn.save, folder:write(name, "old"), case[4], case[5])
      assert.equal("old", folder:read(name))
    end
    assert.same({ "old.npy", "old.npz", "old.safetensors", "old.txt" }, listing())
  end)

  it("names what is wrong with the place", function()
    raises("file", "No such file or directory", vn.save, at "absent/a.npy", 1)
    assert(uv.fs_mkdir(at "folder.npy", tonumber("755", 8)))
    raises("file", "it is a folder", vn.save, at "folder.npy", 1)
    assert(os.execute(("mkfifo %s"):format(at "pipe.npy")))
    raises("file", "a pipe", vn.save, at "pipe.npy", 1)
    assert(uv.fs_symlink("loop.npy", at "loop.npy"))
    raises("file", "symbolic links", vn.save, at "loop.npy", 1)
    assert.same({ "folder.npy", "loop.npy", "pipe.npy" }, listing())
    os.remove(at "loop.npy")
  end)

  it("writes through links, and keeps the permissions", function()
    local function mode(name) return ("%o"):format(uv.fs_stat(at(name)).mode & 511) end
    folder:write("store/plain", "")
    assert(uv.fs_symlink("store/link", at "a.npy"))
    assert(uv.fs_symlink("blob", at "store/link"))
    vn.save(at "a.npy", 1)
    assert.equal(mode "store/plain", mode "store/blob")
    assert(uv.fs_chmod(at "store/blob", tonumber("660", 8)))
    vn.save(at "a.npy", 2)
    assert.same({ "store/link", "660", 2 },
      { uv.fs_readlink(at "a.npy"), mode "store/blob", vn.load(at "a.npy"):item() })
  end)

  -- A limit on the size of files stands in for a full disk. Its signal kills, unless it is ignored.
  for _, form in ipairs(FORMS) do
    it(("leaves the old %s whole, and nothing else, after a failed write or a kill"):format(form[1]), function()
      local name = "old." .. form[1]
      local code = ("local x = vn.random(1):normal { 20000 } vn.save(%q, %s, { compress = %s })"):format(
        folder:write(name, "old"), form[1] == "npy" and "x" or "{ a = 1, x = x }", form.compress)
      local command = "ulimit -c 0; ulimit -f 64; exec " .. utils.quote_arg { arg[-1], "-e", code }
      local _, _, _, errors = utils.executeex("trap '' XFSZ; " .. command)
      assert.matches("file error: .*cannot write it: File too large", errors)
      assert.same({ "old", { name } }, { folder:read(name), listing() })
      assert.equal("signal", select(2, os.execute(command)))
      assert.equal("old", folder:read(name))
      local O_TMPFILE_HERE = { [0xEF53] = "ext4", [0x01021994] = "tmpfs", [0x58465342] = "xfs", [0x9123683E] = "btrfs" }
      if O_TMPFILE_HERE[uv.fs_statfs(folder.path).type] then assert.same({ name }, listing()) end
    end)
  end
end)

describe("the peak of memory #large", function()
  ---How far the peak of memory rises while `code` runs, in MB.
  local function growth(before, code)
    local run = support.vernier({ "-e", ([[
      local function peak() return io.open "/proc/self/status":read "a":match "VmHWM:%%s*(%%d+) kB" // 1024 end
      %s
      local start = peak()
      %s
      print(peak() - start)]]):format(before, code) }, { cwd = folder.path })
    return assert(tonumber(run.stdout), run.stderr)
  end

  it("in comparing five pairs is that of the largest, 96 MB, and at most 64 MB in the pool", function()
    local tensors = {}
    for i = 1, 5 do
      tensors["t" .. i] = vn.ones { 1 }:broadcast_to { (7 + i) << 19 }
    end
    vn.save(at "x.safetensors", tensors)
    local compare = [[local print = print; _G.print = function() end
      assert(require "vernier.cli.compare" { "x.safetensors", "x.safetensors" } == 0)]]
    assert.is_true(growth("", compare) < 96 + 64)
  end)

  for _, form in ipairs(FORMS) do
    it(("for 96 MB in %s has no copy on saving, and one on loading"):format(form[1]), function()
      local name = "x." .. form[1]
      local save = ("vn.save(%q, %s, { compress = %s })"):format(
        name, form[1] == "npy" and "x" or "{ x = x }", form.compress)
      assert.is_true(growth("local x = vn.ones { 4096 }:broadcast_to { 3072, 4096 }", save) < 32)
      local loading = growth("", ("vn.load %q"):format(name))
      assert.is_true(loading > 90 and loading < 112, loading)
    end)
  end
end)
