/* Loads and stores: their checks, and the versions of memory under which a load can be reused. */
#include "ir/interval.h"
#include "lower/lowerer.h"

#include <string.h>

/* Parts of a storage that have a version, besides the components. */
enum { ANY_PART = -1, EVERY_PART = -2 };

static const kwg_object *object_of(const kwg_lowerer *l, const kwg_cell *cell)
{
    return &l->unit->objects.at[cell->object];
}

uint64_t kwg_storage_of(const kwg_unit *unit, int object)
{
    const kwg_object *described = &unit->objects.at[object];
    return described->kind == KWG_ARRAY ? 2 * (uint64_t)described->memory
                                        : 2 * (uint64_t)object + 1;
}

void kwg_forget_memory(kwg_lowerer *l)
{
    l->oldest_version = ++l->clock;
}

/* The cell's component in its root, or ANY_PART if it is not a constant. */
static int component_of(const kwg_lowerer *l, const kwg_cell *cell)
{
    const kwg_instruction *index = &l->body->code.at[cell->index[KWG_COMPONENT_AXIS].value];
    const kwg_object *object = object_of(l, cell);
    if (index->op != KWG_CONSTANT || index->bits >= (uint64_t)object->shape.components)
        return index->op == KWG_NOTHING ? (int)object->first[KWG_COMPONENT_AXIS] : ANY_PART;
    return (int)(object->first[KWG_COMPONENT_AXIS] + (int64_t)index->bits);
}

static uint64_t version_key(const kwg_lowerer *l, const kwg_cell *cell, int part)
{
    return kwg_storage_of(l->unit, cell->object) << 32 | (uint32_t)part;
}

static uint64_t version_at(const kwg_lowerer *l, const kwg_cell *cell, int part, uint64_t at_least)
{
    const int64_t *version = kwg_map_find(&l->versions, version_key(l, cell, part));
    return version && (uint64_t)*version > at_least ? (uint64_t)*version : at_least;
}

/* Components of different roots in one memory need not correspond. */
static int versioned_part(const kwg_lowerer *l, const kwg_cell *cell)
{
    const kwg_object *object = object_of(l, cell);
    const bool shared = object->kind == KWG_ARRAY && l->unit->memories.at[object->memory].shared;
    return shared ? ANY_PART : component_of(l, cell);
}

static uint64_t version_of(const kwg_lowerer *l, const kwg_cell *cell)
{
    if (!kwg_map_find(&l->written, kwg_storage_of(l->unit, cell->object)))
        return 0;
    return version_at(l, cell, versioned_part(l, cell),
                      version_at(l, cell, EVERY_PART, l->oldest_version));
}

static void advance_version(kwg_lowerer *l, const kwg_cell *cell)
{
    const int part = versioned_part(l, cell);
    const int64_t version = (int64_t)++l->clock;
    kwg_map_put(&l->versions, version_key(l, cell, part == ANY_PART ? EVERY_PART : part), version);
    kwg_map_put(&l->versions, version_key(l, cell, ANY_PART), version);
}

/* An unconditional subscript that is exact, or a quotient of one, is judged at setup instead. With
 * a range the proof could be lost later, and the source must not depend on it. */
static bool needs_guard(const kwg_lowerer *l, const kwg_cell *cell, int axis)
{
    static const kwg_box one_point = {{0, 0, 0}, {1, 1, 1}, {1, 1, 1}};
    const kwg_kernel *kernel = l->kernel;
    const kw_shape *shape = &object_of(l, cell)->shape;
    const kwg_quotient quotient = kwg_quotient_of(l->body, cell->index[axis].value);
    const kwg_affine *index =
        quotient.divisor ? &quotient.numerator : &l->body->code.at[cell->index[axis].value].affine;
    if (index->unknown != KWG_EXACT)
        return cell->conditional || !kernel->options.unchecked;
    if (!cell->conditional)
        return false;
    if (!kwg_affine_moves(index))
        return !kwg_affine_inside(index, &one_point, shape, axis);
    for (int along = 0; along < 3; along++)
        if (index->coefficient[along] && kernel->domain.ranged[along])
            return true;
    if (!kernel->has_box || !kwg_box_points(&kernel->box))
        return !kernel->has_box;
    return !kwg_interval_inside(quotient.divisor ? kwg_quotient_range(&quotient, &kernel->box)
                                                 : kwg_affine_range(index, &kernel->box),
                                shape, axis);
}

static kwg_value is_inside(kwg_lowerer *l, const kwg_cell *cell, int axis)
{
    const kwg_object *object = object_of(l, cell);
    const uint64_t halo = (uint64_t)-kwg_shape_begin(&object->shape, axis);
    kwg_value cells = kwg_make_extent(l, cell->object, axis);
    cells = kwg_make_op(l, KWG_ADD, KW_I64, cells, kwg_make_constant(l, KW_I64, 2 * halo));
    kwg_value index = kwg_make_constant(l, KW_I64, halo);
    index = kwg_make_convert(l, KW_U64,
                             kwg_make_op(l, KWG_ADD, KW_I64, cell->index[axis].value, index));
    return kwg_make_op(l, KWG_LT, KWG_BOOL, index, kwg_make_convert(l, KW_U64, cells));
}

