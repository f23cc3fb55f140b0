/* Sums whose bits do not depend on the order of their terms. */
#include "workflows/inversion/exact_sum.h"

#include "support/checks.h"

enum { TERMS = 101 };

/* Of either sign, and spread over twelve decades. */
static double term(int k)
{
    return sin(1.7 * k + 1) * pow(10, 6 * cos(2.3 * k));
}

static double sum_with_stride(int stride)
{
    ttiw_exact_sum sum;
    double total = 0;
    assert_ok(ttiw_exact_sum_create(test_context, 1, &sum));
    for (int k = 0; k < TERMS; k++)
        ttiw_exact_sum_add(&sum, 0, 1, &(double){term(k * stride % TERMS)});
    assert_ok(ttiw_exact_sum_finish(&sum, NULL, &total));
    ttiw_exact_sum_release(&sum);
    return total;
}

TEST(every_order_gives_the_same_bits)
{
    long double expected = 0;
    for (int k = 0; k < TERMS; k++)
        expected += term(k);
    const double first = sum_with_stride(1);
    assert_true(fabsl(first / expected - 1) < 1e-9);
    for (int stride = 2; stride < TERMS; stride++) /* The count is prime, so each stride visits every term. */
        assert_true(sum_with_stride(stride) == first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ENTRY(every_order_gives_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
