/* Where each vertex's points are on the grid, and how far its cells lie from them.
 *
 * One access decides: that to the largest changing array which the vertex shares with others. If
 * its subscripts follow the coordinates, so does the position. A constant one anchors the vertex at
 * that cell. Any other locates a row of points one by one, provided that they can be computed
 * first. */
#include "analysis/dependence.h"
#include "analysis/domain.h"
#include "ir/interval.h"

static const kwg_interval far = {-KWG_FAR, KWG_FAR};

/* A subscript as a value and the little that is added to it. */
typedef struct sum {
    kwg_value base;
    kwg_interval added;
    kwg_value fixed; /* the most of it that no loop of the body changes */
} sum;

/* How far the accesses to one array lie from those that locate their vertex. */
typedef struct spread {
    kwg_interval along[3];
} spread;

typedef struct placer {
    kwg_dependences *graph;
    const kwg_unit *unit;
    kwg_arena *scratch;
    kwg_map spread_of; /* by vertex and object */
    KWG_LIST(spread) spreads;
} placer;

static const kwg_storage *storage_of(const placer *p, int object)
{
    return &p->graph->storages[p->unit->objects.at[object].memory];
}

static bool is_exact(const kwg_access *access)
{
    return access->index[0].unknown == KWG_EXACT && access->index[1].unknown == KWG_EXACT &&
           access->index[2].unknown == KWG_EXACT;
}

static bool outranks(const placer *p, const kwg_access *a, const kwg_access *b)
{
    const kw_shape *shapes[2] = {&p->unit->objects.at[a->object].shape,
                                 &p->unit->objects.at[b->object].shape};
    int64_t key[2][5];
    for (int side = 0; side < 2; side++) {
        const kwg_access *access = side ? b : a;
        const kw_shape *shape = shapes[side];
        key[side][0] = storage_of(p, access->object)->shared;
        key[side][1] = shape->rank;
        key[side][2] = shape->extent[0] * shape->extent[1] * shape->extent[2];
        key[side][3] = !is_exact(access);
        key[side][4] = access->writes;
    }
    for (int n = 0; n < 5; n++)
        if (key[0][n] != key[1][n])
            return key[0][n] > key[1][n];
    return false;
}

static const kwg_access *deciding_access(const placer *p, kwg_vertex vertex)
{
    const kwg_footprint *footprint = &p->graph->footprints[kwg_kernel_of(vertex)];
    const kwg_access *best = NULL;
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        if (access->phase == kwg_phase_of(vertex) &&
            p->unit->objects.at[access->object].kind == KWG_ARRAY &&
            storage_of(p, access->object)->changes && (!best || outranks(p, access, best)))
            best = access;
    }
    return best;
}

/* Bounds on a term that is a constant, or that a loop changes, such as a corner's `c & 1`. */
static bool is_small(const kwg_body *body, kwg_value term, kwg_value access, kwg_interval *bounds)
{
    const kwg_instruction *in = &body->code.at[term];
    *bounds = (kwg_interval){(int64_t)in->bits, (int64_t)in->bits};
    return (in->op == KWG_CONSTANT ||
            (in->region && kwg_interval_of(body, term, access, bounds))) &&
           -KWG_MAX_STEP < bounds->low && bounds->high < KWG_MAX_STEP;
}

/* A narrow sum that wraps lands far outside any array that such a subscript can reach. */
static sum split(const kwg_body *body, kwg_value subscript, kwg_value access)
{
    sum found = {subscript, {0, 0}, subscript};
    for (;;) {
        const kwg_instruction *in = &body->code.at[found.base];
        const bool is_signed = in->type == KW_I32 || in->type == KW_I64;
        kwg_interval term = {0, 0};
        const bool widens = in->op == KWG_CONVERT && in->type == KW_I64 &&
                            body->code.at[in->operand[0]].type == KW_I32;
        if (widens || (is_signed && (in->op == KWG_ADD || in->op == KWG_SUB) &&
                       is_small(body, in->operand[1], access, &term)))
            found.base = in->operand[0];
        else if (is_signed && in->op == KWG_CONSTANT && is_small(body, found.base, access, &term))
            found.base = 0;
        else if (is_signed && in->op == KWG_ADD && is_small(body, in->operand[0], access, &term))
            found.base = in->operand[1];
        else
            return found;
        found.added.low += in->op == KWG_SUB ? -term.high : term.low;
        found.added.high += in->op == KWG_SUB ? -term.low : term.high;
        if (in->region || term.low != term.high)
            found.fixed = found.base;
    }
}

