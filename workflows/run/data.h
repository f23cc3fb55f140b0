/* Shot records as a workflow's data. Their headers take the place of the job's sources, receivers and sampling. */
#ifndef TTIW_DATA_H
#define TTIW_DATA_H

#include "workflows/run/solver.h"

/* For a workflow's adapt, and then for its check. */
ttiw_status ttiw_adapt_to_data(ttiw_context *ctx, const ttiw_input *data, ttiw_settings *settings);
ttiw_status ttiw_check_data(ttiw_solver *solver);

/* Refuses a range whose numbers fall. */
ttiw_status ttiw_check_rising(ttiw_context *ctx, const ttiw_numbers *range);

/* Whether an offset in metres lies within a range. An empty range takes every offset. */
bool ttiw_offset_is_chosen(const ttiw_numbers *range, double offset);

/* Reads every trace in use, and refuses those that are not finite. */
ttiw_status ttiw_hash_records(const ttiw_setup *setup, uint64_t *hash);
/* Stores [receiver][sample]: the shot's traces as they were recorded, by this wavelet, and at their own interval. */
ttiw_status ttiw_read_records(const ttiw_setup *setup, const ttiw_wavelet *wavelet, const ttiw_time_axis *timing,
                              const ttiw_shot *shot, const ttiw_geometry *geometry, double *traces);

/*
 * The impedance at a geophone, which turns its velocity into about a pressure; 1 for a hydrophone. It ignores updates.
 */
ttiw_status ttiw_find_sensitivity(const ttiw_setup *setup, const ttiw_geometry *geometry, int64_t receiver,
                                  double *impedance);

#endif
