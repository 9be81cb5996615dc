-- Users' text on its way into a page, an XML file or a terminal, and numbers for people.
local text = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---@param bytes string
---@return string
local function spell(bytes)
  return (bytes:gsub(".", function(byte) return ("\\x%02X"):format(byte:byte()) end))
end

---Spells out bytes that are not UTF-8. JSON holds only UTF-8, and a message or a name can hold any byte.
---@param bytes string
---@return string
function text.valid_utf8(bytes)
  local pieces, from = {}, 1
  while true do
    local _, bad = utf8.len(bytes, from)
    if not bad then return table.concat(pieces) .. bytes:sub(from) end
    pieces[#pieces + 1], from = bytes:sub(from, bad - 1) .. spell(bytes:sub(bad, bad)), bad + 1
  end
end

---Also spells out control characters, and whatever else XML 1.0 cannot hold.
---@param value any
---@return string
function text.plain(value)
  local valid = text.valid_utf8(tostring(value)):gsub("[\0-\8\11-\31\127]", spell):gsub("\194[\128-\159]", spell)
  return (valid:gsub("\239\191[\190\191]", spell))
end

---Text for an element or a quoted attribute, in HTML or XML.
---@param value any
---@return string
function text.escape(value)
  return (text.plain(value):gsub("[&<>\"']", ENTITIES))
end

---@param value any
---@param most integer bytes
---@return string
function text.clip(value, most)
  local given = tostring(value)
  if #given <= most then return given end
  local kept = given:sub(1, most):gsub("[\194-\244][\128-\191]*$", "")
  return ("%s ... (%d more bytes)"):format(kept, #given - #kept)
end

---@param count number
---@return string digits in groups of three
function text.count(count)
  return (("%.0f"):format(count):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", ""))
end

---@param count number
---@param noun string
---@return string
function text.counted(count, noun)
  return ("%s %s%s"):format(text.count(count), noun, count == 1 and "" or "s")
end

return text
