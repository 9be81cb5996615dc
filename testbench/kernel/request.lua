-- Writes the requests of runners/worker/worker.h, and decides where each array lies.
local dtypes = require "vernier.dtypes"
local marshal = require "vernier.kernel.marshal"

local request = {}

---How the arrays of a call lie in memory.
---@class vernier.Setting
---@field place "end"|"start"|"shifted" against the upper guard, the lower one, or off every wide alignment
---@field poison "nan"|"large"|"zero" what outputs, gaps, the stack and new heap blocks hold at first
---@field variant? integer varies the shifts
---@field turn? integer the same
---@field protect? boolean inputs are read-only
---@field align? integer every array starts at a multiple of so many bytes
---@field pad? integer every array is followed by so many bytes of poison
---@field alias? table<string, string> arrays that get one pointer; see `marshal.can_alias`
---@field seed? integer for a runner that has choices to make; by default it follows the place and the variant

---@class vernier.Placement
---@field offset integer bytes from the lower guard, or -1 to end at the upper one
---@field span integer
---@field alignment integer
---@field padding integer
---@field owner integer the position of the argument whose memory it has
---@field may_change boolean
---@field poison integer

local CALL, CALL_AGAIN, TIME, FETCH = 0, 1, 2, 3
local ARRAY, READ, WRITABLE, RETURNED, ON_HOST = 1, 2, 4, 8, 16
local FLAGS = {
  size = READ, parameter = READ, input = ARRAY | READ, output = ARRAY | WRITABLE | RETURNED,
  inout = ARRAY | READ | WRITABLE | RETURNED, scratch = ARRAY | WRITABLE,
}
local KINDS = { bool = 0, unsigned = 0, signed = 1, real = 2, complex = 3 }
local HEAD, PLACEMENT = "jjjjjjjjj jjjjjjj", "jjjjjjj"
local NO_LAUNCH = { 0, 0, 0, 0, 0, 0, 0 }
local PLACE_SEEDS = { ["end"] = 0, start = 1, shifted = 2 }
-- Work is counted in about nanoseconds. This leaves three quarters of a timeout for a slow or busy machine.
local WORK_PER_SECOND = 2.5e8
local AT_END, SHIFT_BASE = -1, 256

---What the stack and new heap blocks hold.
request.FILL_BYTES = { nan = 0xff, large = 0x5b, zero = 0 }

---Each is a NaN, or a large positive value, in every floating dtype.
local POISONS = { nan = 0xffd5ffd5ffd5ffd5, large = 0x7b5a7b5a7b5a7b5a, zero = 0 }
---An input's poison differs from an output's by these bits, or a copy of one onto the other would not show.
local INPUT_MARK = 0x0008000800080008

---@param poison "nan"|"large"|"zero"
---@param dtype vernier.Dtype
---@return integer pattern eight bytes
function request.poison(poison, dtype)
  local info = dtypes.by_name[dtype]
  if info.part == "float64" and poison == "nan" then return 0xfffdffd5fffdffd5 end
  return info.size == 1 and (POISONS[poison] & 0xff) * 0x0101010101010101 or POISONS[poison]
end

---In the first eight variants all arrays are shifted alike. Replay strings hold the variant, so this never changes.
---@param setting vernier.Setting
---@param position integer of the argument
---@param alignment integer in bytes
---@return integer offset
local function offset_of(setting, position, alignment)
  if setting.place ~= "shifted" then return setting.place == "end" and AT_END or 0 end
  local variant = setting.variant or setting.turn or 0
  local steps = variant < 8 and variant + 1
    or math.max(0, (variant * 0x9e3779b97f4a7c15 >> 4 * (position % 15) & 15) - 7)
  return math.max(SHIFT_BASE, alignment) + steps * alignment
end

---What a request says of an argument whatever the call. It is worked out once, since a check makes thousands of calls.
---@type table<vernier.KernelArgument, {flags: integer, kind: integer, poisons: table<string, integer>, whole: integer}>
local FIXED = setmetatable({}, { __mode = "k", __index = function(self, argument)
  local info, poisons = dtypes.by_name[argument.dtype], {}
  for name in pairs(POISONS) do
    local poison = request.poison(name, argument.fields and "float32" or argument.dtype)
    poisons[name] = argument.role == "input" and name ~= "zero" and poison ~ INPUT_MARK or poison
  end
  self[argument] = {
    flags = FLAGS[argument.role] | (argument.is_clobbered and WRITABLE or 0) | (argument.is_host and ON_HOST or 0),
    kind = marshal.goes_as_bits(argument) and KINDS.unsigned or KINDS[info.kind], poisons = poisons, whole = info.size,
  }
  return self[argument]
end })

