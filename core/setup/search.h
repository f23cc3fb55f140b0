/* Finds the cheapest numerics that give an accuracy, by pilot runs. */
#ifndef TTIW_SEARCH_H
#define TTIW_SEARCH_H

#include "setup/setup.h"

/*
 * `numerics` has everything that the job fixes, and zeros for a spacing that it leaves open. The search tries other
 * meshes in the set-up, so lay the chosen one out afterwards.
 */
ttiw_status ttiw_search_numerics(ttiw_setup *setup, ttiw_binding *backend, ttiw_numerics *numerics,
                                 ttiw_estimate *estimate);

#endif
