/* A level of a body, on a vector of points. Each instruction runs in all lanes before the next, and
 * one that is said not to vary runs in the first alone, so a wrong variation shows. */
#include "execute.h"

#include <inttypes.h>
#include <kernweave/statements.h>
#include <string.h>

typedef struct pass {
    nest_frame *frame;
    const kwg_unit *unit;
    const kwg_nest *at;
    const kwg_instruction *code;
    int lanes, copy;
} pass;

static ref_type type_of(const kwg_instruction *in)
{
    return in->type == KWG_BOOL ? KW_I32 : in->type;
}

static nest_operand operand(const pass *p, kwg_value value)
{
    return (nest_operand){p->frame->values[value], p->code[value].variation != KWG_UNIFORM,
                          type_of(&p->code[value])};
}

static uint64_t lane_of(const pass *p, kwg_value value, int lane)
{
    return p->frame->values[value][p->code[value].variation == KWG_UNIFORM ? 0 : lane];
}

static bool is_active(const pass *p, const kwg_instruction *in, int lane)
{
    return !in->predicate || lane_of(p, in->predicate, lane);
}

static bool any_lane(const pass *p, kwg_value condition)
{
    for (int lane = 0; lane < p->lanes; lane++)
        if (lane_of(p, condition, lane))
            return true;
    return false;
}

static int64_t parameter(const nest_frame *frame, kwg_parameter_kind kind, int object, int axis)
{
    const kwg_parameter *found = kwg_find_parameter(frame->routine, kind, object, axis);
    if (!found)
        NEST_FAIL(frame, "a routine lacks a parameter of kind %d", (int)kind);
    return frame->variables[found->variable];
}

static uint64_t unpacked(ref_type type, int64_t packed)
{
    return ref_is_float(type) ? kwg_unpack((kw_type)type, packed)
                              : ref_integer(type, (uint64_t)packed).u;
}

static uint64_t *slot(nest_frame *frame, int64_t index)
{
    return nest_element(frame, frame->routine->slots, index);
}

static void open_view(nest_frame *frame, int object, int64_t origin)
{
    const kwg_routine *routine = frame->routine;
    int buffer = 0;
    while (routine->buffers.at[buffer] != frame->launch->unit->objects.at[object].memory)
        buffer++;
    if (kwg_ring_of(routine->leaf->stage, object))
        origin += frame->variables[routine->argument[KWG_RING_OFFSET]];
    frame->views[object] = (nest_view){frame->buffers[buffer], origin, {1}, {-1, -1, -1, -1}};
}

static void open_views(nest_frame *frame)
{
    const kwg_routine *routine = frame->routine;
    for (int n = 0; n < routine->parameters.count; n++) {
        const kwg_parameter *own = &routine->parameters.at[n];
        const int64_t value = frame->variables[own->variable];
        if (own->kind == KWG_ORIGIN)
            open_view(frame, own->object, value);
        else if (own->kind == KWG_STRIDE)
            frame->views[own->object].stride[own->axis] = value;
        else if (own->kind == KWG_RING_MASK)
            frame->views[own->object].mask[own->axis] = value;
    }
}

/* The operands that have no line of their own. */
static void declare(const pass *p, kwg_value value)
{
    nest_frame *frame = p->frame;
    const kwg_instruction *in = &p->code[value];
    uint64_t *result = frame->values[value];
    if (in->op == KWG_CONSTANT) {
        *result =
            in->object ? unpacked(type_of(in), parameter(frame, KWG_LITERAL, value, 0)) : in->bits;
    } else if (in->op == KWG_SYMBOL) {
        const int64_t at = parameter(frame, KWG_SCALAR_SLOT, in->object, 0);
        *result = unpacked(in->type, at < 0 ? parameter(frame, KWG_SCALAR_VALUE, in->object, 0)
                                            : (int64_t)*slot(frame, at));
    } else if (in->op == KWG_EXTENT) {
        *result = (uint64_t)parameter(frame, KWG_EXTENT_OF, in->object, in->aux);
    } else if (in->op == KWG_TOTAL) {
        *result = *nest_element(frame, frame->routine->first_accumulator + (int)in->bits, 0);
    }
}

