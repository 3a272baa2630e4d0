/* The commands, each defined in a file of its name. */
#pragma once

#include "options.h"

extern const command_entry render_command;
extern const command_entry merge_command;
extern const command_entry cast_command;
extern const command_entry distance_command;
extern const command_entry build_command;
extern const command_entry info_command;
extern const command_entry compare_command;
