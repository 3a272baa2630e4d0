/* The rows of the benchmark's table. */
#pragma once

#include "embree/contest.h"

/* Selects by a comma-separated list of rows and groups. Returns false for an unknown name. */
bool select_rows(const char *names);
void list_rows(void);

/* Measures and prints the selected rows, with side * side rays in a set. */
void run_rows(contest *match, size_t side);
/* Over all the scenes so far. */
void print_means(void);
