// Models a job file's shots through the installed headers, as C++.
#include <iostream>

#include <ttiwave/plugin.h>
#include <ttiwave/ttiwave.h>

int main(int count, char **arguments)
{
    ttiw_context *ctx = nullptr;
    ttiw_job *job = nullptr;
    ttiw_solver *solver = nullptr;
    const bool failed = count != 2 || ttiw_context_create(&ctx) || ttiw_job_create(ctx, &job) ||
                        ttiw_job_load(job, arguments[1]) || ttiw_solver_create(job, &solver) || ttiw_solver_run(solver);
    if (failed)
        std::cerr << ttiw_context_message(ctx) << '\n';
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
    ttiw_context_destroy(ctx);
    return failed;
}
