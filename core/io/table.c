#include "io/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "io/table_fields.h"
#include "io/units.h"
#include "io/volume.h"

enum { LARGEST_FILE = 1 << 30 };

typedef struct row_list {
    ttiw_row *rows;
    int64_t count;
} row_list;

typedef struct reader {
    ttiw_context *ctx;
    const char *path;
    const ttiw_table_rule *rule;
    int64_t line;

    int width; /* 0 until the header or the first row, which also settle the delimiter. */
    char delimiter;
    int field_of[TTIW_MOST_COLUMNS];
    double to_si[TTIW_MOST_COLUMNS];
    bool is_used[TTIW_MOST_FIELDS], is_label[TTIW_MOST_FIELDS];
    int64_t title_line, title_width; /* Of the latest line that was skipped, if it looked like a row or a header. */
    /* The first lines with a decimal point, with a decimal comma, and with a number like 1,000 that may be either. */
    int64_t point_line, comma_line, unsure_line;

    row_list plain, marked;  /* The second are whole rows that begin with #. */
    int64_t early_marked[4]; /* The first line of each width that is such a row before the table has begun. */

    /* A first line of one or two whole numbers, which may count the rows and the columns. */
    struct {
        int64_t line;
        int width;
        double values[2];
    } sizes;
} reader;

#define refuse_line(in, at, format, ...) ttiw_refuse((in)->ctx, "%s:%" PRId64 ": " format, (in)->path, at, __VA_ARGS__)
#define warn_line(in, at, format, ...)                                                                                 \
    ttiw_log((in)->ctx, TTIW_LOG_WARNING, "%s:%" PRId64 ": " format, (in)->path, at, __VA_ARGS__)

/* A heading's letters and digits in lower case, and where its second word and its last begin. */
typedef struct heading {
    char name[48];
    size_t second_word, last_word;
} heading;

static heading read_heading(const char *text)
{
    heading out = {0};
    size_t length = 0;
    for (const char *at = text; *at && length + 1 < sizeof out.name; at++) {
        if (isalnum((unsigned char)*at) && at > text && !isalnum((unsigned char)at[-1]))
            out.last_word = length;
        out.second_word = out.second_word ? out.second_word : out.last_word;
        if (isalnum((unsigned char)*at))
            out.name[length++] = (char)tolower((unsigned char)*at);
    }
    return out;
}

static int find_column(const ttiw_table_rule *rule, const char *name)
{
    for (int column = 0; column < TTIW_MOST_COLUMNS && rule->columns[column].names; column++)
        if (ttiw_find_word(rule->columns[column].names, name) >= 0)
            return column;
    return -1;
}

/* The column that a heading such as "Depth (km)" names, or -1. */
static int match_heading(const ttiw_table_rule *rule, const char *text, double *to_si)
{
    heading h = read_heading(text);
    const int column = find_column(rule, h.name);
    *to_si = column >= 0 ? 1 : ttiw_unit_size(h.name + h.last_word);
    h.name[h.last_word] = '\0';
    return column >= 0 || *to_si == 0 ? column : find_column(rule, h.name);
}

/* The column that a heading's first word names, if that column may be in any unit; or -1. */
static int match_first_word(const ttiw_table_rule *rule, const char *text)
{
    heading h = read_heading(text);
    h.name[h.second_word] = '\0';
    const int column = find_column(rule, h.name);
    return column >= 0 && rule->columns[column].any_unit ? column : -1;
}

/* Counts the names that it knows, and returns a field whose column an earlier one has too, or -1. */
static int match_headings(reader *in, const ttiw_fields *row, int *known)
{
    int twice = -1;
    bool exact[TTIW_MOST_COLUMNS] = {0};
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++)
        in->field_of[column] = -1;
    for (int loosely = 0; loosely < 2; loosely++) {
        for (int k = 0; k < row->count; k++) {
            double to_si = 1;
            const int column =
                loosely ? match_first_word(in->rule, row->text[k]) : match_heading(in->rule, row->text[k], &to_si);
            if (column < 0 || (loosely && exact[column]))
                continue;
            twice = in->field_of[column] >= 0 ? k : twice;
            exact[column] = !loosely;
            in->field_of[column] = k;
            in->to_si[column] = to_si;
            ++*known;
        }
    }
    return twice;
}

