-- vn.show: a tensor or a report as a picture, in the terminal or in an SVG file.
local arguments = require "vernier.arguments"
local figures = require "vernier.show.figure"
local terminal = require "vernier.support.terminal"

local OPTIONS = { svg = "string", title = "string", width = "number", height = "number", color = "boolean" }

---@param options table
---@param name "width"|"height"
---@param least integer
---@param most integer
---@return integer?
local function side(options, name, least, most)
  local given = options[name] and math.tointeger(options[name])
  if options[name] and not (given and given >= least and given <= most) then
    arguments.raise("value", "%s must be a whole number of %s from %d to %d, got %s", name,
      options.svg and "pixels" or "characters", least, most, options[name])
  end
  return given
end

---@param path string
---@param document string
local function write(path, document)
  if path:find "\0" then arguments.raise("value", "a path cannot hold a zero byte") end
  local file, problem = io.open(path, "wb")
  if not file then arguments.raise("file", "cannot write %s", problem) end
  ---@cast file file*
  local _, unwritten = file:write(document)
  local _, unclosed = file:close()
  if unwritten or unclosed then arguments.raise("file", "cannot write %s: %s", path, unwritten or unclosed) end
end

---@param value vernier.TensorLike|vernier.Report
---@param options? vernier.ShowOptions
return function(value, options)
  options = arguments.options(options, OPTIONS)
  local figure = figures.of(value)
  if options.title then
    table.insert(figure.notes, 1, figure.title)
    figure.title = options.title
  end
  if options.svg then
    local is_strip = figure.kind == "mismatches" and not figure.down
    local page = {
      width = side(options, "width", 300, 4000) or 720,
      height = side(options, "height", 120, 4000) or is_strip and 140 or 400,
    }
    return write(options.svg, require "vernier.show.drawing"(figure, page))
  end
  local screen = terminal.describe(io.stdout)
  if options.color ~= nil then screen.has_color = options.color end
  local text = require "vernier.show.characters"(figure, {
    width = side(options, "width", 10, 1000) or screen.columns,
    height = side(options, "height", 1, 1000)
      or math.max(4, math.min(screen.rows - 8, figure.kind == "line" and 12 or 32)),
    has_color = screen.has_color,
  })
  io.stdout:write(text):flush()
end
