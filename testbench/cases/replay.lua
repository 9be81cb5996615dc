-- Replay strings: "v1:" and a token for each choice, then a checksum. They need no quotes in a shell.
--
--   i-5  p2  s65x33  l2x1           an integer, a pick, a shape, a list
--   ffloat64,0.5                    a float
--   bfloat32,65x33,4,99             bulk data: dtype, shape, pattern, seed [, start, strides, live, fill]
--   efloat32,65x33,0.0,7=1.0        listed data: dtype, shape, fill, then offset=value; complex is re_im
--
-- Users store these, so the tokens of version 1 keep their meaning for good.
local core = require "vernier.core"
local data = require "vernier.cases.data"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"

local replay = { VERSION = 1, QUIET_NAN = domain.of_bits(0x7ff8 << 48) }

---FNV-1a. It finds damage and names files; it is not meant to resist forgery.
---@param text string
---@return string digits eight, in hexadecimal
function replay.digest(text)
  local hash = 0x811c9dc5
  for i = 1, #text do
    hash = (hash ~ text:byte(i)) * 0x01000193 & 0xffffffff
  end
  return ("%08x"):format(hash)
end

---@param x number
---@return string
local function write_number(x)
  if math.type(x) == "integer" then return tostring(x) end
  return x ~= x and ("nan%x"):format(domain.bits(x)) or core.format(x, "float64")
end

---@param entry vernier.Entry
---@return string
local function write_entry(entry)
  return entry[2] and write_number(entry[1]) .. "_" .. write_number(entry[2]) or write_number(entry[1])
end

---@param list integer[]
---@return string
local function write_list(list)
  return table.concat(list, "x")
end

---@param choice vernier.Data
---@return string
local function write_data(choice)
  local fields = { choice.dtype, write_list(choice.shape) }
  if choice.entries then
    fields[3] = write_entry(choice.fill)
    for i, entry in ipairs(choice.entries) do
      fields[3 + i] = entry.at .. "=" .. write_entry(entry)
    end
  else
    fields[3], fields[4] = choice.pattern, choice.seed
    local strides = choice.start and write_list(choice.strides)
    if choice.live or strides and (choice.start ~= 0 or strides ~= write_list(data.dense_strides(choice.shape))) then
      fields[5], fields[6] = choice.start, strides
      fields[7] = choice.live and write_list(choice.live) or "all"
      fields[8] = choice.live and write_entry(choice.fill) or 0
    end
  end
  return (choice.entries and "e" or "b") .. table.concat(fields, ",") .. (choice.hint and "@" .. choice.hint or "")
end

---@param choice vernier.Choice
---@return string
function replay.token(choice)
  local kind, value = choice.kind, choice.value
  if kind == "data" then return write_data(choice --[[@as vernier.Data]]) end
  if kind == "float" then return ("f%s,%s"):format(choice.dtype, write_number(value)) end
  return kind:sub(1, 1) .. (type(value) == "table" and write_list(value) or value)
end

---The choices alone, with neither version nor checksum.
---@param choices vernier.Choice[]
---@return string
function replay.tokens(choices)
  local tokens = {}
  for i, choice in ipairs(choices) do
    tokens[i] = replay.token(choice) .. ":"
  end
  return table.concat(tokens)
end

---@param text string
---@return integer
local function read_integer(text)
  return assert(math.tointeger(tonumber(text, 10)))
end

---@param text string
---@return number
local function read_number(text)
  if text:find "^nan" then return domain.of_bits(assert(tonumber(text:sub(4), 16))) end
  return text == "inf" and math.huge or text == "-inf" and -math.huge or assert(tonumber(text))
end

---@generic T
---@param text string
---@param separator string
---@param read fun(text: string): T
---@return T[]
local function read_list(text, separator, read)
  local list = {}
  for item in (text ~= "" and text .. separator or ""):gmatch("(.-)" .. separator) do
    list[#list + 1] = read(item)
  end
  return list
end

---@param is_listed boolean
---@param text string
---@return vernier.Data
local function read_data(is_listed, text)
  local body, hint = text:match "^([^@]*)@?(.*)$"
  local fields = read_list(body, ",", tostring)
  local choice = { kind = "data", dtype = dtypes.by_name[fields[1]].name }
  choice.shape = read_list(fields[2], "x", read_integer)
  choice.hint = hint ~= "" and (tonumber(hint, 10) or hint) or nil
  if is_listed then
    choice.fill, choice.entries = read_list(fields[3], "_", read_number), {}
    for i = 4, #fields do
      local at, value = fields[i]:match "^(.-)=(.+)$"
      choice.entries[i - 3] = read_list(value, "_", read_number)
      choice.entries[i - 3].at = read_integer(at)
    end
    return choice
  end
  choice.pattern, choice.seed = read_integer(fields[3]), read_integer(fields[4])
  if fields[5] then
    choice.start, choice.strides = read_integer(fields[5]), read_list(fields[6], "x", read_integer)
    choice.live = fields[7] ~= "all" and read_list(fields[7], "x", read_integer) or nil
    choice.fill = read_list(fields[8], "_", read_number)
  end
  return choice
end

local KINDS = { i = "integer", p = "pick", s = "shape", l = "list" }

---@param token string
---@return vernier.Choice
local function read_token(token)
  local letter, text = token:sub(1, 1), token:sub(2)
  if letter == "b" or letter == "e" then return read_data(letter == "e", text) end
  if letter == "f" then
    local dtype, value = text:match "^(.-),(.+)$"
    return { kind = "float", dtype = dtypes.by_name[dtype].name, value = read_number(value) }
  end
  local is_list = letter == "s" or letter == "l"
  return { kind = assert(KINDS[letter]), value = is_list and read_list(text, "x", read_integer) or read_integer(text) }
end

---The inverse of `tokens`.
---@param text string
---@return vernier.Choice[]
function replay.choices(text)
  return read_list(text:sub(1, -2), ":", read_token)
end

---@param choices vernier.Choice[]
---@return string
function replay.encode(choices)
  local body = ("v%d:%s"):format(replay.VERSION, replay.tokens(choices))
  return body .. replay.digest(body)
end

---@param text string
---@return vernier.Choice[]? choices
---@return string? problem
function replay.decode(text)
  local version, tokens, sum = text:match "^%s*v(%d+):(.-)(%x*)%s*$"
  if not version then return nil, "this is not a replay string, which starts with v1:" end
  if tonumber(version) > replay.VERSION then
    return nil, ("a replay string of version %s needs a newer vernier"):format(version)
  end
  local ok, choices = pcall(replay.choices, tokens)
  if not ok or sum ~= replay.digest(("v%s:%s"):format(version, tokens)) then
    return nil, "the replay string is damaged or incomplete"
  end
  return choices
end

---Whether a run made the recorded choices. It may make more: a failure can come before the last draw.
---@param recorded vernier.Choice[]
---@param made vernier.Choice[]
---@return boolean
function replay.fits(recorded, made)
  return replay.tokens(recorded) == replay.tokens(table.move(made, 1, #recorded, 1, {}))
end

replay.MISFIT = "the replay string does not fit this sweep: it comes from another, or generate has changed"

return replay
