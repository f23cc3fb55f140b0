/* A run's files, and which shots they hold for good. */
#ifndef TTIW_LEDGER_H
#define TTIW_LEDGER_H

#include "solver/journal.h"
#include "solver/solver.h"

typedef struct ttiw_ledger {
    const ttiw_solver *solver;
    ttiw_draft drafts[TTIW_OUTPUT_FILES];
    bool published[TTIW_OUTPUT_FILES];
    ttiw_journal journal;
    int64_t done;
} ttiw_ledger;

/* Locks the outputs, and keeps each shot of a stopped run that is still intact. Close the ledger even if this fails. */
ttiw_status ttiw_ledger_open(const ttiw_solver *solver, ttiw_ledger *ledger);
/* Leaves files behind only if they hold finished shots. */
void ttiw_ledger_close(ttiw_ledger *ledger);

/* Makes shots that have been written to the drafts durable. */
ttiw_status ttiw_ledger_commit(ttiw_ledger *ledger, const int64_t *shots, int64_t count);
/* Once all are, gives the files their names. */
ttiw_status ttiw_ledger_publish(ttiw_ledger *ledger);

#endif
