-- Every row of vn.ops(), swept against the reference. op_table/rules.lua says what a new op needs.
-- Set VERNIER_TEST_SEED to try other cases, and VERNIER_TEST_EFFORT to multiply their number.
local rule_of = require "op_table.rules"
local suite = require "suite"
local sweep = require "op_table.sweep"
local vn = require "vernier"

local EFFORT = tonumber(os.getenv "VERNIER_TEST_EFFORT" or "1") or error "VERNIER_TEST_EFFORT is no number"
local function cases(usual) return math.ceil(usual * EFFORT) end

-- Cases for each dtype, and pairs of a weight and the most elements.
local QUICK = { cases = cases(15), sizes = { { 15, 40 }, { 1, 600 } } }
local LONG = { cases = cases(2), sizes = { { 3, 3000 }, { 1, 70000 } } }
local SMOOTH = { cases = cases(3), sizes = { { 1, 6 } } }

suite.on_each_device("the op table", function(device)
  for _, op in ipairs(vn.ops()) do
    -- The tag leaves a test out of the runs for the other instruction sets.
    local has_rule, rule = pcall(rule_of, op)
    local is_composed = has_rule and rule.composed
    local title = " has the right values, placeholders and gradient, in every dtype and layout"
    it(op.name .. title .. (is_composed and " #large #composed" or ""), function()
      sweep.values(op, device, QUICK)
      sweep.gradients(op, device, SMOOTH)
    end)

    if not is_composed then
      it(op.name .. " has the right values for long operands #large", function()
        sweep.values(op, device, LONG)
      end)
    end
  end
end)
