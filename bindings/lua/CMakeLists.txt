# The Lua module and the vernier command. They see only the public header of the core.
file(GLOB glue_sources CONFIGURE_DEPENDS glue/*.c)
add_library(lua_module MODULE ${glue_sources})
set_target_properties(lua_module PROPERTIES
                      PREFIX "" OUTPUT_NAME core
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.4/vernier)
# Lua's own symbols come from the interpreter that loads the module.
target_include_directories(lua_module SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
target_link_libraries(lua_module PRIVATE vernier m ${CMAKE_DL_LIBS})
add_subdirectory(worker)

add_executable(command main.c)
set_target_properties(command PROPERTIES OUTPUT_NAME vernier)
target_link_libraries(command PRIVATE PkgConfig::LUA)
add_dependencies(command lua_module)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lua/5.4)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vernier ${PROJECT_BINARY_DIR}/share/lua/5.4/vernier
     SYMBOLIC)
