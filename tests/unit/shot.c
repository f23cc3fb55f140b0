/* One shot through the core alone: job file, settings, set-up, propagator and traces. */
#include "support/checks.h"
#include "support/small_shot.h"

/* Echoes from the edges would arrive after the record has ended. */
static const char uniform_rock[] = "[grid]\nshape = 33 29 29\nspacing = 10\n"
                                   "[model]\nvp = 2000\ndensity = 1000\n"
                                   "[boundary]\nabsorbing = 0\n"
                                   "[time]\ndt = 0.001\nsteps = 120\n"
                                   "[source]\nposition = 123 141 138\nfrequency = 20\ndelay = 0.055\n"
                                   "[receivers]\nline = 178 141 138  208 141 138  2\n";

static double ricker(double time)
{
    const double phase = pow(TTIW_PI * 20 * (time - 0.055), 2);
    return (1 - 2 * phase) * exp(-phase);
}

TEST(the_traces_are_the_wavelet_delayed_and_spread_over_a_sphere)
{
    small_shot shot;
    open_shot(test_context, uniform_rock, &shot);
    assert_ok(step_shot(&shot));
    const int64_t samples = shot.setup.method.time.samples;
    assert_int_equal(samples, 120);
    for (int64_t receiver = 0; receiver < 2; receiver++) {
        const double distance = 55 + 30 * (double)receiver, peak = 1000 / (4 * TTIW_PI * distance);
        for (int64_t k = 0; k < samples; k++)
            assert_near(shot.traces[receiver * samples + k], peak * ricker(0.001 * (double)k - distance / 2000),
                        0.01 * peak);
    }
    close_shot(&shot);
}

TEST(a_propagator_starts_each_shot_from_rest)
{
    enum { SAMPLES = 30 };
    small_shot shot;
    open_shot(test_context,
              "[grid]\nshape = 9 9\nspacing = 10\n[model]\nvp = 2000\n[boundary]\nabsorbing = 3\n[time]\nsteps = 30\n"
              "[source]\nposition = 40 40\nfrequency = 40\n[receivers]\nposition = 20 20\n",
              &shot);
    double first[SAMPLES];
    assert_ok(step_shot(&shot));
    memcpy(first, shot.traces, sizeof first);
    memset(shot.traces, 0, sizeof first);
    assert_ok(step_shot(&shot));
    assert_true(first[SAMPLES - 1] != 0);
    assert_memory_equal(shot.traces, first, sizeof first);
    close_shot(&shot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(the_traces_are_the_wavelet_delayed_and_spread_over_a_sphere),
        ENTRY(a_propagator_starts_each_shot_from_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
