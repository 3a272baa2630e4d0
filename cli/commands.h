/* The commands, each defined in the file of its name. */
#pragma once

#include "options.h"
