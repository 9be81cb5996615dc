-- What the spec of a saved failure calls. A sweep is made of closures, so the spec cannot hold it:
-- the file that defined it runs again, as far as that sweep, which then gets only the saved case.
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local path = require "pl.path"
local process = require "vernier.support.process"
local report = require "vernier.report"
local vn = require "vernier"
local watch = require "vernier.watch"

---Where a sweep can be found again. Users keep specs that hold these, so the fields keep their meaning.
---@class vernier.Origin
---@field version? integer
---@field file string
---@field way "returned"|"isolated"|"called" the file returns it; the same, run in a worker; the file calls vn.sweep
---@field test? string[] the names of the blocks down to the test that calls it
---@field args? string[] of the script
---@field name? string
---@field nth? integer among the sweeps of that name that the script or the test runs
---@field timeout? number of a case that hangs
---@field replay? string

---@param sweep vernier.Sweep
---@param origin vernier.Origin
---@return vernier.SweepReport
local function run_saved(sweep, origin)
  return require "vernier.sweep" {
    name = sweep.name, generate = sweep.generate, check = sweep.check, replay = origin.replay, quiet = true,
    jobs = sweep.jobs and 1, timeout = sweep.timeout,
  }
end

---@param origin vernier.Origin
---@return vernier.Report
local function run_isolated(origin)
  assert(arg and arg[0] == "vernier", "this case crashes or hangs, so its spec must be run by `vernier test`")
  local words = { arg[-1], "sweep", "--only=" .. origin.name, "--replay", origin.replay, "--", origin.file }
  if origin.timeout then table.insert(words, 3, "--timeout=" .. origin.timeout) end
  local ok, output = process.run(words)
  return report.define {}({ verdict = ok and "pass" or "fail" }, function() return output end)
end

local BEFORE = { setup = 1, lazy_setup = 1, strict_setup = 1, before_each = 2 }
local AFTER = { teardown = 1, lazy_teardown = 1, strict_teardown = 1, after_each = 2, finally = 2 }

---Gives `globals` as much of busted as it takes to reach one test, and runs the file's chunk.
---@param chunk function
---@param globals table
---@param origin vernier.Origin
---@param cleanups function[] gains the teardowns, outermost first
local function run_file(chunk, globals, origin, cleanups)
  local children, hooks = {}, { {}, {} }
  for _, word in ipairs { "describe", "context", "insulate", "expose", "it", "spec", "test" } do
    local is_test = word == "it" or word == "spec" or word == "test"
    globals[word] = function(name, body) children[#children + 1] = { name = name, body = body, is_test = is_test } end
  end
  for word, stage in pairs(BEFORE) do
    globals[word] = function(hook) table.insert(hooks[stage], hook) end
  end
  for word in pairs(AFTER) do
    globals[word] = function(hook) table.insert(cleanups, hook) end
  end
  globals.pending, globals.randomize = function() end, function() end
  local function enter(body, depth)
    local own, inherited = {}, #hooks[2]
    children, hooks[1] = own, {}
    body(table.unpack(origin.args or {}))
    for _, hook in ipairs(hooks[1]) do
      hook()
    end
    for _, child in ipairs(own) do
      if origin.test and tostring(child.name) == origin.test[depth] or not origin.test and not child.is_test then
        for _, hook in ipairs(child.is_test and hooks[2] or {}) do
          hook()
        end
        enter(child.body, depth + 1)
      end
    end
    hooks[2] = table.move(hooks[2], 1, inherited, 1, {})
  end
  enter(chunk, 1)
end

---@param origin vernier.Origin
---@return table globals
local function globals_for(origin)
  local globals = setmetatable({ arg = { [-1] = arg and arg[-1], [0] = origin.file, table.unpack(origin.args or {}) } },
    { __index = _G })
  for _, name in ipairs { "spy", "stub", "mock", "match" } do
    globals[name] = require("luassert." .. name)
  end
  globals.assert = require "luassert"
  return globals
end

---@param origin vernier.Origin
---@return vernier.Report?
local function run_called(origin)
  local globals, cleanups, seen, found = globals_for(origin), {}, 0, nil
  local chunk = assert(loadfile(origin.file, "t", globals))
  local sweep, search_path, folder = vn.sweep, package.path, origin.file
  while folder:find "./" do
    folder = path.dirname(folder)
    package.path = ("%s;%s/?.lua"):format(package.path, folder)
  end
  rawset(vn, "sweep", function(given)
    local checked = definition.check(given)
    if checked.name == origin.name then seen = seen + 1 end
    if not found and seen == (origin.nth or 1) then found = run_saved(checked, origin) end
    if found then error("the saved case has run, so the rest of the file does not", 0) end
    checked.failures, checked.quiet = false, true
    return sweep(checked)
  end)
  local _ <close> = watch.open() -- the file's other failures are not this spec's
  local ok, problem = pcall(run_file, chunk, globals, origin, cleanups)
  rawset(vn, "sweep", sweep)
  for i = #cleanups, 1, -1 do
    pcall(cleanups[i])
  end
  package.path = search_path
  if not ok and not found then error(problem, 0) end
  return found
end

---@param origin vernier.Origin
---@return vernier.Report
local function recall(origin)
  assert(origin.version == 1, "this spec needs a newer vernier")
  if origin.way == "isolated" then return run_isolated(origin) end
  local found = origin.way == "called" and run_called(origin) or nil
  for _, sweep in ipairs(origin.way == "returned" and assert(definition.load(origin.file)) or {}) do
    if sweep.name == origin.name then found = run_saved(sweep, origin) end
  end
  return found or error(("%s no longer has the sweep '%s'"):format(origin.file, origin.name), 3)
end

return core.entry("sweep", recall, 1)
