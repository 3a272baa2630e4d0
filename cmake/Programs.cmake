# What tests, fuzzers and benchmarks share. Each is one C file, found by its name.

# Sets `result` to the library that `source` needs, going by its folder and its includes: a static
# one, so that internal functions can be reached too. It is empty if that library is not being built.
function(raygrove_library_for source result)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
  file(STRINGS ${source} includes REGEX "^#include")
  if("${path}${includes}" MATCHES "[/\"](render|io)/|raygrove_[a-z]+\\.h")
    set(library raygrove_render_static)
  else()
    set(library raygrove_static)
  endif()
  if(NOT TARGET ${library})
    set(library "")
  endif()
  set(${result} ${library} PARENT_SCOPE)
endfunction()

# Adds the program `name`, unless its library is not being built. Further arguments are libraries.
function(raygrove_add_program name source)
  raygrove_library_for(${source} library)
  if(library)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARGN} raygrove_generated ${library} m Threads::Threads)
  endif()
endfunction()

# Generated meshes and rays, and the other helpers that need no test framework.
add_library(raygrove_generated STATIC)
foreach(name allocator distant meshes random rays)
  target_sources(raygrove_generated PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/${name}.c)
endforeach()
target_include_directories(raygrove_generated PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(raygrove_generated PUBLIC raygrove_static)