kwg_value kwg_place_of(const kwg_body *body, kwg_value access, int axis)
{
    return split(body, body->code.at[access].operand[axis], access).fixed;
}

/* Whether an access's subscripts can be computed before the rest of its body, and all along a run.
 */
static bool can_locate(const placer *p, const kwg_body *body, kwg_value access, bool *moves)
{
    bool *needed = KWG_NEW(p->scratch, bool, body->code.count);
    for (int axis = 0; axis < 3; axis++)
        needed[kwg_place_of(body, access, axis)] = true;
    for (kwg_value value = access - 1; value > 0; value--) {
        const kwg_instruction *in = &body->code.at[value];
        if (!needed[value])
            continue;
        const kwg_object *objects = p->unit->objects.at;
        if (in->region || in->op == KWG_READ || in->op == KWG_ATOMIC || in->op == KWG_TOTAL ||
            (in->op == KWG_LOAD && objects[in->object].kind != KWG_TABLE &&
             (objects[in->object].kind != KWG_ARRAY || storage_of(p, in->object)->changes)))
            return false;
        if (in->op == KWG_SYMBOL)
            *moves |= p->graph->storages[kwg_storage_index(p->unit, in->object)].changes;
        for (int n = 0; n < KWG_OPERANDS; n++)
            needed[in->operand[n]] = true;
        needed[in->predicate] = true;
    }
    return true;
}

static bool is_plain_array(const kwg_object *object)
{
    return object->kind == KWG_ARRAY && object->step[0] == 1 && object->step[1] == 1 &&
           object->step[2] == 1;
}

static void note_spread(placer *p, kwg_vertex vertex, const kwg_body *body, kwg_value access,
                        kwg_value locator)
{
    const kwg_instruction *in = &body->code.at[access];
    const kwg_object *object = &p->unit->objects.at[in->object];
    const kwg_object *located = &p->unit->objects.at[body->code.at[locator].object];
    kwg_box *box = &p->graph->positions[vertex].box;
    const uint64_t key = (uint64_t)vertex << 32 | (uint32_t)in->object;
    const int64_t *known = kwg_map_find(&p->spread_of, key);
    spread *all = known ? &p->spreads.at[*known] : KWG_PUSH(p->scratch, p->spreads);
    for (int axis = 0; axis < 3; axis++) {
        const sum own = split(body, in->operand[axis], access);
        const sum lead = split(body, kwg_place_of(body, locator, axis), locator);
        const int64_t shift = object->first[axis] - located->first[axis] - lead.added.low;
        const bool near = own.base == lead.base && is_plain_array(object);
        const kwg_interval along =
            near ? (kwg_interval){own.added.low + shift, own.added.high + shift} : far;
        all->along[axis] = known ? kwg_hull(all->along[axis], along) : along;
        if (!near || axis >= located->shape.rank)
            continue;
        /* A point at either end of the box touches no cell, so those outside can count as there. */
        const int64_t first = object->first[axis];
        const int64_t begin = first - along.high + kwg_shape_begin(&object->shape, axis) - 1;
        const int64_t end = first - along.low + kwg_shape_end(&object->shape, axis) + 1;
        const int64_t old_end = box->count[axis] ? box->begin[axis] + box->count[axis] : end;
        box->begin[axis] = box->count[axis] ? kwg_min(box->begin[axis], begin) : begin;
        box->count[axis] = kwg_max(old_end, end) - box->begin[axis];
    }
    if (!known)
        kwg_map_put(&p->spread_of, key, p->spreads.count - 1);
}

