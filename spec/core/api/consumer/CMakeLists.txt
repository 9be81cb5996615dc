# A user's project. scripts/install-test builds it against an installation, beside the examples.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
find_package(vernier 0.1 REQUIRED)
add_executable(from_c ../compare.c)
target_link_libraries(from_c PRIVATE vernier::vernier)

enable_testing()
vernier_add_check(NAME softmax SOURCES ../softmax.c REFERENCE "softmax(x, 2)" OPTIONS --cases 20 --seed 1 SIGNATURE
                  "void softmax(const float x[rows][cols], float y[rows][cols], int64_t rows, int64_t cols)")
