-- vernier bench [ROW...]: chooses the rows and writes the results. Problems are raised as plain text.
local Peer = require "vernier.bench.peer"
local bench = require "vernier.bench"
local declared = require "vernier.support.options"
local files = require "vernier.support.files"
local markdown = require "vernier.bench.markdown"
local process = require "vernier.support.process"
local readers = require "vernier.support.readers"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local SECONDS, SIGNAL_STATUS <const> = 0.3, 128

local OPTIONS = {
  { field = "list", type = "boolean", option = "--list", help = "show the rows, and time nothing" },
  { field = "file", type = "string", option = "--file", value = "FILE",
    help = "time the rows that this Lua file returns" },
  { field = "out", type = "string", option = "--out", value = "DIR", read = readers.path "--out",
    help = "write bench.json, bench.md and bench.svg here" },
  { field = "device", type = "string", option = "--device", value = "DEVICE", help = "where the operands are (cpu)" },
  { field = "threads", type = "number", option = "--threads", value = "N", read = readers.integer("--threads", 1, 1024),
    help = "for every library (vernier's)" },
  { field = "peers", type = "string", option = "--peers", value = "LIST",
    help = "some of numpy,torch,cupy, or none (the device's)" },
  { field = "python", type = "string", option = "--python", value = "PATH",
    help = "the peers' interpreter ($PYTHON, or python3)" },
  { field = "seconds", type = "number", option = "--seconds", value = "S", read = readers.number("--seconds", 0, 600),
    help = "for each library on each row (0.3)" },
  { field = "scale", type = "number", option = "--scale", value = "F", read = readers.number("--scale", 1e-6, 64),
    help = "multiplies the elements of built-in rows (1)" },
}

local KEY_ORDER = { "format", "version", "name", "group", "machine", "libraries", "mean", "copy", "rows" }

---@type table<string, fun(results: vernier.BenchResults): string>
local OUTPUTS = {
  ["bench.json"] = function(results)
    return require("dkjson").encode(results, { indent = true, keyorder = KEY_ORDER }) .. "\n"
  end,
  ["bench.md"] = markdown.page,
  ["bench.svg"] = require "vernier.bench.chart",
}

---@param words string[]
---@return table options
local function parse(words)
  local parser = usage.parser("bench",
    "Checks and times ops beside NumPy and PyTorch, or your own functions and kernels.",
    "vernier bench 'transpose*' sum --out figures")
  parser:argument("rows", "names or groups of rows, in which * matches anything (default: all)"):args "*":argname "ROW"
  declared.add(parser, OPTIONS)
  local parsed = usage.parse(parser, words)
  local options = declared.read(parsed, OPTIONS)
  options.rows = parsed.rows
  if options.scale and options.file then error("--scale is for the built-in rows, so it cannot go with --file", 0) end
  return options
end

