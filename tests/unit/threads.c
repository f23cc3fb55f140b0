/* The threads that set-up uses. */
#include <signal.h>
#include <stdatomic.h>

#include "base/system.h"
#include "support/checks.h"

enum { WORKERS = 5, MOST_INDICES = 1000 };

typedef struct tally {
    atomic_int visits[MOST_INDICES], busy[WORKERS], clashes;
} tally;

static void visit(void *argument, int worker, int64_t index)
{
    tally *t = argument;
    if (worker < 0 || worker >= WORKERS || t->busy[worker]++ != 0) {
        t->clashes++;
        return;
    }
    t->visits[index]++;
    t->busy[worker]--;
}

TEST(a_parallel_loop_visits_each_index_once)
{
    static const int64_t counts[] = {0, 1, 4, 81, MOST_INDICES - 1};
    for (size_t k = 0; k < TTIW_LENGTH(counts); k++) {
        tally t = {0};
        ttiw_parallel_for(WORKERS, counts[k], visit, &t);
        assert_int_equal(t.clashes, 0);
        for (int index = 0; index < MOST_INDICES; index++)
            assert_int_equal(t.visits[index], index < counts[k]);
    }
}

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    return NULL;
}

TEST(signals_stay_with_the_callers_thread)
{
    sigset_t theirs, ours;
    sigemptyset(&ours);
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
    pthread_t thread;
    assert_true(ttiw_start_thread(&thread, read_mask, &theirs));
    pthread_join(thread, NULL);
    read_mask(&ours);
    assert_true(sigismember(&theirs, SIGINT) && !sigismember(&ours, SIGINT));
}

TEST(the_workers_keep_within_the_users_limit)
{
    setenv("OMP_NUM_THREADS", "1", 1);
    assert_int_equal(ttiw_worker_count(), 1);
    setenv("OMP_NUM_THREADS", "9999", 1);
    assert_int_equal(ttiw_worker_count(), TTIW_MIN(ttiw_core_count(), TTIW_MOST_WORKERS));
    assert_int_equal(ttiw_workers_for(99, 100), 1);
    assert_int_equal(ttiw_workers_for(INT32_MAX, 100), ttiw_worker_count());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(a_parallel_loop_visits_each_index_once),
        ENTRY(signals_stay_with_the_callers_thread),
        ENTRY(the_workers_keep_within_the_users_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
