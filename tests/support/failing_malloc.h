/* Fails the project's own calls of malloc, calloc and realloc. Link raygrove_failing_malloc. */
#pragma once

#include <raygrove.h>

/* Runs `job` with its first allocation failing, then its second, and so on until it needs no more.
 * Each failure must give RG_ERROR_MEMORY or be harmless, and every run must free all that it took.
 * Returns the number of runs that gave the error. */
size_t fail_each_malloc(rg_status (*job)(void *context), void *context);
