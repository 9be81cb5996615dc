---@meta
-- What the C module offers vernier.kernel. None of it is for users.

---@class vernier.WorkerProcess
---@field exchange fun(self, request: string, seconds: number): string?, string, integer?
---@field printed fun(self): string
---@field stop fun(self)

---@class vernier.Core
---@field start_worker fun(is_quiet: boolean, program: string, ...: string): vernier.WorkerProcess
---@field module_path fun(): string
