/* The structures, as compiled for one instruction set. */
#include "base/compiler.h"

const char *const RGI_PASTE(rgi_isa_name, RGI_ISA) = RGI_QUOTE(RGI_ISA);
