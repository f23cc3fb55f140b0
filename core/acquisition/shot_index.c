#include "acquisition/shot_index.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

/* Shots are hashed by their number and by a square of the map, which is twice as wide as the tolerance. */
static int64_t *bucket_of(const ttiw_shot_index *index, int64_t number, double x, double y)
{
    const double square[2] = {floor(x / (2 * index->tolerance)) + 0.0, floor(y / (2 * index->tolerance)) + 0.0};
    return &index->buckets[ttiw_hash((uint64_t)number, square, sizeof square) % (uint64_t)index->bucket_count];
}

bool ttiw_is_same_shot(const ttiw_station *a, const ttiw_station *b, double tolerance)
{
    bool near = a->shot == b->shot && a->component == b->component;
    for (int axis = 0; axis < 3; axis++)
        near &= fabs(a->position[axis] - b->position[axis]) <= (a->shot ? tolerance : tolerance / 10);
    return near;
}

static bool belongs(const ttiw_shot_index *index, int64_t shot, const ttiw_station *source)
{
    return ttiw_is_same_shot(&index->shots[shot].source, source, index->splits_runs ? 0 : index->tolerance);
}

/* -1 if there is none yet. */
static int64_t find_shot(const ttiw_shot_index *index, const ttiw_station *source)
{
    if (index->shot_count == 0)
        return -1;
    if (belongs(index, index->latest, source))
        return index->latest;
    for (int corner = 0; corner < 4 && !index->splits_runs; corner++) {
        const double x = source->position[0] + (corner & 1 ? index->tolerance : -index->tolerance),
                     y = source->position[1] + (corner & 2 ? index->tolerance : -index->tolerance);
        for (int64_t shot = *bucket_of(index, source->shot, x, y); shot >= 0; shot = index->shots[shot].next_in_bucket)
            if (belongs(index, shot, source))
                return shot;
    }
    return -1;
}

static void put_in_bucket(ttiw_shot_index *index, int64_t shot)
{
    const ttiw_station *source = &index->shots[shot].source;
    int64_t *bucket = bucket_of(index, source->shot, source->position[0], source->position[1]);
    index->shots[shot].next_in_bucket = *bucket;
    *bucket = shot;
}

static bool add_shot(ttiw_shot_index *index, const ttiw_station *source)
{
    if (!ttiw_grow(&index->shots, index->shot_count, sizeof *index->shots))
        return false;
    if (index->shot_count == index->bucket_count) {
        const size_t count = 4 * (size_t)index->bucket_count + 61;
        int64_t *buckets = malloc(count * sizeof *buckets);
        if (!buckets)
            return false;
        free(index->buckets);
        index->buckets = memset(buckets, -1, count * sizeof *buckets);
        index->bucket_count = (int64_t)count;
        for (int64_t shot = 0; shot < index->shot_count; shot++)
            put_in_bucket(index, shot);
    }
    index->shots[index->shot_count] = (ttiw_indexed_shot){.source = *source, .last_run = -1};
    put_in_bucket(index, index->shot_count++);
    return true;
}

static bool add_to_runs(ttiw_shot_index *index, int64_t shot, int64_t trace)
{
    int64_t *last = &index->shots[shot].last_run;
    ttiw_trace_run *run = *last >= 0 ? &index->runs[*last] : NULL;
    if (run && run->count == 1)
        run->stride = trace - run->first;
    if (run && trace == run->first + run->count * run->stride) {
        run->count++;
        return true;
    }
    if (!ttiw_grow(&index->runs, index->run_count, sizeof *index->runs))
        return false;
    *last = index->run_count++;
    index->runs[*last] = (ttiw_trace_run){shot, trace, 1, 1};
    return true;
}

ttiw_status ttiw_shot_index_add(ttiw_context *ctx, ttiw_shot_index *index, const ttiw_station *source, bool live,
                                int64_t trace, ttiw_indexed_shot **shot)
{
    const int64_t found = find_shot(index, source);
    if (found < 0 && !add_shot(index, source))
        return ttiw_out_of_memory(ctx);
    index->latest = found < 0 ? index->shot_count - 1 : found;
    if (!add_to_runs(index, index->latest, trace))
        return ttiw_out_of_memory(ctx);
    ttiw_indexed_shot *own = *shot = &index->shots[index->latest];
    own->traces++;
    own->live += live;
    for (int a = 0; a < 3 && live; a++)
        own->drift[a] += source->position[a] - own->source.position[a];
    return TTIW_OK;
}

static int by_shot(const void *left, const void *right)
{
    const ttiw_trace_run *a = left, *b = right;
    return a->shot != b->shot ? (a->shot > b->shot) - (a->shot < b->shot)
                              : (a->first > b->first) - (a->first < b->first);
}

void ttiw_shot_index_finish(ttiw_shot_index *index)
{
    int64_t runs = 0, shots = 0, place = 0;
    if (index->run_count > 0)
        qsort(index->runs, (size_t)index->run_count, sizeof *index->runs, by_shot);
    for (int64_t k = 0; k < index->run_count; k++) {
        if (index->shots[index->runs[k].shot].dropped)
            continue;
        index->runs[k].place = place;
        place += index->runs[k].count;
        index->runs[runs++] = index->runs[k];
    }
    for (int64_t k = 0; k < index->shot_count; k++) {
        ttiw_indexed_shot *shot = &index->shots[k];
        for (int a = 0; a < 3; a++)
            if (shot->drift[a] != 0)
                shot->source.position[a] += shot->drift[a] / (double)shot->live;
        if (!shot->dropped)
            index->shots[shots++] = *shot;
    }
    index->trace_count = place;
    index->run_count = runs;
    index->shot_count = shots;
}

int64_t ttiw_shot_index_trace(const ttiw_shot_index *index, int64_t place)
{
    int64_t low = 0;
    for (int64_t high = index->run_count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (index->runs[middle].place <= place)
            low = middle;
        else
            high = middle;
    }
    const ttiw_trace_run *run = &index->runs[low];
    return run->first + (place - run->place) * run->stride;
}

void ttiw_shot_index_release(ttiw_shot_index *index)
{
    free(index->shots);
    free(index->runs);
    free(index->buckets);
    *index = (ttiw_shot_index){.tolerance = index->tolerance, .splits_runs = index->splits_runs};
}
