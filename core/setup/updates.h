/* Reading a set-up's model and wavelet, and replacing them between iterations. */
#ifndef TTIW_UPDATES_H
#define TTIW_UPDATES_H

#include "setup/setup.h"

/* Arrays for the parameters on the model's grid, and for the wavelet. One that takes no part has no data. */
typedef struct ttiw_parameter_views {
    ttiw_view model[TTIW_UPDATABLE], wavelet;
} ttiw_parameter_views;

const char *ttiw_parameter_name(int property);

/* The wavelet's sampling as a parameter, with no samples. A Ricker counts as one sample for each step. */
ttiw_wavelet ttiw_parameter_sampling(const ttiw_setup *setup);
/* The same with a view's samples, or zeros if that is NULL. Release it even if this fails. */
ttiw_status ttiw_wavelet_of_view(const ttiw_setup *setup, const ttiw_view *view, ttiw_wavelet *wavelet);

/* Refuses values that are not finite. */
ttiw_status ttiw_check_finite(const ttiw_setup *setup, const ttiw_parameter_views *values);

ttiw_status ttiw_setup_read_parameters(const ttiw_setup *setup, const ttiw_parameter_views *values);
/* If any value is out of range, or the time step would be unstable, nothing changes. */
ttiw_status ttiw_setup_update(ttiw_setup *setup, const ttiw_parameter_views *values);
/* The same for a model that the backend has accepted, whose limit may round to just under the time step here. */
ttiw_status ttiw_adopt_checked_model(ttiw_setup *setup, const ttiw_view *views);

/* An update that lies wholly below this looks to be in the wrong unit. It is 0 if the job's own values are that small.
 */
double ttiw_least_usual_value(const ttiw_setup *setup, int property);

#endif
