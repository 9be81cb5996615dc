---@meta
-- What the C module offers vernier.sweep and vernier.report. None of it is for users.

---@class vernier.Core
---@field pattern fun(kind: integer, seed: integer, dtype: vernier.Dtype, low: number, high: number, nan: boolean?, whole: boolean?, shape: integer[], start: integer?, strides: integer[]?, live: integer[]?, fill: any): vernier.Tensor
---@field die_with_parent fun()
---@field watched table?
