---@meta vernier.editor
-- What the REPL needs of the terminal. None of it is for users.

---Gives what to insert, what to list below the line, and whether the line is finished. Nothing rings the bell.
---@alias vernier.EditorCallback fun(text: string): string?, string?, boolean?

local editor = {}

---@param callbacks {complete: vernier.EditorCallback, paste: vernier.EditorCallback} given the text before the cursor, and the pasted text
---@param prompt string
---@param keys? string as if typed first
---@return string? line nil for Ctrl-C and at the end of input
---@return boolean interrupted
function editor.read(callbacks, prompt, keys) end

---@param entry string
function editor.remember(entry) end

---Once, before `read` and `remember`.
---@param output file*
---@param has_escapes boolean the terminal understands escape sequences
function editor.open(output, has_escapes) end

---Takes over Ctrl-C, and the functions that switch threads.
---@param library table `coroutine`
function editor.trap(library) end

---`xpcall`, which Ctrl-C ends.
---@param f fun(): any
---@param handler function
---@return boolean ok
---@return any result or the error
---@return boolean interrupted
function editor.run(f, handler) end

return editor
