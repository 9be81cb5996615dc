---@meta vernier.core
-- What the C module offers the Lua modules. None of it is for users.

---@class vernier.Tape
---@field watch fun(self, x: vernier.Tensor): vernier.Tensor
---@field close fun(self)
---@field pullback fun(self, output: vernier.Tensor, upstream: vernier.TensorLike): vernier.Tensor[]
---@field release fun(self)

---@class vernier.Core
---@field public public vernier
---@field dtypes vernier.DtypeInfo[]
---@field open_traces vernier.Trace[]
---@field raise fun(kind: string, details: string)
---@field try fun(f: function, ...): boolean, ...
---@field methods table<string, function> those of a tensor
---@field hooks table<string, function> Lua functions that the glue calls
---@field watch_state vernier.WatchState
---@field print_options vernier.PrintOptions
---@field error_kind fun(problem: any): string?
---@field user_line fun(): string?
---@field is_library fun(source: string): boolean
---@field is_running_call fun(): boolean
---@field guard_assert fun(assert: any): any
---@field check_held fun(x: vernier.Tensor)
---@field claim fun(holder: userdata, target: vernier.Tensor): boolean
---@field set_format fun(digits: integer, threshold: number, edge_items: integer, line_width: integer)
---@field describe fun(value: any): string
---@field use_c_locale fun(is_on: boolean)
---@field set_library fun(source_prefix: string)
---@field format fun(value: vernier.Scalar, dtype: vernier.Dtype): string
---@field is_placeholder fun(value: any): boolean
---@field is_traced fun(value: any): boolean
---@field share fun(x: vernier.Tensor): vernier.Tensor
---@field open_tape fun(): vernier.Tape
---@field custom_gradient fun(backward: function, output: vernier.Tensor, inputs: vernier.Tensor[]): vernier.Tensor
---@field compare fun(expected: any, actual: any, limits: vernier.Tolerance, each?: boolean, weighs?: boolean): table, vernier.ComparisonDetails, vernier.Tensor
---@field on_reference fun(f: function, ...): ...
---@field adapt fun(x: vernier.Tensor): vernier.Tensor
---@field bound fun(x: vernier.Tensor): vernier.Tensor
---@field terms fun(x: vernier.Tensor): vernier.Tensor
---@field strays fun(wide: vernier.Tensor, actual: vernier.Tensor): vernier.Tensor?
---@field has_jumps fun(wide: vernier.Tensor): boolean
---@field is_on_reference fun(): boolean
---@field with_model fun(changes: vernier.ErrorModel, f: function, ...): ...
---@field arithmetic_bits table<string, integer>
---@field excuse_bits table<string, integer>
---@field reference_work fun(): integer
---@field allow_ulps fun(ulps: number): number
---@field runtime fun(): {isa: string, isas: string[], blas: string, blas_kernels: string, fftw: string, lua: string, threads: integer}
local core = {}

---Gives a Lua function a name for its errors, and a limit on its arguments.
---@generic F: function
---@param name string
---@param f F
---@param most? integer
---@return F
function core.entry(name, f, most) end

---Gives the free memory that GPUs keep for reuse back to the driver.
function core.trim_devices() end

return core
