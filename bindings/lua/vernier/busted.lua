-- Adds vernier's assertions to luassert, and makes errors of the assertions that cannot fail.
local arguments = require "vernier.arguments"
local compare = require "vernier.compare"
local core = require "vernier.core"
local luassert = require "luassert" --[[@as table]]
local namespaces = require "luassert.namespaces"
local report = require "vernier.report"
local vn = require "vernier"
local watch = require "vernier.watch"

local busted = {}

local FIRST = { priority = 1 } -- before any handler that stops an event

---Neither an assertion nor its negation may pass when nothing was shown. An inconclusive report shows nothing, and
---a difference in shape or dtype does not show that values differ.
---@param outcome vernier.Report
---@param is_negated boolean
local function refuse_unjudged(outcome, is_negated)
  if outcome.verdict == "inconclusive" then arguments.raise("inconclusive", "%s", outcome) end
  local kind = is_negated and compare.misfit(outcome)
  if kind then arguments.raise(kind, "no value was compared, so none is shown to differ: %s", outcome) end
end

---@param name string
---@param most integer how many arguments it takes
---@param check fun(...): boolean, any whether it holds, and something whose text says why
local function register(name, most, check)
  local named, refuse = core.entry(name, check, most), core.entry(name, refuse_unjudged)
  luassert:register("assertion", name, function(state, given)
    local ok, outcome = named(table.unpack(given, 1, given.n))
    if not ok and report.is_report(outcome) then refuse(outcome, not state.mod) end
    if ok ~= state.mod then
      local text = ok and ("%s should not hold, but it does: %s"):format(name, outcome) or tostring(outcome)
      local preface = rawget(state, "failure_message")
      state.failure_message = preface and ("%s\n%s"):format(preface, text) or text
    end
    return ok
  end)
end

---@param outcome vernier.Report
---@return boolean, vernier.Report
local function verdict(outcome)
  return outcome.ok == true, outcome
end

register("all_equal", 2, function(expected, actual)
  return verdict(vn.compare(expected, actual, "exact"))
end)

register("all_close", 3, function(expected, actual, policy)
  return verdict(vn.compare(expected, actual, policy))
end)

register("gradients_close", 3, function(f, inputs, options)
  return verdict(vn.gradcheck(f, inputs, options))
end)

register("passes", 1, function(outcome)
  if not report.is_report(outcome) then arguments.refuse(outcome, "the argument", "a report") end
  return verdict(outcome)
end)

---A flat list of integers is a shape itself. Any other data stands for the tensor that it makes.
---@param value any
---@return string
local function shape_text(value)
  if vn.is_tensor(value) then return arguments.brackets(value.shape) end
  local data = vn.tensor(value)
  local is_shape = data.ndim == 1 and (data.size == 0 or data.dtype == "int64")
  return arguments.brackets(is_shape and value or data.shape)
end

register("shape_equal", 2, function(expected, actual)
  local wanted, got = shape_text(expected), shape_text(actual)
  if wanted == got then return true, "both shapes are " .. got end
  return false, ("shapes differ: expected %s, actual %s"):format(wanted, got)
end)

local refuse_truth = core.entry("assert", function(value)
  if vn.is_tensor(value) then
    arguments.raise("type", "a tensor is always truthy, so this cannot fail; use vn.all(x), vn.any(x), "
      .. "assert.all_equal or assert.all_close")
  elseif report.is_report(value) then
    local _ = value.ok -- the error below is complaint enough: the report need not count as ignored too
    arguments.raise("type", "a report is always truthy, so this cannot fail; use assert.passes(report)")
  end
end)

local refuse_inequality = core.entry("assert", function(x, y)
  local other = type(vn.is_tensor(x) and y or x)
  if vn.is_tensor(x) ~= vn.is_tensor(y) and (other == "number" or other == "table" or other == "boolean") then
    arguments.raise("type", "a tensor never equals a %s in Lua, so this cannot fail; use assert.is_not.all_equal",
      other)
  end
end)

---`plain`, except that it refuses a tensor or a report as its first argument.
---@param plain function
---@return function
function busted.guard(plain)
  return function(...)
    refuse_truth((...))
    return plain(...)
  end
