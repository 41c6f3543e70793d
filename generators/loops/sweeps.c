/* The loops of a stage that has swept axes. Each of those is a serial loop that is never cut, and
 * the points that differ only along them are a line. Lines are independent, so work-items share
 * them out, and the lanes of a vector are neighbouring lines. */
#include "loops/nest.h"

static const kwg_domain *domain_of(const kwg_stage *stage)
{
    return &stage->lead->domain;
}

void kwg_open_axis(kwg_builder *b, int axis, kwg_index from, kwg_index to)
{
    static const char *const names[] = {"n", "row", "plane"};
    const bool down = domain_of(b->stage)->sweep[axis] < 0;
    b->point[axis] = kwg_for(b, down ? kwg_axis_name(b, "done", axis) : names[axis], from, to, 1);
    if (down)
        b->point[axis] = kwg_let(b, names[axis], MINUS(MINUS(PLUS(from, to), 1), b->point[axis]));
}

/* The body's only write to the memory that a load reads, or 0. */
static kwg_value only_store(const kwg_builder *b, const kwg_instruction *load)
{
    const kwg_body *body = b->stage->body;
    const kwg_object *objects = b->unit->objects.at;
    kwg_value found = 0;
    for (kwg_value value = 1; value < body->code.count; value++) {
        const kwg_instruction *in = &body->code.at[value];
        if (!in->live || !kwg_is_access(in) || in->op == KWG_LOAD ||
            objects[in->object].kind != KWG_ARRAY ||
            objects[in->object].memory != objects[load->object].memory)
            continue;
        if (found)
            return 0;
        found = value;
    }
    return found;
}

static bool is_carried(const kwg_builder *b, const kwg_instruction *load,
                       const kwg_instruction *store, int along)
{
    const kwg_instruction *code = b->stage->body->code.at;
    const kwg_domain *domain = domain_of(b->stage);
    if (store->op != KWG_STORE || store < load || store->object != load->object ||
        store->predicate || store->region)
        return false;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_affine *read = &code[load->operand[axis]].affine;
        kwg_affine written = code[store->operand[axis]].affine;
        written.offset -= written.coefficient[along] * domain->step[along] * domain->sweep[along];
        if (read->sized || written.sized || !kwg_affine_equal(read, &written))
            return false;
    }
    return true;
}

/* The innermost loop. What one point stores and the next loads stays in registers too. */
static void run_line(kwg_builder *b, int axis, kwg_index from, kwg_index to, int lanes)
{
    const kwg_body *body = b->stage->body;
    kwg_carries carries = {0};
    kwg_if(b, NULL);
    for (kwg_value value = 1; value < body->code.count; value++) {
        const kwg_instruction *in = &body->code.at[value];
        if (!in->live || in->op != KWG_LOAD || in->predicate || in->region ||
            in->level != KWG_AT_POINT || b->unit->objects.at[in->object].kind != KWG_ARRAY ||
            (lanes > 1 && in->variation != KWG_VARYING))
            continue;
        const kwg_value store = only_store(b, in);
        if (!is_carried(b, in, &body->code.at[store], axis))
            continue;
        const kwg_array kept = {kwg_format(b->arena, "carried%d", carries.count),
                                KWG_PRIVATE,
                                in->type,
                                lanes,
                                lanes,
                                0};
        const kwg_carry carry = {value, store, kwg_allocate(b, kept, NULL)};
        *KWG_PUSH(b->arena, carries) = carry;
    }
    kwg_open_axis(b, axis, from, to);
    kwg_nest *loop = kwg_innermost(b);
    loop->copies = KWG_ROLLED;
    if (axis)
        kwg_run_body(b, KWG_AT_ROW, 1, NULL);
    kwg_run_body(b, KWG_AT_POINT, lanes, NULL);
    kwg_nest *point = loop->inner.at[loop->inner.count - 1];
    point->carries = carries;
    point->starts_line = EQUALS(kwg_leaf_term(b, KWG_TERM_VARIABLE, loop->target, NULL), from);
    kwg_nest_end(b);
    kwg_nest_end(b);
}

static void run_axes(kwg_builder *b, const kwg_index *from, const kwg_index *to, int axis,
                     int lanes);

/* Whole vectors of lines, and then single ones. */
static void run_lines(kwg_builder *b, const kwg_index *from, const kwg_index *to, int axis)
{
    const int lanes = b->vectors->lanes;
    const kwg_index last =
        kwg_let(b, "last", MINUS(to[axis], BOTH(MINUS(to[axis], from[axis]), lanes - 1)));
    b->point[axis] = kwg_for(b, "lines", from[axis], last, lanes);
    run_axes(b, from, to, axis - 1, lanes);
    kwg_nest_end(b);
    kwg_open_axis(b, axis, last, to[axis]);
    run_axes(b, from, to, axis - 1, 1);
    kwg_nest_end(b);
}

