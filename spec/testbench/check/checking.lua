-- Short checks of kernels that are written in the specs.
local vn = require "vernier"

local checking = { UNARY = "void f(const float x[n], float y[n], long n)" }

local PRELUDE = [[
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#define EACH for (long i = 0; i < n; i++)
]]

function checking.kernel(signature, code, options)
  options = options or {}
  options.signature, options.code = signature, PRELUDE .. code
  return vn.kernel(options)
end

---A kernel whose body is run for each i.
function checking.unary(body)
  return checking.kernel(checking.UNARY, "void f(const float *x, float *y, long n) { EACH { " .. body .. " } }")
end

---Sizes stay small unless the options say otherwise.
function checking.check(kernel, options)
  local definition = { kernel = kernel, seed = 1, cases = 96, jobs = 1, instrument = false, sizes = {} }
  for _, size in ipairs(kernel.signature.sizes) do
    definition.sizes[size.name] = not size.is_stride and { 0, 40 } or nil
  end
  for name, value in pairs(options) do
    definition[name] = value
  end
  return vn.check(definition)
end

---The kinds of a report's findings, in order.
function checking.kinds(report)
  local kinds = {}
  for i, finding in ipairs(report.findings) do
    kinds[i] = finding.kind
  end
  return table.concat(kinds, ", ")
end

---The options, with the fields that a report's `accept` stands for.
function checking.accepting(report, options)
  local more = { seed = 2 }
  for name, value in pairs(options) do
    more[name] = value
  end
  for i = 1, #report.accept, 2 do
    more[report.accept[i]:sub(3)] = report.accept[i + 1]
  end
  return more
end

return checking
