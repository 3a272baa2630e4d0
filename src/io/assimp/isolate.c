/* Assimp reads a file in a child process, which sends back what it added to its copy of the scene.
 * Malformed files can make Assimp crash, loop or take all memory; here that is only an error. */
#include "io/assimp/convert.h"

#include <assimp/cimport.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  rg_status status;
  char message[1024];
  rg_scene scene; /* for its counts */
  size_t request_count;
} reply_header;

bool rgi_assimp_reads(const char *extension) {
  return strlen(extension) > 1 && strlen(extension) < 16 && aiIsExtensionSupported(extension);
}

/* ---- The child */

static void lower_limit(int resource, rlim_t value) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = RGI_MIN(limit.rlim_cur, value);
  (void)setrlimit(resource, &limit);
}

static rlim_t address_space_in_use(void) {
  char pages[32] = "";
  int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 || read(descriptor, pages, sizeof pages - 1) <= 0) return RLIM_INFINITY / 2;
  (void)close(descriptor);
  return strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

/* The allowances grow with the file, and leave room for one that is a zipped XML document. */
static void confine(uint64_t file_size) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM, SIGXCPU};
  for (size_t i = 0; i < RGI_COUNT_OF(signals); i++) (void)signal(signals[i], SIG_DFL);
  rlim_t size = RGI_MIN(file_size, (uint64_t)1 << 40);
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, 20 + size / 100000);
  lower_limit(RLIMIT_AS, address_space_in_use() + ((rlim_t)1 << 30) + 500 * size);
  int nowhere = open("/dev/null", O_WRONLY);
  (void)dup2(nowhere, STDOUT_FILENO);
  (void)dup2(nowhere, STDERR_FILENO);
}

static void send(FILE *pipe, const void *bytes, size_t size) {
  if (size) (void)fwrite(bytes, 1, size, pipe);
}

static void send_text(FILE *pipe, const char *text) { send(pipe, text, strlen(text) + 1); }

/* Images go undecoded, so that large textures do not count against the child's limits. */
static void send_scene(FILE *pipe, const rgi_loader *loader) {
  const rg_scene *scene = loader->scene, *earlier = &loader->earlier;
  for (size_t i = 0; i < loader->image_requests.count; i++) {
    const rgi_image_request *request = (const rgi_image_request *)loader->image_requests.items + i;
    send_text(pipe, request->name);
    send(pipe, &request->size, sizeof request->size);
    send(pipe, request->bytes, request->size);
  }
  for (size_t i = earlier->material_count; i < scene->material_count; i++)
    send(pipe, &scene->materials[i], sizeof(rg_material));
  for (size_t i = earlier->mesh_count; i < scene->mesh_count; i++) {
    rgi_mesh_array arrays[RGI_MESH_ARRAYS];
    rgi_mesh_arrays(&scene->meshes[i], arrays);
    send(pipe, &scene->meshes[i], sizeof(rg_scene_mesh));
    for (const rgi_mesh_array *array = arrays; array < arrays + RGI_MESH_ARRAYS; array++)
      if (*array->items) send(pipe, *array->items, array->count * array->item_size);
  }
  for (size_t i = earlier->instance_count; i < scene->instance_count; i++)
    send(pipe, &scene->instances[i], sizeof(rg_scene_instance));
  for (size_t i = earlier->light_count; i < scene->light_count; i++)
    send(pipe, &scene->lights[i], sizeof(rg_scene_light));
  for (size_t i = earlier->camera_count; i < scene->camera_count; i++)
    send(pipe, &scene->cameras[i], sizeof(rg_scene_camera));
  for (size_t i = earlier->warning_count; i < scene->warning_count; i++)
    send_text(pipe, scene->warnings[i]);
}

