#include "workflows/run/data.h"

#include "acquisition/line_source.h"
#include "acquisition/record_samples.h"
#include "base/hash.h"

ttiw_status ttiw_check_rising(ttiw_context *ctx, const ttiw_numbers *range)
{
    for (int k = 1; k < range->count; k++)
        if (range->values[k] < range->values[k - 1])
            return ttiw_reject(ctx, range->from, "the numbers must go from the least to the greatest");
    return TTIW_OK;
}

bool ttiw_offset_is_chosen(const ttiw_numbers *range, double offset)
{
    const double slack = 1e-3; /* Metres, for the rounding of positions. */
    return range->count == 0 || (offset >= range->values[0] - slack && offset <= range->values[1] + slack);
}

ttiw_status ttiw_adapt_to_data(ttiw_context *ctx, const ttiw_input *data, ttiw_settings *settings)
{
    ttiw_survey_settings *survey = &settings->survey;
    if (!data->path)
        return ttiw_missing(ctx, data->from, NULL);
    if (!ttiw_has_trace_headers(data->path))
        return ttiw_name_foreign_format(
            ctx, data->path,
            ttiw_reject(ctx, data->from,
                        "it must end in .sgy, .segy or .su, since the geometry comes from trace headers"));
    if (survey->simultaneous.on)
        return ttiw_reject(ctx, survey->simultaneous.from,
                           "trace headers hold one source, so blended records cannot be migrated or inverted");
    survey->modelled_sources = survey->sources;
    survey->sources = survey->receivers = (ttiw_station_settings){TTIW_LISTED, *data};
    survey->moving.on = settings->solver.random_start.on = false;
    settings->solver.batch = (ttiw_number){1, true};
    survey->reads_samples = settings->time.from_records = settings->solver.makes_images = true;
    return TTIW_OK;
}

/* One job file may serve several workflows, so domains that there are no processes for are no error. */
static void settle_domains(ttiw_solver *solver)
{
    ttiw_number *domains = &solver->settings.solver.domains;
    if (ttiw_size_of(solver->setup.processes.world) % ttiw_domain_count(&solver->setup) == 0)
        return;
    ttiw_log(
        solver->ctx, TTIW_LOG_WARNING,
        "each shot is computed by one process, since parallel.domains = %g needs a multiple of that many MPI ranks",
        domains->value);
    domains->value = 1;
}

/*
 * Refuses a job whose table of sources blends, delays or weights them, since the records' headers cannot say so.
 * The table is not otherwise used, so one that is missing or does not fit the model is no error.
 */
static ttiw_status check_source_table(const ttiw_solver *solver)
{
    ttiw_survey_settings modelled = solver->settings.survey;
    modelled.sources = modelled.modelled_sources;
    const ttiw_input *table = &modelled.sources.input;
    if (!table->path || ttiw_has_trace_headers(table->path))
        return TTIW_OK;
    ttiw_stations sources = {0};
    const ttiw_status status = ttiw_stations_open(solver->ctx, &modelled, &solver->setup.model.grid, true, &sources);
    const bool plain = status != TTIW_OK || ttiw_fire_alike(&sources);
    ttiw_stations_release(&sources);
    if (!plain)
        return ttiw_reject(solver->ctx, table->from,
                           "it blends, delays or weights sources, which trace headers do not hold, so such "
                           "records cannot be migrated or inverted; unset the key if they were not made with it");
    return status == TTIW_ERR_MEMORY ? status : TTIW_OK;
}

/* Takes the records' sample interval, and their length unless the job has a shorter one. */
static ttiw_status time_by_records(ttiw_solver *solver)
{
    const ttiw_records *records = solver->setup.survey.receivers.records;
    ttiw_time_settings *time = &solver->settings.time;
    const double interval = records->interval, duration = records->end;
    if (!(interval > 0 && duration >= interval))
        return ttiw_reject(solver->ctx, solver->setup.survey.receivers.input->from,
                           "its headers give a sample interval of %g s, and a record that ends at %g s", interval,
                           duration);
    ttiw_derive_setting(&solver->settings, &time->sample_interval, interval);
    if (ttiw_number_or(time->duration, duration) < duration - interval)
        ttiw_log(solver->ctx, TTIW_LOG_INFO, "time.duration cuts the records, which last %g s", duration);
    else if (!time->steps.stated)
        ttiw_derive_setting(&solver->settings, &time->duration, duration);
    return TTIW_OK;
}

ttiw_status ttiw_check_data(ttiw_solver *solver)
{
    settle_domains(solver);
    TTIW_TRY(check_source_table(solver));
    return time_by_records(solver);
}

static ttiw_sample_reader reader_for(const ttiw_setup *setup)
{
    return (ttiw_sample_reader){setup->survey.receivers.records, setup->survey.receivers.input->from};
}

static int64_t place_of(const ttiw_shot *shot, const ttiw_receiver *receiver)
{
    return shot->spread.first + receiver->channel - 1;
}

ttiw_status ttiw_hash_records(const ttiw_setup *setup, uint64_t *hash)
{
    TTIW_SCOPED_SAMPLE_READER ttiw_sample_reader r = reader_for(setup);
    *hash = 0;
    for (const ttiw_shot *shot = setup->survey.shots; shot < setup->survey.shots + setup->survey.shot_count; shot++) {
        TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
        TTIW_TRY(ttiw_survey_geometry(&setup->survey, shot, &geometry));
        for (int64_t k = 0; k < shot->receivers; k++) {
            TTIW_TRY(ttiw_read_samples(&r, place_of(shot, &geometry.receivers[k])));
            *hash =
                ttiw_hash(ttiw_hash(*hash, &r.delay, sizeof r.delay), r.samples, (size_t)r.count * sizeof *r.samples);
        }
        TTIW_TRY(ttiw_poll(setup->ctx));
    }
    return TTIW_OK;
}

ttiw_status ttiw_read_records(const ttiw_setup *setup, const ttiw_wavelet *wavelet, const ttiw_time_axis *timing,
                              const ttiw_shot *shot, const ttiw_geometry *geometry, double *traces)
{
    TTIW_SCOPED_SAMPLE_READER ttiw_sample_reader reader = reader_for(setup);
    memset(traces, 0, (size_t)(shot->receivers * timing->samples) * sizeof *traces);
    for (int64_t k = 0; k < shot->receivers; k++) {
        TTIW_TRY(ttiw_read_samples(&reader, place_of(shot, &geometry->receivers[k])));
        ttiw_add_samples(&reader, timing->samples, traces + k * timing->samples);
    }
    if (setup->settings->survey.point_sources)
        TTIW_TRY(ttiw_convert_to_line_source(&setup->model, wavelet, timing, geometry, traces));
    return ttiw_check_records(&setup->survey.receivers);
}

ttiw_status ttiw_find_sensitivity(const ttiw_setup *setup, const ttiw_geometry *geometry, int64_t receiver,
                                  double *impedance)
{
    *impedance = 1;
    if (!ttiw_records_motion(geometry, receiver))
        return TTIW_OK;
    double node[3], rock[TTIW_PROPERTY_COUNT];
    ttiw_locate_inside(&setup->model.grid,
                       geometry->reciprocal ? geometry->sources[0].position : geometry->receivers[receiver].position,
                       node);
    node[2] *= !setup->settings->survey.mirrored; /* A mirrored receiver lies in the water. */
    TTIW_TRY(ttiw_model_status(&setup->model, ttiw_model_read_near(&setup->model, node, true, rock)));
    *impedance = rock[TTIW_DENSITY] * rock[TTIW_VP];
    return TTIW_OK;
}
