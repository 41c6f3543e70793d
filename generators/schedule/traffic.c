/* Estimates of memory traffic. The shifts of a stencil count once, as they meet in the cache. */
#include "schedule/schedule.h"

typedef struct tally {
    kwg_map largest;
    int64_t bytes;
} tally;

static void count_kernel(const kwg_scheduling *plan, tally *sum, int kernel,
                         bool writes_count_apart)
{
    const kwg_footprint *footprint = &plan->footprints[kernel];
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        const kwg_object *object = &plan->unit->objects.at[access->object];
        const kwg_temporary *temporary = kwg_temporary_at(plan, access->object, kernel);
        if (object->kind != KWG_ARRAY || (temporary && temporary->home != KWG_IN_SCRATCH))
            continue;
        const uint64_t key = kwg_mix((uint64_t)object->memory << 32 |
                                         (uint64_t)access->reach[KWG_COMPONENT_AXIS].low,
                                     (uint64_t)plan->unit->objects.at[object->root].layout.origin)
                             << 1;
        const bool apart = writes_count_apart && access->writes;
        const int64_t own = kwg_access_bytes(plan->unit, access, footprint->kernel);
        /* A read of what was just written is served from a register, or from the cache. */
        const int64_t *written = apart ? NULL : kwg_map_find(&sum->largest, key | 1);
        const int64_t *known = kwg_map_find(&sum->largest, key | apart);
        const int64_t before = known ? *known : 0;
        const int64_t bytes = kwg_max(before, own - (written ? *written : 0));
        sum->bytes = kwg_min(INT64_MAX / 2, sum->bytes + bytes - before);
        kwg_map_put(&sum->largest, key | apart, bytes);
    }
}

int64_t kwg_traffic(const kwg_scheduling *plan, kwg_tree *tree, kwg_arena *scratch)
{
    tally sum = {.largest.arena = scratch};
    const kwg_leaves leaves = kwg_leaves_of(tree, scratch);
    for (int index = 0; index < leaves.count; index++) {
        const kwg_stage *stage = leaves.at[index]->stage;
        for (int n = 0; stage && stage->phase == KWG_POINTS && n < stage->kernels.count; n++)
            count_kernel(plan, &sum, stage->kernels.at[n], true);
    }
    return sum.bytes;
}

int64_t kwg_working_set(const kwg_scheduling *plan, kwg_arena *scratch)
{
    tally sum = {.largest.arena = scratch};
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        count_kernel(plan, &sum, kernel, false);
    return sum.bytes;
}

double kwg_guess_seconds(const kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    const kwg_tuning *tuning = plan->unit->tuning;
    double launches = 1 + plain->children.count;
    for (int n = 0; n < plan->stages.count; n++)
        launches += kwg_stage_work(plan->unit, plan->stages.at[n]) / (double)tuning->launch_work;
    return launches * tuning->launch_seconds +
           (double)kwg_working_set(plan, scratch) / tuning->bytes_per_second;
}
