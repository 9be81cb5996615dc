-- Reads the examples of a Markdown page.
--
--   lua                  a snippet, run as a spec with `vn` loaded
--   lua, c               a file, if its first line is a comment that holds only the file's name
--   sh                   commands
--   text that opens `$`  commands, each with its output
--   text that opens `>`  a REPL session, which goes on from the page's earlier ones
--   any other text       the output of the snippet or the command before it, under the same heading
local path = require "pl.path"
local stringx = require "pl.stringx"
local utils = require "pl.utils"

local page = {}

local function blocks_of(text)
  local blocks, open, heading = {}, nil, 0
  for number, line in ipairs(stringx.splitlines(text)) do
    local language = line:match "^%s*```(.*)"
    if language and not open then
      open = { language = language, line = number, heading = heading }
    elseif language then
      blocks[#blocks + 1], open = open, nil
    elseif open then
      open[#open + 1] = line
    elseif line:find "^#" then
      heading = number
    end
  end
  assert(not open, "a block of code is never closed")
  return blocks
end

local function add_commands(examples, block, prompt)
  local command
  for i, line in ipairs(block) do
    if command and command.text:find "\\$" then
      command.text = command.text:sub(1, -2) .. line
    elseif stringx.startswith(line, prompt) and line:find "^[^#]" then
      command = { kind = "command", line = block.line + i, text = line:sub(#prompt + 1):gsub("%s+# [^'\"]*$", "") }
      command.shown = prompt ~= "" and "" or nil
      examples[#examples + 1] = command
    elseif prompt ~= "" then
      command.shown = command.shown .. line .. "\n"
    end
  end
end

local function session_of(block)
  local session = { kind = "session", line = block.line, text = "", shown = "" }
  for _, line in ipairs(block) do
    local typed = line:match "^>>? (.*)"
    local field = typed and "text" or "shown"
    session[field] = session[field] .. (typed or line) .. "\n"
  end
  return session
end

local function examples_of(text)
  local examples = {}
  for _, block in ipairs(blocks_of(text)) do
    local body, language, last = table.concat(block, "\n") .. "\n", block.language, examples[#examples]
    local example = { kind = "other", language = language, line = block.line, text = body }
    example.name = body:match "^%-%- ([%w_]+%.lua)\n" or body:match "^/%* ([%w_]+%.cu?) %*/\n"
    if example.name or language == "lua" then example.kind = example.name and "file" or "snippet" end
    local can_print = last and last.line > block.heading and (last.kind == "snippet" or last.kind == "command")

    if language == "sh" then
      add_commands(examples, block, "")
    elseif language == "text" and body:find "^%$ " then
      add_commands(examples, block, "$ ")
    elseif language == "text" and body:find "^> " then
      examples[#examples + 1] = session_of(block)
    elseif language == "text" and can_print and not last.shown then
      last.shown = body
    else
      examples[#examples + 1] = example
    end
  end
  return examples
end

---@return {name: string, path: string, text: string, examples: table[]}
function page.read(file, root)
  local text = assert(utils.readfile(file))
  return { name = path.relpath(file, root), path = file, text = text, examples = examples_of(text) }
end

---The snippets as one spec, with each on the lines that it has in the page.
function page.as_spec(snippets)
  local spec = ""
  for _, snippet in ipairs(snippets) do
    local code = "\n" .. snippet.text
    local wrapper = (code:find "\n *describe%(" or code:find "\n *it%(") and "describe" or "it"
    spec = spec .. ("\n"):rep(snippet.line - 1 - stringx.count(spec, "\n"))
      .. ("%s('line %d', function(...) local vn = require 'vernier'%send)"):format(wrapper, snippet.line, code)
  end
  return spec
end

---Whether `shown` is the whole of `printed`, where `...` stands for any text and spaces at a line's end do not count.
function page.is_true(shown, printed)
  local function trimmed(text) return (text:gsub(" +\n", "\n"):gsub("%s+$", "")) end
  local pattern = utils.escape(trimmed(shown)):gsub("%%%.%%%.%%%.", ".-")
  return trimmed(printed):find("^" .. pattern .. "$") ~= nil
end

---The exit status that goes with an output.
function page.status_of(shown)
  local failed = shown and (shown:find "FAIL" or shown:find "^DEVIATION" or shown:find " failed: "
    or shown:find "/ [1-9]%d* failure")
  return failed and 1 or 0
end

---The anchors that the headings of a page give.
function page.anchors(text)
  local anchors = {}
  for heading in ("\n" .. text):gmatch "\n#+ ([^\n]*)" do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

return page
