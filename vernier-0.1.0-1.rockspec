rockspec_format = "3.0"
package = "vernier"
version = "0.1.0-1"
-- `luarocks make` builds the checkout and reads no URL. docs/install.md says how to give one.
source = { url = "git+file:///usr/src/vernier" }
description = {
  summary = "A test bench for numerical code in C and CUDA",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5", "argparse >= 0.7", "busted >= 2.1", "dkjson >= 2.6", "luv", "penlight" }
build = {
  type = "cmake", -- which also looks for the C libraries
  variables = { CMAKE_INSTALL_PREFIX = "$(PREFIX)/prefix", VERNIER_ROCK = "$(PREFIX)" },
  copy_directories = {},
}
