local support = require "support"
local uv = require "luv"
local vn = require "vernier"

local is_report, raises = require("vernier.report").is_report, support.raises

local KINDS = { type = true, shape = true, value = true, device = true, memory = true, file = true }

local function live_tensors()
  collectgarbage()
  collectgarbage()
  return vn.memory().tensors
end

local function cycle()
  local list = {}
  list[1] = list
  return list
end

---2^56 elements in 14 small tables.
local function enormous()
  local list = 1
  for _ = 1, 14 do
    local rows = {}
    for i = 1, 16 do
      rows[i] = list
    end
    list = rows
  end
  return list
end

---Arguments of every sort. Each size among them is either small or far beyond any memory.
local function assortment()
  local freed = vn.ones { 2 }
  freed:free()
  return table.pack(
    nil, true, 0, 1, -1, 2, 1.5, 0 / 0, math.huge, 1 << 50, math.maxinteger, math.mininteger, vn.complex(1, 2),
    "", "%s%n\0", "float32", "cpu", ("long"):rep(2000), vn.square, io.stdout, coroutine.create(print), vn.random(1),
    {}, { 2, 1 }, { -1 }, { 0, 1 << 62 }, { 1 << 40, 1 << 40 }, { math.mininteger, math.maxinteger }, { 1.5 }, { "x" },
    { { 1, 2 }, { 3 } }, { 1, nil, 3 }, { 1, keepdims = true }, { nonesuch = 1 }, { [true] = 1 }, cycle(), enormous(),
    { freed }, { vn.ones { 2 }, vn.ones { 3 } }, { atol = freed }, { dtype = "" }, { shape = { -5 } },
    freed, vn.ones {}, vn.ones { 2, 2 }, vn.ones({ 2 }, "int32"), vn.ones({ 2 }, "bool"), vn.zeros { 0, 2 },
    vn.ones({ 2, 2 }, "complex64"), vn.placeholder "float32", vn.placeholder("int64", { -1, 2 }),
    vn.placeholder("float32", { 1 << 28, 1 << 28 }))
end

local function entry_points()
  local points, x, rng = {}, vn.ones {}, vn.random(1)
  for name, value in pairs(vn) do
    if type(value) == "function" and name ~= "set_threads" then points["vn." .. name] = value end
  end
  points["vn.show"] = function(...)
    local screen, nowhere <close> = io.stdout, assert(io.open("/dev/null", "w"))
    rawset(io, "stdout", nowhere)
    local _ <close> = setmetatable({}, { __close = function() rawset(io, "stdout", screen) end })
    vn.show(...)
  end
  for _, space in ipairs { "fft", "linalg", "nn" } do
    for name, value in pairs(vn[space]) do
      points[("vn.%s.%s"):format(space, name)] = value
    end
  end
  for name in ("item totable tobytes assign eq ne lt le gt ge"):gmatch "%S+" do
    points["x:" .. name] = x[name]
  end
  for name in ("uniform normal integers permutation"):gmatch "%S+" do
    points["rng:" .. name] = function(...) return rng[name](rng, ...) end
  end
  for _, code in ipairs { "local _ = a[b]", "a[b] = c", "local _ = a + b", "local _ = b ^ a", "local _ = a == b",
    "local _ = a < b", "local _ = #a, tostring(a)" } do
    local chunk = assert(load("local a, b, c = ... " .. code))
    points[code] = function(a, ...) return chunk(vn.is_tensor(a) and a or x, ...) end
  end
  return points
end

