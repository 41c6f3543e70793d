/* Loads, stores and atomics, each in the cheapest form that its subscripts allow. */
#include "ir/interval.h"
#include "opencl/writer.h"
#include "schedule/lanes.h"

#include <kernweave/statements.h>

static const kwg_object *object_of(const kwg_writer *w, const kwg_instruction *access)
{
    return &w->unit->objects.at[access->object];
}

static const char *join(kwg_writer *w, const char *sum, const char *term)
{
    return *sum ? kwg_format(w->arena, "%s + %s", sum, term) : term;
}

/* Cells of a local array from the start of a row to that of the next, and so on. */
static int64_t dense_stride(const kw_shape *shape, int axis)
{
    int64_t stride = 1;
    for (int inner = 0; inner < axis; inner++)
        stride *= kwg_shape_end(shape, inner) - kwg_shape_begin(shape, inner);
    return stride;
}

static const char *times_stride(kwg_writer *w, const kwg_instruction *access, int axis,
                                const char *index)
{
    const kwg_object *object = object_of(w, access);
    if (!axis && (object->kind != KWG_ARRAY || object->layout.stride[0] == 1))
        return index;
    const char *stride = object->kind == KWG_ARRAY
                             ? kwg_parameter_name(w, KWG_STRIDE, access->object, axis)
                             : kwg_literal(w, KW_I64, (uint64_t)dense_stride(&object->shape, axis));
    if (kwg_find_parameter(w->routine, KWG_RING_MASK, access->object, axis))
        index = kwg_format(w->arena, "(%s & %s)", index,
                           kwg_parameter_name(w, KWG_RING_MASK, access->object, axis));
    return kwg_format(w->arena, "%s * %s", index, stride);
}

/* Whether a subscript is part of the row's address, which is the same in every lane. */
static bool is_in_row(const kwg_writer *w, const kwg_instruction *access, int axis)
{
    return axis && access->operand[axis] && kwg_at(w, access->operand[axis])->level < KWG_AT_POINT;
}

static bool is_in_offset(const kwg_writer *w, const kwg_instruction *access, int axis)
{
    return access->operand[axis] && !is_in_row(w, access, axis);
}

static bool has_row(const kwg_writer *w, const kwg_instruction *in)
{
    return in->live && kwg_is_access(in) && object_of(w, in)->kind == KWG_ARRAY &&
           (is_in_row(w, in, 1) || is_in_row(w, in, 2) || is_in_row(w, in, 3));
}

static uint64_t row_key(const kwg_writer *w, const kwg_instruction *access)
{
    uint64_t key = kwg_mix(1, (uint64_t)access->object);
    for (int axis = 1; axis < 4; axis++)
        key = kwg_mix(key, is_in_row(w, access, axis) ? (uint64_t)access->operand[axis] : 0);
    return key;
}

static bool same_row(const kwg_writer *w, const kwg_instruction *a, const kwg_instruction *b)
{
    for (int axis = 1; axis < 4; axis++)
        if ((is_in_row(w, a, axis) || is_in_row(w, b, axis)) &&
            a->operand[axis] != b->operand[axis])
            return false;
    return a->object == b->object;
}

void kwg_find_rows(kwg_writer *w)
{
    kwg_map_clear(&w->rows);
    for (kwg_value value = w->body->code.count - 1; value > 0; value--)
        if (has_row(w, kwg_at(w, value)))
            kwg_map_put(&w->rows, row_key(w, kwg_at(w, value)), value);
}

static kwg_value first_in_row(const kwg_writer *w, kwg_value access)
{
    const kwg_value first = (kwg_value)*kwg_map_find(&w->rows, row_key(w, kwg_at(w, access)));
    return same_row(w, kwg_at(w, first), kwg_at(w, access)) ? first : access;
}