static kwg_instruction plain_access(const kwg_lowerer *l, kwg_op op, const kwg_cell *cell)
{
    kwg_instruction access = {.op = (uint8_t)op,
                              .type = (uint8_t)object_of(l, cell)->type,
                              .object = cell->object,
                              .statement = l->statement,
                              .has_total = object_of(l, cell)->has_totals,
                              .conditional = cell->conditional};
    for (int axis = 0; axis < 4; axis++)
        access.operand[axis] = cell->index[axis].value;
    return access;
}

/* Whether a subscript is a coordinate with an offset or factor too large for an affine form, and
 * so for any array. */
static bool is_far(const kwg_lowerer *l, kwg_value subscript)
{
    const kwg_instruction *code = l->body->code.at, *index = &code[subscript];
    if (index->op != KWG_ADD && index->op != KWG_SUB && index->op != KWG_MUL)
        return false;
    const int side = code[index->operand[0]].op == KWG_CONSTANT;
    const kwg_instruction *at = &code[index->operand[side]], *by = &code[index->operand[!side]];
    if (at->op != KWG_COORDINATE || by->op != KWG_CONSTANT || l->kernel->box.count[at->aux] < 2)
        return false;
    return (int64_t)by->bits > 4 * KWG_MAX_EXTENT || (int64_t)by->bits < -4 * KWG_MAX_EXTENT;
}

/* Gives the access its check as a predicate, and returns its fault, its subscripts' included. */
static kwg_value guard(kwg_lowerer *l, kwg_instruction *access, const kwg_cell *cell)
{
    kwg_value fault = 0, own = 0;
    for (int axis = 0; axis < 4 && !l->job->watched; axis++) {
        fault = kwg_join_faults(l, fault, cell->index[axis].fault);
        if (cell->index[axis].value > 0 && needs_guard(l, cell, axis)) {
            if (!cell->conditional && l->kernel->has_box && is_far(l, cell->index[axis].value))
                kwg_refuse_kernel(l->arena->escape, KW_ERROR_BOUNDS, l->kernel, l->statement,
                                  "a subscript of %s passes 2^42, far outside any array",
                                  kwg_describe_name(object_of(l, cell)->name, "array").text);
            access->guarded |= (uint8_t)(1U << axis);
            const kwg_value inside = is_inside(l, cell, axis);
            const kwg_fault_site site = {KWG_FAULT_BOUNDS, .object = cell->object, .axis = axis};
            access->predicate = kwg_make_and(l, access->predicate, inside);
            own = kwg_join_faults(
                l, own, kwg_fault_at(l, kwg_make_not(l, inside), site, cell->index[axis].value));
        }
    }
    return kwg_join_faults(l, fault, own);
}

static bool in_registers(const kwg_lowerer *l, const kwg_cell *cell)
{
    return l->job->in_registers && l->job->in_registers[cell->object];
}

static int register_of(kwg_lowerer *l, const kwg_cell *cell)
{
    return kwg_object_variable(l, cell->object, (int)kwg_max(0, component_of(l, cell)));
}

static kwg_value make_load(kwg_lowerer *l, kwg_instruction load, const kwg_cell *cell)
{
    load.bits = version_of(l, cell);
    if (load.bits || object_of(l, cell)->kind == KWG_PRIVATE_ARRAY)
        load.level = KWG_AT_POINT;
    if (object_of(l, cell)->kind == KWG_PRIVATE_ARRAY)
        load.variation = KWG_VARYING;
    return kwg_make(l, load);
}

/* Why the phase cannot read the object at all, or 0. */
static kwg_value unreadable(kwg_lowerer *l, const kwg_cell *cell)
{
    const kwg_kind kind = object_of(l, cell)->kind;
    if (kind == KWG_PRIVATE_ARRAY) {
        const int variable = kwg_object_variable(l, cell->object, 0);
        l->states.at[variable].was_read = true;
        return l->states.at[variable].unavailable;
    }
    if (l->job->phase == KWG_POINTS)
        return 0;
    /* After the points, only an assignment to a scalar can mean the cells as they are then. */
    const int64_t *writer = kwg_map_find(&l->written, kwg_storage_of(l->unit, cell->object));
    const bool changed = writer && *writer == l->kernel_index;
    const kwg_node *nodes = l->unit->graph.nodes.at;
    const kwg_node *target = &nodes[nodes[l->statement->target].operand[0]];
    const bool to_scalar =
        target->op == KWG_SYMBOL && l->unit->objects.at[target->bits].kind == KWG_SCALAR;
    return kind == KWG_LOCAL_ARRAY || (changed && !to_scalar) ? KWG_PER_POINT : 0;
}

