# For LuaRocks, which deploys only a rock's bin/, lua/ and lib/ and scatters those. So the rock
# holds a whole installation, and in its own folder, VERNIER_ROCK, only what leads there.
string(REPLACE "'" "'\\''" shell_prefix "${CMAKE_INSTALL_PREFIX}")
configure_file(cmake/rock/command.in rock/command @ONLY)
configure_file(cmake/rock/module.lua.in rock/module.lua @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/rock/command DESTINATION ${VERNIER_ROCK}/bin RENAME vernier)
foreach(module init busted)
  install(FILES ${PROJECT_BINARY_DIR}/rock/module.lua DESTINATION ${VERNIER_ROCK}/lua/vernier
          RENAME ${module}.lua)
endforeach()
