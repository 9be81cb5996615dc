# The Lua module and the vernier command. They see only the public header of the core.

# add_lua_module(NAME FOLDER LIBRARIES...) builds `require "vernier.NAME"` from the folder's sources.
function(add_lua_module name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(lua_${name} MODULE ${sources})
  set_target_properties(lua_${name} PROPERTIES
                        PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${lua_modules}
                        INSTALL_RPATH $ORIGIN/../../..)
  # Lua's own symbols come from the interpreter that loads the module.
  target_include_directories(lua_${name} SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
  target_link_libraries(lua_${name} PRIVATE ${ARGN})
  install(TARGETS lua_${name} DESTINATION ${lua_modules})
endfunction()

add_lua_module(core glue vernier m ${CMAKE_DL_LIBS})
add_lua_module(editor editor PkgConfig::EDIT)
target_link_options(lua_editor PRIVATE LINKER:-z,nodelete) # it holds signal handlers
add_lua_module(oracle oracle vernier PkgConfig::MPFR OpenMP::OpenMP_C m)
add_subdirectory(worker)

add_executable(command main.c)
set_target_properties(command PROPERTIES OUTPUT_NAME vernier)
target_link_libraries(command PRIVATE PkgConfig::LUA)
add_dependencies(command lua_core)
install(TARGETS command DESTINATION bin)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lua/5.4)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vernier ${PROJECT_BINARY_DIR}/share/lua/5.4/vernier
     SYMBOLIC)
install(DIRECTORY vernier DESTINATION share/lua/5.4 PATTERN __pycache__ EXCLUDE)

# The definitions for editors, which the REPL's help reads too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/vernier)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/types ${PROJECT_BINARY_DIR}/share/vernier/types SYMBOLIC)
install(DIRECTORY types DESTINATION share/vernier)
