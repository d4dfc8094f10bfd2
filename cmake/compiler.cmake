# How the code is compiled and linked.

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CXX_BYTE_ORDER STREQUAL BIG_ENDIAN)
  message(FATAL_ERROR "redkite needs 64-bit, little-endian Linux. On macOS and Windows, see docs/containers.md.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# Both differ between x86-64 and arm64 by default, and results must not.
add_compile_options(-fsigned-char -ffp-contract=off)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsized-deallocation>)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
if(CMAKE_BUILD_TYPE STREQUAL Release)
  if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-fno-tree-slp-vectorize --param=inline-unit-growth=150)
    add_link_options(-fno-tree-slp-vectorize --param=inline-unit-growth=150)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(CMAKE_CXX_COMPILE_OPTIONS_IPO -flto=full)  # Clang 14's thin kind cannot link target_clones.
  endif()
endif()

# Much of a file's time goes to the headers that it shares with its neighbours.
option(CMAKE_UNITY_BUILD "Compile several files of a layer as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Command rows leave most of their fields at the default.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage)  # It takes an included source file for a header.
endif()
if(REDKITE_WERROR)
  add_compile_options(-Werror)
endif()

if(REDKITE_STATIC)
  add_link_options(-static-pie)
endif()
if(REDKITE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(REDKITE_TSAN)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
if(REDKITE_SANITIZE OR REDKITE_TSAN)
  set(REDKITE_MIMALLOC OFF)  # They bring their own malloc.
endif()
if(REDKITE_LIBFUZZER)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
