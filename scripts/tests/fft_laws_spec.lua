-- Laws of the transforms that need no reference, so they reach sides where a reference would be slow.
local suite = require "suite"
local vn = require "vernier"

local PARTS = { complex64 = "float32", complex128 = "float64" }

---Each shape is transformed along the axes that follow it. Between them they hold every small factor, primes on
---either side of where a fast transform changes its method, and lines that are few, many, along and across.
local CASES = {
  { { 1 }, 1 }, { { 2 }, 1 }, { { 9, 3 }, 2 }, { { 97 }, 1 }, { { 1000 }, 1 }, { { 8209 }, 1 }, { { 3, 1155 }, 2 },
  { { 11, 1024 }, 2 }, { { 9, 2310 }, 2 }, { { 13, 59 * 4 }, 2 }, { { 1021, 5 }, 1 }, { { 243, 37 }, 1 },
  { { 2, 134, 3 }, 2 }, { { 100, 250 }, 1, 2 }, { { 61, 67 }, 2, 1 }, { { 6, 35, 16 }, 3, 1, 2 },
  { { 1 << 16 }, 1 }, { { 2, 67 * 1030 }, 2 },
}
local LARGE_CASES = { { { 1 << 19 }, 1 }, { { 65539 }, 1 }, { { 177147 }, 1 }, { { 259, 512 }, 1, 2 } }

local function wide(x)
  return x:astype "complex128"
end

local function energy(x)
  return wide(x):abs():square():sum():item()
end

---The relative L2 error that one transform of so many points may have, in eps. A sound one has about
---0.2 sqrt(log2 n), and twice that where a prime makes it a convolution.
local function allowance(points)
  return 1 + 0.75 * math.sqrt(math.log(points, 2))
end

---@param transforms integer how many the law takes
local function assert_near(expected, actual, dtype, points, transforms, law)
  assert.shape_equal(expected, actual)
  local found = math.sqrt(energy(wide(actual) - expected) / energy(expected)) / vn.finfo(dtype).eps
  local allowed = math.sqrt(transforms) * allowance(points)
  assert(found <= allowed, ("%s: a relative L2 error of %.3g eps, where %.3g are allowed"):format(law, found, allowed))
end

---exp(-2 pi i k shift / n) for the first `count` k, laid along an axis. Angles stay within half a turn.
local function ramp(n, shift, count, axis, rank, device)
  local angles = ((vn.arange(count) * shift + n // 2) % n - n // 2) / n * (-2 * math.pi)
  local shape = vn.ones({ rank }, "int64"):totable()
  shape[axis] = count
  return vn.complex(vn.cos(angles), vn.sin(angles)):reshape(shape):to(device)
end

local function check_laws(case, dtype, is_real, device)
  local shape, axes = case[1], { table.unpack(case, 2) }
  local signal_dtype, last = is_real and PARTS[dtype] or dtype, axes[#axes]
  local rng, points, lengths, shifts = vn.random(#shape + shape[1]), 1, {}, {}
  local phases, impulse = vn.tensor(1, "complex128", device), vn.ones(shape, "bool", device)
  for i, axis in ipairs(axes) do
    local n = shape[axis]
    points, lengths[i], shifts[i] = points * n, n, (3 * n // 7 + 1) % n
    phases = phases * ramp(n, shifts[i], is_real and axis == last and n // 2 + 1 or n, axis, #shape, device)
    local along = vn.ones({ #shape }, "int64"):totable()
    along[axis] = n
    impulse = impulse & vn.arange(n):eq(shifts[i]):reshape(along):to(device)
  end
  local function transformed(f, x)
    local before = x:tobytes()
    local result = f(x, lengths, axes)
    assert(x:tobytes() == before, "the input has changed")
    return result
  end
  local forward, inverse = is_real and vn.fft.rfftn or vn.fft.fftn, is_real and vn.fft.irfftn or vn.fft.ifftn
  local function draw() -- multiples of 2^-10, so that x - 2y is exact
    local parts = rng:integers({ 2, table.unpack(shape) }, { low = -4000, high = 4000 }) * 2 + 1
    return (is_real and parts[1] / 1024 or vn.complex(parts[1] / 1024, parts[2] / 1024)):astype(signal_dtype):to(device)
  end
  local x, y = draw(), draw()
  local spectrum = transformed(forward, x)
  assert.equal(dtype, spectrum.dtype)
  local wave = phases:broadcast_to(spectrum.shape)
  impulse = impulse:astype(signal_dtype)
  assert_near(wave, transformed(forward, impulse), dtype, points, 1, "impulse")
  assert_near(impulse, transformed(inverse, wave:astype(dtype)), dtype, points, 1, "plane wave")
  assert_near(wide(spectrum) - 2 * wide(transformed(forward, y)), transformed(forward, x - 2 * y), dtype, points, 2,
    "linearity")
  assert_near(spectrum * phases, transformed(forward, x:roll(shifts, axes)), dtype, points, 2, "shift")
  assert_near(x, transformed(inverse, spectrum), dtype, points, 2, "round trip")
  local scaled = forward(x, lengths, axes, { norm = "ortho" })
  assert_near(wide(spectrum) / math.sqrt(points), scaled, dtype, points, 1, "scale")
  local mirrored = is_real and energy(spectrum:slice(last, 1, (shape[last] + 1) // 2))
    - energy(spectrum:slice(last, 1, 1)) or 0
  assert_near(vn.tensor(points * energy(x)), vn.tensor(energy(spectrum) + mirrored), dtype, points, 2, "Parseval")
end

suite.on_each_device("the laws of the Fourier transform", function(device)
  it("turn an impulse into a plane wave at every length up to 330, in a batch of lines", function()
    for n = 1, 330 do
      local dtype, shift = suite.COMPLEX[n // 2 % 2 + 1], n - 1
      local waves = vn.stack { ramp(n, 0, n, 1, 1, device), ramp(n, shift, n, 1, 1, device) }:tile { 4, 1 }
      local impulses = vn.arange(n):eq { { 0 }, { shift } }:tile { 4, 1 }:astype(dtype):to(device)
      assert_near(waves, vn.fft.fft(impulses), dtype, n, 1, "length " .. n)
    end
  end)

  it("leave out of a real signal the imaginary parts of the first and the middle frequency, at any length", function()
    for _, dtype in ipairs(suite.COMPLEX) do
      for _, shape in ipairs { { 1, 9 }, { 9, 513 }, { 2, (1 << 15) + 1 } } do
        local spectrum = vn.random(6):normal(shape, { dtype = dtype }):to(device)
        local ends, signal = spectrum:slice(2, 1, -1, shape[2] - 1), vn.fft.irfft(spectrum)
        ends:assign(ends:real())
        assert_near(vn.fft.irfft(spectrum), signal, dtype, shape[2], 1, "length " .. shape[2])
      end
    end
  end)

  for _, dtype in ipairs(suite.COMPLEX) do
    for _, is_real in ipairs { false, true } do
      for _, list in ipairs { CASES, LARGE_CASES } do
        for _, case in ipairs(list) do
          it(("hold for %s [%s] along %s%s"):format(is_real and PARTS[dtype] or dtype, table.concat(case[1], ", "),
            table.concat(case, " and ", 2), list == LARGE_CASES and " #large" or ""), function()
            check_laws(case, dtype, is_real, device)
          end)
        end
      end
    end
  end
end)
