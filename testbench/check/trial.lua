-- One case, ready to run: the call to make, the ways in which its arrays may lie in memory, and what to expect of it.
local Plan = require "vernier.check.plan"
local against = require "vernier.check.against"
local case = require "vernier.check.case"
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local dtypes = require "vernier.dtypes"
local expect = require "vernier.check.expect"
local kinds = require "vernier.check.kinds"
local marshal = require "vernier.kernel.marshal"
local script = require "vernier.check.script"
local tablex = require "pl.tablex"
local ties = require "vernier.check.ties"

local vn = core.public

---The last case is judged. Those before it only run, to leave their state.
---@class vernier.Trial
---@field contract vernier.Contract
---@field cases vernier.KernelCase[]
---@field case vernier.KernelCase the last
---@field choices vernier.Choice[]
---@field call vernier.KernelCall
---@field expected vernier.Expectation[] none if only `holds` says what is right
---@field package inputs any[] as the reference was given them
---@field package is_refined? boolean
---@field package found? table<string, true>
---@field package widened table<string, vernier.Expectation[]|false>
local Trial = { ALL_RUNS = { 1, 2, 3, 4 }, FIRST_RUN = 1, REPEAT_RUN = 4 }
Trial.__index = Trial

---The runs of a case. The last repeats the first with other poison, so those two must agree to the bit.
local SETUPS = {
  { place = "end", poison = "nan" },
  { place = "start", poison = "large", protect = true },
  { place = "shifted", poison = "nan" },
  { place = "end", poison = "zero" },
}

---A trial that cannot be made.
---@class vernier.Discard
---@field choices vernier.Choice[]
---@field refusal? string the oracle's words, if it was the oracle that refused
---@field case? vernier.KernelCase that it refused

---Arrays share a pointer only if they lie alike, and two that both hold data then hold the same.
---@param kernel vernier.Kernel
---@param each vernier.KernelCase
---@return vernier.KernelCall
local function prepare_call(kernel, each)
  local call = marshal.call(kernel, each.inputs, each.sizes)
  if not each.alias then return call end
  local position, inputs = {}, copy(each.inputs)
  for i, input in ipairs(kernel.signature.inputs) do
    position[input.name] = i
  end
  for name, other in pairs(each.alias) do
    local own, shared = inputs[position[name]], inputs[position[other]]
    local is_alike = not own or own.dtype == shared.dtype and own.size == shared.size
    if not (is_alike and marshal.can_alias(kernel, call, name, other)) then
      each.alias = nil
      return call
    end
    if own then inputs[position[name]] = shared:reshape(own.shape) end
  end
  each.inputs = inputs
  return marshal.call(kernel, inputs, each.sizes)
end

