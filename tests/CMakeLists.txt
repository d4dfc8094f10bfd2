find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(conversation STATIC conversation/conversation.cpp)
target_include_directories(conversation PUBLIC .)
target_link_libraries(conversation PUBLIC app GTest::gmock)

# unit/ mirrors src/, and each layer's tests are one program.
get_property(layers GLOBAL PROPERTY REDKITE_LAYERS)
add_custom_target(unit_tests)
foreach(folder IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  cmake_path(GET folder FILENAME layer)
  add_executable(${layer}_tests ${sources})
  target_link_libraries(${layer}_tests PRIVATE ${layer} conversation GTest::gmock_main rapidcheck)
  # Optimizing test bodies costs more time than it saves.
  target_compile_options(${layer}_tests PRIVATE -O0)
  add_dependencies(unit_tests ${layer}_tests)
  add_test(NAME ${layer} COMMAND ${layer}_tests --gtest_brief=1)
  set_tests_properties(${layer} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

# Snapshots and replication once more, with every value compressed.
add_test(NAME persistence_compressed COMMAND persistence_tests --gtest_brief=1 --gtest_filter=*SnapshotProperty*)
add_test(NAME replication_compressed COMMAND replication_tests --gtest_brief=1)
set_tests_properties(persistence_compressed replication_compressed PROPERTIES ENVIRONMENT REDKITE_COMPRESSION_STRESS=1)

if(REDKITE_SEARCH)
  add_test(NAME search_compressed COMMAND search_tests --gtest_brief=1 --gtest_filter=*PlainScan*)
  set_tests_properties(search_compressed PROPERTIES ENVIRONMENT REDKITE_COMPRESSION_STRESS=1)
endif()

add_subdirectory(fuzz)
