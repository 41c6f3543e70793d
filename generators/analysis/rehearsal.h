/* Running a body's integer arithmetic at setup, to see which cells its points touch. Scalars and
 * data are unknown. Where they steer all lanes alike, the rehearsal guesses. */
#ifndef KWG_REHEARSAL_H
#define KWG_REHEARSAL_H

#include "analysis/evaluate.h"
#include "lower/lower.h"

/* A work-group, with a lane for each point; in a kernel without groups, one point. */
typedef struct kwg_rehearsal {
    /* Set these before each run. */
    int64_t group[3];
    int64_t budget; /* operations that are left, over all lanes */
    bool guess;     /* for unknown conditions */
    void (*watch)(struct kwg_rehearsal *r, const kwg_instruction *access_or_barrier);
    void *watcher;

    const kwg_unit *unit;
    const kwg_kernel *kernel;
    const kwg_body *body;
    kwg_arena *arena;
    int64_t size[3];
    int lanes;
    bool has_guessed; /* so far, in this run */

    struct kwg_lanes *values, *variables;
    struct kwg_trips *regions; /* by their first instructions */
} kwg_rehearsal;

/* For a kernel of the unit. Only for objects of the `watched` kind is it known who loads them. */
kwg_rehearsal kwg_prepare_rehearsal(const kwg_unit *unit, const kwg_kernel *kernel,
                                    kwg_kind watched, kwg_arena *arena);
void kwg_rehearse(kwg_rehearsal *r);

/* For the watcher: a value in a lane, and whether the lane takes part in an instruction. */
kwg_known kwg_rehearsed(const kwg_rehearsal *r, kwg_value value, int lane);
kwg_known kwg_reaches(const kwg_rehearsal *r, const kwg_instruction *in, int lane);

static inline bool kwg_is_false(kwg_known condition)
{
    return condition.certainty == KWG_KNOWN && !condition.bits;
}

#endif
