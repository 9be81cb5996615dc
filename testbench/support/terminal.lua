-- What a stream can show.
local system = require "vernier.system"

local terminal = {}

---@class vernier.Terminal
---@field is_terminal boolean
---@field columns integer
---@field rows integer
---@field has_escapes boolean
---@field has_color boolean

---@param file file*
---@return vernier.Terminal
function terminal.describe(file)
  local columns, rows = system.terminal_size(file)
  local has_escapes = columns ~= nil and (os.getenv "TERM" or "dumb") ~= "dumb"
  return {
    is_terminal = columns ~= nil, columns = columns ~= 0 and columns or 80, rows = rows ~= 0 and rows or 24,
    has_escapes = has_escapes, has_color = has_escapes and (os.getenv "NO_COLOR" or "") == "",
  }
end

---@param text string
---@param style string the parameters of an escape sequence, such as "1;31"
---@param has_color boolean
---@return string
function terminal.paint(text, style, has_color)
  return has_color and ("\27[%sm%s\27[0m"):format(style, text) or text
end

---Breaks between words.
---@param text string
---@param width integer
---@param first? string goes before the first line
---@param rest? string goes before the others
---@return string
function terminal.wrap(text, width, first, rest)
  local lines, line, is_empty = {}, first or "", true
  for word in text:gmatch "%S+" do
    local longer = line .. (is_empty and "" or " ") .. word
    if not is_empty and (utf8.len((longer:gsub("\27%[[%d;]*m", ""))) or #longer) > width then
      lines[#lines + 1], longer = line, (rest or first or "") .. word
    end
    line, is_empty = longer, false
  end
  lines[#lines + 1] = line
  return table.concat(lines, "\n")
end

return terminal
