/* Chains: sweeps that follow each other along the same lines, as the two halves of a tridiagonal
 * solve do, share a launch. Each block of lines goes through all of them while it is in the cache.
 */
#include "schedule/strategies.h"

#include <string.h>

/* The batch of a launch that is nothing but one large sweep or a chain; otherwise NULL. A small one
 * is in the cache anyway, and gains more from a shared launch. */
static kwg_tree *sweeps_of(const kwg_scheduling *plan, const kwg_tree *launch)
{
    kwg_tree *batch = launch->children.count == 1 ? launch->children.at[0] : NULL;
    if (!batch || batch->kind != KWG_BATCH)
        return NULL;
    const kwg_stage *stage = batch->children.at[0]->stage;
    const kwg_tuning *tuning = plan->unit->tuning;
    return (batch->children.count == 1 || stage->chained) && kwg_is_swept(&stage->lead->domain) &&
                   kwg_stage_work(plan->unit, stage) >
                       (double)kwg_max(tuning->small_launch, tuning->launch_work)
               ? batch
               : NULL;
}

static bool have_same_lines(const kwg_stage *a, const kwg_stage *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (!a->lead->domain.sweep[axis] != !b->lead->domain.sweep[axis])
            return false;
    for (int axis = 0; axis < 3; axis++) {
        const kwg_box *left = &a->lead->box, *right = &b->lead->box;
        if (!a->lead->domain.sweep[axis] &&
            (left->begin[axis] != right->begin[axis] || left->step[axis] != right->step[axis] ||
             left->count[axis] != right->count[axis]))
            return false;
    }
    return a->lead->rank == b->lead->rank;
}

static bool is_at_its_points(const kwg_scheduling *plan, kwg_vertex vertex)
{
    const kwg_position *position = &plan->graph.positions[vertex];
    return !position->locator &&
           !memcmp(&position->box, &plan->unit->kernels.at[kwg_kernel_of(vertex)].box,
                   sizeof position->box);
}

bool kwg_stays_on_line(const kwg_scheduling *plan, const kwg_dependence *edge)
{
    const kwg_stage *from = plan->stage_of[edge->from], *to = plan->stage_of[edge->to];
    if (!have_same_lines(from, to) || !is_at_its_points(plan, edge->from) ||
        !is_at_its_points(plan, edge->to))
        return false;
    for (int axis = 0; axis < to->lead->rank; axis++)
        if (!to->lead->domain.sweep[axis] &&
            (kwg_radius_of(edge->distance[axis]) || plan->graph.around[axis]))
            return false;
    return true;
}

static bool is_in(const kwg_tree *batch, const kwg_stage *stage)
{
    for (int n = 0; n < batch->children.count; n++)
        if (batch->children.at[n]->stage == stage)
            return true;
    return false;
}

/* Those of two kernels are counted twice. */
static int memories_of(const kwg_scheduling *plan, const kwg_stage *stage)
{
    int memories = 0;
    for (int n = 0; n < stage->kernels.count; n++)
        memories += plan->footprints[stage->kernels.at[n]].memories.count;
    return memories;
}

static bool can_follow(const kwg_scheduling *plan, const kwg_tree *batch, const kwg_stage *stage)
{
    const kwg_dependences *graph = &plan->graph;
    const kwg_stage *first = batch->children.at[0]->stage;
    int memories = memories_of(plan, stage);
    for (int n = 0; n < batch->children.count; n++)
        memories += memories_of(plan, batch->children.at[n]->stage);
    if (!have_same_lines(first, stage) || memories > kwg_buffer_limit(plan->unit->target) ||
        batch->children.count == plan->unit->tuning->launch_stages ||
        kwg_section_of(plan, first) != kwg_section_of(plan, stage))
        return false;
    for (int k = 0; k < stage->kernels.count; k++) {
        const kwg_vertex vertex = kwg_vertex_of(stage->kernels.at[k], KWG_POINTS);
        for (int n = graph->first_edge[vertex]; n < graph->first_edge[vertex + 1]; n++)
            if (is_in(batch, plan->stage_of[graph->edges.at[n].from]) &&
                !kwg_stays_on_line(plan, &graph->edges.at[n]))
                return false;
    }
    return true;
}

void kwg_chain_sweeps(kwg_scheduling *plan, kwg_tree *plain)
{
    if (plan->unit->target->schedule != KWG_CHUNKS)
        return;
    int kept = 0;
    for (int n = 0; n < plain->children.count; n++) {
        kwg_tree *launch = plain->children.at[n];
        kwg_tree *chain = kept ? sweeps_of(plan, plain->children.at[kept - 1]) : NULL;
        const kwg_tree *next = chain ? sweeps_of(plan, launch) : NULL;
        if (!next || !can_follow(plan, chain, next->children.at[0]->stage)) {
            plain->children.at[kept++] = launch;
            continue;
        }
        *KWG_PUSH(plan->arena, chain->children) = next->children.at[0];
        chain->children.at[0]->stage->chained = next->children.at[0]->stage->chained = true;
    }
    plain->children.count = kept;
}