static ttiw_status refuse_too_many(const reader *in)
{
    return refuse_line(in, in->line, "a table may have at most %d columns", TTIW_MOST_FIELDS);
}

static void begin_table(reader *in, const ttiw_fields *row)
{
    in->width = row->count;
    in->delimiter = row->delimiter;
    memset(in->is_used, 0, sizeof in->is_used);
    memset(in->is_label, 0, sizeof in->is_label);
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++)
        if (in->field_of[column] >= 0)
            in->is_used[in->field_of[column]] = true;
}

/* Takes the line as the header if it names every required column. */
static ttiw_status try_header(reader *in, const ttiw_fields *row, int *known)
{
    const int twice = match_headings(in, row, known);
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++)
        if (in->rule->columns[column].required && in->field_of[column] < 0)
            return TTIW_OK;
    if (row->delimiter == ' ' && 2 * *known < row->count) /* A title that mentions x and z. */
        return TTIW_OK;
    if (row->too_many)
        return refuse_too_many(in);
    if (twice >= 0)
        return refuse_line(in, in->line, "the column '%.40s' means the same as an earlier one", row->text[twice]);
    begin_table(in, row);
    for (int k = 0; k < row->count; k++) {
        if (row->text[k][0] && !in->is_used[k])
            warn_line(in, in->line, "the column '%.40s' is not used", row->text[k]);
        if (in->rule->labels && ttiw_find_word(in->rule->labels, read_heading(row->text[k]).name) >= 0)
            in->is_label[k] = true;
    }
    return TTIW_OK;
}

static ttiw_status assume_columns(reader *in, const ttiw_fields *row)
{
    const char *order = row->count < 4 ? in->rule->unnamed[row->count] : NULL;
    if (in->title_width == row->count)
        return refuse_line(in, in->title_line, "this is neither a row of numbers nor a header such as '%s'",
                           in->rule->header_example);
    if (!order)
        return refuse_line(in, in->line, "with %d column%s, a table needs a header such as '%s'", row->count,
                           row->count == 1 ? "" : "s", in->rule->header_example);
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++) {
        const char *found = strchr(order, '0' + column);
        in->field_of[column] = found ? (int)(found - order) : -1;
        in->to_si[column] = 1;
    }
    begin_table(in, row);
    return TTIW_OK;
}

static ttiw_status append(const reader *in, row_list *list, const ttiw_row *row)
{
    if (!ttiw_grow(&list->rows, list->count, sizeof *row))
        return ttiw_out_of_memory(in->ctx);
    list->rows[list->count++] = *row;
    return TTIW_OK;
}

/* The line that was held back is as wide as the rows, so for now it is the first of them. */
static ttiw_status take_sizes_as_row(reader *in)
{
    ttiw_row row = {.line = in->sizes.line};
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++)
        row.values[column] = in->field_of[column] < 0 ? NAN : in->sizes.values[in->field_of[column]];
    return append(in, &in->plain, &row);
}

static bool hold_sizes(reader *in, const ttiw_fields *row)
{
    bool whole = !in->sizes.line && row->count <= 2;
    for (int k = 0; k < row->count && whole; k++)
        whole =
            !row->text[k][strspn(row->text[k], "0123456789")] && ttiw_parse_cell(row->text[k], &in->sizes.values[k]);
    if (whole) {
        in->sizes.line = in->line;
        in->sizes.width = row->count;
    }
    return whole;
}

