/* The slots that act on whole states: stepping, swapping, zeroing, copying and measuring them. */
#include "plan.h"
#include "two_pass_kernels.h"

enum { SHORTEST_MARCH = 4, LONGEST_MARCH = 64, ENOUGH_ITEMS = 1 << 19 };

static ttiw_status step_in_slabs(ttiw_plan *plan, ttiw_task *task, const ttiw_buffers *buffers, const ttiw_box *box)
{
    static const ttiw_item_kernel passes[][2] = {
        [TTIW_TERM_STAGGERED] = {TTIW_KERNEL_flux_pass, TTIW_KERNEL_update_pass},
        [TTIW_TERM_CENTRED] = {TTIW_KERNEL_centred_flux_pass, TTIW_KERNEL_centred_update_pass},
        [TTIW_TERM_HIGH_PASS] = {TTIW_KERNEL_high_flux_pass, TTIW_KERNEL_high_update_pass},
    };
    static const ttiw_item_kernel metric_passes[][2] = {
        [TTIW_TERM_CENTRED] = {TTIW_KERNEL_centred_metric_flux_pass, TTIW_KERNEL_centred_metric_update_pass},
        [TTIW_TERM_HIGH_PASS] = {TTIW_KERNEL_high_metric_flux_pass, TTIW_KERNEL_high_metric_update_pass},
    };
    const ttiw_item_kernel *pass = (task->layout.has_metric ? metric_passes : passes)[task->layout.term];
    for (ttiw_box slab = *box; slab.lo[0] < box->hi[0]; slab.lo[0] = slab.hi[0]) {
        slab.hi[0] = TTIW_MIN(slab.lo[0] + plan->footprint.slab_planes, box->hi[0]);
        ttiw_task_set_box(task, &slab);
        int64_t lo[3], hi[3], fluxes = ttiw_flux_box(task, lo, hi);
        int64_t longest = TTIW_MAX(SHORTEST_MARCH, TTIW_MIN(fluxes / ENOUGH_ITEMS, LONGEST_MARCH));
        task->count = TTIW_CEIL_DIV(hi[0] - lo[0], TTIW_CEIL_DIV(hi[0] - lo[0], longest));
        TTIW_TRY(ttiw_runtime_launch(plan->runtime, pass[0], task, buffers, ttiw_count_marches(task, lo, hi)));
        TTIW_TRY(
            ttiw_runtime_launch(plan->runtime, pass[1], task, buffers, ttiw_count_marches(task, slab.lo, slab.hi)));
    }
    return TTIW_OK;
}

ttiw_status ttiw_step_terms(ttiw_plan *plan, int32_t variant, ttiw_task *task, const ttiw_buffers *buffers,
                            const ttiw_box *box)
{
    ttiw_task_set_box(task, box);
    if (plan->footprint.fused)
        return ttiw_runtime_step(plan->runtime, variant, task, buffers);
    TTIW_FOR_EACH_TERM(term, plan->problem.scheme) {
        ttiw_choose_term(&plan->footprint, term, &task->layout);
        TTIW_TRY(step_in_slabs(plan, task, buffers, box));
    }
    return TTIW_OK;
}

ttiw_status ttiw_plan_step(ttiw_plan *plan, ttiw_states states, const ttiw_box *box)
{
    bool fused = plan->footprint.fused;
    if (fused && !plan->tuned)
        TTIW_TRY(ttiw_plan_tune(plan, states.count));
    while (states.count > 0) {
        ttiw_task task;
        ttiw_buffers buffers;
        ttiw_plan_prepare(plan, (ttiw_states){states.first, fused ? states.count : 1}, &task, &buffers);
        TTIW_TRY(ttiw_step_terms(plan, plan->variant, &task, &buffers, box));
        states.first += (int32_t)task.states;
        states.count -= (int32_t)task.states;
    }
    return TTIW_OK;
}

ttiw_status ttiw_plan_swap(ttiw_plan *plan, ttiw_states states)
{
    for (int32_t s = 0; s < states.count; s++)
        plan->parity[states.first + s] ^= 1;
    return TTIW_OK;
}

ttiw_status ttiw_plan_zero(ttiw_plan *plan, ttiw_states states)
{
    const ttiw_layout *layout = &plan->footprint.layout;
    for (int k = 0; k < 4; k++)
        TTIW_TRY(ttiw_runtime_zero(plan->runtime, plan->fields[k / 2][k % 2],
                                   ttiw_field_index(layout, states.first, 0, 0, 0),
                                   states.count * layout->state_stride));
    memset(plan->parity + states.first, 0, (size_t)states.count);
    memset(plan->has_m + states.first, 0, (size_t)states.count * sizeof *plan->has_m);
    return TTIW_OK;
}

ttiw_status ttiw_plan_copy(ttiw_plan *plan, int32_t to_state, int32_t from_state)
{
    const ttiw_layout *layout = &plan->footprint.layout;
    int64_t to = ttiw_field_index(layout, to_state, 0, 0, 0), from = ttiw_field_index(layout, from_state, 0, 0, 0);
    plan->has_m[to_state] = plan->has_m[from_state];
    for (int k = 0; k < 4 && to != from; k++)
        TTIW_TRY(ttiw_runtime_copy(plan->runtime, plan->fields[(k / 2) ^ plan->parity[to_state]][k % 2], to,
                                   plan->fields[(k / 2) ^ plan->parity[from_state]][k % 2], from,
                                   layout->state_stride));
    return TTIW_OK;
}

ttiw_status ttiw_plan_norm(ttiw_plan *plan, int32_t state, double *largest)
{
    enum { RESULTS = 256 };
    ttiw_task task;
    ttiw_buffers buffers;
    ttiw_plan_prepare(plan, (ttiw_states){state, 1}, &task, &buffers);
    task.count = TTIW_CEIL_DIV(plan->footprint.piece_nodes, TTIW_ROW_ALIGNMENT);
    task.work_offset = TTIW_MIN(task.count, RESULTS);
    TTIW_TRY(ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_norm, &task, &buffers, task.count));
    TTIW_TRY(ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_norm_merge, &task, &buffers, task.work_offset));

    float results[RESULTS];
    TTIW_TRY(ttiw_runtime_download(plan->runtime, plan->work, task.work_offset, results));
    *largest = 0;
    for (int64_t k = 0; k < task.work_offset && !isnan(*largest); k++)
        if (!(results[k] <= *largest))
            *largest = results[k];
    return TTIW_OK;
}

ttiw_status ttiw_plan_stream(ttiw_plan *plan)
{
    if (plan->footprint.constant)
        return plan->host->fail(plan->host, TTIW_ERR_UNSUPPORTED, "the ceiling needs all properties to vary");
    ttiw_task task;
    ttiw_buffers buffers;
    ttiw_plan_prepare(plan, (ttiw_states){0, 1}, &task, &buffers);
    int64_t nodes = task.layout.shape[0] * task.layout.shape[1] * task.layout.shape[2];
    return ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_stream, &task, &buffers, nodes);
}
