/* Drives the plugin file named on the command line through plugin.h, with none of the core. */
#include <dlfcn.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include <ttiwave/plugin.h>

enum { NX = 21, NY = 26, NZ = 61, NODES = NX * NY * NZ, FIELDS = 4, STEPS = 4 };
typedef double state_values[FIELDS][NODES];

static const ttiw_backend *backend;
static const ttiw_box whole = {{0, 0, 0}, {NX, NY, NZ}};
static ttiw_plan *plan;
static state_values start, plain, scratch;
static double medium[TTIW_PROPERTY_COUNT][NODES];

static ttiw_status fail_loudly(const ttiw_host *host, ttiw_status status, const char *format, ...)
{
    (void)host;
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    return status;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)
static void ignore_log(const ttiw_host *host, int32_t level, const char *format, ...)
{
}

static const char *no_text(const ttiw_host *host, const char *key)
{
    return NULL;
}

static ttiw_status no_integer(const ttiw_host *host, const char *key, int64_t least, int64_t greatest, int64_t *value)
{
    return TTIW_OK;
}

static void in_turn(const ttiw_host *host, int64_t count, void (*body)(void *argument, int64_t index), void *argument)
{
    for (int64_t index = 0; index < count; index++)
        body(argument, index);
}

static void *recall_nothing(const ttiw_host *host, const char *key, size_t *size)
{
    return NULL;
}

static void keep_nothing(const ttiw_host *host, const char *key, const void *data, size_t size)
{
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
#pragma GCC diagnostic pop

static ttiw_view view_of(double *values)
{
    return (ttiw_view){sizeof(ttiw_view), TTIW_FLOAT64, values, {(int64_t)NY * NZ, NZ, 1}};
}

static void fill(double *values, double low, double high)
{
    static uint64_t seed = 1;
    for (int k = 0; k < NODES; k++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        values[k] = (float)(low + (high - low) * (double)(seed >> 40) * 0x1p-24);
    }
}

static void transfer(int32_t state, state_values values, int inward)
{
    for (int32_t field = 0; field < FIELDS; field++) {
        ttiw_transfer what = {sizeof what, 0, state, field, whole};
        ttiw_view view = view_of(values[field]);
        assert_int_equal((inward ? backend->write : backend->read)(plan, &what, &view), TTIW_OK);
    }
}

static void advance(ttiw_states states, int steps)
{
    for (int step = 0; step < steps; step++) {
        assert_int_equal(backend->step(plan, states, &whole), TTIW_OK);
        assert_int_equal(backend->swap(plan, states), TTIW_OK);
    }
}

static int run_plainly(void **state)
{
    (void)state;
    static const ttiw_host host = {sizeof host, 0,    fail_loudly, ignore_log,     no_text,     no_text,
                                   no_integer,  NULL, in_turn,     recall_nothing, keep_nothing};
    static const double ranges[TTIW_PROPERTY_COUNT][2] = {{1500, 3000}, {1000, 2500}, {0, 0.3}, {0, 0.7},
                                                          {0.7, 0.9},   {-2, 2},      {-3, 3},  {0, 0}};
    ttiw_problem problem = {sizeof problem,
                            backend->types & TTIW_FLOAT32 ? TTIW_FLOAT32 : TTIW_FLOAT64,
                            .order = 8,
                            .states = 2,
                            .shape = {NX, NY, NZ},
                            .spacing = {10, 12, 8},
                            .dt = 5e-4};
    assert_int_equal(backend->count_devices(&host, &(int32_t){0}), TTIW_OK);
    assert_int_equal(backend->create(&host, &problem, &plan), TTIW_OK);
    ttiw_view views[TTIW_PROPERTY_COUNT];
    const ttiw_view *properties[TTIW_PROPERTY_COUNT];
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        fill(medium[k], ranges[k][0], ranges[k][1]);
        views[k] = view_of(medium[k]);
        properties[k] = &views[k];
    }
    assert_int_equal(backend->write_model(plan, &whole, properties), TTIW_OK);
    for (int field = 0; field < FIELDS; field++)
        fill(start[field], -1, 1);
    transfer(0, start, 1);
    advance((ttiw_states){0, 1}, STEPS);
    transfer(0, plain, 0);
    return !isfinite(plain[0][NODES / 2]) || plain[0][NODES / 2] == start[0][NODES / 2];
}

static int destroy_plan(void **state)
{
    (void)state;
    backend->destroy(plan);
    return 0;
}

static void expect_plain(int32_t state)
{
    transfer(state, scratch, 0);
    assert_memory_equal(scratch, plain, sizeof plain);
}

static void split_boxes_equal_a_plain_run(void **state)
{
    (void)state;
    static const int64_t cuts[3][3] = {{0, 7, NX}, {0, 25, NY}, {0, 30, NZ}};
    transfer(0, start, 1);
    for (int step = 0; step < STEPS; step++) {
        for (int octant = 7; octant >= 0; octant--) {
            ttiw_box box;
            for (int a = 0; a < 3; a++) {
                box.lo[a] = cuts[a][octant >> a & 1];
                box.hi[a] = cuts[a][(octant >> a & 1) + 1];
            }
            assert_int_equal(backend->step(plan, (ttiw_states){0, 1}, &box), TTIW_OK);
        }
        assert_int_equal(backend->swap(plan, (ttiw_states){0, 1}), TTIW_OK);
    }
    expect_plain(0);
}

static void a_saved_and_restored_state_equals_a_plain_run(void **state)
{
    (void)state;
    transfer(0, start, 1);
    advance((ttiw_states){0, 1}, 1);
    transfer(0, scratch, 0);
    advance((ttiw_states){0, 1}, 1);
    transfer(0, scratch, 1);
    advance((ttiw_states){0, 1}, STEPS - 1);
    expect_plain(0);
}

static void two_states_on_one_model_each_equal_a_plain_run(void **state)
{
    (void)state;
    transfer(0, start, 1);
    transfer(1, start, 1);
    advance((ttiw_states){0, 1}, 2);
    advance((ttiw_states){0, 2}, STEPS - 2);
    advance((ttiw_states){1, 1}, 2);
    expect_plain(0);
    expect_plain(1);
}

/* Leapfrog's own invariant, over p and m, from three time levels. Takes a step. */
static double energy(void)
{
    static state_values next;
    transfer(0, scratch, 0);
    advance((ttiw_states){0, 1}, 1);
    transfer(0, next, 0);
    double sum = 0;
    for (int k = 0; k < 2 * NODES; k++) {
        int u = k / NODES, at = k % NODES;
        double before = scratch[2 + u][at], now = scratch[u][at], after = next[u][at], vp = medium[TTIW_VP][at];
        sum += ((now - before) * (now - before) - before * (after - 2 * now + before)) /
               (medium[TTIW_DENSITY][at] * vp * vp);
    }
    return sum;
}

static void energy_is_conserved_in_rough_anelliptic_rock(void **state)
{
    (void)state;
    transfer(0, start, 1);
    double first = energy();
    advance((ttiw_states){0, 1}, 200);
    assert_true(first > 0 && fabs(energy() / first - 1) < 1e-6);
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE) : NULL;
    if (!library)
        return 2;
    backend = ((const ttiw_backend *(*)(void))dlsym(library, "ttiw_plugin"))();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_is_conserved_in_rough_anelliptic_rock),
        cmocka_unit_test(split_boxes_equal_a_plain_run),
        cmocka_unit_test(a_saved_and_restored_state_equals_a_plain_run),
        cmocka_unit_test(two_states_on_one_model_each_equal_a_plain_run),
    };
    return cmocka_run_group_tests(tests, run_plainly, destroy_plan);
}
