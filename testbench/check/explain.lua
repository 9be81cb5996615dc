-- Classes the wrong values of one call. Each deviation takes the elements that it can explain, and what is left is a
-- fault. Input that is not ordinary excuses an error only if the error goes away with ordinary values in its place.
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local judge = require "vernier.check.judge"
local kinds = require "vernier.check.kinds"
local known_of = require "vernier.check.known"
local tablex = require "pl.tablex"
local within = require "vernier.check.within"

local vn = core.public

-- An error of up to so many times the worst approximate one is no reason to name a corner. The suggested figure leaves
-- as much room again.
local SLACK = 2

---@class vernier.Explanation
---@field trial vernier.Trial
---@field run integer
---@field known vernier.Known
---@field mismatches vernier.WrongElements[] those that still have wrong elements
---@field findings vernier.Finding[]
---@field tally vernier.Tally
---@field classify fun(trial: vernier.Trial, known: vernier.Known): vernier.Finding[], vernier.Tally?

---@param self vernier.Explanation
---@param kind string
---@param mismatch vernier.WrongElements
---@param mask vernier.Tensor
local function report(self, kind, mismatch, mask)
  if self.trial.contract.allow[kind] then return end
  local size, at = mismatch:measure(mask)
  table.insert(self.findings, {
    kind = kind, subject = mismatch.name, text = mismatch:describe(mask, at, size), trial = self.trial, run = self.run,
    at = at, size = not mismatch.text and size or nil, wrong = mask,
  })
end

---Takes elements out of every mismatch.
---@param self vernier.Explanation
---@param select fun(mismatch: vernier.WrongElements): vernier.Tensor?
---@param on_taken? fun(mismatch: vernier.WrongElements, taken: vernier.Tensor)
---@return boolean is_done no wrong element is left
local function take(self, select, on_taken)
  self.mismatches = tablex.filter(self.mismatches, function(mismatch)
    local taken = mismatch:take(select(mismatch))
    if taken and on_taken then on_taken(mismatch, taken) end
    return not taken or vn.any(mismatch.wrong)
  end)
  return #self.mismatches == 0
end

---@param self vernier.Explanation
---@param mismatch vernier.WrongElements
---@param taken vernier.Tensor
local function count_as_approximate(self, mismatch, taken)
  if self.known.has_many_ulps then return end -- only a figure in ULP depends on these
  self.tally.small_errors = within.larger(self.tally.small_errors, (mismatch:measure(taken)))
end

---Takes the errors that an approximate kernel has shown before.
---@param self vernier.Explanation
---@param factor number
---@return boolean is_done
local function take_small(self, factor)
  local share = math.min(factor * self.known.share, within.MOST_SHARE)
  return take(self, function(mismatch) return mismatch:is_within(share) end,
    function(...) count_as_approximate(self, ...) end)
end

---@param self vernier.Explanation
---@param kind string
---@param is_reported boolean
---@return boolean is_done
local function take_explained(self, kind, is_reported)
  local share = math.min(SLACK * self.known.share, within.MOST_SHARE)
  return take(self, function(mismatch) return mismatch:is_explained_by(kind, share) end, function(mismatch, taken)
    local is_small = mismatch:is_within(share)
    if is_small and vn.any(taken & is_small) then
      count_as_approximate(self, mismatch, taken & is_small)
      taken = taken & ~is_small
    end
    if is_reported and vn.any(taken) then report(self, kind, mismatch, taken) end
  end)
end

---The kinds whose wider bounds may apply here. Those that are known come first, so that no other is named needlessly.
---@param self vernier.Explanation
---@return vernier.Kind[]
local function excuses(self)
  local first, rest, present = {}, {}, self.trial:corners()
  for _, kind in ipairs(kinds.DEVIATIONS) do
    local is_of_input = kind.name == "nan" or kind.name == "inf"
    if kind.widens and (present[kind.name] or not is_of_input) then
      table.insert(self.known[kind.name] and first or rest, kind)
    end
  end
  return tablex.insertvalues(first, rest)
end

---Each kind costs a run of the reference, so one run for all of them comes first.
---@param self vernier.Explanation
---@param candidates vernier.Kind[]
---@return boolean
local function may_any_explain(self, candidates)
  if self.known[candidates[1].name] then return true end
  local all = table.concat(tablex.imap(function(kind) return kind.name end, candidates), ",")
  local share = math.min(SLACK * self.known.share, within.MOST_SHARE)
  for _, mismatch in ipairs(self.mismatches) do
    if not mismatch.widen or mismatch.is_strict then return true end
    local explained = mismatch:is_explained_by(all, share)
    if explained and vn.any(explained & mismatch.wrong) then return true end
  end
  return false
