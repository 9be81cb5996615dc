-- The options of a check, each declared once for `vernier check` and for vn.check. contract.lua reads their values.
local readers = require "vernier.support.readers"

---@class vernier.CheckDefinition
---@field kernel vernier.Kernel
---@field reference? function|string of the inputs, then a table of the sizes; it returns the outputs
---@field against? string|vernier.Kernel another function of the same signature
---@field holds? string|fun(names: table, near: fun(got: any, want: any): boolean): boolean|vernier.Report
---@field sizes? table<string, integer|table|string> `{low, high}`, which may add `multiple_of` or `power_of_two`
---@field values? string|table what `g:tensor` takes: for all input arrays, or by name
---@field parameters? table<string, any> a value, `{low, high}`, `{one_of = {...}}`, or a function of the sizes
---@field where? string|fun(names: table): boolean whether these sizes and parameters go together
---@field given? string|fun(names: table) reworks the drawn inputs, by assigning to them
---@field alias? string|table<string, string|string[]> `{y = "x"}`: some cases pass one pointer for both
---@field large? boolean adds cases past 2^24 elements, and with offsets past 2^31 and 2^32
---@field allow? string|string[] kinds of deviation
---@field within? string|vernier.Within is added to the derived bounds
---@field ulps? number the allowance of an elementary function; 2 by default
---@field arithmetic? string|string[] what the bounds are derived for
---@field bound? "derived"|"estimated"
---@field policy? vernier.Policy takes the place of the derived bounds
---@field repeatable? boolean false allows the deviation `variation`
---@field cases? integer
---@field time? number seconds to search for
---@field jobs? integer processes that search; by default one for each core
---@field seed? integer
---@field timeout? number seconds of processor time that one call may take
---@field replay? string
---@field mutants? boolean plants small faults in the kernel, and reports those that pass
---@field instrument? boolean false leaves out coverage, guided search and the sanitizers
---@field json? boolean prints the report as JSON
---@field junit? string a file for the report as JUnit XML
---@field reproducer? string a C file to write, which shows the first finding without vernier

local MOST_JOBS = 256

---@param option string
---@param unnamed? string the key of an item that has no name
---@return fun(items: string[]): table<string, string>
local function by_name(option, unnamed)
  return function(items)
    local texts = {}
    for _, item in ipairs(items) do
      local name, text = item:match "^%s*([%w_.]+)%s*=(.+)$"
      if not name and not unnamed then error(("%s takes NAME=RANGE, not '%s'"):format(option, item), 0) end
      texts[name or unnamed] = text or item
    end
    return texts
  end
end

---@param items string[]
---@return string
local function with_commas(items)
  return table.concat(items, ",")
end

---@type vernier.Option[]
return {
  { field = "kernel", type = "any" },
  { field = "reference", type = "callable|string", option = "--reference", value = "EXPR",
    help = "Lua over the signature's names and vernier's ops, which gives the outputs" },
  { field = "against", type = "string|table", option = "--against", value = "NAME",
    help = "another function of the same signature to compare with" },
  { field = "holds", type = "callable|string", option = "--holds", value = "EXPR",
    help = "Lua over inputs and outputs that must be true, as in 'near(matmul(a, x), old.b)'" },

  { field = "sizes", type = "table", option = "--size", value = "NAME=RANGE", is_repeated = true,
    read = by_name "--size",
    help = "a size's range, as in cols=1:4096, k=3, k=3,5,7, n=0:4096:8 (multiples) or n=1:4096:pow2" },
  { field = "values", type = "any", option = "--values", value = "[NAME=]RANGE", is_repeated = true,
    read = by_name("--values", "*"), help = "what inputs hold, as in finite, -10:10 or x=0:1" },
  { field = "parameters", type = "table", option = "--parameter", value = "NAME=RANGE", is_repeated = true,
    read = by_name "--parameter", help = "a parameter's values, as in eps=1e-5, beta=0,1,-2:2 or trans=CblasTrans" },
  { field = "where", type = "callable|string", option = "--where", value = "EXPR",
    help = "which sizes and parameters go together, as in 'k <= n and n % 2 == 0'" },
  { field = "given", type = "callable|string", option = "--given", value = "STATEMENTS",
    help = "reworks the drawn inputs, as in 'a = a + n * eye(n)'" },
  { field = "alias", type = "string|table", option = "--alias", value = "A=B", is_repeated = true, read = with_commas,
    help = "some cases pass one pointer for both arrays" },
  { field = "large", type = "boolean", option = "--large",
    help = "add cases past 2^24 elements, and with offsets past 2^31 and 2^32" },

  { field = "allow", type = "string|strings", option = "--allow", value = "KINDS", is_repeated = true,
    read = with_commas, help = "deviations to accept, as in nan,inf,empty" },
  { field = "within", type = "string|table", option = "--within", value = "LIMITS", is_repeated = true,
    read = with_commas, help = "added to the derived bounds: ulps=8, rtol=1e-5,atol=1e-7 or terms=1e-6" },
  { field = "ulps", type = "number", option = "--ulps", value = "N",
    help = "the allowance of an elementary function (2)" },
  { field = "arithmetic", type = "string|strings", option = "--arithmetic", value = "KINDS", is_repeated = true,
    read = with_commas, help = "derive the bounds for tf32, tensor-core, fast-math, ftz or accumulate=float16" },
  { field = "bound", type = "string", option = "--bound", value = "KIND", choices = { "derived", "estimated" },
    help = "estimated: for a deep reference, whose worst-case bound says nothing" },
  { field = "policy", type = "any", option = "--policy", value = "POLICY",
    help = "a preset, or a tolerance such as '{rtol = 1e-3}', in place of the derived bounds" },
  { field = "repeatable", type = "boolean", option = "--allow-variation", read = function() return false end,
    help = "let results differ from run to run, within their bounds" },

  { field = "cases", type = "number", option = "--cases", value = "N", help = "how many cases to try" },
  { field = "time", type = "number", option = "--time", value = "SECONDS", read = readers.duration "--time",
    help = "search for this long" },
  { field = "jobs", type = "number", option = "--jobs", value = "N", read = readers.integer("--jobs", 1, MOST_JOBS),
    help = "processes that search (one for each core)" },
  { field = "seed", type = "number", option = "--seed", value = "S", help = "makes the run repeat" },
  { field = "timeout", type = "number", option = "--timeout", value = "SECONDS",
    help = "processor time that one call may take (2)" },
  { field = "replay", type = "string", option = "--replay", value = "STRING",
    help = "run only the case that a finding printed" },
  { field = "mutants", type = "boolean", option = "--mutants",
    help = "plant small faults in the kernel, and list those that the check lets through" },
  { field = "instrument", type = "boolean", option = "--no-instrument", read = function() return false end,
    help = "build the kernel only once: no coverage, guided search or sanitizers" },

  { field = "json", type = "boolean", option = "--json", help = "print the report as one JSON object" },
  { field = "junit", type = "string", option = "--junit", value = "FILE", read = readers.path "--junit",
    help = "also write the report as JUnit XML" },
  { field = "reproducer", type = "string", option = "--reproducer", value = "FILE", read = readers.path "--reproducer",
    help = "write a C file that shows the first finding without vernier" },
}