static const char *row_address(kwg_writer *w, const kwg_instruction *access)
{
    const kwg_object *object = object_of(w, access);
    const char *sum = kwg_object_name(w, access->object);
    int64_t origin = 0;
    for (int axis = 2; axis >= 0 && object->kind == KWG_LOCAL_ARRAY; axis--)
        origin += object->shape.halo[axis] * dense_stride(&object->shape, axis);
    if (origin)
        sum = join(w, sum, kwg_literal(w, KW_I64, (uint64_t)origin));
    for (int axis = 3; axis > 0; axis--)
        if (is_in_row(w, access, axis))
            sum = join(w, sum,
                       times_stride(w, access, axis, kwg_first_lane(w, access->operand[axis])));
    return sum;
}

void kwg_emit_row(kwg_writer *w, kwg_value access, kwg_level level)
{
    const kwg_instruction *in = kwg_at(w, access);
    if (!has_row(w, in) || first_in_row(w, access) != access)
        return;
    kwg_level needed = KWG_AT_START;
    for (int axis = 1; axis < 4; axis++)
        if (is_in_row(w, in, axis) && kwg_at(w, in->operand[axis])->level == KWG_AT_ROW)
            needed = KWG_AT_ROW;
    if (needed == level)
        kwg_line(w->out, "__global %s *const r%d = %s;", kwg_opencl_type(in->type),
                 w->numbers[access], row_address(w, in));
}

const char *kwg_row(kwg_writer *w, kwg_value access)
{
    const kwg_instruction *in = kwg_at(w, access);
    if (has_row(w, in))
        return kwg_format(w->arena, "r%d", w->numbers[first_in_row(w, access)]);
    return kwg_format(w->arena, object_of(w, in)->kind == KWG_LOCAL_ARRAY ? "(%s)" : "%s",
                      row_address(w, in));
}

enum { ALL_LANES = -1 };

/* Elements from the row to one lane's cell, or to each lane's. */
static const char *offset(kwg_writer *w, const kwg_instruction *access, int lane)
{
    const char *sum = "";
    for (int axis = 3; axis >= 0; axis--) {
        if (!is_in_offset(w, access, axis))
            continue;
        const kwg_value index = access->operand[axis];
        sum = join(w, sum,
                   times_stride(w, access, axis,
                                lane == ALL_LANES ? kwg_all_lanes(w, index)
                                                  : kwg_one_lane(w, index, lane)));
    }
    return sum;
}

static kwg_variation offset_variation(const kwg_writer *w, const kwg_instruction *access)
{
    int64_t variation = KWG_UNIFORM;
    for (int axis = 0; axis < 4 && w->lanes > 1; axis++)
        variation = kwg_max(variation, kwg_at(w, access->operand[axis])->variation);
    return (kwg_variation)variation;
}

/* Elements from one lane's cell to the next's, where no subscript is worse than linear. */
static const char *lane_distance(kwg_writer *w, const kwg_instruction *access)
{
    const char *sum = "";
    for (int axis = 0; axis < 4; axis++) {
        const kwg_instruction *index = kwg_at(w, access->operand[axis]);
        if (index->variation == KWG_LINEAR)
            sum = join(
                w, sum,
                times_stride(w, access, axis, kwg_literal(w, KW_I64, (uint64_t)index->stride)));
    }
    return sum;
}

static const char *address(kwg_writer *w, kwg_value access)
{
    const char *row = kwg_row(w, access);
    return join(w, row, offset(w, kwg_at(w, access), 0));
}

static const char *cell(kwg_writer *w, kwg_value access, int lane)
{
    const char *row = kwg_row(w, access);
    const bool by_lane = object_of(w, kwg_at(w, access))->kind == KWG_PRIVATE_ARRAY;
    return kwg_format(w->arena, by_lane ? "%s.rows[%s]" : "%s[%s]", row,
                      offset(w, kwg_at(w, access), lane));
}

/* "function(first, second, third, fourth)", less those that are NULL. */
static const char *call(kwg_writer *w, const char *function, kw_type type,
                        const char *const argument[4])
{
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "%s(%s", kwg_function_for(w, function, type), argument[0]);
    for (int n = 1; n < 4; n++)
        if (argument[n])
            kwg_print(&text, ", %s", argument[n]);
    kwg_print(&text, ")");
    return text.chars;
}

