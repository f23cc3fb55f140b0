/*
 * What the core and a backend agree on before there is a plan: the features, the arrays of a state, and the memory.
 * A plugin ignores the members of a problem that were added after it was built, and would then compute the wrong
 * thing. So every problem passes through ttiw_adapt_problem on its way to a slot.
 */
#ifndef TTIW_NEGOTIATION_H
#define TTIW_NEGOTIATION_H

#include "backend/binding.h"

/* p and m, at two time levels. */
enum { TTIW_USUAL_FIELDS = TTIW_FIELD_M_OTHER + 1 };

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the field.
/* Over the fields in one of the masks of a ttiw_state_layout. */
#define TTIW_FOR_EACH_FIELD(field, mask)                                                                               \
    for (int32_t field = ttiw_next_field(mask, 0); field >= 0; field = ttiw_next_field(mask, field + 1))
// NOLINTEND(bugprone-macro-parentheses)

/* A mask's first field from `least` on, or -1. */
static inline int32_t ttiw_next_field(uint32_t mask, int32_t least)
{
    return mask >> least ? least + __builtin_ctz(mask >> least) : -1;
}

static inline int ttiw_count_fields(uint32_t mask)
{
    return __builtin_popcount(mask);
}

/* Writes the names of a mask's features, separated by commas. */
void ttiw_list_features(uint64_t features, char *text, size_t size);

/*
 * Sets the problem's type and device from the binding, and drops images that it cannot keep.
 * Fails with TTIW_ERR_UNSUPPORTED if the backend lacks a feature that the problem needs.
 */
ttiw_status ttiw_adapt_problem(const ttiw_binding *binding, ttiw_problem *problem);

/* The arrays that make up a state in a plan for this problem. Refuses a layout that the core could not use. */
ttiw_status ttiw_describe_state(ttiw_binding *binding, const ttiw_problem *problem, ttiw_state_layout *layout);

/* The bytes that a plan would take. Fails if the backend declines. */
ttiw_status ttiw_estimate_bytes(ttiw_binding *binding, const ttiw_problem *problem, int64_t *bytes);

/* How many states a plan can have before an array is larger than the device allows, whatever memory is free. */
ttiw_status ttiw_most_states(ttiw_binding *binding, const ttiw_problem *problem, int32_t *most);

#endif
