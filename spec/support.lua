-- What the specs share: expected errors, subprocesses, temporary folders, dtypes, data and layouts.
local assert = require "luassert"
local dir = require "pl.dir"
local path = require "pl.path"
local utils = require "pl.utils"
local vn = require "vernier"

local support = {}

---The root of the checkout.
support.ROOT = path.dirname(path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2))))

support.join = require "vernier.support.join"

support.SIGNED = { "int8", "int16", "int32", "int64" }
support.UNSIGNED = { "uint8", "uint16", "uint32", "uint64" }
support.INTEGERS = support.join(support.SIGNED, support.UNSIGNED)
support.REALS = { "float16", "bfloat16", "float32", "float64" }
support.COMPLEXES = { "complex64", "complex128" }
support.FLOATING = support.join(support.REALS, support.COMPLEXES)
support.NUMERIC = support.join(support.INTEGERS, support.FLOATING)
support.DTYPES = support.join({ "bool" }, support.NUMERIC)

---The size of one element, in bytes.
function support.bytes_of(dtype)
  return dtype == "bool" and 1 or tonumber(dtype:match "%d+") // 8
end

---Asserts that `f(...)` raises a `kind` error whose message holds `text`, and returns the message.
---@param kind string "type", "shape", "value", "device", "memory" or "file"
---@param text string plain text, not a pattern
function support.raises(kind, text, f, ...)
  local ok, message = pcall(f, ...)
  if ok then error(("expected a %s error with %q, but nothing was raised"):format(kind, text), 2) end
  local fits = type(message) == "string" and message:find(": " .. kind .. " error: ", 1, true)
  if not fits or not message:find(text, 1, true) then
    error(("expected a %s error with %q, but got: %s"):format(kind, text, tostring(message)), 2)
  end
  return message
end

local Folder = {}
Folder.__index = Folder

---Writes a file below the folder, making its parents, and returns its path.
function Folder:write(name, text)
  local file = path.join(self.path, name)
  assert(dir.makepath(path.dirname(file)))
  assert(utils.writefile(file, text, true))
  return file
end

function Folder:read(name)
  return (assert(utils.readfile(path.join(self.path, name), true)))
end

function Folder:remove()
  if path.isdir(self.path) then assert(dir.rmtree(self.path)) end
end
Folder.__close = Folder.remove

---A new empty folder with `.path`, `:write`, `:read` and `:remove`. Hold it in a <close> variable.
---@param files? table<string, string> texts to write, by name
function support.folder(files)
  local pipe <close> = assert(io.popen "mktemp -d")
  local folder = setmetatable({ path = assert(pipe:read "l") }, Folder)
  for name, text in pairs(files or {}) do
    folder:write(name, text)
  end
  return folder
end

---Runs the vernier command. Death by a signal gives a status of 128 plus its number.
---@param words string[]
---@param options? {env?: table<string, string>, stdin?: string, cwd?: string}
---@return {status: integer, stdout: string, stderr: string}
function support.vernier(words, options)
  options = options or {}
  local streams <close> = support.folder { stdin = options.stdin or "" }
  local command = { "env", "-C", options.cwd or "." }
  for name, value in pairs(options.env or {}) do
    command[#command + 1] = name .. "=" .. value
  end
  local at = utils.quote_arg(streams.path)
  local _, how, code = os.execute(("exec %s <%s/stdin >%s/stdout 2>%s/stderr"):format(
    utils.quote_arg(support.join(command, { arg[-1] }, words)), at, at, at))
  return {
    status = how == "signal" and 128 + code or code,
    stdout = streams:read "stdout",
    stderr = streams:read "stderr",
  }
end

---Seeded data: integers over their whole range, and normal values for the floating dtypes.
function support.data(shape, dtype, seed)
  local rng = vn.random(seed or 1)
  if dtype == "bool" then return rng:integers(shape, { low = 0, high = 1 }):astype "bool" end
  if not dtype:find "int" then return rng:normal(shape, { dtype = dtype }) end
  return rng:integers(shape, { low = math.mininteger, high = math.maxinteger }):astype(dtype)
end

local function reversed_axes(x)
  local axes = {}
  for axis = 1, x.ndim do
    axes[axis] = x.ndim + 1 - axis
  end
  return axes
end

---A view of `x`'s shape that starts at `first` and goes by `step` on every axis of a larger tensor.
local function window(x, first, step)
  local shape = x.shape
  for axis, side in ipairs(shape) do
    shape[axis] = side * (axis == x.ndim and step or 1) + first
  end
  local view = vn.ones(shape, x.dtype, x.device)
  for axis, side in ipairs(x.shape) do
    local by = axis == x.ndim and step or 1
    view = view:slice(axis, first, first + (side - 1) * by, by)
  end
  return view
end

local LAYOUTS = {
  contiguous = vn.zeros_like,
  transposed = function(x)
    local axes = reversed_axes(x)
    return vn.zeros(x:permute_dims(axes).shape, x.dtype, x.device):permute_dims(axes)
  end,
  flipped = function(x) return vn.zeros_like(x):flip() end,
  offset = function(x) return window(x, 2, 1) end,
  stepped = function(x) return window(x, 1, 3) end,
}
support.LAYOUTS = { "contiguous", "transposed", "flipped", "offset", "stepped" }

---A writable copy of `x` that lies in memory in one of the ways of `support.LAYOUTS`.
function support.in_layout(x, layout)
  if x.size == 0 then return x:copy() end
  local view = LAYOUTS[layout](x)
  view:assign(x)
  return view
end

---`for name, view in support.layouts(x) do ... end`
function support.layouts(x)
  local i = 0
  return function()
    i = i + 1
    local name = support.LAYOUTS[i]
    if name then return name, support.in_layout(x, name) end
  end
end

return support
