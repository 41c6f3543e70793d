/* Where temporaries live. A lifetime within one stage stays in registers if it can, and one within
 * a pipeline in a ring. Any other needs scratch memory, which temporaries share in turn. */
#include "schedule/strategies.h"

static bool crosses_host_step(const kwg_scheduling *plan, const kwg_lifetime *life)
{
    const int *step_of = plan->graph.step_of;
    for (int index = step_of[kwg_first_kernel(life)]; index < step_of[kwg_last_kernel(life)];
         index++)
        if (plan->unit->steps.at[index].kind == KWG_STEP_HOST)
            return true;
    return false;
}

void kwg_survey(kwg_scheduling *plan, kwg_arena *scratch)
{
    kwg_find_dependences(&plan->graph, plan->unit, plan->footprints, plan->arena, scratch);
    const kwg_lifetimes lives = kwg_find_lifetimes(&plan->graph, scratch);
    plan->pipeline_of = KWG_NEW(plan->arena, kwg_pipeline *, plan->unit->kernels.count + 1);
    plan->temporary_at = (kwg_map){.arena = plan->arena};
    plan->temporaries.count = 0;
    for (int index = 0; index < lives.count; index++) {
        const kwg_lifetime *life = &lives.at[index];
        *KWG_PUSH(plan->arena, plan->temporaries) =
            (kwg_temporary){*life, .kept = crosses_host_step(plan, life)};
        for (int n = 0; n < life->use_count; n++)
            kwg_map_put(&plan->temporary_at,
                        (uint64_t)life->object << 32 |
                            (uint32_t)kwg_kernel_of(life->uses[n].vertex),
                        index);
    }
}

static bool is_in_one_stage(const kwg_scheduling *plan, const kwg_lifetime *life)
{
    for (int n = 0; n < life->use_count; n++)
        if (plan->stage_of[life->uses[n].vertex] != plan->stage_of[life->uses->vertex])
            return false;
    return true;
}

static bool share_a_stage(const kwg_scheduling *plan, const kwg_lifetime *a, const kwg_lifetime *b)
{
    for (int n = 0; n < b->use_count; n++)
        if (plan->stage_of[b->uses[n].vertex] == plan->stage_of[a->uses->vertex])
            return true;
    return false;
}

/* One stage cannot have a temporary both in registers and in memory. */
static bool meets_memory(const kwg_scheduling *plan, const kwg_temporary *temporary)
{
    const kwg_temporary *all = plan->temporaries.at;
    for (int direction = -1; direction < 2; direction += 2)
        for (ptrdiff_t at = temporary - all + direction;
             at >= 0 && at < plan->temporaries.count &&
             all[at].life.object == temporary->life.object;
             at += direction)
            if (!(all[at].life.pointwise && is_in_one_stage(plan, &all[at].life)) &&
                share_a_stage(plan, &temporary->life, &all[at].life))
                return true;
    return false;
}

void kwg_find_homes(kwg_scheduling *plan)
{
    for (int n = 0; n < plan->temporaries.count; n++) {
        kwg_temporary *temporary = &plan->temporaries.at[n];
        if (temporary->life.pointwise && is_in_one_stage(plan, &temporary->life) &&
            !meets_memory(plan, temporary))
            temporary->home = KWG_IN_REGISTERS;
        else if (temporary->home != KWG_IN_RING)
            temporary->home = KWG_IN_SCRATCH;
    }
}

/* The first and the last child of the root that use each temporary's scratch, from 1. */
static kwg_interval *spans(const kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    kwg_interval *found = KWG_NEW(scratch, kwg_interval, plan->unit->objects.count + 1);
    kwg_map child_of = {.arena = scratch};
    for (int index = 0; index < plain->children.count; index++) {
        const kwg_leaves leaves = kwg_leaves_of(plain->children.at[index], scratch);
        for (int n = 0; n < leaves.count; n++)
            kwg_map_put(&child_of, (uintptr_t)leaves.at[n]->stage, index + 1);
    }
    for (int index = 0; index < plan->temporaries.count; index++) {
        const kwg_lifetime *life = &plan->temporaries.at[index].life;
        for (int n = 0; plan->temporaries.at[index].home == KWG_IN_SCRATCH && n < life->use_count;
             n++) {
            const int64_t child =
                *kwg_map_find(&child_of, (uintptr_t)plan->stage_of[life->uses[n].vertex]);
            kwg_interval *span = &found[life->object];
            *span = (kwg_interval){span->low ? kwg_min(span->low, child) : child,
                                   kwg_max(span->high, child)};
        }
    }
    return found;
}

/* Scratch that outlasts a host step also outlasts its plan, and so may hold anything. */
static bool needs_clearing(const kwg_temporary *temporary)
{
    return temporary->home == KWG_IN_SCRATCH &&
           temporary->life.unwritten >= (temporary->kept ? KWG_NEVER_WRITTEN : KWG_NOT_YET_WRITTEN);
}

void kwg_clear_scratch(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    if (!plan->temporaries.count)
        return;
    const kwg_interval *span = spans(plan, plain, scratch);
    kwg_tree cleared = {.kind = KWG_SEQUENCE};
    for (int index = 0; index < plain->children.count; index++) {
        for (int n = 0; n < plan->temporaries.count; n++) {
            const kwg_temporary *temporary = &plan->temporaries.at[n];
            if (span[temporary->life.object].low == index + 1 && needs_clearing(temporary))
                kwg_tree_add(plan->arena, &cleared, KWG_CLEAR)->object = temporary->life.object;
        }
        *KWG_PUSH(plan->arena, cleared.children) = plain->children.at[index];
    }
    *plain = cleared;
}

void kwg_assign_scratch(kwg_scheduling *plan, kwg_tree *plain, bool share, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    plan->scratch_of = KWG_NEW(plan->arena, int, unit->objects.count + 1);
    if (!plan->temporaries.count)
        return;
    kwg_interval *span = spans(plan, plain, scratch);
    int64_t *busy_until = KWG_NEW(scratch, int64_t, plan->temporaries.count);
    for (int n = 0; n < plan->temporaries.count; n++) {
        const kwg_temporary *temporary = &plan->temporaries.at[n];
        if (temporary->home == KWG_IN_SCRATCH &&
            (!share || temporary->kept || temporary->life.unwritten == KWG_NEVER_WRITTEN))
            span[temporary->life.object] = (kwg_interval){1, INT64_MAX};
    }
    for (int child = 1; child <= plain->children.count; child++) {
        for (int n = 0; n < plan->temporaries.count; n++) {
            const int object = plan->temporaries.at[n].life.object;
            if (span[object].low != child || plan->scratch_of[object])
                continue;
            int buffer = 0;
            while (buffer < plan->scratch.count && busy_until[buffer] >= child)
                buffer++;
            if (buffer == plan->scratch.count)
                KWG_PUSH(plan->arena, plan->scratch);
            plan->scratch.at[buffer] = kwg_max(
                plan->scratch.at[buffer], unit->memories.at[unit->objects.at[object].memory].bytes);
            busy_until[buffer] = span[object].high;
            plan->scratch_of[object] = buffer + 1;
        }
    }
}
