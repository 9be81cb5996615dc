-- Judges the gradient of one call of an op, for every floating operand.
local suite = require "suite"
local vn = require "vernier"

local function is_floating(value)
  return vn.is_tensor(value) and suite.is_floating(value.dtype)
end

---The floating operands, and the op as a function of them alone that gives a list of results.
local function bind(case, arguments)
  local inputs, slots = {}, {}
  local function visit(holder, key)
    if not is_floating(holder[key]) then return end
    inputs[#inputs + 1], slots[#slots + 1] = holder[key], { holder = holder, key = key }
  end
  for i = 1, arguments.n do
    local kind = suite.parameter_type(case.op, i)
    if kind == "tensor" then
      visit(arguments, i)
    elseif kind == "tensors" then
      arguments[i] = suite.join(arguments[i])
      for j = 1, #arguments[i] do
        visit(arguments[i], j)
      end
    end
  end
  return inputs, function(...)
    for i, slot in ipairs(slots) do
      slot.holder[slot.key] = select(i, ...)
    end
    return case.f(table.unpack(arguments, 1, arguments.n))
  end
end

local function check_zero(f, inputs)
  local output, pullback = vn.vjp(f, table.unpack(inputs))
  for i, gradient in ipairs { pullback(vn.ones_like(output)) } do
    if gradient ~= vn.zeros_like(inputs[i]) then error("the gradient is not zero: " .. tostring(gradient), 0) end
  end
end

---Raises if a gradient is wrong. Otherwise says how it went: "judged"; "inconclusive" at a kink or outside
---the domain; "type" when the dtype is refused; or "constant" when an operand or the result is not floating.
return function(case, ...)
  local inputs, call = bind(case, table.pack(...))
  local ok, results = pcall(call, table.unpack(inputs))
  if not ok then return tostring(results):match ": (type) error: " or error(results, 0) end
  if #inputs == 0 or not is_floating(results[1]) then return "constant" end
  local outcome = "inconclusive"
  for i, result in ipairs(results) do
    local function f(...) return call(...)[i] end
    if not is_floating(result) then
      goto next_result
    elseif case.rule.gradient == "zero" then
      check_zero(f, inputs)
      outcome = "judged"
    elseif case.rule.gradient == "refused" then
      suite.assert_refuses("value", "has no gradient", check_zero, f, inputs)
      outcome = "judged"
    elseif vn.all(vn.isfinite(result)) then
      local report = vn.gradcheck(f, inputs)
      if report.verdict == "fail" then error(tostring(report), 0) end
      if report.ok then outcome = "judged" end
    end
    ::next_result::
  end
  return outcome
end
