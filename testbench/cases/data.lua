-- The elements of a drawn tensor, as one choice. It starts as a pattern and a seed, whatever its
-- size. Shrinking crops it and blanks parts of it, and at last lists the few elements that matter.
local core = require "vernier.core"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"

local vn = core.public
local data = { MOST_ENTRIES = 256 }

---@class vernier.Entry
---@field at? integer its offset in row-major order, from 0
---@field [integer] number the real part, and for a complex dtype the imaginary one

---@class vernier.Data: vernier.Choice
---@field shape integer[]
---@field pattern? integer in bulk form: a vn_pattern_kind
---@field seed? integer
---@field start? integer with `strides`, the window onto the pattern; nil for its start in row-major order
---@field strides? integer[]
---@field live? integer[] pairs of positions in the pattern, outside which elements are `fill`; nil for all
---@field entries? vernier.Entry[] in listed form: the elements that are not `fill`, in order
---@field fill? vernier.Entry
---@field hint? string|integer what the shrinker asks of `adapt`

---@param shape integer[]
---@return integer
function data.size(shape)
  local size = 1
  for axis = 1, #shape do
    size = size * shape[axis]
  end
  return size
end

---Row-major, with 0 for a side of 1 so that such an axis repeats its values when it grows.
---@param shape integer[]
---@return integer[]
function data.dense_strides(shape)
  local strides, stride = {}, 1
  for axis = #shape, 1, -1 do
    strides[axis] = shape[axis] > 1 and stride or 0
    stride = stride * math.max(1, shape[axis])
  end
  return strides
end

---@param at integer
---@param shape integer[]
---@return integer[] index from 0
function data.index(at, shape)
  local index = {}
  for axis = #shape, 1, -1 do
    index[axis], at = at % shape[axis], at // shape[axis]
  end
  return index
end

---@param entry vernier.Entry
---@param dtype vernier.Dtype
---@return vernier.Scalar
function data.scalar(entry, dtype)
  if dtype == "bool" then return entry[1] ~= 0 end
  return entry[2] and vn.complex(entry[1], entry[2]) or entry[1]
end

local EVERYWHERE = { math.mininteger, math.maxinteger }

---A contiguous tensor on the CPU.
---@param self vernier.Data
---@param allowed vernier.Domain
---@return vernier.Tensor
function data.tensor(self, allowed)
  local dtype = self.dtype --[[@as vernier.Dtype]]
  if self.pattern then
    local fill = self.start and (self.fill[2] and data.scalar(self.fill, dtype) or self.fill[1])
    return core.pattern(self.pattern, self.seed, dtype, allowed.low, allowed.high, allowed.nan, allowed.whole,
      self.shape, self.start, self.strides, self.live or EVERYWHERE, fill)
  end
  local x = vn.zeros({ data.size(self.shape) }, dtype)
  x:assign(vn.tensor(data.scalar(self.fill, dtype), dtype))
  for _, entry in ipairs(self.entries) do
    x[entry.at + 1] = vn.tensor(data.scalar(entry, dtype), dtype)
  end
  return x:reshape(self.shape)
end

---@param entry vernier.Entry
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@param was vernier.Dtype? the dtype that the entry comes from
---@return vernier.Entry
local function fit_entry(entry, dtype, allowed, was)
  local re = entry[1]
  if re < 0 and was and was ~= dtype and (was == "uint64" or dtype == "uint64") then
    re = was == "uint64" and re + 2.0 ^ 64 or 0
  end
  local im = dtypes.by_name[dtype].kind == "complex" and domain.fit(allowed, entry[2] or 0) or nil
  return { domain.fit(allowed, re), im }
end

---@param a vernier.Entry
---@param b vernier.Entry
---@return boolean
local function same(a, b)
  if math.type(a[1]) == "integer" then return a[1] == b[1] end
  return domain.bits(a[1]) == domain.bits(b[1]) and domain.bits(a[2] or 0) == domain.bits(b[2] or 0)
end

---For each new axis, the old one that it continues. nil when elements just keep their row-major order.
---@param old integer[]
---@param new integer[]
---@return integer[]?
local function align(old, new)
  local axes, at = {}, 1
  for axis = 1, #new do
    while #old > #new and old[at] and old[at] ~= new[axis] do
      at = at + 1
    end
    if not old[at] then return nil end
    axes[axis], at = at, at + 1
  end
  return axes
end

