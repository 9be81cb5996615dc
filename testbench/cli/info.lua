-- vernier info
local core = require "vernier.core"
local usage = require "vernier.support.usage"
local vn = require "vernier"

---@param words string[]
---@return integer status
return function(words)
  usage.parse(usage.parser("info", "Shows versions, devices and the instruction set.", "vernier info"), words)
  local runtime = core.runtime()
  for _, row in ipairs {
    { "vernier", vn.version },
    { "devices", table.concat(vn.devices(), " ") },
    { "instruction set", runtime.isa },
    { "usable sets", table.concat(runtime.isas, " ") },
    { "threads", runtime.threads },
    { "Lua", runtime.lua },
    { "BLAS", runtime.blas },
    { "BLAS kernels", runtime.blas_kernels },
    { "FFTW", runtime.fftw },
  } do
    print(("%-17s%s"):format(row[1] .. ":", row[2]))
  end
  return usage.PASSED
end
