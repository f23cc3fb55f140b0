/* Errors, messages and progress, and the guard that every public function enters. */
#ifndef TTIW_CONTEXT_H
#define TTIW_CONTEXT_H

#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include <ttiwave/ttiwave.h>

#include "macros.h"

#define TTIW_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define TTIW_MESSAGE_BYTES 4096

#define TTIW_WARNING_KINDS 32

/* Warnings that differ only in their figures. The first is passed on at once, and the last with their count. */
typedef struct ttiw_warning_kind {
    uint64_t words; /* A hash of their text without the figures. */
    int64_t count;
    char *last; /* NULL until there is a second. */
} ttiw_warning_kind;

struct ttiw_context {
    char message[TTIW_MESSAGE_BYTES];
    ttiw_log_fn log;
    void *log_user;
    ttiw_progress_fn progress;
    void *progress_user;
    ttiw_progress latest;
    locale_t c_locale, callers_locale;
    int callers_worker_limit;
    int32_t cancelled; /* Read and written atomically, since any thread may cancel. */
    int depth;         /* How many guards are open: a public function may call another. */

    ttiw_warning_kind warnings[TTIW_WARNING_KINDS]; /* Since the outermost guard was entered. */
    int warning_kinds;
};

/* Messages quote files, so these and ttiw_log replace control characters. */
void ttiw_set_message(ttiw_context *ctx, const char *format, ...) TTIW_PRINTF(2);
/* Puts text and ": " in front of the message. */
void ttiw_prefix_message(ttiw_context *ctx, const char *format, ...) TTIW_PRINTF(2);

/* Macros, so that a static analyser sees which status comes back. */
#define ttiw_fail(ctx, status, ...) (ttiw_set_message(ctx, __VA_ARGS__), (ttiw_status)(status))
#define ttiw_refuse(ctx, ...) ttiw_fail(ctx, TTIW_ERR_INPUT, __VA_ARGS__)
#define ttiw_out_of_memory(ctx) ttiw_fail(ctx, TTIW_ERR_MEMORY, "out of host memory")

void ttiw_log(ttiw_context *ctx, int32_t level, const char *format, ...) TTIW_PRINTF(3);
ttiw_status ttiw_report_progress(ttiw_context *ctx, const ttiw_progress *progress);
/* Repeats the latest progress report, so that a long set-up can be cancelled too. */
ttiw_status ttiw_poll(ttiw_context *ctx);

/* Copies as much of a size-prefixed struct as the caller has room for, and sets its struct_size to that much. */
void ttiw_export_struct(void *theirs, const void *ours, size_t our_size);
/* Copies a size-prefixed struct into one of ours, zeroing members that the writer did not know. */
void ttiw_import_struct(void *ours, size_t our_size, const void *theirs);

/* The same for a caller's request, which is refused if it sets members that only a later version knows. */
ttiw_status ttiw_import_request(ttiw_context *ctx, void *ours, size_t our_size, const void *theirs);

typedef struct ttiw_guard {
    ttiw_context *ctx;
    fenv_t environment;
} ttiw_guard;

/* Callbacks are the caller's code, so they run in the caller's locale. Returns the one to go back to. */
locale_t ttiw_use_callers_locale(const ttiw_context *ctx);

ttiw_guard ttiw_enter(ttiw_context *ctx);
void ttiw_leave(ttiw_guard *guard);

/* Until the scope ends: the C locale on this thread, and default rounding with no traps. */
#define TTIW_GUARD(ctx) ttiw_guard guard_ __attribute__((cleanup(ttiw_leave), unused)) = ttiw_enter(ctx)

void ttiw_free_pointer(void *address_of_pointer);
/* Marks a pointer variable to be freed when its scope ends. */
#define TTIW_SCOPED __attribute__((cleanup(ttiw_free_pointer)))

#endif