const char *kwg_load_row(kwg_writer *w, kw_type type, const char *at)
{
    return call(w, "load", type, (const char *[4]){at});
}

/* The lanes that an access has, and the condition in one of two forms, or neither. */
typedef struct access_form {
    const char *value;
    const char *mask;      /* a vector */
    const char *condition; /* the same in every lane */
} access_form;

static const char *private_offsets(kwg_writer *w, const kwg_instruction *in)
{
    return kwg_format(w->arena, "%s * %dL + %s", offset(w, in, ALL_LANES), w->lanes,
                      kwg_lane_numbers(w, KW_I64, 1));
}

/* A vector access to an array in global memory: `verb` is "load" or "store". */
static const char *global_access(kwg_writer *w, kwg_value value, const char *verb,
                                 const access_form *form)
{
    const kwg_instruction *in = kwg_at(w, value);
    const char *argument[4] = {NULL, NULL, form->value, form->mask}, *manner = "";
    if (kwg_is_contiguous(w->unit, w->body, in)) {
        argument[0] = address(w, value);
        if (w->lanes > 1 && kwg_is_streamed(w->unit, w->routine->leaf, in))
            manner = "_streaming";
        else if (!form->mask && !w->target->clang && kwg_is_aligned(w->unit, w->routine->leaf, in))
            manner = "_aligned";
    } else if (offset_variation(w, in) == KWG_LINEAR && !form->mask) {
        manner = "_strided";
        argument[0] = address(w, value);
        argument[1] = lane_distance(w, in);
    } else {
        manner = "_scattered";
        argument[0] = kwg_row(w, value);
        argument[1] = offset(w, in, ALL_LANES);
    }
    return call(w, kwg_format(w->arena, "%s%s%s", verb, manner, form->mask ? "_masked" : ""),
                in->type, argument);
}

/* A GPU loads an unaligned vector cell by cell, so most lanes of a shift come from the aligned
 * vector nearest to it, which other shifts share. Rows are padded to whole vectors. */
static const char *shifted_load(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const int64_t shift = kwg_at(w, in->operand[0])->affine.offset;
    const int past = (int)((shift % w->lanes + w->lanes) % w->lanes);
    const int start =
        2 * past > w->lanes || (2 * past == w->lanes && shift < 0) ? w->lanes - past : -past;
    const char *vector =
        call(w, "load_aligned", in->type,
             (const char *[4]){
                 join(w, address(w, value), kwg_literal(w, KW_I64, (uint64_t)(int64_t)start))});
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "(%s)(", kwg_vector_type(in->type, w->lanes));
    for (int lane = 0; lane < w->lanes; lane++) {
        const bool inside = lane >= start && lane - start < w->lanes;
        kwg_print(&text, "%s%s%s", lane ? ", " : "", inside ? vector : cell(w, value, lane),
                  inside ? kwg_lane(lane - start, w->lanes) : "");
    }
    kwg_print(&text, ")");
    return text.chars;
}

/* The even lanes read neighbouring cells from that of lane 0 on, and the odd ones from that of lane
 * 1. Both come from the numerator, so that no vector of subscripts is computed. */
static const char *doubling_load(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const kwg_quotient half = kwg_quotient_of(w->body, in->operand[0]);
    const char *row = kwg_row(w, value), *argument[4] = {NULL};
    for (int axis = 3; axis > 0; axis--)
        if (is_in_offset(w, in, axis))
            row = join(w, row, times_stride(w, in, axis, kwg_first_lane(w, in->operand[axis])));
    if (half.offset)
        row = join(w, row, kwg_literal(w, KW_I64, (uint64_t)half.offset));
    for (int lane = 0; lane < 2; lane++)
        argument[lane] = kwg_format(w->arena, "%s + (%s >> 1)", row,
                                    kwg_one_lane(w, half.numerator_value, lane));
    return call(w, "load_zipped", in->type, argument);
}

