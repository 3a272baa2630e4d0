/* Our OBJ, PLY and STL readers against Assimp's, on one generated scan in each form or on the files
 * given. Assimp does no post-processing, which is its fastest. Both read all attributes. */
#include "support/meshes.h"
#include "support/timing.h"

#include <raygrove_scene.h>

#include <assimp/cimport.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DETAIL = 360, ROUNDS = 3 }; /* a million triangles */

static void write_obj(FILE *file, const test_mesh *mesh) {
  for (const float *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 3)
    (void)fprintf(file, "v %f %f %f\n", v[0], v[1], v[2]);
  for (const uint32_t *i = mesh->indices; i < mesh->indices + 3 * mesh->triangle_count; i += 3)
    (void)fprintf(file, "f %u %u %u\n", i[0] + 1, i[1] + 1, i[2] + 1);
}

static void write_full_obj(FILE *file, const test_mesh *mesh) {
  for (const float *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 3)
    (void)fprintf(file, "v %.17g %.17g %.17g\nvt %f %f\nvn %.4f %.4f %.4f\n", v[0], v[1], v[2],
                  v[0], v[1], v[0], v[1], v[2]);
  for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
    unsigned index = mesh->indices[i] + 1;
    (void)fprintf(file, "%s %u/%u/%u%s", i % 3 ? "" : "f", index, index, index,
                  i % 3 == 2 ? "\n" : "");
  }
}

static void write_ply_header(FILE *file, const test_mesh *mesh, const char *format) {
  (void)fprintf(file,
                "ply\nformat %s 1.0\nelement vertex %zu\nproperty float x\nproperty float y\n"
                "property float z\nelement face %zu\nproperty list uchar int vertex_indices\n"
                "end_header\n",
                format, mesh->vertex_count, mesh->triangle_count);
}

static void write_ascii_ply(FILE *file, const test_mesh *mesh) {
  write_ply_header(file, mesh, "ascii");
  for (const float *v = mesh->vertices; v < mesh->vertices + 3 * mesh->vertex_count; v += 3)
    (void)fprintf(file, "%g %g %g\n", v[0], v[1], v[2]);
  for (const uint32_t *i = mesh->indices; i < mesh->indices + 3 * mesh->triangle_count; i += 3)
    (void)fprintf(file, "3 %u %u %u\n", i[0], i[1], i[2]);
}

static void write_binary_ply(FILE *file, const test_mesh *mesh) {
  write_ply_header(file, mesh, "binary_little_endian");
  (void)fwrite(mesh->vertices, sizeof(float[3]), mesh->vertex_count, file);
  for (size_t i = 0; i < mesh->triangle_count; i++) {
    (void)fputc(3, file);
    (void)fwrite(mesh->indices + 3 * i, sizeof(uint32_t), 3, file);
  }
}

static void write_ascii_stl(FILE *file, const test_mesh *mesh) {
  (void)fputs("solid scan\n", file);
  for (size_t i = 0; i < mesh->triangle_count; i++) {
    const float *v = mesh_corner(mesh, i, 0);
    (void)fprintf(file, "  facet normal %e %e %e\n    outer loop\n", v[0], v[1], v[2]);
    for (size_t corner = 0; corner < 3; corner++) {
      v = mesh_corner(mesh, i, corner);
      (void)fprintf(file, "      vertex %e %e %e\n", v[0], v[1], v[2]);
    }
    (void)fputs("    endloop\n  endfacet\n", file);
  }
  (void)fputs("endsolid scan\n", file);
}

static void write_binary_stl(FILE *file, const test_mesh *mesh) {
  const uint32_t header[21] = {[20] = (uint32_t)mesh->triangle_count};
  (void)fwrite(header, sizeof header, 1, file);
  for (size_t i = 0; i < mesh->triangle_count; i++) {
    float facet[13] = {0};
    for (size_t corner = 0; corner < 3; corner++)
      memcpy(facet + 3 + 3 * corner, mesh_corner(mesh, i, corner), sizeof(float[3]));
    (void)fwrite(facet, 50, 1, file);
  }
}

typedef struct {
  const char *path;
  rg_scene ours;
  const struct aiScene *theirs;
} reading;

static void read_ours(void *context) {
  reading *file = context;
  require_ok(rg_scene_load(&file->ours, file->path, NULL));
}

static void read_theirs(void *context) {
  reading *file = context;
  file->theirs = aiImportFile(file->path, 0);
  if (!file->theirs) require_ok(rg_fail(RG_ERROR_FORMAT, "Assimp: %s", aiGetErrorString()));
}

/* A program reads its file once, into fresh memory. So neither side may find its last pages ready.
 */
static void free_both(void *context) {
  reading *file = context;
  rg_scene_free(&file->ours);
  aiReleaseImport(file->theirs);
  file->theirs = NULL;
  (void)malloc_trim(0);
}

static void compare_on(const char *path) {
  reading file = {.path = path};
  read_ours(&file);
  size_t triangles = rg_scene_triangle_count(&file.ours);
  comparison result = compare_speed((contender){read_ours, &file, free_both},
                                    (contender){read_theirs, &file, free_both}, ROUNDS);
  print_comparison(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, triangles, result);
  free_both(&file);
}

static void compare_on_generated_files(void) {
  static const struct {
    const char *name;
    void (*write)(FILE *, const test_mesh *);
  } forms[] = {{"plain.obj", write_obj},       {"uvs-normals.obj", write_full_obj},
               {"ascii.ply", write_ascii_ply}, {"binary.ply", write_binary_ply},
               {"ascii.stl", write_ascii_stl}, {"binary.stl", write_binary_stl}};
  char folder[] = "/tmp/raygrove-bench-XXXXXX", path[64];
  if (!mkdtemp(folder)) require_ok(rg_fail(RG_ERROR_IO, "cannot make a folder in /tmp"));
  test_mesh mesh = {0};
  test_random random = {1};
  mesh_add_sphere(&mesh, DETAIL, 0.01f, &random);
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    (void)snprintf(path, sizeof path, "%s/%s", folder, forms[i].name);
    rg_output output;
    require_ok(rg_output_open(&output, path));
    forms[i].write(output.file, &mesh);
    require_ok(rg_output_commit(&output));
    compare_on(path);
    (void)unlink(path);
  }
  mesh_free(&mesh);
  (void)rmdir(folder);
}

int main(int count, char **arguments) {
  print_heading("reading, million triangles a second", "Assimp");
  if (count == 1) compare_on_generated_files();
  for (int i = 1; i < count; i++) compare_on(arguments[i]);
  return 0;
}
