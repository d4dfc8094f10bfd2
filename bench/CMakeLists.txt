set(CMAKE_UNITY_BUILD OFF)

# The generator links none of our layers, so a fault in them cannot hide itself.
file(GLOB sources CONFIGURE_DEPENDS generator/*.cpp)
add_executable(redkite-load ${sources})
target_link_libraries(redkite-load PRIVATE lib::CLI11 lib::fmt OpenSSL::SSL)
set_property(SOURCE generator/main.cpp PROPERTY COMPILE_OPTIONS -O0)  # CLI11 is slow to optimize.

add_library(slow-disk MODULE slow_disk/slow_disk.cpp)
set_property(TARGET slow-disk PROPERTY LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(benchmark QUIET)
if(benchmark_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
  add_executable(micro_benchmarks ${sources})
  target_include_directories(micro_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(micro_benchmarks PRIVATE app benchmark::benchmark_main)
endif()