/* Before the first row come titles, perhaps a count of the rows, and perhaps a header, which may be a comment. */
static ttiw_status read_preamble(reader *in, const ttiw_fields *row, char mark, bool *is_row)
{
    int numbers = 0, known = 0;
    for (int k = 0; k < row->count; k++)
        numbers += ttiw_parse_cell(row->text[k], &(double){0});
    if (row->too_many && !mark && (row->delimiter != ' ' || numbers > 0))
        return refuse_too_many(in);
    if (numbers == row->count && mark == '#' && numbers < 4 && !in->early_marked[numbers])
        in->early_marked[numbers] = in->line;
    *is_row = numbers == row->count && !mark;
    if (*is_row && hold_sizes(in, row)) {
        *is_row = false;
        return TTIW_OK;
    }
    if (*is_row) {
        TTIW_TRY(assume_columns(in, row));
        return in->sizes.width == in->width ? take_sizes_as_row(in) : TTIW_OK;
    }
    TTIW_TRY(try_header(in, row, &known));
    if (known > 1 || (!mark && (known > 0 || 2 * numbers >= row->count || row->delimiter != ' '))) {
        in->title_line = in->line;
        in->title_width = row->count;
    }
    return TTIW_OK;
}

static ttiw_status note_decimal_mark(reader *in, const char *text, char delimiter)
{
    const char *comma = strchr(text, ','), *digits = text + strspn(text, "+-");
    bool thousands = comma && strlen(comma) == 4 && comma - digits <= 3 && digits[0] != '0' && delimiter != ';';
    int64_t *first = thousands           ? &in->unsure_line
                     : comma             ? &in->comma_line
                     : strchr(text, '.') ? &in->point_line
                                         : NULL;
    if (first && !*first)
        *first = in->line;
    if (in->point_line && (in->comma_line || in->unsure_line))
        return refuse_line(in, in->line,
                           "'%.40s': the table has both points and commas in numbers; use one decimal mark "
                           "and no thousands separator",
                           text);
    return TTIW_OK;
}

/*
 * Between blanks, a name or a date makes several fields. They can be told from the rest if the unused columns are all
 * together, and hold text. Then the extra fields are taken out, and hashed if the columns are labels.
 */
static void join_words(const reader *in, ttiw_fields *row, uint64_t *label)
{
    int first = 0, end = in->width, extra = row->count - in->width;
    while (first < end && in->is_used[first])
        first++;
    while (end > first && in->is_used[end - 1])
        end--;
    bool apart = first == end;
    for (int k = first; k < end; k++)
        apart |= in->is_used[k];
    int text = first;
    while (text < end && ttiw_parse_cell(row->text[text], &(double){0}))
        text++;
    if (apart || text == end)
        return;
    for (int k = end; k < end + extra && in->is_label[end - 1]; k++)
        *label = ttiw_hash(*label, row->text[k], strlen(row->text[k]));
    memmove(row->text + end, row->text + end + extra, (size_t)(in->width - end) * sizeof *row->text);
    row->count = in->width;
}

static const char *advice_on(const char *cell)
{
    if (ttiw_unit_size(cell) > 0)
        return "; put units in the header, as in 'z (ft)'";
    return isdigit((unsigned char)cell[*cell == '-']) && !cell[strspn(cell, "-0123456789.,' \xc2\xa0")] &&
                   !strchr(cell + 1, '-')
               ? "; leave out thousands separators"
               : "";
}