---@param options table
---@return vernier.BenchSettings
local function settings_of(options)
  local device = options.device or "cpu"
  local ok, problem = pcall(vn.zeros, { 1 }, "float32", device) ---@type boolean, any
  if ok and options.threads then ok, problem = pcall(vn.set_threads, options.threads) end
  if not ok then error(tostring(problem):gsub("^.-: %a+ error: ", ""), 0) end
  local usable = device == "cpu" and "numpy,torch" or "torch,cupy"
  local peers, seen = {}, {}
  for key in (options.peers == "none" and "" or (options.peers or usable) .. ","):gmatch "([^,]*)," do
    if not Peer.NAMES[key] or not usable:find(key) then
      error(("'%s' is not a peer on %s: --peers takes some of %s, or none"):format(key, device, usable), 0)
    end
    peers[#peers + 1], seen[key] = not seen[key] and key or nil, true
  end
  return {
    command = arg[-1], python = options.python or os.getenv "PYTHON" or "python3", peers = peers, device = device,
    threads = require("vernier.core").runtime().threads, scale = options.scale or 1,
    seconds = options.seconds or SECONDS,
  }
end

---@param candidates {name: string, group: string}[]
---@param words string[]
---@return table<string, boolean> chosen
local function choose(candidates, words)
  local chosen = {}
  for _, word in ipairs(words[1] and words or { "*" }) do
    local pattern, found = "^" .. utils.escape(word):gsub("%%%*", ".*") .. "$", false
    for _, row in ipairs(candidates) do
      if row.name:find(pattern) or row.group == word then chosen[row.name], found = true, true end
    end
    if not found and word:find "%.lua$" then
      error(("no row matches '%s'; to time a file's rows, write --file %s"):format(word, utils.quote_arg(word)), 0)
    end
    if not found then error(("no row matches '%s'; --list shows them"):format(word), 0) end
  end
  return chosen
end

---OpenMP pins the main thread when it is told to bind, and every child would inherit that one core.
local function unpin()
  if not os.getenv "OMP_PROC_BIND" and not os.getenv "OMP_PLACES" and not os.getenv "GOMP_CPU_AFFINITY" then return end
  local parent = utils.readfile(("/proc/%d/status"):format(uv.os_getppid())) or ""
  local cores = parent:match "Cpus_allowed_list:%s*([%d,-]+)"
  if not cores or not process.run { "taskset", "-cp", cores, ("%d"):format(uv.os_getpid()) } then
    error("OpenMP's binding would leave the peers one core: unset OMP_PROC_BIND and OMP_PLACES", 0)
  end
end

---OpenMP reads its settings as a process starts. Threads told to spin for good would take cores from the peers.
---@param words string[]
---@return integer? status of the same command without those settings, if there are any
local function run_without_spinning(words)
  if (os.getenv "OMP_WAIT_POLICY" or ""):lower() ~= "active" and not os.getenv "GOMP_SPINCOUNT" then return nil end
  local command = { "env", "-u", "OMP_WAIT_POLICY", "-u", "GOMP_SPINCOUNT", arg[-1], "bench", table.unpack(words) }
  local _, ending, number = assert(process.spawn(command)):receive(1)
  return ending == "signal" and SIGNAL_STATUS + number or number
end

---@param options table
---@param settings vernier.BenchSettings
---@return vernier.BenchRow[] rows
---@return {name: string, group: string}[] candidates the rows, and the measurements that are chosen like them
local function load_rows(options, settings)
  if options.file then
    local rows, problem = require "vernier.bench.own_rows"(options.file)
    if not rows then error(problem, 0) end
    return rows, rows
  end
  local rows = require("vernier.bench.rows").built_in(settings.device, settings.scale)
  local candidates = table.move(rows, 1, #rows, 1, {})
  for _, extra in ipairs(settings.device == "cpu" and bench.EXTRAS or {}) do
    candidates[#candidates + 1] = { name = extra.name, group = "footprint" }
  end
  return rows, candidates
end

---@param words string[]
---@return integer status
local function run(words)
  local options = parse(words)
  unpin()
  local status = run_without_spinning(words)
  if status then return status end
  local settings, out = settings_of(options), not options.list and options.out
  for _, name in ipairs { "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS" } do
    uv.os_setenv(name, tostring(settings.threads)) -- for the peers and for kernels
  end
  for name in pairs(out and OUTPUTS or {}) do
    files.discard(out .. "/" .. name)
  end
  local rows, candidates = load_rows(options, settings)
  local chosen = choose(candidates, options.rows)
  if options.list then
    for _, row in ipairs(candidates) do
      if chosen[row.name] then print(("%-10s %s"):format(row.group, text.plain(row.name))) end
    end
    return usage.PASSED
  end
  local problem = out and (files.make_folder(out) or not uv.fs_access(out, "w") and "cannot write into " .. out) or nil
  if problem then error(problem, 0) end
  local results = bench.run(rows, chosen, settings, function(so_far)
    io.write(markdown.row(so_far, #so_far.rows))
    io.stdout:flush()
  end)
  io.write(markdown.ending(results))
  io.stdout:flush()
  for _, failure in ipairs(results.failures) do
    io.stderr:write(text.plain(("vernier: %s: %s"):format(failure.name, failure.error)), "\n")
  end
  for name, render in pairs(out and OUTPUTS or {}) do
    problem = problem or files.write(out .. "/" .. name, render(results))
  end
  return problem and usage.refuse(problem) or results.failures[1] and usage.FAILED or usage.PASSED
end

---@param words string[]
---@return integer status
return function(words)
  local ok, outcome = pcall(run, words)
  return ok and outcome or usage.refuse(tostring(outcome))
end
