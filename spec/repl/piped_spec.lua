local support = require "support"

local vernier = support.vernier

local function assert_run(status, stream, text, run)
  assert.equal(status, run.status, run.stdout .. run.stderr)
  assert.matches(text, run[stream], 1, true)
end

describe("the REPL", function()
  it("prints expressions, keeps globals and joins unfinished lines", function()
    local stdin = "x = vn.arange(3)\nx:sum()\n\nfor i = 1, 2 do\nprint(i)\nend\n1, nil\n"
    assert.same({ status = 0, stdout = 'tensor(3, "int64")\n1\n2\n1\tnil\n', stderr = "" },
      vernier({}, { stdin = stdin }))
  end)

  it("joins the lines of an expression", function()
    assert.same({ status = 0, stdout = "3\n", stderr = "" }, vernier({}, { stdin = "1 +\n2\n" }))
  end)

  it("goes on after an error, and exits 1 when its input was piped", function()
    local run = vernier({}, { stdin = "vn.zeros { -1 }\nx = = 1\n40 + 2" })
    assert_run(1, "stderr", "stdin:1: zeros: shape error", run)
    assert.equal("42\n", run.stdout)
    assert_run(1, "stderr", "<eof>", vernier({}, { stdin = "if true then\n" }))
  end)
end)
