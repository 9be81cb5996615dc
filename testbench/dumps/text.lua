-- The comparison of two files, for people.
local message = require "vernier.message"
local plot = require "vernier.dumps.plot"
local shown = require("vernier.dumps.open").shown

local FEWEST_PLOTTED = 4

---@param outcome vernier.FileOutcome
---@param options table
---@return string
local function summary(outcome, options)
  local matching = 0
  for _, tensor in ipairs(outcome.tensors) do
    if tensor.figures.ok then matching = matching + 1 end
  end
  local parts = { ("%d of %d tensors match"):format(matching, #outcome.tensors) }
  if #outcome.tensors == 0 then
    parts[1] = "no tensor was compared"
  elseif outcome.verdict == "inconclusive" then
    local is_partial = matching > 0 and matching < #outcome.tensors
    parts[1] = is_partial and parts[1] .. ", and the rest were not judged" or "no element was judged"
  end
  for _, list in ipairs { "missing", "extra", "skipped" } do
    local note = list == "extra" and options.allow_extra and " (allowed)" or ""
    if #outcome[list] > 0 then parts[#parts + 1] = ("%d %s%s"):format(#outcome[list], list, note) end
  end
  return ("%s: %s"):format(outcome.verdict, table.concat(parts, ", "))
end

---@param outcome vernier.FileOutcome
---@param options table
---@param policy vernier.Policy?
local function print_text(outcome, options, policy)
  local function line(status, name, text)
    print(("%-8s%s%s"):format(status, name and shown(name) .. ": " or "", text))
  end
  for _, tensor in ipairs(outcome.tensors) do
    local figures = tensor.figures
    local text = message.comparison(figures, tensor.details, policy):gsub("\n  ", "\n        ")
    if figures.ok then
      local size = ("largest error %.4g, %.4g ULP"):format(figures.max_abs, figures.max_ulps)
      text = ("%s, %s"):format(text:match "%((.-)%)", figures.worst and size or "equal")
    end
    local likeness = tensor.cosine and ("relative L2 %.3g, cosine %.9g"):format(tensor.relative_l2, tensor.cosine)
    if likeness then text = text .. (figures.ok and ", " or "\n        ") .. likeness end
    local status = figures.ok and "ok" or "FAIL"
    if tensor.details.verdict == "inconclusive" then
      status, text = "UNSURE", ("%d unconstrained by an infinite atol"):format(figures.unconstrained)
    end
    line(status, tensor.name ~= "" and tensor.name or nil, text)
  end
  for _, name in ipairs(outcome.missing) do
    line("MISSING", name, "only in " .. shown(options.expected))
  end
  for _, name in ipairs(outcome.extra) do
    line(options.allow_extra and "extra" or "EXTRA", name, "only in " .. shown(options.actual))
  end
  if outcome.verdict == "fail" and #outcome.layers >= FEWEST_PLOTTED then print(plot.text(outcome)) end
  for i, jump in ipairs(outcome.jumps) do
    print(("the error %s at %s: relative L2 %.3g, after at most %.3g"):format(
      i == 1 and "first jumps" or "jumps again", shown(jump.tensor.name), jump.tensor.relative_l2, jump.before))
  end
  print(summary(outcome, options))
end

return print_text
