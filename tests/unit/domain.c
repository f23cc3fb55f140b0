/* One shot cut into domains, with threads in place of MPI's processes. */
#include "propagate/domain.h"
#include "support/checks.h"
#include "support/domain_threads.h"
#include "support/small_shot.h"

#define ROUGH_SHOT                                                                                                     \
    "[model]\nvp = random 2000 3000\nepsilon = random 0.1 0.2\ndelta = random 0 0.1\ntilt = random 0 60\n"             \
    "[boundary]\nabsorbing = 3\nfree_surface = yes\n[time]\nsteps = 70\n[grid]\nspacing = 10\n"
static const char along_x[] = ROUGH_SHOT "shape = 31 1 9\n[source]\nposition = 151 0 33\nfrequency = 50\n"
                                         "[receivers]\nline = 0 0 15  300 0 70  14\n";
static const char along_y[] = ROUGH_SHOT "shape = 2 31 4\n[source]\nposition = 4 151 13\nfrequency = 50\n"
                                         "[receivers]\nline = 0 0 15  10 300 30  14\n";

static ttiw_status step_domain(const ttiw_group *group, void *shots)
{
    small_shot *shot = (small_shot *)shots + group->rank;
    shot->propagator.domains = group;
    return step_shot(shot);
}

static void assert_same_traces(const char *job, int count)
{
    small_shot alone, shots[MOST_DOMAINS];
    ttiw_context *contexts[MOST_DOMAINS];
    open_shot(test_context, job, &alone);
    assert_ok(step_shot(&alone));
    for (int rank = 0; rank < count; rank++) {
        assert_ok(ttiw_context_create(&contexts[rank]));
        open_shot(contexts[rank], job, &shots[rank]);
    }
    run_as_group(count, step_domain, shots);

    const int64_t values = alone.geometry.receiver_count * alone.setup.method.time.samples;
    double largest = 0, node_steps = 0;
    for (int64_t k = 0; k < values; k++)
        largest = fmax(largest, fabs(alone.traces[k]));
    assert_true(largest > 0);
    for (int rank = 0; rank < count; rank++) {
        for (int64_t k = 0; k < values; k++)
            assert_near(shots[rank].traces[k], alone.traces[k], 1e-14 * largest);
        node_steps += shots[rank].propagator.statistics.node_steps;
        close_shot(&shots[rank]);
        ttiw_context_destroy(contexts[rank]);
    }
    assert_near(node_steps, alone.propagator.statistics.node_steps, 0); /* No node is stepped twice. */
    close_shot(&alone);
}

TEST(domains_along_x_give_one_propagators_traces)
{
    for (int count = 2; count <= MOST_DOMAINS; count++)
        assert_same_traces(along_x, count);
}

TEST(domains_along_y_give_one_propagators_traces)
{
    assert_same_traces(along_y, 3);
}

TEST(a_domain_must_be_as_deep_as_a_halo)
{
    small_shot shot;
    open_shot(test_context, along_y, &shot);
    const ttiw_subgrid *whole = &shot.setup.whole;
    assert_ok(ttiw_check_domains(test_context, whole, shot.setup.method.scheme, 5));
    assert_refused(ttiw_check_domains(test_context, whole, shot.setup.method.scheme, 6),
                   "37 nodes along y and each domain needs 7, so there can be at most 5");
    close_shot(&shot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(domains_along_x_give_one_propagators_traces),
        ENTRY(domains_along_y_give_one_propagators_traces),
        ENTRY(a_domain_must_be_as_deep_as_a_halo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
