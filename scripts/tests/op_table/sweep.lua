-- Sweeps one row of the op table on one device, a dtype at a time, and fails when too little was judged.
local draw = require "op_table.draw"
local judge_gradient = require "op_table.gradient"
local judge_values = require "op_table.values"
local rule_of = require "op_table.rules"
local suite = require "suite"
local vn = require "vernier"

local sweep = {}

local SEED = math.tointeger(tonumber(os.getenv "VERNIER_TEST_SEED" or "1")) or error "VERNIER_TEST_SEED is no integer"
local FEWEST_ROUNDS, FEWEST_TRIES = 8, 24
local GRADIENT_DTYPES = { "float32", "float64", "complex64", "complex128" }

local function fail(format, ...)
  error(format:format(...), 0)
end

---Each sweep has a seed of its own, so that they do not all try the same shapes.
local function seed_of(name)
  local seed = SEED
  for _, byte in ipairs { name:byte(1, -1) } do
    seed = (seed * 31 + byte) % 1000000007
  end
  return seed
end

local function run_round(case, judge, plan, name, tally)
  local report = vn.sweep {
    name = name,
    seed = seed_of(name),
    cases = plan.cases,
    failures = false, -- the seed brings a failure back, and saved ones would count as judged cases
    generate = function(g) return case.rule.draw(draw(g, plan)) end,
    check = function(...)
      local outcome = judge(case, ...)
      tally[outcome] = (tally[outcome] or 0) + 1
    end,
  }
  if not report.ok then fail("%s", report) end
end

---Sweeps until a third of `plan.cases` were judged, and says so with true. It gives false for a dtype that
---the op refuses or has no gradient in; promotion may still let a few such cases through.
local function run(case, what, judge, plan)
  local name, tally = ("%s of %s in %s on %s"):format(what, case.op.name, plan.dtype, plan.device), {}
  local rounds = math.max(FEWEST_ROUNDS, FEWEST_TRIES // plan.cases)
  for round = 1, rounds do
    run_round(case, judge, plan, ("%s, round %d"):format(name, round), tally)
    local refused, cases = case.rule.may_refuse and tally.type or 0, round * plan.cases
    if 3 * (tally.judged or 0) >= plan.cases then return true end
    if 2 * refused > cases or refused + (tally.constant or 0) == cases then return false end
  end
  fail("%s: only %d of %d cases were judged", name, tally.judged or 0, rounds * plan.cases)
end

---`f` with its results as one list, in whichever way the op returns them.
local function listing(op, f)
  if op.returns_list and not op.spreads_list then return f end
  return function(...) return { f(...) } end
end

local function takes(rule, dtype)
  return not rule.dtypes or (" " .. table.concat(rule.dtypes, " ") .. " "):find(" " .. dtype .. " ", 1, true)
end

local function case_of(op, device, stand_in)
  local rule, f = rule_of(op), vn
  for word in op.name:gmatch "[^.]+" do
    f = f[word]
  end
  return { op = op, device = device, rule = rule, f = listing(op, stand_in or f),
    define = listing(op, rule.define or f) }
end

---Values, refusals, layouts and placeholders, in every dtype. `effort` has `cases`, and `sizes` as in draw.lua.
---A `stand_in` for the op shows that the sweep can fail.
function sweep.values(op, device, effort, stand_in)
  local case, judged = case_of(op, device, stand_in), false
  for _, dtype in ipairs(case.rule.dtypes or suite.ALL) do
    local plan = { dtype = dtype, device = device, cases = effort.cases, sizes = effort.sizes }
    judged = run(case, "values", judge_values, plan) or judged
  end
  if not judged then fail("%s refuses every dtype, or has no reference", op.name) end
end

---The gradient for each floating operand. An op whose result is never floating has none.
function sweep.gradients(op, device, effort, stand_in)
  local case = case_of(op, device, stand_in)
  for _, dtype in ipairs(GRADIENT_DTYPES) do
    local plan = { dtype = dtype, device = device, cases = effort.cases, sizes = effort.sizes, smooth = true }
    if takes(case.rule, dtype) then run(case, "gradients", judge_gradient, plan) end
  end
end

return sweep
