-- A plugin for lua-language-server. It finds the modules of testbench/, which are installed under vernier/.

---@param workspace string a URI
---@param name string
---@return string[]? uris
function ResolveRequire(workspace, name) -- luacheck: ignore 111
  local module = name:match "^vernier%.(.+)"
  local stem = module and ("%s/testbench/%s"):format(workspace, (module:gsub("%.", "/")))
  for _, uri in ipairs(stem and { stem .. ".lua", stem .. "/init.lua" } or {}) do
    if package.loaded.files.exists(uri) then return { uri } end
  end
end
