/*
 * The numerics are every choice that trades accuracy for time. Those that the job makes stand. The rest are the
 * published scheme's, unless the job asks for an accuracy, and then they are the best that the backend has.
 */
#ifndef TTIW_NUMERICS_H
#define TTIW_NUMERICS_H

#include "grid/layer.h"
#include "setup/settings.h"

typedef struct ttiw_numerics {
    ttiw_scheme scheme;
    double spacing[3]; /* Of the mesh. */
    bool stretch, low_pass, remove_dispersion;
    ttiw_layer_choice layer;
    bool directional_limit; /* As in ttiw_limit_request. */
} ttiw_numerics;

/* What a backend can do. */
typedef struct ttiw_abilities {
    bool collocated;
    uint64_t features;
} ttiw_abilities;

/* Refuses settings that cannot go together. */
ttiw_status ttiw_check_numerics(ttiw_context *ctx, const ttiw_settings *settings);

/* All but the spacing, which is left at zero. With TTIW_FEATURE_WEIGHTS, an accuracy takes the widest fit. */
ttiw_numerics ttiw_numerics_for(const ttiw_settings *settings, ttiw_abilities abilities);

#endif
