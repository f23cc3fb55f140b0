/* Writes a JSON document. Inside a list, the key is NULL. */
#ifndef TTIW_JSON_H
#define TTIW_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json {
    FILE *file;
    char closers[8];
    int depth;
    bool empty;
    bool owes_warnings; /* Whether the command's warnings have yet to be listed, as they are on standard output. */
} json;

/* Opens the outermost object on standard output. */
json json_start(void);
/* The same in a file. */
json json_start_in(FILE *file);
/* Whether standard output already has its document. */
bool json_was_printed(void);

void json_object(json *out, const char *key);
void json_list(json *out, const char *key);
/* Opens a list of warnings. In the outermost object on standard output, it starts with those given so far. */
void json_warnings(json *out);
/* Closes the innermost object or list. */
void json_close(json *out);

/* NULL, and a number that is not finite, become null. */
void json_text(json *out, const char *key, const char *text);
void json_number(json *out, const char *key, double value);
void json_integer(json *out, const char *key, int64_t value);
void json_boolean(json *out, const char *key, bool value);
void json_numbers(json *out, const char *key, const double *values, int count);
void json_integers(json *out, const char *key, const int64_t *values, int count);
/* A list of texts, from names that are separated by commas. */
void json_names(json *out, const char *key, const char *names);

#endif