/* Wrapping, since an index that is out of bounds can be anything. */
static uint64_t offset_of(const pass *p, const kwg_instruction *in, int lane, int first_axis)
{
    const nest_view *view = &p->frame->views[in->object];
    uint64_t offset = 0;
    for (int axis = first_axis; axis < 4; axis++)
        if (in->operand[axis])
            offset += (lane_of(p, in->operand[axis], lane) & (uint64_t)view->mask[axis]) *
                      (uint64_t)view->stride[axis];
    return offset;
}

static char *address(const pass *p, int object, uint64_t offset, int size)
{
    const nest_view *view = &p->frame->views[object];
    const int64_t at = (int64_t)((uint64_t)view->origin + offset * (uint64_t)size);
    const char *name = p->unit->objects.at[object].name;
    if (at < 0 || at > view->span.bytes - size)
        NEST_FAIL(p->frame, "an access to %s is at byte %" PRId64 " of a buffer of %" PRId64,
                  name ? name : "an array", at, view->span.bytes);
    return view->span.start + at;
}

int64_t nest_row_address(nest_frame *frame, kwg_value access)
{
    const pass p = {frame, .code = frame->routine->leaf->stage->body->code.at};
    const nest_view *view = &frame->views[p.code[access].object];
    return ((int64_t)(uintptr_t)view->span.start + view->origin) /
               kwg_type_size(p.code[access].type) +
           (int64_t)offset_of(&p, &p.code[access], 0, 1);
}

static void check_alignment(const pass *p, const kwg_instruction *in)
{
    enum { CACHE_LINE = 64 };
    const kwg_tree *leaf = p->frame->routine->leaf;
    if (p->lanes == 1 || in->predicate || !(leaf->vectors.streaming || leaf->vectors.aligned) ||
        !((in->op == KWG_STORE && kwg_is_streamed(p->unit, leaf, in)) ||
          (!p->unit->target->clang && kwg_is_aligned(p->unit, leaf, in))))
        return;
    const int size = kwg_type_size(in->type);
    if ((uintptr_t)address(p, in->object, offset_of(p, in, 0, 0), size) %
        (uintptr_t)kwg_min(CACHE_LINE, (int64_t)size * p->lanes))
        NEST_FAIL(p->frame, "a vector that must be aligned is not");
}

static uint64_t read_cell(ref_type type, const char *at)
{
    ref_value value = {.type = type};
    float single;
    uint32_t word;
    if (type == KW_F32)
        value.f = *(float *)memcpy(&single, at, sizeof single);
    else if (type == KW_U32)
        value.u = *(uint32_t *)memcpy(&word, at, sizeof word);
    else if (type == KW_F64 || type == KW_I64)
        memcpy(&value.u, at, sizeof value.u);
    else
        value = ref_load(type, at, 0);
    return value.u;
}

/* What a store or an atomic leaves in its cell. */
static uint64_t updated(const kwg_instruction *in, uint64_t former, uint64_t value)
{
    static const kwg_op OPERATORS[] = {[KW_ATOMIC_ADD] = KWG_ADD,
                                       [KW_ATOMIC_SUB] = KWG_SUB,
                                       [KW_ATOMIC_MIN] = KWG_MIN,
                                       [KW_ATOMIC_MAX] = KWG_MAX};
    return in->op == KWG_ATOMIC && OPERATORS[in->aux]
               ? nest_combine(OPERATORS[in->aux], in->type, former, value)
               : value;
}

static void access_array(const pass *p, const kwg_instruction *in, int lanes, uint64_t *result)
{
    const int size = kwg_type_size(in->type);
    const bool contiguous = lanes > 1 && kwg_is_contiguous(p->unit, p->at->body, in);
    const uint64_t first = offset_of(p, in, 0, 0);
    if (contiguous && in->op != KWG_ATOMIC)
        check_alignment(p, in);
    for (int lane = 0; lane < lanes; lane++) {
        result[lane] = 0;
        if (!is_active(p, in, lane))
            continue;
        char *cell =
            address(p, in->object,
                    contiguous || !lane ? first + (uint64_t)lane : offset_of(p, in, lane, 0), size);
        if (in->op != KWG_STORE)
            result[lane] = read_cell(in->type, cell);
        if (in->op != KWG_LOAD)
            ref_store(cell, 0,
                      (ref_value){.type = in->type,
                                  .u = updated(in, result[lane],
                                               lane_of(p, in->operand[KWG_STORED], lane))});
    }
}

