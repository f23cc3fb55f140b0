#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

typedef struct flag_rule {
    const char *spelling, *short_spelling, *values, *meaning;
} flag_rule;

#define FLAG_RULE(identifier, ...) {__VA_ARGS__},
static const flag_rule rules[FLAG_COUNT] = {FLAGS(FLAG_RULE)};

void print_command_help(const command *chosen)
{
    printf("Usage: ttiwave %s %s%s[OPTION...] [section.key=value...]\n\n%s.\n\n", chosen->name, chosen->operands,
           chosen->operands[0] ? " " : "", chosen->purpose);
    for (int k = 0; k < FLAG_COUNT; k++) {
        char usage[64];
        snprintf(usage, sizeof usage, "%s%s%s %s", rules[k].short_spelling ? rules[k].short_spelling : "",
                 rules[k].short_spelling ? ", " : "", rules[k].spelling, rules[k].values);
        if (chosen->flags >> k & 1)
            printf("  %-24s %s\n", usage, rules[k].meaning);
    }
}

static bool is_spelt(const char *argument, const char *spelling)
{
    size_t length = strcspn(argument, "=");
    return spelling && strlen(spelling) == length && strncmp(argument, spelling, length) == 0;
}

/* Takes a flag and its values from *cursor on. */
static ttiw_status parse_flag(const command *chosen, char ***cursor, char **end, invocation *call)
{
    const char *argument = *(*cursor)++, *joined = strchr(argument, '=');
    int which = 0;
    while (which < FLAG_COUNT && !is_spelt(argument, rules[which].spelling) &&
           !is_spelt(argument, rules[which].short_spelling))
        which++;
    if (which == FLAG_COUNT || !(chosen->flags >> which & 1))
        return ttiw_refuse(call->ctx, "%s has no option %s; `ttiwave %s --help` lists them", chosen->name, argument,
                           chosen->name);
    if (call->flags[which].count == MOST_REPEATED)
        return ttiw_refuse(call->ctx, "%s is given more than %d times", argument, MOST_REPEATED);
    const char **values = call->flags[which].values[call->flags[which].count++];
    int wanted = which == FLAG_SHAPE ? 3 : rules[which].values[0] != 0;
    if (joined && wanted != 1)
        return ttiw_refuse(call->ctx, "%s: the option takes %s", argument, wanted ? rules[which].values : "no value");
    for (int k = 0; k < wanted; k++) {
        if (!joined && (*cursor == end || ((**cursor)[0] == '-' && !strchr("0123456789.", (**cursor)[1]))))
            return ttiw_refuse(call->ctx, "%s needs %s after it", argument, rules[which].values);
        values[k] = joined ? joined + 1 : *(*cursor)++;
    }
    return TTIW_OK;
}

ttiw_status parse_arguments(const command *chosen, int count, char **arguments, invocation *call)
{
    call->overrides = arguments; /* They overwrite arguments that have been read already. */
    for (char **cursor = arguments, **end = arguments + count; cursor < end;) {
        char *argument = *cursor;
        if (argument[0] == '-' && argument[1]) {
            TTIW_TRY(parse_flag(chosen, &cursor, end, call));
            continue;
        }
        cursor++;
        bool wants_operand = call->operand_count < chosen->most_operands;
        if (argument[strcspn(argument, "=/")] == '=' && !(wants_operand && access(argument, F_OK) == 0))
            call->overrides[call->override_count++] = argument;
        else if (wants_operand)
            call->operands[call->operand_count++] = argument;
        else
            return ttiw_refuse(
                call->ctx,
                "%s does not expect %s; a key is written section.key=value, in quotes if the value has spaces",
                chosen->name, argument);
    }
    if (call->operand_count < chosen->least_operands)
        return ttiw_refuse(call->ctx, "usage: ttiwave %s %s", chosen->name, chosen->operands);
    return TTIW_OK;
}

const char *flag_text(const invocation *call, flag which)
{
    return has_flag(call, which) ? call->flags[which].values[call->flags[which].count - 1][0] : NULL;
}

ttiw_status flag_number(const invocation *call, flag which, double least, double greatest, bool whole, double *value)
{
    const char *text = flag_text(call, which);
    if (text && !(ttiw_parse_number(text, strlen(text), value) && *value >= least && *value <= greatest &&
                  (!whole || *value == floor(*value))))
        return ttiw_refuse(call->ctx, "%s %s: it must be a %snumber from %.10g to %.10g", rules[which].spelling, text,
                           whole ? "whole " : "", least, greatest);
    return TTIW_OK;
}

ttiw_status check_destination(const invocation *call, const char *path, const char *extensions)
{
    if (call->operand_count > 0 && ttiw_same_file(path, call->operands[0]))
        return ttiw_refuse(call->ctx, "%s is the input, and would be overwritten; choose another name", path);
    if (!ttiw_has_extension(path, extensions))
        return ttiw_refuse(call->ctx, "%s: the name's extension must be %s%s", path,
                           strchr(extensions, '|') ? "one of " : "", extensions);
    TTIW_SCOPED char *restart = ttiw_format("%s" TTIW_RESTART_ENDING, path);
    if (!restart)
        return ttiw_out_of_memory(call->ctx);
    if (access(restart, F_OK) == 0)
        return ttiw_refuse(call->ctx,
                           "a stopped run has shots for %s; choose another name, or remove %s to give them up", path,
                           restart);
    return ttiw_check_writable(call->ctx, path);
}

ttiw_status require_pictures(ttiw_context *ctx)
{
    return TTIW_HAS_CAIRO ? TTIW_OK
                          : ttiw_fail(ctx, TTIW_ERR_UNSUPPORTED,
                                      "this build cannot draw; install cairo's development files, and build again");
}

void destroy_job(ttiw_job **job)
{
    ttiw_job_destroy(*job);
}

void destroy_solver(ttiw_solver **solver)
{
    ttiw_solver_destroy(*solver);
}

const char *key_of_flag(flag which)
{
    static const char *const keys[FLAG_COUNT] = {[FLAG_BACKEND] = "solver.backend",
                                                 [FLAG_ORDER] = "solver.order",
                                                 [FLAG_SCHEME] = "solver.scheme",
                                                 [FLAG_STEPS] = "time.steps"};
    return keys[which];
}

/* Applies the flags that stand for keys, and then the trailing keys. */
static ttiw_status apply_overrides(const invocation *call, ttiw_job *job)
{
    for (flag k = 0; k < FLAG_COUNT; k++)
        if (key_of_flag(k) && has_flag(call, k))
            TTIW_TRY(ttiw_job_set(job, key_of_flag(k), flag_text(call, k)));
    for (int k = 0; k < call->override_count; k++) {
        const char *value = strchr(call->overrides[k], '=') + 1;
        TTIW_SCOPED char *key = strndup(call->overrides[k], (size_t)(value - 1 - call->overrides[k]));
        if (!key)
            return ttiw_out_of_memory(call->ctx);
        TTIW_TRY(ttiw_job_set(job, key, *value ? value : NULL));
    }
    return TTIW_OK;
}

ttiw_status load_job(const invocation *call, const char *path, ttiw_job **job)
{
    TTIW_TRY(ttiw_job_create(call->ctx, job));
    if (path)
        TTIW_TRY(ttiw_job_load(*job, path));
    return apply_overrides(call, *job);
}

ttiw_status load_settings(const invocation *call, const char *path, ttiw_settings *settings)
{
    SCOPED_JOB ttiw_job *job = NULL;
    TTIW_TRY(load_job(call, path, &job));
    return ttiw_resolve_settings(job, settings);
}
