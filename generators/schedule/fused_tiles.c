/* Fused stages on a GPU. Stages that pass temporaries at shifts go through overlapped tiles
 * together, one replay deep, so that those never reach memory. The rest of a replay keeps its
 * launches, and so may have all that time tiles cannot hold: reductions, periodic halos and host
 * steps. */
#include "schedule/strategies.h"
#include "schedule/window.h"

enum { NO_SCRATCH = -1 };

typedef struct fuser {
    kwg_scheduling *plan;
    kwg_arena *scratch;
    const kwg_tree *plain;
    /* By stage: its launch among the plain schedule's children; and the last child that uses any of
     * its scratch, or NO_SCRATCH. */
    int64_t *child_of, *reach;
    kwg_tree *root;
    double seconds;
} fuser;

bool kwg_may_fuse_stages(const kwg_unit *unit)
{
    return unit->target->schedule == KWG_GRID && unit->replayed && unit->tiling.wanted &&
           unit->tuning->window_depth;
}

bool kwg_may_join_tiles(const kwg_scheduling *plan, int kernel)
{
    const kwg_footprint *footprint = &plan->footprints[kernel];
    if (!kwg_may_fuse_stages(plan->unit) || footprint->kernel->rank != 2)
        return false;
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_temporary *temporary =
            kwg_temporary_at(plan, footprint->accesses.at[n].object, kernel);
        if (temporary && !temporary->life.pointwise)
            return true;
    }
    return false;
}

static bool uses_scratch(const fuser *f, const kwg_stage *stage)
{
    return stage && f->reach[stage->index] != NO_SCRATCH;
}

/* A temporary's lifetimes share its scratch, so they are fused together or not at all. */
static void find_reaches(fuser *f)
{
    const kwg_scheduling *plan = f->plan;
    int64_t *last = KWG_NEW(f->scratch, int64_t, plan->unit->objects.count + 1);
    for (int child = 0; child < f->plain->children.count; child++) {
        const kwg_leaves leaves = kwg_leaves_of(f->plain->children.at[child], f->scratch);
        for (int n = 0; n < leaves.count; n++) {
            if (!leaves.at[n]->stage)
                continue;
            f->child_of[leaves.at[n]->stage->index] = child;
            f->reach[leaves.at[n]->stage->index] = NO_SCRATCH;
        }
    }
    for (int round = 0; round < 2; round++) {
        for (int index = 0; index < plan->temporaries.count; index++) {
            const kwg_lifetime *life = &plan->temporaries.at[index].life;
            for (int n = 0;
                 plan->temporaries.at[index].home == KWG_IN_SCRATCH && n < life->use_count; n++) {
                const int stage = plan->stage_of[life->uses[n].vertex]->index;
                last[life->object] = kwg_max(last[life->object], f->child_of[stage]);
                f->reach[stage] = kwg_max(f->reach[stage], last[life->object]);
            }
        }
    }
}

/* The last of the children that are linked to one by temporaries. */
static int end_of_chain(const fuser *f, int first)
{
    int64_t last = first;
    for (int child = first; child <= last; child++) {
        const kwg_leaves leaves = kwg_leaves_of(f->plain->children.at[child], f->scratch);
        for (int n = 0; n < leaves.count; n++)
            if (uses_scratch(f, leaves.at[n]->stage))
                last = kwg_max(last, f->reach[leaves.at[n]->stage->index]);
    }
    return (int)last;
}

/* Gives the tile the stages of a launch that use scratch, and the root a launch of the others. */
static const char *divide_launch(const fuser *f, const kwg_tree *launch, kwg_tree *tile)
{
    kwg_arena *arena = f->plan->arena;
    if (launch->kind != KWG_LAUNCH)
        return "a host step or a clearing lies between them";
    const kwg_tree *step = launch->children.at[0];
    kwg_tree *rest = NULL;
    for (int n = 0; n < step->children.count; n++) {
        kwg_stage *stage = step->children.at[n]->stage;
        if (!stage)
            return "an until lies between them";
        const bool fused = uses_scratch(f, stage);
        if (!fused && !rest)
            rest = kwg_tree_add(arena, kwg_tree_add(arena, f->root, KWG_LAUNCH), step->kind);
        kwg_tree_add_stage(arena, fused ? tile : rest, stage);
        if (fused)
            tile->tiles->rank = (int)kwg_max(tile->tiles->rank, kwg_loop_rank(stage));
    }
    return NULL;
}

/* The other stages of these launches run first, which those after a fused one cannot. */
static const char *obstacle_to_moving(const fuser *f, int first, int last)
{
    const kwg_scheduling *plan = f->plan;
    for (int n = 0; n < plan->graph.edges.count; n++) {
        const kwg_dependence *edge = &plan->graph.edges.at[n];
        const kwg_stage *from = plan->stage_of[edge->from], *to = plan->stage_of[edge->to];
        if (!edge->replays && to && uses_scratch(f, from) && !uses_scratch(f, to) &&
            f->child_of[from->index] >= first && f->child_of[to->index] <= last)
            return kwg_format(plan->arena, "%s must run between them",
                              kwg_kernel_name(plan, kwg_kernel_of(edge->to)));
    }
    return NULL;
}

static int section_of(const fuser *f, int launch)
{
    return kwg_section_of(f->plan, kwg_tree_find(f->plain->children.at[launch], KWG_STAGE)->stage);
}

static const char *fuse_chain(fuser *f, int first, int last)
{
    kwg_arena *arena = f->plan->arena;
    kwg_tree *tile = kwg_tree_new(arena, KWG_TILE);
    kwg_tilings found = {0};
    tile->tiles = KWG_NEW(arena, kwg_tiles, 1);
    const char *obstacle = obstacle_to_moving(f, first, last);
    for (int child = first; child <= last && !obstacle; child++)
        obstacle = divide_launch(f, f->plain->children.at[child], tile);
    if (!obstacle && section_of(f, first) != section_of(f, last))
        obstacle = "a split lies between them";
    if (!obstacle)
        obstacle = kwg_overlap_tiles(f->plan, tile, &found, f->scratch);
    if (obstacle)
        return obstacle;
    tile->tiles = found.at;
    f->seconds += found.at->window->seconds;
    kwg_tree *launch = kwg_tree_add(arena, f->root, KWG_LAUNCH);
    *KWG_PUSH(arena, launch->children) = tile;
    return NULL;
}

void kwg_fuse_in_tiles(kwg_scheduling *plan, kwg_tree *plain, kwg_arena *scratch)
{
    if (!kwg_may_fuse_stages(plan->unit))
        return;
    fuser f = {plan,
               scratch,
               plain,
               KWG_NEW(scratch, int64_t, plan->stages.count + 1),
               KWG_NEW(scratch, int64_t, plan->stages.count + 1),
               .root = kwg_tree_new(plan->arena, KWG_SEQUENCE)};
    bool any = false;
    find_reaches(&f);
    for (int first = 0, last; first < plain->children.count; first = last + 1) {
        const int before = f.root->children.count;
        last = end_of_chain(&f, first);
        if (last > first && !(plan->why_not_fused = fuse_chain(&f, first, last))) {
            any = true;
            continue;
        }
        f.root->children.count = before;
        for (int child = first; child <= last; child++)
            *KWG_PUSH(plan->arena, f.root->children) = plain->children.at[child];
    }
    if (!any)
        return;
    plan->why_not_fused = NULL;
    *KWG_PUSH(plan->arena, plan->schedules) = (kwg_schedule){KWG_FUSED, f.root, 1, f.seconds};
}
