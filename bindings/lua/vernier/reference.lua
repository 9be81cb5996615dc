-- Running a function of ops on the reference backend, under an error model.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local estimate = require "vernier.estimate"

local vn = core.public
local reference = {}

local MOST_NESTING = 32

---@class vernier.ReferenceOptions
---@field ulps? number the error allowed to an elementary function
---@field arithmetic? string|string[] such as "tf32,ftz"
---@field excuse? string|string[] corners whose errors the bound admits: nan, inf, subnormal, extreme, ties
---@field bound? "derived"|"estimated"
---@field long_double? boolean computes every dtype in long double, as float64 always is

---The fields of vn_error_model in vernier/reference.h. One that is nil stays as it is.
---@class vernier.ErrorModel
---@field ulps? number
---@field arithmetic? integer
---@field excuses? integer
---@field accumulator? string
---@field long_double? boolean
---@field sample? integer

---What else is known of one result.
---@class vernier.ReferenceDetails
---@field wide vernier.Tensor before its rounding
---@field model vernier.ErrorModel
local Details = {}
Details.__index = Details

---The size of the terms behind each element, as float64.
---@return vernier.Tensor
function Details:terms()
  return core.terms(self.wide)
end

---The elements of `actual` that are unsound although they may be within the bound, which is the same on both sides:
---those on neither side of a jump, functions of exact operands that are too many ULP from the true value, and NaNs
---that a pole or an overflow does not explain.
---@param actual vernier.Tensor of the result's dtype and size
---@return vernier.Tensor? strays bool, in the shape of `actual`; nil when there is none
function Details:strays(actual)
  return core.with_model(self.model, core.strays, self.wide, actual)
end

