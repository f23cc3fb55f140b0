/* The ttiwave command: finds the subcommand, and turns its status into a message and an exit status. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "json.h"
#include "mpi/ranks.h"

#define BIT(name) ((uint64_t)1 << FLAG_##name)
#define COMMON (BIT(JSON) | BIT(QUIET) | BIT(VERBOSE))
#define SOLVING (COMMON | BIT(ALONE) | BIT(BACKEND) | BIT(ORDER) | BIT(SCHEME))
#define TIMING (SOLVING | BIT(SHAPE) | BIT(STEPS) | BIT(REPEATS))
#define REPORTING (BIT(BASELINE) | BIT(TOLERANCE) | BIT(SAVE) | BIT(HTML) | BIT(CSV) | BIT(CHART))

enum { EXIT_BAD_INPUT = 2 };

static const command commands[] = {
    {"run", "JOB.ini", "Model the shots", command_run, 1, 1, SOLVING},
    {"migrate", "JOB.ini", "Migrate shot records in reverse time", command_migrate, 1, 1, SOLVING},
    {"invert", "JOB.ini", "Find the model, or the reflectivity, that fits shot records", command_invert, 1, 1, SOLVING},
    {"check", "JOB.ini", "Validate a job, and show what it resolves to; run nothing", command_check, 1, 1, SOLVING},
    {"bench", "", "Time the standard benchmark, and check its result", command_bench, 0, 0, TIMING},
    {"compare", "[JOB.ini]", "Time every usable backend on the same work, and check its result", command_compare, 0, 1,
     TIMING | BIT(TIMEOUT) | BIT(SWEEP) | REPORTING},
    {"report", "FILE...", "Merge saved results of compare or bench, and show or check them", command_report, 1,
     MOST_REPEATED, COMMON | REPORTING},
    {"backends", "[JOB.ini]", "List plugins and devices, and why any is unusable", command_backends, 0, 1, COMMON},
    {"verify", "NAME", "Test a plugin against the reference", command_verify, 1, 1,
     COMMON | BIT(QUICK) | BIT(ONLY) | BIT(TIMEOUT)},
    {"new-plugin", "NAME", "Write a folder that builds a backend of your own", command_new_plugin, 1, 1,
     COMMON | BIT(FROM)},
    {"defaults", "", "Print every key with its default and meaning, as a job file", command_defaults, 0, 0, COMMON},
    {"info", "FILE", "Describe a volume, snapshots or gathers", command_info, 1, 1, COMMON | BIT(KIND)},
    {"convert", "IN OUT", "Rewrite a volume or a gather in another format", command_convert, 2, 2, COMMON | BIT(KIND)},
    {"plot", "FILE", "Draw a model, an image, a snapshot, gathers, a survey's map or a misfit.csv", command_plot, 1, 1,
     COMMON | BIT(OUTPUT) | BIT(SHOT) | BIT(FRAME) | BIT(SLICE) | BIT(PROPERTY) | BIT(KIND) | BIT(CLIP) | BIT(GAIN) |
         BIT(COLOURS) | BIT(WIGGLE) | BIT(ACROSS) | BIT(OVER) | BIT(MINUS) | BIT(GATHER) | BIT(MAP)},
};

static void print_help(FILE *out)
{
    fprintf(out, "ttiwave models, migrates and inverts seismic waves in tilted transversely isotropic media.\n\n"
                 "Usage: ttiwave COMMAND [OPTION...] [section.key=value...]\n\n");
    for (size_t k = 0; k < TTIW_LENGTH(commands); k++)
        fprintf(out, "  %-10s %-10s %s\n", commands[k].name, commands[k].operands, commands[k].purpose);
    fprintf(out, "\nTrailing keys override the job file. `ttiwave COMMAND --help` lists a command's options,\n"
                 "and `ttiwave --version` gives the version.\n"
                 "Exit status: 0 done, 2 bad usage or input, 1 the run failed.\n");
}

static bool mentions(int count, char **arguments, const char *spelling)
{
    for (int k = 0; k < count; k++)
        if (strcmp(arguments[k], spelling) == 0)
            return true;
    return false;
}

static bool wants_help(int count, char **arguments)
{
    return mentions(count, arguments, "--help") || mentions(count, arguments, "-h");
}

static ttiw_status find_command(ttiw_context *ctx, const char *name, const command **chosen)
{
    const command *nearest = commands;
    for (size_t k = 1; k < TTIW_LENGTH(commands); k++)
        if (ttiw_edit_distance(name, commands[k].name) < ttiw_edit_distance(name, nearest->name))
            nearest = &commands[k];
    *chosen = nearest;
    if (strcmp(name, nearest->name) == 0)
        return TTIW_OK;
    leave_it_to_rank_0();
    if (ttiw_edit_distance(name, nearest->name) <= 2)
        return ttiw_refuse(ctx, "there is no command %s; did you mean %s?", name, nearest->name);
    return ttiw_refuse(ctx, "there is no command %s; the command comes first, and `ttiwave --help` lists them", name);
}

static ttiw_status dispatch(invocation *call, int count, char **arguments)
{
    bool is_help_command = strcmp(arguments[0], "help") == 0;
    if (wants_help(1, arguments) || (is_help_command && count == 1)) {
        print_help(stdout);
        return TTIW_OK;
    }
    if (mentions(count, arguments, "--version") || mentions(count, arguments, "-V")) {
        printf(mentions(count, arguments, "--json") ? "{\"version\": \"%s\"}\n" : "ttiwave %s\n", ttiw_version());
        return TTIW_OK;
    }
    const command *chosen = NULL;
    TTIW_TRY(find_command(call->ctx, arguments[is_help_command], &chosen));
    if (is_help_command || wants_help(count, arguments)) {
        print_command_help(chosen);
        return TTIW_OK;
    }
    if (chosen->flags & BIT(ALONE))
        TTIW_TRY(join_or_work_alone(call->ctx, mentions(count, arguments, "--alone"), &call->processes));
    TTIW_TRY(parse_arguments(chosen, count - 1, arguments + 1, call));
    attach_console(call);
    return chosen->run(call);
}

int main(int argc, char **argv)
{
    static invocation call;
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    if (ttiw_context_create(&call.ctx) != TTIW_OK) {
        fprintf(stderr, "ttiwave: error: out of host memory\n");
        return EXIT_FAILURE;
    }
    const bool wants_json = mentions(argc, argv, "--json"); /* Parsing reorders the arguments. */
    signal(SIGXFSZ, SIG_IGN); /* A file-size limit is then a failed write, like a full disk. */
    ttiw_status status = settle_outcome(call.ctx, dispatch(&call, argc - 1, argv + 1));
    clear_progress();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == TTIW_OK)
        status = ttiw_fail(call.ctx, TTIW_ERR_IO, "cannot write to standard output: %m");

    int exit_status = status == TTIW_OK                                            ? EXIT_SUCCESS
                      : status == TTIW_ERR_INPUT || status == TTIW_ERR_UNSUPPORTED ? EXIT_BAD_INPUT
                                                                                   : EXIT_FAILURE;
    if (status != TTIW_OK)
        fprintf(stderr, "ttiwave: %s%s\n",
                status == TTIW_ERR_CANCELLED ? "" : "error: ", ttiw_context_message(call.ctx));
    if (status != TTIW_OK && wants_json && !json_was_printed()) {
        json out = json_start();
        json_text(&out, "error", ttiw_context_message(call.ctx));
        json_integer(&out, "exit_status", exit_status);
        json_close(&out);
    }
    leave_ranks(exit_status);
    ttiw_context_destroy(call.ctx);
    return exit_status;
}
