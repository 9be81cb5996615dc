-- A progress line on standard error, when that is a terminal. Clear it before printing anything else.
local core = require "vernier.core"
local terminal = require "vernier.support.terminal"

local clock = core.public.clock
local progress = {}

local BAR_WIDTH, SECONDS_BETWEEN <const> = 20, 0.1
local screen, is_drawn, due_at = terminal.describe(io.stderr), false, 0.0

---Whether the line has stood long enough to be drawn again.
---@return boolean
function progress.is_due()
  return screen.has_escapes and clock() >= due_at
end

---@param share number from 0 to 1
---@param text string
function progress.show(share, text)
  if not progress.is_due() then return end
  share = math.min(share, 1)
  local bar = ("#"):rep(math.floor(BAR_WIDTH * share))
  local line = ("[%s%s] %3d%% %s"):format(bar, ("-"):rep(BAR_WIDTH - #bar), math.floor(100 * share), text)
  io.stderr:write("\r", line:gsub("[^ -~]", "?"):sub(1, screen.columns - 1), "\27[K")
  is_drawn, due_at = true, clock() + SECONDS_BETWEEN
end

function progress.clear()
  if is_drawn then io.stderr:write "\r\27[K" end
  is_drawn = false
end

return progress
