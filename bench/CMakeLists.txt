find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)

# The generator links none of our layers, so a fault in them cannot hide itself.
file(GLOB sources CONFIGURE_DEPENDS generator/*.cpp)
add_executable(redkite-load EXCLUDE_FROM_ALL ${sources})
target_link_libraries(redkite-load PRIVATE CLI11::CLI11 fmt::fmt OpenSSL::SSL)
set_property(SOURCE generator/main.cpp PROPERTY COMPILE_OPTIONS -O0)  # CLI11 is slow to optimize.

add_library(slow-disk MODULE EXCLUDE_FROM_ALL slow_disk/slow_disk.cpp)
set_property(TARGET slow-disk PROPERTY LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
if(sources)
  find_package(benchmark REQUIRED)
  add_executable(micro_benchmarks EXCLUDE_FROM_ALL ${sources})
  target_include_directories(micro_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(micro_benchmarks PRIVATE app benchmark::benchmark_main)
endif()
