/* The commands, each defined in the file of its name. */
#pragma once

#include "options.h"

extern const command_entry cast_command;
extern const command_entry distance_command;
extern const command_entry build_command;
extern const command_entry info_command;
extern const command_entry compare_command;
