#include "base/context.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/system.h"
#include "base/text.h"

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *ttiw_version(void)
{
    return VERSION_TEXT(TTIW_VERSION_MAJOR, TTIW_VERSION_MINOR, TTIW_VERSION_PATCH);
}

ttiw_status ttiw_context_create(ttiw_context **out)
{
    if (!out)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = calloc(1, sizeof *ctx);
    if (ctx)
        ctx->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!ctx || !ctx->c_locale) {
        free(ctx);
        return TTIW_ERR_MEMORY;
    }
    *out = ctx;
    return TTIW_OK;
}

void ttiw_context_destroy(ttiw_context *ctx)
{
    if (ctx)
        freelocale(ctx->c_locale);
    free(ctx);
}

const char *ttiw_context_message(const ttiw_context *ctx)
{
    return ctx ? ctx->message : "there is no context";
}

void ttiw_context_set_log(ttiw_context *ctx, ttiw_log_fn callback, void *user)
{
    if (!ctx)
        return;
    ctx->log = callback;
    ctx->log_user = user;
}

void ttiw_context_set_progress(ttiw_context *ctx, ttiw_progress_fn callback, void *user)
{
    if (!ctx)
        return;
    ctx->progress = callback;
    ctx->progress_user = user;
}

void ttiw_context_set_cancelled(ttiw_context *ctx, int32_t cancelled)
{
    if (ctx)
        __atomic_store_n(&ctx->cancelled, cancelled, __ATOMIC_RELAXED);
}

void ttiw_set_message(ttiw_context *ctx, const char *format, ...)
{
    char text[TTIW_MESSAGE_BYTES]; /* The arguments may include the old message. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(ctx->message, ttiw_mask_controls(text), strlen(text) + 1);
}

void ttiw_prefix_message(ttiw_context *ctx, const char *format, ...)
{
    char prefix[TTIW_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    ttiw_set_message(ctx, "%s: %s", prefix, ctx->message);
}

locale_t ttiw_use_callers_locale(const ttiw_context *ctx)
{
    return uselocale(ctx->depth > 0 ? ctx->callers_locale : (locale_t)0);
}

static void pass_on(const ttiw_context *ctx, int32_t level, const char *text)
{
    locale_t ours = ttiw_use_callers_locale(ctx);
    if (ctx->log)
        ctx->log(ctx->log_user, level, text);
    uselocale(ours);
}

/* Says whether the warning is like an earlier one, and is kept for later. */
static bool hold_repeat(ttiw_context *ctx, const char *text)
{
    uint64_t words = 0;
    for (const char *at = text; *at; at++)
        words = isdigit((unsigned char)*at) || *at == '.' || *at == '-' ? words : ttiw_hash(words, at, 1);
    for (ttiw_warning_kind *kind = ctx->warnings; kind < ctx->warnings + ctx->warning_kinds; kind++) {
        char *copy = kind->words == words ? strdup(text) : NULL;
        if (copy) {
            free(kind->last);
            *kind = (ttiw_warning_kind){words, kind->count + 1, copy};
            return true;
        }
    }
    if (ctx->warning_kinds < TTIW_WARNING_KINDS)
        ctx->warnings[ctx->warning_kinds++] = (ttiw_warning_kind){words, 1};
    return false;
}

static void count_repeats(ttiw_context *ctx)
{
    for (const ttiw_warning_kind *kind = ctx->warnings; kind < ctx->warnings + ctx->warning_kinds; kind++) {
        if (!kind->last)
            continue;
        char text[TTIW_MESSAGE_BYTES];
        snprintf(text, sizeof text, "%.4000s (the last of %" PRId64 " such warnings)", kind->last, kind->count);
        pass_on(ctx, TTIW_LOG_WARNING, text);
        free(kind->last);
    }
    ctx->warning_kinds = 0;
}

void ttiw_log(ttiw_context *ctx, int32_t level, const char *format, ...)
{
    if (!ctx->log)
        return;
    char text[TTIW_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ttiw_mask_controls(text);
    if (level != TTIW_LOG_WARNING || ctx->depth == 0 || !hold_repeat(ctx, text))
        pass_on(ctx, level, text);
}

ttiw_status ttiw_report_progress(ttiw_context *ctx, const ttiw_progress *progress)
{
    ctx->latest = *progress;
    return ttiw_poll(ctx);
}

ttiw_status ttiw_poll(ttiw_context *ctx)
{
    int32_t stop = __atomic_load_n(&ctx->cancelled, __ATOMIC_RELAXED);
    if (!stop && ctx->progress) {
        locale_t ours = ttiw_use_callers_locale(ctx);
        stop = ctx->progress(ctx->progress_user, &ctx->latest);
        uselocale(ours);
    }
    return stop ? ttiw_fail(ctx, TTIW_ERR_CANCELLED, "stopped on request") : TTIW_OK;
}

void ttiw_export_struct(void *theirs, const void *ours, size_t our_size)
{
    const uint32_t size = (uint32_t)TTIW_MIN(*(uint32_t *)theirs, our_size);
    memcpy(theirs, ours, size);
    *(uint32_t *)theirs = size;
}

void ttiw_import_struct(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    memcpy(ours, theirs, TTIW_MIN(*(const uint32_t *)theirs, our_size));
}

ttiw_status ttiw_import_request(ttiw_context *ctx, void *ours, size_t our_size, const void *theirs)
{
    ttiw_import_struct(ours, our_size, theirs);
    for (size_t at = our_size; at < *(const uint32_t *)theirs; at++)
        if (((const char *)theirs)[at] != 0)
            return ttiw_fail(ctx, TTIW_ERR_UNSUPPORTED,
                             "the struct sets members that version %s of the library does not have", ttiw_version());
    return TTIW_OK;
}

ttiw_guard ttiw_enter(ttiw_context *ctx)
{
    ttiw_guard guard = {.ctx = ctx};
    fegetenv(&guard.environment);
    fesetenv(FE_DFL_ENV);
    if (ctx->depth++ == 0) {
        ctx->callers_locale = uselocale(ctx->c_locale);
        ctx->callers_worker_limit = ttiw_limit_workers(0);
        ctx->latest = (ttiw_progress){.struct_size = sizeof ctx->latest};
    }
    return guard;
}

void ttiw_leave(ttiw_guard *guard)
{
    if (guard->ctx->depth == 1)
        count_repeats(guard->ctx);
    if (--guard->ctx->depth == 0) {
        uselocale(guard->ctx->callers_locale);
        ttiw_limit_workers(guard->ctx->callers_worker_limit);
    }
    fesetenv(&guard->environment);
}

void ttiw_free_pointer(void *address_of_pointer)
{
    free(*(void **)address_of_pointer);
}
