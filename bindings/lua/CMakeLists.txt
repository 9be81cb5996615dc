# The Lua bindings. They see only the public headers of the core.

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

# add_lua_tree(FOLDER) adds the folder's Lua files to the package `vernier`. All trees share one
# folder there, because that prefix tells vernier's stack frames from the user's. The build links to
# the files, so that an edit needs no rebuild.
function(add_lua_tree folder)
  set(package ${PROJECT_BINARY_DIR}/share/lua/5.4/vernier)
  if(IS_SYMLINK ${package}) # the links below must never be written into the source
    file(REMOVE ${package})
  endif()
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/*)
  foreach(entry ${entries})
    if(NOT EXISTS ${package}/${entry})
      file(CREATE_LINK ${folder}/${entry} ${package}/${entry} SYMBOLIC)
    endif()
  endforeach()
  install(DIRECTORY ${folder}/ DESTINATION share/lua/5.4/vernier
          FILES_MATCHING PATTERN *.lua PATTERN *.py PATTERN __pycache__ EXCLUDE
          REGEX "/(editor|elf|oracle|worker)$" EXCLUDE)
endfunction()

add_lua_module(core glue vernier m ${CMAKE_DL_LIBS})
add_lua_tree(${CMAKE_CURRENT_SOURCE_DIR}/vernier)

# The definitions for editors, which the REPL's help reads too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/vernier)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/types ${PROJECT_BINARY_DIR}/share/vernier/types SYMBOLIC)
install(DIRECTORY types DESTINATION share/vernier)
