-- Every example in the README and the manual runs, and prints what the page shows. docs/page.lua says how a page is
-- read, and docs/exceptions.lua lists the examples that cannot run as they are written.
local dir = require "pl.dir"
local exceptions = require "docs.exceptions"
local json = require "dkjson"
local markdown = require "docs.page"
local path = require "pl.path"
local stringx = require "pl.stringx"
local support = require "support"
local tablex = require "pl.tablex"
local utils = require "pl.utils"

local root = support.ROOT
local files = support.join({ root .. "/README.md" }, dir.getallfiles(root .. "/docs", "*.md"))
table.sort(files)
local pages = tablex.imap(markdown.read, files, root)

local PARSE_ONLY = [[
local usage = require "vernier.support.usage"
local parse = usage.parse
function usage.parse(...) parse(...) require("vernier.watch").state.exit(0, true) end
require "vernier.cli".main(arg[-1], { ... })
error "the command read no options"
]]

---Runs a line in the shell, where `vernier` is the command under test. Gives both streams as one, and the status.
local function shell(folder, line)
  local pipe = assert(io.popen(utils.quote_arg {
    "env", "-C", folder.path, "-u", "VERNIER_FAILURES", "NO_COLOR=1",
    "PATH=" .. path.dirname(arg[-1]) .. ":" .. os.getenv "PATH", "sh", "-c", line,
  } .. " 2>&1 </dev/null"))
  local printed = pipe:read "a"
  return printed, select(3, pipe:close())
end

---A folder with the checkout's examples, and each file of the page as it first stands.
local function scratch(page)
  local folder = support.folder { ["parse_only.lua"] = PARSE_ONLY }
  assert(dir.makepath(folder.path .. "/scripts/examples"))
  for _, file in ipairs(dir.getfiles(root .. "/scripts/examples")) do
    folder:write("scripts/examples/" .. path.basename(file), assert(utils.readfile(file)))
  end
  for i = #page.examples, 1, -1 do
    local example = page.examples[i]
    if example.kind == "file" then folder:write(example.name, example.text) end
  end
  return folder
end

local function judge(page, example, shown, printed, status)
  local wanted = markdown.status_of(shown)
  if status == wanted and (not shown or markdown.is_true(shown, printed)) then return end
  error(("%s:%d: %s\nshould exit with %d%s\nbut exited with %d and printed:\n%s"):format(
    page.name, example.line, example.text, wanted, shown and " and print:\n" .. shown or "", status, printed), 0)
end

---The line for the shell. A check or a sweep gets a seed, so that the test repeats.
local function command_line(example)
  local line = example.text:gsub("^scripts/vernier ", "vernier "):gsub("^(%u+=%S+ )scripts/vernier ", "%1vernier ")
  local is_random = (line:find "^vernier check " or line:find "^vernier sweep ") and not line:find "%-%-seed"
  return is_random and line .. " --seed 1" or line
end

local RUN = {}

function RUN.file(page, example, folder)
  local stem = path.splitext(example.name)
  local is_used = tablex.find_if(page.examples, function(other)
    return other.name ~= example.name and other.text:find(stem .. "[.\"]")
  end)
  assert(is_used, ("%s:%d: no example uses %s"):format(page.name, example.line, example.name))
  folder:write(example.name, example.text)
end

function RUN.snippet(page, example, folder)
  if not example.shown then return end -- it ran in the page's spec
  judge(page, example, example.shown, shell(folder, utils.quote_arg { "vernier", "-e", example.text }))
end

function RUN.command(page, example, folder)
  local line = command_line(example)
  assert(line:find "^vernier ", ("%s:%d: give this command a row in exceptions.lua"):format(page.name, example.line))
  judge(page, example, example.shown, shell(folder, line))
end

---Types the earlier sessions again for their variables. Piped input numbers its errors, and a terminal does not.
function RUN.session(page, example, folder)
  local typed = path.isfile(folder.path .. "/typed") and folder:read "typed" or ""
  folder:write("typed", typed .. "print '<session>'\n" .. example.text)
  local printed = shell(folder, "vernier < typed"):match ".*<session>(\n.*)":gsub("\nline %d+: ", "\n")
  judge(page, example, example.shown, printed:sub(2), 0)
end

local function run_page(page, examples)
  local folder <close> = scratch(page)
  local snippets = tablex.filter(examples, function(example) return example.kind == "snippet" and not example.shown end)
  if #snippets > 0 then
    folder:write("page_spec.lua", markdown.as_spec(snippets))
    local printed, status = shell(folder, "vernier test page_spec.lua")
    assert(status == 0, printed)
  end
  for _, example in ipairs(examples) do
    RUN[example.kind](page, example, folder)
  end
end

local function is_installed(folder, needed)
  local probe = needed:find "%.h$" and { "cc", "-E", "-include", needed, "-x", "c", "/dev/null", "-o", "/dev/null" }
    or { "python3", "-c", ("import importlib.util as u; assert u.find_spec('%s')"):format(needed) }
  return select(2, shell(folder, utils.quote_arg(probe))) == 0
end

local function check_command(page, example, exception)
  local folder <close> = scratch(page)
  if exception.needs and not is_installed(folder, exception.needs) then pending(exception.needs .. " is absent") end
  local line = utils.quote_arg { "sh", "-n", "-c", example.text }
  if exception.add then line = command_line(example) .. " " .. exception.add end
  if exception.parse then line = command_line(example):gsub("vernier ", "vernier run parse_only.lua ", 1) end
  judge(page, example, exception.needs and example.shown, shell(folder, line))
end

