# Makes lib::lua and lib::bitop from the folder REDKITE_LUA_SOURCES.

if(NOT EXISTS ${REDKITE_LUA_SOURCES}/ldo.c OR NOT EXISTS ${REDKITE_LUA_SOURCES}/bit.c)
  message(FATAL_ERROR "${REDKITE_LUA_SOURCES} must be Lua 5.1.5's src folder, with LuaBitOp's bit.c added.")
endif()
file(STRINGS ${REDKITE_LUA_SOURCES}/ldo.c fix REGEX "maxstacksize \\+ p->numparams")
if(NOT fix)
  message(FATAL_ERROR "This Lua lacks the fix for CVE-2014-5461, which docs/building.md shows how to apply.")
endif()

file(GLOB sources ${REDKITE_LUA_SOURCES}/*.c)
list(FILTER sources EXCLUDE REGEX "/(lua|luac|print)\\.c$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(lua STATIC ${sources})
target_include_directories(lua SYSTEM PUBLIC ${REDKITE_LUA_SOURCES})
target_compile_options(lua PRIVATE -w)
# The linker can redirect only the calls that go from one object file to another.
set_target_properties(lua PROPERTIES UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(lib::lua ALIAS lua)
add_library(lib::bitop ALIAS lua)
