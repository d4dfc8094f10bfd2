cmake_minimum_required(VERSION 3.25)
project(redkite VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A Redis-compatible in-memory cache server")

option(REDKITE_LUA "Build Lua scripting" ON)
option(REDKITE_SANITIZE "Build with ASan and UBSan" OFF)
option(REDKITE_TESTS "Build tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Command rows leave most of their fields at the default.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(REDKITE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(src)
add_subdirectory(conf)
if(REDKITE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
