#include "backend/negotiation.h"

#include "backend/discovery.h"
#include "base/text.h"

void ttiw_list_features(uint64_t features, char *text, size_t size)
{
    static const char *const names[] = {"weights", "metric", "layer_filter", "axis_images"};
    text[0] = '\0';
    for (size_t bit = 0; bit < TTIW_LENGTH(names); bit++)
        if (features >> bit & 1)
            ttiw_append_name(text, size, names[bit]);
}

static ttiw_status refuse_features(const ttiw_binding *binding, uint64_t needed)
{
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(binding->ctx, binding->settings, NULL, &files));
    char lacking[128], able[512] = "";
    ttiw_list_features(needed & ~binding->table.features, lacking, sizeof lacking);
    for (int64_t k = 0; k < files.count; k++)
        if (!files.list[k].problem && !(needed & ~files.list[k].table.features))
            ttiw_append_name(able, sizeof able, files.list[k].table.name);
    return ttiw_fail(binding->ctx, TTIW_ERR_UNSUPPORTED,
                     "%s lacks a feature that this job needs (%s); the backends that have it are: %s",
                     binding->table.name, lacking, able[0] ? able : "none");
}

ttiw_status ttiw_adapt_problem(const ttiw_binding *binding, ttiw_problem *problem)
{
    problem->type = binding->table.types & TTIW_FLOAT32 ? TTIW_FLOAT32 : TTIW_FLOAT64;
    problem->device = binding->device_index;
    problem->imaged = binding->table.scatter ? problem->imaged : 0;
    if (problem->imaged >> TTIW_IMAGE_ROTATION_X)
        problem->features |= TTIW_FEATURE_AXIS_IMAGES;
    return problem->features & ~binding->table.features ? refuse_features(binding, problem->features) : TTIW_OK;
}

ttiw_status ttiw_describe_state(ttiw_binding *binding, const ttiw_problem *problem, ttiw_state_layout *layout)
{
    const uint32_t current = 1 << TTIW_FIELD_P | 1 << TTIW_FIELD_M,
                   other = 1 << TTIW_FIELD_P_OTHER | 1 << TTIW_FIELD_M_OTHER;
    *layout = (ttiw_state_layout){sizeof *layout, current | other, current, other};
    ttiw_problem adapted = *problem;
    TTIW_TRY(ttiw_adapt_problem(binding, &adapted));
    if (!binding->table.describe_state)
        return TTIW_OK;
    TTIW_TRY(ttiw_slot_status(binding, binding->table.describe_state(&binding->host, &adapted, layout)));
    if (layout->arrays >> TTIW_FIELD_IMAGE || (layout->current | layout->exchanged) & ~layout->arrays ||
        !(layout->current >> TTIW_FIELD_P & 1) || !(layout->exchanged >> TTIW_FIELD_P_OTHER & 1))
        return ttiw_fail(binding->ctx, TTIW_ERR_DEVICE,
                         "describe_state must keep p at both time levels, use only fields 0 to 15, and list among "
                         "the arrays all that are current or exchanged");
    return TTIW_OK;
}

ttiw_status ttiw_estimate_bytes(ttiw_binding *binding, const ttiw_problem *problem, int64_t *bytes)
{
    ttiw_problem adapted = *problem;
    ttiw_state_layout layout;
    TTIW_TRY(ttiw_adapt_problem(binding, &adapted));
    TTIW_TRY(ttiw_describe_state(binding, problem, &layout));
    double nodes = (double)problem->shape[0] * (double)problem->shape[1] * (double)problem->shape[2];
    double guess =
        nodes * adapted.type * (ttiw_count_fields(layout.arrays) * (double)problem->states + TTIW_PROPERTY_COUNT);
    if (guess > 0x1p52) /* So that no plugin need fear overflow. */
        return ttiw_fail(binding->ctx, TTIW_ERR_MEMORY, "%.3g nodes need about %.3g GB, more than any device has",
                         nodes, guess / 1e9);
    *bytes = (int64_t)guess;
    return binding->table.estimate ? ttiw_slot_status(binding, binding->table.estimate(&binding->host, &adapted, bytes))
                                   : TTIW_OK;
}

ttiw_status ttiw_most_states(ttiw_binding *binding, const ttiw_problem *problem, int32_t *most)
{
    *most = INT32_MAX;
    if (binding->device.largest_array_bytes <= 0)
        return TTIW_OK;
    ttiw_state_layout layout;
    TTIW_TRY(ttiw_describe_state(binding, problem, &layout));
    int64_t bytes[2] = {0};
    ttiw_problem sized = *problem;
    for (sized.states = 1; sized.states <= 2; sized.states++)
        TTIW_TRY(ttiw_estimate_bytes(binding, &sized, &bytes[sized.states - 1]));
    const int64_t field_bytes = TTIW_MAX(1, (bytes[1] - bytes[0]) / ttiw_count_fields(layout.arrays)),
                  count = TTIW_MIN(binding->device.largest_array_bytes / field_bytes, INT32_MAX);
    *most = (int32_t)(count > 1 ? count - 1 : count); /* An array also has a margin, which is less than a state. */
    return TTIW_OK;
}
