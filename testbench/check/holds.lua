-- Judges outputs by a property, for results that are not unique: the option `holds`, and its residual test `near`.
local Mismatch = require "vernier.check.mismatch"
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local dtypes = require "vernier.dtypes"
local message = require "vernier.check.message"
local names = require "vernier.check.names"
local reference = require "vernier.reference"
local report = require "vernier.report"
local script = require "vernier.check.script"
local watch = require "vernier.watch"

local vn = core.public
local holds = {}

-- LAPACK's tests pass a residual of up to 30 times the order times eps.
local THRESHOLD = 30

---@param trial vernier.Trial
---@param outputs vernier.Tensor[] as the kernel wrote them
---@return table
local function names_for(trial, outputs)
  local signature, case = trial.contract.signature, trial.case
  local named, old, written = names.of(trial.contract, case.inputs, case.sizes), {}, {}
  for i, output in ipairs(signature.outputs) do
    local name = (output.owner or output).name
    old[name], written[i] = rawget(named, name), output.is_index and outputs[i]:astype "int64" + 1 or outputs[i]
    local is_single = not output.sides[1] or not output.sides[2] and output.sides[1].text == "1"
    if is_single and not dtypes.is_floating(output.dtype) then script.stand_ins[written[i]] = written[i]:item() end
  end
  names.add(signature.outputs, written, named)
  if signature.result then named.result, named["return"] = named["return"], nil end
  if rawget(named, "old") == nil then named.old = script.strict(old) end
  return named
end

---@param answer any what the user's Lua gave
---@return string? complaint nil when it holds
local function read_answer(answer)
  if report.is_report(answer) then return not answer.ok and "holds gives " .. tostring(answer) or nil end
  if vn.is_tensor(answer) and answer.dtype == "bool" then answer = vn.all(answer) end
  if type(answer) ~= "boolean" then arguments.refuse(answer, "what holds gives", "true, false or a report") end
  return not answer and "holds is false" or nil
end

