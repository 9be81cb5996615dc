-- vernier: tensors, ops, gradients and comparisons. This file only gathers the public names.
local core = require "vernier.core"

core.set_library(debug.getinfo(1, "S").source:match "^(.*[/\\])")

---@class vernier
local vn = {}
for name, value in pairs(core.public) do
  vn[name] = value
end

local autograd = require "vernier.autograd"
local compare = require "vernier.compare"
local dtypes = require "vernier.dtypes"
local slips = require "vernier.slips"
local entry = core.entry

vn.finfo = entry("finfo", dtypes.finfo, 1)
vn.iinfo = entry("iinfo", dtypes.iinfo, 1)

vn.tolerance = entry("tolerance", require("vernier.tolerance").resolve, 3)
vn.compare = entry("compare", compare.compare, 3)
vn.isclose = entry("isclose", compare.isclose, 3)
vn.allclose = entry("allclose", compare.allclose, 3)
vn.array_equal = entry("array_equal", compare.array_equal, 2)
vn.reference = entry("reference", require("vernier.reference").reference)
vn.estimate = entry("estimate", require("vernier.reference").estimate)

vn.grad = entry("grad", autograd.grad, 1)
vn.vjp = entry("vjp", autograd.vjp)
vn.custom_vjp = entry("custom_vjp", autograd.custom_vjp, 2)
vn.compute_gradient = entry("compute_gradient", require("vernier.jacobian").compute_gradient, 3)

-- These are large, so they load on first use.
vn.gradcheck = entry("gradcheck", function(f, inputs, options)
  return require "vernier.gradcheck"(f, inputs, options)
end, 3)
vn.sweep = entry("sweep", function(definition)
  return require "vernier.sweep"(definition)
end, 1)
vn.kernel = entry("kernel", function(definition)
  return require "vernier.kernel"(definition)
end, 1)
vn.check = entry("check", function(definition)
  return require "vernier.check"(definition)
end, 1)
vn.show = entry("show", function(value, options)
  return require "vernier.show"(value, options)
end, 2)
vn.set_printoptions = entry("set_printoptions", function(options)
  return require "vernier.printing"(options)
end, 1)
vn.describe = entry("describe", function(x)
  return require "vernier.describe"(x)
end, 1)

core.hooks.check_asserted = slips.check_asserted
core.hooks.check_boolean = require "vernier.equality"
core.hooks.is_held = require "vernier.temporaries"
function core.hooks.suggest_method(name)
  return require("vernier.spelling").suggest(name, core.methods)
end

require("vernier.standard").install(vn)
require("vernier.selection").install()
slips.install()
for name, namespace in pairs(vn) do
  if type(namespace) == "table" then setmetatable(namespace, { __index = slips.on_missing_function("vn." .. name) }) end
end
setmetatable(vn, { __index = slips.on_missing_function "vn" })

return vn
