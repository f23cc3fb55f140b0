/* The files that a run will write: where they are, what shape they have, and that they harm no input. */
#ifndef TTIW_OUTPUTS_H
#define TTIW_OUTPUTS_H

#include "io/draft.h"
#include "io/writer.h"
#include "model/model.h"

/* Those of modelling, or those of migration. */
enum { TTIW_TRACE_FILE, TTIW_SNAPSHOT_FILE };
enum { TTIW_IMAGE_FILE, TTIW_RAW_IMAGE_FILE, TTIW_ILLUMINATION_FILE, TTIW_OUTPUT_FILES };

/* Added to the name of the first, for the list of finished shots, and for the directory of their images. */
#define TTIW_JOURNAL_ENDING ".restart"
#define TTIW_STACK_ENDING ".stack"

/* What the text header of modelled traces calls them. */
#define TTIW_MODELLED "modelled pressure"

typedef struct ttiw_outputs {
    const char *paths[TTIW_OUTPUT_FILES]; /* NULL where the job names none. */
    ttiw_writer writers[TTIW_OUTPUT_FILES];
    ttiw_box snapshot_box; /* In the model's nodes. */
    int64_t frames, frame_steps;
} ttiw_outputs;

/* `given` still has the keys that only the job's other task uses, whose inputs must be spared too. */
ttiw_status ttiw_check_output_paths(const ttiw_job *job, const ttiw_job *given, const ttiw_model *model);

/* Release the outputs even if this fails. */
ttiw_status ttiw_plan_outputs(const ttiw_solver *solver, ttiw_outputs *outputs);
void ttiw_outputs_release(ttiw_outputs *outputs);
int64_t ttiw_output_bytes(const ttiw_outputs *outputs);

#endif