---@param value any a list, or text with commas
---@param name string
---@return string[]
local function words_of(value, name)
  if type(value) == "table" then arguments.check_list(value, name) end
  local words = {}
  for _, item in ipairs(type(value) == "table" and value or { value }) do
    if type(item) ~= "string" then arguments.refuse(item, name, "a string or a list of strings") end
    for word in item:gmatch "[^,%s]+" do
      words[#words + 1] = word
    end
  end
  return words
end

---Raises an error that names what is wrong with a value of `arithmetic`.
---@param value any
---@return integer bits
---@return string? accumulator
function reference.check_arithmetic(value)
  local bits, accumulator = 0, nil
  for _, word in ipairs(words_of(value, "arithmetic")) do
    local dtype = word:match "^accumulate=(.*)"
    if dtype and not (dtypes.by_name[dtype] and dtypes.by_name[dtype].kind == "real") then
      arguments.raise("value", "accumulate takes a real dtype, as in accumulate=float16, not %q", dtype)
    elseif dtype and accumulator and dtype ~= accumulator then
      arguments.raise("value", "sums cannot accumulate in both %s and %s", accumulator, dtype)
    elseif not dtype and not core.arithmetic_bits[word] then
      arguments.raise("value", "there is no arithmetic %q; there are %s and accumulate=DTYPE", word,
        arguments.names(core.arithmetic_bits))
    end
    bits, accumulator = bits | (core.arithmetic_bits[word] or 0), dtype or accumulator
  end
  return bits, accumulator
end

---@param options vernier.ReferenceOptions
---@return vernier.ErrorModel
local function model_of(options)
  local model = { ulps = options.ulps, long_double = options.long_double }
  if options.arithmetic then model.arithmetic, model.accumulator = reference.check_arithmetic(options.arithmetic) end
  for _, word in ipairs(options.excuse and words_of(options.excuse, "excuse") or {}) do
    if not core.excuse_bits[word] then
      arguments.raise("value", "there is no excuse %q; there are %s", word, arguments.names(core.excuse_bits))
    end
    model.excuses = (model.excuses or 0) | core.excuse_bits[word]
  end
  return model
end

---Applies `change` to a tensor, or to each in a plain table, at any depth.
---@param value any
---@param change fun(x: vernier.Tensor): any
---@param keeps boolean other values stay in their places; otherwise they become nil
---@param done? table<table, table> so that a table that is held twice is changed once
---@param depth? integer
---@return any
local function map_tensors(value, change, keeps, done, depth)
  if vn.is_tensor(value) then return change(value) end
  if type(value) ~= "table" or getmetatable(value) then
    if keeps then return value end
    return nil
  end
  if depth == MOST_NESTING then arguments.raise("value", "the result of f holds itself, or is nested too deeply") end
  done = done or {}
  if done[value] then return done[value] end
  local changed = {}
  for key, item in pairs(value) do
    changed[key] = map_tensors(item, change, keeps, done, (depth or 0) + 1)
  end
  done[value] = changed
  return changed
end

---Several results become a list. A tensor that f only passes on is made wide too, which copies it, so that a later
---write to it cannot change what is expected.
---@param ok boolean
---@param ... any what f returned, or its error
---@return any
local function gather_results(ok, ...)
  if not ok then error((...), 0) end
  local results = { ... }
  if next(results) == nil then arguments.raise("type", "f returned nothing") end
  for index in pairs(results) do
    if index > 1 then return map_tensors(results, core.adapt, true) end
  end
  return map_tensors(results[1], core.adapt, true)
end

---@param f function
---@param ... any
---@return any
local function call_wide(f, ...)
  local inputs = table.pack(...)
  for i = 1, inputs.n do
    if vn.is_tensor(inputs[i]) then inputs[i] = core.adapt(inputs[i]) end
  end
  return gather_results(core.try(f, table.unpack(inputs, 1, inputs.n)))
end

---@param f function
---@param ... any
---@return any expected
---@return any wide
local function evaluate(f, ...)
  local wide = core.on_reference(call_wide, f, ...)
  return map_tensors(wide, core.adapt, true), wide
end

---The results that lie behind a jump, a pole or an overflow, by their bounds.
---@type table<vernier.Tensor, vernier.Tensor>
local jumping = setmetatable({}, { __mode = "k" })

---@param wide vernier.Tensor
---@return vernier.Tensor
local function bound_of(wide)
  local bound = core.bound(wide)
  if core.has_jumps(wide) then jumping[bound] = wide end
  return bound
end

---A bound reaches as far to the other side of a value as to the far side of its jump, and an infinite one admits NaN.
---For a comparison, this closes it where `actual` is a stray.
---@param bound any
---@param actual any
---@return vernier.Tensor? closed nil unless that changes a bound that the reference gave
function reference.close_around_jumps(bound, actual)
  local wide = jumping[bound]
  if not wide or not vn.is_tensor(actual) or core.is_placeholder(actual) then return nil end
  if actual.dtype ~= wide.dtype or actual.size ~= wide.size then return nil end
  local strays = core.strays(wide, actual)
  return strays and vn.where(strays:reshape(bound.shape), 0, bound):to(bound.device)
end

---@param f function
---@param ... any
---@return any expected
---@return any bound
---@return any wide
local function derive(f, ...)
  local expected, wide = evaluate(f, ...)
  return expected, map_tensors(wide, bound_of, false), wide
end

---Runs `f` in wide arithmetic, and rounds its result once. The results are on the CPU.
---@param f function any function of vernier ops; tensors that it captures join in
---@param ... any its arguments
---@return any expected a tensor, or a list of them if `f` returns a list or several values
---@return any bound for each element, the error that a sound implementation may have, as float64
function reference.reference(f, ...)
  arguments.check_callable(f, "f")
  local expected, bound = derive(f, ...)
  return expected, bound
end

---The same with options.
---@param options vernier.ReferenceOptions
---@param f function
---@param ... any
---@return any expected
---@return any bound
---@return any details a vernier.ReferenceDetails for each tensor
function reference.run(options, f, ...)
  arguments.check_callable(f, "f")
  if options.bound ~= nil and options.bound ~= "derived" and options.bound ~= "estimated" then
    arguments.refuse(options.bound, "bound", '"derived" or "estimated"')
  end
  local model, inputs = model_of(options), table.pack(...)
  local expected, bound, wide = core.with_model(model, derive, f, ...)
  if options.bound == "estimated" then
    core.with_model(model, estimate.narrow, expected, bound, function(sample)
      return (core.with_model({ sample = sample }, evaluate, f, table.unpack(inputs, 1, inputs.n)))
    end)
  end
  local function details_of(x) return setmetatable({ wide = x, model = model }, Details) end
  return expected, bound, map_tensors(wide, details_of, false)
end

---`reference` for deep expressions, whose derived bound says nothing.
---@param f function it is called many times, and must give the same result each time
---@param ... any
---@return any expected
---@return any spread an estimate of the largest error of sound evaluations
function reference.estimate(f, ...)
  local expected, spread = reference.run({ bound = "estimated" }, f, ...)
  return expected, spread
end

return reference
