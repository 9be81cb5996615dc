-- vernier ls FILE: the name, dtype and shape of each tensor, read from the headers alone.
local core = require "vernier.core"
local open = require "vernier.dumps.open"
local usage = require "vernier.support.usage"

local MOST_PADDED = 60

---@param opened vernier.OpenFile
---@param name string?
---@return string description
---@return boolean is_sound false if the tensor's header cannot be used
local function describe(opened, name)
  local encoding, encoded_shape = core.stored_encoding(opened.file, name)
  local ok, dtype, shape = pcall(core.entry("ls", core.check_stored), opened.file, name)
  if not ok and not encoding then return (tostring(dtype):gsub("^.-ls: ", "")), false end
  local sides = table.concat(ok and shape or encoded_shape, ", ")
  if not ok then return ("%s [%s] (not read)"):format(encoding, sides), true end
  return ("%s [%s]%s"):format(dtype, sides, encoding and (" (from %s)"):format(encoding) or ""), true
end

---@param words string[]
---@return integer status
return function(words)
  local parser = usage.parser("ls", "Lists the tensors of a file in its own order, and loads none.",
    "vernier ls model.safetensors.index.json")
  parser:argument("file", ".npy, .npz, .safetensors, the .index.json of its shards, or .gguf"):argname "FILE"
  open.add_options(parser)
  local options = usage.parse(parser, words)
  local ok, files = pcall(core.entry("ls", function() return open.all({ options.file }, options) end))
  if not ok then return usage.refuse((tostring(files):gsub("^ls: ", ""))) end
  local names, width, status = files[1].names or { options.file }, 0, usage.PASSED
  for _, name in ipairs(names) do
    width = math.min(MOST_PADDED, math.max(width, #open.shown(name)))
  end
  for _, name in ipairs(names) do
    local description, is_sound = describe(files[1], files[1].names and name)
    print(open.shown(name) .. (" "):rep(width - #open.shown(name)) .. "  " .. description)
    if not is_sound then status = usage.refuse(("%s cannot be read"):format(open.shown(name))) end
  end
  return status
end
