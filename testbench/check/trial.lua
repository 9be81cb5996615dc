-- Calls a kernel on one case in several settings, and says what went wrong first.
local case = require "vernier.check.case"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local expect = require "vernier.check.expect"
local judge = require "vernier.check.judge"
local marshal = require "vernier.kernel.marshal"
local message = require "vernier.check.message"
local replay = require "vernier.cases.replay"
local tablex = require "pl.tablex"

local vn = core.public
local trial = { ALL = { 1, 2, 3, 4 } }

---The last case is judged. Those before it only run, to leave their state.
---@class vernier.Trial
---@field terms vernier.Contract
---@field cases vernier.KernelCase[]
---@field case vernier.KernelCase the last
---@field choices vernier.Choice[]
---@field call vernier.KernelCall
---@field expectations vernier.Expectation[]
---@field settings vernier.Setting[]
---@field has_tensor_parameters? boolean the reference has been tried with them

---@class vernier.Finding: vernier.Mismatch
---@field run integer the setting in which it showed

---The last repeats the first with other poison, so those two must agree to the bit.
---@param turn integer
---@return vernier.Setting[]
local function settings_for(turn)
  return {
    { place = "end", poison = "nan" },
    { place = "start", poison = "large", protect = true },
    { place = "shifted", poison = turn % 2 == 0 and "nan" or "large", turn = turn },
    { place = "end", poison = "zero" },
  }
end

---@param terms vernier.Contract
---@param record vernier.Choice[]
---@return vernier.Trial? trial nil when the case is discarded
---@return vernier.Choice[] choices
---@return string? refusal the reference's words
function trial.new(terms, record)
  local cases, choices = case.read(terms, record)
  if not cases then return nil, choices end
  local expectations, refusal
  for _, each in ipairs(cases) do
    expectations, refusal = expect(terms, each.inputs, each.sizes)
    if not expectations then
      return nil, choices, ("%s (%s)"):format(message.sizes(terms.signature, each.sizes), refusal)
    end
  end
  local last = cases[#cases]
  return {
    terms = terms, cases = cases, case = last, choices = choices, expectations = expectations,
    call = marshal.call(terms.kernel, last.inputs, last.sizes), settings = settings_for(last.turn),
  }, choices
end

---Makes the calls that these cases would, and ignores what comes of them.
---@param terms vernier.Contract
---@param worker vernier.Worker
---@param earlier vernier.KernelCase
---@param seconds number
function trial.rehearse(terms, worker, earlier, seconds)
  local call = marshal.call(terms.kernel, earlier.inputs, earlier.sizes)
  for _, setting in ipairs(settings_for(earlier.turn)) do
    if not worker:call(call, setting, seconds) then return end
  end
end

---IEEE 754 lets a signalling NaN spoil a result that a quiet one does not, such as pow(NaN, 0). So a
---kernel that gives an unexpected NaN is tried again without them.
---@param self vernier.Trial
---@return boolean changed
local function quieten(self)
  local inputs = {}
  for i, x in ipairs(self.case.inputs) do
    local is_real = vn.is_tensor(x) and dtypes.by_name[x.dtype].kind == "real"
    inputs[i] = is_real and vn.where(x:isnan(), replay.QUIET_NAN, x) or x
  end
  local before = self.call
  self.call = marshal.call(self.terms.kernel, inputs, self.case.sizes)
  return not tablex.deepcompare(before.bytes, self.call.bytes)
end

---Arithmetic on a parameter is Lua's, and earns no bound. So a kernel that misses is also held against
---the reference of real parameters that are tensors, if it takes those and agrees with its first answer.
---@param self vernier.Trial
---@return boolean changed
local function bound_parameters(self)
  local terms, inputs, has_any = self.terms, {}, false
  for i, input in ipairs(terms.signature.inputs) do
    local is_real = #input.sides == 0 and dtypes.is_floating(input.dtype)
    inputs[i] = is_real and vn.tensor(self.case.inputs[i], input.dtype) or self.case.inputs[i]
    has_any = has_any or is_real
  end
  if not has_any or self.has_tensor_parameters then return false end
  self.has_tensor_parameters = true
  local ok, second = pcall(expect, terms, inputs, self.case.sizes)
  local first = tablex.imap(function(expected) return expected.value:tobytes() end, self.expectations)
  if not ok or not second or judge.values(terms, second, first) then return false end
  self.expectations = second
  return true
end

---Faults of memory come before wrong values, which they often cause.
---@param self vernier.Trial
---@param worker vernier.Worker
---@param runs integer[] which settings
---@param seconds number
---@return vernier.Finding? finding
---@return vernier.Tally? tally when there is none
function trial.run(self, worker, runs, seconds)
  local terms, results, tally = self.terms, {}, nil
  for i = 1, #self.cases - 1 do
    trial.rehearse(terms, worker, self.cases[i], seconds)
  end
  for _, run in ipairs(runs) do
    local bytes, fault = worker:call(self.call, self.settings[run], seconds)
    if fault then return tablex.update(fault, { run = run }) end
    results[run] = bytes
  end
  for _, run in ipairs(runs) do
    if not tally or not tablex.compare(results[run], results[runs[1]], "==") then
      local fault, counted = judge.values(terms, self.expectations, results[run])
      if fault and bound_parameters(self) then
        fault, counted = judge.values(terms, self.expectations, results[run])
      end
      if fault and fault.is_nan and quieten(self) then return trial.run(self, worker, runs, seconds) end
      if fault then return tablex.update(fault, { run = run }) end
      if not tally or counted.max_share > tally.max_share then tally = counted end
    end
  end
  local fault = terms.repeatable ~= false and results[1] and results[4]
    and judge.difference(terms, self.expectations, results[1], results[4])
  if fault then return tablex.update(fault, { run = 4 }) end
  return nil, tally
end

return trial
