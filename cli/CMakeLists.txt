file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(raygrove_cli ${sources})
set_target_properties(raygrove_cli PROPERTIES OUTPUT_NAME raygrove
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(raygrove_cli PRIVATE . ../src)
target_link_libraries(raygrove_cli PRIVATE raygrove_render_static m)
