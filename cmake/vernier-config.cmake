# What find_package(vernier) gives: the target vernier::vernier, and the function vernier_add_check.
include("${CMAKE_CURRENT_LIST_DIR}/vernier-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/VernierCheck.cmake")
