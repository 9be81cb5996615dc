-- The cases of a shard that are still to run, as sorted ranges of their places from 0.
---@class vernier.Todo
---@field package ranges {first: integer, last: integer}[]
local todo = {}
todo.__index = todo

---@param count integer
---@return vernier.Todo
function todo.new(count)
  return setmetatable({ ranges = { count > 0 and { first = 0, last = count - 1 } or nil } }, todo)
end

---@param first integer
---@param count integer
function todo:remove(first, count)
  local rest, last = {}, first + count - 1
  for _, range in ipairs(self.ranges) do
    if range.first < first then rest[#rest + 1] = { first = range.first, last = math.min(range.last, first - 1) } end
    if range.last > last then rest[#rest + 1] = { first = math.max(range.first, last + 1), last = range.last } end
  end
  self.ranges = rest
end

---Gives back places that were taken but did not run.
---@param first integer
---@param count integer
function todo:put_back(first, count)
  if count <= 0 then return end
  table.insert(self.ranges, { first = first, last = first + count - 1 })
  table.sort(self.ranges, function(a, b) return a.first < b.first end)
end

---@return integer? place the lowest that is left
function todo:lowest()
  return self.ranges[1] and self.ranges[1].first
end

---Takes the lowest places. There must be some.
---@param most integer
---@return integer first
---@return integer count
function todo:take(most)
  local range = self.ranges[1]
  local first, count = range.first, math.min(most, range.last - range.first + 1)
  self:remove(first, count)
  return first, count
end

return todo
