/* How a stage goes along its rows: the width of its vectors, where they start, how a row ends, what
 * is fetched ahead, and which stores bypass the cache. */
#include "analysis/judge.h"
#include "schedule/lanes.h"
#include "schedule/strategies.h"

#include <inttypes.h>

enum { MAX_LANES = 16 };

/* What the instructions that differ between lanes have in them. */
typedef struct survey {
    int widest, narrowest_store;
    int stores, contiguous, scattered;
    bool has_loop, shuffles, reuses_rows;
} survey;

bool kwg_is_contiguous(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *access)
{
    const kwg_object *object = &unit->objects.at[access->object];
    const kwg_instruction *x = &body->code.at[access->operand[0]];
    for (int axis = 1; axis < 4; axis++)
        if (body->code.at[access->operand[axis]].variation != KWG_UNIFORM)
            return false;
    return object->kind == KWG_ARRAY && x->variation == KWG_LINEAR && x->stride == 1 &&
           object->layout.stride[0] == 1;
}

static bool is_shift_of_aligned_row(const kwg_unit *unit, const kwg_body *body,
                                    const kwg_instruction *access)
{
    const kwg_affine *x = &body->code.at[access->operand[0]].affine;
    return kwg_is_contiguous(unit, body, access) &&
           unit->objects.at[access->object].layout.aligned && kwg_affine_is_shift(x, 0) &&
           x->unknown == KWG_EXACT && !x->sized;
}

static bool is_on_row_alignment(const kwg_unit *unit, const kwg_tree *leaf,
                                const kwg_instruction *access)
{
    const kwg_body *body = leaf->stage->body;
    return is_shift_of_aligned_row(unit, body, access) &&
           body->code.at[access->operand[0]].affine.offset % leaf->vectors.lanes == 0;
}

bool kwg_is_near_aligned(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access)
{
    /* Layouts leave room for a vector of this size around any cell. */
    enum { PADDED_BYTES = 16 };
    return unit->target->schedule == KWG_GRID && leaf->vectors.aligned &&
           leaf->vectors.lanes * kwg_type_size(access->type) <= PADDED_BYTES &&
           is_shift_of_aligned_row(unit, leaf->stage->body, access) &&
           !is_on_row_alignment(unit, leaf, access);
}

bool kwg_is_aligned(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access)
{
    return leaf->vectors.aligned && is_on_row_alignment(unit, leaf, access) &&
           (int64_t)leaf->vectors.lanes * kwg_type_size(access->type) <=
               kwg_row_alignment(unit->target);
}

static survey survey_of(const kwg_unit *unit, const kwg_body *body)
{
    survey found = {.widest = 4, .narrowest_store = 8};
    KWG_EACH (const kwg_instruction, in, body->code) {
        if (!in->live || in->cold)
            continue;
        const bool data =
            kwg_is_access(in) || (in->variation == KWG_VARYING && kwg_is_float(in->type));
        if (data && in->level == KWG_AT_POINT && kwg_type_size(in->type) > found.widest)
            found.widest = kwg_type_size(in->type);
        found.has_loop |= in->op == KWG_LOOP;
        if (!kwg_is_access(in) || in->level != KWG_AT_POINT ||
            unit->objects.at[in->object].kind != KWG_ARRAY)
            continue;
        *(kwg_is_contiguous(unit, body, in) && in->op != KWG_ATOMIC ? &found.contiguous
                                                                    : &found.scattered) += 1;
        found.stores += in->op == KWG_STORE;
        if (in->op == KWG_STORE && kwg_type_size(in->type) < found.narrowest_store)
            found.narrowest_store = kwg_type_size(in->type);
        found.shuffles |= kwg_shuffle_of(unit, body, in) != KWG_NO_SHUFFLE;
        const kwg_affine *y = &body->code.at[in->operand[1]].affine;
        found.reuses_rows |= in->op == KWG_LOAD && kwg_affine_is_shift(y, 1) && y->offset;
    }
    return found;
}

