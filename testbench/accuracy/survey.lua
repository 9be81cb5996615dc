-- Surveys one op or kernel in one dtype: chooses the inputs, runs them in batches, and gives the result.
local Format = require "vernier.accuracy.format"
local Sampler = require "vernier.accuracy.sampler"
local axis = require "vernier.accuracy.axis"
local limits = require "vernier.accuracy.limits"
local oracle = require "vernier.oracle"

local SCREENS = {}
for _, known in ipairs(oracle.functions) do
  SCREENS[known.name] = known.has_screen
end

---What is surveyed.
---@class vernier.AccuracySubject
---@field op string names its true value
---@field arity integer
---@field dtype vernier.Dtype
---@field device string
---@field kernel? string the name of a user's function
---@field run fun(x: string, y?: string): string?, vernier.AccuracyFault? from the bytes of inputs to those of results

---@class vernier.AccuracyFault: vernier.Fault
---@field input? number[] one that brings it about by itself

---@class vernier.AccuracyOptions
---@field samples? integer
---@field seed? integer
---@field ranges? number[][] one for every operand, or one for each
---@field ulps? number
---@field exhaustive? boolean
---@field watch? fun(share: number) called between batches

---@class vernier.AccuracyResult: vernier.AccuracyTally
---@field op string
---@field dtype vernier.Dtype
---@field device string
---@field kernel? string
---@field ok boolean
---@field limit number
---@field is_absolute boolean near its zeros
---@field is_exhaustive boolean every input in its range was tried
---@field axis vernier.AccuracyAxis
---@field fault? vernier.AccuracyFault what ended the survey early

-- A batch is short enough for an interrupt to be seen soon.
local SCREENED = { batch = 1 << 20, samples = 1 << 22 }
local SETTLED = { batch = 1 << 14, samples = 1 << 17 }

-- This share of the samples is spent around the worst inputs of the worst columns.
local REFINED_SHARE, REFINING_ROUNDS, REFINED_COLUMNS = 0.2, 4, 16

---@class vernier.AccuracyRun
---@field subject vernier.AccuracySubject
---@field format vernier.AccuracyFormat
---@field survey vernier.Survey
---@field batch integer
---@field total number inputs that are planned
---@field done integer
---@field watch? fun(share: number)
---@field fault? vernier.AccuracyFault
local Run = {}
Run.__index = Run

---@param x string
---@param y? string
function Run:judge(x, y)
  if self.fault or #x == 0 then return end
  local got, fault = self.subject.run(x, y)
  if got then self.survey:add(got, x, y) end
  self.fault, self.done = fault, self.done + #x // self.format.size
  if self.watch then self.watch(self.done / self.total) end
end

---@param span vernier.AccuracySpan
function Run:enumerate(span)
  local first = span.low > 0 and span.low or span.high < 0 and ~span.high or 0
  local last, step = math.max(span.high, ~span.low), self.batch // 2
  for magnitude = first, last, step do
    local count = math.min(step, last - magnitude + 1)
    self:judge(oracle.enumerate(self.format.dtype, magnitude, count, span.low, span.high))
    if self.fault then return end
  end
end

---@param sampler vernier.Sampler
---@param x vernier.Tensor ordinals
---@param y? vernier.Tensor
function Run:judge_ordinals(sampler, x, y)
  self:judge(sampler:elements(x, 1):tobytes(), y and sampler:elements(y, 2):tobytes())
end

---@param sampler vernier.Sampler
---@param stratum vernier.Stratum
---@param count integer
function Run:draw(sampler, stratum, count)
  for first = 0, count - 1, self.batch do
    if self.fault then return end
    self:judge_ordinals(sampler, stratum(math.min(self.batch, count - first)))
  end
end

---@return vernier.AccuracyPoint[]
function Run:worst_points()
  local points = {}
  for _, column in ipairs(self.survey:tally().columns) do
    points[#points + 1] = column.worst
  end
  table.sort(points, function(a, b) return a.ulps > b.ulps or a.ulps == b.ulps and a.input[1] < b.input[1] end)
  return table.move(points, 1, math.min(#points, REFINED_COLUMNS), 1, {})
end

---@param sampler vernier.Sampler
---@param samples integer
function Run:sample(sampler, samples)
  local fixed, strata = (self.subject.arity == 1 and sampler.unary or sampler.binary)(sampler)
  self.total = samples + #fixed[1]
  self:judge_ordinals(sampler, fixed[1], fixed[2])
  local each_round = math.floor(samples * REFINED_SHARE) // REFINING_ROUNDS
  local spread = samples - each_round * REFINING_ROUNDS
  for i, stratum in ipairs(strata) do
    self:draw(sampler, stratum, spread * i // #strata - spread * (i - 1) // #strata)
  end
  for _ = 1, REFINING_ROUNDS do
    local points = self:worst_points()
    self:draw(sampler, #points > 0 and sampler:around(points) or strata[1], each_round)
  end
end

---@param subject vernier.AccuracySubject
---@param options vernier.AccuracyOptions
---@return vernier.AccuracyResult? result none if a range holds no value of the dtype
return function(subject, options)
  local op, dtype, format = subject.op, subject.dtype, Format.of(subject.dtype)
  local ranges, spans = options.ranges or {}, {}
  for operand = 1, subject.arity do
    spans[operand] = format:span(ranges[operand] or ranges[1])
    if not spans[operand] then return nil end
  end
  local is_screened = SCREENS[op] and dtype == "float32"
  local pace, along = is_screened and SCREENED or SETTLED, axis.of(format, spans[1])
  local samples, count = options.samples or pace.samples, Format.count(spans[1])
  local limit = options.ulps or limits.ulps(op, dtype, subject.device)
  local is_absolute = limits.ABSOLUTE_NEAR_ZEROS[op] == true
  local is_exhaustive = subject.arity == 1
    and (format.size == 2 or count <= samples or is_screened and options.exhaustive == true)
  local run = setmetatable({
    subject = subject, format = format, batch = pace.batch, total = count, done = 0, watch = options.watch,
    survey = oracle.survey(op, dtype, limit, is_absolute, is_screened, along.edges),
  }, Run)
  if is_exhaustive then
    run:enumerate(spans[1])
  else
    run:sample(Sampler.new(op, format, spans, options.seed or 1), samples)
  end
  local result = run.survey:tally() --[[@as vernier.AccuracyResult]]
  result.op, result.dtype, result.device, result.kernel = op, dtype, subject.device, subject.kernel
  result.limit, result.is_absolute, result.axis = limit, is_absolute, along
  result.is_exhaustive, result.fault = is_exhaustive and not run.fault, run.fault
  result.ok = #result.failures == 0 and not run.fault
  return result
end