---@param contract vernier.Contract
---@param cases vernier.KernelCase[]?
---@param choices vernier.Choice[]
---@return vernier.Trial? trial
---@return vernier.Discard? discard
local function new(contract, cases, choices)
  if not cases then return nil, { choices = choices } end
  local call, refusal
  local expected = {} ---@type vernier.Expectation[]?
  for _, each in ipairs(cases) do
    call = prepare_call(contract.kernel, each)
    if contract.reference then
      expected, refusal = expect(contract, each.inputs, each.sizes)
    elseif contract.against then
      expected, refusal = against(contract.other_worker, contract, each.inputs, each.sizes)
    end
    if not expected then return nil, { choices = choices, refusal = refusal, case = each } end
  end
  local last = cases[#cases]
  local trial = {
    contract = contract, cases = cases, case = last, choices = choices, call = call, expected = expected,
    inputs = last.inputs, widened = {},
  }
  return (setmetatable(trial, Trial))
end

---@param contract vernier.Contract
---@param record vernier.Choice[]
---@param most_elements? number in an array
---@return vernier.Trial? trial
---@return vernier.Discard? discard
function Trial.read(contract, record, most_elements)
  return new(contract, case.read(contract, record, most_elements))
end

---@param contract vernier.Contract
---@param number integer
---@param hints? vernier.Hints
---@return vernier.Trial? trial
---@return vernier.Discard? discard
function Trial.draw(contract, number, hints)
  local plan = Plan.new(contract, number, hints)
  if not plan then return nil, { choices = {} } end
  return new(contract, case.draw(plan))
end

---@return integer[] removed the corners that have been taken out of its inputs
function Trial:removed()
  return (select(2, case.split(self.choices)))
end

---The same trial, with more corners taken out of its inputs.
---@param more integer[]
---@return vernier.Trial?
function Trial:without(more)
  local removed = tablex.keys(tablex.makeset(tablex.insertvalues(copy(self:removed()), more)))
  table.sort(removed)
  return (Trial.read(self.contract, case.removing(self.choices, removed)))
end

---@return table<string, true> corners those that its inputs have
function Trial:corners()
  self.found = self.found or corners.find(self.contract, self.case.inputs)
  return self.found
end

---@param run integer
---@param known vernier.Known
---@param each? vernier.KernelCase by default the last
---@return vernier.Setting
function Trial:setup(run, known, each)
  each = each or self.case
  local model, variant = SETUPS[run], each.alignment_variant
  local setup = {
    place = model.place, protect = model.protect, variant = variant, alias = each.alias, seed = #SETUPS * variant + run,
    poison = model.place == "shifted" and variant % 2 == 1 and "large" or model.poison,
  }
  for _, kind in ipairs(kinds.DEVIATIONS) do
    if kind.setup and known[kind.name] then kind.setup(setup, self.contract.kernel.facts) end
  end
  return setup
end

---Makes the calls of an earlier case, and ignores what comes of them.
---@param bench vernier.Bench
---@param earlier vernier.KernelCase
function Trial:rehearse(bench, earlier)
  local call = prepare_call(self.contract.kernel, earlier)
  for run in ipairs(SETUPS) do
    if not bench.worker:call(call, self:setup(run, bench.known, earlier), bench.seconds) then return end
  end
end

---@param bench vernier.Bench
---@param runs integer[]
---@return table<integer, string[]> results the bytes of each output, by run
---@return vernier.Fault? fault what the worker saw, which ends the runs
---@return integer? run in which it did
function Trial:run(bench, runs)
  for i = 1, #self.cases - 1 do
    self:rehearse(bench, self.cases[i])
  end
  local results = {}
  for _, run in ipairs(runs) do
    local bytes, fault = bench.worker:call(self.call, self:setup(run, bench.known), bench.seconds)
    if fault then return results, fault, run end
    results[run] = bytes
  end
  return results
end

---Arithmetic on a parameter is Lua's, and earns no bound. So a kernel that misses is held against the reference of
---real parameters that are tensors, if it takes those and agrees with its first answer.
---@return boolean changed
function Trial:refine()
  if self.is_refined or not self.contract.reference then return false end
  self.is_refined = true
  local inputs, has_any = copy(self.case.inputs), false
  for i, input in ipairs(self.contract.signature.inputs) do
    if #input.sides == 0 and dtypes.is_floating(input.dtype) then
      inputs[i], has_any = vn.tensor(inputs[i], input.dtype), true
      script.stand_ins[inputs[i]] = self.case.inputs[i]
    end
  end
  local ok, second = false, nil
  if has_any then ok, second = pcall(expect, self.contract, inputs, self.case.sizes) end
  if not (ok and second) then return false end
  for i, first in ipairs(self.expected) do
    local limits = { rtol = 0, ulps = 1, atol = second[i].bound, nan_equal = true }
    if core.compare(second[i].value, first.value, limits).mismatches > 0 then return false end
  end
  self.expected, self.inputs = second, inputs
  return true
end

---The error, past the bound, that a kind of deviation can cause in each element of an output.
---@param kind string
---@param index integer of the output
---@param actual vernier.Tensor
---@return vernier.Tensor? extra infinite where it can cause any result
function Trial:explained_error(kind, index, actual)
  local contract, sizes = self.contract, self.case.sizes
  local agrees = kind == "ties" and ties(contract.signature.outputs[index], actual, function()
    local expected = expect(contract, self.inputs, sizes)
    return expected and expected[index].value
  end)
  if agrees then return vn.where(agrees, math.huge, 0.0) end
  if self.widened[kind] == nil then self.widened[kind] = expect(contract, self.inputs, sizes, kind) or false end
  if not self.widened[kind] then return nil end
  local extra = self.widened[kind][index].bound - self.expected[index].bound
  -- Both are infinite only under a policy, where a sum may overflow.
  return vn.where(extra:isnan(), kind:find "extreme" and math.huge or 0.0, extra)
end

return Trial
