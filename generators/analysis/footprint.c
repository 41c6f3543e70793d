#include "analysis/footprint.h"

#include "analysis/domain.h"
#include "analysis/judge.h"
#include "analysis/local_races.h"

#include <stdlib.h>
#include <string.h>

typedef struct collection {
    const kwg_unit *unit;
    kwg_footprint *footprint;
    kwg_arena *arena;
    kwg_map seen;
    kwg_map places; /* of memories (even keys) and scalars (odd ones) in their lists */
} collection;

int64_t kwg_gcd(int64_t a, int64_t b)
{
    while (b) {
        const int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return llabs(a);
}

static void note_memory(collection *c, int memory)
{
    if (kwg_map_find(&c->places, 2 * (uint64_t)memory))
        return;
    kwg_map_put(&c->places, 2 * (uint64_t)memory, c->footprint->memories.count);
    *KWG_PUSH(c->arena, c->footprint->memories) = memory;
}

static void note_use(kwg_footprint *footprint, uint64_t storage, bool changes)
{
    const uint64_t bit = UINT64_C(1) << kwg_mix(0, storage) % 64;
    footprint->touched |= bit;
    footprint->changed |= changes ? bit : 0;
}

static void note_scalar(collection *c, int object, kwg_scalar_use use)
{
    kwg_footprint *footprint = c->footprint;
    const uint64_t key = 2 * (uint64_t)object + 1;
    if (!kwg_map_find(&c->places, key)) {
        kwg_map_put(&c->places, key, footprint->scalars.count);
        *KWG_PUSH(c->arena, footprint->scalars) = (kwg_scalar_access){object, 0};
    }
    footprint->scalars.at[*kwg_map_find(&c->places, key)].uses |= use;
    note_use(footprint, key, use == KWG_ASSIGNED);
}

static bool same_access(const kwg_access *a, const kwg_access *b)
{
    for (int axis = 0; axis < 4; axis++)
        if (a->value[axis] != b->value[axis])
            return false;
    return a->object == b->object && a->phase == b->phase && a->writes == b->writes &&
           a->atomic == b->atomic && a->conditional == b->conditional && a->guarded == b->guarded &&
           !memcmp(a->colourings, b->colourings, sizeof a->colourings) &&
           (a->statement == b->statement || !(a->statement->distinct || b->statement->distinct));
}

static bool is_in_loop(const kwg_body *body, const kwg_instruction *in)
{
    while (in->region && body->code.at[in->region].op != KWG_LOOP)
        in = &body->code.at[in->region];
    return in->region;
}

static void note_access(collection *c, const kwg_body *body, const kwg_instruction *in,
                        kwg_phase phase)
{
    kwg_access access = {.object = in->object,
                         .phase = phase,
                         .writes = in->op != KWG_LOAD,
                         .atomic = in->op == KWG_ATOMIC,
                         .conditional = in->conditional,
                         .looped = is_in_loop(body, in),
                         .guarded = in->guarded,
                         .statement = in->statement};
    kwg_find_colourings(body, in, access.colourings);
    uint64_t hash =
        kwg_mix((uint64_t)in->object << 16 | (uint64_t)in->op << 8 | phase, in->conditional);
    for (int axis = 0; axis < 4; axis++) {
        access.value[axis] = in->operand[axis];
        access.index[axis] = body->code.at[in->operand[axis]].affine;
        access.quotient[axis] = kwg_quotient_of(body, in->operand[axis]);
        hash = kwg_mix(hash, (uint64_t)in->operand[axis]);
    }
    const int64_t *seen = kwg_map_find(&c->seen, hash);
    if (seen && same_access(&c->footprint->accesses.at[*seen], &access))
        return;
    kwg_map_put(&c->seen, hash, c->footprint->accesses.count);
    *KWG_PUSH(c->arena, c->footprint->accesses) = access;
    const kwg_object *object = &c->unit->objects.at[in->object];
    if (object->kind == KWG_ARRAY) {
        note_memory(c, object->memory);
        note_use(c->footprint, 2 * (uint64_t)object->memory, access.writes);
    }
}

static void collect(collection *c, const kwg_body *body, kwg_phase phase)
{
    for (kwg_value value = 1; value < body->code.count; value++) {
        const kwg_instruction *in = &body->code.at[value];
        if (!in->live)
            continue;
        if (kwg_is_access(in))
            note_access(c, body, in, phase);
        else if (in->op == KWG_SYMBOL)
            note_scalar(c, in->object, phase == KWG_POINTS ? KWG_READ_AT_POINTS : KWG_READ_ONCE);
        else if (in->op == KWG_PUBLISH)
            note_scalar(c, in->object, KWG_ASSIGNED);
        c->footprint->prints |= in->op == KWG_PRINT;
    }
}

static kwg_reach reach_of(const kwg_object *object, const kwg_affine *index, const kwg_box *box,
                          int axis)
{
    kwg_reach reach = {kwg_shape_begin(&object->shape, axis),
                       kwg_shape_end(&object->shape, axis) - 1, 1, 0};
    if (!kwg_box_points(box))
        return (kwg_reach){1, 0, 1, 0};
    if (index->unknown == KWG_EXACT) {
        const kwg_interval range = kwg_affine_range(index, box);
        reach = (kwg_reach){kwg_max(reach.low, range.low), kwg_min(reach.high, range.high), 0,
                            range.low};
        for (int along = 0; along < 3; along++)
            if (box->count[along] > 1)
                reach.modulus =
                    kwg_gcd(reach.modulus, index->coefficient[along] * box->step[along]);
    }
    if (reach.low > reach.high)
        return (kwg_reach){1, 0, 1, 0};
    const int64_t first = object->first[axis], step = object->step[axis];
    const int64_t residue = reach.modulus ? reach.residue % reach.modulus : reach.residue;
    return (kwg_reach){first + reach.low * step, first + reach.high * step, reach.modulus * step,
                       first + residue * step};
}

void kwg_footprint_move(const kwg_unit *unit, kwg_kernel *kernel, kwg_footprint *footprint)
{
    kwg_domain_place(kernel);
    for (int n = 0; n < footprint->accesses.count; n++) {
        kwg_access *access = &footprint->accesses.at[n];
        for (int axis = 0; axis < 4; axis++)
            access->reach[axis] = reach_of(&unit->objects.at[access->object], &access->index[axis],
                                           kwg_phase_box(kernel, access->phase), axis);
    }
}

static bool has_once_phase(const kwg_unit *unit, const kwg_kernel *kernel)
{
    const kwg_node *nodes = unit->graph.nodes.at;
    for (int n = 0; n < kernel->statement_count; n++) {
        if (kernel->statements[n].verb == KWG_DO_REDUCE)
            return true;
        for (kwg_id list = kernel->statements[n].target; list; list = nodes[list].operand[1])
            if (unit->objects.at[nodes[nodes[list].operand[0]].bits].kind == KWG_SCALAR)
                return true;
    }
    return false;
}

static const kwg_body *lower_alone(const kwg_unit *unit, int index, kwg_phase phase,
                                   kwg_arena *scratch)
{
    kwg_fault_sites faults = {.arena = scratch};
    return kwg_lower(scratch, &(kwg_lowering){unit, phase, &index, 1, .faults = &faults});
}

/* Knowing the box, lowering drops checks, and coordinates past its rank. */
static bool depends_on_box(const kwg_body *body, int rank)
{
    KWG_EACH (const kwg_instruction, in, body->code)
        if (in->guarded || (in->op == KWG_COORDINATE && in->aux >= rank))
            return true;
    return false;
}

static bool has_slow_operation(const kwg_body *body)
{
    KWG_EACH (const kwg_instruction, in, body->code)
        if (in->live && in->level == KWG_AT_POINT && kwg_op_cost(in->op) >= kwg_op_cost(KWG_DIV))
            return true;
    return false;
}

void kwg_analyse(kwg_unit *unit, int index, kwg_footprint *footprint, kwg_arena *arena,
                 kwg_arena *scratch)
{
    kwg_kernel *kernel = &unit->kernels.at[index];
    collection c = {unit, footprint, arena, {.arena = scratch}, {.arena = scratch}};
    *footprint = (kwg_footprint){.kernel = kernel, .has_once = has_once_phase(unit, kernel)};
    const kwg_arena mark = kwg_arena_mark(scratch);
    const kwg_body *body = lower_alone(unit, index, KWG_POINTS, scratch);
    if (!kernel->has_box) {
        kwg_domain_find(unit, kernel, body);
        kwg_judge_quotients(kernel, body);
        if (depends_on_box(body, kernel->rank) || kwg_box_points(&kernel->box) > KWG_FEW_POINTS) {
            kwg_arena_rewind(scratch, mark);
            kwg_arena_mark(scratch);
            body = lower_alone(unit, index, KWG_POINTS, scratch);
        }
    }
    for (int phase = KWG_POINTS; phase <= (footprint->has_once ? KWG_ONCE : KWG_POINTS); phase++) {
        if (phase == KWG_ONCE)
            body = lower_alone(unit, index, KWG_ONCE, scratch);
        kwg_judge_resources(unit, kernel, body);
        collect(&c, body, (kwg_phase)phase);
        if (phase == KWG_POINTS) {
            footprint->cost = kwg_body_cost(body);
            footprint->has_slow_operation = has_slow_operation(body);
            footprint->private_bytes = kwg_private_bytes(unit, body);
        }
        footprint->reductions = body->accumulators.count;
    }
    if (kernel->domain.kind == KWG_LISTED)
        note_memory(&c, unit->objects.at[kernel->domain.list].memory);
    if (kwg_local_bytes(unit, kernel) && kwg_box_points(&kernel->box))
        kwg_judge_local_arrays(unit, index, scratch);
    kwg_arena_rewind(scratch, mark);
    kwg_footprint_move(unit, kernel, footprint);
    kwg_judge(unit, footprint, true, scratch->escape);
}

int64_t kwg_access_bytes(const kwg_unit *unit, const kwg_access *access, const kwg_kernel *kernel)
{
    int64_t cells = 1;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_reach *reach = &access->reach[axis];
        cells *= reach->low > reach->high
                     ? 0
                     : (reach->high - reach->low) / kwg_max(1, reach->modulus) + 1;
    }
    if (kernel->domain.kind == KWG_LISTED)
        cells = kwg_min(cells, unit->objects.at[kernel->domain.list].shape.extent[0]);
    else if (!access->looped)
        cells = kwg_min(cells, access->phase == KWG_ONCE ? 1 : kwg_box_points(&kernel->box));
    return cells * kwg_type_size(unit->objects.at[access->object].type);
}

bool kwg_access_is_shift(const kwg_unit *unit, const kwg_access *access)
{
    for (int axis = 0; axis < unit->objects.at[access->object].shape.rank; axis++)
        if (!kwg_affine_is_shift(&access->index[axis], axis))
            return false;
    return true;
}
