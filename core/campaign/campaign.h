/*
 * A survey worked through into files, shot by shot, so that it can stop anywhere and go on. One process leads: it holds
 * the lock and the journal, and hands out shots. It, and any others that help, make each shot's result durable.
 */
#ifndef TTIW_CAMPAIGN_H
#define TTIW_CAMPAIGN_H

#include "campaign/journal.h"
#include "solver/solver.h"

typedef struct ttiw_campaign ttiw_campaign;

/* A batch of shots by their indices, and once they are done, their checksums. */
typedef struct ttiw_assignment {
    int64_t count, shots_done;
    int64_t *shots;
    uint64_t *checksums;
} ttiw_assignment;

/* Modelling or migration. Only `open`, `work` and `close` are called on a helper, and the leader opens first. */
typedef struct ttiw_campaign_kind {
    size_t size; /* Of its struct, which starts with a ttiw_campaign. */
    ttiw_status (*open)(ttiw_campaign *campaign);
    ttiw_status (*work)(ttiw_campaign *campaign, const ttiw_assignment *assignment);
    ttiw_status (*record)(ttiw_campaign *campaign, const ttiw_assignment *assignment);
    ttiw_status (*tidy)(ttiw_campaign *campaign); /* May be NULL. */
    ttiw_status (*finish)(ttiw_campaign *campaign);
    void (*close)(ttiw_campaign *campaign);
} ttiw_campaign_kind;

struct ttiw_campaign {
    const ttiw_campaign_kind *kind;
    ttiw_solver *solver;
    bool leads;
    ttiw_journal journal;
    int64_t done;
    int64_t next; /* No shot before this is still to be handed out. */
};

extern const ttiw_campaign_kind ttiw_modelling, ttiw_migration;

/* Close the campaign even if this fails. That leaves files behind only if they hold finished shots. */
ttiw_status ttiw_campaign_open(ttiw_solver *solver, bool leads, ttiw_campaign **out);
void ttiw_campaign_close(ttiw_campaign **campaign);
#define TTIW_SCOPED_CAMPAIGN __attribute__((cleanup(ttiw_campaign_close)))

/* Hands out up to `most` shots. None are left if the count is 0. */
void ttiw_campaign_assign(ttiw_campaign *campaign, int64_t most, ttiw_assignment *assignment);
/* Quick, and never polls, so that a progress callback may call it. */
ttiw_status ttiw_campaign_record(ttiw_campaign *campaign, const ttiw_assignment *assignment);
/* Any slow work that the shots recorded so far call for. */
ttiw_status ttiw_campaign_tidy(ttiw_campaign *campaign);
/* Adds to a failure's message how much is safe. */
ttiw_status ttiw_campaign_status(const ttiw_campaign *campaign, ttiw_status status);

/* For a kind, once it holds the lock. Takes over the fingerprint, which is NULL if memory ran out. */
ttiw_status ttiw_campaign_open_journal(ttiw_campaign *campaign, char *fingerprint);
/* For a kind, once it has counted in `done` how many of the journal's shots are intact. */
void ttiw_campaign_resume(ttiw_campaign *campaign, int64_t listed);
int64_t ttiw_count_listed(const ttiw_journal *journal);

#endif
