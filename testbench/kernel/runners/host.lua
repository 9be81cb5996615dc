-- Runs C, C++ and assembly on this processor, with each array between guard pages.
local native = require "vernier.kernel.native"

---@type vernier.Runner
return {
  name = "host",
  options = {},
  claims = function() return true end,
  facts = {
    device = "cpu", alignment = 64, startup_cost = 1, call_cost = 1,
    detects = { placement = true, stray_reads = true, uninitialised_locals = true },
  },
  build = native.build,
}
