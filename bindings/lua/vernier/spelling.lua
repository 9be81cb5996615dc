-- Suggests the right name for a wrong one: a typing mistake, an op of another namespace, or the spelling of NumPy,
-- PyTorch or TensorFlow.
local core = require "vernier.core"

local spelling = {}

local MOST_SUGGESTED = 3

---Other libraries' names. An entry is the name of a function below `vn`, or else advice that starts with a space.
---@type table<string, string>
local FOREIGN = {}
for ours, theirs in pairs {
  abs = "absolute fabs", acos = "arccos", acosh = "arccosh", asin = "arcsin", asinh = "arcsinh", atan = "arctan",
  atan2 = "arctan2", atanh = "arctanh", accumulate_n = "add_n", all = "reduce_all", any = "reduce_any",
  allclose = "assert_allclose assert_close", arange = "range", astype = "cast type", bitcast = "view_as_dtype",
  bitwise_invert = "invert bitwise_not", bitwise_left_shift = "left_shift", bitwise_right_shift = "right_shift",
  broadcast_to = "expand expand_as", clip = "clamp clip_by_value", concat = "concatenate cat hstack vstack append",
  conj = "conjugate", copy = "clone contiguous ascontiguousarray", cumulative_prod = "cumprod",
  cumulative_sum = "cumsum", divide = "div true_divide", equal = "eq", expand_dims = "unsqueeze newaxis",
  eye = "identity", flip = "reverse flipud fliplr", frombytes = "frombuffer", greater = "gt", greater_equal = "ge",
  less = "lt", less_equal = "le", lgamma = "gammaln", logsumexp = "reduce_logsumexp",
  matmul = "dot mm bmm mv", max = "amax reduce_max", mean = "average reduce_mean", min = "amin reduce_min",
  moveaxis = "movedim", multiply = "mul", negative = "neg", not_equal = "ne", permute_dims = "permute swapaxes",
  pow = "power", prod = "product reduce_prod", remainder = "mod", ["repeat"] = "repeat_interleave",
  reshape = "view ravel flatten", round = "rint around", sigmoid = "expit", slice = "narrow",
  split = "chunk array_split", stop_gradient = "detach no_grad", subtract = "sub", sum = "reduce_sum",
  take = "index_select", take_along_axis = "gather take_along_dim", put_along_axis = "scatter",
  tensor = "array as_tensor constant from_numpy convert_to_tensor", trunc = "fix", unstack = "unbind",
  unique_values = "unique", vecdot = "inner vdot", topk = "top_k", set_printoptions = "printoptions",
  ["linalg.vector_norm"] = "norm", ["linalg.inv"] = "inverse", ["linalg.pinv"] = "pinverse",
  ["linalg.lu_factor"] = "lu", ["linalg.diagonal"] = "diag", ["nn.silu"] = "swish",
  ["nn.scaled_dot_product_attention"] = "attention sdpa",
  [" vn.random(seed):normal(shape)"] = "randn randn_like normal standard_normal",
  [" vn.random(seed):uniform(shape)"] = "rand rand_like uniform",
  [" vn.random(seed):integers(shape)"] = "randint", [" vn.random(seed):permutation(n)"] = "randperm",
  [" vn.random(seed)"] = "seed manual_seed default_rng", [" x:totable()"] = "tolist numpy",
  [" x.size"] = "numel nelement", [" x.ndim"] = "dim rank", [" x.strides"] = "stride",
  [" x:assign(value)"] = "fill fill_ copy_", [" vn.where(mask, value, x)"] = "masked_fill",
  [' x:to "cpu"'] = "cpu", [' x:to "cuda"'] = "cuda", [" vn.grad(f)(x)"] = "backward requires_grad requires_grad_",
  [' the dtype "float32"'] = "float single", [' the dtype "float64"'] = "double", [' the dtype "float16"'] = "half",
  [' the dtype "int32"'] = "int", [' the dtype "int64"'] = "long",
} do
  for name in theirs:gmatch "%S+" do
    FOREIGN[name] = ours
  end
end
for _, info in ipairs(core.dtypes) do
  FOREIGN[info.name] = (' the string "%s"'):format(info.name)
end

---The number of insertions, deletions, changes and swaps of neighbours between two words.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    local row, above = { [0] = i }, rows[i - 1]
    for j = 1, #b do
      row[j] = i == 0 and j
        or math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], rows[i - 2][j - 2] + 1)
      end
    end
    rows[i] = row
  end
  return rows[#a][#b]
end

---@param name string
---@return string
local function folded(name)
  return (name:lower():gsub("_", ""))
end

---The candidates that are nearest to a name, if any is near enough to be a typing mistake.
---@param name string
---@param candidates table<string, string> the name to measure, by the text to suggest
---@return string[]
local function nearest(name, candidates)
  local wanted, found = folded(name), {}
  local least = #wanted < 3 and 0 or #wanted < 7 and 1 or 2
  for text, candidate in pairs(candidates) do
    candidate = folded(candidate)
    local steps = math.abs(#wanted - #candidate) <= least and distance(wanted, candidate) or math.huge
    if steps < least then least, found = steps, {} end
    if steps == least then found[#found + 1] = text end
  end
  table.sort(found)
  return table.move(found, 1, MOST_SUGGESTED, 1, {})
end

---@return table<string, string> names of every function, by its path from `vn`
local function functions()
  local found = {}
  for name, value in next, require "vernier" do
    found["vn." .. name] = name
    for member in next, type(value) == "table" and value or {} do
      found[("vn.%s.%s"):format(name, member)] = member
    end
  end
  return found
end

---What to write in place of a name that does not exist.
---@param name string without its namespace
---@param methods? table<string, any> those of a tensor, when a method was asked for
---@return string? advice such as "did you mean vn.concat?"
function spelling.suggest(name, methods)
  local candidates, ours = functions(), FOREIGN[name]
  if ours and ours:find "^ " then return "use" .. ours end
  local found = ours and candidates["vn." .. ours] and { "vn." .. ours }
  if not found then
    for _, member in ipairs(methods and { "shape", "ndim", "size", "dtype", "device", "strides" } or {}) do
      candidates["x." .. member] = member
    end
    for method in pairs(methods or {}) do
      if not candidates["vn." .. method] then candidates["x:" .. method] = method end
    end
    found = nearest(name, candidates)
  end
  local texts, seen = {}, {}
  for _, text in ipairs(found) do
    local method = text:match "[^.:]*$"
    if methods and methods[method] then text = "x:" .. method end
    if method == "repeat" then text = 'vn["repeat"]' end -- a keyword of Lua
    if not seen[text] then texts[#texts + 1], seen[text] = text, true end
  end
  return texts[1] and ("did you mean %s?"):format(table.concat(texts, " or "))
end

return spelling
