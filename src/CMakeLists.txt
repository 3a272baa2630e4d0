# The query library. It needs only libm and pthreads.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c geom/*.c accel/*.c points/*.c kernels/*.c api/*.c)
set(kernel_sources ${sources})
list(FILTER kernel_sources INCLUDE REGEX "\\.isa\\.c$")
list(FILTER sources EXCLUDE REGEX "\\.isa\\.c$")

# Its scalar loops feed vector ones, and lose when the compiler vectorises them too.
set_source_files_properties(accel/wide/rounds.isa.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

set(isas portable)
set(flags_portable -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mpopcnt)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND isas neon)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 14)
    # On vectors that span two registers, GCC 12 crashes in the first two of these passes, and
    # with the third it makes code that crashes. GCC 14 and 15 do neither.
    set(flags_neon -fno-tree-pre -fno-tree-fre -fno-tree-dse)
    # The portable kernels, which only tests choose here, also need less optimisation to be right.
    list(APPEND flags_portable ${flags_neon} -O1)
  endif()
endif()

# Compiles `target` for one instruction set. Only *.isa.c files get these flags.
function(raygrove_use_isa target isa)
  get_property(flags GLOBAL PROPERTY raygrove_flags_${isa})
  target_compile_options(${target} PRIVATE ${flags})
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 19)
    # Clang 14 crashes when it describes optimised vector variables for a debugger.
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-gline-tables-only>)
  endif()
  target_compile_definitions(${target} PRIVATE RGI_ISA=${isa} RGI_SIMD_HEADER="simd/${isa}.h")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                               ${PROJECT_SOURCE_DIR}/src)
endfunction()
set_property(GLOBAL PROPERTY raygrove_isas ${isas})

add_library(raygrove_common OBJECT ${sources})
target_include_directories(raygrove_common PRIVATE ../include .)
set(objects $<TARGET_OBJECTS:raygrove_common>)
foreach(isa IN LISTS isas)
  set_property(GLOBAL PROPERTY raygrove_flags_${isa} ${flags_${isa}})
  add_library(raygrove_${isa} OBJECT ${kernel_sources})
  raygrove_use_isa(raygrove_${isa} ${isa})
  list(APPEND objects $<TARGET_OBJECTS:raygrove_${isa}>)
endforeach()

add_library(raygrove SHARED ${objects})
add_library(raygrove_static STATIC ${objects})
set_target_properties(raygrove PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(library raygrove raygrove_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME raygrove)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE m Threads::Threads)
  add_library(raygrove::${library} ALIAS ${library})
endforeach()
