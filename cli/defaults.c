/* `defaults`: the key table, as a job file that runs. */
#include <string.h>

#include "command.h"
#include "json.h"

enum { COLUMNS = 100 };

/* The keys that a job cannot do without, or should not, with values for a small one. */
static const char *needed_value(const char *name)
{
    static const char *const needed[][2] = {
        {"grid.shape", "201 1 101"},
        {"grid.spacing", "10"},
        {"model.vp", "2000"},
        {"time.duration", "1"},
        {"source.position", "1000 0 20"},
        {"source.frequency", "15"},
        {"receivers.line", "0 0 20  2000 0 20  101"},
        {"solver.accuracy", "2%"},
        {"output.traces", "shot.npy"},
    };
    for (size_t k = 0; k < TTIW_LENGTH(needed); k++)
        if (strcmp(name, needed[k][0]) == 0)
            return needed[k][1];
    return NULL;
}

/* solver.accuracy chooses these only if the job does not set them, even to their defaults. */
static bool is_left_to_accuracy(const char *name)
{
    return strcmp(name, "solver.scheme") == 0 || strcmp(name, "solver.order") == 0 ||
           strcmp(name, "solver.weights") == 0 || strcmp(name, "imaging.subsample") == 0;
}

static void print_comment(const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > COLUMNS)
            for (length = COLUMNS; length > 1 && text[length] != ' ';)
                length--;
        printf("; %.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void print_job_file(void)
{
    printf(
        "; Every key of a ttiwave job. Paths are relative to this file, units are SI, and z is down.\n"
        "; A key that is set shows a value for a small job, or else its default. One that is commented out shows an\n"
        "; example. A [backend.NAME] section is handed to that plugin.\n");
    const char *section = "";
    ttiw_key_info key = {.struct_size = sizeof key};
    for (int64_t k = 0; ttiw_key_describe(k, &key); k++) {
        int length = (int)strcspn(key.name, ".");
        if (strncmp(section, key.name, (size_t)length + 1) != 0)
            printf("\n[%.*s]\n", length, section = key.name);
        print_comment(key.meaning);
        const char *value = needed_value(key.name)          ? needed_value(key.name)
                            : is_left_to_accuracy(key.name) ? NULL
                                                            : key.default_value;
        printf("%s%s = %s\n", value ? "" : "; ", key.name + length + 1, value ? value : key.example);
    }
}

ttiw_status command_defaults(const invocation *call)
{
    if (call->override_count > 0)
        return ttiw_refuse(call->ctx, "defaults does not expect %s", call->overrides[0]);
    if (!has_flag(call, FLAG_JSON)) {
        print_job_file();
        return TTIW_OK;
    }
    json out = json_start();
    json_list(&out, "keys");
    ttiw_key_info key = {.struct_size = sizeof key};
    for (int64_t k = 0; ttiw_key_describe(k, &key); k++) {
        json_object(&out, NULL);
        json_text(&out, "name", key.name);
        json_text(&out, "default", key.default_value);
        json_text(&out, "example", key.example);
        json_text(&out, "meaning", key.meaning);
        json_close(&out);
    }
    json_close(&out);
    json_close(&out);
    return TTIW_OK;
}
