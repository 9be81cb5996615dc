-- A short tour: tensors, the reference, a failed comparison and a gradient.
--   scripts/vernier run scripts/examples/tour.lua
local vn = require "vernier"

local x = vn.random(1):normal({ 6, 10 }, { dtype = "complex64" })

print "The fast transform against the reference:"
print(vn.compare(vn.reference(vn.fft2d, x), vn.fft2d(x)))

print "\nAn inverse that forgets to divide:"
print(vn.compare(x, vn.fft2d(vn.fft2d(x):conj()):conj()))

print "\nThe gradient of the sum of cubes:"
print(vn.grad(function(v) return (v ^ 3):sum() end) { 1.0, 2.0, 3.0 })
