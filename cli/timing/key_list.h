/* Texts by name, in the order that they were last set. */
#ifndef TTIW_KEY_LIST_H
#define TTIW_KEY_LIST_H

#include "api/internal.h"

typedef struct key_value {
    char *key, *value;
} key_value;

/* All zeros is an empty list. */
typedef struct key_list {
    key_value *at;
    int64_t count;
} key_list;

/* Copies both texts, and puts the key last and in lower case. */
ttiw_status set_key(ttiw_context *ctx, key_list *list, const char *key, const char *value);
ttiw_status set_keys(ttiw_context *ctx, key_list *list, const key_list *from);
/* NULL if the list lacks the key. */
const char *value_of(const key_list *list, const char *key);
void release_keys(key_list *list);
#define SCOPED_KEYS __attribute__((cleanup(release_keys)))

/* As "key=value key=value", to free(); NULL if memory ran out. */
char *join_keys(const key_list *list);

#endif
