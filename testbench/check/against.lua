-- Another function as the oracle, where there is no reference: its outputs are expected, with a bound of 0.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local kinds = require "vernier.check.kinds"
local marshal = require "vernier.kernel.marshal"
local tablex = require "pl.tablex"

local vn = core.public

-- The size of the terms is measured by moving the inputs by this share, up or down at random, so many times.
local STEP, DIRECTIONS = 2 ^ -6, 2

---The other function is given every comfort, since it is not under test.
---@param worker vernier.Worker
---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@return vernier.Tensor[]? outputs
---@return vernier.Fault? fault
local function outputs_of(worker, contract, inputs, sizes)
  local call = marshal.call(worker.kernel, inputs, sizes)
  local setup = { place = "start", poison = "nan", pad = kinds.OVERREAD_BYTES }
  local bytes, fault = worker:call(call, setup, contract.timeout)
  if not bytes then return nil, fault end
  local outputs = {}
  for i, output in ipairs(contract.signature.outputs) do
    outputs[i] = vn.frombytes(bytes[i], output.dtype, call.shapes[output.name])
  end
  return outputs
end

---@param x vernier.Tensor
---@return vernier.Tensor
local function widened(x)
  return x:astype(dtypes.by_name[x.dtype].kind == "complex" and "complex128" or "float64")
end

---@param inputs any[]
---@param seed integer
---@param step number
---@return any[]
local function moved(inputs, seed, step)
  local random = vn.random(seed)
  return tablex.imap(function(x)
    if not (vn.is_tensor(x) and dtypes.is_floating(x.dtype)) then return x end
    return (widened(x) * (1 + step * random:uniform(x.shape, { low = -1, high = 1 }):sign())):astype(x.dtype)
  end, inputs)
end

---Nothing says what an opaque function adds up, but a result that cancels moves far when its inputs move a little.
---The smaller of the changes up and down counts, so that a jump does not pass for large terms.
---@param worker vernier.Worker
---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@param outputs vernier.Tensor[]
---@return vernier.Tensor[] terms
local function measure_terms(worker, contract, inputs, sizes, outputs)
  local terms = tablex.imap(function(x) return widened(x):abs() end, outputs)
  for seed = 1, DIRECTIONS do
    local up = outputs_of(worker, contract, moved(inputs, seed, STEP), sizes)
    local down = up and outputs_of(worker, contract, moved(inputs, seed, -STEP), sizes)
    for i, x in ipairs(down and outputs or {}) do
      ---@cast up -nil
      ---@cast down -nil
      local slope = vn.minimum((widened(up[i]) - widened(x)):abs(), (widened(down[i]) - widened(x)):abs()) / STEP
      terms[i] = vn.where(slope:isfinite(), vn.maximum(terms[i], slope), terms[i])
    end
  end
  return terms
end

---@param worker vernier.Worker of the other function
---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@return vernier.Expectation[]? expectations nil when the other function fails on this case
---@return string? refusal
return function(worker, contract, inputs, sizes)
  local outputs, fault = outputs_of(worker, contract, inputs, sizes)
  if not outputs then return nil, fault and ("%s: %s: %s"):format(worker.kernel.name, fault.kind, fault.text) end
  local expectations, terms = {}, nil
  for i, value in ipairs(outputs) do
    expectations[i] = {
      value = value, bound = vn.zeros(value.shape, "float64"),
      terms = function()
        terms = terms or measure_terms(worker, contract, inputs, sizes, outputs)
        return terms[i]
      end,
    }
  end
  return expectations
end
