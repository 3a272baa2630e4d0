# Scene, image and table files. Each library is optional: without it, its formats give an error.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(raygrove_io OBJECT)
target_include_directories(raygrove_io PUBLIC ${PROJECT_SOURCE_DIR}/include
                                       PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(raygrove_io PUBLIC m)

find_package(PkgConfig QUIET)

# Defines RGI_HAVE_<name> as 0 or 1. Where the pkg-config module is unwanted or missing, the sources
# that match `pattern` are left out.
function(raygrove_optional_library name module pattern formats)
  option(RAYGROVE_WITH_${name} "Read ${formats} where ${module} is installed" ON)
  if(RAYGROVE_WITH_${name} AND PKG_CONFIG_FOUND)
    pkg_check_modules(RAYGROVE_${name} QUIET ${module})
  endif()
  if(RAYGROVE_WITH_${name} AND RAYGROVE_${name}_FOUND)
    target_compile_definitions(raygrove_io PRIVATE RGI_HAVE_${name}=1)
    target_include_directories(raygrove_io SYSTEM PRIVATE ${RAYGROVE_${name}_INCLUDE_DIRS})
    target_link_libraries(raygrove_io PUBLIC ${RAYGROVE_${name}_LINK_LIBRARIES})
  else()
    target_compile_definitions(raygrove_io PRIVATE RGI_HAVE_${name}=0)
    list(FILTER sources EXCLUDE REGEX "/src/io/${pattern}[^/]*$")
    set(sources ${sources} PARENT_SCOPE)
    message(STATUS "Building without ${module}: this build will not read ${formats}")
  endif()
endfunction()

raygrove_optional_library(CJSON libcjson gltf/ "glTF")
raygrove_optional_library(ASSIMP assimp assimp/ "Collada, FBX, 3MF and other scene formats")
raygrove_optional_library(PNG libpng image/read_png "PNG images")
raygrove_optional_library(JPEG libjpeg image/read_jpeg "JPEG images")
raygrove_optional_library(OPENEXR OpenEXR>=3.1 image/read_exr "EXR images")
target_sources(raygrove_io PRIVATE ${sources})
