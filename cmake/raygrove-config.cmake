# find_package(raygrove) gives raygrove::raygrove, raygrove::raygrove_static and, where the tools
# were installed, raygrove::raygrove_render.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/raygrove-targets.cmake)