local function check_excerpt(example, sources)
  local source = ""
  for _, file in ipairs(sources) do
    source = source .. assert(utils.readfile(path.join(root, file))):gsub("%s", "")
  end
  for line in example.text:gsub("/%*.-%*/", ""):gmatch "[^\n]+" do
    assert(source:find(line:gsub("%s", ""), 1, true), "the source has no line " .. line)
  end
end

local function check_json(example)
  local at = 1
  while example.text:find("%S", at) do
    local _, after, problem = json.decode(example.text, at)
    assert.is_nil(problem)
    at = after
  end
end

for _, page in ipairs(pages) do
  describe(page.name, function()
    local runnable = {}
    for _, example in ipairs(page.examples) do
      local title = "line " .. example.line
      local command = example.kind == "command" and exceptions.for_command(example.text)
      local block = example.kind == "other" and exceptions.blocks[page.name .. " " .. example.language]
      if command then
        local how = command.add and "runs with " .. command.add or "parses"
        it(("%s only %s: %s"):format(title, how, command.why), function() check_command(page, example, command) end)
      elseif block and block.from then
        it(title .. " is true to its source", function() check_excerpt(example, block.from) end)
      elseif block and example.language == "json" then
        it(title .. " only parses: " .. block.why, function() check_json(example) end)
      elseif example.kind == "other" and not block then
        it(title, function() error "nothing runs this block: give it a row in exceptions.lua" end)
      elseif not block then
        runnable[#runnable + 1] = example
      end
    end
    local has_commands = tablex.find_if(runnable, function(example) return example.kind == "command" end)
    if #runnable > 0 then
      it("has examples that run" .. (has_commands and " #large" or ""), function()
        if page.name == "docs/cuda.md" and not require "vernier".is_built_with_cuda() then
          pending "it needs the CUDA toolkit"
        end
        run_page(page, runnable)
      end)
    end
  end)
end

describe("the manual", function()
  it("has equivalents of NumPy that run", function()
    local lines = { [[
      local x, y, i = vn.arange(6.0):reshape { 2, 3 }, vn.ones { 2, 3 }, vn.arange(3)
      local expected, actual, f, backward = y, y:copy(), function(v) return v:square():sum() end, vn.multiply
    ]] }
    for cell in utils.readfile(root .. "/docs/from-numpy.md"):gmatch "| ([^|\n]*) |\n" do
      for code in cell:gmatch "`(.-)`" do
        lines[#lines + 1] = "do local _ = " .. code .. " end"
      end
    end
    assert.is_true(#lines > 50)
    run_page({ examples = {} }, { { kind = "snippet", line = 1, text = table.concat(lines, "\n") .. "\n" } })
  end)

  it("shows sweep results that vernier report reads", function()
    local results = utils.readfile(root .. "/docs/internals/formats.md"):match "```json\n(.-)```"
    local folder <close> = support.folder { ["shard-1-of-2.jsonl"] = results }
    local printed, status = shell(folder, "vernier report .")
    assert.equal(1, status, printed)
    assert.matches("float32 [65, 33]", printed, 1, true)
  end)

  it("has a tour that runs", function()
    local result = support.vernier { "run", root .. "/scripts/examples/tour.lua" }
    assert.equal(0, result.status, result.stderr)
    assert.matches("0 of 60 elements mismatch.*hint: actual is expected scaled by 60.*3.0, 12.0, 27.0", result.stdout)
  end)

  it("has no link to a missing page or heading", function()
    for _, page in ipairs(pages) do
      local prose = page.text:gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for target, anchor in prose:gmatch "%]%(([^)#:]*)#?([^):]*)%)" do
        local file = target == "" and page.path or path.join(path.dirname(page.path), target)
        local exists = path.exists(file) and (anchor == "" or markdown.anchors(utils.readfile(file))[anchor])
        assert(exists, ("%s links to %s#%s"):format(page.name, target, anchor))
      end
    end
  end)

  it("names no script, spec or source that is missing", function()
    for _, page in ipairs(pages) do
      for top, rest in page.text:gmatch "[%s`]([%a.]+)(/[%w_./-]*)" do
        local is_ours = tablex.find({ "scripts", "spec", "docs", "core", "gpu", "bindings", "testbench", ".ci" }, top)
        local file = stringx.rstrip(top .. rest, "./")
        assert(not is_ours or path.exists(path.join(root, file)), page.name .. " names " .. file)
      end
    end
  end)

  it("links to every page, from the README or for maintainers from the architecture", function()
    local architecture = utils.readfile(root .. "/docs/internals/architecture.md")
    for i = 2, #pages do
      local internal = pages[i].name:match "^docs/internals/(.*)"
      local link = "(" .. (internal or pages[i].name) .. ")"
      local is_linked = pages[1].text:find("(" .. pages[i].name .. ")", 1, true) or architecture:find(link, 1, true)
      assert(is_linked, pages[i].name .. " is not linked")
    end
  end)

  it("is held to all of an output, and to its status", function()
    assert.is_true(markdown.is_true("a 1.5 ...\nc\n", "a 1.5 b\nb\nc  \n"))
    for _, printed in ipairs { "a 125 b\nc", "a 1.5 b\nc\nd", "z\na 1.5 b\nc" } do
      assert.is_false(markdown.is_true("a 1.5 ...\nc\n", printed))
    end
    for text, shown in pairs { ["vernier -e 'print(2)'"] = "1\n", ["vernier -e 'os.exit(1)'"] = "" } do
      assert.error_matches(function()
        run_page({ name = "page", examples = {} }, { { kind = "command", line = 1, text = text, shown = shown } })
      end, "should exit with 0")
    end
  end)
end)
