/* The files that a run will write: where they are, what shape they have, and that they harm no input. */
#ifndef TTIW_OUTPUTS_H
#define TTIW_OUTPUTS_H

#include "io/draft.h"
#include "io/writer.h"
#include "setup/setup.h"

enum { TTIW_OUTPUT_FILES = 5 };

/* Added to the first output's name, to name the restart file. */
#define TTIW_RESTART_ENDING ".restart"
/* Added to an output's name, for the directory where other hosts leave their parts of it; and a part's name there. */
#define TTIW_PARTS_ENDING ".parts"
#define TTIW_PART_PREFIX "from-rank-"

typedef struct ttiw_output {
    char *path; /* NULL if the job names none. */
    ttiw_provenance from;
    ttiw_writer writer;
} ttiw_output;

typedef struct ttiw_outputs {
    ttiw_output files[TTIW_OUTPUT_FILES]; /* A run needs the first. */
    const char *companions;               /* The words after the first one's name, in the report of what was written. */
    ttiw_box snapshot_box;                /* In the model's nodes. */
    int64_t frames, frame_steps;          /* A shot's snapshots, and the steps between them. */
} ttiw_outputs;

typedef struct ttiw_output_rule {
    const char *extensions; /* "a|b". */
    const char *advice;     /* The same in words. */
    bool may_replace_data;  /* Whether it may overwrite the records that another workflow would read. */
} ttiw_output_rule;

#define TTIW_VOLUME_RULE ((ttiw_output_rule){"npy|rsf|sgy|segy|su", ".sgy, .segy, .su, .rsf or .npy"})

/* Names output `index`, if the setting has a path. Refuses one that cannot be written, or is another of the job's. */
ttiw_status ttiw_name_output(const ttiw_setup *setup, ttiw_outputs *outputs, int index, const ttiw_input *setting,
                             ttiw_output_rule rule);
/* A path with a word put in before its extension. To free(); NULL if memory ran out. */
char *ttiw_name_beside(const char *path, const char *word);
void ttiw_outputs_release(ttiw_outputs *outputs);

/* Locks a draft for each output, for a workflow that writes them whole at its end. Close them even if this fails. */
ttiw_status ttiw_open_drafts(ttiw_context *ctx, const ttiw_outputs *outputs, ttiw_draft drafts[TTIW_OUTPUT_FILES]);
/* The first output takes its name last, so that the others are there once it is. */
ttiw_status ttiw_publish_drafts(ttiw_context *ctx, const ttiw_outputs *outputs, ttiw_draft drafts[TTIW_OUTPUT_FILES]);
void ttiw_close_drafts(ttiw_draft drafts[TTIW_OUTPUT_FILES]);

/* Removes an output's parts, and their directory if it holds nothing else. */
void ttiw_remove_parts(const ttiw_output *output);

int64_t ttiw_output_size(const ttiw_output *output);
int64_t ttiw_output_bytes(const ttiw_outputs *outputs);
/* Only a warning, since room may be made before the run needs it. */
void ttiw_warn_of_disk_space(ttiw_context *ctx, const ttiw_outputs *outputs);

#endif
