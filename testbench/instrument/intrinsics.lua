-- Takes the intrinsics that a unit never calls out of its text. immintrin.h defines thousands, and reading them is most
-- of a compiler's work on a small kernel.

local STARTS = { "\nextern __inline", "\nstatic __inline" }

---@param text string
---@param first integer
---@param last integer
---@param is_used table<string, true> gains the names there that could be an intrinsic's
local function note_names(text, first, last, is_used)
  for name in text:sub(first, last):gmatch "%f[%w_]_[%w_]+" do
    is_used[name] = true
  end
end

---@param head string of a definition
---@return string? name if it is an intrinsic's
local function name_in(head)
  local at = head:find("_m", 1, true)
  while at do
    local name = head:match("^[%s*](_mm?[%d_][%w_]*)%s*%(", at - 1)
    if name then return name end
    at = head:find("_m", at + 1, true)
  end
end

---@param text string after the preprocessor
---@return {name: string, first: integer, last: integer}[] definitions in order
local function find_definitions(text)
  local definitions = {}
  for _, start in ipairs(STARTS) do
    local at = text:find(start, 1, true)
    while at do
      local head = text:sub(at, text:find("{", at, true) or at)
      local after = not head:find(";", 1, true) and text:match("^%b{}()", at + #head - 1) or nil
      local name = after and head:find("always_inline", 1, true) and name_in(head)
      if name then definitions[#definitions + 1] = { name = name, first = at, last = after - 1 } end
      at = text:find(start, after or at + 1, true)
    end
  end
  table.sort(definitions, function(a, b) return a.first < b.first end)
  return definitions
end

---A function can call only those before it, so one pass from the end finds all that are needed.
---@param text string after the preprocessor
---@return string
return function(text)
  if not text:find("intrin.h", 1, true) then return text end
  local definitions, is_used, kept, last = find_definitions(text), {}, {}, #text
  for i = #definitions, 1, -1 do
    local definition = definitions[i]
    note_names(text, definition.last + 1, last, is_used)
    kept[2 * i + 1], kept[2 * i] = text:sub(definition.last + 1, last), ""
    if is_used[definition.name] then
      note_names(text, definition.first, definition.last, is_used)
      kept[2 * i] = text:sub(definition.first, definition.last)
    end
    last = definition.first - 1
  end
  kept[1] = text:sub(1, last)
  return table.concat(kept)
end