static ttiw_status parse_row(const reader *in, ttiw_fields *row, ttiw_row *parsed)
{
    *parsed = (ttiw_row){.line = in->line};
    if (row->too_many)
        return refuse_too_many(in);
    if (row->count > in->width && row->delimiter == ' ')
        join_words(in, row, &parsed->label);
    if (row->count > in->width)
        return refuse_line(in, in->line, "this row has %d fields, and the table has %d columns%s", row->count,
                           in->width,
                           row->delimiter == ','
                               ? "; quote text that has commas, and with decimal commas, separate columns by semicolons"
                           : row->delimiter == ' ' ? "; quote text that has blanks in it"
                                                   : "");
    if (row->count < in->width && row->delimiter == ' ')
        return refuse_line(in, in->line,
                           "this row has %d fields and the table %d columns, and blanks do not show which are empty",
                           row->count, in->width);
    for (int column = 0; column < TTIW_MOST_COLUMNS; column++) {
        int field = in->field_of[column];
        parsed->values[column] = NAN;
        if (field < 0)
            continue;
        const char *names = in->rule->columns[column].names, *text = field < row->count ? row->text[field] : "";
        if (!text[0])
            return refuse_line(in, in->line, "%.*s has no value; fill in the cells which are empty",
                               (int)strcspn(names, "|"), names);
        if (!ttiw_parse_cell(text, &parsed->values[column]))
            return refuse_line(in, in->line, "%.*s is '%.40s', which is not a number%s", (int)strcspn(names, "|"),
                               names, text, advice_on(text));
        parsed->values[column] *= in->to_si[column];
    }
    for (int k = 0; k < row->count; k++)
        if (in->is_label[k])
            parsed->label = ttiw_hash(parsed->label, row->text[k], strlen(row->text[k]));
    return TTIW_OK;
}

/* Splits a copy of a line, perhaps without what follows a blank and a #. */
static ttiw_fields split_copy(char *copy, const char *line, char delimiter, bool without_remark)
{
    memcpy(copy, line, strlen(line) + 1);
    char *remark = without_remark ? strstr(copy, " #") : NULL;
    if (remark)
        *remark = '\0';
    return ttiw_split_fields(copy, delimiter);
}

/*
 * A row is split as the header or the first row was. If that fails, it may have a delimiter of its own, as under a
 * header that was typed by hand; or what looked like a remark may be part of a name, as in "Well #2".
 */
static ttiw_status fit_row(const reader *in, const char *line, char *copy, ttiw_fields *row, ttiw_row *parsed)
{
    const char *own = strchr(line, in->delimiter);
    const struct {
        char delimiter;
        bool without_remark;
    } ways[] = {{in->delimiter, true}, {0, true}, {in->delimiter, false}, {(char)(own ? in->delimiter : 0), true}};
    ttiw_status status = TTIW_ERR_INPUT;
    for (size_t k = 0; k < TTIW_LENGTH(ways) && status != TTIW_OK; k++) { /* The last is for its message. */
        *row = split_copy(copy, line, ways[k].delimiter, ways[k].without_remark);
        status = parse_row(in, row, parsed);
    }
    return status;
}

static ttiw_status read_row(reader *in, const char *line, char *copy)
{
    ttiw_fields row;
    ttiw_row parsed;
    TTIW_TRY(fit_row(in, line, copy, &row, &parsed));
    for (int k = 0; k < row.count; k++)
        if (in->is_used[k])
            TTIW_TRY(note_decimal_mark(in, row.text[k], row.delimiter));
    return append(in, &in->plain, &parsed);
}

static ttiw_status read_line(reader *in, const char *line, char *copy)
{
    const char *start = line + strspn(line, " \t");
    const bool comment =
        (*start == '#' && !ttiw_is_spreadsheet_error(start)) || *start == '%' || strncmp(start, "//", 2) == 0;
    const char mark = (char)(comment ? *start : 0), *text = comment ? start + strspn(start, "#%/ \t") : line;
    ttiw_fields row = split_copy(copy, text, 0, in->width > 0 || strchr("+-.0123456789", text[strspn(text, " \t")]));
    if (row.count == 0)
        return TTIW_OK;
    if (!comment && in->plain.count == 0 && match_heading(in->rule, row.text[0], &(double){0}) >= 0) {
        ttiw_fields same = row;
        if (in->width > 0 && parse_row(in, &same, &(ttiw_row){0}) != TTIW_OK)
            in->width = 0; /* What was taken for the header was a comment above it. */
    }
    bool is_row = !comment;
    if (in->width == 0) {
        TTIW_TRY(read_preamble(in, &row, mark, &is_row));
    } else if (mark == '#') {
        ttiw_row parsed;
        if (fit_row(in, text, copy, &row, &parsed) == TTIW_OK || fit_row(in, start, copy, &row, &parsed) == TTIW_OK)
            return append(in, &in->marked, &parsed);
    }
    return is_row ? read_row(in, line, copy) : TTIW_OK;
}

