-- Sample calls of the special functions, inside their domains.
local vn = require "vernier"

local function positive(x) return vn.sigmoid(x) * 3 end

local calls = {
  gammainc = function(x) return vn.gammainc(positive(x), positive(x:flip()[1])) end,
  gammaincc = function(x) return vn.gammaincc(positive(x), positive(x:flip()[1])) end,
  betainc = function(x) return vn.betainc(positive(x), positive(x:flip()), vn.sigmoid(x[1])) end,
  erfinv = function(x) return vn.erfinv(vn.sigmoid(x) - 0.5) end,
  ndtri = function(x) return vn.ndtri(vn.sigmoid(x) * 0.75) end,
  xlogy = function(x) return vn.xlogy(x, positive(x[1])) end,
  xlog1py = function(x) return vn.xlog1py(x, positive(x[1])) end,
  zeta = function(x) return vn.zeta(positive(x) + 1.5, positive(x[1])) end,
  fma = function(x) return vn.fma(x, x:flip(), x[1]) end,
  ldexp = function(x) return vn.ldexp(x, { 1, -2, 0, 3 }) end,
}
for name in ("gamma digamma erfcx ndtr i0 i0e i1 i1e frexp"):gmatch "%S+" do
  calls[name] = vn[name]
end

return calls
