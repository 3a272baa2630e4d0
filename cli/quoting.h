/* Users' text, kept as text in JSON and HTML. Bytes that are not UTF-8 become U+FFFD. */
#pragma once

#include "options.h"

#include <stdio.h>

/* ["a.obj", "b.obj"] */
void print_json_names(FILE *file, operands names);
void print_json_string(FILE *file, const char *text);
/* null unless it is finite. */
void print_json_number(FILE *file, double value);

/* For an element's content or a quoted attribute. */
void print_html_text(FILE *file, const char *text);
