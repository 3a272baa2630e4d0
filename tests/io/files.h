/* Small files in the test's scratch folder, and what loads from them. */
#pragma once

#include "support/testing.h"

#include <raygrove_scene.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The inputs kept for the fuzzers, which use every feature of their formats. */
#define CORPUS TEST_SOURCE_DIR "/../../fuzz/corpus/"

/* These return `name`. */
const char *write_bytes(const char *name, const void *bytes, size_t size);
const char *write_text(const char *name, const char *text);
const char *copy_file(const char *from, const char *name);
/* With a zero byte after the last. */
char *read_bytes(const char *path, size_t *size);

/* Skips the running test in a build without this library, as rg_file_formats names it. */
void need_library(const char *library);
bool has_library(const char *library);

rg_scene load(const char *path);
/* The error must name the file and contain `cause`, and the scene stay empty. */
#define assert_refused(path, cause) check_refused(path, cause, __FILE__, __LINE__)
void check_refused(const char *path, const char *cause, const char *file, int line);
void assert_warns(const rg_scene *scene, const char *text);

/* Of an instance, in world space. */
void world_corner(const rg_scene *scene, size_t instance, size_t corner, double position[3]);
/* The file must give exactly these triangles, nine numbers each, and no warning; also as geometry
 * only. */
#define assert_triangles(path, corners)                                                            \
  check_triangles(path, (const double *)(corners), sizeof(corners) / (9 * sizeof(double)))
void check_triangles(const char *path, const double *corners, size_t count);
/* Every shorter start of the file must be refused, unless it lacks only the last `forgiven`
 * bytes. */
void assert_truncation_shows(const char *path, size_t forgiven);

#define assert_vector(actual, x, y, z)                                                             \
  do {                                                                                             \
    assert_near((actual)[0], x, 1e-5);                                                             \
    assert_near((actual)[1], y, 1e-5);                                                             \
    assert_near((actual)[2], z, 1e-5);                                                             \
  } while (0)
