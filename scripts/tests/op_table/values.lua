-- Judges one call of an op: against the reference, the rule's prediction, another layout and placeholders.
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local PREDICTED_ELEMENTS = 24
local LAYOUT_MAY_MATTER = { products = true, Fourier = true }

local function fail(format, ...)
  error(format:format(...), 0)
end

local function brackets(shape)
  return shape and "[" .. table.concat(shape, ", ") .. "]" or "of unknown rank"
end

---The arguments with `change` applied to each tensor operand, those in lists included.
local function map_operands(op, arguments, change)
  local changed = table.move(arguments, 1, arguments.n, 1, { n = arguments.n })
  for i = 1, arguments.n do
    local kind = suite.parameter_type(op, i)
    if kind == "tensor" and vn.is_tensor(arguments[i]) then
      changed[i] = change(arguments[i])
    elseif kind == "tensors" then
      changed[i] = {}
      for j, x in ipairs(arguments[i]) do
        changed[i][j] = change(x)
      end
    end
  end
  return changed
end

---The results as a list, or nil with the kind of error and its message.
local function attempt(f, arguments)
  local ok, result = pcall(f, table.unpack(arguments, 1, arguments.n))
  if ok then return result end
  return nil, tostring(result):match ": (%a+) error: ", result
end

local function same_element(expected, actual)
  if type(expected) == "boolean" or math.type(expected) == "integer" then return expected == actual end
  if type(expected) ~= "number" then
    return same_element(expected.re, actual.re) and same_element(expected.im, actual.im)
  end
  return expected == actual and 1 / expected == 1 / actual or expected ~= expected and actual ~= actual
end

local function check_prediction(actual, shape, at, dtype)
  if brackets(shape) ~= brackets(actual.shape) or (dtype or actual.dtype) ~= actual.dtype then
    fail("expected %s %s, got %s %s", dtype or "shape", brackets(shape), actual.dtype, brackets(actual.shape))
  end
  for _, index in ipairs(at and shapes.sample(shape, PREDICTED_ELEMENTS) or {}) do
    local expected, found = at(index), actual:item(table.unpack(index))
    if not same_element(expected, found) then fail("at %s expected %s, got %s", brackets(index), expected, found) end
  end
end

local function check_close(against, expected, actual, tolerance)
  local report = vn.compare(expected, actual, tolerance)
  if report.verdict == "fail" then fail("against %s: %s", against, report) end
  return report
end

local function merge_lost_parts(z)
  return suite.is_complex(z.dtype) and vn.where(vn.isfinite(z), z, vn.complex(0 / 0, 0 / 0)) or z
end

local function fits(partial, shape)
  for axis, side in ipairs(partial or {}) do
    if side ~= -1 and side ~= shape[axis] then return false end
  end
  return not partial or #partial == #shape
end

-- How much of a shape a placeholder keeps: all, all but the first side, or nothing.
local PLACEHOLDER_SHAPES = {
  { exact = true, hide = function(shape) return shape end },
  { hide = function(shape) return suite.join({ shape[1] and -1 }, { table.unpack(shape, 2) }) end },
  { hides_rank = true, hide = function() return nil end },
}

local function check_placeholders(case, arguments, results)
  for _, form in ipairs(PLACEHOLDER_SHAPES) do
    if form.hides_rank and case.rule.needs_rank then break end
    local stand_ins = map_operands(case.op, arguments, function(x)
      return vn.placeholder(x.dtype, form.hide(x.shape))
    end)
    local inferred, _, message = attempt(case.f, stand_ins)
    if not inferred then fail("placeholders are refused: %s", message) end
    if #inferred ~= #results then fail("placeholders give %d results, and data %d", #inferred, #results) end
    for i, result in ipairs(results) do
      local shape = inferred[i].shape
      local exact = form.exact and not case.rule.data_dependent
      local right = exact and brackets(shape) == brackets(result.shape) or not exact and fits(shape, result.shape)
      if not right or inferred[i].dtype ~= result.dtype then
        fail("placeholders give %s %s, but data gives %s %s", inferred[i].dtype, brackets(shape), result.dtype,
          brackets(result.shape))
      end
    end
  end
end

local function check_layout(case, arguments, results)
  local dense, _, message = attempt(case.f, map_operands(case.op, arguments, vn.copy))
  if not dense then fail("dense copies of the operands are refused: %s", message) end
  for i, result in ipairs(results) do
    check_close("the result for dense copies", dense[i], result, suite.EXACT)
  end
end

---Whether some element of the results was held to a finite tolerance.
local function check_results(case, arguments, expected, bounds, results)
  local rule, constrained = case.rule, false
  if #expected ~= #results then fail("expected %d results, got %d", #expected, #results) end
  if rule.predict then
    local predictions = { rule.predict(table.unpack(arguments, 1, arguments.n)) }
    predictions = case.op.returns_list and predictions[1] or { predictions }
    if #predictions ~= #results then fail("predicted %d results, got %d", #predictions, #results) end
    for i, result in ipairs(results) do
      check_prediction(result, table.unpack(predictions[i], 1, 3))
    end
  end
  for i, actual in ipairs(results) do
    if actual.device ~= case.device then fail("the result is on %s", actual.device) end
    local wanted = expected[i]
    local call = { name = case.op.name, device = case.device, index = i, expected = wanted, bound = bounds[i] }
    function call.unrounded() return case.define(table.unpack(arguments, 1, arguments.n))[i] end
    local tolerance = rule.allow and rule.allow(call, table.unpack(arguments, 1, arguments.n)) or suite.EXACT
    if rule.loses_parts then wanted, actual = merge_lost_parts(wanted), merge_lost_parts(actual) end
    local report = check_close("the reference", wanted, actual, tolerance)
    constrained = constrained or report.unconstrained < actual.size
  end
  return constrained
end

---Raises if the call is wrong. Otherwise says how it went: "judged", "unconstrained" (which an empty
---result is too), or the kind of error with which both the op and the reference refused it.
return function(case, ...)
  local op, arguments, before, bounds = case.op, table.pack(...), {}, nil
  map_operands(op, arguments, function(x) before[x] = x:tobytes() end)
  local results, kind, message = attempt(case.f, arguments)
  local expected, reference_kind, reference_message = attempt(function(...)
    local values
    values, bounds = vn.reference(case.define, ...)
    return values
  end, arguments)
  if not (results and expected) then
    if kind and kind == reference_kind and (kind == "type" or kind == "value") then return kind end
    fail("the op says: %s\nthe reference says: %s", message or "no error", reference_message or "no error")
  end
  for x, bytes in pairs(before) do
    if x:tobytes() ~= bytes then fail "an operand was changed" end
  end
  local constrained = check_results(case, arguments, expected, bounds, results)
  if next(before) then
    check_placeholders(case, arguments, results)
    if not (LAYOUT_MAY_MATTER[op.family] or case.rule.layout_matters) then check_layout(case, arguments, results) end
  end
  return constrained and "judged" or "unconstrained"
end
