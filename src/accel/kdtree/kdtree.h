/* The k-d tree. A node is just the links to its children, below and above the plane. The link that
 * leads to it holds the plane as its value, and the axis plus one as its tag. */
#pragma once

#include "accel/tree_build.h"

rg_status rgi_build_kdtree(rgi_tree_job *job);
void rgi_survey_kdtree(const rg_accel *accel, rgi_survey *survey);
