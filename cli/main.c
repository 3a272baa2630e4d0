/* The raygrove command: picks a subcommand, and turns its status into a message and exit code. */
#include "commands.h"

#include <raygrove_scene.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const command_entry *const commands[] = {
    &render_command, &merge_command, &cast_command,    &distance_command,
    &build_command,  &info_command,  &compare_command, NULL,
};

static const command_entry *find_command(const char *name) {
  const command_entry *const *entry = commands;
  while (*entry && strcmp((*entry)->name, name) != 0) entry++;
  return *entry;
}

static void print_overview(FILE *stream) {
  fputs("Usage: raygrove COMMAND [OPTIONS]\n\n"
        "Casts rays at meshes, measures distances to them and renders them.\n\nCommands:\n",
        stream);
  for (const command_entry *const *entry = commands; *entry; entry++)
    fprintf(stream, "  %-10s%s\n", (*entry)->name, (*entry)->summary);
  fputs("\nOptions:\n"
        "  -h, --help     Show this help, or after a command its options and examples\n"
        "      --version  Show the version, the kernels in use and the optional features\n"
        "\nExamples:\n",
        stream);
  for (const command_entry *const *entry = commands; *entry; entry++)
    fprintf(stream, "  %.*s\n", (int)strcspn((*entry)->examples, "\n"), (*entry)->examples);
}

static void print_version(void) {
  printf("raygrove %s\nkernels: %s\n", RG_VERSION, rg_isa_name());
  for (const rg_file_format *format = rg_file_formats(); format->name; format++)
    if (format->available)
      printf("reads: %s\n", format->name);
    else
      printf("lacks: %s (built without %s)\n", format->name, format->library);
#ifdef RGI_HAVE_MPI
  puts("renders: under mpirun too");
#else
  puts("lacks: rendering under mpirun (built without MPI)");
#endif
}

static rg_status run_without_command(const char *argument) {
  if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
    print_overview(stdout);
  else if (strcmp(argument, "--version") == 0)
    print_version();
  else
    return rg_fail(RG_ERROR_ARGUMENT, "unknown %s '%s'", argument[0] == '-' ? "option" : "command",
                   argument);
  return RG_OK;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }
  const command_entry *chosen = find_command(argv[1]);
  rg_status status =
      chosen ? run_command(chosen, argc - 1, argv + 1) : run_without_command(argv[1]);
  if (status == RG_OK && (fflush(stdout) != 0 || ferror(stdout)))
    status = rg_fail(RG_ERROR_IO, "standard output: %s", strerror(errno));
  if (status == RG_OK) return EXIT_SUCCESS;

  fprintf(stderr, "raygrove: %s\n", rg_error_message());
  if (status != RG_ERROR_ARGUMENT) return EXIT_FAILURE;
  fprintf(stderr, "Try 'raygrove %s%s--help'.\n", chosen ? chosen->name : "", chosen ? " " : "");
  return EXIT_USAGE;
}
