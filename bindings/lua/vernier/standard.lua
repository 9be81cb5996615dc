-- What the array API has besides ops: its constants, and its questions about dtypes.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local standard = {}

-- Each of the API's kinds, as a set of ours.
local KINDS = {
  ["signed integer"] = { signed = true },
  ["unsigned integer"] = { unsigned = true },
  ["integral"] = { signed = true, unsigned = true },
  ["real floating"] = { real = true },
  ["complex floating"] = { complex = true },
  ["numeric"] = { signed = true, unsigned = true, real = true, complex = true },
}

---@param dtype vernier.Dtype|vernier.Tensor
---@param kind any a dtype, a kind, or a list of those
---@return boolean
local function isdtype(dtype, kind)
  local info, found = dtypes.info(dtype), false
  if type(kind) == "table" then arguments.check_list(kind, "the kinds") end
  for _, name in ipairs(type(kind) == "table" and kind or { kind or false }) do
    if type(name) ~= "string" then arguments.refuse(name or kind, "a kind", "a string") end
    if not KINDS[name] and not dtypes.by_name[name] then
      arguments.raise("value", "'%s' is not a dtype or one of the kinds: %s", name, arguments.names(KINDS))
    end
    found = found or name == info.name or KINDS[name] ~= nil and KINDS[name][info.kind] == true
  end
  return found
end

---@param from vernier.Dtype|vernier.Tensor
---@param to vernier.Dtype
---@return boolean
local function can_cast(from, to)
  local target = dtypes.info(to).name
  return core.public.result_type(dtypes.info(from).name, target) == target
end

---@param vn vernier
function standard.install(vn)
  vn.e, vn.pi, vn.inf, vn.nan = math.exp(1), math.pi, math.huge, math.abs(0 / 0)
  vn.isdtype = core.entry("isdtype", isdtype, 2)
  vn.can_cast = core.entry("can_cast", can_cast, 2)
end

return standard