---Runs in the reference's scope. A `near` is judged afterwards, so that none can be lost in an `or`.
---@param trial vernier.Trial
---@param outputs vernier.Tensor[]
---@return string? complaint
---@return {got: vernier.Tensor, want: vernier.Tensor, terms: vernier.Tensor}[]? residuals nil if it refuses the case
local function evaluate(trial, outputs)
  local operands, complaint, named = {}, nil, names_for(trial, outputs)
  local function near(got, want)
    if got == nil or want == nil then arguments.raise("type", "near takes two values, as in near(matmul(a, x), b)") end
    local pair = { vn.is_tensor(got) and got or vn.tensor(got), vn.is_tensor(want) and want or vn.tensor(want) }
    local shapes = { arguments.brackets(pair[1].shape), arguments.brackets(pair[2].shape) }
    if shapes[1] ~= shapes[2] and pair[2].size ~= 1 then
      arguments.raise("shape", "near cannot compare %s with %s", table.unpack(shapes))
    end
    table.move({ core.adapt(pair[1]), core.adapt(pair[2]) }, 1, 2, #operands + 1, operands)
    return true
  end
  if rawget(named, "near") == nil then named.near = near end
  local scope <close> = watch.open()
  local ok, values, _, details = core.try(reference.run, {}, function()
    local answers = table.pack(trial.contract.holds(named, near))
    for i = 1, math.max(1, answers.n) do
      complaint = complaint or read_answer(answers[i])
    end
    return operands
  end)
  if not ok then
    local kind = core.error_kind(values)
    if kind and trial.case.is_empty then return nil end
    if kind ~= "value" then error(values, 0) end
    return "holds cannot use the outputs: " .. values, {}
  end
  local residuals = {}
  for i = 1, #operands, 2 do
    local terms = Mismatch.finite_size(details[i]:terms()) + Mismatch.finite_size(details[i + 1]:terms())
    residuals[#residuals + 1] = { got = values[i], want = values[i + 1]:broadcast_to(values[i].shape), terms = terms }
  end
  return complaint or scope:take_unread(), residuals
end

---The coarsest floating dtype that the kernel writes, or else that of the residual.
---@param signature vernier.Signature
---@param fallback vernier.Dtype
---@return vernier.Dtype
local function working_dtype(signature, fallback)
  local coarsest
  for _, output in ipairs(signature.outputs) do
    local info = dtypes.by_name[output.dtype]
    if dtypes.is_floating(info.name) and (not coarsest or info.precision < coarsest.precision) then coarsest = info end
  end
  return coarsest and coarsest.part or fallback
end

---@param trial vernier.Trial
---@return integer
local function longest_side(trial)
  local longest = 1
  for _, array in ipairs(trial.contract.signature.arrays) do
    if array.role ~= "scratch" then longest = math.max(longest, table.unpack(trial.call.shapes[array.name])) end
  end
  return longest
end

---@param trial vernier.Trial
---@param residual table
---@param position integer among the calls of `near`
---@param tally vernier.Tally
---@return vernier.WrongElements?
local function judge_residual(trial, residual, position, tally)
  local got, want, within = residual.got, residual.want, trial.contract.within or {}
  local dtype, norm, limit = working_dtype(trial.contract.signature, got.dtype), residual.terms:max():item(), 0
  norm = math.min(norm, dtypes.by_name.float64.largest)
  if dtypes.is_floating(dtype) then
    local limits, size = corners.limits(dtype), Mismatch.finite_size(want):max():item()
    limit = THRESHOLD * longest_side(trial) * (limits.eps * norm + limits.tiny) + (within.terms or 0) * norm
      + ((within.rtol or 0) + (within.ulps or 0) * limits.eps) * size
  end
  local allowance = vn.full(got.shape, limit + (within.atol or 0), "float64")
  local common = vn.result_type(got, want)
  local figures, details, passed = core.compare(want:astype(common), got:astype(common),
    { rtol = 0, ulps = 0, atol = allowance, nan_equal = true }, true, true)
  tally.judged, tally.unconstrained = tally.judged + figures.judged, tally.unconstrained + figures.size - figures.judged
  tally.is_judged.holds = tally.is_judged.holds and details.verdict ~= "inconclusive"
  if figures.mismatches == 0 then
    tally.max_share = math.max(tally.max_share, figures.max_share)
    return nil
  end
  return Mismatch.new {
    name = position == 1 and "near" or ("near#%d"):format(position), dtype = dtype, expected = want, actual = got,
    allowance = allowance, wrong = ~passed, get_terms = function() return vn.full(got.shape, norm, "float64") end,
  }
end

---@param trial vernier.Trial
---@param outputs vernier.Tensor[]
---@param mismatches vernier.WrongElements[] gains those of the property
---@param tally vernier.Tally
function holds.judge(trial, outputs, mismatches, tally)
  local complaint, residuals = evaluate(trial, outputs)
  if not residuals then return end
  local first = #mismatches + 1
  if not trial.case.is_empty then tally.is_judged.holds, tally.judged = true, tally.judged + 1 end
  for position, residual in ipairs(residuals) do
    if residual.got.size > 0 then mismatches[#mismatches + 1] = judge_residual(trial, residual, position, tally) end
  end
  local yes = vn.tensor(true)
  mismatches[#mismatches + 1] = complaint and Mismatch.new {
    name = "holds", dtype = "bool", expected = yes, actual = ~yes, allowance = vn.tensor(0.0), wrong = yes,
    get_terms = function() return yes end, text = complaint,
  }
  local written = mismatches[first] and message.outputs(trial.contract.signature, outputs)
  for i = first, #mismatches do
    local mismatch = mismatches[i]
    if mismatch.text then mismatch.text = mismatch.text .. written else mismatch.remark = written end
  end
end

---Whether the property can tell wrong outputs from right ones on this case.
---@param trial vernier.Trial
---@return boolean
function holds.rejects_nonsense(trial)
  local random = vn.random(trial.case.alignment_variant)
  for _, nonsense in ipairs {
    function(shape) return random:uniform(shape, { low = -100, high = 100 }) end,
    function(shape) return vn.full(shape, 0 / 0, "float64") end,
    function(shape) return vn.full(shape, -math.huge, "float64") end,
    function(shape) return vn.full(shape, math.huge, "float64") end,
  } do
    local outputs, mismatches = {}, {}
    for i, output in ipairs(trial.contract.signature.outputs) do
      outputs[i] = nonsense(trial.call.shapes[output.name]):astype(output.dtype)
    end
    -- An error, such as from an output that serves as an index, comes again in the search if it is the property's own.
    local tally = { is_judged = {}, judged = 0, unconstrained = 0, max_share = 0 }
    if not pcall(holds.judge, trial, outputs, mismatches, tally) or mismatches[1] then return true end
  end
  return false
end

return holds