static const char *vector_load(kwg_writer *w, kwg_value value, const access_form *form)
{
    const kwg_instruction *in = kwg_at(w, value);
    const kwg_kind kind = object_of(w, in)->kind;
    const kwg_shuffle shuffle = kwg_shuffle_of(w->unit, w->body, in);
    if (shuffle == KWG_EACH_TWICE)
        return doubling_load(w, value);
    if (shuffle == KWG_EVERY_OTHER)
        return call(w, "load_every_other", in->type, (const char *[4]){address(w, value)});
    if (kind == KWG_ARRAY)
        return !form->mask && !in->bits && kwg_is_near_aligned(w->unit, w->routine->leaf, in)
                   ? shifted_load(w, value)
                   : global_access(w, value, "load", form);
    if (offset_variation(w, in) == KWG_UNIFORM)
        return cell(w, value, 0);
    /* Tables and private arrays are never empty, so lanes outside can read the first cell. */
    const char *cells = kwg_row(w, value),
               *offsets = kind == KWG_TABLE ? offset(w, in, ALL_LANES) : private_offsets(w, in);
    const char *indices = kwg_vector_type(KW_I64, w->lanes);
    if (form->mask)
        offsets =
            kwg_blend(w, in->predicate, KW_I64, offsets, kwg_format(w->arena, "(%s)(0)", indices));
    kwg_line(w->out, "const %s t%d_at = %s;", indices, w->numbers[value], offsets);
    const char *picked =
        call(w, "pick", in->type,
             (const char *[4]){kwg_format(w->arena, kind == KWG_TABLE ? "%s" : "%s.cells", cells),
                               kwg_format(w->arena, "t%d_at", w->numbers[value])});
    return form->mask
               ? kwg_blend(w, in->predicate, in->type, picked,
                           kwg_format(w->arena, "(%s)(0)", kwg_vector_type(in->type, w->lanes)))
               : picked;
}

static access_form form_of(kwg_writer *w, const kwg_instruction *in)
{
    access_form form = {NULL, NULL, NULL};
    if (in->predicate)
        *(kwg_lanes_of(w, in->predicate) > 1 ? &form.mask : &form.condition) =
            kwg_first_lane(w, in->predicate);
    if (in->operand[KWG_STORED])
        form.value = kwg_all_lanes(w, in->operand[KWG_STORED]);
    return form;
}

/* The cells of overlapped tiles each have a condition. Ahead of it, their addresses share terms. */
static const char *single_cell(kwg_writer *w, kwg_value access)
{
    const kwg_instruction *in = kwg_at(w, access);
    if (!in->predicate || !w->routine->leaf->stage->wave || object_of(w, in)->kind != KWG_ARRAY)
        return cell(w, access, 0);
    kwg_line(w->out, "__global %s *const t%d_at = &%s;", kwg_opencl_type(in->type),
             w->numbers[access], cell(w, access, 0));
    return kwg_format(w->arena, "*t%d_at", w->numbers[access]);
}

const char *kwg_load(kwg_writer *w, kwg_value load)
{
    const kwg_instruction *in = kwg_at(w, load);
    const int lanes = kwg_lanes_of(w, load);
    const access_form form = form_of(w, in);
    const char *text = lanes > 1 ? vector_load(w, load, &form) : single_cell(w, load);
    return form.condition ? kwg_format(w->arena, "%s ? %s : (%s)(0)", form.condition, text,
                                       kwg_vector_type(in->type, lanes))
                          : text;
}

static void emit_lane_stores(kwg_writer *w, kwg_value store, const access_form *form)
{
    const kwg_instruction *in = kwg_at(w, store);
    for (int lane = 0; lane < w->lanes; lane++) {
        const char *guard =
            form->mask ? kwg_format(w->arena, "if (%s) ", kwg_one_lane(w, in->predicate, lane))
                       : "";
        const char *index = offset(w, in, lane),
                   *value = kwg_one_lane(w, in->operand[KWG_STORED], lane);
        kwg_line(w->out, "%s%s.cells[%s * %d + %d] = %s;", guard, kwg_row(w, store), index,
                 w->lanes, lane, value);
    }
}

