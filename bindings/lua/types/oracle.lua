---@meta vernier.oracle
-- What the C module over MPFR offers vernier.accuracy. None of it is for users.

---@class vernier.AccuracyPoint
---@field input number[] one number for each operand
---@field got number
---@field ulps number 0 unless both the result and the rounded true value are finite

---@class vernier.AccuracyExample: vernier.AccuracyPoint
---@field rounded number the true value, rounded once to the dtype
---@field truth string its digits, to five places beyond the dtype's

---@class vernier.AccuracyFailure
---@field kind "limit"|"nan"|"infinity"|"zero_sign"
---@field count integer
---@field example vernier.AccuracyExample the one with the smallest input

---@class vernier.AccuracyColumn
---@field worst? vernier.AccuracyPoint
---@field has_wrong_class boolean a NaN, an infinity or the sign of a zero is wrong in it

---@class vernier.AccuracyTally
---@field inputs integer
---@field rounded integer how many results were correctly rounded
---@field settled integer how many times MPFR was asked
---@field worst? vernier.AccuracyExample none if no result was finite where it should be
---@field failures vernier.AccuracyFailure[]
---@field columns vernier.AccuracyColumn[]

---@class vernier.Survey
---@field add fun(self, got: string, x: string, y?: string) judges the elements in these bytes
---@field tally fun(self): vernier.AccuracyTally

---@class vernier.Oracle
---@field functions {name: string, arity: integer, has_screen: boolean}[] the ops whose true values it knows
---@field COLUMNS integer
---@field mpfr string its version
local oracle = {}

---The true value, rounded once to the dtype.
---@param op string
---@param dtype string
---@param x number
---@param y? number
---@return number
function oracle.rounded(op, dtype, x, y) end

---The bytes of `count` magnitudes from `first` on, each with either sign, whose ordinals are from `low` to `high`.
---@param dtype string
---@param first integer
---@param count integer
---@param low integer
---@param high integer
---@return string
function oracle.enumerate(dtype, first, count, low, high) end

---For each exponent, the value that is nearest to a multiple of pi/2.
---@param dtype string
---@return number[]
function oracle.hard_angles(dtype) end

---@param op string
---@param dtype string
---@param limit number in ULP
---@param is_absolute boolean below 1 the unit is the ULP of 1
---@param is_screened boolean only in float32, for an op that has a screen
---@param edges number[] the first operands at which one column ends and the next begins, ascending
---@return vernier.Survey
function oracle.survey(op, dtype, limit, is_absolute, is_screened, edges) end

return oracle
