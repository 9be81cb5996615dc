# Compiler settings for every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "vernier needs gcc 12 or later, or clang")
endif()

add_compile_definitions(_GNU_SOURCE)

# Table rows leave most of their fields at zero on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers)
if(VERNIER_WERROR)
  add_compile_options(-Werror)
endif()

# No fused multiply-add unless the code asks for one, so every instruction set gives the same bits.
# The other two let sqrt, floor and comparisons be vectorised, and change no value.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

if(VERNIER_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()
