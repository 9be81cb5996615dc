std = "lua54"
max_line_length = 120
exclude_files = { "build*/", ".tools/" }
files["**/*_spec.lua"] = { std = "+busted" }
files["bindings/lua/types/"] = { unused = false, max_line_length = false }
