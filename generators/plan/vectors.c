/* How a part uses vectors: their width, where they start, and which stores bypass the cache. */
#include "analysis/judge.h"
#include "plan/stages.h"

enum {
    MAX_LANES = 16,
    GRID_VECTOR_BYTES = 16, /* the widest load of one GPU thread */
    GRID_MAX_STREAMS = 12,  /* past these, vectors take the registers that more threads need */
    GRID_ROWS = 4,
    FEW_STREAMS = 8,
    MAX_VECTOR_PRIVATE_BYTES = 256 << 10,
    SHORTEST_STREAMED_STORE = 16
};

/* What the instructions that differ between lanes have in them. */
typedef struct survey {
    int widest;
    int contiguous, scattered;
    bool has_loop, reuses_rows;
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

static bool is_shift_of_aligned_row(const kwg_unit *unit, const kwg_part *part,
                                    const kwg_instruction *access)
{
    const kwg_affine *x = &part->body->code.at[access->operand[0]].affine;
    return kwg_is_contiguous(unit, part->body, access) &&
           unit->objects.at[access->object].layout.aligned && kwg_affine_is_shift(x, 0) &&
           x->unknown == KWG_EXACT && !x->sized;
}

static bool is_on_row_alignment(const kwg_unit *unit, const kwg_part *part,
                                const kwg_instruction *access)
{
    return is_shift_of_aligned_row(unit, part, access) &&
           part->body->code.at[access->operand[0]].affine.offset % part->lanes == 0;
}

bool kwg_is_near_aligned(const kwg_unit *unit, const kwg_part *part, const kwg_instruction *access)
{
    return unit->target->schedule == KWG_GRID && part->anchored &&
           part->lanes * kwg_type_size(access->type) <= GRID_VECTOR_BYTES &&
           is_shift_of_aligned_row(unit, part, access) && !is_on_row_alignment(unit, part, access);
}

bool kwg_is_aligned(const kwg_unit *unit, const kwg_part *part, const kwg_instruction *access)
{
    return part->anchored && is_on_row_alignment(unit, part, access) &&
           (int64_t)part->lanes * kwg_type_size(access->type) <= kwg_row_alignment(unit->target);
}

static survey survey_of(const kwg_unit *unit, const kwg_body *body)
{
    survey found = {.widest = 4};
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
        if (!in->live)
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
        const kwg_affine *y = &body->code.at[in->operand[1]].affine;
        found.reuses_rows |= in->op == KWG_LOAD && kwg_affine_is_shift(y, 1) && y->offset;
    }
    return found;
}

/* Two native vectors hide the latency of a chain of operations, and fill a cache line. */
static int64_t cpu_lanes(const kwg_target *target, const kwg_part *part, const survey *found)
{
    const int64_t native =
        target->property[found->widest == 8 ? KW_PROPERTY_F64_WIDTH : KW_PROPERTY_F32_WIDTH];
    if (native < 2)
        return 1;
    return part->reductions ? KWG_BLOCK_SLOTS : 2 * native;
}

/* A GPU reports width 1, but needs wide loads to reach its bandwidth. */
static int64_t grid_lanes(const survey *found)
{
    if (found->has_loop || found->scattered || found->contiguous > GRID_MAX_STREAMS)
        return 1;
    return GRID_VECTOR_BYTES / found->widest;
}

static int automatic_lanes(const kwg_unit *unit, const kwg_part *part, const survey *found)
{
    const int64_t wanted = unit->target->schedule == KWG_GRID
                               ? grid_lanes(found)
                               : cpu_lanes(unit->target, part, found);
    const int64_t private_bytes = kwg_private_bytes(unit, part->body);
    int lanes = MAX_LANES;
    while (lanes > 1 && (lanes > wanted || lanes * private_bytes > MAX_VECTOR_PRIVATE_BYTES))
        lanes /= 2;
    return part->lead->domain.kind == KWG_GROUPED || !part->lead->rank ? 1 : lanes;
}

