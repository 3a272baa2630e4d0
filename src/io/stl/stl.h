/* What the two forms of STL share. */
#pragma once

#include "io/loader.h"
#include "io/welder.h"

enum { RGI_STL_HEADER_BYTES = 84, RGI_STL_FACET_BYTES = 50 };
/* The facets that go to the welder at once. */
enum { RGI_STL_BATCH = 64 };

rg_status rgi_read_binary_stl(rgi_loader *loader, rgi_welder *welder);
