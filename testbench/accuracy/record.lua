-- A survey's results as JSON.
local core = require "vernier.core"
local json = require "dkjson"
local oracle = require "vernier.oracle"
local plain = require "vernier.support.text".plain
local tablex = require "pl.tablex"
local text = require "vernier.accuracy.text"

local KEY_ORDER = {
  "format", "version", "vernier", "mpfr", "isa", "seed", "ranges", "op", "kernel", "dtype", "device", "ok",
  "exhaustive", "inputs", "correctly_rounded", "limit", "absolute_near_zeros", "worst", "failures", "fault", "kind",
  "count", "example", "ulps", "input", "got", "rounded", "true", "text", "results",
}

---Values are strings, because JSON has no infinity, NaN or exact float.
---@param example? vernier.AccuracyExample
---@return table?
local function example_record(example)
  return example and {
    ulps = math.min(example.ulps, 1e308), input = tablex.imap(text.exact, example.input),
    got = text.exact(example.got), rounded = text.exact(example.rounded), ["true"] = example.truth,
  }
end

---@param result vernier.AccuracyResult
---@return table
local function result_record(result)
  local failures, fault = {}, result.fault
  for i, failure in ipairs(result.failures) do
    failures[i] = { kind = failure.kind, count = failure.count, example = example_record(failure.example) }
  end
  return {
    op = result.op, kernel = result.kernel, dtype = result.dtype, device = result.device, ok = result.ok,
    exhaustive = result.is_exhaustive, inputs = result.inputs, correctly_rounded = result.rounded,
    limit = result.limit, absolute_near_zeros = result.is_absolute, worst = example_record(result.worst),
    failures = failures,
    fault = fault and {
      kind = fault.kind, input = fault.input and tablex.imap(text.exact, fault.input), text = plain(fault.text),
    },
  }
end

---@param results vernier.AccuracyResult[]
---@param options vernier.AccuracyOptions
---@return string
return function(results, options)
  return json.encode({
    format = "vernier-accuracy", version = 1, vernier = core.public.version, mpfr = oracle.mpfr,
    isa = core.runtime().isa, seed = options.seed,
    ranges = tablex.imap(function(range) return tablex.imap(text.exact, range) end, options.ranges or {}),
    ok = not tablex.find_if(results, function(result) return not result.ok end),
    results = tablex.imap(result_record, results),
  }, { indent = true, keyorder = KEY_ORDER }) --[[@as string]]
end
