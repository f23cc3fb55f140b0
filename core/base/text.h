/* Text as people save it: files in any common encoding, lines, numbers and misspellings. */
#ifndef TTIW_TEXT_H
#define TTIW_TEXT_H

#include <stdio.h>

#include "base/context.h"

/* Reads a whole file as UTF-8 with no byte-order mark, into memory to free(). */
ttiw_status ttiw_read_text(ttiw_context *ctx, const char *path, int64_t most_bytes, char **out);

/* Cuts the next line off at *cursor, whether it ends in LF, CR LF or CR. NULL after the last. */
char *ttiw_next_line(char **cursor);

/* Cuts off white space, no-break spaces included, at both ends. */
char *ttiw_trim(char *text);
void ttiw_to_lower(char *text);

/* Whether the first `length` bytes are one decimal number, or "inf". */
bool ttiw_parse_number(const char *text, size_t length, double *value);

/* 1 for yes, 0 for no, and -1 for any other text. */
int ttiw_parse_boolean(const char *text);

/* The length of the well-formed UTF-8 sequence that starts here, or 0. */
int ttiw_utf8_length(const char *bytes);

/* Whether a terminal would act on this character, or on this stray byte. */
bool ttiw_is_control(const char *character);
/* Puts question marks in place of those, but for tabs and line feeds, and returns the text. */
char *ttiw_mask_controls(char *text);

/* How many letters must be added, removed or replaced to turn one word into the other, ignoring case. */
int ttiw_edit_distance(const char *a, const char *b);

/* The position of a word in a list such as "a|b|c", ignoring case, or -1. */
int ttiw_find_word(const char *list, const char *word);

/* Adds a name to a list with commas, as far as there is room. */
void ttiw_append_name(char *list, size_t size, const char *name);

/* Like asprintf, but returns the text, or NULL if memory ran out. */
char *ttiw_format(const char *format, ...) TTIW_PRINTF(1);

/* What a function prints, to free(); NULL if memory ran out. */
char *ttiw_printed(void (*print)(const void *what, FILE *out), const void *what);

/* Makes room for element `count` in an array that grows by doubling. */
bool ttiw_grow(void *address_of_array, int64_t count, size_t element_size);

#endif
