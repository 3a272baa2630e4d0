/* Runs a command: its tables go to getopt_long, or are printed as --help. */
#include "options.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_OPTIONS = 96, FIRST_LONG_CODE = 256, HELP_COLUMN = 28, PAGE_WIDTH = 80 };

/* Prints words from `column` on, and wraps them with that indent. */
static void print_wrapped(const char *text, int column) {
  for (int at = column; *text; text += strspn(text, " ")) {
    int length = (int)strcspn(text, " \n");
    if (*text == '\n' || (at > column && at + 1 + length > PAGE_WIDTH)) {
      printf("\n%*s", column, "");
      at = column;
    }
    if (length) at += printf("%s%.*s", at > column ? " " : "", length, text);
    text += length ? length : 1;
  }
  putchar('\n');
}

static void print_option(const option_entry *entry) {
  int width = entry->letter ? printf("  -%c, ", entry->letter) : printf("      ");
  width += printf("--%s", entry->name);
  if (entry->value) width += printf(" %s", entry->value);
  if (width + 2 > HELP_COLUMN) {
    putchar('\n');
    width = 0;
  }
  printf("%*s", HELP_COLUMN - width, "");
  print_wrapped(entry->help, HELP_COLUMN);
}

static void print_help(const command_entry *command) {
  printf("Usage: raygrove %s %s\n\n", command->name, command->usage);
  print_wrapped(command->description, 0);
  for (const option_group *group = command->groups; group->options; group++) {
    if (group->title) printf("\n%s:\n", group->title);
    for (const option_entry *entry = group->options; entry->name; entry++) print_option(entry);
  }
  puts("\nExamples:");
  for (const char *line = command->examples; *line; line = strchr(line, '\n') + 1)
    printf("  %.*s\n", (int)strcspn(line, "\n"), line);
}

/* A command's tables in the form that getopt_long wants. */
typedef struct {
  struct option longs[MAX_OPTIONS + 2];
  char letters[2 * MAX_OPTIONS + 3];
  const option_entry *entries[MAX_OPTIONS];
  size_t offsets[MAX_OPTIONS];
  int count;
} option_index;

static void index_options(const option_group *groups, option_index *index) {
  char *letter = stpcpy(index->letters, ":h");
  for (const option_group *group = groups; group->options; group++)
    for (const option_entry *entry = group->options; entry->name; entry++) {
      int i = index->count++;
      assert(i < MAX_OPTIONS);
      index->entries[i] = entry;
      index->offsets[i] = group->offset + entry->offset;
      index->longs[i] = (struct option){.name = entry->name,
                                        .has_arg = entry->value ? required_argument : no_argument,
                                        .val = entry->letter ? entry->letter : FIRST_LONG_CODE + i};
      if (entry->letter) *letter++ = entry->letter;
      if (entry->letter && entry->value) *letter++ = ':';
    }
  index->longs[index->count] = (struct option){.name = "help", .val = 'h'};
}

static bool is_same_file(const char *path, const struct stat *file) {
  struct stat other;
  return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
         other.st_ino == file->st_ino;
}

/* A slip of the shell's completion must not cost the user a model or a table. */
static rg_status protect_inputs(const option_index *index, const char *settings, operands files) {
  for (int out = 0; out < index->count; out++) {
    if (index->entries[out]->file != FILE_WRITTEN) continue;
    const char *path = *(const char *const *)(settings + index->offsets[out]);
    struct stat output;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode)) continue;
    bool is_input = is_same_file("/dev/stdin", &output);
    for (size_t i = 0; i < files.count; i++) is_input |= is_same_file(files.names[i], &output);
    for (int in = 0; in < index->count; in++)
      is_input |= index->entries[in]->file == FILE_READ &&
                  is_same_file(*(const char *const *)(settings + index->offsets[in]), &output);
    if (is_input)
      return rg_fail(RG_ERROR_ARGUMENT, "%s is an input, which --%s would replace", path,
                     index->entries[out]->name);
  }
  return RG_OK;
}

static rg_status parse_and_run(const command_entry *command, int argc, char **argv,
                               char *settings) {
  option_index index = {0};
  index_options(command->groups, &index);
  for (int code; (code = getopt_long(argc, argv, index.letters, index.longs, NULL)) != -1;) {
    if (code == 'h') {
      print_help(command);
      return RG_OK;
    }
    if (code == ':') return rg_fail(RG_ERROR_ARGUMENT, "%s needs a value", argv[optind - 1]);
    if (code == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
      return rg_fail(RG_ERROR_ARGUMENT, "unknown option '-%c'", optopt);
    if (code == '?') return rg_fail(RG_ERROR_ARGUMENT, "unknown option '%s'", argv[optind - 1]);
    for (int i = 0; i < index.count; i++)
      if (index.longs[i].val == code)
        TRY(index.entries[i]->parse(index.entries[i], optarg, settings + index.offsets[i]));
  }
  operands files = {(const char *const *)argv + optind, (size_t)(argc - optind)};
  if (command->operand && !files.count)
    return rg_fail(RG_ERROR_ARGUMENT, "%s needs %s", command->name, command->operand);
  TRY(protect_inputs(&index, settings, command->may_replace_operands ? (operands){0} : files));
  return command->run(settings, files);
}

rg_status run_command(const command_entry *command, int argc, char **argv) {
  char *settings = calloc(1, command->settings_size);
  if (!settings) return out_of_memory();
  if (command->defaults) memcpy(settings, command->defaults, command->settings_size);
  rg_status status = parse_and_run(command, argc, argv, settings);
  free(settings);
  return status;
}
