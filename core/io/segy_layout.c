/* Where the traces of a SEG-Y or SU file are. Headers are often wrong about that, so each claim is tested. */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/formats.h"

/* The traces reach `used` at least, and `end` at most. Zeros lie between the two, as in a file padded to a block. */
typedef struct bounds {
    int64_t used, end;
} bounds;

static size_t without_final_zeros(const uint8_t *bytes, size_t size)
{
    while (size > 0 && bytes[size - 1] == 0)
        size--;
    return size;
}

/* Finds where the zeros at the end begin. If headers are blank, those zeros may be traces, and so count as used. */
static ttiw_status find_padding(ttiw_context *ctx, const ttiw_segy *segy, const ttiw_segy_header *first, bounds *b)
{
    uint8_t block[4096];
    b->used = b->end;
    if (without_final_zeros(first->bytes, sizeof first->bytes) == 0)
        return TTIW_OK;
    for (size_t kept = 0; kept == 0 && b->used > segy->first_trace;) {
        const int64_t size = TTIW_MIN(b->used - segy->first_trace, (int64_t)sizeof block);
        TTIW_TRY(ttiw_file_read(ctx, segy->file, b->used - size, block, (size_t)size));
        kept = without_final_zeros(block, (size_t)size);
        b->used -= size - (int64_t)kept;
    }
    return TTIW_OK;
}

/* Takes this trace length, and says whether whole traces of it fill the file. */
static bool fit_traces(ttiw_segy *segy, int64_t samples, bounds b)
{
    segy->samples = samples;
    segy->trace_bytes = segy->header_bytes + samples * segy->encoding.size;
    segy->traces = TTIW_CEIL_DIV(b.used - segy->first_trace, segy->trace_bytes);
    return samples > 0 && segy->traces > 0 && segy->first_trace + segy->traces * segy->trace_bytes <= b.end;
}

/* Whether traces of one length fill the file, with headers that all claim the same length, right or wrong. */
static ttiw_status try_equal_traces(ttiw_context *ctx, ttiw_segy *segy, int64_t samples, int64_t claimed, bounds b,
                                    bool *found)
{
    enum { SAMPLED = 128 };
    *found = fit_traces(segy, samples, b);
    const int64_t count = TTIW_MIN(segy->traces - 1, SAMPLED);
    for (int64_t k = count; k > 0 && *found; k--) {
        ttiw_segy_header header;
        TTIW_TRY(ttiw_segy_read_header(ctx, segy, k * (segy->traces - 1) / count, &header));
        *found = ttiw_segy_unsigned(&header, TTIW_TRACE_SAMPLES) == claimed;
    }
    return TTIW_OK;
}

/* Steps from header to header, each by the length that it claims. A length of 0 stands for `usual`. */
static ttiw_status try_varying_traces(ttiw_context *ctx, ttiw_segy *segy, int64_t usual, bounds b, bool *found)
{
    TTIW_SCOPED ttiw_stored_trace *table = NULL;
    int64_t at = segy->first_trace, count = 0, longest = 0;
    *found = false;
    while (at < b.used && at + segy->header_bytes <= b.end) {
        uint8_t field[2];
        TTIW_TRY(ttiw_file_read(ctx, segy->file, at + TTIW_TRACE_SAMPLES - 1, field, sizeof field));
        const int64_t own = (int64_t)ttiw_load_unsigned(field, 2, segy->encoding.big_endian);
        const int64_t samples = own > 0 ? own : usual;
        if (samples == 0)
            return TTIW_OK;
        if (!ttiw_grow(&table, count, sizeof *table))
            return ttiw_out_of_memory(ctx);
        table[count++] = (ttiw_stored_trace){at + segy->header_bytes, samples};
        longest = TTIW_MAX(longest, samples);
        at += segy->header_bytes + samples * segy->encoding.size;
    }
    if (count == 0 || at < b.used || at > b.end)
        return TTIW_OK;
    *found = true;
    segy->traces = count;
    segy->samples = longest;
    segy->trace_bytes = segy->header_bytes + longest * segy->encoding.size;
    segy->table = table;
    table = NULL;
    return TTIW_OK;
}

