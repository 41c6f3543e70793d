/* The messages of a split sequence in words, ahead of the local sequence's plan. */
#include "split/split.h"

#include <inttypes.h>

typedef struct explanation {
    const kwi_split *split;
    const char *text;
} explanation;

static void explain(void *data)
{
    explanation *job = data;
    const kwi_split_plan *plan = job->split->plan;
    const kw_blocks *blocks = &job->split->partition->blocks;
    kwg_text out = {.arena = &job->split->plan->scratch};
    kwg_line(&out, "Split into %d x %d x %d blocks", blocks->count[0], blocks->count[1],
             blocks->count[2]);
    if (plan->opening)
        kwg_line(&out, "Exchange as a run starts: %s", plan->opening->description);
    if (plan->deep)
        kwg_line(&out, "Exchange every %" PRId64 " replays: %s", plan->depth,
                 plan->deep->description);
    for (int n = 0; n < plan->actions.count; n++) {
        const kwi_action *action = plan->actions.at[n];
        if (action->kind == KWI_SEND)
            kwg_line(&out, "Exchange in each replay: %s", action->exchange->description);
        else if (action->kind == KWI_COMBINE)
            kwg_line(&out, "Meeting in each replay: for the %s of %s",
                     action->stage->probed ? "probes" : "reductions",
                     kwg_describe_name(action->stage->step.kernel->ir.name, "kernel").text);
    }
    if (plan->overlapped)
        kwg_line(&out, "Inner cells are computed during %d of the exchanges", plan->overlapped);
    if (plan->why_shallow)
        kwg_line(&out, "Deep halos: off, because %s", plan->why_shallow);
    kwg_print(&out, "%s", job->text);
    job->text = kwg_string(&out);
}

const char *kwi_split_explain(kwi_split *split)
{
    explanation job = {split, kw_sequence_explain(split->local)};
    kwg_arena_free(&split->plan->scratch);
    if (job.text && kwg_attempt(&split->plan->recorded.escape, explain, &job))
        return kwi_out_of_memory(), NULL;
    return job.text;
}
