-- GPT-2's forward pass, from the model.safetensors of a model such as distilbert/distilgpt2.
--   vernier run gpt2.lua model.safetensors DUMP.safetensors TOKEN...
-- Tokens are the tokenizer's numbers, from 0. It prints the likeliest next token, and dumps each block's output and the
-- logits, for `vernier compare`.
local vn = require "vernier"
local nn = vn.nn

local HEAD_WIDTH = 64 -- the same in every size of GPT-2

assert(#arg >= 3, "usage: vernier run gpt2.lua model.safetensors DUMP.safetensors TOKEN...")
local weights = {} ---@type table<string, vernier.Tensor>
for name, tensor in pairs(vn.load(arg[1])) do
  weights[name:gsub("^transformer%.", "")] = tensor
end

---@param x vernier.Tensor
---@param name string
---@return vernier.Tensor
local function affine(x, name) return x:matmul(weights[name .. ".weight"]) + weights[name .. ".bias"] end

---@param x vernier.Tensor
---@param name string
---@return vernier.Tensor
local function norm(x, name)
  return nn.layer_norm(x, { x.shape[2] }, weights[name .. ".weight"], weights[name .. ".bias"])
end

---@param x vernier.Tensor of shape [tokens, width]
---@param name string
---@return vernier.Tensor
local function attend(x, name)
  local qkv = affine(x, name .. ".c_attn"):reshape { x.shape[1], 3, -1, HEAD_WIDTH }:permute_dims { 2, 3, 1, 4 }
  local heads = nn.scaled_dot_product_attention(qkv[1], qkv[2], qkv[3], { is_causal = true })
  return affine(heads:permute_dims { 2, 1, 3 }:reshape(x.shape), name .. ".c_proj")
end

local tokens, dump = {}, {}
for i = 3, #arg do
  tokens[i - 2] = assert(math.tointeger(arg[i]), "a token is a whole number") + 1
end

local x = weights["wte.weight"]:take(tokens, 1) + weights["wpe.weight"]:slice(1, 1, #tokens)
for block = 0, math.maxinteger do
  local name = "h." .. block
  if not weights[name .. ".ln_1.weight"] then break end
  x = x + attend(norm(x, name .. ".ln_1"), name .. ".attn")
  local hidden = nn.gelu(affine(norm(x, name .. ".ln_2"), name .. ".mlp.c_fc"), { approximate = "tanh" })
  x = x + affine(hidden, name .. ".mlp.c_proj")
  dump[name] = x
end
dump.logits = nn.linear(norm(x, "ln_f"), weights["wte.weight"])

vn.save(arg[2], dump)
print(dump.logits[#tokens]:argmax():item() - 1)
