# With no options this builds the optimised server and nothing else. docs/building.md describes the options, and
# CMakePresets.json has the builds that developers use.
cmake_minimum_required(VERSION 3.25)
project(redkite VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "A Redis-compatible in-memory cache server")

option(REDKITE_LUA "Build Lua scripting" ON)
option(REDKITE_JSON "Build the JSON type, and vector sets, whose filters read JSON" ON)
include(CMakeDependentOption)
cmake_dependent_option(REDKITE_SEARCH "Build the FT.* commands" ON REDKITE_JSON OFF)
option(REDKITE_MIMALLOC "Use mimalloc in place of the C library's malloc" ON)
option(REDKITE_STATIC "Link every library into the program" OFF)
option(REDKITE_TESTS "Build the unit tests" OFF)
option(REDKITE_WERROR "Treat warnings as errors" OFF)
option(REDKITE_CONSOLE "Build http-port, with the web console and /metrics" ON)
option(REDKITE_SANITIZE "Build with ASan and UBSan" OFF)
option(REDKITE_TSAN "Build with TSan" OFF)
option(REDKITE_LIBFUZZER "Instrument for libFuzzer; needs clang" OFF)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)

add_subdirectory(src)
add_subdirectory(conf)
add_subdirectory(bench EXCLUDE_FROM_ALL)
if(REDKITE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
