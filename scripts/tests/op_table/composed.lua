-- What the rules for composed ops share. rules.lua explains the fields.
local accuracy = require "op_table.accuracy"

local composed = {}

-- A composed op has no loops of its own, so one dtype of each kind and width is enough.
composed.REAL = { "float16", "float32", "float64" }
composed.FLOATING = { "bfloat16", "float32", "float64", "complex64" }
composed.ORDERED = { "bool", "int8", "uint64", "bfloat16", "float64" }
composed.ANY = { "bool", "int16", "float32", "complex128" }

---A rule for an op whose result is exact.
function composed.exact(dtypes, draw, more)
  local rule = more or {}
  rule.dtypes, rule.draw, rule.composed = dtypes, draw, true
  return rule
end

---A rule for an op that rounds. It must keep to the bound of its own reference.
function composed.bounded(dtypes, draw, more)
  local rule = composed.exact(dtypes, draw, more)
  rule.allow, rule.layout_matters, rule.loses_parts = accuracy.within_bound, true, true
  return rule
end

return composed
