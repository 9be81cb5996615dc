---@meta vernier.system
-- What the test bench needs from the operating system. vernier.support.process describes it. None of it is for users.

---@class vernier.System
---@field spawn fun(words: string[], variables: string[], keeps_output?: boolean): vernier.Process?, string?
---@field fork fun(main: fun(parent: vernier.Process), keeps_output?: boolean): vernier.Process?, string?
---@field parent fun(): vernier.Process
---@field wait fun(children: vernier.Process[])
---@field pack fun(value: any): string
---@field unpack fun(bytes: string, position: integer): any, integer?
---@field catch_signals fun()
---@field interrupted fun(): integer?
---@field temporary_root fun(): string?, string?
---@field terminal_size fun(file: file*): integer?, integer?
---@field module_path fun(): string
local system = {}

return system
