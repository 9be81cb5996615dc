local process = require "vernier.support.process"
local temporary = require "vernier.support.temporary"
local vn = require "vernier"

local function spawn(script) return assert(process.spawn({ "sh", "-c", script }, { keep_output = true })) end

describe("a child process", function()
  it("talks on descriptor 3, and what it prints is kept apart", function()
    local child <close> = spawn 'read line <&3; echo out; echo err >&2; echo "<$line>" >&3'
    child:send("ping\n", 60)
    assert.equal("<ping>\n", child:receive(7))
    assert.same({ nil, "exit", 0 }, { child:receive(1) })
    assert.same({ "out\nerr\n", "rr\n", false }, { child:printed(), child:printed(3), child:is_running() })
  end)

  it("has hung when it computes or sleeps past its limit", function()
    for _, script in ipairs { "while :; do :; done", "sleep 600" } do
      assert.equal("hang", select(3, process.run({ "sh", "-c", script }, { timeout = 0.05 })))
    end
  end)

  it("is seen to die even if its own child holds the channel open", function()
    local child <close> = spawn "sleep 600 & kill -SEGV $$"
    assert.equal("crashed: SIGSEGV", process.describe(select(2, child:receive(1))))
  end)

  it("runs to its end, with the variables that it was given", function()
    assert.same({ false, "a b\n", "exit", 3 },
      { process.run({ "sh", "-c", 'exec 3>&-; sleep 0.05; echo "$HOME"; exit 3' }, { environment = { "HOME=a b" } }) })
    assert.same({ false, "cannot start /absent: No such file or directory" }, { process.run { "/absent" } })
  end)

  it("can be forked after OpenMP has run, and leaves its parent's children and files alone", function()
    local other <close>, folder = spawn "cat <&3 >&3", temporary.folder()
    local function total() return vn.sum(vn.ones { 1 << 20 } * 2):item() end
    total()
    local child <close> = assert(process.fork(function(parent)
      parent:send(("%d %s"):format(total(), other:is_running()))
      other:stop()
      do local _ <close> = folder end
    end))
    child:send("", 60)
    assert.equal("2097152 false", child:receive(13))
    assert.equal("exit", select(2, child:receive(1)))
    other:send("x", 60)
    assert.equal("x", other:receive(1))
    assert.is_true(require("pl.path").isdir(folder.path))
  end)
end)

describe("temporary files", function()
  for _, signal in ipairs { "TERM", "HUP", "INT", "KILL" } do
    it("do not outlive SIG" .. signal, function()
      local root <close> = temporary.folder()
      local script = ([[
        kept = require "vernier.support.temporary".folder()
        io.open(kept.path .. "/file", "w"):close()
        require "vernier.support.process".run { "sh", "-c", "mktemp; kill -%s $PPID; sleep 600" }]]):format(signal)
      local ok = process.run({ "env", "--default-signal", arg[-1], "-e", script },
        { environment = { "TMPDIR=" .. root.path }, timeout = 60 })
      assert.is_false(ok)
      for _ = 1, signal == "KILL" and 3000 or 0 do -- only then does the removal come after the end
        if #require("pl.dir").getdirectories(root.path) > 0 then process.wait {} end
      end
      assert.is_true(os.remove(root.path))
    end)
  end
end)
