local characters = require "vernier.show.characters"
local figures = require "vernier.show.figure"
local support = require "support"
local svg = require "vernier.support.svg"
local vn = require "vernier"

local function drawn(value, width, height)
  return characters(figures.of(value), { width = width or 40, height = height or 8, has_color = false })
end

---The rows of the picture, without their labels.
local function rows_of(text)
  local rows = {}
  for row in text:gsub("┤", "│"):gmatch "│([^\n]*)" do
    rows[#rows + 1] = row
  end
  return rows
end

local function as_svg(value, options)
  local folder <close> = support.folder()
  options = options or {}
  options.svg = folder.path .. "/é x.svg"
  vn.show(value, options)
  return folder:read "é x.svg"
end

describe("vn.show of a tensor", function()
  it("draws a vector as a line", function()
    assert.same({ " ⢠⠞⢦⡀", "⡴⠋  ⠙⢦" }, rows_of(drawn({ 0, 1, 0 }, 9, 2)))
    assert.matches("^int64 %[3%]\n1 ┤.*\n0 ┤.*\n   1    3\n$", drawn({ 0, 1, 0 }, 9, 2))
  end)

  it("draws a matrix as a heat map, and lays higher ranks down the side", function()
    local x = vn.arange(9):reshape { 3, 3 }
    assert.same({ "..::--", "==++**", "##%%@@" }, rows_of(drawn(x, 10)))
    assert.same(rows_of(drawn(x)), rows_of(drawn(x:reshape { 1, 3, 1, 3 })))
    assert.matches("down: axes 1, 2, flattened; across: axis 3", drawn(vn.ones { 2, 2, 2 }, 80))
  end)

  it("keeps a lone spike, dip or NaN in sight, wherever it lies", function()
    for _, place in ipairs { { 1, 1 }, { 150, 260 }, { 301, 503 } } do
      for value, mark in pairs { [1000] = "@", [-1000] = ".", [math.huge] = "^", [-math.huge] = "v", nan = "N" } do
        local x = vn.random(1):uniform { 301, 503 }
        x[place[1]][place[2]] = value == "nan" and 0 / 0 or value
        local rows = rows_of(drawn(x))
        assert.equal(1, select(2, table.concat(rows):gsub(mark:gsub("%p", "%%%0"), "")))
        assert.equal(math.ceil(place[2] * 35 / 503), rows[math.ceil(place[1] * 8 / 301)]:find(mark, 1, true))
      end
    end
    local x = vn.zeros({ 1000003 }, "float32")
    x[1000003] = 7
    assert.matches("\n7 ┤ +⢸\n", drawn(x))
  end)

  it("takes every dtype and layout, and awkward values, within any width", function()
    local big = 1.7976931348623157e308
    local values = {
      3, { 2, 2 }, { { 2, 2 }, { 2, 2 } }, {}, vn.ones { 3, 0 }, { 0 / 0 }, vn.full({ 2, 2 }, 0 / 0), { -big, big },
      { { -big, big }, { 0, 1 / 0 } }, { 0, 5e-324 }, { { 0, 5e-324 }, { 0, 0 } }, { 1, 1 + 2 ^ -52 }, { big, big },
      { 1 / 0, 1, -1 / 0 }, vn.ones { 1 }:broadcast_to { 70, 90 }, vn.arange(600):reshape { 300, 2 }:flip(),
    }
    for _, dtype in ipairs(support.DTYPES) do
      values[#values + 1], values[#values + 2] = support.data({ 5 }, dtype), support.data({ 3, 4 }, dtype)
    end
    for _, value in ipairs(values) do
      for line in drawn(value, 30):gmatch "[^\n]+" do
        assert(utf8.len(line) <= 30, line)
      end
      assert.is_string(drawn(value, 10, 1))
      assert.not_matches('[ "MLhv-]%-?[ni][an][nf][ "MLhvz]', as_svg(value, { width = 300, height = 120 }))
    end
  end)

  it("labels ends that differ only in the last place differently", function()
    assert.matches("1.0000000000000002 ┤.*\n +1 ┤", drawn { 1, 1 + 2 ^ -52 })
  end)

  it("works inside a gradient and on the reference backend", function()
    local x, inside = vn.tensor { 1.0, 3.0, 2.0 }, {}
    local function f(y)
      inside[#inside + 1] = drawn(y)
      return y:sum()
    end
    vn.grad(f)(x)
    vn.reference(f, x)
    assert.same({ drawn(x), drawn(x) }, inside)
  end)

  it("prints no escape sequence into a pipe unless asked", function()
    local code = "vn.show(vn.eye(2), { title = 'a\\27b', width = 20 }) print '@' vn.show(vn.eye(2), { color = true })"
    assert.matches("^a\\x1Bb\n[^\27]*@\n.*\27%[38;5;", support.vernier { "-e", code }.stdout)
  end)

  it("refuses what it cannot draw", function()
    local gone = vn.ones { 2 }
    gone:free()
    support.raises("type", "a tensor or a report", vn.show)
    support.raises("type", "a tensor or a report", vn.show, "x")
    support.raises("value", "freed", vn.show, gone)
    support.raises("value", "placeholder", vn.show, vn.placeholder "int8")
    support.raises("type", "unknown option 'colour'", vn.show, 1, { colour = true })
    support.raises("value", "from 10 to 1000", vn.show, 1, { width = 1e9 })
    support.raises("file", "No such file", vn.show, 1, { svg = "/nonesuch/x.svg" })
    support.raises("file", "No space", vn.show, 1, { svg = "/dev/full" })
  end)
end)

describe("vn.show of a report", function()
  it("shows a lone mismatch in millions, even after the operands are gone", function()
    local expected = vn.ones({ 1500, 1400 }, "int8")
    local actual = expected:copy()
    actual[1500][700] = 2
    local report = vn.compare(expected, actual)
    actual:assign(1)
    expected:free()
    local text = drawn(report)
    assert.matches("the mismatch lies at [1500, 700]", text, 1, true)
    assert.equal(("."):rep(7 * 34 + 16) .. "x" .. ("."):rep(17), table.concat(rows_of(text)))
    assert.matches('<path color="#f0483e"[^>]* d="M[^M]*"/>', as_svg(report))
  end)

  it("shades by the share that is wrong, and names the extent", function()
    local actual = vn.zeros { 40 }
    actual:slice(1, 14, 31):assign(1)
    local text = drawn(vn.compare(vn.zeros { 40 }, actual), 12)
    assert.same({ "...X###X.." }, rows_of(text))
    assert.matches("within%s+%[14%]%s+to%s+%[31%]", text)
    assert.same({ "######" }, rows_of(drawn(vn.compare(1, 2))))
  end)

  it("maps the shrunk case of a sweep or a kernel check", function()
    local sweep = vn.sweep {
      seed = 1, quiet = true, failures = false,
      generate = function(g) return vn.arange(g:integer(0, 50)) end,
      check = function(x) return vn.compare(x, x:minimum(3)) end,
    }
    assert.same({ "........##" }, rows_of(drawn(sweep, 12)))
    local kernel = vn.kernel {
      code = "void f(const float *x, float *y, int n) { while (n--) y[n] = n == 4 ? 7 : x[n]; }",
      signature = "void f(const float x[n], float y[n], int n)",
    }
    local check = vn.check { kernel = kernel, reference = function(x) return x end, sizes = { n = { 1, 9 } }, seed = 1 }
    assert.same({ "........##" }, rows_of(drawn(check, 12)))
    assert.matches("y%[4%] is 7.*lies at %[5%], counting from 1", drawn(check))
  end)

  it("gives just the text when there is no place to show", function()
    for _, report in ipairs { vn.compare(1, 1), vn.compare({ 1 }, { 1, 2 }), vn.gradcheck(vn.sin, { 1.0 }) } do
      assert.equal(tostring(report) .. "\n", drawn(report, 200))
      assert.matches(svg.escape(tostring(report):match "[^\n]*"), as_svg(report), 1, true)
    end
  end)
end)

describe("SVG", function()
  it("keeps any bytes as text", function()
    local document = as_svg({ 1, 2 }, { title = '</text><b a="&\0\255' })
    assert.matches("&lt;/text&gt;&lt;b a=&quot;&amp;\\x00\\xFF", document, 1, true)
    assert.not_matches("<b ", document)
  end)

  it("puts ticks on round numbers", function()
    local function labels(scale)
      return table.concat(require("pl.tablex").imap(function(tick) return tick.label end, scale.ticks), " ")
    end
    assert.equal("-0.2 0 0.2 0.4 0.6 0.8", labels(svg.linear(-0.3, 0.9)))
    assert.equal("1 2", labels(svg.linear(2.5, 0.5, { integers = true })))
    assert.equal("0.01 0.1 1 10 100", labels(svg.log(0.05, 20)))
    assert.equal(0.75, svg.linear(-1e308, 1e308).share(5e307))
  end)
end)
