/* Preloaded, this changes the last bit of the maths library's inexact results, as another CPU or library may. */
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* A result with few digits is probably exact, and every library gives those. */
static double nudged(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits ^= isnormal(value) && (bits & 0xffffff) != 0;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

#define NUDGE(name, parameters, arguments)                                                                             \
    double name parameters                                                                                             \
    {                                                                                                                  \
        static _Thread_local __typeof__(name) *real;                                                                   \
        if (!real)                                                                                                     \
            real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                                        \
        return nudged(real arguments);                                                                                 \
    }

NUDGE(sin, (double x), (x))
NUDGE(cos, (double x), (x))
NUDGE(tan, (double x), (x))
NUDGE(asin, (double x), (x))
NUDGE(acos, (double x), (x))
NUDGE(atan, (double x), (x))
NUDGE(exp, (double x), (x))
NUDGE(log, (double x), (x))
NUDGE(atan2, (double y, double x), (y, x))
NUDGE(hypot, (double x, double y), (x, y))
NUDGE(pow, (double x, double y), (x, y))

void sincos(double x, double *sine, double *cosine)
{
    static _Thread_local __typeof__(sincos) *real;
    if (!real)
        real = (__typeof__(sincos) *)dlsym(RTLD_NEXT, "sincos");
    real(x, sine, cosine);
    *sine = nudged(*sine);
    *cosine = nudged(*cosine);
}
