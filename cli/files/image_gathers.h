/* Common-image gathers, which are stored as [place][bin][depth]. A bin is an angle or an offset. */
#ifndef TTIW_IMAGE_GATHERS_H
#define TTIW_IMAGE_GATHERS_H

#include "files/input.h"

enum { PLACES, BINS, DEPTHS };

/* Whether the file's header marks it as such gathers. Fills in what the header says of their axes. */
bool recognise_image_gathers(input *in);
/* Fills in the rest, for a file that was recognised. */
ttiw_status measure_image_gathers(input *in);

/* In degrees or metres. */
ttiw_status locate_bin(const input *in, int64_t bin, double *position);
/* Its x and y. One that the file does not give is NaN. */
ttiw_status locate_gather(const input *in, int64_t place, double position[2]);

#endif