_Noreturn static void run_child(rgi_loader *loader, int descriptor) {
  /* The host may have closed its standard streams, whose numbers confine() takes. */
  FILE *pipe = fdopen(fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1), "wb");
  if (!pipe) _exit(EXIT_FAILURE);
  confine(loader->stream.size);
  reply_header header = {.status = rgi_import_with_assimp(loader)};
  (void)snprintf(header.message, sizeof header.message, "%s", rg_error_message());
  header.scene = *loader->scene;
  header.request_count = loader->image_requests.count;
  send(pipe, &header, sizeof header);
  if (!header.status) send_scene(pipe, loader);
  _exit(fflush(pipe) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* ---- The parent. Each step does nothing once one has failed. */

typedef struct {
  FILE *pipe;
  rg_status status;
  bool cut_short;
} receiver;

static bool receive(receiver *from, void *bytes, size_t size) {
  for (size_t got = 0; got < size && !from->status;) {
    clearerr(from->pipe);
    got += fread((char *)bytes + got, 1, size - got, from->pipe);
    from->cut_short = got < size && (feof(from->pipe) || errno != EINTR);
    if (from->cut_short) from->status = RG_ERROR_FORMAT;
  }
  return !from->status;
}

static void *receive_array(receiver *from, size_t count, size_t item_size) {
  void *items = from->status ? NULL : rgi_new_zeroed(count, item_size);
  if (items)
    (void)receive(from, items, count * item_size);
  else if (!from->status)
    from->status = RG_ERROR_MEMORY;
  return items;
}

static bool receive_text(receiver *from, char text[2 * PATH_MAX]) {
  size_t length = 0;
  while (length < 2 * PATH_MAX - 1 && receive(from, text + length, 1) && text[length]) length++;
  text[length] = 0;
  return !from->status;
}

static void receive_image(receiver *from, rgi_loader *loader) {
  char name[2 * PATH_MAX];
  size_t size = 0;
  uint32_t index;
  if (!receive_text(from, name) || !receive(from, &size, sizeof size)) return;
  void *bytes = size ? receive_array(from, size, 1) : NULL;
  if (!from->status) from->status = rgi_request_image(loader, name, bytes, size, &index);
  free(bytes);
}

static void receive_mesh(receiver *from, rg_scene *scene) {
  rg_scene_mesh mesh;
  if (!receive(from, &mesh, sizeof mesh)) return;
  rgi_mesh_array arrays[RGI_MESH_ARRAYS];
  rgi_mesh_arrays(&mesh, arrays);
  for (const rgi_mesh_array *array = arrays; array < arrays + RGI_MESH_ARRAYS; array++)
    if (*array->items) *array->items = receive_array(from, array->count, array->item_size);
  if (!from->status) from->status = rgi_scene_adopt_mesh(scene, &mesh);
  rgi_mesh_free(&mesh);
}

static void receive_scene(receiver *from, rgi_loader *loader) {
  rg_scene *scene = loader->scene;
  reply_header header;
  if (!receive(from, &header, sizeof header)) return;
  if (header.status)
    from->status = rg_fail(header.status, "%.*s", (int)sizeof header.message, header.message);
  const rg_scene *sent = &header.scene;
  rg_material material;
  rg_scene_instance instance;
  rg_scene_light light;
  rg_scene_camera camera;
  char warning[2 * PATH_MAX];
  for (size_t i = 0; i < header.request_count && !from->status; i++) receive_image(from, loader);
  while (scene->material_count < sent->material_count && receive(from, &material, sizeof material))
    from->status = rg_scene_add_material(scene, &material);
  while (scene->mesh_count < sent->mesh_count && !from->status) receive_mesh(from, scene);
  while (scene->instance_count < sent->instance_count && receive(from, &instance, sizeof instance))
    from->status = rg_scene_add_instance(scene, instance.mesh, (const double *)instance.transform);
  while (scene->light_count < sent->light_count && receive(from, &light, sizeof light))
    from->status = rg_scene_add_light(scene, &light);
  while (scene->camera_count < sent->camera_count && receive(from, &camera, sizeof camera))
    from->status = rg_scene_add_camera(scene, &camera);
  while (scene->warning_count < sent->warning_count && receive_text(from, warning))
    from->status = rgi_scene_add_warning(scene, warning);
}

static rg_status explain_death(int ending) {
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGXCPU)
    return rg_fail(RG_ERROR_FORMAT, "the file is probably malformed: Assimp never finishes it");
  return rg_fail(RG_ERROR_FORMAT,
                 "the file is probably malformed: Assimp stopped while reading it (%s)",
                 WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "no reason given");
}

rg_status rgi_read_with_assimp(rgi_loader *loader) {
  int ends[2] = {-1, -1};
  receiver from = {.pipe = pipe2(ends, O_CLOEXEC) == 0 ? fdopen(ends[0], "rb") : NULL};
  pid_t child = from.pipe ? fork() : -1;
  if (child == 0) {
    (void)close(ends[0]);
    run_child(loader, ends[1]);
  }
  if (child < 0)
    from.status = rg_fail(RG_ERROR_IO, "cannot start a process for Assimp: %s", strerror(errno));
  (void)close(ends[1]);
  receive_scene(&from, loader);
  /* Another thread's child may hold the pipe open, so closing it might not end ours. */
  if (child > 0 && from.status && !from.cut_short) (void)kill(child, SIGKILL);
  (void)(from.pipe ? fclose(from.pipe) : close(ends[0]));
  int ending = 0;
  while (child > 0 && waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
  return from.cut_short ? explain_death(ending) : from.status;
}
