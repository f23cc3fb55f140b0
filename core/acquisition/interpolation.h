/* The weights that put a source or receiver between nodes. */
#ifndef TTIW_INTERPOLATION_H
#define TTIW_INTERPOLATION_H

#include "model/window.h"

/* A pressure point at fractional nodes of the model, as weights on a window's nodes. */
ttiw_point ttiw_point_in_window(const ttiw_window *window, const double node[3], bool linear);

/* The operator's eta at the node nearest to a point, as the job's model has it. */
ttiw_read_result ttiw_eta_near(const ttiw_model *model, const double node[3], double *eta);

/* Shares a point between p and m as a qP wave is: by the cosine and sine of half of asin(eta). */
void ttiw_weigh_as_qp(double eta, ttiw_point *point);

#endif