static int64_t cpu_lanes(const kwg_unit *unit, const kwg_stage *stage, const survey *found)
{
    const int64_t native =
        unit->target->property[found->widest == 8 ? KW_PROPERTY_F64_WIDTH : KW_PROPERTY_F32_WIDTH];
    if (native < 2 || stage->body->single_lane)
        return 1;
    /* Shuffles of two vectors at a time would spill, and coarse grids have short rows. */
    if (stage->body->even_points || (found->shuffles && !stage->reductions))
        return native;
    if (stage->pipeline && found->stores >= unit->tuning->crowded_stores)
        return native;
    return stage->reductions ? KWG_BLOCK_ACCUMULATORS : unit->tuning->native_vectors * native;
}

/* A GPU reports width 1, but needs wide loads to reach its bandwidth. */
static int64_t grid_lanes(const kwg_tuning *tuning, const survey *found)
{
    if (found->has_loop || found->scattered || found->contiguous > tuning->grid_streams)
        return 1;
    return tuning->grid_vector_bytes / found->widest;
}

static int grid_rows(const kwg_tuning *tuning, const kwg_stage *stage, const survey *found)
{
    int rows = tuning->grid_rows;
    while (rows > 1 && (rows * found->contiguous > tuning->grid_accesses ||
                        rows * stage->cost > tuning->grid_cost))
        rows /= 2;
    return rows;
}

/* Private arrays are on the stack of the driver's thread, once for each lane and work-item. */
static int choose_lanes(const kwg_unit *unit, const kwg_stage *stage, const survey *found)
{
    const kwg_kernel *lead = stage->lead;
    const bool grid = unit->target->schedule == KWG_GRID,
               grouped = lead->domain.kind == KWG_GROUPED;
    const int64_t *size = lead->domain.group_size;
    const int64_t items = grouped ? size[0] * size[1] * size[2] : 1;
    const int64_t bytes = kwg_private_bytes(unit, stage->body);
    const int64_t room = unit->target->stack_bytes ? unit->target->stack_bytes / 2 : INT64_MAX;
    int64_t wanted = grid ? grid_lanes(unit->tuning, found) : cpu_lanes(unit, stage, found);
    if (stage->forced_lanes)
        wanted = stage->forced_lanes;
    else if (grouped || !lead->rank)
        wanted = 1;
    if (kwg_is_swept(&lead->domain) && (grid || kwg_lane_axis(&lead->domain) >= lead->rank))
        wanted = 1;
    const int64_t most = stage->forced_lanes ? room : kwg_min(room, unit->tuning->private_bytes);
    int lanes = MAX_LANES;
    while (lanes > 1 && (lanes > wanted || lanes * bytes > most))
        lanes /= 2;
    if (bytes * items > room)
        kwg_refuse_kernel(stage->body->arena->escape, KW_ERROR_LIMIT, lead, NULL,
                          "its private arrays need %" PRId64 " bytes, more than half of the stack "
                          "of the driver's threads; raise that with ulimit -s",
                          bytes * items);
    return lanes;
}

/* A store whose line is never read here: fetching it first would only waste bandwidth. */
static bool can_stream(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *store)
{
    const kwg_body *body = leaf->stage->body;
    if (!store->live || store->op != KWG_STORE || store->predicate || store->region ||
        !kwg_is_contiguous(unit, body, store) || kwg_ring_of(leaf->stage, store->object) ||
        leaf->vectors.lanes * kwg_type_size(store->type) < unit->tuning->shortest_stream)
        return false;
    const kwg_affine *component = &body->code.at[store->operand[KWG_COMPONENT_AXIS]].affine;
    KWG_EACH (const kwg_instruction, in, body->code) {
        if (in == store || !in->live || !kwg_is_access(in) ||
            unit->objects.at[in->object].kind != KWG_ARRAY ||
            unit->objects.at[in->object].memory != unit->objects.at[store->object].memory)
            continue;
        const kwg_affine *other = &body->code.at[in->operand[KWG_COMPONENT_AXIS]].affine;
        if (in->object != store->object || !kwg_affine_is_constant(component) ||
            !kwg_affine_is_constant(other) || other->offset == component->offset)
            return false;
    }
    return true;
}

