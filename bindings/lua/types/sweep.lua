---@meta
-- What the C module offers generators of test cases. None of it is for users.

---@class vernier.Core
---@field pattern fun(kind: integer, seed: integer, dtype: vernier.Dtype, low: number, high: number, nan: boolean?, whole: boolean?, shape: integer[], start: integer?, strides: integer[]?, live: integer[]?, fill: any): vernier.Tensor
