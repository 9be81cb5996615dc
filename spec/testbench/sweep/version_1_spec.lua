-- What users store must keep its meaning. Never edit a fixture here: a change needs a new version.
local case = require "vernier.sweep.case"
local replay = require "vernier.cases.replay"
local results = require "vernier.results.records"
local source = require "vernier.cases.source"
local support = require "support"
local vn = require "vernier"

local function everything(g)
  local shape = g:shape { rank = { 0, 3 }, side = { 0, 40 } }
  local a, b = g:broadcast_shapes(2, { max_size = 30 })
  return g:tensor(shape, g:dtype()), g:tensor(a, g:dtype "float", { values = { -3, 9 } }), b, g:integer(), g:float(),
    g:boolean(), g:weighted { { 1, "x" }, { 2, "y" } }, g:permutation(#shape), g:axes(#shape, { negative = true })
end

local function sealed(tokens)
  return "v1:" .. tokens .. replay.digest("v1:" .. tokens)
end

local function arguments_of(text, generate)
  local report = vn.sweep { replay = text, quiet = true, generate = generate, check = function() return false end }
  return report.counterexample
end

local function fingerprint(arguments)
  local parts = {}
  for i, value in ipairs(arguments) do
    parts[i] = vn.is_tensor(value) and value.dtype .. table.concat(value.strides, ",") .. value:tobytes()
      or type(value) == "table" and table.concat(value, ",") or tostring(value)
  end
  return table.concat(parts, "|")
end

describe("replay strings of version 1", function()
  it("give every kind of choice", function()
    local made = arguments_of(
      "v1:s2x3:s4:l:i0:l1:i0:p4:p5:p0:eint16,2x3,7,1=-1,5=300:p1:p0:p0:efloat"
        .. "64,4,0.5,2=-2.25:i-12:ffloat64,-inf:p1:p1:l2x1:l2:p1:85c56b04",
      everything)
    assert.all_equal(vn.tensor({ { 7, -1, 7 }, { 7, 7, 300 } }, "int16"), made[1])
    assert.same({ 1, 2 }, made[1].strides)
    assert.all_equal(vn.tensor({ 0.5, 0.5, -2.25, 0.5 }, "float64"), made[2])
    assert.same({ { 1 }, -12, -math.huge, true, "y", { 2, 1 }, { -1 } }, { table.unpack(made, 3) })
  end)

  it("give the same bits for every pattern", function()
    local digests = {}
    for pattern = 0, 12 do
      local bytes = {}
      for _, dtype in ipairs(support.DTYPES) do
        for _, values in ipairs { "any", "finite", "small", "normal", "uniform", { 1, 100 } } do
          for seed = 1, 3 do
            bytes[#bytes + 1] = arguments_of(sealed(("b%s,5x9,%d,%d:"):format(dtype, pattern, seed)), function(g)
              return g:tensor({ 5, 9 }, dtype, { values = values, layout = "contiguous" })
            end)[1]:tobytes()
          end
        end
      end
      digests[pattern + 1] = replay.digest(table.concat(bytes))
    end
    assert.equal("12dd46e7 9533fc4e 99713e50 174c3b75 31c50d61 f259e7f9 46dfb373 "
      .. "b122de52 abed4560 f832eeb2 c1ae0241 caef6815 00f43834",
      table.concat(digests, " "))
  end)

  it("give a window onto a pattern", function()
    local function generate(g) return g:tensor(g:shape(), "int32", { layout = "contiguous" }) end
    local whole = arguments_of(sealed "s3x10:bint32,3x10,1,5:", generate)[1]
    local part = arguments_of(sealed "s2x2:bint32,2x2,1,5,13,10x1,0x13x24x24,-8:", generate)[1]
    assert.all_equal({ { whole:item(2, 4), -8 }, { -8, whole:item(3, 5) } }, part)
  end)

  it("give the same dtypes and layouts", function()
    local dtypes, layouts = {}, {}
    for pick = 0, 14 do
      dtypes[pick + 1] = arguments_of(sealed(("p%d:"):format(pick)), function(g) return g:dtype() end)[1]
    end
    assert.equal("float32 float64 int32 int64 int16 int8 uint8 uint16 uint32 uint64 float16 bfloat16 complex64 "
      .. "complex128 bool", table.concat(dtypes, " "))
    for pick = 0, 7 * 48 - 1 do
      local text = sealed(("p%d:p%d:eint8,2x3x4,1,5=2:"):format(pick // 48, pick % 48))
      layouts[pick + 1] = arguments_of(text, function(g) return g:tensor({ 2, 3, 4 }, "int8") end)[1]
    end
    assert.equal("a3d34eb5", replay.digest(fingerprint(layouts)))
  end)

  it("bring back any case as it was drawn", function()
    for number = 1, 500 do
      local drawn
      local sweep = { generate = everything, check = function(...) drawn = fingerprint { ... } end }
      local outcome = case.run(sweep, source.random(1, number))
      assert.equal(drawn, fingerprint(arguments_of(replay.encode(outcome.choices), everything)))
    end
  end)
end)

describe("files of version 1 still open:", function()
  local FILE = [[return { name = "old", cases = 1, seed = 1, generate = function(g) return g:integer(0, 1 << 40) end,
    check = function(n) return n ~= 123456789 end }]]

  it("a saved failure", function()
    local folder <close> = support.folder {
      ["s.lua"] = FILE,
      [".vernier/failures/old-bd2b9bd6/0.json"] = '{"version":1,"name":"old","replay":"v1:i123456789:24b34eca"}',
    }
    local result = support.vernier({ "sweep", "s.lua" }, { cwd = folder.path, env = { VERNIER_FAILURES = "" } })
    assert.matches("by a saved failure.*1: 123456789", result.stdout)
  end)

  it("the spec of a failure", function()
    local folder <close> = support.folder { ["s.lua"] = FILE, ["t.lua"] = "require 'vernier'.sweep(dofile 's.lua')" }
    for way, file in pairs { returned = "s.lua", isolated = "s.lua", called = "t.lua" } do
      folder:write("a_spec.lua", ([[it("old", function() assert.passes(require "vernier.sweep.recall" {
        version = 1, file = %q, way = %q, name = "old", replay = "v1:i123456789:24b34eca" }) end)]]):format(file, way))
      assert.matches("1 failure.*1: 123456789", support.vernier({ "test", "a_spec.lua" }, { cwd = folder.path }).stdout)
    end
  end)

  it("results", function()
    local folder <close> = support.folder()
    local lines = [[
{"version":1,"type":"run","file":"s.lua","digest":"0","shard":2,"shards":3,"sweeps":[{"name":"old","seed":7,"cases":9}]}
{"version":1,"type":"cases","sweep":"old","first":2,"count":3,"discards":1,"failed":[{"case":5,"signature":"check"}],]]
      .. [["seconds":0.5,"measures":[ [5,4,1,null,2] ],"coverage":{"ranks":{"2":2},"dtypes":{"int8":2},]] .. [[
"layouts":{"stepped":2},"devices":{"cpu":2},"empty":1,"largest":4}}
{"version":1,"type":"failure","sweep":"old","case":5,"kind":"check","signature":"check","message":"m","replay":"r"}
{"version":1,"type":"done","sweep":"old","stopped":"complete"}
]]
    local measure
    local shard = assert(results.read(folder:write("a", lines), function(record)
      measure = record.measures and { results.measure(record.measures[1]) } or measure
    end))
    local sweep = shard.sweeps[1]
    assert.same({ 2, 3, true, { 5, 4, 1, math.huge, 2 } }, { shard.shard, shard.shards, shard.finished, measure })
    assert.same({ 7, 9, 3, 1, 1 }, { sweep.seed, sweep.planned, sweep.cases, sweep.discards, sweep.failed })
    assert.same({ "r", { stepped = 2 } }, { sweep.failures[1].replay, sweep.coverage.layouts })
    assert.matches("a:1: results of version 2", select(2, results.read(folder:write("a", '{"version":2}\n'))))
    assert.matches("a:5: not a record", select(2, results.read(folder:write("a", lines .. "{\n"))))
  end)
end)
