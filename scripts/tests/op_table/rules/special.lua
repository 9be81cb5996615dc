-- Rules for the special functions, and for the ops on the bits of a real number. rules.lua explains the fields.
local accuracy = require "op_table.accuracy"
local shapes = require "op_table.shapes"
local vn = require "vernier"

local rules = {}

local function broadcast(...) return shapes.broadcast { ... } end

---Half of the time, real operands are folded into `domains`, outside which the result is NaN.
local function special(...)
  local domains = { ... }
  return {
    draw = function(d)
      local operands, folds = d:operands(#domains), d.smooth or d.g:boolean()
      for i, x in ipairs(operands) do
        if folds and vn.is_tensor(x) and x.dtype:find "float" then operands[i] = domains[i](x) end
      end
      return table.unpack(operands)
    end,
    predict = broadcast,
    allow = accuracy.within_bound,
    may_refuse = true,
  }
end

local function any(x) return x end
local positive, unit = vn.abs, vn.sigmoid

for name in ("gamma digamma erfcx ndtr i0 i0e i1 i1e"):gmatch "%S+" do
  rules[name] = special(any)
end
rules.erfinv, rules.ndtri = special(vn.tanh), special(unit)
rules.gammainc, rules.gammaincc = special(positive, positive), special(positive, positive)
rules.betainc = special(positive, positive, unit)
rules.xlogy, rules.xlog1py = special(any, positive), special(any, positive)

local riemann, hurwitz = special(any), special(function(x) return x:abs() + 1.25 end, positive)
rules.zeta = special()
function rules.zeta.draw(d) return (d.g:boolean() and riemann or hurwitz).draw(d) end

for name, arity in pairs { fmin = 2, fmax = 2, fmod = 2, fma = 3 } do
  local function draw(d) return table.unpack(d:operands(arity)) end
  rules[name] = { draw = draw, predict = broadcast, may_refuse = true }
end

rules.ldexp = {
  draw = function(d)
    local pair = d:broadcast_shapes(2)
    local exponents = d:tensor(pair[2], d.g:choice(d.smooth and { "int8" } or { "int8", "int16", "uint64" }))
    return d:tensor(pair[1]), d.smooth and exponents % 5 or exponents
  end,
  predict = broadcast,
  may_refuse = true,
}

rules.frexp = {
  draw = function(d) return d:tensor(d:shape()) end,
  predict = function(x) return { { x.shape }, { x.shape, nil, "int32" } } end,
  may_refuse = true,
}

return rules