/* A table, or a private array, which has a vector for each cell. */
static void access_own(const pass *p, const kwg_instruction *in, int lanes, uint64_t *result)
{
    const kwg_object *object = &p->unit->objects.at[in->object];
    nest_vector *cells = (void *)p->frame->views[in->object].span.start;
    if (object->kind != KWG_TABLE && object->kind != KWG_PRIVATE_ARRAY)
        NEST_FAIL(p->frame, "the host cannot run accesses to objects of kind %d", object->kind);
    for (int lane = 0; lane < lanes; lane++) {
        result[lane] = 0;
        if (!is_active(p, in, lane))
            continue;
        const uint64_t index = lane_of(p, in->operand[0], lane);
        if (index >= (uint64_t)object->shape.extent[0])
            NEST_FAIL(p->frame, "an access leaves a table or a private array");
        if (in->op == KWG_LOAD)
            result[lane] = object->kind == KWG_TABLE ? object->values[index] : cells[index][lane];
        else
            cells[index][lane] = lane_of(p, in->operand[KWG_STORED], lane);
    }
}

static void clear_private(const pass *p, int object)
{
    nest_span *span = &p->frame->views[object].span;
    const int64_t length = p->unit->objects.at[object].shape.extent[0];
    if (!span->start)
        *span = (nest_span){(char *)KWG_NEW(p->frame->arena, nest_vector, length),
                            length * (int64_t)sizeof(nest_vector)};
    memset(span->start, 0, (size_t)span->bytes);
}

static void find_coordinate(const pass *p, int axis, int lanes, uint64_t *result)
{
    nest_frame *frame = p->frame;
    const kwg_domain *domain = &frame->routine->leaf->stage->lead->domain;
    const kwg_index counters[] = {p->at->a, p->at->b, p->at->c};
    if (domain->kind == KWG_GROUPED) {
        *result = (uint64_t)(frame->group[axis] * frame->launch->items[axis] + frame->local[axis]);
    } else if (domain->kind == KWG_LISTED) {
        const int64_t first = nest_term(frame, p->at->a) +
                              axis * frame->views[domain->list].stride[KWG_COMPONENT_AXIS];
        for (int lane = 0; lane < lanes; lane++)
            result[lane] = read_cell(
                KW_I64, address(p, domain->list, (uint64_t)(first + lane), sizeof(int64_t)));
    } else {
        const int64_t point = nest_term(frame, counters[axis]) + (axis ? 0 : p->copy * p->lanes);
        *result = (uint64_t)(parameter(frame, KWG_BEGIN_OF, 0, axis) + point * domain->step[axis]);
    }
}

static void accumulate(const pass *p, const kwg_instruction *in)
{
    const int64_t first = nest_term(p->frame, p->at->accumulates) * p->lanes;
    for (int lane = 0; lane < p->lanes; lane++) {
        uint64_t *sum = nest_element(p->frame, p->frame->routine->first_accumulator + (int)in->bits,
                                     first + lane);
        if (is_active(p, in, lane))
            *sum = nest_combine(p->at->body->accumulators.at[in->bits].op, in->type, *sum,
                                lane_of(p, in->operand[0], lane));
    }
}

static void write_variable(const pass *p, const kwg_instruction *in)
{
    const int lanes = p->at->body->variables.at[in->object].varying ? p->lanes : 1;
    for (int lane = 0; lane < lanes; lane++)
        if (is_active(p, in, lane))
            p->frame->locals[in->object][lane] = lane_of(p, in->operand[0], lane);
}

static void publish(const pass *p, const kwg_instruction *in)
{
    nest_frame *frame = p->frame;
    const uint64_t bits = (uint64_t)kwg_pack(in->type, lane_of(p, in->operand[0], 0));
    *slot(frame, parameter(frame, KWG_SCALAR_TARGET, in->object, 0)) = bits;
    *slot(frame, parameter(frame, KWG_SCALAR_VERSION, in->object, 0)) = bits;
}

static void report(const pass *p, const kwg_instruction *in)
{
    nest_frame *frame = p->frame;
    for (int lane = 0; lane < p->lanes && !*slot(frame, KWG_FAULT_SLOT); lane++) {
        if (!is_active(p, in, lane))
            continue;
        const uint32_t words[] = {(uint32_t)parameter(frame, KWG_FAULT_ID, 0, 0),
                                  (uint32_t)lane_of(p, in->operand[0], lane) +
                                      (uint32_t)parameter(frame, KWG_FIRST_FAULT, 0, 0)};
        memcpy(slot(frame, KWG_FAULT_SLOT), words, sizeof words);
        *slot(frame, KWG_SUBSCRIPT_SLOT) = in->operand[1] ? lane_of(p, in->operand[1], lane) : 0;
    }
}

