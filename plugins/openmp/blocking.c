/* The block sizes that tuning tries, and the cutting of a task into blocks. */
#include "blocking.h"

#include <unistd.h>

#include "scratch.h"

enum {
    NODES_WORTH_A_THREAD = 4096,
    USUAL_LENGTH = 640,
    FEWEST_ROWS = 28, /* With fewer, the fluxes of the halo cost more than the cache saves. */
    MOST_ROWS = 56    /* With more, there is little halo left to save. */
};

/* The bytes of cache that each thread can count on; 0 if the system does not say. */
static int64_t cache_share(int threads)
{
#if defined(_SC_LEVEL3_CACHE_SIZE)
    const int64_t own = sysconf(_SC_LEVEL2_CACHE_SIZE), shared = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return TTIW_MAX(own, 0) + TTIW_MAX(shared, 0) / threads;
#else
    (void)threads;
    return 0;
#endif
}

/* As many as let all that one slab touches stay in half of the thread's cache, for the next slab to find. */
static int64_t rows_that_fit(const ttiw_layout *layout, int threads)
{
    const ttiw_kind kind = ttiw_kind_of(layout);
    const int field_planes = kind.radius + ttiw_reach_ahead(kind) + 2 * TTIW_GROUP;
    const int64_t floats =
        2 * (field_planes + ttiw_pending_nodes(kind) + ttiw_delay(kind)) + TTIW_GROUP * TTIW_COEFFICIENTS;
    const int64_t row_bytes = floats * (int64_t)sizeof(float) * TTIW_MIN(layout->shape[2], USUAL_LENGTH);
    const int64_t rows = cache_share(threads) / 2 / row_bytes / TTIW_GROUP * TTIW_GROUP;
    return TTIW_MAX(FEWEST_ROWS, TTIW_MIN(rows, MOST_ROWS));
}

int32_t ttiw_list_block_sizes(const ttiw_layout *layout, ttiw_block_size asked, int threads, ttiw_block_size *sizes)
{
    const ttiw_block_size guesses[] = {{rows_that_fit(layout, threads), USUAL_LENGTH},
                                       {FEWEST_ROWS, USUAL_LENGTH},
                                       {MOST_ROWS, USUAL_LENGTH},
                                       {16, USUAL_LENGTH},
                                       {48, 256}};
    int32_t count = 0;
    for (size_t k = 0; k < TTIW_LENGTH(guesses); k++) {
        int64_t length =
            TTIW_MIN(asked.length ? TTIW_MIN(asked.length, TTIW_LONGEST_BLOCK) : guesses[k].length, layout->shape[2]);
        ttiw_block_size size = {TTIW_MIN(asked.rows ? asked.rows : guesses[k].rows, layout->shape[1]),
                                TTIW_CEIL_DIV(length, TTIW_WIDEST_VECTOR) * TTIW_WIDEST_VECTOR};
        bool listed = false;
        for (int32_t other = 0; other < count; other++)
            listed |= sizes[other].rows == size.rows && sizes[other].length == size.length;
        if (!listed)
            sizes[count++] = size;
    }
    return count;
}

static int64_t first_vector(const ttiw_task *task)
{
    return task->lo[2] / TTIW_WIDEST_VECTOR;
}

static int64_t vectors(const ttiw_task *task)
{
    return TTIW_CEIL_DIV(task->hi[2], TTIW_WIDEST_VECTOR) - first_vector(task);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

ttiw_blocking ttiw_cut_task(const ttiw_task *task, ttiw_block_size size, int threads)
{
    int64_t nx = task->hi[0] - task->lo[0], ny = task->hi[1] - task->lo[1];
    ttiw_blocking blocking = {.task = task};
    blocking.cuts[1] = TTIW_CEIL_DIV(ny, size.rows);
    blocking.cuts[2] = TTIW_CEIL_DIV(vectors(task), size.length / TTIW_WIDEST_VECTOR);

    /*
     * Cutting x as well makes the count a multiple of the threads. Each cut costs 2 radius - 1 more planes of fluxes,
     * which is about as much work as `radius` whole planes.
     */
    int64_t useful = TTIW_MIN(threads, TTIW_CEIL_DIV(nx * ny * (task->hi[2] - task->lo[2]), NODES_WORTH_A_THREAD));
    int64_t columns = blocking.cuts[1] * blocking.cuts[2] * task->states, least_work = INT64_MAX;
    for (int64_t cuts = 1; cuts <= TTIW_MIN(nx, useful / common_divisor(useful, columns)); cuts++) {
        int64_t work = TTIW_CEIL_DIV(columns * cuts, useful) * (TTIW_CEIL_DIV(nx, cuts) + task->layout.radius);
        if (work < least_work) {
            least_work = work;
            blocking.cuts[0] = cuts;
        }
    }
    blocking.count = columns * blocking.cuts[0];
    return blocking;
}

/* Consecutive blocks are neighbours in memory, so that a thread's run of them matches the pages that it touched. */
ttiw_block ttiw_block_at(const ttiw_blocking *blocking, int64_t index)
{
    const ttiw_task *task = blocking->task;
    ttiw_block block;
    for (int a = 2; a >= 0; a--) {
        int64_t cuts = blocking->cuts[a], cut = index % cuts, unit = a == 2 ? TTIW_WIDEST_VECTOR : 1;
        int64_t first = a == 2 ? first_vector(task) : task->lo[a];
        int64_t units = a == 2 ? vectors(task) : task->hi[a] - task->lo[a];
        block.lo[a] = TTIW_MAX(task->lo[a], (first + units * cut / cuts) * unit);
        block.hi[a] = TTIW_MIN(task->hi[a], (first + units * (cut + 1) / cuts) * unit);
        index /= cuts;
    }
    block.state = task->first_state + index;
    return block;
}
