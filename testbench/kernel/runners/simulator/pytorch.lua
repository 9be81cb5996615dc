-- Leaves out the parts of a PyTorch extension that need PyTorch. include/simulator/pytorch.h stands in for its headers.
local tokens = require "vernier.kernel.runners.simulator.tokens"

local MARKER = "vns_pytorch_follows"
local NAMESPACES = { torch = true, at = true, c10 = true, py = true, pybind11 = true }

---@param list vernier.CppToken[]
---@param first integer
---@param last integer
---@return boolean
local function uses_pytorch(list, first, last)
  for at = first, last do
    local text = list[at].text
    if text == "Tensor" or NAMESPACES[text] and tokens.are(list, at + 1, ":", ":")
      and not tokens.are(list, at + 3, "cuda", ":", ":", "getCurrentCUDAStream") then
      return true
    end
  end
  return false
end

---A declaration outside any function or class ends at a semicolon or with a body. The head of a namespace counts as
---one, and so does its closing brace.
---@param list vernier.CppToken[]
---@param first integer
---@return integer last
---@return string? name of the function that it defines
local function end_of_declaration(list, first)
  local at, name = first, nil
  while at < #list and not list[at].text:find "^[;}]$" do
    local text, last = list[at].text, tokens.closing(list, at)
    if text == "{" then
      if tokens.opens_namespace(list, at) then return at end
      if name then return last, name end
    elseif text == "(" and not list[at - 1].text:find "^__" then
      name = name or list[at - 1].text
    end
    at = last + 1
  end
  return at
end

---@param list vernier.CppToken[]
---@param left_out table<string, boolean> gains the names of the functions
return function(list, left_out)
  local first = 1
  while first < #list and list[first].text ~= MARKER do first = first + 1 end
  while first < #list do
    local last, name = end_of_declaration(list, first)
    if uses_pytorch(list, first, last) and list[last].text ~= "{" then
      tokens.cut(list, first, last)
      if name and name ~= "void" then left_out[name] = true end
    end
    first = last + 1
  end
end
