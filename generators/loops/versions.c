/* In time tiles, replays overlap, so each value that a scalar takes in a pass has a slot of its
 * own. A scalar's slots are consecutive: its value before the pass, and then one for each
 * assignment. */
#include "loops/commands.h"

static int writes_of(const kwg_scheduling *plan, int object)
{
    return plan->unit->objects.at[object].kind == KWG_SCALAR
               ? plan->graph.storages[kwg_storage_index(plan->unit, object)].writes.count
               : 0;
}

int kwg_version_of(const kwg_scheduling *plan, const kwg_schedule *schedule, int object,
                   const kwg_tree *leaf, int64_t replay)
{
    const int writes = writes_of(plan, object);
    if (schedule->strategy != KWG_TILED || !writes)
        return -1;
    int64_t version = replay * writes;
    for (int other = 0; other < object; other++)
        version += writes_of(plan, other) ? writes_of(plan, other) * schedule->depth + 1 : 0;
    const kwg_storage *storage = &plan->graph.storages[kwg_storage_index(plan->unit, object)];
    for (int n = 0; leaf && n < writes; n++) {
        const kwg_vertex writer = storage->uses.at[storage->writes.at[n]].vertex;
        version += leaf->stage ? plan->stage_of[writer]->index < leaf->stage->index
                               : plan->graph.step_of[kwg_kernel_of(writer)] <
                                     leaf->step - plan->unit->steps.at;
    }
    return (int)version;
}