describe("any arguments", function()
  local points, names = entry_points(), {}
  for name in pairs(points) do
    names[#names + 1] = name
  end
  table.sort(names)

  local folder, home = support.folder(), uv.cwd()
  setup(function() assert(uv.chdir(folder.path)) end)
  teardown(function()
    assert(uv.chdir(home))
    assert(uv.fs_rmdir(folder.path), "a call has written a file")
  end)

  local function try_all(name)
    local values, refused = assortment(), 0
    local function try(...)
      local ok, problem = pcall(points[name], ...)
      if ok and is_report(problem) then local _ = problem.ok end -- one that nobody reads fails the test
      if ok then return true end
      refused = refused + 1
      if not KINDS[tostring(problem):match "^[^\n]-:%d+: [%w_.]+: (%a+) error: %S"] or problem:find "%-nan" then
        local shown = table.pack(...)
        for i = 1, shown.n do
          shown[i] = tostring(shown[i]):sub(1, 40)
        end
        error(("%s with (%s): %s"):format(name, table.concat(shown, ", "), tostring(problem)), 0)
      end
    end
    math.randomseed(44)
    local function any() return values[math.random(values.n)] end
    local function tensor() return values[values.n - math.random(0, 8)] end
    local function small() return math.random(2) == 1 and math.random(-2, 2) or any() end
    for i = 1, values.n do
      try(values[i])
      for j = 1, values.n do
        if try(values[i], values[j]) or j % 8 == i % 8 then try(values[i], values[j], any()) end
      end
      for _ = 1, 6 do
        try(tensor(), small(), values[i])
        try(tensor(), tensor(), values[i])
        try(tensor(), small(), small(), small(), values[i])
      end
    end
    return refused
  end

  for _, name in ipairs(names) do
    it("give " .. name .. " a result or a well-formed error, and leak nothing", function()
      local before = live_tensors()
      assert.is_true(try_all(name) > 0)
      assert.equal(before, live_tensors())
    end)
  end
end)

describe("a bad table", function()
  it("is refused with the place of the fault", function()
    raises("shape", "data[2] has 1 elements, not 2", vn.tensor, { { 1, 2 }, { 3 } })
    raises("shape", "ragged", vn.tensor, { 1, { 2 } })
    raises("shape", "ragged", vn.tensor, { { 1 }, 2 })
    raises("shape", "ragged", vn.tensor, { {}, { 1 } })
    raises("type", "data[2][1]", vn.tensor, { { 1 }, { "2" } })
    raises("type", "nil", vn.tensor, { 1, nil, 3 })
    raises("type", "name", vn.tensor, { { 1 }, { 2, name = 3 } })
    raises("type", "1000", vn.tensor, { 1, [1000] = 2 })
    raises("value", "cyclic", vn.tensor, cycle())
    raises("memory", "72057594037927936 elements", vn.tensor, enormous())
  end)

  it("is read as it is, without its metamethods", function()
    local sly = setmetatable({ 1, 2 }, { __len = function() return 1 << 40 end, __index = error })
    assert.same({ 1, 2 }, vn.tensor(sly):totable())
  end)
end)

describe("a size past the limits", function()
  local wide = vn.ones { 1 }:broadcast_to { 1 << 22, 1 << 22 }

  it("is a memory error that leaks nothing", function()
    local before = live_tensors()
    raises("memory", "overflows", vn.zeros, { 1 << 32, 1 << 32 })
    raises("memory", "overflows", vn.broadcast_to, 1, { 1 << 62, 4 })
    raises("memory", "[35184372088832]", vn.ones, { 1 << 45 })
    for _, call in ipairs {
      vn.copy, vn.sqrt, vn.transpose, vn.fft2d, wide.tobytes, wide.totable,
      function(x) return x + 1 end,
      function(x) return x:roll(1) end,
      function(x) return x:matmul(x) end,
      function(x) return vn.isclose(x, x) end,
      function(x) return vn.reference(vn.negative, x) end,
      function(x) return vn.grad(function(t) return t:item(1, 1) end)(x) end,
      function() return vn.arange(math.mininteger, math.maxinteger) end,
      function() return vn.arange(0, 1, 1e-300) end,
      function() return vn.eye(1 << 31) end,
      function() return vn.random(1):permutation(1 << 45) end,
      function() return vn.zeros { 0 }:split(1 << 45) end,
      function() return vn.zeros { 1 << 45, 0 }:totable() end,
      function() return vn.zeros { 1 << 45, 0 }:sum(2) end,
    } do
      raises("memory", "", call, wide)
    end
    assert.equal(before, live_tensors())
  end)
end)

describe("diff of a vast order", function()
  it("takes no steps where there is nothing to compute", function()
    assert.same({ 0, (1 << 50) - (1 << 40) }, vn.diff(vn.zeros { 0, 1 << 50 }, 1 << 40).shape)
    assert.same({ 3, 1 }, vn.diff(vn.placeholder("float32", { 3, 1 << 40 }), (1 << 40) - 1).shape)
    assert.same({ 0 }, vn.diff(vn.ones { 1 << 17 }, 1 << 17).shape)
  end)
end)

describe("a loop of 2000 results of 64 MB that keeps the last four #large", function()
  for _, mode in ipairs { "incremental", "generational" } do
    it("stays under 1.5 GB with the " .. mode .. " collector", function()
      local run = support.vernier { "-e", ([[
        collectgarbage %q
        local x, kept = vn.ones({ 4096, 4096 }, "float32"), {}
        for i = 1, 2000 do kept[i %% 4 + 1] = x + i end
        print(kept[1]:item(-1, -1), io.open "/proc/self/status":read "a":match "VmHWM:%%s*(%%d+) kB")
      ]]):format(mode) }
      local last, peak = run.stdout:match "(%S+)\t(%d+)"
      assert.same({ 0, "2001.0" }, { run.status, last }, run.stderr)
      assert.is_true(tonumber(peak) * 1024 < 1.5e9, peak .. " kB")
    end)
  end
end)
