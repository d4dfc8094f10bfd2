# Finds the server's libraries, and names all that are missing in one error. It looks for their files, because few of
# them come with a CMake package on every system.

# Makes the target lib::NAME. HEADER is as the code includes it, and may be in one of FOLDERS under an include folder.
# A library that is used only through its headers has no LIBRARY. ADVICE tells how to do without it.
function(use_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;DEBIAN;ADVICE" "FOLDERS;LIBRARY")
  add_library(lib::${name} INTERFACE IMPORTED GLOBAL)
  find_path(${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_FOLDERS})
  target_include_directories(lib::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(arg_LIBRARY)
    find_library(${name}_LIBRARY NAMES ${arg_LIBRARY})
    target_link_libraries(lib::${name} INTERFACE ${${name}_LIBRARY})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (arg_LIBRARY AND NOT ${name}_LIBRARY))
    set(missing "${missing}  ${name} (Debian: ${arg_DEBIAN}) ${arg_ADVICE}\n" PARENT_SCOPE)
  endif()
endfunction()

if(REDKITE_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 QUIET)
if(NOT OPENSSL_FOUND)
  string(APPEND missing "  OpenSSL 3 (Debian: libssl-dev)\n")
endif()

use_library(asio HEADER asio/io_context.hpp DEBIAN libasio-dev)
use_library(CLI11 HEADER CLI/App.hpp DEBIAN libcli11-dev)
use_library(fast_float HEADER fast_float/fast_float.h DEBIAN libfast-float-dev)
use_library(fmt HEADER fmt/format.h LIBRARY fmt DEBIAN libfmt-dev)
use_library(isa-l HEADER isa-l/crc64.h LIBRARY isal DEBIAN libisal-dev)
use_library(lzf HEADER lzf.h FOLDERS liblzf LIBRARY lzf DEBIAN liblzf-dev)
use_library(re2 HEADER re2/re2.h LIBRARY re2 DEBIAN libre2-dev)
use_library(spdlog HEADER spdlog/logger.h DEBIAN libspdlog-dev)
target_compile_definitions(lib::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
use_library(xxhash HEADER xxhash.h DEBIAN libxxhash-dev)
# Static if possible, because zstd.cpp uses the part of its interface that may change between versions.
use_library(zstd HEADER zstd.h LIBRARY libzstd.a zstd DEBIAN libzstd-dev)
if(REDKITE_MIMALLOC)
  use_library(mimalloc HEADER mimalloc.h LIBRARY mimalloc DEBIAN libmimalloc-dev
              ADVICE "or build with -DREDKITE_MIMALLOC=OFF")
endif()

# Lua must be compiled as C++, so that its errors run destructors. It must be static, so that interning.cpp can take
# the place of one of its functions. Debian has such a build, and elsewhere it is made from the sources.
set(REDKITE_LUA_SOURCES "" CACHE PATH "Lua 5.1.5's src folder, with LuaBitOp's bit.c added")
if(REDKITE_LUA AND REDKITE_LUA_SOURCES)
  include(cmake/lua_from_sources.cmake)
elseif(REDKITE_LUA)
  set(advice "or set REDKITE_LUA_SOURCES, or build with -DREDKITE_LUA=OFF")
  use_library(lua HEADER lua.h FOLDERS lua5.1 LIBRARY liblua5.1-c++.a DEBIAN liblua5.1-0-dev ADVICE ${advice})
  use_library(bitop HEADER lua-bitop.h FOLDERS lua5.1 LIBRARY liblua5.1-bitop.a DEBIAN lua-bitop-dev ADVICE ${advice})
endif()

if(REDKITE_JSON)
  set(advice "or build with -DREDKITE_JSON=OFF")
  use_library(simdjson HEADER simdjson.h LIBRARY simdjson DEBIAN libsimdjson-dev ADVICE ${advice})
endif()

if(REDKITE_SEARCH)
  set(advice "or build with -DREDKITE_SEARCH=OFF")
  use_library(stemmer HEADER libstemmer.h LIBRARY stemmer DEBIAN libstemmer-dev ADVICE ${advice})
  use_library(utf8proc HEADER utf8proc.h LIBRARY utf8proc DEBIAN libutf8proc-dev ADVICE ${advice})
endif()

if(REDKITE_CONSOLE)
  set(advice "or build with -DREDKITE_CONSOLE=OFF")
  use_library(boost HEADER boost/beast/http/parser.hpp DEBIAN libboost-dev ADVICE ${advice})
  find_file(REDKITE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js NO_CMAKE_FIND_ROOT_PATH
            DOC "Chart.js 3, as one minified script")
  if(NOT REDKITE_CHART_JS)
    string(APPEND missing "  Chart.js 3 (Debian: libjs-chart.js) or set REDKITE_CHART_JS to its file, ${advice}\n")
  endif()
endif()

if(missing)
  message(FATAL_ERROR "Install these libraries with their headers, or add their location to CMAKE_PREFIX_PATH:\n"
                      "${missing}docs/building.md has the details.")
endif()
