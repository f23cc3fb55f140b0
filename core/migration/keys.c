/* What a job means when it is migrated. */
#include <stdlib.h>

#include "base/text.h"
#include "migration/migration.h"

static ttiw_status name_beside_image(ttiw_job *job, ttiw_key key, const char *infix)
{
    const char *image = ttiw_job_value(job, TTIW_KEY_IMAGE)->path, *dot = image ? strrchr(basename(image), '.') : NULL;
    if (!dot || ttiw_job_given(job, key))
        return TTIW_OK;
    TTIW_SCOPED char *path = ttiw_format("%.*s.%s%s", (int)(dot - image), image, infix, dot);
    return path ? ttiw_job_assign(job, ttiw_key_rules[key].name, path, NULL, 0) : ttiw_out_of_memory(job->ctx);
}

ttiw_status ttiw_keep_migration_keys(ttiw_job *job)
{
    static const ttiw_key unused[] = {TTIW_KEY_SOURCE_POSITION, TTIW_KEY_SOURCE_LINE,    TTIW_KEY_SOURCE_PATCH,
                                      TTIW_KEY_SOURCE_FILE,     TTIW_KEY_SIMULTANEOUS,   TTIW_KEY_RECEIVER_POSITION,
                                      TTIW_KEY_RECEIVER_LINE,   TTIW_KEY_RECEIVER_PATCH, TTIW_KEY_RECEIVER_FILE,
                                      TTIW_KEY_MOVING,          TTIW_KEY_START,          TTIW_KEY_TRACES,
                                      TTIW_KEY_SNAPSHOTS,       TTIW_KEY_DOMAINS};
    const char *data = ttiw_job_value(job, TTIW_KEY_DATA)->path;
    if (!data)
        return ttiw_missing(job, TTIW_KEY_DATA, NULL);
    if (ttiw_format_of(data) != TTIW_SEGY && ttiw_format_of(data) != TTIW_SU)
        return ttiw_reject(job, TTIW_KEY_DATA,
                           "it must end in .sgy, .segy or .su, since the geometry comes from trace headers");
    if (ttiw_job_choice(job, TTIW_KEY_SIMULTANEOUS))
        return ttiw_reject(job, TTIW_KEY_SIMULTANEOUS,
                           "trace headers hold one source, so blended records cannot be migrated");
    if (ttiw_job_number(job, TTIW_KEY_DOMAINS, 1) > 1)
        ttiw_log(job->ctx, TTIW_LOG_WARNING, "parallel.domains is for modelling; each shot is migrated by one process");
    TTIW_TRY(ttiw_job_unset(job, unused, TTIW_LENGTH(unused)));
    TTIW_TRY(name_beside_image(job, TTIW_KEY_RAW_IMAGE, "raw"));
    return name_beside_image(job, TTIW_KEY_ILLUMINATION, "illumination");
}

static bool fires_plainly(const ttiw_stations *sources)
{
    bool plain = sources->group_count == sources->count;
    for (int64_t k = 0; k < sources->count; k++)
        plain &= sources->list[k].amplitude == sources->list[0].amplitude && sources->list[k].amplitude > 0 &&
                 sources->list[k].delay == 0;
    return plain;
}

/* The table need not be there, or fit the model, since migration does not use it. */
ttiw_status ttiw_check_source_table(const ttiw_job *given, const ttiw_grid *grid)
{
    const ttiw_value *file = ttiw_job_value(given, TTIW_KEY_SOURCE_FILE);
    if (!file->path || ttiw_holds_records(file))
        return TTIW_OK;
    ttiw_job *modelling = NULL;
    TTIW_TRY(ttiw_job_copy(given, &modelling));
    ttiw_stations sources = {0};
    ttiw_status status = ttiw_job_unset(modelling, &(ttiw_key){TTIW_KEY_DATA}, 1);
    if (status == TTIW_OK)
        status = ttiw_stations_open(modelling, grid, true, &sources);
    const bool plain = status != TTIW_OK || fires_plainly(&sources);
    ttiw_stations_release(&sources);
    ttiw_job_destroy(modelling);
    if (!plain)
        return ttiw_reject(given, TTIW_KEY_SOURCE_FILE,
                           "it blends, delays or weights sources, which trace headers do not hold, so such "
                           "records cannot be migrated; unset the key if migration.data was not made with it");
    return status == TTIW_ERR_MEMORY ? status : TTIW_OK;
}

ttiw_status ttiw_time_by_records(ttiw_job *job, const ttiw_segy *records)
{
    const double interval = records->interval / 1e6,
                 duration = records->delay / 1e3 + (double)(records->samples - 1) * interval;
    if (!(interval > 0 && duration >= interval))
        return ttiw_reject(job, TTIW_KEY_DATA,
                           "its headers give a sample interval of %g s, and a record that ends at %g s", interval,
                           duration);
    TTIW_TRY(ttiw_job_set_numbers(job, "output.sample_interval", &interval, 1));
    if (ttiw_job_number(job, TTIW_KEY_DURATION, duration) < duration - interval)
        ttiw_log(job->ctx, TTIW_LOG_INFO, "time.duration cuts the records, which last %g s", duration);
    else if (!ttiw_job_given(job, TTIW_KEY_STEPS))
        TTIW_TRY(ttiw_job_set_numbers(job, "time.duration", &duration, 1));
    return TTIW_OK;
}
