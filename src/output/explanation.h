/* Why a parallel run was no faster: where each rank's time went, what caused its rollbacks, and what to try. */
#pragma once

#include "kernel/blame.h"
#include "kernel/stopwatch.h"
#include "model/model.h"
#include "output/json.h"
#include "transport/world.h"

enum { CULPRITS_SHOWN = 5 };

struct explanation {
    uint32_t ranks;
    struct time_account *accounts; /* by rank */
    bool is_oversubscribed;
    uint32_t sleeping_ranks; /* for most of the run; the caller sets it */
    uint64_t blamed;         /* undone transitions, by the same estimate as the culprits' */
    struct culprit atomics[CULPRITS_SHOWN], couplings[CULPRITS_SHOWN]; /* the worst first; unused ones undid nothing */
};

/* Collective. Only the first rank's explanation has any ranks. */
struct explanation explanation_gather(const struct world *world, struct time_account account, const struct blame *blame,
                                      bool is_oversubscribed);
void explanation_free(struct explanation *explanation);

/* One sentence, or nothing unless much time was lost and one cause dominates. */
void explanation_advise(const struct explanation *explanation, const struct model *model, bytes *text);
/* Lines of the summary. */
void explanation_print(const struct explanation *explanation, const struct model *model, bytes *text);
/* Members of the object that is open. */
void explanation_put_json(const struct explanation *explanation, const struct model *model, struct json *json);
