/* libFuzzer targets for the files that only the command reads. --target=NAME chooses one, as in targets.c. */
#include <stdlib.h>

#include "timing/comparison.h"

enum { DRAWN_ONE_IN = 16 }; /* Pictures and synced files are slow, so only some inputs get them. */

static ttiw_context *ctx;

/* Every failure must explain itself. */
static bool succeeds(ttiw_status status)
{
    if (status != TTIW_OK && !ctx->message[0])
        abort();
    ctx->message[0] = 0;
    return status == TTIW_OK;
}

static bool run(ttiw_status (*function)(const invocation *call), const char *path, const char *flags)
{
    TTIW_SCOPED char *line = ttiw_format("%s %s", path, flags);
    char *words[MOST_REPEATED];
    int count = 0;
    for (char *cursor = line; cursor;)
        words[count++] = strsep(&cursor, " ");
    invocation call = {ctx};
    if (parse_arguments(&(command){"fuzz", .most_operands = 1, .flags = UINT64_MAX}, count, words, &call) != TTIW_OK)
        abort();
    return succeeds(function(&call));
}

static void fuzz_results(const char *path, bool draws)
{
    SCOPED_COMPARISON comparison c = {0}, again = {0};
    if (!succeeds(read_results(ctx, path, &c)) || !succeeds(rank(ctx, &c)))
        return;
    print_table(stdout, &c);
    print_csv(stdout, &c);
    print_html(stdout, &c);
    run(command_report, path, "--json --baseline input.json");
    if (!draws)
        return;
    run(command_report, path, "--baseline input.json --save out.json --chart out.png");
    if (!succeeds(read_results(ctx, "out.json", &again))) /* Whatever is saved must read back. */
        abort();
}

static void fuzz_image_gathers(const char *path, bool draws)
{
    if (run(command_info, path, "--json") && run(command_info, path, "-q") && draws) {
        run(command_plot, path, "-o out.png --json --gain agc");
        run(command_plot, path, "-o out.png --wiggle --gain 2");
    }
}

static void fuzz_misfits(const char *path, bool draws)
{
    (void)draws;
    run(command_plot, path, "-o out.png");
}

static const struct target {
    const char *flag, *path;
    void (*parse)(const char *path, bool draws);
} targets[] = {{"--target=results", "input.json", fuzz_results},
               {"--target=npy_gathers", "input.npy", fuzz_image_gathers},
               {"--target=rsf_gathers", "input.rsf", fuzz_image_gathers},
               {"--target=segy_gathers", "input.sgy", fuzz_image_gathers},
               {"--target=misfits", "input.csv", fuzz_misfits}},
  *chosen;

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    for (int k = 1; k < *count; k++)
        for (size_t n = 0; n < TTIW_LENGTH(targets); n++)
            chosen = strcmp((*arguments)[k], targets[n].flag) == 0 ? &targets[n] : chosen;
    if (!chosen || ttiw_context_create(&ctx) != TTIW_OK || !freopen("/dev/null", "w", stdout))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen(chosen->path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    chosen->parse(chosen->path, ttiw_hash(0, data, size) % DRAWN_ONE_IN == 0);
    return 0;
}
