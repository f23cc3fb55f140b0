#include "timing/key_list.h"

#include <stdlib.h>
#include <strings.h>

static int64_t position_of(const key_list *list, const char *key)
{
    int64_t k = 0;
    while (k < list->count && strcasecmp(list->at[k].key, key) != 0)
        k++;
    return k;
}

ttiw_status set_key(ttiw_context *ctx, key_list *list, const char *key, const char *value)
{
    const key_value fresh = {strdup(key), strdup(value)};
    if (!fresh.key || !fresh.value || !ttiw_grow(&list->at, list->count, sizeof *list->at)) {
        free(fresh.key);
        free(fresh.value);
        return ttiw_out_of_memory(ctx);
    }
    ttiw_to_lower(fresh.key);
    const int64_t old = position_of(list, key);
    if (old < list->count) {
        free(list->at[old].key);
        free(list->at[old].value);
        memmove(list->at + old, list->at + old + 1, (size_t)(--list->count - old) * sizeof *list->at);
    }
    list->at[list->count++] = fresh;
    return TTIW_OK;
}

ttiw_status set_keys(ttiw_context *ctx, key_list *list, const key_list *from)
{
    for (int64_t k = 0; k < from->count; k++)
        TTIW_TRY(set_key(ctx, list, from->at[k].key, from->at[k].value));
    return TTIW_OK;
}

const char *value_of(const key_list *list, const char *key)
{
    const int64_t k = position_of(list, key);
    return k < list->count ? list->at[k].value : NULL;
}

void release_keys(key_list *list)
{
    for (int64_t k = 0; k < list->count; k++) {
        free(list->at[k].key);
        free(list->at[k].value);
    }
    free(list->at);
    *list = (key_list){0};
}

char *join_keys(const key_list *list)
{
    char *text = strdup("");
    for (int64_t k = 0; k < list->count && text; k++) {
        TTIW_SCOPED char *before = text;
        text = ttiw_format("%s%s%s=%s", before, k ? " " : "", list->at[k].key, list->at[k].value);
    }
    return text;
}