static bool has_same_cells(const kwg_object *a, const kwg_object *b)
{
    return a->kind == KWG_ARRAY && !a->temporary && a->type == b->type &&
           !memcmp(&a->shape, &b->shape, sizeof a->shape) && a->layout.origin == b->layout.origin &&
           !memcmp(a->layout.stride, b->layout.stride, sizeof a->layout.stride) &&
           !memcmp(a->first, b->first, sizeof a->first) &&
           !memcmp(a->step, b->step, sizeof a->step);
}

/* The value that the cell has just been given, or 0. A swap may have renamed its array since. */
static kwg_value forwarded_to(kwg_lowerer *l, kwg_value load, const kwg_cell *cell)
{
    const kwg_instruction *made = &l->body->code.at[load];
    const int64_t *stored = kwg_map_find(&l->stored, kwg_storage_of(l->unit, cell->object));
    if (made->forwarded || made->guarded || !stored || *stored == cell->object ||
        !has_same_cells(object_of(l, cell), &l->unit->objects.at[*stored]))
        return made->forwarded;
    kwg_cell renamed = *cell;
    renamed.object = (int)*stored;
    load = make_load(l, plain_access(l, KWG_LOAD, &renamed), &renamed);
    return l->body->code.at[load].forwarded;
}

static kwg_result load_as_stored(kwg_lowerer *l, const kwg_cell *cell)
{
    const kwg_object *object = object_of(l, cell);
    kwg_instruction load = plain_access(l, KWG_LOAD, cell);
    kwg_value value = kwg_unavailable(&load);
    if (!value)
        value = unreadable(l, cell);
    if (value)
        return (kwg_result){value, 0};
    if (in_registers(l, cell))
        return kwg_read(l, register_of(l, cell));

    const kwg_instruction *index = &l->body->code.at[load.operand[0]];
    if (object->kind == KWG_TABLE && index->op == KWG_CONSTANT &&
        index->bits < (uint64_t)object->shape.extent[0])
        return (kwg_result){
            kwg_make_folded(l, object->type, object->values[index->bits], index->aux), 0};

    if (l->job->watched && object->kind == *l->job->watched) {
        load.predicate = kwg_make_and(l, l->predicate, cell->reach);
        load.level = KWG_AT_POINT;
    }
    const kwg_value fault = guard(l, &load, cell);
    value = make_load(l, load, cell);
    l->body->code.at[value].conditional &= cell->conditional;
    const kwg_value forwarded = forwarded_to(l, value, cell);
    return (kwg_result){forwarded ? forwarded : value, fault};
}

kwg_result kwg_lower_load(kwg_lowerer *l, const kwg_cell *cell)
{
    kwg_result loaded = load_as_stored(l, cell);
    loaded.value = kwg_make_convert(l, kwg_value_type(object_of(l, cell)->type), loaded.value);
    return loaded;
}

/* A private array is like a variable: each phase runs the stores that it can. */
static bool phase_stores(kwg_lowerer *l, const kwg_cell *cell, kwg_instruction store)
{
    if (object_of(l, cell)->kind != KWG_PRIVATE_ARRAY)
        return l->job->phase == KWG_POINTS;
    store.predicate = l->predicate;
    const kwg_value unavailable = kwg_unavailable(&store);
    if (unavailable)
        kwg_mark_unavailable(l, kwg_object_variable(l, cell->object, 0), unavailable);
    return !unavailable;
}

static kwg_value append_store(kwg_lowerer *l, kwg_instruction store, const kwg_cell *cell,
                              kwg_value fault)
{
    kwg_report(l, kwg_join_faults(l, fault, guard(l, &store, cell)));
    const kwg_value made = kwg_make_effect(l, store);
    advance_version(l, cell);
    return made;
}

void kwg_lower_store(kwg_lowerer *l, const kwg_cell *cell, kwg_result value)
{
    kwg_instruction store = plain_access(l, KWG_STORE, cell);
    store.operand[KWG_STORED] = value.value = kwg_make_convert(l, store.type, value.value);
    if (!phase_stores(l, cell, store))
        return;
    if (in_registers(l, cell)) {
        kwg_report(l, value.fault);
        kwg_write(l, register_of(l, cell), (kwg_result){value.value, 0});
        return;
    }
    const kwg_value made = append_store(l, store, cell, value.fault);
    if (l->body->code.at[made].guarded)
        return;
    const kwg_value load = make_load(l, plain_access(l, KWG_LOAD, cell), cell);
    l->body->code.at[load].forwarded = value.value;
    kwg_map_put(&l->stored, kwg_storage_of(l->unit, cell->object), cell->object);
}

kwg_value kwg_lower_atomic(kwg_lowerer *l, const kwg_cell *cell, kwg_result value)
{
    if (l->job->phase == KWG_ONCE)
        return KWG_PER_POINT;
    kwg_instruction atomic = plain_access(l, KWG_ATOMIC, cell);
    atomic.operand[KWG_STORED] = value.value;
    atomic.aux = (uint8_t)l->statement->op;
    atomic.variation = KWG_VARYING;
    return append_store(l, atomic, cell, value.fault);
}
