-- Checks for the built-in rows. The reference backend is too slow for a whole operand, so it judges some lines.
local vn = require "vernier"

local checks = {}

---@alias vernier.BenchCheck fun(result: any, ...: any): boolean|vernier.Report

local SAMPLED_ELEMENTS = 1 << 16

---The first and last index of an axis, and some at random.
---@param x vernier.Tensor
---@param axis integer
---@return vernier.Tensor
local function some_indices(x, axis)
  local side = x.shape[axis]
  local count = math.max(2, math.min(side, SAMPLED_ELEMENTS * side // x.size))
  local indices = vn.random(side):integers({ count + 2 }, { low = 1, high = side })
  indices[1], indices[2] = 1, side
  return indices
end

---@param actual vernier.Tensor
---@param f function
---@param ... vernier.Tensor
---@return vernier.Report
local function within_bound(actual, f, ...)
  local expected, bound = vn.reference(f, ...)
  return vn.compare(expected, actual, { atol = bound })
end

---@class vernier.BenchLines
---@field from? integer the axis of the inputs along which slices are independent; 1 by default
---@field to? integer where that axis is in the result; 1 by default
---@field whole? integer the position of an input that every slice needs whole

---@param f function
---@param lines? vernier.BenchLines
---@return vernier.BenchCheck
function checks.lines(f, lines)
  lines = lines or {}
  local from, to = lines.from or 1, lines.to or 1
  return function(result, ...)
    local inputs = { ... }
    if result.shape[to] ~= inputs[1].shape[from] then return false end
    local indices = some_indices(inputs[1], from)
    if lines.whole and inputs[lines.whole].ndim > 1 then indices = indices:slice(1, 1, 4) end
    for i, x in ipairs(inputs) do
      inputs[i] = i == lines.whole and x or x:take(indices, from)
    end
    return within_bound(result:take(indices, to), f, table.unpack(inputs))
  end
end

---Against a product with ones, in double.
---@type vernier.BenchCheck
function checks.sum(result, x)
  local flat = x:reshape { 1, -1 }:astype "float64"
  local expected = vn.matmul(flat, vn.ones { x.size, 1 }):reshape {}
  return vn.compare(expected:astype(x.dtype), result, { atol = 1e-5 * x.size ^ 0.5 })
end

---Against a sum of logarithms, in double.
---@type vernier.BenchCheck
function checks.prod(result, x)
  return vn.compare(x:astype "float64":log():sum():exp():astype(x.dtype), result, { ulps = 2 })
end

---@param shifts integer[] for the two axes of a matrix
---@return vernier.BenchCheck
function checks.roll(shifts)
  return function(result, x)
    local rows, columns = some_indices(x, 1), vn.arange(x.shape[2])
    local expected = x:take((rows - 1 - shifts[1]) % x.shape[1] + 1, 1):take((columns - shifts[2]) % x.shape[2] + 1, 2)
    return #result == #x and vn.compare(expected, result:take(rows, 1), "exact")
  end
end

---Some rows of a 2-D transform: by the definition down the columns, and by the reference along the rows.
---@type vernier.BenchCheck
function checks.fft2d(result, x)
  local rows = some_indices(x, 1):slice(1, 1, 4)
  local angles = ((rows - 1):reshape { -1, 1 } * vn.arange(#x) % #x) * (-2 * math.pi / #x)
  local columns = vn.matmul(vn.complex(vn.cos(angles), vn.sin(angles)), x:astype "complex128")
  local expected = vn.reference(vn.fft.fft, columns)
  if not x.dtype:find "complex" then expected = expected:slice(2, 1, x.shape[2] // 2 + 1) end
  local atol = 32 * vn.finfo(x.dtype).eps * x.size ^ 0.5
  return #result == #x and vn.compare(expected, result:take(rows, 1), { atol = atol, check_dtype = false })
end

---Some points of a long transform, by the definition.
---@type vernier.BenchCheck
function checks.fft(result, x)
  local wide, steps, atol = x:astype "complex128", vn.arange(#x), 32 * vn.finfo(x.dtype).eps * #x ^ 0.5
  for _, k in ipairs { 0, 1, #result // 3, #result - 1 } do
    local angles = (steps * k % #x) * (-2 * math.pi / #x)
    local expected = (vn.complex(vn.cos(angles), vn.sin(angles)) * wide):sum()
    local report = vn.compare(expected, result[k + 1], { atol = atol, check_dtype = false })
    if not report.ok then return report end
  end
  return #result == (x.dtype:find "complex" and #x or #x // 2 + 1)
end

---A comparison must pass what is near, and find the one element that is not.
---@param policy vernier.Policy
---@return vernier.BenchCheck
function checks.comparison(policy)
  return function(report, expected, actual)
    local wrong = actual:copy()
    wrong:reshape { -1 }[wrong.size] = 1000
    return report.ok and report.max_ulps > 0 and vn.compare(expected, wrong, policy).mismatches == 1
  end
end

---For the GPU: every element against the CPU's.
---@param f function
---@param policy vernier.Policy
---@return vernier.BenchCheck
function checks.on_cpu(f, policy)
  return function(result, ...) return vn.compare(f(...), result, policy) end
end

return checks