/* A store whose line is never read here: fetching it first would only waste bandwidth. */
static bool can_stream(const kwg_unit *unit, const kwg_part *part, const kwg_instruction *store)
{
    const kwg_body *body = part->body;
    if (!store->live || store->op != KWG_STORE || store->predicate || store->region ||
        !kwg_is_contiguous(unit, body, store) ||
        part->lanes * kwg_type_size(store->type) < SHORTEST_STREAMED_STORE)
        return false;
    const kwg_affine *component = &body->code.at[store->operand[KWG_COMPONENT_AXIS]].affine;
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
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

/* Streaming stores must be aligned. Rows of the library's own arrays all are at the same points;
 * of other stores, only one can choose where the vectors start. */
static void choose_streams(const kwg_unit *unit, kwg_part *part)
{
    kwg_body *body = part->body;
    kwg_value unaligned = 0;
    for (kwg_value value = 1; value < body->code.count; value++) {
        kwg_instruction *store = &body->code.at[value];
        if (!can_stream(unit, part, store))
            continue;
        store->streamed = is_on_row_alignment(unit, part, store);
        part->anchored |= store->streamed;
        if (!unaligned && kwg_affine_is_shift(&body->code.at[store->operand[0]].affine, 0) &&
            body->code.at[store->operand[0]].affine.unknown == KWG_EXACT)
            unaligned = value;
    }
    for (int axis = 1; axis < 4 && unaligned; axis++)
        if (body->code.at[body->code.at[unaligned].operand[axis]].level == KWG_AT_POINT)
            unaligned = 0;
    if (!part->anchored && unaligned &&
        !body->code.at[body->code.at[unaligned].operand[0]].affine.sized) {
        part->stream_lead = unaligned;
        body->code.at[unaligned].streamed = true;
    }
    part->streams = part->anchored || part->stream_lead;
}

static bool reuses_planes(const kwg_body *body, kwg_arena *scratch)
{
    kwg_map planes = {.arena = scratch};
    for (const kwg_instruction *in = body->code.at; in < body->code.at + body->code.count; in++) {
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

static kwg_prefetch choose_prefetch(const kwg_target *target, const kwg_part *part,
                                    const survey *found)
{
    /* The rows of a blocked stencil are not one long stream. */
    if (found->contiguous > FEW_STREAMS || part->reuses_planes)
        return KWG_PREFETCH_AHEAD;
    if (target->distant_cache)
        return KWG_PREFETCH_SPREAD;
    /* Other processors do better by themselves on a few plain streams. */
    return found->reuses_rows ? KWG_PREFETCH_AHEAD : KWG_PREFETCH_NONE;
}

void kwg_plan_vectors(const kwg_plan *plan, kwg_part *part, bool exceeds_cache, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    const kwg_kernel *lead = part->lead;
    const survey found = survey_of(unit, part->body);
    const bool along_rows = lead->domain.kind <= KWG_SHAPED && lead->box.step[0] == 1;
    part->lanes = part->forced_lanes ? part->forced_lanes : automatic_lanes(unit, part, &found);
    part->rows = found.reuses_rows && found.contiguous <= GRID_MAX_STREAMS ? GRID_ROWS : 1;
    /* A reduction's slots fix where its vectors start: at the first point. */
    if (unit->target->schedule == KWG_GRID)
        part->anchored = along_rows && part->lanes > 1 &&
                         (!part->reductions || !lead->domain.ranged[0]) &&
                         (!part->reductions || !lead->box.begin[0]);
    else if (exceeds_cache && unit->target->clang && along_rows && !part->reductions)
        choose_streams(unit, part);
    part->reuses_planes = reuses_planes(part->body, scratch);
    if (exceeds_cache && unit->target->clang && along_rows && part->lanes > 1)
        part->prefetch = choose_prefetch(unit->target, part, &found);
}
