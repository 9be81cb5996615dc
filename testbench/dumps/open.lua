-- Opens the tensor files that a command line names.
local core = require "vernier.core"
local stringx = require "pl.stringx"

local open = {}

---@class vernier.OpenFile
---@field path string
---@field file vernier.File
---@field names? string[] in the file's order; nil for .npy and raw bytes

---@param parser table
function open.add_options(parser)
  parser:option("--dtype", "the dtype of a file of raw bytes")
  parser:option("--shape", "its shape, such as 2,3 or 2x3")
end

---@param text string sides with commas, spaces or x between them, in any brackets or none
---@return integer[]
local function read_shape(text)
  local shape = {}
  for i, word in ipairs(stringx.split((text:gsub("[][(){},x]", " ")))) do
    shape[i] = word:find "^%d+$" and math.tointeger(word)
      or error(("--shape takes whole numbers such as 2,3, not '%s'"):format(text), 0)
  end
  return shape
end

---`--dtype` and `--shape` apply to the files whose extension names no format.
---@param paths string[]
---@param options {dtype?: string, shape?: string}
---@return vernier.OpenFile[]
function open.all(paths, options)
  if (options.dtype == nil) ~= (options.shape == nil) then error("raw bytes need both --dtype and --shape", 0) end
  local raw = options.shape and { dtype = options.dtype, shape = read_shape(options.shape) }
  local opened, has_raw = {}, false
  for i, path in ipairs(paths) do
    local file, names = core.open_file(path, core.is_raw(path) and raw or nil)
    opened[i], has_raw = { path = path, file = file, names = names }, has_raw or core.is_raw(path)
  end
  if raw and not has_raw then error("--dtype and --shape are for raw bytes, but each file has its own", 0) end
  return opened
end

---A name from a file must not steer the terminal, or pass for a line of the report.
---@param name string
---@return string
function open.shown(name)
  local function escape(bytes) return ("\\x%02X"):rep(#bytes):format(bytes:byte(1, -1)) end
  return name == "" and '""' or (name:gsub("[\0-\31\127]", escape):gsub("\xC2[\x80-\x9F]", escape))
end

return open
