/* One line of a table, split into its fields. */
#ifndef TTIW_TABLE_FIELDS_H
#define TTIW_TABLE_FIELDS_H

#include <stdbool.h>

enum { TTIW_MOST_FIELDS = 512 };

typedef struct ttiw_fields {
    const char *text[TTIW_MOST_FIELDS];
    int count;      /* Without any empty ones at the end. */
    bool too_many;  /* Whether there is more after the last that has room. */
    char delimiter; /* A space stands for any run of white space. */
} ttiw_fields;

/* If the line that starts here has a quoted cell with line breaks in it, blanks those out and returns their number. */
int ttiw_join_quoted_lines(char *text);

/* Cuts the line up. With a delimiter of 0, it takes the one that the line suggests. */
ttiw_fields ttiw_split_fields(char *line, char delimiter);

/* Whether a field is one finite number, with a decimal point or comma. */
bool ttiw_parse_cell(const char *text, double *value);

/* A spreadsheet's error, such as #N/A or ####, begins like a comment. Skipping its row would lose a station. */
bool ttiw_is_spreadsheet_error(const char *text);

#endif
