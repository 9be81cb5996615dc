-- What the specs of files share: the fixtures, their values, and files built byte by byte.
local assert = require "luassert"
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local samples = {}

samples.FOLDER = path.abspath(path.dirname(debug.getinfo(1, "S").source:sub(2)))

function samples.fixture(name)
  return samples.FOLDER .. "/fixtures/" .. name
end

function samples.bytes(name)
  return (assert(utils.readfile(samples.fixture(name), true)))
end

---make_fixtures.py makes the same.
function samples.sample(dtype)
  local values = vn.tensor { { 0, 1, 2 }, { 3, 100, 5 } }
  if dtype == "bool" or dtype:find "^uint" then return values:astype(dtype) end
  if dtype:find "^int" then return (-values):astype(dtype) end
  if dtype:find "^complex" then return vn.complex(values / 4, (-values):astype "float64"):astype(dtype) end
  return (values / 4):astype(dtype)
end

samples.LACKS = { npy = "bfloat16", npz = "bfloat16", safetensors = "complex128" }

---A sample of each dtype that the format has, by its name.
function samples.all(format)
  local all = {}
  for _, dtype in ipairs(support.DTYPES) do
    if dtype ~= samples.LACKS[format] then all[dtype] = samples.sample(dtype) end
  end
  return all
end

local function facts(value)
  if vn.is_tensor(value) then return { value.dtype, value.shape, value:tobytes() } end
  local all = {}
  for name, x in pairs(value) do
    all[name] = facts(x)
  end
  return all
end

---Bit for bit, for two tensors or two tables of them.
function samples.assert_same(expected, actual)
  assert.same(facts(expected), facts(actual))
end

function samples.npy(header, data)
  return "\x93NUMPY\1\0" .. ("<s2"):pack(header) .. (data or "")
end

function samples.npy_of(descr, shape, data)
  return samples.npy(("{'descr': '%s', 'fortran_order': False, 'shape': %s}\n"):format(descr, shape), data)
end

function samples.safetensors(header, data)
  return ("<s8"):pack(header) .. (data or "")
end

local function crc32(bytes)
  local crc = 0xFFFFFFFF
  for i = 1, #bytes do
    crc = crc ~ bytes:byte(i)
    for _ = 1, 8 do
      crc = crc >> 1 ~ 0xEDB88320 * (crc & 1)
    end
  end
  return crc ~ 0xFFFFFFFF
end

---Each member is {name, bytes}, and may claim a `method`, `flags`, `size` or `packed_size` of its own.
---Method 8 wraps the bytes in one stored block of deflate.
function samples.zip(members)
  local body, directory = "", ""
  for _, member in ipairs(members) do
    local name, bytes = member[1], member[2]
    local packed = member.method == 8 and ("<BI2I2"):pack(1, #bytes, ~#bytes & 0xFFFF) .. bytes or bytes
    local fields = ("<I2I2I2I4I4I4I4I2I2"):pack(20, member.flags or 0, member.method or 0, 0, crc32(bytes),
      member.packed_size or #packed, member.size or #bytes, #name, 0)
    directory = directory .. "PK\1\2\20\3" .. fields .. ("<I2I2I2I4I4"):pack(0, 0, 0, 0, #body) .. name
    body = body .. "PK\3\4" .. fields .. name .. packed
  end
  return body .. directory .. "PK\5\6" .. ("<I4I2I2I4I4I2"):pack(0, #members, #members, #directory, #body, 0)
end

return samples
