/* Making trees, and what every strategy asks of their stages. */
#include "schedule/schedule.h"

#include "analysis/domain.h"

kwg_tree *kwg_tree_new(kwg_arena *arena, kwg_tree_kind kind)
{
    kwg_tree *tree = KWG_NEW(arena, kwg_tree, 1);
    tree->kind = kind;
    return tree;
}

kwg_tree *kwg_tree_add(kwg_arena *arena, kwg_tree *parent, kwg_tree_kind kind)
{
    kwg_tree *child = kwg_tree_new(arena, kind);
    *KWG_PUSH(arena, parent->children) = child;
    return child;
}

kwg_tree *kwg_tree_add_stage(kwg_arena *arena, kwg_tree *parent, kwg_stage *stage)
{
    kwg_tree *leaf = kwg_tree_add(arena, parent, KWG_STAGE);
    leaf->stage = stage;
    return leaf;
}

static void gather_leaves(kwg_tree *tree, kwg_leaves *leaves, kwg_arena *arena)
{
    if (tree->kind == KWG_STAGE || tree->kind == KWG_UNTIL)
        *KWG_PUSH(arena, *leaves) = tree;
    for (int n = 0; n < tree->children.count; n++)
        gather_leaves(tree->children.at[n], leaves, arena);
}

kwg_leaves kwg_leaves_of(kwg_tree *tree, kwg_arena *arena)
{
    kwg_leaves leaves = {0};
    gather_leaves(tree, &leaves, arena);
    return leaves;
}

kwg_tree *kwg_tree_find(kwg_tree *launch, kwg_tree_kind kind)
{
    while (launch->kind != kind && launch->children.count)
        launch = launch->children.at[0];
    return launch->kind == kind ? launch : NULL;
}

void kwg_stage_counts(const kwg_unit *unit, const kwg_stage *stage, int64_t count[3])
{
    count[0] = count[1] = count[2] = 1;
    if (stage->phase == KWG_POINTS)
        kwg_domain_counts(unit, stage->lead, count);
}

double kwg_stage_work(const kwg_unit *unit, const kwg_stage *stage)
{
    int64_t count[3];
    kwg_stage_counts(unit, stage, count);
    return (double)count[0] * (double)count[1] * (double)count[2] * (double)stage->cost;
}

int kwg_section_of(const kwg_scheduling *plan, const kwg_stage *stage)
{
    return plan->graph.section_of[stage->kernels.at[0]];
}

int kwg_loop_rank(const kwg_stage *stage)
{
    return stage->phase == KWG_ONCE || stage->lead->domain.kind == KWG_LISTED
               ? 1
               : (int)kwg_max(1, stage->lead->rank);
}

int64_t kwg_stage_grain(const kwg_unit *unit, const kwg_stage *stage, int axis)
{
    int64_t count[3];
    kwg_stage_counts(unit, stage, count);
    if (!stage->reductions || axis == 2)
        return 1;
    const int64_t most = axis ? KWG_BLOCK_POINTS / kwg_max(1, count[0]) : KWG_BLOCK_POINTS;
    return kwg_max(1, kwg_min(most, count[axis]));
}

const kwg_temporary *kwg_temporary_at(const kwg_scheduling *plan, int object, int kernel)
{
    const int64_t *index =
        kwg_map_find(&plan->temporary_at, (uint64_t)object << 32 | (uint32_t)kernel);
    return index ? &plan->temporaries.at[*index] : NULL;
}

const kwg_ring *kwg_ring_of(const kwg_stage *stage, int object)
{
    for (int n = 0; stage->pipeline && n < stage->pipeline->rings.count; n++)
        if (stage->pipeline->rings.at[n].object == object)
            return &stage->pipeline->rings.at[n];
    return NULL;
}

const char *kwg_kernel_name(const kwg_scheduling *plan, int kernel)
{
    const char *name = plan->unit->kernels.at[kernel].name;
    return name && *name ? name : kwg_format(plan->arena, "#%d", kernel + 1);
}

const char *kwg_storage_name(const kwg_scheduling *plan, int object)
{
    if (object == KWG_OUTPUT_STREAM)
        return "the printed output";
    const kwg_object *described = &plan->unit->objects.at[object];
    const char *name = described->name && *described->name ? described->name : described->alias;
    return kwg_copy_string(
        plan->arena,
        kwg_describe_name(name, described->kind == KWG_SCALAR ? "scalar" : "array").text);
}

int kwg_buffer_limit(const kwg_target *target)
{
    /* The slots, the partial results, a table of parameters, and a few passed by value. */
    enum { POINTER_BYTES = 8, OTHER_ARGUMENTS = 3 };
    return (int)kwg_min(1 << 16, target->property[KW_PROPERTY_MAX_ARGUMENTS] / POINTER_BYTES -
                                     OTHER_ARGUMENTS);
}