---@type table<integer, string> by position
local SCALAR_PLACEMENTS = setmetatable({}, { __index = function(self, position)
  self[position] = PLACEMENT:pack(0, 0, 1, 0, position - 1, 0, 0)
  return self[position]
end })

---The array that holds the data owns the memory, which has room for both.
---@param placements vernier.Placement[]
---@param list vernier.KernelArgument[]
---@param call vernier.KernelCall
---@param aliases table<string, string>
local function join_aliases(placements, list, call, aliases)
  local positions = {}
  for i, argument in ipairs(list) do
    positions[argument.name] = i
  end
  for _, argument in ipairs(list) do
    local other = aliases[argument.name]
    if other then
      local kept, joined = placements[positions[other]].owner, placements[positions[argument.name]].owner
      if not call.bytes[list[kept].name] then kept, joined = joined, kept end
      local owner, alias = placements[kept], placements[joined]
      owner.span, owner.padding = math.max(owner.span, alias.span), math.max(owner.padding, alias.padding)
      owner.alignment = math.max(owner.alignment, alias.alignment)
      owner.may_change = owner.may_change or alias.may_change
      for _, each in pairs(placements) do
        if each.owner == joined then each.owner = kept end
      end
    end
  end
end

---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@return table<integer, vernier.Placement> placements by position, for the arrays
function request.placements(kernel, call, setting)
  local list, placements = kernel.signature.arguments, {}
  local align, pad, is_whole = setting.align or 1, setting.pad or 0, kernel.facts.aligns_complex_whole
  for i = 1, #list do
    local argument = list[i]
    if argument.sides[1] then
      local fixed = FIXED[argument]
      local alignment = math.max(argument.alignment, align, is_whole and fixed.whole or 1)
      placements[i] = {
        offset = offset_of(setting, i, alignment), span = call.spans[argument.name], alignment = alignment,
        padding = math.max(argument.overread, pad), owner = i, may_change = fixed.flags & WRITABLE ~= 0,
        poison = fixed.poisons[setting.poison],
      }
    end
  end
  if setting.alias then
    join_aliases(placements, list, call, setting.alias)
    for i, placement in pairs(placements) do
      placement.offset = offset_of(setting, i, placement.alignment)
    end
  end
  return placements
end

---@param parts string[] gains the arguments and their data
---@param list vernier.KernelArgument[]
---@param call vernier.KernelCall
local function add_arguments(parts, list, call)
  for _, argument in ipairs(list) do
    local name, size = argument.name, argument.element_size
    local shape, fixed = call.shapes[name], FIXED[argument]
    parts[#parts + 1] = ("jjjjj"):pack(fixed.flags, fixed.kind, size, call.lengths[name], #shape)
    for _, side in ipairs(shape) do
      parts[#parts + 1] = ("j"):pack(side)
    end
    for axis = 1, #shape do
      parts[#parts + 1] = ("j"):pack(call.strides[name][axis] * size)
    end
  end
  for _, argument in ipairs(list) do
    parts[#parts + 1] = call.bytes[argument.name]
  end
end

---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param is_again boolean the worker still has this call's data
---@param seconds number that the call may take
---@return string[] parts to send in order
function request.call(kernel, call, setting, is_again, seconds)
  local signature, placements = kernel.signature, request.placements(kernel, call, setting)
  local result, seed = signature.result, setting.seed or 3 * (setting.variant or 0) + PLACE_SEEDS[setting.place]
  local parts = {
    HEAD:pack(is_again and CALL_AGAIN or CALL, #signature.arguments, result and FIXED[result].kind or 0,
      result and result.element_size or 0, signature.mapped or 0, setting.protect and 1 or 0,
      request.FILL_BYTES[setting.poison], seed, math.floor(math.min(seconds * WORK_PER_SECOND, 2 ^ 62)),
      table.unpack(call.launch or NO_LAUNCH)),
  }
  for i = 1, #signature.arguments do
    local p = placements[i]
    parts[1 + i] = p and PLACEMENT:pack(p.offset, p.span, p.alignment, p.padding, p.owner - 1, p.may_change and 1 or 0,
      p.poison) or SCALAR_PLACEMENTS[i]
  end
  if not is_again then add_arguments(parts, signature.arguments, call) end
  return parts
end

---@param command integer
---@param count integer
---@return string
local function short_request(command, count)
  return ("jj"):pack(command, count) .. ("\0"):rep(HEAD:packsize() - ("jj"):packsize())
end

---@param times integer
---@return string[] parts
function request.time(times)
  return { short_request(TIME, times) }
end

---@param name string
---@return string[] parts
function request.fetch(name)
  return { short_request(FETCH, #name), name }
end

return request
