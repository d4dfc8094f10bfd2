find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(OpenSSL REQUIRED)

# Most of an unoptimized build's time goes to reading these. The other presets leave that to ccache, and so they
# notice a missing include.
if(REDKITE_TSAN)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(precompiled PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(precompiled PRIVATE
    <algorithm> <bitset> <charconv> <chrono> <cmath> <deque> <filesystem> <functional> <list> <map> <memory> <optional>
    <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)
endif()

# A layer is a folder here. It may include only the layers that it links, directly or not;
# tests/integration/test_layers.py holds it to that. The core's headers are in include/redkite.
function(add_layer folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY REDKITE_LAYERS ${folder})
  if(TARGET precompiled)
    target_precompile_headers(${name} REUSE_FROM precompiled)
  endif()
endfunction()

# The core.
add_layer(base fmt::fmt Threads::Threads)
target_link_libraries(base PRIVATE spdlog::spdlog FastFloat::fast_float)
set_property(SOURCE base/version.cpp PROPERTY COMPILE_DEFINITIONS REDKITE_VERSION="${PROJECT_VERSION}")
if(NOT REDKITE_SANITIZE AND NOT REDKITE_TSAN)
  target_link_libraries(base PUBLIC mimalloc)
  set_property(SOURCE base/memory/heap.cpp PROPERTY COMPILE_DEFINITIONS REDKITE_MIMALLOC)
endif()
add_layer(config base)
target_link_libraries(config PRIVATE CLI11::CLI11)
add_layer(resp base)
add_layer(storage base)
add_layer(rdb storage)
target_link_libraries(rdb PRIVATE isal lzf)
add_layer(keyspace rdb)
target_link_libraries(keyspace PRIVATE OpenSSL::Crypto)
add_layer(engine keyspace resp config)

# Value types.
add_layer(types/common engine)
add_layer(types/members common)
add_layer(types/string common)
add_layer(types/bitmap string)
add_layer(types/bloom string)
add_layer(types/hyperloglog string)
add_layer(types/list common)
add_layer(types/hash members)
add_layer(types/set members)
add_layer(types/sorted_set common)
add_layer(types/geo sorted_set)
add_layer(types/stream common)

# Features.
add_layer(features/keys common)
add_layer(features/set_algebra set sorted_set)
add_layer(features/sort hash list set sorted_set string)
add_layer(features/connection keys)
add_layer(features/transactions engine)
add_layer(features/admin connection)
add_layer(features/compression admin)
# Static, because zstd.cpp uses the part of its interface that may change between versions.
target_link_libraries(compression PRIVATE libzstd.a)
add_layer(features/pubsub engine)
add_layer(features/acl admin pubsub)
target_link_libraries(acl PRIVATE OpenSSL::Crypto)
add_layer(features/persistence engine)
add_layer(features/replication persistence pubsub)
add_layer(features/waiting engine)
add_layer(features/locks connection hash persistence pubsub waiting)
add_layer(features/cache locks pubsub string waiting)
add_layer(features/throttle string)
if(REDKITE_LUA)
  add_layer(features/scripting acl persistence)
  # Static, for speed and so that interning.cpp can take the place of luaS_newlstr.
  target_link_libraries(scripting PRIVATE liblua5.1-bitop.a liblua5.1-c++.a OpenSSL::Crypto)
  set(intern _Z12luaS_newlstrP9lua_StatePKcm)
  set_property(SOURCE features/scripting/lua/interning.cpp PROPERTY COMPILE_DEFINITIONS REDKITE_LUA_INTERN="${intern}")
  target_link_options(scripting INTERFACE LINKER:--wrap=${intern},--undefined=__wrap_${intern})
  set_property(SOURCE app/install.cpp PROPERTY COMPILE_DEFINITIONS REDKITE_LUA)
endif()

# The app installs every layer above, so it links them all.
get_property(installed GLOBAL PROPERTY REDKITE_LAYERS)
list(TRANSFORM installed REPLACE ".*/" "")
add_layer(app ${installed})

add_layer(server acl persistence)
target_link_libraries(server PRIVATE OpenSSL::SSL systemd)
if(REDKITE_TSAN)
  target_compile_options(server PRIVATE -Wno-tsan)  # asio has fences, which TSan does not follow.
endif()

add_executable(redkite-server main.cpp)
target_link_libraries(redkite-server PRIVATE app server)