/* `stated` is the binary header's count of samples, or 0. It may differ from the first trace's, and both may fit. */
static ttiw_status find_traces(ttiw_context *ctx, ttiw_segy *segy, int64_t stated, int64_t end, bool *found)
{
    ttiw_segy_header first;
    bounds b = {.end = end};
    TTIW_TRY(ttiw_segy_read_header(ctx, segy, 0, &first));
    TTIW_TRY(find_padding(ctx, segy, &first, &b));
    const int64_t own = ttiw_segy_unsigned(&first, TTIW_TRACE_SAMPLES);
    TTIW_TRY(try_equal_traces(ctx, segy, own, own, b, found));
    if (own != stated && stated > 0 && (!*found || segy->traces == 1))
        TTIW_TRY(try_equal_traces(ctx, segy, stated, own, b, found));
    if (!*found)
        TTIW_TRY(try_varying_traces(ctx, segy, stated, b, found));
    *found = *found || fit_traces(segy, stated, (bounds){end, end});
    return TTIW_OK;
}

/* Of 1024 samples from the end of the first trace, how many cannot be data. INT64_MAX if the traces do not fit. */
static ttiw_status try_su_order(ttiw_context *ctx, ttiw_segy *segy, bool big_endian, int64_t *wild)
{
    enum { SAMPLED = 1024 };
    float sample[SAMPLED];
    bool found = false;
    segy->encoding = (ttiw_encoding){TTIW_IEEE, 4, big_endian};
    *wild = INT64_MAX;
    TTIW_TRY(find_traces(ctx, segy, 0, segy->file->size, &found));
    if (!found)
        return TTIW_OK;
    const ttiw_stored_trace first = ttiw_segy_trace(segy, 0);
    const int64_t count = TTIW_MIN(first.samples, SAMPLED);
    TTIW_TRY(ttiw_file_read(ctx, segy->file, first.offset + 4 * (first.samples - count), sample, (size_t)count * 4));
    *wild = ttiw_count_wild(sample, count, big_endian) * SAMPLED / count;
    return TTIW_OK;
}

/* SU has no file header, so the byte order is the one in which the traces fit, or else look like data. */
static ttiw_status lay_out_su(ttiw_context *ctx, ttiw_segy *segy)
{
    TTIW_SCOPED_SEGY ttiw_segy other = *segy;
    int64_t wild[2];
    TTIW_TRY(try_su_order(ctx, segy, false, &wild[0]));
    TTIW_TRY(try_su_order(ctx, &other, true, &wild[1]));
    if (wild[0] == INT64_MAX && wild[1] == INT64_MAX)
        return ttiw_refuse(ctx,
                           "%s: its %" PRId64 " bytes are not whole SU traces of the lengths in their headers, in "
                           "either byte order; is it cut short?",
                           segy->file->path, segy->file->size);
    if (wild[1] < wild[0]) {
        const ttiw_segy little = *segy;
        *segy = other;
        other = little;
    }
    return TTIW_OK;
}

static bool find_encoding(const uint8_t *binary, ttiw_encoding *encoding)
{
    static const ttiw_encoding by_code[17] = {
        [1] = {TTIW_IBM, 4, 0},       [2] = {TTIW_SIGNED, 4, 0},    [3] = {TTIW_SIGNED, 2, 0},
        [5] = {TTIW_IEEE, 4, 0},      [6] = {TTIW_IEEE, 8, 0},      [7] = {TTIW_SIGNED, 3, 0},
        [8] = {TTIW_SIGNED, 1, 0},    [9] = {TTIW_SIGNED, 8, 0},    [10] = {TTIW_UNSIGNED, 4, 0},
        [11] = {TTIW_UNSIGNED, 2, 0}, [12] = {TTIW_UNSIGNED, 8, 0}, [15] = {TTIW_UNSIGNED, 3, 0},
        [16] = {TTIW_UNSIGNED, 1, 0}};
    for (int big = 0; big < 2; big++) {
        uint64_t code = ttiw_load_unsigned(binary + TTIW_BINARY_FORMAT, 2, big);
        if (code < TTIW_LENGTH(by_code) && by_code[code].size) {
            *encoding = by_code[code];
            encoding->big_endian = big;
            return true;
        }
    }
    return false;
}