/* Where every row begins with # in a column that is not used, those are names. */
static void settle_marked_rows(reader *in)
{
    const int64_t early = in->width < 4 ? in->early_marked[in->width] : 0;
    if (in->plain.count == 0 && !in->is_used[0]) {
        in->plain = in->marked;
        in->marked = (row_list){0};
    } else if (early || in->marked.count > 0) {
        warn_line(in, early ? early : in->marked.rows[0].line,
                  "this row begins with #, so it is left out as a comment, as are any like it%s",
                  in->is_used[0] ? "" : "; if the # is part of a name, quote the name");
    }
}

static ttiw_status settle_sizes(reader *in)
{
    const double *sizes = in->sizes.values;
    const bool as_row = in->plain.count > 0 && in->plain.rows[0].line == in->sizes.line;
    const double rows = (double)(in->plain.count - as_row), width = in->width;
    const bool counts = in->sizes.width == 1
                            ? sizes[0] == rows
                            : (sizes[0] == rows && sizes[1] == width) || (sizes[1] == rows && sizes[0] == width);
    if (!as_row && !counts)
        return refuse_line(in, in->sizes.line,
                           "this is neither a row nor a count of the %.0f rows of %d columns below it", rows,
                           in->width);
    if (as_row && counts && rows > 2) {
        warn_line(
            in, in->sizes.line,
            "this is taken as a count of the %.0f rows below it; if it is a row, put a header such as '%s' above it",
            rows, in->rule->header_example);
        memmove(in->plain.rows, in->plain.rows + 1, (size_t)--in->plain.count * sizeof *in->plain.rows);
    }
    return TTIW_OK;
}

static ttiw_status finish(reader *in)
{
    if (in->sizes.line && in->width == 0) {
        in->line = in->sizes.line;
        TTIW_TRY(assume_columns(in, &(ttiw_fields){.count = in->sizes.width}));
        TTIW_TRY(take_sizes_as_row(in));
    }
    settle_marked_rows(in);
    if (in->unsure_line && !in->comma_line)
        return refuse_line(in, in->unsure_line, "%s",
                           "a comma before three digits could be a decimal mark or a thousands "
                           "separator; write numbers with a decimal point and no separator");
    if (in->plain.count == 0 && in->title_line && !in->width)
        return refuse_line(in, in->title_line, "no line up to here is a row of numbers or a header such as '%s'",
                           in->rule->header_example);
    if (in->plain.count == 0)
        return ttiw_refuse(in->ctx, "%s: has no rows of numbers", in->path);
    return in->sizes.line ? settle_sizes(in) : TTIW_OK;
}

static ttiw_status read_lines(reader *in)
{
    TTIW_SCOPED char *text = NULL;
    TTIW_TRY(ttiw_read_text(in->ctx, in->path, LARGEST_FILE, &text));
    TTIW_SCOPED char *copy = malloc(strlen(text) + 1);
    if (!copy)
        return ttiw_out_of_memory(in->ctx);
    for (char *cursor = text; *cursor;) {
        const int joined = ttiw_join_quoted_lines(cursor);
        char *line = ttiw_next_line(&cursor);
        in->line++;
        line[strcspn(line, "\x1a")] = '\0'; /* The end-of-file mark of DOS. */
        TTIW_TRY(read_line(in, line, copy));
        in->line += joined;
    }
    return finish(in);
}

ttiw_status ttiw_table_read(ttiw_context *ctx, const char *path, const ttiw_table_rule *rule, ttiw_row **rows,
                            int64_t *count)
{
    reader in = {.ctx = ctx, .path = path, .rule = rule};
    const ttiw_status status = ttiw_name_foreign_format(ctx, path, read_lines(&in));
    free(in.marked.rows);
    if (status != TTIW_OK) {
        free(in.plain.rows);
        return status;
    }
    *rows = in.plain.rows;
    *count = in.plain.count;
    return TTIW_OK;
}
