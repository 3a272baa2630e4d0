#pragma once

#include "batch.h"

/* Null if there is none of that name. */
const query *find_query(const char *name);