static bool locate(placer *p, kwg_vertex vertex, int object)
{
    const int kernel = kwg_kernel_of(vertex);
    kwg_fault_sites faults = {.arena = p->scratch};
    const kwg_body *body = kwg_lower(p->scratch, &(kwg_lowering){.unit = p->unit,
                                                                 .phase = kwg_phase_of(vertex),
                                                                 .kernels = &kernel,
                                                                 .kernel_count = 1,
                                                                 .faults = &faults});
    const kwg_instruction *code = body->code.at;
    kwg_position found = {.box.step = {1, 1, 1}};
    kwg_value locator = 0;
    while (!code[locator].live || !kwg_is_access(&code[locator]) ||
           code[locator].object != object) {
        found.locator += code[locator].live && kwg_is_access(&code[locator]);
        locator++;
    }
    found.locator++;
    if (!can_locate(p, body, locator, &found.moves))
        return false;
    for (int axis = p->unit->objects.at[object].shape.rank; axis < 3; axis++)
        found.box.count[axis] = 1;
    p->graph->positions[vertex] = found;
    for (kwg_value access = 0; access < body->code.count; access++)
        if (code[access].live && kwg_is_access(&code[access]) &&
            p->unit->objects.at[code[access].object].kind == KWG_ARRAY)
            note_spread(p, vertex, body, access, locator);
    return true;
}

kwg_value kwg_locator_of(const kwg_body *body, const kwg_position *position)
{
    kwg_value value = 0;
    for (int left = position->locator; left;
         left -= body->code.at[value].live && kwg_is_access(&body->code.at[value]))
        value++;
    return value;
}

static kwg_affine in_root(const kwg_object *object, const kwg_access *access, int axis)
{
    return kwg_affine_add(kwg_affine_scale(access->index[axis], object->step[axis]),
                          kwg_affine_constant(object->first[axis]));
}

static void place(placer *p, kwg_vertex vertex)
{
    const kwg_kernel *kernel = &p->unit->kernels.at[kwg_kernel_of(vertex)];
    const bool at_points = kwg_phase_of(vertex) == KWG_POINTS;
    const bool listed = at_points && kernel->domain.kind == KWG_LISTED;
    kwg_box *box = &p->graph->positions[vertex].box;
    *box = *kwg_phase_box(kernel, kwg_phase_of(vertex));
    const kwg_access *access = deciding_access(p, vertex);
    if (!access)
        return;
    const kwg_object *object = &p->unit->objects.at[access->object];
    bool follows = !listed;
    for (int axis = 0; axis < 3; axis++) {
        const kwg_affine cell = in_root(object, access, axis);
        const bool anchors = box->count[axis] == 1 && kwg_affine_is_constant(&cell);
        if (anchors && axis < object->shape.rank && !listed)
            box->begin[axis] = cell.offset;
        follows &= anchors || (cell.unknown == KWG_EXACT && kwg_affine_is_shift(&cell, axis));
    }
    const bool one_row = listed || box->count[1] * box->count[2] == 1;
    if (!follows && one_row && p->graph->carried && is_plain_array(object) &&
        kernel->domain.kind != KWG_GROUPED)
        locate(p, vertex, access->object);
}

static kwg_interval offset_of(const placer *p, const kwg_use *use, int axis)
{
    const kwg_object *object = &p->unit->objects.at[use->object];
    const kwg_position *position = &p->graph->positions[use->vertex];
    if (p->unit->memories.at[object->memory].shared)
        return far;
    if (position->locator) {
        const int64_t *known =
            kwg_map_find(&p->spread_of, (uint64_t)use->vertex << 32 | (uint32_t)use->object);
        return known && p->spreads.at ? p->spreads.at[*known].along[axis] : far;
    }
    const kwg_box *box =
        kwg_phase_box(&p->unit->kernels.at[kwg_kernel_of(use->vertex)], kwg_phase_of(use->vertex));
    if (!kwg_box_points(box))
        return (kwg_interval){0, 0};
    kwg_affine back = kwg_affine_constant(box->begin[axis] - position->box.begin[axis]);
    back.coefficient[axis] = -1;
    const kwg_affine offset = kwg_affine_add(in_root(object, use->access, axis), back);
    return offset.unknown == KWG_EXACT ? kwg_affine_range(&offset, box) : far;
}

void kwg_find_positions(kwg_dependences *graph, kwg_arena *scratch)
{
    const kwg_unit *unit = graph->unit;
    placer p = {graph, unit, scratch, .spread_of.arena = scratch};
    for (kwg_vertex vertex = 0; vertex < 2 * unit->kernels.count; vertex++)
        place(&p, vertex);
    for (int memory = 0; memory < unit->memories.count; memory++) {
        const kwg_storage *storage = &graph->storages[memory];
        for (int n = 0; n < storage->uses.count; n++)
            for (int axis = 0; axis < 3; axis++)
                storage->uses.at[n].offset[axis] = offset_of(&p, &storage->uses.at[n], axis);
    }
}