static void compute(const pass *p, const kwg_instruction *in, int lanes, uint64_t *result)
{
    const nest_operand operands[] = {operand(p, in->operand[0]), operand(p, in->operand[1]),
                                     operand(p, in->operand[2])};
    if (!nest_operate((kwg_op)in->op, type_of(in), operands, lanes, result))
        NEST_FAIL(p->frame, "the host cannot run the operation %d", in->op);
}

static void execute(const pass *p, const kwg_instruction *in, uint64_t *result)
{
    const int lanes = in->variation == KWG_VARYING ? p->lanes : 1;
    switch (in->op) {
    case KWG_CONSTANT:
    case KWG_SYMBOL:
    case KWG_EXTENT:
    case KWG_TOTAL:
        return;
    case KWG_LOAD:
    case KWG_STORE:
    case KWG_ATOMIC:
        (p->unit->objects.at[in->object].kind == KWG_ARRAY ? access_array : access_own)(
            p, in, in->op == KWG_LOAD ? lanes : p->lanes, result);
        return;
    case KWG_WRITE:
        write_variable(p, in);
        return;
    case KWG_ZERO:
        clear_private(p, in->object);
        return;
    case KWG_ACCUMULATE:
        accumulate(p, in);
        return;
    case KWG_PUBLISH:
        publish(p, in);
        return;
    case KWG_REPORT:
        report(p, in);
        return;
    case KWG_READ:
        memcpy(result, p->frame->locals[in->object], sizeof(nest_vector));
        break;
    case KWG_COORDINATE:
        find_coordinate(p, in->aux, lanes, result);
        break;
    default:
        compute(p, in, lanes, result);
    }
    for (int lane = 1; in->variation == KWG_LINEAR && lane < p->lanes; lane++) {
        result[lane] = result[lane - 1] + (uint64_t)in->stride;
        if (in->type != KW_I64)
            result[lane] = ref_integer(in->type, result[lane]).u;
    }
}

static kwg_value end_of(const pass *p, kwg_value region)
{
    kwg_value end = region;
    while (p->code[end].op != KWG_END || p->code[end].region != region)
        end++;
    return end;
}

/* Returns the instruction after which the body goes on. */
static kwg_value steer(const pass *p, kwg_value value)
{
    const kwg_instruction *in = &p->code[value];
    if (in->op == KWG_END)
        return p->code[in->region].op == KWG_LOOP ? in->region : value;
    if (in->op == KWG_LOOP || any_lane(p, in->operand[0]))
        return value;
    while (in->op == KWG_EXIT && p->code[value].op != KWG_LOOP)
        value = p->code[value].region;
    return end_of(p, value);
}

static void start(const pass *p)
{
    nest_frame *frame = p->frame;
    const kwg_body *whole = frame->routine->leaf->stage->body;
    if (!frame->values) {
        frame->views = KWG_NEW(frame->arena, nest_view, p->unit->objects.count);
        frame->values = nest_vectors(frame, whole->code.count + whole->variables.count);
        frame->locals = frame->values + whole->code.count;
        open_views(frame);
    }
    for (kwg_value value = 1; value < whole->code.count; value++)
        if (p->code[value].live && p->code[value].op >= KWG_CONSTANT)
            declare(p, value);
}

void nest_run_body(nest_frame *frame, const kwg_nest *at)
{
    const kwg_body *body = at->body;
    pass p = {frame, frame->launch->unit, at, body->code.at, at->lanes, 0};
    if (at->level == KWG_AT_START)
        start(&p);
    for (; p.copy < at->copies; p.copy++) {
        if (at->level == KWG_AT_POINT)
            memset(frame->locals, 0, (size_t)body->variables.count * sizeof(nest_vector));
        for (kwg_value value = 1; value < body->code.count; value++) {
            const kwg_instruction *in = &p.code[value];
            if (!in->live || in->level != at->level)
                continue;
            if (in->op >= KWG_IF)
                value = steer(&p, value);
            else
                execute(&p, in, frame->values[value]);
        }
    }
}
