-- Elementary functions are within 2 ULP over their whole range, subnormals and thresholds included.
local vn = require "vernier"

local function arguments(dtype)
  if dtype:find "16" then return vn.arange(0, 65536, 1, "uint16"):bitcast(dtype) end
  local rng, count = vn.random(9), 3000
  local parts = { rng:integers({ count }, { dtype = dtype == "float32" and "int32" or "int64" }):bitcast(dtype) }
  for _, range in ipairs { { -1, 1 }, { -30, 30 }, { 80, 105 }, { -105, -80 }, { 705, 712 }, { -746, -705 } } do
    parts[#parts + 1] = rng:uniform({ count }, { low = range[1], high = range[2], dtype = dtype })
  end
  parts[#parts + 1] = 1 + parts[2] * 1e-4
  parts[#parts + 1] = parts[2] * vn.finfo(dtype).tiny
  return vn.concat(parts)
end

describe("within 2 ULP, and lgamma within 4:", function()
  for _, op in ipairs(vn.ops()) do
    if op.family == "elementary" or op.name == "cbrt" or op.name == "rsqrt" or op.name == "hypot"
      or op.name == "logaddexp" then
      it(op.name, function()
        for _, dtype in ipairs { "float16", "bfloat16", "float32", "float64" } do
          local x = arguments(dtype)
          local y = #op.parameters == 2 and x:roll(1234) or nil
          local limits = { ulps = op.name == "lgamma" and 4 or 2, signed_zero = true }
          assert.all_close(vn.reference(vn[op.name], x, y), vn[op.name](x, y), limits)
        end
      end)
    end
  end
end)
