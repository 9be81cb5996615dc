-- A progress bar on standard error, when that is a terminal.
local core = require "vernier.core"
local uv = require "luv"

local progress = {}
local is_terminal = uv.guess_handle(2) == "tty" and os.getenv "TERM" ~= "dumb"
local drawn_at ---@type number?

---@param share number from 0 to 1
---@param text string ASCII; it is cut so that the line fits 80 columns
function progress.show(share, text)
  local now = core.public.clock()
  if not is_terminal or drawn_at and now - drawn_at < 0.1 then return end
  local filled = math.floor(20 * math.min(share, 1))
  io.stderr:write(("\r[%s%s] %3d%% %s\27[K"):format(
    ("#"):rep(filled), ("-"):rep(20 - filled), math.floor(100 * math.min(share, 1)), text:sub(1, 51)))
  drawn_at = now
end

function progress.clear()
  if drawn_at then io.stderr:write "\r\27[K" end
  drawn_at = nil
end

return progress
