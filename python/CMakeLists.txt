# The extension module. It keeps to the limited API, so one wheel serves Python 3.10 and later.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(raygrove_python MODULE ${sources})
set_target_properties(raygrove_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so)
target_include_directories(raygrove_python PRIVATE ../src)
target_link_libraries(raygrove_python PRIVATE Python::NumPy raygrove_render_static m)
# The libraries inside stay private, so that another copy in the process cannot replace them.
target_link_options(raygrove_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(SKBUILD)
  set_target_properties(raygrove_python raygrove_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS raygrove_python DESTINATION raygrove)
  install(TARGETS raygrove_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
