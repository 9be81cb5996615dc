-- Pairs the tensors of two files by name, and compares them one pair at a time.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local hint = require "vernier.hint"
local open = require "vernier.dumps.open"
local similarity = require "vernier.dumps.similarity"
local tablex = require "pl.tablex"

local MOST_HINTED = 1 << 22 -- elements; looking for a hint takes several float64 copies

---@class vernier.TensorOutcome
---@field name string
---@field figures vernier.Comparison
---@field details vernier.ComparisonDetails
---@field relative_l2? number absent where the shapes or the dtypes differ
---@field cosine? number

---@class vernier.FileOutcome
---@field verdict "pass"|"fail"|"inconclusive"|"error"
---@field error? string
---@field tensors vernier.TensorOutcome[]
---@field missing string[] names that only the expected file has
---@field extra string[] names that only the actual file has
---@field skipped string[] names that the options left out
---@field layers vernier.TensorOutcome[] those with a relative error, in the order of the model
---@field jumps vernier.Jump[]

---The names that an option chooses. An exact name comes first, since a name may hold brackets or a star.
---@param option string
---@param globs string[]
---@param names table<string, true>
---@return table<string, true>
local function choose(option, globs, names)
  local chosen = {}
  for _, glob in ipairs(globs) do
    local has_match = false
    for name in pairs(names[glob] and { [glob] = true } or names) do
      if name == glob or core.matches_glob(glob, name) then chosen[name], has_match = true, true end
    end
    if not has_match then error(("%s: there is no tensor named %s"):format(option, open.shown(glob)), 0) end
  end
  return chosen
end

---Sorts the names of two archives into those to compare, and the outcome's lists of the others.
---@param expected string[]
---@param actual string[]
---@param options table
---@param outcome vernier.FileOutcome
---@return string[] common
local function match_names(expected, actual, options, outcome)
  local in_expected, in_actual = tablex.makeset(expected), tablex.makeset(actual)
  local all, common = tablex.union(in_expected, in_actual), {}
  local only, skip = choose("--only", options.only, all), choose("--skip", options.skip, all)
  local function assign(name, list)
    table.insert((skip[name] or next(only) and not only[name]) and outcome.skipped or list, name)
  end
  for _, name in ipairs(expected) do
    assign(name, in_actual[name] and common or outcome.missing)
  end
  for _, name in ipairs(actual) do
    if not in_expected[name] then assign(name, outcome.extra) end
  end
  return common
end

---The tensor of an .npy or a raw file has no name, so it goes with the only one of the other file.
---@param sides vernier.OpenFile[]
---@param options table
---@param outcome vernier.FileOutcome
---@return string[] names
local function choose_names(sides, options, outcome)
  local expected, actual = sides[1].names, sides[2].names
  local listed = expected or actual or { "" }
  local names = match_names(expected or listed, actual or listed, options, outcome)
  if #names > 1 and not (expected and actual) then
    error(("%s has %d tensors and %s has one: choose with --only NAME"):format(
      sides[expected and 1 or 2].path, #names, sides[expected and 2 or 1].path), 0)
  end
  return names
end

---@param sides vernier.OpenFile[]
---@param name string
---@param policy vernier.FilePolicy
---@param has_floats boolean
---@return vernier.TensorOutcome
local function compare_tensor(sides, name, policy, has_floats)
  local expected <close> = core.read_stored(sides[1].file, sides[1].names and name)
  local actual <close> = core.read_stored(sides[2].file, sides[2].names and name)
  local limits = policy(actual.dtype, has_floats)
  local figures, details = core.compare(expected, actual, limits, false, true)
  figures.tolerance = limits
  if not figures.ok and expected.size <= MOST_HINTED then figures.hint = hint(expected, actual, limits) end
  local tensor = { name = name, figures = figures, details = details }
  if details.verdict ~= "shapes" and details.verdict ~= "dtypes" then
    tensor.relative_l2, tensor.cosine = similarity(expected, actual)
  end
  return tensor
end

---@param options table
---@param policy vernier.FilePolicy
---@param outcome vernier.FileOutcome is filled in
local function compare_files(options, policy, outcome)
  local sides = open.all({ options.expected, options.actual }, options)
  local names = choose_names(sides, options, outcome)
  local has_floats = false
  for _, name in ipairs(names) do
    for _, side in ipairs(sides) do
      has_floats = dtypes.is_floating((core.check_stored(side.file, side.names and name))) or has_floats
    end
  end
  local failed, judged = #outcome.missing > 0 or #outcome.extra > 0 and not options.allow_extra, 0
  local is_doubtful = false
  for i, name in ipairs(names) do
    local tensor = compare_tensor(sides, name, policy, has_floats)
    local is_inconclusive = tensor.details.verdict == "inconclusive"
    outcome.tensors[i], judged, is_doubtful = tensor, judged + tensor.figures.judged, is_doubtful or is_inconclusive
    failed = failed or not tensor.figures.ok and not is_inconclusive
  end
  outcome.verdict = failed and "fail" or judged > 0 and not is_doubtful and "pass" or "inconclusive"
end

return compare_files
