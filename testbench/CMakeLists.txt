# The test bench: its Lua modules, the C modules that they load, and the vernier command.
add_lua_tree(${CMAKE_CURRENT_SOURCE_DIR})

add_lua_module(editor repl/editor PkgConfig::EDIT)
target_link_options(lua_editor PRIVATE LINKER:-z,nodelete) # it holds signal handlers
add_lua_module(oracle accuracy/oracle vernier PkgConfig::MPFR OpenMP::OpenMP_C m)
add_lua_module(system support/system OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
target_link_options(lua_system PRIVATE LINKER:-z,nodelete) # it holds signal and exit handlers
add_lua_module(elf kernel/native/elf PkgConfig::DW)
install(FILES kernel/standalone.inc DESTINATION share/lua/5.4/vernier/kernel)
add_subdirectory(kernel/runners/worker)
add_subdirectory(instrument/runtime)
add_subdirectory(kernel/runners/simulator)

add_executable(command cli/main.c)
set_target_properties(command PROPERTIES OUTPUT_NAME vernier)
target_link_libraries(command PRIVATE PkgConfig::LUA)
add_dependencies(command lua_core)
install(TARGETS command DESTINATION bin)