static void emit_plain_store(kwg_writer *w, kwg_value store, const access_form *form)
{
    const kwg_instruction *in = kwg_at(w, store);
    if (w->lanes > 1 && object_of(w, in)->kind == KWG_ARRAY) {
        kwg_line(w->out, "%s;", global_access(w, store, "store", form));
    } else if (offset_variation(w, in) != KWG_UNIFORM) {
        emit_lane_stores(w, store, form);
    } else if (form->mask) {
        const char *target = cell(w, store, 0), *any = kwg_any_lane(w, in->predicate);
        kwg_line(w->out, "if (%s) %s = %s;", any, target,
                 kwg_blend(w, in->predicate, in->type, form->value, target));
    } else {
        kwg_line(w->out, "%s = %s;", cell(w, store, 0), form->value);
    }
}

/* The compiler takes pointers to different types to be apart, which overlapping wraps are not. */
static void emit_type_fence(kwg_writer *w, const kwg_object *stored)
{
    if (stored->kind != KWG_ARRAY || !w->unit->memories.at[stored->memory].shared)
        return;
    for (int n = 0; n < w->unit->objects.count; n++) {
        const kwg_object *other = &w->unit->objects.at[n];
        if (other->kind == KWG_ARRAY && other->memory == stored->memory &&
            other->type != stored->type) {
            kwg_line(w->out, "%s;",
                     w->target->clang ? "__c11_atomic_signal_fence(__ATOMIC_SEQ_CST)"
                                      : "mem_fence(CLK_GLOBAL_MEM_FENCE)");
            return;
        }
    }
}

void kwg_emit_store(kwg_writer *w, kwg_value store)
{
    const kwg_instruction *in = kwg_at(w, store);
    const access_form form = form_of(w, in);
    const char *single = w->lanes == 1 ? single_cell(w, store) : NULL;
    emit_type_fence(w, object_of(w, in));
    if (form.condition)
        kwg_open(w->out, "if (%s)", form.condition);
    if (single)
        kwg_line(w->out, "%s = %s;", single, form.value);
    else
        emit_plain_store(w, store, &form);
    if (form.condition)
        kwg_close(w->out);
    emit_type_fence(w, object_of(w, in));
}

static const char *atomic_update(kwg_writer *w, kwg_value atomic, int lane)
{
    static const char *const names[] = {"add", "sub", "xchg", "min", "max"};
    static const kwg_op operators[] = {KWG_ADD, KWG_SUB, KWG_NOTHING, KWG_MIN, KWG_MAX};
    const kwg_instruction *in = kwg_at(w, atomic);
    const bool wide = kwg_type_size(in->type) == 8;
    const char *former =
        kwg_format(w->arena, "t%d%s", w->numbers[atomic], kwg_lane(lane, w->lanes));
    const char *target = cell(w, atomic, lane),
               *value = kwg_one_lane(w, in->operand[KWG_STORED], lane);
    w->printed->wide_atomics |= wide;
    if (!kwg_is_float(in->type) && !(wide && in->aux >= KW_ATOMIC_MIN))
        return kwg_format(w->arena, "%s = %s_%s(&%s, %s);", former, wide ? "atom" : "atomic",
                          names[in->aux], target, value);
    const char *update = kwg_library_use(&w->library, "update", in->type, 1);
    return kwg_format(w->arena, "%s(%s, &%s, %s, %s)", update,
                      object_of(w, in)->kind == KWG_ARRAY ? "__global" : "__local", target, former,
                      kwg_apply(w, operators[in->aux], in->type, 1, former, value));
}

void kwg_emit_atomic(kwg_writer *w, kwg_value atomic)
{
    const kwg_instruction *in = kwg_at(w, atomic);
    kwg_line(w->out, "%s t%d = 0;", kwg_vector_type(in->type, w->lanes), w->numbers[atomic]);
    for (int lane = 0; lane < w->lanes; lane++) {
        const char *guard =
            in->predicate ? kwg_format(w->arena, "if (%s) ", kwg_one_lane(w, in->predicate, lane))
                          : "";
        kwg_line(w->out, "%s%s", guard, atomic_update(w, atomic, lane));
    }
}
