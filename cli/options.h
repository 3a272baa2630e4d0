/* Commands describe their options in tables, which drive both parsing and --help. */
#pragma once

#include <raygrove.h>

typedef struct option_entry option_entry;

/* Stores `text` in `field`, or fails through option_error. */
typedef rg_status option_parser(const option_entry *option, const char *text, void *field);

struct option_entry {
  const char *name;  /* without the dashes; null ends a table */
  const char *value; /* its name in --help, null for a flag; "a|b|c" for parse_choice */
  option_parser *parse;
  size_t offset; /* of the field in the group's struct */
  const char *help;
  double min, max; /* of a number, both allowed */
  char letter;
  enum { NO_FILE, FILE_READ, FILE_WRITTEN } file; /* what a parse_text value may name */
};

option_parser parse_flag;     /* bool */
option_parser parse_text;     /* const char * */
option_parser parse_unsigned; /* unsigned */
option_parser parse_uint64;   /* uint64_t */
option_parser parse_float;    /* float */
option_parser parse_double;   /* double */
option_parser parse_choice;   /* an enum: the position among the names in `value` */
option_parser parse_vector;   /* optional_vector */
option_parser parse_size;     /* unsigned[2], written WxH */

typedef struct {
  double xyz[3];
  bool given;
} optional_vector;

/* Reads up to `capacity` finite numbers between `separators`. Returns how many, or 0 if `text`
 * holds anything else. */
size_t split_numbers(const char *text, const char *separators, double *numbers, size_t capacity);

/* Fails with "--NAME expects EXPECTED, not 'TEXT'". */
rg_status option_error(const option_entry *option, const char *text, const char *expected);

typedef struct {
  const char *title;           /* null continues the group before */
  const option_entry *options; /* null ends a list of groups */
  size_t offset;               /* of the group's struct in the command's settings */
} option_group;

/* The arguments that are not options. */
typedef struct {
  const char *const *names;
  size_t count;
} operands;

typedef struct {
  const char *name;
  const char *summary; /* one line, for the list of commands */
  const char *usage;   /* what follows the name */
  const char *description;
  const char *examples; /* lines, each ending in a newline */
  const option_group *groups;
  const char *operand;       /* what at least one of is needed, or null */
  bool may_replace_operands; /* its output holds all that they do */
  size_t settings_size;
  const void *defaults; /* of the settings; null: zeros */
  /* main prints the message of a failure, and exits with 2 for RG_ERROR_ARGUMENT, else with 1. */
  rg_status (*run)(void *settings, operands files);
} command_entry;

/* Parses argv, whose first element is the command's name, and runs the command or its --help. */
rg_status run_command(const command_entry *command, int argc, char **argv);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    rg_status tried = (call);                                                                      \
    if (tried != RG_OK) return tried;                                                              \
  } while (0)

static inline rg_status out_of_memory(void) {
  rg_fail(RG_ERROR_MEMORY, "out of memory");
  return RG_ERROR_MEMORY;
}
