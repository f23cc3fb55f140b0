#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"

static char *append_utf8(char *out, uint32_t code)
{
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(more ? (0xff80u >> more) | code >> 6 * more : code);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static char *from_utf16(const unsigned char *bytes, size_t *size, bool big_endian)
{
    char *text = malloc(*size / 2 * 3 + 1), *out = text;
    uint32_t high = 0;
    for (size_t at = 0; text && at + 1 < *size; at += 2) {
        uint32_t code = (uint32_t)bytes[at + !big_endian] << 8 | bytes[at + big_endian];
        bool is_high = (code & 0xfc00) == 0xd800;
        if (high && (code & 0xfc00) == 0xdc00)
            code = 0x10000 + ((high & 0x3ff) << 10 | (code & 0x3ff));
        high = is_high ? code : 0;
        if (!is_high)
            out = append_utf8(out, code);
    }
    if (text)
        *size = (size_t)(out - text);
    return text;
}

static ttiw_status decode(ttiw_context *ctx, const char *path, char **text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)*text;
    bool big = size >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (bytes[0] == 0 && bytes[1] != 0));
    bool little = size >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] != 0 && bytes[1] == 0));
    if (big || little) {
        char *converted = from_utf16(bytes, &size, big);
        if (!converted)
            return ttiw_out_of_memory(ctx);
        free(*text);
        *text = converted;
    }
    (*text)[size] = '\0';
    if (strlen(*text) != size)
        return ttiw_refuse(ctx, "%s: holds zero bytes, so it is not text; save it as plain text in UTF-8", path);
    if (strncmp(*text, "\xef\xbb\xbf", 3) == 0)
        memmove(*text, *text + 3, size - 2);
    return TTIW_OK;
}

ttiw_status ttiw_read_text(ttiw_context *ctx, const char *path, int64_t most_bytes, char **out)
{
    char *text = NULL;
    int64_t size = 0;
    TTIW_TRY(ttiw_read_whole_file(ctx, path, most_bytes, &text, &size));
    ttiw_status status = decode(ctx, path, &text, (size_t)size);
    if (status == TTIW_OK)
        *out = text;
    else
        free(text);
    return status;
}

char *ttiw_next_line(char **cursor)
{
    char *line = *cursor, *end = line + strcspn(line, "\r\n");
    if (*line == '\0')
        return NULL;
    *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return line;
}

char *ttiw_trim(char *text)
{
    static const char no_break[] = "\xc2\xa0";
    while (isspace((unsigned char)*text) || strncmp(text, no_break, 2) == 0)
        text += isspace((unsigned char)*text) ? 1 : 2;
    size_t length = strlen(text);
    while (length > 0 &&
           (isspace((unsigned char)text[length - 1]) || (length > 1 && !memcmp(text + length - 2, no_break, 2))))
        length -= isspace((unsigned char)text[length - 1]) ? 1 : 2;
    text[length] = '\0';
    return text;
}

void ttiw_to_lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

bool ttiw_parse_number(const char *text, size_t length, double *value)
{
    char copy[80], *end;
    bool typeset_minus = length > 3 && memcmp(text, "\xe2\x88\x92", 3) == 0;
    size_t skipped = typeset_minus ? 3 : 0;
    if (length == 0 || length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%s%.*s", typeset_minus ? "-" : "", (int)(length - skipped), text + skipped);
    if (strcasecmp(copy, "inf") == 0 || strcasecmp(copy, "infinity") == 0) {
        *value = INFINITY;
        return true;
    }
    double number = strtod(copy, &end);
    if (*end != '\0' || copy[strspn(copy, "0123456789+-.eE")] != '\0' || !isfinite(number))
        return false;
    *value = number;
    return true;
}

int ttiw_parse_boolean(const char *text)
{
    int position = ttiw_find_word("no|yes|false|true|off|on|0|1", text);
    return position < 0 ? -1 : position % 2;
}

int ttiw_edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 63 };
    int row[LONGEST + 1], length = (int)strnlen(b, LONGEST);
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; a[i] && i < LONGEST; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            int inserted = TTIW_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = TTIW_MIN(replaced, inserted);
        }
    }
    return row[length];
}

int ttiw_find_word(const char *list, const char *word)
{
    for (int position = 0; *list; position++) {
        size_t length = strcspn(list, "|");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return position;
        list += length + (list[length] == '|');
    }
    return -1;
}

void ttiw_append_name(char *list, size_t size, const char *name)
{
    const size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

char *ttiw_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

char *ttiw_printed(void (*print)(const void *what, FILE *out), const void *what)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    print(what, out);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

bool ttiw_grow(void *address_of_array, int64_t count, size_t element_size)
{
    if (count & (count - 1))
        return true;
    void *larger = reallocarray(*(void **)address_of_array, count ? 2 * (size_t)count : 1, element_size);
    if (larger)
        *(void **)address_of_array = larger;
    return larger != NULL;
}

int ttiw_utf8_length(const char *bytes)
{
    const unsigned char *text = (const unsigned char *)bytes;
    int length = text[0] < 0x80   ? 1
                 : text[0] < 0xc2 ? 0
                 : text[0] < 0xe0 ? 2
                 : text[0] < 0xf0 ? 3
                 : text[0] < 0xf5 ? 4
                                  : 0;
    unsigned least = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    unsigned greatest = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    for (int k = 1; k < length; k++, least = 0x80, greatest = 0xbf)
        if (text[k] < least || text[k] > greatest)
            return 0;
    return length;
}

bool ttiw_is_control(const char *character)
{
    const unsigned char *bytes = (const unsigned char *)character;
    const unsigned char code = bytes[bytes[0] == 0xc2 && bytes[1] >= 0x80];
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

char *ttiw_mask_controls(char *text)
{
    for (char *at = text; *at; at += TTIW_MAX(ttiw_utf8_length(at), 1))
        if (ttiw_is_control(at) && *at != '\t' && *at != '\n')
            *at = '?';
    return text;
}
