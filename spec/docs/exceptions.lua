-- The examples that cannot run as they are written: why, and what is checked in their place.
local exceptions = {}

-- The first row whose pattern fits a command holds. With `add`, the command runs with those words after it. With
-- `parse`, vernier reads its options and stops. Otherwise the shell checks its syntax. In each case the checkout must
-- have the files that it names. A command that fits no row must be vernier's, and runs. One that `needs` a header or a
-- Python module is reported as pending where that is absent.
local function recipe(pattern, needs)
  return { "^vernier check .*" .. pattern, needs = needs, add = "--cases 100 --jobs 1", why = "it needs " .. needs }
end

exceptions.commands = {
  recipe("%-lopenblas", "openblas_config.h"),
  recipe("%-lfftw3", "fftw3.h"),
  recipe("%-llapacke", "lapacke.h"),
  recipe("%-%-include volk/", "volk/volk.h"),
  recipe("%-%-arrays torch", "torch"),
  { "^scripts/check", why = "it runs this spec" },
  { "^%.ci/run", why = "it runs this spec" },
  { "vernier test scripts/tests$", why = "scripts/check runs these suites itself" },
  { "^%.ci/with%-slurm ", why = "it starts a Slurm" },
  { "vernier sweep .*%-%-slurm", parse = true, why = "it needs Slurm" },
  { "scripts/gpu%-check", why = "it needs a GPU" },
  { "vernier bench .*%-%-device", parse = true, why = "it needs a GPU" },
  { "vernier bench .*%-%-file", add = "--peers none --seconds 0.001", why = "its peers are Python's" },
  { "vernier bench", add = "--list", why = "the benchmarks take minutes" },
  { "scripts/bench/", why = "the benchmarks take minutes" },
  { "vernier accuracy .*%-%-exhaustive", parse = true, why = "the survey takes minutes" },
  { "^sudo ", why = "it installs into the system" },
  { "^cpack ", why = "scripts/install-test makes the packages" },
  { "^cmake %-%-install ", why = "scripts/install-test installs the build" },
  { "^luarocks ", why = "scripts/install-test --rock builds the rock, in minutes" },
  { "pkg%-config", why = "it needs an installation, which scripts/install-test makes" },
}

-- Blocks that are no command, session, snippet or file, by page and language. With `from`, each line of the block
-- must stand in one of those files. JSON must parse.
exceptions.blocks = {
  ["docs/internals/architecture.md text"] = { why = "it is a diagram" },
  ["docs/internals/core.md c"] = {
    why = "it is an excerpt", from = { "core/formulas/rows/elementary.def", "core/reference/elementwise.c" },
  },
  ["docs/c-api.md c"] = { why = "spec/core/api/c_api_spec.lua compiles and runs it" },
  ["docs/c-api.md text"] = { why = "spec/core/api/c_api_spec.lua compares it with what the program prints" },
  ["docs/c-api.md cmake"] = { why = "it needs an installation, which scripts/install-test makes" },
  ["docs/cookbook.md cmake"] = { why = "it is an excerpt", from = { "spec/core/api/consumer/CMakeLists.txt" } },
  ["docs/internals/backend.md text"] = { why = "it is the usage of a script that needs a GPU" },
  ["docs/install.md json"] = { why = "it configures an editor" },
  ["docs/internals/formats.md json"] = { why = "it is data, which another case gives to vernier report" },
}

function exceptions.for_command(text)
  for _, row in ipairs(exceptions.commands) do
    if text:find(row[1]) then return row end
  end
end

return exceptions
