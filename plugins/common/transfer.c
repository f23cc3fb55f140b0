/* Reads and writes boxes of a field, through staging unless the device's memory is the host's. */
#include "plan.h"

static ttiw_status move_piece(ttiw_plan *plan, const ttiw_task *task, const ttiw_buffers *buffers,
                              const ttiw_box *piece, const ttiw_view *theirs, bool inward)
{
    ttiw_view staged = ttiw_packed_view(piece, TTIW_FLOAT32, plan->staging);
    int64_t nodes = ttiw_box_nodes(piece);
    if (inward) {
        ttiw_copy_view(&staged, theirs, piece);
        TTIW_TRY(ttiw_runtime_upload(plan->runtime, plan->work, nodes, plan->staging));
        return ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_box_in, task, buffers, nodes);
    }
    TTIW_TRY(ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_box_out, task, buffers, nodes));
    TTIW_TRY(ttiw_runtime_download(plan->runtime, plan->work, nodes, plan->staging));
    ttiw_copy_view(theirs, &staged, piece);
    return TTIW_OK;
}

static bool can_defer(const ttiw_transfer *transfer, const ttiw_view *to)
{
    ttiw_view packed = ttiw_packed_view(&transfer->box, TTIW_FLOAT32, NULL);
    return transfer->flags & TTIW_TRANSFER_DEFERRED && ttiw_traits.start_download && to->type == packed.type &&
           memcmp(to->strides, packed.strides, sizeof packed.strides) == 0 &&
           ttiw_box_nodes(&transfer->box) <= INT32_MAX;
}

/* False if the device has no room for a copy of the box. */
static bool make_outbox(ttiw_plan *plan, int64_t size)
{
    if (size <= plan->outbox_size)
        return true;
    ttiw_runtime_free(plan->runtime, plan->outbox);
    plan->outbox = NULL;
    plan->outbox_size = ttiw_runtime_allocate(plan->runtime, size, &plan->outbox) == TTIW_OK ? size : 0;
    return plan->outbox_size > 0;
}

static ttiw_status move(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *theirs, bool inward)
{
    const int image = transfer->field - TTIW_FIELD_IMAGE;
    if (image < 0 ? transfer->field > TTIW_FIELD_M_OTHER : image >= TTIW_IMAGES || !(plan->problem.imaged >> image & 1))
        return plan->host->fail(plan->host, TTIW_ERR_UNSUPPORTED, "field %d is unknown here", transfer->field);
    const ttiw_box *box = &transfer->box;
    ttiw_task task;
    ttiw_buffers buffers;
    ttiw_plan_prepare(plan, (ttiw_states){image < 0 ? transfer->state : 0, 1}, &task, &buffers);
    buffers.at[0] = image < 0 ? buffers.at[TTIW_NOW + transfer->field] : plan->images;
    if (image >= 0)
        task.layout.origin = ttiw_image_origin(plan, image);

    if (ttiw_traits.host_memory) {
        float *corner = buffers.at[0];
        corner += ttiw_field_index(&task.layout, task.first_state, box->lo[0], box->lo[1], box->lo[2]);
        ttiw_view ours = {sizeof ours, TTIW_FLOAT32, corner, {task.layout.stride[0], task.layout.stride[1], 1}};
        ttiw_copy_view(inward ? &ours : theirs, inward ? theirs : &ours, box);
        return TTIW_OK;
    }
    if (!inward && can_defer(transfer, theirs)) {
        TTIW_TRY(ttiw_traits.finish_download(plan->runtime));
        if (make_outbox(plan, ttiw_box_nodes(box))) {
            buffers.at[TTIW_WORK] = plan->outbox;
            ttiw_task_set_box(&task, box);
            TTIW_TRY(ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_box_out, &task, &buffers, ttiw_box_nodes(box)));
            return ttiw_traits.start_download(plan->runtime, plan->outbox, ttiw_box_nodes(box), theirs->data);
        }
    }
    for (ttiw_box piece = {0}; ttiw_next_piece(box, plan->footprint.piece_nodes * TTIW_COEFFICIENTS, &piece);) {
        ttiw_view part = ttiw_view_of_piece(theirs, box, &piece);
        ttiw_task_set_box(&task, &piece);
        TTIW_TRY(move_piece(plan, &task, &buffers, &piece, &part, inward));
    }
    return TTIW_OK;
}

ttiw_status ttiw_plan_write(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *from)
{
    return move(plan, transfer, from, true);
}

ttiw_status ttiw_plan_read(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *to)
{
    return move(plan, transfer, to, false);
}
