-- vernier bench
local Peer = require "vernier.bench.peer"
local bench = require "vernier.bench"
local markdown = require "vernier.bench.markdown"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

---@param least number
---@param most number
---@param is_whole? boolean
---@return fun(word: string): number?, string?
local function between(least, most, is_whole)
  return function(word)
    local value = tonumber(word)
    if value and is_whole then value = math.tointeger(value) end
    if value and value >= least and value <= most then return value end
    return nil, ("'%s' is not %s from %g to %g"):format(word, is_whole and "an integer" or "a number", least, most)
  end
end

---@param words string[]
---@return table options
local function parse(words)
  local parser = usage.parser("bench",
    "Checks and times ops beside NumPy and PyTorch, or your own functions and kernels.",
    "vernier bench 'transpose*' sum --out figures")
  parser:argument("rows", "names or groups of rows, in which * matches anything (default: all)"):args "*":argname "ROW"
  parser:flag("--list", "show the rows, and time nothing")
  parser:option("--file", "time the rows that this Lua file returns"):argname "FILE"
  parser:option("--out", "write bench.json, bench.md and bench.svg here"):argname "DIR"
  parser:option("--device", "where the operands are (default: cpu)"):argname "DEVICE"
  parser:option("--threads", "for every library (default: vernier's)"):argname "N":convert(between(1, 1024, true))
  parser:option("--peers", "some of numpy,torch,cupy, or none (default: the device's)"):argname "LIST"
  parser:option("--python", "the peers' interpreter (default: $PYTHON, or python3)"):argname "PATH"
  parser:option("--seconds", "for each library on each row (default: 0.3)"):argname "S":convert(between(0, 600))
  parser:option("--scale", "multiplies the elements of built-in rows (default: 1)"):argname "F"
    :convert(between(1e-6, 64))
  return usage.parse(parser, words)
end

---@param options table
---@return vernier.BenchSettings? settings
---@return string? problem
local function settings_of(options)
  local device = options.device or "cpu"
  local ok, problem = pcall(function()
    vn.zeros({ 1 }, nil, device)
    if options.threads then vn.set_threads(options.threads) end
  end)
  if not ok then return nil, (tostring(problem):gsub("^.-: %a+ error: ", "")) end
  local usable = device == "cpu" and "numpy,torch" or "torch,cupy"
  local peers, seen = {}, {}
  for key in (options.peers == "none" and "" or options.peers or usable):gmatch "[^,]+" do
    if not Peer.NAMES[key] or not usable:find(key) then
      return nil, ("'%s' is not a peer on %s: --peers takes some of %s, or none"):format(key, device, usable)
    end
    peers[#peers + 1], seen[key] = not seen[key] and key or nil, true
  end
  return {
    command = arg[-1], python = options.python or os.getenv "PYTHON" or "python3", peers = peers, device = device,
    threads = require("vernier.core").runtime().threads, scale = options.scale or 1, seconds = options.seconds or 0.3,
  }
end

---@param candidates {name: string, group: string}[]
---@param words string[]
---@return table<string, boolean>? chosen
---@return string? problem
local function choose(candidates, words)
  local chosen = {}
  for _, word in ipairs(words[1] and words or { "*" }) do
    local pattern, found = "^" .. utils.escape(word):gsub("%%%*", ".*") .. "$", false
    for _, row in ipairs(candidates) do
      if row.name:find(pattern) or row.group == word then chosen[row.name], found = true, true end
    end
    if not found and word:find "%.lua$" then
      return nil, ("no row matches '%s'; to time a file's rows, write --file %s"):format(word, utils.quote_arg(word))
    end
    if not found then return nil, ("no row matches '%s'; --list shows them"):format(word) end
  end
  return chosen
end

---OpenMP pins the main thread when it is told to bind, and every child would inherit that one core.
local function unpin()
  if not os.getenv "OMP_PROC_BIND" and not os.getenv "OMP_PLACES" and not os.getenv "GOMP_CPU_AFFINITY" then return end
  local parent = utils.readfile(("/proc/%d/status"):format(uv.os_getppid())) or ""
  local cores = parent:match "Cpus_allowed_list:%s*([%d,-]+)"
  if not cores or not os.execute(("taskset -cp %s %d >/dev/null"):format(cores, uv.os_getpid())) then
    os.exit(usage.refuse "OpenMP's binding would leave the peers one core: unset OMP_PROC_BIND and OMP_PLACES", true)
  end
end

---OpenMP reads its settings as a process starts. Threads told to spin for good would take cores from the peers.
---@param words string[]
---@return integer? status of the same command without those settings, if there are any
local function run_without_spinning(words)
  if (os.getenv "OMP_WAIT_POLICY" or ""):lower() ~= "active" and not os.getenv "GOMP_SPINCOUNT" then return nil end
  local _, how, status = os.execute("unset OMP_WAIT_POLICY GOMP_SPINCOUNT; exec "
    .. utils.quote_arg { arg[-1], "bench", table.unpack(words) })
  return how == "signal" and 128 + status or status
end

---@param results vernier.BenchResults
---@param folder string
---@return string? problem
local function write(results, folder)
  local order = { "format", "version", "name", "group", "machine", "libraries", "mean", "copy", "rows" }
  for name, content in pairs {
    ["bench.json"] = require("dkjson").encode(results, { indent = true, keyorder = order }) .. "\n",
    ["bench.md"] = markdown.page(results),
    ["bench.svg"] = require "vernier.bench.chart"(results),
  } do
    local ok, problem = utils.writefile(folder .. "/" .. name, content)
    if not ok then return problem end
  end
end

---@param results vernier.BenchResults
---@param folder? string
---@return integer status
local function finish(results, folder)
  io.write(markdown.ending(results))
  io.stdout:flush()
  for _, failure in ipairs(results.failures) do
    io.stderr:write(text.plain(("vernier: %s: %s"):format(failure.name, failure.error)), "\n")
  end
  local problem = folder and write(results, folder)
  return problem and usage.refuse(problem) or results.failures[1] and usage.FAILED or usage.PASSED
end

---@param words string[]
---@return integer status
return function(words)
  local options = parse(words)
  unpin()
  local status = run_without_spinning(words)
  if status then return status end
  local settings, problem = settings_of(options)
  if not settings then return usage.refuse(assert(problem)) end
  for _, name in ipairs { "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS" } do
    uv.os_setenv(name, tostring(settings.threads)) -- for the peers and for kernels
  end
  local rows
  if options.file then
    rows, problem = require "vernier.bench.own_rows"(options.file)
    if not rows then return usage.refuse(assert(problem)) end
  else
    rows = require("vernier.bench.rows").built_in(settings.device, settings.scale)
  end
  local candidates = table.move(rows, 1, #rows, 1, {})
  for _, extra in ipairs(not options.file and settings.device == "cpu" and bench.EXTRAS or {}) do
    candidates[#candidates + 1] = { name = extra.name, group = "footprint" }
  end
  local chosen
  chosen, problem = choose(candidates, options.rows)
  if not chosen then return usage.refuse(assert(problem)) end
  if options.list then
    for _, row in ipairs(candidates) do
      if chosen[row.name] then print(("%-10s %s"):format(row.group, text.plain(row.name))) end
    end
    return usage.PASSED
  end
  if options.out then
    require("pl.dir").makepath(options.out)
    if not require("pl.path").isdir(options.out) or not uv.fs_access(options.out, "w") then
      return usage.refuse("cannot write into " .. options.out)
    end
  end
  return finish(bench.run(rows, chosen, settings, function(results)
    io.write(markdown.row(results, #results.rows))
    io.stdout:flush()
  end), options.out)
end
