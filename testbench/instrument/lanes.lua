-- Traces the comparisons that compilers do not: those of vectors, and with clang those of floats. Before such an
-- instruction, its operands go to vernier_compare_lanes in runtime/tracing.c, which changes no register and no flag.

---The frame holds the two operands, then rdi and rsi; the 128 bytes above those may be in use by a leaf function.
local FRAME = 272
local PROBE = [[
	leaq -$FRAME(%%rsp), %%rsp
	movq %%rdi, 128(%%rsp)
	movq %%rsi, 136(%%rsp)
	%s %s, 64(%%rsp)
	%s
	movl $%d, %%esi
	call vernier_compare_lanes
	movq 128(%%rsp), %%rdi
	movq 136(%%rsp), %%rsi
	leaq $FRAME(%%rsp), %%rsp
]]
PROBE = PROBE:gsub("%$FRAME", FRAME)
local REGISTER_BYTES = { x = 16, y = 32, z = 64 }
local REAL_BYTES, INTEGER_BYTES = { s = 4, d = 8 }, { b = 1, w = 2, d = 4, q = 8 }

---@param name string of an instruction
---@return integer? bytes in a lane, if it is a comparison
---@return boolean? is_real
---@return boolean? is_scalar
local function describe(name)
  local form, letter = name:match "^v?cmp[%l_]*([ps])([sd])$"
  if not form then form, letter = name:match "^v?u?comi(s)([sd])$" end
  if form then return REAL_BYTES[letter], true, form == "s" end
  return INTEGER_BYTES[name:match "^v?pcmp%l*([bwdq])$"]
end

---@param name string of an instruction
---@param rest string its operands
---@return string probe to put before it; empty if it is no such comparison
return function(name, rest)
  local bytes, is_real, is_scalar = describe(name)
  if not bytes then return "" end
  local operands = rest:gsub("%s*#.*", ""):gsub("^%$[^,]*,%s*", ""):gsub("^{sae},%s*", "")
  local first, second, letter = operands:match "^(.-),%s*(%%([xyz])mm%d+)"
  local is_register = first and first:find "^%%[xyz]mm" ~= nil
  -- A mask or a broadcast leaves some of an operand's memory unread, and a segment is no part of an address.
  if not first or first == second or not is_register and operands:find "[{:]" then return "" end
  local move = name:find "^v" and "vmovups" or "movups"
  local address = is_register and ("%s %s, (%%rsp)\n\tmovq %%rsp, %%rdi"):format(move, first)
    or ("leaq %s%s, %%rdi"):format(not first:find "%(%%rsp" and "" or FRAME .. (first:find "^%(" and "" or "+"), first)
  local count = is_scalar and 1 or REGISTER_BYTES[letter] // bytes
  return PROBE:format(move, second, address, bytes | (is_real and 1 or 0) << 8 | count << 16)
end