bool kwg_is_streamed(const kwg_unit *unit, const kwg_tree *leaf, const kwg_instruction *access)
{
    if (leaf->vectors.streaming == KWG_STREAM_ALIGNED)
        return can_stream(unit, leaf, access) && is_on_row_alignment(unit, leaf, access);
    return leaf->vectors.streaming &&
           access == &leaf->stage->body->code.at[leaf->vectors.stream_lead];
}

/* Streaming stores must be aligned. Rows of the library's own arrays all are at the same points;
 * of other stores, only one can choose where the vectors start. */
static void choose_streams(const kwg_unit *unit, kwg_tree *leaf)
{
    const kwg_instruction *code = leaf->stage->body->code.at;
    kwg_vectors *vectors = &leaf->vectors;
    for (kwg_value value = 1; value < leaf->stage->body->code.count && !vectors->aligned; value++) {
        if (!can_stream(unit, leaf, &code[value]))
            continue;
        const kwg_affine *x = &code[code[value].operand[0]].affine;
        bool leads = kwg_affine_is_shift(x, 0) && x->unknown == KWG_EXACT && !x->sized;
        for (int axis = 1; axis < 4; axis++)
            leads &= code[code[value].operand[axis]].level != KWG_AT_POINT;
        vectors->aligned = is_on_row_alignment(unit, leaf, &code[value]);
        if (leads && !vectors->stream_lead)
            vectors->stream_lead = value;
    }
    vectors->streaming = vectors->aligned       ? KWG_STREAM_ALIGNED
                         : vectors->stream_lead ? KWG_STREAM_ONE
                                                : KWG_CACHED;
}

static bool reuses_planes(const kwg_body *body, kwg_arena *scratch)
{
    kwg_map planes = {.arena = scratch};
    KWG_EACH (const kwg_instruction, in, body->code) {
        if (!in->live || in->op != KWG_LOAD)
            continue;
        const kwg_affine *z = &body->code.at[in->operand[2]].affine;
        if (!kwg_affine_is_shift(z, 2))
            continue;
        const int64_t *plane = kwg_map_find(&planes, kwg_stream_of(in));
        if (plane && *plane != z->offset)
            return true;
        kwg_map_put(&planes, kwg_stream_of(in), z->offset);
    }
    return false;
}

static kwg_prefetch choose_prefetch(const kwg_unit *unit, const kwg_vectors *vectors,
                                    const survey *found)
{
    /* The rows of a blocked stencil are not one long stream. */
    if (found->contiguous > unit->tuning->few_streams || vectors->reuses_planes)
        return KWG_PREFETCH_AHEAD;
    if (unit->target->distant_cache)
        return KWG_PREFETCH_SPREAD;
    /* Other processors do better by themselves on a few plain streams. */
    return found->reuses_rows ? KWG_PREFETCH_AHEAD : KWG_PREFETCH_NONE;
}

static bool can_interleave(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *in)
{
    if (in->op == KWG_LOAD || in->op == KWG_STORE)
        return !in->predicate && kwg_is_contiguous(unit, body, in);
    return in->op <= KWG_COORDINATE && kwg_op_cost(in->op) <= kwg_op_cost(KWG_DIV);
}

/* A long chain of dependent operations waits on their latency, so several vectors go through such a
 * body side by side. One that takes two native vectors is two chains already. */
