/* The optimiser, on Rosenbrock's function. */
#include "workflows/inversion/lbfgs.h"

#include "support/checks.h"

static ttiw_status rosenbrock(void *argument, const float *point, double *value, float *gradient)
{
    (void)argument;
    const double x = point[0], valley = point[1] - x * x;
    *value = (1 - x) * (1 - x) + 100 * valley * valley;
    gradient[0] = (float)(2 * (x - 1) - 400 * x * valley);
    gradient[1] = (float)(200 * valley);
    return TTIW_OK;
}

static ttiw_status leave_alone(void *argument, float *values)
{
    (void)argument, (void)values;
    return TTIW_OK;
}

static double length_of(void *argument, const float *change)
{
    (void)argument;
    return hypotf(change[0], change[1]);
}

static void check_minimum(float greatest_x, double x)
{
    ttiw_lbfgs l;
    assert_ok(ttiw_lbfgs_create(test_context, 2, &l));
    l.point[0] = -1.2f, l.point[1] = 1;
    l.lower[0] = l.lower[1] = -2;
    l.upper[0] = greatest_x, l.upper[1] = 2;
    rosenbrock(NULL, l.point, &l.value, l.gradient);
    bool moved = true;
    for (int k = 0; k < 100 && moved; k++) {
        const double before = l.value;
        assert_ok(ttiw_lbfgs_iterate(&l, &(ttiw_lbfgs_problem){NULL, rosenbrock, leave_alone, length_of}, &moved));
        assert_true(l.value <= before && l.point[0] <= greatest_x);
    }
    assert_true(fabs(l.point[0] - x) < 1e-3 && fabs(l.point[1] - x * x) < 2e-3);
    ttiw_lbfgs_release(&l);
}

TEST(it_finds_the_minimum)
{
    check_minimum(2, 1);
}

TEST(it_slides_along_a_bound)
{
    check_minimum(0.5f, 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ENTRY(it_finds_the_minimum), ENTRY(it_slides_along_a_bound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
