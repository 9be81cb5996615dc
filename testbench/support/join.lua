-- The items of several lists, in one new list.

---@param ... any[]
---@return any[]
return function(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end
