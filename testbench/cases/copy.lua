-- A shallow copy of a table, with some fields changed. Penlight's union would give it a metatable whose methods, such
-- as `values`, pass for fields.

---@generic T: table
---@param original T
---@param changes? table
---@return T
return function(original, changes)
  local copy = {}
  for key, value in next, original do
    copy[key] = value
  end
  for key, value in next, changes or {} do
    copy[key] = value
  end
  return copy
end