end

---The input is ordinary, or as ordinary as the user's options let it be.
---@param self vernier.Explanation
local function explain_ordinary(self)
  if take_small(self, 1) then return end
  local candidates = excuses(self)
  for _, kind in ipairs(may_any_explain(self, candidates) and candidates or {}) do
    if take_explained(self, kind.name, true) then return end
  end
  if take(self, function(mismatch) return mismatch:is_within(within.MOST_SHARE) end,
    function(...) report(self, "approximate", ...) end) then return end
  self.findings = {} -- a faulty call is no evidence of a deviation
  for _, mismatch in ipairs(self.mismatches) do
    report(self, "wrong value", mismatch, mismatch.wrong)
  end
end

---Names the corners that are enough on their own to make the call fail.
---@param self vernier.Explanation
---@param present vernier.Kind[]
---@param unknown vernier.Kind[] some of them
local function blame_corners(self, present, unknown)
  local trial, count, mismatch = self.trial, #self.findings, self.mismatches[1]
  -- IEEE 754 lets a signalling NaN give NaN where a quiet one does not, as in pow(NaN, 0).
  local quiet = unknown[1].name == "nan" and vn.any(mismatch.wrong & mismatch.actual:isnan())
    and not tablex.find(trial:removed(), corners.SIGNALLING) and trial:without { corners.SIGNALLING }
  if quiet then
    tablex.insertvalues(self.findings, (self.classify(quiet, self.known)))
    return
  end
  for _, kind in ipairs(#present > 1 and unknown or {}) do
    local alone = trial:without(tablex.filter(corners.ALL, function(corner) return corner ~= kind.corner end))
    if alone then tablex.insertvalues(self.findings, (self.classify(alone, self.known))) end
  end
  if #self.findings == count and #unknown == #present then
    report(self, unknown[1].name, mismatch, mismatch.wrong)
  end
end

---@param self vernier.Explanation
---@param present vernier.Kind[] the corners that can be taken out of the input
local function explain_corners(self, present)
  local known = self.known
  local function is_known_to_spread(mismatch)
    local has = self.trial:corners()
    return has.inf and known.inf and (known.nan or not has.nan) and ~mismatch.expected:isfinite()
      or has.nan and known.nan and mismatch.expected:isnan() or nil
  end
  if take_small(self, SLACK) or take(self, is_known_to_spread) then return end
  local ordinary = self.trial:without(corners.ALL)
  if not ordinary then return explain_ordinary(self) end
  local findings, tally = self.classify(ordinary, known)
  if kinds.find_fault(findings) then
    self.findings = findings
    return
  end
  tablex.insertvalues(self.findings, findings)
  self.known, self.tally = known_of.with(known, findings), tally or self.tally
  local unknown = tablex.filter(present, function(kind) return not self.known[kind.name] end)
  if not unknown[1] or take_small(self, SLACK) then return end
  for _, kind in ipairs(excuses(self)) do
    local is_new_tie = kind.name == "ties" and not self.known.ties
    if (self.known[kind.name] or is_new_tie) and take_explained(self, kind.name, is_new_tie) then return end
  end
  self.known = known_of.with(self.known, self.findings)
  blame_corners(self, present, unknown)
end

---@param trial vernier.Trial
---@param bytes string[] of each output
---@param run integer that gave them
---@param known vernier.Known
---@param classify fun(trial: vernier.Trial, known: vernier.Known): vernier.Finding[], vernier.Tally? runs another trial
---@return vernier.Finding[] findings
---@return vernier.Tally tally
return function(trial, bytes, run, known, classify)
  local mismatches, sign, tally = judge.outputs(trial, bytes)
  local findings = {
    sign and { kind = "zero-sign", subject = sign.name, text = sign.text, at = sign.at, trial = trial, run = run },
  }
  if not mismatches[1] then return findings, tally end
  local self = {
    trial = trial, run = run, known = known, mismatches = mismatches, findings = findings, tally = tally,
    classify = classify,
  }
  local removed = tablex.makeset(trial:removed())
  local present = tablex.filter(kinds.DEVIATIONS, function(kind)
    return kind.corner and trial:corners()[kind.name] and not removed[kind.corner]
  end)
  if present[1] then explain_corners(self, present) else explain_ordinary(self) end
  return self.findings, self.tally
end
