#include "io/samples.h"

#include <math.h>
#include <string.h>

uint64_t ttiw_load_unsigned(const void *from, int size, bool big_endian)
{
    uint64_t value = 0;
    for (int k = 0; k < size; k++)
        value = value << 8 | ((const uint8_t *)from)[big_endian ? k : size - 1 - k];
    return value;
}

int64_t ttiw_load_signed(const void *from, int size, bool big_endian)
{
    uint64_t sign = size > 0 ? (uint64_t)1 << (8 * size - 1) : 0;
    return (int64_t)((ttiw_load_unsigned(from, size, big_endian) ^ sign) - sign);
}

void ttiw_store_integer(void *to, int size, bool big_endian, int64_t value)
{
    for (int k = 0; k < size; k++)
        ((uint8_t *)to)[big_endian ? size - 1 - k : k] = (uint8_t)((uint64_t)value >> 8 * k);
}

void ttiw_store_float(void *to, bool big_endian, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = big_endian == TTIW_HOST_BIG_ENDIAN ? bits : __builtin_bswap32(bits);
    memcpy(to, &bits, sizeof bits);
}

static uint32_t load_word(const void *from, bool big_endian)
{
    uint32_t bits;
    memcpy(&bits, from, sizeof bits);
    return big_endian == TTIW_HOST_BIG_ENDIAN ? bits : __builtin_bswap32(bits);
}

static float load_float(const void *from, bool big_endian)
{
    uint32_t bits = load_word(from, big_endian);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A 24-bit fraction times a power of 16. Exact in double, whether or not the fraction is normalised. */
static double from_ibm(uint32_t bits)
{
    uint64_t exponent = 1023 + 4 * (bits >> 24 & 0x7f) - 4 * 64 - 24;
    return (bits & 0xffffff) * double_of((uint64_t)(bits >> 31) << 63 | exponent << 52);
}

static double decode_one(ttiw_encoding encoding, const void *from)
{
    switch (encoding.kind) {
    case TTIW_IBM:
        return from_ibm(load_word(from, encoding.big_endian));
    case TTIW_SIGNED:
        return (double)ttiw_load_signed(from, encoding.size, encoding.big_endian);
    case TTIW_UNSIGNED:
        return (double)ttiw_load_unsigned(from, encoding.size, encoding.big_endian);
    default:
        return double_of(ttiw_load_unsigned(from, 8, encoding.big_endian));
    }
}

void ttiw_decode(ttiw_encoding encoding, const void *from, int64_t from_stride, int64_t count, double *to,
                 int64_t to_stride)
{
    const char *bytes = from;
    if (encoding.kind == TTIW_IEEE && encoding.size == 4)
        for (int64_t k = 0; k < count; k++)
            to[k * to_stride] = load_float(bytes + k * from_stride, encoding.big_endian);
    else
        for (int64_t k = 0; k < count; k++)
            to[k * to_stride] = decode_one(encoding, bytes + k * from_stride);
}

const char *ttiw_encoding_name(ttiw_encoding encoding)
{
    static const char *const integers[2][9] = {
        {[1] = "int8", [2] = "int16", [3] = "int24", [4] = "int32", [8] = "int64"},
        {[1] = "uint8", [2] = "uint16", [3] = "uint24", [4] = "uint32", [8] = "uint64"},
    };
    if (encoding.kind == TTIW_IEEE)
        return encoding.size == 4 ? "float32" : "float64";
    return encoding.kind == TTIW_IBM ? "IBM float" : integers[encoding.kind == TTIW_UNSIGNED][encoding.size];
}

int64_t ttiw_count_wild(const void *from, int64_t count, bool big_endian)
{
    int64_t wild = 0;
    for (int64_t k = 0; k < count; k++) {
        float size = fabsf(load_float((const char *)from + 4 * k, big_endian));
        wild += size != 0 && !(size > 1e-20f && size < 1e12f);
    }
    return wild;
}
