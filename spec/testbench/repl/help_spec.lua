local support = require "support"
local topics = require "vernier.repl.topics"
local vn = require "vernier"

local function public_names()
  local names = {}
  local function add(prefix, holder)
    for key, value in pairs(holder) do
      if type(value) == "function" and not key:find "^__" then names[#names + 1] = prefix .. key end
      if type(value) == "table" and prefix == "vn." then add(prefix .. key .. ".", value) end
    end
  end
  add("vn.", vn)
  add("x:", select(2, debug.getupvalue(getmetatable(vn.ones {}).__index, 3)))
  add("rng:", getmetatable(vn.random(1)).__index)
  local function generate(g) add("g:", getmetatable(g).__index) end
  vn.sweep { cases = 1, seed = 1, generate = generate, check = function() end }
  local source = require("pl.utils").readfile(debug.getinfo(require("vernier.busted").guard, "S").source:sub(2))
  for name in source:gmatch '\nregister%("([%w_]+)"' do
    names[#names + 1] = "assert." .. name
  end
  return names
end

---An example puts a comma between several results, and the prompt a tab.
local function squeezed(text)
  return (text:gsub("%s", ""):gsub("%),tensor", ")tensor"))
end

describe("help", function()
  it("cannot take one class for another of the same name", function()
    local seen, is_in_parts = {}, { Core = true, Tensor = true }
    for _, folder in ipairs { "/bindings/lua", "/testbench" } do
      for _, file in ipairs(require("pl.dir").getallfiles(support.ROOT .. folder, "*.lua")) do
        for name in require("pl.utils").readfile(file):gmatch "\n%-%-%-@class vernier%.([%w.]+)" do
          assert.is_true(is_in_parts[name] or not seen[name], name .. " is declared again in " .. file)
          seen[name] = true
        end
      end
    end
    assert.is_true(seen.Comparison)
  end)

  it("has a description and an example for every public function, and for nothing else", function()
    local listed = {}
    for _, name in ipairs(public_names()) do
      local topic = assert(topics.all()[name], name .. " has no definition in bindings/lua/types")
      assert(topic.text ~= "" and topic.example, name .. " needs a description and an example")
      listed[name] = true
    end
    for name in pairs(topics.all()) do
      assert(listed[name], name .. " is defined, but does not exist")
    end
  end)

  it("has examples that run at the prompt, and give what they say", function()
    local lines, claims = {}, {}
    for name, topic in pairs(topics.all()) do
      if name == topic.name and topic.example then
        local code = name:find "^g:" and ("assert.passes(vn.sweep { cases = 20, seed = 1, check = function() end, "
          .. "generate = function(g) return %s end })"):format(topic.example) or topic.example
        lines[#lines + 1], claims[name] = ("print '@%s'\n%s"):format(name, code), code:match "%-%-> (.*)$"
      end
    end
    local folder <close> = support.folder()
    local run = support.vernier({}, { stdin = table.concat(lines, "\n"), cwd = folder.path })
    assert.same({ 0, "" }, { run.status, run.stderr })
    for name, claim in pairs(claims) do
      local printed = run.stdout:match("@" .. name:gsub("%p", "%%%0") .. "\n([^@]*)")
      assert.equal(squeezed(claim), squeezed(printed), name)
    end
  end)

  it("takes a function, a method, a name or a value", function()
    local cases = {
      { "help(vn.roll)", "^vn.roll%(x, shift, axis%?%)\nx:roll%(shift, axis%?%)\n.*Example:\n  vn.roll%(" },
      { "help 'roll'", "^vn.roll%(" }, { "help(vn.ones {}.roll)", "^vn.roll%(" }, { "help 'x:lt'", "^vn.less%(" },
      { "help(vn.ones {}.item)", "^x:item%(" }, { "help 'rfft'", "^vn.fft.rfft%(" },
      { "help(vn.sweep)", "cases%? +integer %- 1000 by default" }, { "help(assert.passes)", "^assert.passes%(" },
      { "help(vn.random(1).normal)", "^rng:normal%(" }, { "help(vn.random(1))", "uniform" },
      { "help()", "Ctrl%-D.*%sroll%s.*%sgradcheck%s" }, { "help", "Ctrl%-D" }, { "help(vn.fft)", "^Fourier +fft.fft" },
      { "help(vn.ones {})", "strides.*%sroll%s.*%stotable" }, { "help 'rol'", "no help.*vn.roll" },
      { "help(function(a, ...) end)", "^function%(a, %.%.%.%)" }, { "help(3)", "no help for 3" },
      { "select(2, pcall(help, vn.nonesuch))", "no such function" },
    }
    local lines = {}
    for i, case in ipairs(cases) do
      lines[i] = case[1] .. "\nprint '@'\n"
    end
    local run = support.vernier({}, { stdin = table.concat(lines) })
    assert.equal("", run.stderr)
    local outputs = run.stdout:gmatch "(.-)@\n"
    for _, case in ipairs(cases) do
      assert.matches(case[2], outputs())
    end
  end)
end)
