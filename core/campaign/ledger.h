/* The files of a modelled survey, and which shots they hold for good. */
#ifndef TTIW_LEDGER_H
#define TTIW_LEDGER_H

#include "campaign/campaign.h"

typedef struct ttiw_ledger {
    ttiw_campaign campaign;
    ttiw_draft drafts[TTIW_OUTPUT_FILES];
    bool published[TTIW_OUTPUT_FILES];
} ttiw_ledger;

/* These serve ttiw_modelling. */
ttiw_status ttiw_ledger_open(ttiw_campaign *campaign);
ttiw_status ttiw_ledger_record(ttiw_campaign *campaign, const ttiw_assignment *assignment);
ttiw_status ttiw_ledger_publish(ttiw_campaign *campaign);
void ttiw_ledger_close(ttiw_campaign *campaign);

/* Makes shots that have been written to the drafts durable, and finds their checksums. */
ttiw_status ttiw_ledger_seal(const ttiw_ledger *ledger, const ttiw_assignment *assignment);

#endif