static void run_axes(kwg_builder *b, const kwg_index *from, const kwg_index *to, int axis,
                     int lanes)
{
    if (axis <= 0) {
        run_line(b, 0, from[0], to[0], lanes);
    } else if (axis == kwg_lane_axis(domain_of(b->stage)) && b->vectors->lanes > 1) {
        run_lines(b, from, to, axis);
    } else {
        kwg_open_axis(b, axis, from[axis], to[axis]);
        kwg_innermost(b)->copies = KWG_ROLLED;
        run_axes(b, from, to, axis - 1, lanes);
        kwg_nest_end(b);
    }
}

void kwg_sweep_along_rows(kwg_builder *b, const kwg_index from[3], const kwg_index to[3])
{
    run_axes(b, from, to, kwg_loop_rank(b->stage) - 1, 1);
}

kwg_index kwg_cell_ahead_of_sweep(kwg_builder *b, kwg_value access, kwg_index cell)
{
    const kwg_instruction *code = b->stage->body->code.at;
    const kwg_domain *domain = domain_of(b->stage);
    const int axis = domain->sweep[1] ? 1 : 2;
    if (!kwg_affine_is_shift(&code[code[access].operand[axis]].affine, axis))
        return NULL;
    const int64_t rows =
        b->stage->chained ? b->unit->tuning->chain_prefetch : b->unit->tuning->sweep_prefetch;
    return PLUS(cell, TIMES(kwg_parameter_for(b, KWG_STRIDE, code[access].object, axis),
                            rows * domain->step[axis] * domain->sweep[axis]));
}

void kwg_sweep_on_grid(kwg_builder *b, kwg_index item)
{
    const kwg_domain *domain = domain_of(b->stage);
    const int rank = kwg_loop_rank(b->stage);
    const kwg_index group = MINUS(kwg_leaf_term(b, KWG_TERM_GROUP_ID, 0, NULL),
                                  kwg_stage_parameter(b, KWG_FIRST_GROUP, 0));
    kwg_if(b, BOTH(UP_TO(kwg_number(b, 0), group),
                   BELOW(group, kwg_stage_parameter(b, KWG_BLOCKS, 0))));
    kwg_index line =
        kwg_let(b, "line", PLUS(TIMES(group, kwg_stage_parameter(b, KWG_BLOCK_OF, 0)), item));
    for (int axis = 0; axis < rank; axis++) {
        if (domain->sweep[axis])
            continue;
        const kwg_index count = kwg_stage_parameter(b, KWG_COUNT_OF, axis);
        b->point[axis] = kwg_let(b, kwg_axis_name(b, "at", axis), MODULO(line, count));
        line = OVER(line, count);
    }
    kwg_if(b, EQUALS(line, 0));
    kwg_run_body(b, KWG_AT_START, 1, NULL);
    const int innermost = domain->sweep[0] ? 0 : domain->sweep[1] ? 1 : 2;
    int open = 2;
    for (int axis = 2; axis > innermost; axis--) {
        if (!domain->sweep[axis])
            continue;
        kwg_open_axis(b, axis, kwg_number(b, 0), kwg_stage_parameter(b, KWG_COUNT_OF, axis));
        open++;
    }
    run_line(b, innermost, kwg_number(b, 0), kwg_stage_parameter(b, KWG_COUNT_OF, innermost), 1);
    while (open--)
        kwg_nest_end(b);
}

kwg_blocks kwg_cut_lines_for_grid(const kwg_stage *stage, const int64_t count[3], int64_t items)
{
    int64_t lines = 1;
    for (int axis = 0; axis < 3; axis++)
        lines *= domain_of(stage)->sweep[axis] ? count[axis] > 0 : count[axis];
    const int64_t groups = kwg_divide_up(lines, items);
    return (kwg_blocks){{items, 1, 1}, {groups, 1}, groups, groups, 0, 0};
}

/* The slowest axis that has enough lines is cut, or else the longest. Memory is fastest in long
 * rows, so those are cut for the cores alone, or to keep the cells behind the sweep in the cache.
 */
void kwg_size_blocks_of_lines(const kwg_unit *unit, const kwg_tree *leaf, const int64_t count[3],
                              int64_t items, int64_t size[3])
{
    const kwg_domain *domain = domain_of(leaf->stage);
    int64_t grain[3], grains[3];
    int cut = 0;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = count[axis];
        grain[axis] = axis != kwg_lane_axis(domain) ? 1
                      : axis                        ? leaf->vectors.lanes
                                                    : unit->tuning->segment_points;
        grains[axis] = domain->sweep[axis] ? 0 : kwg_divide_up(count[axis], grain[axis]);
        if (grains[axis] >= kwg_min(items, grains[cut]))
            cut = axis;
    }
    if (!grains[cut])
        return;
    if (!cut)
        items = kwg_min(items, kwg_max(1, unit->target->property[KW_PROPERTY_CORES]));
    size[cut] = grain[cut] * kwg_divide_up(grains[cut], items);
    if (leaf->stage->chained)
        size[cut] = kwg_min(
            size[cut], cut ? grain[cut]
                           : kwg_max(grain[0], unit->tuning->chain_vectors * leaf->vectors.lanes));
    int64_t room = unit->tuning->sweep_front;
    for (int axis = 0; axis < 2 && !domain->sweep[axis]; axis++) {
        size[axis] = kwg_min(size[axis], room);
        room = kwg_max(1, room / kwg_max(1, size[axis]));
    }
}
