-- Rules for the composed ops that multiply and add. rules.lua explains the fields.
local composed = require "op_table.composed"
local suite = require "suite"

local bounded, FLOATING, REAL = composed.bounded, composed.FLOATING, composed.REAL

local rules = {}

local NUMERIC = suite.join({ "int16" }, FLOATING)
local EQUATIONS = { "ij,jk->ik", "ji", "iij->j", "ij,k", "bij,bj->bi", "ij,jk,ki->", "ij,k->i", "i,i,i->i" }

rules.einsum = bounded(NUMERIC, function(d)
  local equation, sides, operands = d.g:choice(EQUATIONS), d:sides(4, 0, 3), {}
  for term in equation:match "^[^-]*":gmatch "[^,]+" do
    local shape = {}
    for letter in term:gmatch "." do
      shape[#shape + 1] = sides[("bijk"):find(letter)]
    end
    operands[#operands + 1] = d:tensor(shape)
  end
  return equation, table.unpack(operands)
end)

rules.convolve = bounded(NUMERIC, function(d)
  return d:tensor(d:sides(1, 1, 5)), d:tensor(d:sides(1, 1, 4)), d:maybe(d.g:choice { "full", "same", "valid" })
end)
rules.correlate = rules.convolve

rules.diff = bounded(composed.ANY, function(d)
  return d:tensor(d:sides(2, 0, 4)), d:maybe(d.g:integer(0, 2)), d:maybe(d:position(2)), d:maybe(d:tensor {})
end)

local function two_matrices(d) return d:tensor { 2, 2 }, d:tensor { 2, 2 } end
rules["linalg.matmul"] = bounded({ "float64" }, two_matrices)
rules["linalg.vecdot"] = bounded({ "complex64" }, function(d) return d:tensor { 2, 3 }, d:tensor { 2, 1 }, 1 end)
rules["linalg.tensordot"] = bounded({ "float64" }, two_matrices)
rules["linalg.outer"] = bounded(NUMERIC, function(d) return d:tensor(d:sides(1, 0, 3)), d:tensor { 2 } end)
rules["linalg.cross"] = bounded(NUMERIC, function(d) return d:tensor { 3, 2 }, d:tensor { 3, 1 }, -2 end)
rules["linalg.trace"] = bounded(NUMERIC, function(d) return d:tensor(d:sides(3, 0, 3)), d.g:integer(-1, 1) end)

rules["linalg.vector_norm"] = bounded(FLOATING, function(d)
  local x = d:tensor(d:sides(d.g:integer(0, 2), 1, 3))
  local order = d.g:choice { 2, 1, 3, -1, 0.5, math.huge, -math.huge }
  return x, d:maybe(d:axes(x.ndim)), { ord = order, keepdims = d.g:boolean() }
end)

---Values that a decomposition takes, since it refuses those that are not finite.
local function moderate(d, shape)
  return d.g:tensor(shape, d.dtype, { values = "normal", device = d.device })
end

rules["linalg.matrix_norm"] = bounded(FLOATING, function(d)
  local order = d.g:choice { "fro", "nuc", 1, -1, 2, -2, math.huge, -math.huge }
  return moderate(d, d:sides(d.g:integer(2, 3), 1, 3)), { ord = order, keepdims = d.g:boolean() }
end)
rules["linalg.matrix_power"] = bounded(NUMERIC, function(d)
  local side = d.g:integer(1, 3)
  return d:tensor { side, side }, d.g:integer(0, 5)
end)
rules["linalg.pinv"] = bounded(FLOATING, function(d) return moderate(d, d:sides(d.g:integer(2, 3), 0, 3)) end)
rules["linalg.matrix_rank"] = rules["linalg.pinv"]
rules["linalg.lstsq"] = bounded(FLOATING, function(d)
  local rows, columns = table.unpack(d:sides(2, 1, 3))
  return moderate(d, { rows, columns }), moderate(d, d.g:choice { { rows }, { 2, rows, 1 } })
end)

local function draw_transform(d, options)
  options.norm = d.g:choice { "backward", "ortho", "forward" }
  return d:tensor(d:sides(2, 2, 4)), d:maybe(d.g:integer(2, 5)), d:maybe(d:position(2)), options
end

rules["fft.hfft"] = bounded({ "float32", "complex128" }, function(d) return draw_transform(d, {}) end)
rules["fft.ihfft"] = bounded({ "float32", "float64" }, function(d) return draw_transform(d, {}) end)
rules["fft.dct"] = bounded({ "float32", "float64", "complex64" }, function(d)
  return draw_transform(d, { type = d.g:integer(1, 4) })
end)
rules["fft.idct"] = rules["fft.dct"]

---A shape for x, and the shape and the options of its scale.
local function draw_layout(d)
  local layouts = { { {}, {} }, { { 3 }, {} }, { { 2 }, { axis = 1 } }, { { 2, 2 }, { axis = -1, block_size = 2 } } }
  return { 2, 3 }, table.unpack(d.g:choice(layouts))
end

rules.quantize = composed.exact(REAL, function(d)
  local shape, scales, options = draw_layout(d)
  return d:tensor(shape), d:tensor(scales), d:maybe(d:tensor(scales, d.g:choice { "int8", "uint16" })), options
end, { allow = require("op_table.accuracy").within_bound })

rules.dequantize = bounded(REAL, function(d)
  local shape, scales, options = draw_layout(d)
  local codes = d.g:choice { "int8", "uint8", "int32" }
  return d:tensor(shape, codes), d:tensor(scales), d:maybe(d:tensor(scales, codes)), options
end)

return rules
