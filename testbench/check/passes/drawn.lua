-- The main passes of a check: the cases that the seed draws. Each pass starts from the deviations that those before it
-- found, so the first ones are short.
local Plan = require "vernier.check.plan"
local core = require "vernier.core"

local clock, PERIOD = core.public.clock, Plan.PERIOD

local CASES = 1024
-- Unless the user says how many, cases end once they have done this much work, in units of about a nanosecond.
local WORK, FEWEST_CASES = 3e9, 8 * PERIOD

---The first runs in the caller's process, where an error of the reference keeps its kind and its stack. The last
---repeats for as long as there are cases or time.
local PASSES = {
  { cases = PERIOD, block = PERIOD },
  { cases = 7 * PERIOD, block = PERIOD },
  { cases = 24 * PERIOD, block = 3 * PERIOD, is_brief = true },
}

---@param search vernier.CheckSearch
return function(search)
  local contract, done, index = search.contract, 0, 1
  local last = contract.cases or contract.time and math.maxinteger or CASES
  local deadline = contract.time and clock() + contract.time
  local function is_spent(number)
    return not (contract.cases or contract.time) and number >= FEWEST_CASES and search.work > WORK
  end
  repeat
    local pass = PASSES[math.min(index, #PASSES)]
    local ending = search:run {
      first = done + 1, last = math.min(last, done + pass.cases), block = pass.block, visit = is_spent,
      is_brief = pass.is_brief, seconds = deadline and deadline - clock(),
    }
    done, index = done + pass.cases, index + 1
  until done >= last or ending ~= "complete" or deadline and clock() > deadline
end
