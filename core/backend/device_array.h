/* Arrays in a device's memory, through the slots of the backend that runs there. */
#ifndef TTIW_DEVICE_ARRAY_H
#define TTIW_DEVICE_ARRAY_H

#include "backend/binding.h"

/* The same array with rank 3, as the slots take it: [n] becomes [n][1][1], and [n][m] becomes [n][1][m]. */
ttiw_array ttiw_with_three_axes(const ttiw_array *array);
/* A contiguous array of the same shape and stream, with no data yet. */
ttiw_array ttiw_packed_like(const ttiw_array *array, int32_t type, int64_t memory);
/* The same for the nodes of a box, on the default stream. */
ttiw_array ttiw_array_for_box(const ttiw_box *box, int32_t type, int64_t memory, void *data);
int64_t ttiw_array_elements(const ttiw_array *array);
ttiw_view ttiw_view_of_array(const ttiw_array *array);

/* Refuses an array that is not where it says, or is on a device other than the backend's. */
ttiw_status ttiw_check_place(ttiw_binding *binding, const ttiw_array *array);

/* Gives a packed array its data, on the device. Freeing one that has none does nothing. */
ttiw_status ttiw_allocate_on_device(ttiw_binding *binding, ttiw_array *array);
void ttiw_free_on_device(const ttiw_binding *binding, ttiw_array *array);

/* Stores `from` times a factor, and blocks. They have rank 3 and one shape, and at least one is on the device. */
ttiw_status ttiw_copy_array(ttiw_binding *binding, const ttiw_array *to, const ttiw_array *from, double factor);

#endif