/* A count of -1 means that extended text headers go on up to one that holds the EndText stanza. */
static ttiw_status count_text_headers(ttiw_context *ctx, ttiw_segy *segy)
{
    for (segy->text_headers = 1; segy->text_headers <= INT16_MAX; segy->text_headers++) {
        char ascii[TTIW_TEXT_HEADER_BYTES + 1] = {0}, translated[sizeof ascii] = {0};
        int64_t at = TTIW_FILE_HEADER_BYTES + (segy->text_headers - 1) * TTIW_TEXT_HEADER_BYTES;
        if (ttiw_read_at(segy->file, at, ascii, TTIW_TEXT_HEADER_BYTES) != 0)
            break;
        for (int k = 0; k < TTIW_TEXT_HEADER_BYTES; k++) {
            translated[k] = ttiw_from_ebcdic((uint8_t)ascii[k]);
            ascii[k] = (char)(ascii[k] ? ascii[k] : ' ');
        }
        if (strcasestr(ascii, "EndText") || strcasestr(translated, "EndText"))
            return TTIW_OK;
    }
    return ttiw_refuse(ctx, "%s: its extended text headers are uncounted, and none holds ((SEG: EndText))",
                       segy->file->path);
}

/* The fields that revision 2 added, which may hold rubbish in older files. */
static void apply_revision_2(const uint8_t *binary, ttiw_segy *segy, int64_t *samples, int64_t *end)
{
    bool big = segy->encoding.big_endian;
    double interval;
    ttiw_decode((ttiw_encoding){TTIW_IEEE, 8, big}, binary + TTIW_BINARY_LONG_INTERVAL, 0, 1, &interval, 0);
    if (interval > 1e-9 && interval < 1e12)
        segy->interval = interval;
    int64_t long_samples = ttiw_load_signed(binary + TTIW_BINARY_LONG_SAMPLES, 4, big);
    int64_t first_trace = ttiw_load_signed(binary + TTIW_BINARY_FIRST_TRACE, 8, big);
    int64_t trailers = ttiw_load_signed(binary + TTIW_BINARY_TRAILERS, 4, big);
    *samples = long_samples > 0 ? long_samples : *samples;
    *end -= TTIW_MAX(trailers, 0) * TTIW_TEXT_HEADER_BYTES;
    if (first_trace >= TTIW_FILE_HEADER_BYTES && first_trace < segy->file->size)
        segy->first_trace = first_trace;
    /* Four bytes in revision 2.0 and two in 2.1; writers mix them up. */
    uint64_t extra = ttiw_load_unsigned(binary + TTIW_BINARY_EXTRA_HEADERS, 2, big);
    if (extra == 0 && binary[TTIW_BINARY_REVISION + 1] == 0)
        extra = ttiw_load_unsigned(binary + TTIW_BINARY_EXTRA_HEADERS, 4, big) & 0xffff;
    segy->header_bytes += (int64_t)extra * TTIW_TRACE_HEADER_BYTES;
}

/*
 * Before revision 1, the count of extended text headers was unassigned, and may be anything. It is believed unless
 * what follows the binary header is a trace header, or is no text in either encoding.
 */