end

---@param name string one of luassert's own assertions
---@param refuse fun(state: table, given: table)
local function precede(name, refuse)
  local assertion = namespaces.assertion[name]
  local original = assertion.callback
  assertion.callback = function(state, given, level)
    refuse(state, given)
    return original(state, given, level)
  end
end

---@param runner table busted's interface
---@param element table a test
---@return {file: string, names: string[], sweeps: table<string, integer>}
local function locate(runner, element)
  local names = {}
  while element.descriptor ~= "file" do
    table.insert(names, 1, tostring(element.name))
    element = runner.parent(element)
  end
  return { file = element.name, names = names, sweeps = {} }
end

---@param runner table busted's interface
---@return fun(): boolean all_have_run whether no filter has left out a test or a block since the last call
local function count_tests(runner)
  local unstarted, subscriptions = 0, {}
  local function counter(step)
    return function()
      unstarted = unstarted + step
      return nil, true
    end
  end
  local function get_ahead_of_filters() -- which stop the event; the latest subscriber goes first
    for _, kind in ipairs { "it", "describe" } do
      if subscriptions[kind] then runner.unsubscribe(subscriptions[kind].id, { "register", kind }) end
      subscriptions[kind] = runner.subscribe({ "register", kind }, counter(1), FIRST)
    end
    return nil, true
  end
  get_ahead_of_filters()
  runner.subscribe({ "file", "start" }, get_ahead_of_filters, FIRST)
  runner.subscribe({ "describe", "start" }, counter(-1), FIRST)
  runner.subscribe({ "test", "start" }, counter(-1), FIRST)
  return function()
    local is_complete = unstarted <= 0
    unstarted = 0
    return is_complete
  end
end

---Fails a test over a failed report that it never looked at. One made outside the tests, as in before_each, fails
---the file, since any of its tests may yet read it, and only if all of them ran.
---@param runner table busted's interface
local function watch_reports(runner)
  local state = watch.state
  local in_file, in_test = watch.open(), nil
  local all_have_run = count_tests(runner)
  state.is_listening = true
  runner.subscribe({ "test", "start" }, function(element)
    local run, own = element.run, watch.open()
    in_test, state.test = own, locate(runner, element)
    element.run = function()
      run()
      local complaint = own:take_unread()
      if complaint then runner.fail(complaint, 0) end
    end
    return nil, true
  end, FIRST)
  runner.subscribe({ "test", "end" }, function(element, _, status)
    local last = in_test and status ~= "success" and status ~= "pending" and in_test.last_read
    -- assert.is_true(report.ok) would otherwise lose the seed and the counterexample
    if last and not last.is_shown then io.stderr:write("\n", element.name, ": ", last.text, "\n") end
    if in_test and (status == "success" or status == "pending") then in_test:hand_unread_to(in_file) end
    state.scope, state.test, in_test = in_file, nil, nil
    return nil, true
  end, FIRST)
  runner.subscribe({ "file", "end" }, function(file)
    local complaint = in_file:take_unread()
    if all_have_run() and complaint then
      runner.publish({ "error", "file" }, file, nil, complaint, { traceback = "" })
    end
    return nil, true
  end, FIRST)
end

-- Outside a run of busted there are no tests to watch.
if not watch.state.is_listening and package.loaded.busted and package.loaded.busted.subscribe then
  watch_reports(package.loaded.busted)
end

-- luassert outlives this module under busted, and is to be changed once.
local metatable = getmetatable(luassert)
if not metatable.guards_tensors then
  metatable.guards_tensors = true
  local call = metatable.__call
  metatable.__call = function(self, value, ...)
    refuse_truth(value)
    return call(self, value, ...)
  end
  for _, name in ipairs { "truthy", "falsy", "true", "false" } do
    precede(name, function(_, given) refuse_truth(given[1]) end)
  end
  for _, name in ipairs { "equal", "equals", "same" } do
    precede(name, function(state, given)
      if not state.mod then refuse_inequality(given[1], given[2]) end
    end)
  end
end

return busted