static int choose_interleaving(const kwg_unit *unit, const kwg_tree *leaf, kwg_arena *scratch)
{
    const kwg_body *body = leaf->stage->body;
    const int64_t native = unit->target->property[KW_PROPERTY_F32_WIDTH] * kwg_type_size(KW_F32);
    int64_t longest = 0, work = 0, *depth = KWG_NEW(scratch, int64_t, body->code.count);
    bool doubled = false;
    for (kwg_value value = 1; value < body->code.count; value++) {
        const kwg_instruction *in = &body->code.at[value];
        if (!in->live || in->level != KWG_AT_POINT)
            continue;
        if (!can_interleave(unit, body, in))
            return 1;
        for (int n = 0; n < KWG_OPERANDS; n++)
            depth[value] = kwg_max(depth[value], depth[in->operand[n]]);
        depth[value] += kwg_is_real_operation(in);
        doubled |= kwg_is_real_operation(in) &&
                   (int64_t)leaf->vectors.lanes * kwg_type_size(in->type) > native;
        longest = kwg_max(longest, depth[value]);
        work += in->op == KWG_LOAD ? 2 : kwg_op_cost(in->op);
    }
    const bool one_chain = longest >= unit->tuning->shortest_chain && 2 * longest > work;
    return one_chain && work <= unit->tuning->longest_interleaved
               ? unit->tuning->chains_in_flight / (doubled ? 2 : 1)
               : 1;
}

/* Whether a point that runs twice only stores the same values again. */
static bool can_repeat(const kwg_unit *unit, const kwg_body *body)
{
    KWG_EACH (const kwg_instruction, in, body->code) {
        const bool reads_output =
            in->op == KWG_LOAD && in->bits && unit->objects.at[in->object].kind == KWG_ARRAY;
        if (in->live && (reads_output || in->op == KWG_ATOMIC || in->op == KWG_ACCUMULATE ||
                         in->op == KWG_PRINT))
            return false;
    }
    return true;
}

/* Whether the terms may be grouped freely, as long as they keep their order. */
static bool is_associative(const kwg_body *body)
{
    bool all = true;
    for (int n = 0; n < body->accumulators.count; n++) {
        const kwg_accumulator *own = &body->accumulators.at[n];
        all &= own->op == KWG_MIN || own->op == KWG_MAX ||
               (own->op != KWG_PAIR_ADD && !kwg_is_float(own->type));
    }
    return all;
}

/* Where a leaf runs. */
typedef struct setting {
    const kwg_tiles *tiles;
    bool from_memory; /* its arrays do not fit in the cache */
    bool shared;      /* its launch runs several steps */
    bool read_soon;   /* a later replay reads its stores while they are still there */
} setting;

/* Every piece of a row that a pipeline's own tiles give a stage is as long as the tile, or the
 * margin short of it at an end of the grid. */
static bool has_long_rows(const kwg_tree *leaf, const kwg_tiles *tiles)
{
    const kwg_box *box = &leaf->stage->position->box;
    if (!tiles || tiles->rank < 2 || kwg_last_lag(&tiles->axis[0], 2) || box->step[0] > 1)
        return false;
    const kwg_tiled_axis *axis = &tiles->axis[0];
    const int64_t missing = kwg_max(0, box->begin[0] - axis->start) +
                            kwg_max(0, axis->end - box->begin[0] - box->count[0]);
    return (axis->end - axis->start) / axis->tiles - missing >= leaf->vectors.lanes;
}