static bool has_text_headers(const ttiw_segy *segy, int64_t samples)
{
    uint8_t block[TTIW_TEXT_HEADER_BYTES];
    if (ttiw_read_at(segy->file, TTIW_FILE_HEADER_BYTES, block, sizeof block) != 0)
        return false;
    const int64_t claimed = (int64_t)ttiw_load_unsigned(block + TTIW_TRACE_SAMPLES - 1, 2, segy->encoding.big_endian);
    if (samples > 0 && claimed == samples && memchr(block, 0, TTIW_TRACE_SAMPLES))
        return false;
    size_t ascii = 0, ebcdic = 0;
    for (size_t k = 0; k < sizeof block; k++) {
        ascii += block[k] == 0 || isspace(block[k]) || isprint(block[k]);
        ebcdic += block[k] == 0 || ttiw_from_ebcdic(block[k]) != '?';
    }
    return TTIW_MAX(ascii, ebcdic) >= sizeof block * 9 / 10;
}

static ttiw_status lay_out_segy(ttiw_context *ctx, ttiw_segy *segy)
{
    const char *path = segy->file->path;
    uint8_t binary[1 + TTIW_FILE_HEADER_BYTES]; /* Indexed from 1. */
    TTIW_TRY(ttiw_file_read(ctx, segy->file, 0, binary + 1, TTIW_FILE_HEADER_BYTES));
    if (!find_encoding(binary, &segy->encoding))
        return ttiw_refuse(ctx,
                           "%s: bytes 3225-3226 hold %d, which is no supported SEG-Y sample format; an SU file "
                           "must end in .su",
                           path, (int)ttiw_load_unsigned(binary + TTIW_BINARY_FORMAT, 2, true));
    bool big = segy->encoding.big_endian, found = false;
    int64_t samples = (int64_t)ttiw_load_unsigned(binary + TTIW_BINARY_SAMPLES, 2, big), end = segy->file->size;
    segy->interval = (double)ttiw_load_unsigned(binary + TTIW_BINARY_INTERVAL, 2, big);
    segy->metres = ttiw_load_unsigned(binary + TTIW_BINARY_UNITS, 2, big) == 2 ? 0.3048 : 1;
    segy->text_headers = ttiw_load_signed(binary + TTIW_BINARY_TEXT_HEADERS, 2, big);
    int revision = binary[TTIW_BINARY_REVISION] ? binary[TTIW_BINARY_REVISION] : binary[TTIW_BINARY_REVISION + 1];
    if (segy->text_headers < -1 || (segy->text_headers != 0 && revision != 2 && !has_text_headers(segy, samples)) ||
        (revision == 0 && segy->text_headers * TTIW_TEXT_HEADER_BYTES > end))
        segy->text_headers = 0;
    if (segy->text_headers == -1)
        TTIW_TRY(count_text_headers(ctx, segy));
    segy->first_trace = TTIW_FILE_HEADER_BYTES + segy->text_headers * TTIW_TEXT_HEADER_BYTES;
    if (revision == 2)
        apply_revision_2(binary, segy, &samples, &end);
    TTIW_TRY(find_traces(ctx, segy, samples, end, &found));
    if (found)
        return TTIW_OK;
    return ttiw_refuse(ctx,
                       "%s: ends inside trace %" PRId64 ", taking %" PRId64 " samples a trace from the binary header, "
                       "and the lengths in the trace headers do not fit either; is it cut short?",
                       path, TTIW_MAX(segy->traces, 1), samples);
}

ttiw_status ttiw_segy_lay_out(ttiw_context *ctx, const ttiw_file *file, bool su, ttiw_segy *segy)
{
    *segy = (ttiw_segy){.file = file, .su = su, .header_bytes = TTIW_TRACE_HEADER_BYTES, .metres = 1};
    return su ? lay_out_su(ctx, segy) : lay_out_segy(ctx, segy);
}

void ttiw_segy_release(ttiw_segy *segy)
{
    free(segy->table);
    segy->table = NULL;
}
