---@meta _
-- Tensor files.

---@class vernier.LoadOptions
---@field device? string where the tensors go
---@field metadata? boolean return the file's metadata too
---@field dtype? vernier.Dtype of raw bytes
---@field shape? integer[] of raw bytes

---@class vernier
local vn = {}

---Reads a tensor from `.npy`, or a table of tensors by name from `.npz`, `.safetensors`, the `.index.json` of its
---shards, or `.gguf`. Any other file is raw bytes, and needs `dtype` and `shape`.
---With a name it reads only that tensor. With `metadata = true` it also returns the file's metadata.
---```lua
---vn.save("golden.npz", {x = vn.arange(3)})
---vn.load("golden.npz").x --> tensor({0, 1, 2}, "int64")
---```
---@param path string
---@param name? string
---@param options? vernier.LoadOptions
---@return any tensors
---@return table<string, string> metadata
---@overload fun(path: string, options: vernier.LoadOptions): any, table<string, string>
function vn.load(path, name, options) end

---Writes a tensor to `.npy`, or a table of tensors by name to `.npz` or `.safetensors`.
---The old file stays whole until the new one is. `compress` is for `.npz`, and `metadata` for `.safetensors`.
---```lua
---vn.save("golden.npz", {x = vn.arange(3)}, {compress = true})
---```
---@param path string
---@param value vernier.TensorLike|table<string, vernier.TensorLike>
---@param options? {compress?: boolean, metadata?: table<string, string>}
function vn.save(path, value, options) end

-- What the C module offers `vernier compare` and `vernier ls`. None of it is for users.

---@class vernier.File

---@class vernier.Core
---@field open_file fun(path: string, options: vernier.LoadOptions?): vernier.File, string[]?
---@field check_stored fun(file: vernier.File, name: string?): vernier.Dtype, integer[]
---@field stored_encoding fun(file: vernier.File, name: string?): string?, integer[]
---@field is_raw fun(path: string): boolean
---@field matches_glob fun(glob: string, name: string): boolean
---@field read_stored fun(file: vernier.File, name: string?): vernier.Tensor
