find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)

# A layer is a folder here, with its public headers in include/redkite. It may include only the layers that
# it links, directly or not; tests/integration/test_layers.py holds it to that.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_layer(base fmt::fmt Threads::Threads)
target_link_libraries(base PRIVATE spdlog::spdlog FastFloat::fast_float)
set_property(SOURCE base/version.cpp PROPERTY COMPILE_DEFINITIONS REDKITE_VERSION="${PROJECT_VERSION}")

add_layer(config base)
target_link_libraries(config PRIVATE CLI11::CLI11)
add_layer(types base)
add_layer(resp base)
add_layer(keyspace types)
add_layer(engine keyspace resp config)
add_layer(commands engine)
add_layer(admin commands)
add_layer(pubsub engine)

add_layer(app admin commands pubsub)
add_layer(server engine)

add_executable(redkite-server main.cpp)
target_link_libraries(redkite-server PRIVATE app server)
if(NOT REDKITE_SANITIZE)
  target_link_libraries(redkite-server PRIVATE mimalloc)
endif()
