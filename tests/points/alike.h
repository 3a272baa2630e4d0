/* Comparing two structures on every kind of query. */
#pragma once

#include "support/testing.h"

/* The queries are aimed at `target`. */
void assert_alike(const rg_accel *accel, const rg_accel *brute, const test_mesh *target);
