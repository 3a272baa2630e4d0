# Install rules, files for pkg-config and find_package, and a Debian package.
# All of them are relocatable: the prefix may be chosen at install time, or moved later.
include(CMakePackageConfigHelpers)

set(libraries raygrove raygrove_static)
set(modules raygrove)
if(RAYGROVE_TOOLS)
  list(APPEND libraries raygrove_render)
  list(APPEND modules raygrove-render)
  if(APPLE)
    set_target_properties(raygrove_render PROPERTIES INSTALL_RPATH @loader_path)
  else()
    set_target_properties(raygrove_render PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  set_target_properties(raygrove_render raygrove_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS raygrove_cli DESTINATION bin)
  install(DIRECTORY include/ DESTINATION include)
  file(GLOB manual_pages CONFIGURE_DEPENDS docs/*.1)
  install(FILES ${manual_pages} DESTINATION share/man/man1)
else()
  install(FILES include/raygrove.h DESTINATION include)
endif()
install(TARGETS ${libraries} EXPORT raygrove LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(FILES LICENSE DESTINATION share/doc/raygrove RENAME copyright)

install(EXPORT raygrove NAMESPACE raygrove:: FILE raygrove-targets.cmake
        DESTINATION lib/cmake/raygrove)
write_basic_package_version_file(raygrove-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/raygrove-config.cmake ${PROJECT_BINARY_DIR}/raygrove-config-version.cmake
        DESTINATION lib/cmake/raygrove)

foreach(module IN LISTS modules)
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION lib/pkgconfig)
endforeach()

if(top_level)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The raygrove authors")
  set(CPACK_PACKAGE_DESCRIPTION
      "C libraries for ray and point queries and for path tracing,\nwith their headers and the raygrove command.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
