/* Standard error: messages, and on a terminal a progress bar with the time left. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "mpi/ranks.h"

#define REDRAW_SECONDS 0.1
#define LOG_SECONDS 60.0
enum { BAR_WIDTH = 24 };

static struct {
    int32_t level;
    bool terminal, drawn;
    double started, fraction_at_start, shown;
    char **warnings;
    int64_t warning_count;
    int64_t shared_warnings; /* How many came from the set-up, and so are the same on every rank. */
} console;

static volatile sig_atomic_t stop_signal;

static void remember_signal(int number)
{
    stop_signal = number;
}

int interruption(void)
{
    return stop_signal;
}

void clear_progress(void)
{
    if (console.drawn)
        fputs("\r\033[K", stderr);
    console.drawn = false;
}

static bool list_warning(const char *text)
{
    if (!ttiw_grow(&console.warnings, console.warning_count, sizeof(char *)) ||
        !(console.warnings[console.warning_count] = strdup(text)))
        return false;
    console.warning_count++;
    return true;
}

const char *listed_warning(int64_t index)
{
    return index < console.warning_count ? console.warnings[index] : NULL;
}

static void print_log(void *user, int32_t level, const char *text)
{
    (void)user;
    if (level == TTIW_LOG_WARNING)
        list_warning(text);
    if (level > console.level)
        return;
    clear_progress();
    fprintf(stderr, "%s%s\n", level == TTIW_LOG_WARNING ? "ttiwave: warning: " : "", text);
}

void note(const char *format, ...)
{
    char text[TTIW_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_log(NULL, TTIW_LOG_INFO, ttiw_mask_controls(text));
}

static void draw(const ttiw_progress *progress, double fraction, double now)
{
    clear_progress();
    if (console.terminal) {
        fputc('[', stderr);
        for (int k = 1; k <= BAR_WIDTH; k++)
            fputc(k <= fraction * BAR_WIDTH ? '#' : '-', stderr);
        fputs("] ", stderr);
    }
    fprintf(stderr, "%3.0f%%", floor(100 * fraction));
    if (progress->shots > 1)
        fprintf(stderr, "  shot %" PRId64 " of %" PRId64, progress->shots_done + 1, progress->shots);
    if (fraction > console.fraction_at_start)
        fprintf(
            stderr, "  %s left",
            in_seconds(ceil((now - console.started) * (1 - fraction) / (fraction - console.fraction_at_start))).text);
    if (!(console.drawn = console.terminal))
        fputc('\n', stderr);
    fflush(stderr);
}

static int32_t show_progress(void *user, const ttiw_progress *progress)
{
    (void)user;
    if (attend_to_ranks())
        return 1;
    if (progress->steps == 0 || progress->steps_done == 0 || console.level < TTIW_LOG_INFO)
        return stop_signal;
    double now = ttiw_seconds(),
           in_hand = (double)(progress->shots_in_hand * progress->steps_done) / (double)progress->steps;
    double fraction = ((double)progress->shots_done + in_hand) / (double)progress->shots;
    if (console.started == 0 || fraction < console.fraction_at_start) {
        console.started = now;
        console.shown = console.terminal ? 0 : now;
        console.fraction_at_start = fraction;
    }
    if (now - console.shown >= (console.terminal ? REDRAW_SECONDS : LOG_SECONDS)) {
        console.shown = now;
        draw(progress, fraction, now);
    }
    return stop_signal;
}

void attach_console(const invocation *call)
{
    console.level = has_flag(call, FLAG_VERBOSE) ? TTIW_LOG_DEBUG
                    : has_flag(call, FLAG_QUIET) ? TTIW_LOG_WARNING
                                                 : TTIW_LOG_INFO;
    if (ttiw_rank_in(call->processes.world) > 0)
        console.level = 0;
    console.terminal = isatty(STDERR_FILENO);
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    ttiw_context_set_log(call->ctx, print_log, NULL);
    ttiw_context_set_progress(call->ctx, show_progress, NULL);
    /* A second signal ends the process at once, which loses no finished shot either. */
    struct sigaction action = {.sa_handler = remember_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void let_every_rank_warn(void)
{
    console.level = TTIW_MAX(console.level, TTIW_LOG_WARNING);
    console.shared_warnings = console.warning_count;
}

ttiw_status gather_warnings(const invocation *call)
{
    long_text own = {""}; /* One string after another, and then an empty one. */
    char *end = own.text;
    for (int64_t k = console.shared_warnings; k < console.warning_count; k++)
        if (strlen(console.warnings[k]) + 2 <= sizeof own.text - (size_t)(end - own.text))
            end = stpcpy(end, console.warnings[k]) + 1;
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(call->ctx, call->processes.world, &own, sizeof own, &all));
    for (int rank = 1; rank < ttiw_size_of(call->processes.world); rank++)
        for (const char *text = ((long_text *)all)[rank].text; *text; text += strlen(text) + 1)
            if (!list_warning(text))
                return ttiw_out_of_memory(call->ctx);
    return TTIW_OK;
}
