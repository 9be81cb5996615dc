-- Checks that dependencies point one way: a file may require or include only its own layer and those before it.
--   lua5.4 scripts/layers.lua FILE...
local path = require "pl.path"
local utils = require "pl.utils"

-- Lowest first. Folders that share a row may not use each other.
local LAYERS = {
  { "core/include" },
  { "core/formulas" },
  { "core/tensor" },
  { "core/compare/judge.h", "core/compare/task.h", is_one_part = true },
  { "core/cpu", "core/reference", "gpu" },
  { "core/runtime" },
  { "core/ops", "core/autograd", is_one_part = true },
  { "core/compare", "core/io" },
  { "bindings/lua" },
  { "testbench/support" },
  { "testbench/cases", "testbench/show" },
  { "testbench/results", "testbench/kernel" },
  { "testbench/instrument" },
  { "testbench/check", "testbench/sweep", "testbench/gradcheck", "testbench/accuracy", "testbench/bench",
    "testbench/repl", "testbench/dumps" },
  { "testbench/cli" },
}

-- It gathers the public names, and loads the test bench's on first use.
local MAY_POINT_UP = "bindings/lua/vernier/init.lua"

---@param file string
---@return string? folder
---@return integer? layer
local function part_of(file)
  for layer, folders in ipairs(LAYERS) do
    for _, folder in ipairs(folders) do
      if file == folder or file:sub(1, #folder + 1) == folder .. "/" then
        return folders.is_one_part and folders[1] or folder, layer
      end
    end
  end
end

---The files that one requires or includes. A Lua module stands for the folder that holds it.
---@param file string
---@return string[]
local function used_by(file)
  local text, used = assert(utils.readfile(file)), {}
  for name in text:gmatch 'require[ (]*"vernier%.([%w_]+)' do
    if path.isdir("testbench/" .. name) then used[#used + 1] = ("testbench/%s/"):format(name) end
  end
  for name in text:gmatch '#%s*include "([^"]+)"' do
    for _, base in ipairs { path.dirname(file), "core/include", "core", "gpu", "." } do
      if path.isfile(path.join(base, name)) then
        used[#used + 1] = path.normpath(path.join(base, name))
        break
      end
    end
  end
  return used
end

local faults = 0
for _, file in ipairs(arg) do
  local part, layer = part_of(file)
  local is_outside_core = not (file:find "^core/" or file:find "^gpu/")
  for _, used in ipairs(part and file ~= MAY_POINT_UP and used_by(file) or {}) do
    local used_part, used_layer = part_of(used)
    local points_up = used_part ~= part and (used_layer or math.huge) >= layer
    local is_private = is_outside_core and used:find "^core/" and used_part ~= "core/include"
    if points_up or is_private then
      faults = faults + 1
      print(("%s must not use %s"):format(file, used))
    end
  end
end
os.exit(faults == 0)
