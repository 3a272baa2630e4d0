cmake_minimum_required(VERSION 3.20)

file(STRINGS include/raygrove.h version_line REGEX "^#define RG_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(raygrove VERSION ${version} LANGUAGES C
        DESCRIPTION "Batched, watertight ray tracing acceleration structures")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(RAYGROVE_TOOLS "Build the scene library, the renderer and the command line" ${top_level})
option(RAYGROVE_INSTALL "Add the install rules" ${top_level})
option(RAYGROVE_PYTHON "Build the Python module; pip sets this" OFF)
option(RAYGROVE_TESTS "Build the tests" OFF)
option(RAYGROVE_BENCH "Build the benchmarks" OFF)
option(RAYGROVE_FUZZ "Build the fuzzers; needs Clang" OFF)
set(RAYGROVE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Fusing a*b - c*d would make results differ between instruction sets, and open cracks in meshes.
add_compile_options(-ffp-contract=off -fno-fast-math -fno-math-errno -Wall -Wextra -Wshadow)
# A parent project that names no build type still gets fast kernels.
add_compile_options($<$<CONFIG:>:-O3>)
include(cmake/Sanitizers.cmake)

find_package(Threads REQUIRED)

add_subdirectory(src)
if(RAYGROVE_TOOLS)
  add_subdirectory(src/io)
  add_subdirectory(src/render)
  add_subdirectory(cli)
endif()

if(RAYGROVE_PYTHON)
  add_subdirectory(python)
endif()

# A Python wheel has its own layout.
if(RAYGROVE_INSTALL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(RAYGROVE_TESTS OR RAYGROVE_FUZZ OR RAYGROVE_BENCH)
  include(cmake/Programs.cmake)
endif()
if(RAYGROVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RAYGROVE_TESTS OR RAYGROVE_FUZZ)
  add_subdirectory(fuzz)
endif()
if(RAYGROVE_BENCH)
  add_subdirectory(bench)
endif()
