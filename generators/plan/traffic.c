/* Estimates of memory traffic. The shifts of a stencil count once, as they meet in the cache. */
#include "plan/stages.h"

typedef struct tally {
    kwg_map largest;
    int64_t bytes;
} tally;

static void count_kernel(const kwg_plan *plan, tally *sum, int kernel, bool writes_count_apart)
{
    const kwg_footprint *footprint = &plan->footprints[kernel];
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        const kwg_object *object = &plan->unit->objects.at[access->object];
        if (object->kind != KWG_ARRAY || plan->in_registers[access->object])
            continue;
        const uint64_t key =
            (uint64_t)object->root << 32 | (uint64_t)access->reach[KWG_COMPONENT_AXIS].low << 1;
        const bool apart = writes_count_apart && access->writes;
        /* A read of what was just written is served from a register. */
        if (writes_count_apart && !apart && kwg_map_find(&sum->largest, key | 1))
            continue;
        const int64_t *known = kwg_map_find(&sum->largest, key | apart);
        const int64_t before = known ? *known : 0;
        const int64_t bytes =
            kwg_max(before, kwg_access_bytes(plan->unit, access, footprint->kernel));
        sum->bytes = kwg_min(INT64_MAX / 2, sum->bytes + bytes - before);
        kwg_map_put(&sum->largest, key | apart, bytes);
    }
}

int64_t kwg_traffic(const kwg_plan *plan, const int *kernels, int count, kwg_arena *scratch)
{
    tally sum = {.largest.arena = scratch};
    for (int n = 0; n < count; n++)
        count_kernel(plan, &sum, kernels[n], true);
    return sum.bytes;
}

int64_t kwg_working_set(const kwg_plan *plan, kwg_arena *scratch)
{
    tally sum = {.largest.arena = scratch};
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        count_kernel(plan, &sum, kernel, false);
    return sum.bytes;
}
