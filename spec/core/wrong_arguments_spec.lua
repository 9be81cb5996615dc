-- Starts from a good call of each public function, and makes one argument wrong at a time: an error each time.
local support = require "support"
local vn = require "vernier"

local freed = vn.ones { 2 }
freed:free()
local NEVER_RIGHT = { ["a file"] = io.stdout, ["a coroutine"] = coroutine.create(print), ["a freed tensor"] = freed }

local function find(name)
  local family, own = name:match "^(%w+)%.(.+)$"
  return family and vn[family] or vn, own or name
end

---The arguments that the op's example passes to it, as a function or as a method.
local function example_arguments(op)
  local holder, name = find(op.name)
  local real, seen = holder[name], nil
  holder[name] = function(...)
    seen = table.pack(...)
    return real(...)
  end
  local metatable = debug.getmetatable(freed)
  local index = metatable.__index
  metatable.__index = function(x, key) return key == op.name and holder[name] or index(x, key) end
  local ok, problem = pcall(assert(load("return " .. op.example, op.name, "t", { vn = vn, math = math })))
  holder[name], metatable.__index = real, index
  assert(ok, problem)
  return seen
end

local function is_tensor_like(value)
  return vn.is_tensor(value) or type(value) == "table" or type(value) == "number" or type(value) == "boolean"
end

---@param required integer how many of the arguments cannot be nil
local function check_each_wrong(f, good, required)
  f(table.unpack(good, 1, good.n))
  local function refuses(position, what, value)
    local given = table.move(good, 1, good.n, 1, {})
    given[position] = value
    local ok, problem = pcall(f, table.unpack(given, 1, good.n))
    assert(not ok, ("argument %d was %s, and nothing was raised"):format(position, what))
    assert.matches("^[^\n]-:%d+: [%w_.]+: %a+ error: %S", problem)
  end
  for position = 1, good.n do
    for what, value in pairs(NEVER_RIGHT) do
      refuses(position, what, value)
      refuses(position, "a list of " .. what, { value })
    end
    if type(good[position]) ~= "function" then refuses(position, "a function", function() end) end
    if is_tensor_like(good[position]) then refuses(position, "text", "2") end
    if position <= required then refuses(position, "nil", nil) end
  end
end

describe("a wrong argument is an error for the op", function()
  for _, op in ipairs(vn.ops()) do
    it(op.name, function()
      local holder, name = find(op.name)
      local required = 0
      for position, parameter in ipairs(op.parameters) do
        if parameter.optional or parameter.named then break end
        required = position
      end
      check_each_wrong(holder[name], assert(example_arguments(op), "its example does not call it"), required)
    end)
  end
end)

describe("a wrong argument is an error for", function()
  local x, rng, folder = vn.ones { 2 }, vn.random(1), support.folder()
  teardown(function() folder:remove() end)
  local file, signature = folder.path .. "/x.npy", "void one(float y[1])"
  local definition = { code = "void one(float *y) { *y = 1; }", signature = signature }
  local kernel = vn.kernel(definition)
  vn.save(file, x)
  local function total(t) return t:sum() end
  local function one() return vn.ones({ 1 }, "float32") end

  -- For each: how many arguments are required, then a good call's.
  local CALLS = {
    tensor = { 1, { 1 }, "int8", "cpu" },
    frombytes = { 3, "a", "int8", { 1 }, "cpu" },
    placeholder = { 1, "int8", { 1 } },
    result_type = { 2, x, "int8" },
    finfo = { 1, "float32" },
    iinfo = { 1, "int8" },
    random = { 1, 7 },
    tolerance = { 0, "numpy", "float32" },
    compare = { 2, x, x, { rtol = 0 } },
    isclose = { 2, x, x, { rtol = 0 } },
    allclose = { 2, x, x, { rtol = 0 } },
    array_equal = { 2, x, x },
    reference = { 2, vn.sum, x },
    estimate = { 2, vn.sum, x },
    grad = { 1, total },
    vjp = { 2, vn.sum, x },
    custom_vjp = { 2, total, total },
    compute_gradient = { 2, vn.sum, { x }, { delta = 1e-3 } },
    gradcheck = { 2, vn.sum, { x }, {} },
    sweep = { 1, { cases = 1, quiet = true, generate = function() end, check = function() return true end } },
    kernel = { 1, definition },
    check = { 1, { kernel = kernel, reference = one, cases = 1 } },
    load = { 1, file, {} },
    save = { 2, file, x, {} },
    show = { 1, x, { svg = folder.path .. "/x.svg" } },
    can_cast = { 2, "int8", "int16" },
    isdtype = { 2, "int8", "integral" },
    describe = { 1, x },
    set_printoptions = { 0, {} },
    ["x:at"] = { 2, x, 1 },
    ["x:put"] = { 3, x, 1, 1 },
    set_threads = { 1, vn.set_threads(1) },
    ["x:item"] = { 2, x, 1 },
    ["x:totable"] = { 1, x },
    ["x:tobytes"] = { 1, x },
    ["x:assign"] = { 2, x, 1 },
    ["rng:uniform"] = { 2, rng, { 1 }, { low = 0 } },
    ["rng:normal"] = { 2, rng, { 1 }, { std = 1 } },
    ["rng:integers"] = { 2, rng, { 1 }, { low = 0, high = 1 } },
    ["rng:permutation"] = { 2, rng, 3 },
  }
  vn.set_threads(CALLS.set_threads[2])
  local TAKE_NOTHING = { "clock", "devices", "is_built_with_cuda", "memory", "ops", "synchronize" }

  for name, call in pairs(CALLS) do
    it(name, function()
      local owner, method = name:match "^(%w+):(.+)$"
      local f = owner and ({ x = x, rng = rng })[owner][method] or vn[name]
      check_each_wrong(f, table.pack(table.unpack(call, 2)), call[1])
    end)
  end

  it("a function that takes none", function()
    for _, name in ipairs(TAKE_NOTHING) do
      support.raises("type", "too many arguments", vn[name], 1)
    end
  end)

  it("every public function", function()
    local covered = { is_tensor = true } -- which answers for anything
    for _, name in ipairs(TAKE_NOTHING) do
      covered[name] = true
    end
    for _, op in ipairs(vn.ops()) do
      covered[op.name] = true
    end
    for name, value in pairs(vn) do
      assert(type(value) ~= "function" or covered[name] or CALLS[name], name .. " needs a good call in this file")
    end
  end)
end)