---Where an element goes when the shape changes, or nil when it is cut away.
---@param at integer
---@param old integer[]
---@param new integer[]
---@param axes integer[]
---@param cut integer a side that shrinks loses its indices from here on, or its last ones
---@return integer?
local function carry(at, old, new, axes, cut)
  local index, offset = data.index(at, old), 0
  for axis, from in ipairs(axes) do
    local i, lost = index[from], math.max(0, old[from] - new[axis])
    local first = math.min(cut, new[axis])
    if i >= first and i < first + lost then return nil end
    offset, index[from] = offset * new[axis] + (i < first and i or i - lost), 0
  end
  for _, i in ipairs(index) do
    if i > 0 then return nil end
  end
  return offset
end

---@param self vernier.Data the new choice, with its fill
---@param old vernier.Data
---@param allowed vernier.Domain
---@param axes integer[]?
local function adapt_entries(self, old, allowed, axes)
  local size, old_size, taken = data.size(self.shape), data.size(old.shape), {}
  local cut = math.tointeger(old.hint) or math.maxinteger
  self.entries = {}
  for _, entry in ipairs(old.entries) do
    local at = entry.at >= 0 and entry.at < old_size and entry.at or nil
    if at and axes then at = carry(at, old.shape, self.shape, axes, cut) end
    local fitted = fit_entry(entry, self.dtype, allowed, old.dtype)
    if at and at < size and not taken[at] and not same(fitted, self.fill) then
      fitted.at, taken[at] = at, true
      table.insert(self.entries, fitted)
    end
  end
  table.sort(self.entries, function(a, b) return a.at < b.at end)
end

---@param self vernier.Data
---@param old vernier.Data
---@param axes integer[]?
local function adapt_window(self, old, axes)
  local strides = old.strides or data.dense_strides(old.shape)
  self.pattern, self.seed, self.live = old.pattern, old.seed, old.live
  self.start, self.strides = old.start or 0, data.dense_strides(self.shape)
  for axis, from in ipairs(axes or {}) do
    self.strides[axis] = self.shape[axis] > 1 and strides[from] or 0
    if old.hint == 0 then self.start = self.start + math.max(0, old.shape[from] - self.shape[axis]) * strides[from] end
  end
end

---@param x vernier.Tensor of rank 1
---@param at integer
---@return vernier.Entry
local function read_entry(x, at)
  local value = x:item(at + 1) ---@type any
  if type(value) == "boolean" then return { value and 1 or 0, at = at } end
  return type(value) == "number" and { value, at = at } or { value.re, value.im, at = at }
end

---The listed form of bulk data, if it has few enough live elements.
---@param self vernier.Data
---@param allowed vernier.Domain
---@return vernier.Data?
local function list_elements(self, allowed)
  local is_live = core.pattern(0, 0, "bool", 1, 1, false, false, self.shape, self.start, self.strides,
    self.live or EVERYWHERE, 0):tobytes()
  local x, entries, count = data.tensor(self, allowed):reshape { data.size(self.shape) }, {}, 0
  for position in is_live:gmatch "()\1" do
    count = count + 1
    if count > data.MOST_ENTRIES then return nil end
    local entry = read_entry(x, position - 1)
    if not same(entry, self.fill) then entries[#entries + 1] = entry end
  end
  return { kind = "data", dtype = self.dtype, shape = self.shape, fill = self.fill, entries = entries }
end

---Recorded data, made to fit what the generator asks for now. Elements keep their indices.
---The hint is an index at which shrinking sides are cut, or "flat" (keep the row-major order instead),
---"list" (go to the listed form) or "first" (repeat the first element).
---@param old vernier.Data? nil gives the simplest data
---@param shape integer[]
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@return vernier.Data
function data.adapt(old, shape, dtype, allowed)
  local fill = fit_entry(old and old.fill or { 0 }, dtype, allowed, old and old.dtype)
  local self = { kind = "data", dtype = dtype, shape = shape, fill = fill }
  if not old or data.size(shape) == 0 then
    self.entries = {}
    return self
  end
  local axes = old.hint ~= "flat" and align(old.shape, shape) or nil
  if old.entries then
    adapt_entries(self, old, allowed, axes)
    return self
  end
  adapt_window(self, old, axes)
  if old.hint == "first" then
    local first = read_entry(data.tensor(self, allowed):reshape { data.size(shape) }, 0)
    return { kind = "data", dtype = dtype, shape = shape, fill = { first[1], first[2] }, entries = {} }
  end
  return old.hint == "list" and list_elements(self, allowed) or self
end

---Makes bulk data repeat along some axes, so that its values survive when a broadcast layout is shrunk away.
---@param self vernier.Data not yet kept by a source
---@param repeats boolean[]
function data.repeat_along(self, repeats)
  if not self.pattern then return end
  self.start, self.strides = self.start or 0, self.strides or data.dense_strides(self.shape)
  self.fill = self.fill or { 0 }
  for axis in ipairs(self.shape) do
    if repeats[axis] then self.strides[axis] = 0 end
  end
end

return data