static void choose_on_cpu(const kwg_unit *unit, kwg_tree *leaf, const survey *found, setting where,
                          kwg_arena *scratch)
{
    const kwg_stage *stage = leaf->stage;
    kwg_vectors *vectors = &leaf->vectors;
    const bool listed = stage->lead->domain.kind > KWG_SHAPED;
    vectors->reuses_planes = reuses_planes(stage->body, scratch);
    if (vectors->lanes == 1 || stage->lead->domain.sweep[0])
        return;
    if (where.from_memory && unit->target->clang && !listed && stage->lead->box.step[0] == 1) {
        if (!stage->reductions && !where.read_soon && !stage->chained &&
            (found->stores <= unit->tuning->open_lines ||
             vectors->lanes * found->narrowest_store >= KWG_CACHE_LINE))
            choose_streams(unit, leaf);
        /* In a tile, the addresses for a lattice's many prefetches cost more than they save. */
        if (!where.read_soon || (found->contiguous > unit->tuning->tiled_streams &&
                                 found->stores <= unit->tuning->few_streams))
            vectors->prefetch = choose_prefetch(unit, vectors, found);
    }
    /* What follows a block's row in memory belongs to another block. */
    if (kwg_is_swept(&stage->lead->domain))
        vectors->prefetch = unit->target->clang ? KWG_PREFETCH_SWEPT : KWG_PREFETCH_NONE;
    if (unit->target->clang && !listed)
        vectors->interleaved = choose_interleaving(unit, leaf, scratch);
    if (!vectors->streaming && !stage->body->even_points && can_repeat(unit, stage->body))
        vectors->tail =
            !where.read_soon && has_long_rows(leaf, where.tiles) ? KWG_OVERLAP_ALWAYS : KWG_OVERLAP;
}

static void choose_for_leaf(const kwg_unit *unit, kwg_tree *leaf, setting where, kwg_arena *scratch)
{
    const kwg_stage *stage = leaf->stage;
    const kwg_kernel *lead = stage->lead;
    kwg_vectors *vectors = &leaf->vectors;
    *vectors = (kwg_vectors){.lanes = 1, .interleaved = 1, .rows = 1, .segments = 1};
    vectors->located = where.tiles && stage->position->locator ? where.tiles->rank : 0;
    if (stage->phase == KWG_ONCE || vectors->located || (where.tiles && where.tiles->window))
        return;
    const survey found = survey_of(unit, stage->body);
    vectors->lanes = choose_lanes(unit, stage, &found);
    if (unit->target->schedule == KWG_CHUNKS) {
        choose_on_cpu(unit, leaf, &found, where, scratch);
        return;
    }
    if (found.reuses_rows && lead->rank > 1 && lead->domain.kind <= KWG_SHAPED &&
        !kwg_is_swept(&lead->domain))
        vectors->rows = grid_rows(unit->tuning, stage, &found);
    if (stage->reductions && !where.shared && is_associative(stage->body))
        vectors->segments = unit->tuning->grid_segments;
    /* A reduction's accumulators fix where its vectors start: at the first point. */
    vectors->aligned = lead->domain.kind <= KWG_SHAPED && lead->box.step[0] == 1 &&
                       vectors->lanes > 1 &&
                       (!stage->reductions || (!lead->domain.ranged[0] && !lead->box.begin[0]));
}

void kwg_choose_vectors(kwg_scheduling *plan, const kwg_schedule *schedule, kwg_arena *scratch)
{
    const int64_t cache = plan->unit->target->property[KW_PROPERTY_CACHE];
    const bool large = kwg_working_set(plan, scratch) > cache;
    for (int index = 0; index < schedule->root->children.count; index++) {
        kwg_tree *launch = schedule->root->children.at[index];
        const bool from_memory =
            large && !launch->partners && kwg_traffic(plan, launch, scratch) > cache;
        for (int child = 0; child < launch->children.count; child++) {
            kwg_tree *step = launch->children.at[child];
            const setting where = {step->tiles, from_memory, launch->partners,
                                   schedule->strategy == KWG_TILED};
            const kwg_leaves leaves = kwg_leaves_of(step, scratch);
            for (int n = 0; n < leaves.count; n++)
                if (leaves.at[n]->stage)
                    choose_for_leaf(plan->unit, leaves.at[n], where, scratch);
            for (int n = 0; n < leaves.count && plan->unit->target->schedule == KWG_GRID; n++)
                leaves.at[n]->vectors.one_group = launch->partners;
        }
    }
}
