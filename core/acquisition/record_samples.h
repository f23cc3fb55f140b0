/* The samples of shot records. */
#ifndef TTIW_RECORD_SAMPLES_H
#define TTIW_RECORD_SAMPLES_H

#include "acquisition/records.h"

/* Set the first two members, zero the rest, and release it afterwards. */
typedef struct ttiw_sample_reader {
    ttiw_records *records;
    const ttiw_provenance *from; /* The setting that names them, or NULL. */

    /* Of the trace last read. */
    double *samples;
    int64_t count;
    double delay;
    ttiw_station receiver;

    char *bytes;
    int64_t room;
} ttiw_sample_reader;

void ttiw_sample_reader_release(ttiw_sample_reader *reader);
#define TTIW_SCOPED_SAMPLE_READER __attribute__((cleanup(ttiw_sample_reader_release)))

/* Reads the trace at this place in the index, and refuses samples that are not finite. A dead one is all zeros. */
ttiw_status ttiw_read_samples(ttiw_sample_reader *reader, int64_t place);
/* Adds it, moved by its delay, to a trace that starts at time zero. */
void ttiw_add_samples(const ttiw_sample_reader *reader, int64_t samples, double *to);

#endif
