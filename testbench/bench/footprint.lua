-- Costs other than an op's time: starting up, growing tenfold, and memory beyond operands and result.
local dtypes = require "vernier.dtypes"
local process = require "vernier.support.process"
local timer = require "vernier.bench.timer"
local utils = require "pl.utils"
local vn = require "vernier"

local footprint = {}

---@param x vernier.Tensor
---@return vernier.Tensor, vernier.Tensor
local function with_neighbour(x)
  return x, x * (1 + 2 ^ -22)
end

---No temporary may be made on the way to the inputs: the pool would keep it, and hide the op's own.
---@type {name: string, run: function, inputs?: function, dtype?: vernier.Dtype, is_linear?: boolean}[]
local OPS = {
  { name = "add", run = vn.add, inputs = with_neighbour, is_linear = true },
  { name = "exp", run = vn.exp, is_linear = true },
  { name = "sum first axis", run = function(x) return x:sum(1) end, is_linear = true },
  { name = "transpose", run = vn.transpose, is_linear = true },
  { name = "roll", run = function(x) return x:roll({ 1001, -77 }, { 1, 2 }) end, is_linear = true },
  { name = "compare", run = vn.compare, inputs = with_neighbour, is_linear = true },
  { name = "softmax", run = vn.softmax },
  { name = "fft2d", run = vn.fft2d, dtype = "complex64" },
  { name = "rfft2", run = vn.fft.rfft2 },
}

---@param op table
---@param x vernier.Tensor
---@return vernier.Tensor[]
local function inputs_of(op, x)
  return op.inputs and { op.inputs(x) } or { x }
end

---@param scale number
---@param dtype? vernier.Dtype
---@return vernier.Tensor
local function square(scale, dtype)
  local side = math.ceil(4096 * scale ^ 0.5)
  return vn.random(1):normal({ side, side }, { dtype = dtype or "float32" })
end

---From the start of a process to its end, with one tiny op between.
---@param run vernier.BenchRun
---@return table<string, vernier.Timing> timings by library
function footprint.start_up(run)
  local commands = { vernier = { run.settings.command, "-e", "local _ = vn.ones { 8 } + 1" } }
  for _, peer in ipairs(run.peers) do
    commands[peer.name] = { run.settings.python, "-c", ("import %s as m; m.ones(8) + 1"):format(peer.key) }
  end
  local timings = {}
  for name, words in pairs(commands) do
    local samples, deadline = {}, vn.clock() + run.settings.seconds
    repeat
      local start = vn.clock()
      if not process.run(words) then error(("%s does not start"):format(words[1]), 0) end
      samples[#samples + 1] = vn.clock() - start
    until #samples >= 3 and vn.clock() >= deadline
    timings[name] = timer.summarise(samples)
  end
  return timings
end

---@class vernier.BenchGrowth
---@field name string
---@field elements integer of the smaller operand
---@field small number seconds
---@field large number seconds for ten times as many
---@field factor number

---@param settings vernier.BenchSettings
---@return vernier.BenchGrowth[]
function footprint.scaling(settings)
  local small, results = square(settings.scale), {}
  local wide = vn.concat({ small, small }, 2)
  local large <close> = vn.concat { wide, wide, wide, wide, wide }
  wide:free()
  for _, op in ipairs(OPS) do
    if op.is_linear then
      local turns, samples = {}, { {}, {} }
      for i, x in ipairs { small, large } do
        turns[i] = timer.calibrate(timer.batch(op.run, inputs_of(op, x)))
      end
      for _, i in ipairs { 1, 2, 1, 2 } do
        local list, taken = samples[i], turns[i](settings.seconds / 2)
        table.move(taken, 1, #taken, #list + 1, list)
      end
      local before, after = timer.summarise(samples[1]).median, timer.summarise(samples[2]).median
      results[#results + 1] = {
        name = op.name, elements = small.size, small = before, large = after, factor = after / before,
      }
    end
    collectgarbage()
  end
  return results
end

---@param field "VmRSS"|"VmHWM"
---@return integer bytes
local function resident(field)
  return 1024 * assert(utils.readfile "/proc/self/status"):match(field .. ":%s*(%d+)") // 1
end

---Runs in a new process, whose pool is empty. Prints the bytes of operands and result, and the peak beyond them.
---@param index integer
---@param scale number
function footprint.print_peak(index, scale)
  local op, _ <close> = OPS[index], require("vernier.watch").open() -- the verdict of a comparison is not wanted
  op.run(table.unpack(inputs_of(op, vn.ones({ 64, 64 }, op.dtype or "float32")))) -- pages the code in
  local inputs = inputs_of(op, square(scale, op.dtype))
  local before, held = resident "VmRSS", #inputs * inputs[1].size * dtypes.by_name[inputs[1].dtype].size
  local result = op.run(table.unpack(inputs))
  local made = vn.is_tensor(result) and result.size * dtypes.by_name[result.dtype].size or 0
  print(held + made, math.max(0, resident "VmHWM" - before - made))
end

---@class vernier.BenchPeak
---@field name string
---@field needed integer bytes of the operands and the result
---@field extra integer bytes beyond them at the peak

---@param settings vernier.BenchSettings
---@return vernier.BenchPeak[]
function footprint.memory(settings)
  local results = {}
  for index, op in ipairs(OPS) do
    local code = ("require 'vernier.bench.footprint'.print_peak(%d, %a)"):format(index, settings.scale)
    local ok, output = process.run { settings.command, "-e", code }
    if not ok then error(("%s failed in a process of its own: %s"):format(op.name, output), 0) end
    local needed, extra = output:match "(%d+)%s+(%d+)%s*$"
    results[index] = { name = op.name, needed = tonumber(needed), extra = tonumber(extra) }
  end
  return results
end

return footprint
