#include "pictures/open_job.h"

bool is_job_file(const char *path)
{
    return ttiw_has_extension(path, "ini|cfg|job");
}

ttiw_status open_job(const invocation *call, const char *path, opened_job *job)
{
    ttiw_settings *settings = &job->settings;
    TTIW_TRY(load_settings(call, path, settings));
    /* A job that only migrates has its geometry in its records. */
    if (settings->survey.sources.form == TTIW_NO_STATIONS && settings->migration.data.path)
        TTIW_TRY(ttiw_workflows[TTIW_MIGRATION]->adapt(call->ctx, settings));
    return ttiw_setup_open(call->ctx, settings, &(ttiw_processes){0}, &job->setup);
}

void close_job(opened_job *job)
{
    ttiw_setup_close(&job->setup);
    ttiw_settings_release(&job->settings);
}

ttiw_status asked_shot(const invocation *call, const ttiw_survey *survey, const ttiw_shot **shot)
{
    const ttiw_shot *first = survey->shots, *last = first + survey->shot_count - 1;
    double number = (double)first->sources.shot;
    TTIW_TRY(flag_number(call, FLAG_SHOT, INT32_MIN, INT32_MAX, true, &number));
    for (*shot = first; *shot <= last; ++*shot)
        if ((double)(*shot)->sources.shot == number)
            return TTIW_OK;
    return ttiw_refuse(call->ctx, "--shot %.0f: %s has no such shot; its first is %" PRId64 ", and its last %" PRId64,
                       number, call->operands[0], first->sources.shot, last->sources.shot);
}
