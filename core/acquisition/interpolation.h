/* The weights that put a source or receiver between nodes. */
#ifndef TTIW_INTERPOLATION_H
#define TTIW_INTERPOLATION_H

#include "model/window.h"

/* A pressure point at fractional nodes of the model, as weights on a window's nodes. */
ttiw_point ttiw_point_in_window(const ttiw_window *window, const double node[3], bool linear);

#endif
