#include "verify/findings.h"

#include "json.h"

static const char *const result_names[CHECK_RESULTS] = {"passed", "failed", "unsupported", "skipped"};

int count_results(const findings *found, check_result result)
{
    int count = 0;
    for (int k = 0; k < found->count; k++)
        count += found->of[k].result == result;
    return count;
}

int first_cause(const findings *found)
{
    for (int k = 0; k < found->count; k++)
        if (found->of[k].result == CHECK_FAILED)
            return k;
    return -1;
}

int cause_to_skip_next(const findings *found)
{
    for (int k = 0; k < found->count; k++)
        if (found->of[k].result == CHECK_FAILED && builds_on(found->count, k))
            return k;
    return -1;
}

static void print_failures(const findings *found)
{
    for (int k = 0; k < found->count; k++) {
        if (found->of[k].result != CHECK_FAILED)
            continue;
        int waiting = 0;
        for (int later = k + 1; later < found->count; later++)
            waiting += found->of[later].result == CHECK_SKIPPED && found->of[later].cause == k;
        printf("\n%s: %s\n  %s\n  Look at %s.", k == first_cause(found) ? "First cause" : "Another cause",
               checks[k].name, found->of[k].message, stages[checks[k].stage].suspects);
        if (waiting > 0)
            printf(" %d later check%s on this one.", waiting, waiting == 1 ? " builds" : "s build");
        putchar('\n');
    }
}

void print_findings(const char *backend, const findings *found)
{
    char features[256];
    ttiw_list_features(found->features, features, sizeof features);
    printf("%s%s%s\nfeatures: %s\n", backend, found->device[0] ? " on " : "", found->device,
           features[0] ? features : "none");
    print_failures(found);
    putchar('\n');
    for (int k = 0, shown = -1; k < found->count; k++) {
        const finding *f = &found->of[k];
        if (f->result == CHECK_SKIPPED)
            continue;
        const bool explained = f->message[0] && f->result != CHECK_FAILED;
        printf("%-24s%-38s%s%s%s\n", (int)checks[k].stage == shown ? "" : stages[checks[k].stage].name, checks[k].name,
               f->result == CHECK_FAILED ? "FAILED" : result_names[f->result],
               !explained                  ? ""
               : f->result == CHECK_PASSED ? ", but declined "
                                           : ": ",
               explained ? f->message : "");
        shown = (int)checks[k].stage;
    }
    for (check_result result = 0; result < CHECK_RESULTS; result++)
        printf("%s%d %s", result ? ", " : "\n", count_results(found, result), result_names[result]);
    putchar('\n');
}

static void put_check(json *out, const char *key, const findings *found, int index)
{
    const finding *f = &found->of[index];
    json_object(out, key);
    json_text(out, "name", checks[index].name);
    json_text(out, "stage", stages[checks[index].stage].name);
    json_text(out, "status", result_names[f->result]);
    json_text(out, "message", f->message[0] ? f->message : NULL);
    json_text(out, "skipped_because", f->result == CHECK_SKIPPED && f->cause >= 0 ? checks[f->cause].name : NULL);
    json_close(out);
}

void print_findings_as_json(const char *backend, const findings *found)
{
    char features[256];
    ttiw_list_features(found->features, features, sizeof features);
    json out = json_start();
    json_text(&out, "backend", backend);
    json_text(&out, "device", found->device);
    json_names(&out, "features", features);
    if (first_cause(found) >= 0)
        put_check(&out, "first_cause", found, first_cause(found));
    else
        json_text(&out, "first_cause", NULL);
    json_list(&out, "checks");
    for (int k = 0; k < found->count; k++)
        put_check(&out, NULL, found, k);
    json_close(&out);
    for (check_result result = 0; result < CHECK_RESULTS; result++)
        json_integer(&out, result_names[result], count_results(found, result));
    json_close(&out);
}
