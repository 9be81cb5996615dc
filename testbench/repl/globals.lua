-- The globals of a session. They are a copy, so that `error = a - b` or `type = "float32"` at the prompt cannot
-- break the library or the REPL, which keep the originals.
local help = require "vernier.repl.help"
local vn = require "vernier"

local REGISTRY_GLOBALS = 2 -- where `load`, `dofile` and `require` find them
local OURS = { vernier = true, pl = true, dkjson = true, luassert = true }

---It gains luassert's fields, and refuses what cannot fail. A call still returns just its arguments.
---@return table
local function make_assert()
  local refuse_truth = require("vernier.busted").guard(function() end)
  local function call(_, ...)
    local value, message = ...
    refuse_truth(value)
    if not value then error(select("#", ...) > 1 and message or "assertion failed!", 0) end
    return ...
  end
  return setmetatable({}, { __name = "vernier.Assert", __index = require "luassert", __call = call })
end

---For the modules that load on first use.
---@param search function
---@return function
local function keeping_originals(search)
  return function(name)
    local loader, detail = search(name)
    if type(loader) == "function" and OURS[name:match "^[^.]*"] and debug.getupvalue(loader, 1) == "_ENV" then
      debug.setupvalue(loader, 1, _G)
    end
    return loader, detail
  end
end

---Makes the copy the globals of all the user's code.
---@return table
return function()
  local globals = { vn = vn, help = help, assert = make_assert() }
  for name, value in pairs(_G) do
    globals[name] = globals[name] or value
  end
  for i, search in ipairs(package.searchers) do
    package.searchers[i] = keeping_originals(search)
  end
  globals._G, package.loaded._G, debug.getregistry()[REGISTRY_GLOBALS] = globals, globals, globals
  return setmetatable(globals, getmetatable(_G))
end
