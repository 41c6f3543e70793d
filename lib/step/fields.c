/* The cells of fields. A forward pass finds where a field's inputs suffice, and a backward pass
 * where it is read: the box around those reads is its kernel's domain. */
#include "base/shape.h"
#include "data/layout.h"
#include "step/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define UNBOUNDED (4 * KWG_MAX_EXTENT)

static const kwg_box one_point = {{0, 0, 0}, {1, 1, 1}, {1, 1, 1}};

/* The only coordinate that an exact subscript moves with, or -1. */
static int moves_along(const kwg_affine *index)
{
    int along = -1;
    for (int axis = 0; axis < 3; axis++)
        if (index->coefficient[axis])
            along = along == -1 ? axis : -2;
    return index->unknown == KWG_EXACT && along >= 0 ? along : -1;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b && (a < 0) != (b < 0));
}

static kwi_cells cells_of(const kwi_survey *survey, const kwi_access *access)
{
    if (access->field >= 0)
        return survey->findings[access->field].possible;
    const kw_shape shape = kwi_survey_shape(survey, access->array);
    kwi_cells cells;
    for (int axis = 0; axis < 3; axis++) {
        cells.begin[axis] = kwg_shape_begin(&shape, axis);
        cells.end[axis] = kwg_shape_end(&shape, axis);
    }
    return cells;
}

/* Narrows the points along one axis to those where a subscript stays from `low` to `high`. */
static void narrow(kwi_cells *points, int along, const kwg_affine *index, int64_t low, int64_t high)
{
    const int64_t factor = index->coefficient[along];
    const int64_t first = (factor > 0 ? low : high) - index->offset;
    const int64_t last = (factor > 0 ? high : low) - index->offset;
    points->begin[along] = kwg_max(points->begin[along], -floor_divide(-first, factor));
    points->end[along] = kwg_min(points->end[along], floor_divide(last, factor) + 1);
}

/* As in a kernel, an array without subscripts must suit the points. A field may differ from them by
 * a cell, since faces and cells are one apart. */
void kwi_check_bare_reads(kwi_survey *survey, int statement, const kw_shape *points, unsigned axes)
{
    static const char *const subscripts[] = {"", "[i]", "[i,j]", "[i,j,k]"};
    const kwi_statement *reader = &survey->state->statements.at[statement];
    const kwg_graph *graph = &reader->kernel->graph;
    for (kwg_id id = 1; id < graph->nodes.count; id++) {
        const kwg_node *node = &graph->nodes.at[id];
        const kwi_symbol *read =
            node->op == KWG_LOAD ? reader->kernel->symbols.at[node->bits] : NULL;
        if (!read || read->kind != KWG_ARRAY || read == (const kwi_symbol *)reader->field)
            continue;
        const int64_t *defined = kwg_map_find(&survey->fields, (uintptr_t)read);
        const kwi_finding *field = defined ? &survey->findings[*defined] : NULL;
        const kw_shape whole = kwi_survey_shape(survey, (const kw_array *)read);
        const kw_shape *shape = field ? &field->shape : &whole;
        bool bare = field || reader->field, differs = false;
        for (int axis = 0; axis < shape->rank; axis++) {
            const kwg_node *index = &graph->nodes.at[node->operand[axis]];
            bare &= index->op == KWG_COORDINATE && index->bits == KWG_IMPLIED;
            differs |= (axes & (field ? field->measured : ~0U)) >> axis & 1 &&
                       llabs(shape->extent[axis] - points->extent[axis]) > 1;
        }
        if (bare && (differs || (!field && shape->rank != points->rank)))
            kwi_survey_refuse(survey, KW_ERROR_SHAPE, statement,
                              "the shapes do not match: %s is %s, but the other arrays give %s; if "
                              "the difference is meant, write the subscripts %s",
                              kwi_symbol_phrase(read).text, kwg_describe_shape(shape).text,
                              kwg_describe_shape(points).text, subscripts[shape->rank]);
    }
}

/* Narrows the field to what one read allows, and notes the extents that it suggests. */
static void measure_read(const kwi_survey *survey, kwi_finding *field, const kwi_access *access,
                         kwg_interval extents[3])
{
    const kwi_finding *input = access->field >= 0 ? &survey->findings[access->field] : NULL;
    const kw_shape whole = kwi_survey_shape(survey, access->array);
    const kw_shape *shape = input ? &input->shape : &whole;
    const unsigned measured = input ? input->measured : ~0U, sized = input ? input->sized : ~0U;
    const kwi_cells cells = cells_of(survey, access);
    for (int axis = 0; axis < 3; axis++) {
        const kwg_affine *index = &access->index[axis];
        const int along = moves_along(index);
        if (along < 0)
            continue;
        if (!access->conditional || !index->offset)
            narrow(&field->possible, along, index, cells.begin[axis], cells.end[axis] - 1);
        if (!(measured >> axis & 1))
            continue;
        const int64_t extent = kwg_divide_up(shape->extent[axis], llabs(index->coefficient[along]));
        extents[along].low = kwg_min(extents[along].low, extent);
        extents[along].high = sized >> axis & 1 ? kwg_max(extents[along].high, extent) : UNBOUNDED;
    }
}

void kwi_field_measure(kwi_survey *survey, int statement)
{
    kwi_finding *field = &survey->findings[statement];
    kwg_interval extents[3] = {{UNBOUNDED, 0}, {UNBOUNDED, 0}, {UNBOUNDED, 0}};
    field->shape = kw_halo(survey->state->statements.at[statement].field->symbol.shape, 0);
    field->rank = field->shape.rank;
    field->possible =
        (kwi_cells){{-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}, {UNBOUNDED, UNBOUNDED, UNBOUNDED}};
    for (int n = 0; n < field->accesses.count; n++)
        measure_read(survey, field, &field->accesses.at[n], extents);
    /* Of staggered arrays, it has the smaller's extent: a divergence lies in the cells. */
    for (int axis = 0; axis < 3 && axis < field->rank; axis++) {
        const bool measured = extents[axis].low != UNBOUNDED;
        field->shape.extent[axis] = measured ? extents[axis].low : 0;
        field->measured |= measured ? 1U << axis : 0;
        field->sized |= measured && extents[axis].high <= extents[axis].low + 1 ? 1U << axis : 0;
    }
    const kw_shape points = kw_components(field->shape, 1);
    kwi_check_bare_reads(survey, statement, &points, field->measured);
}

static void cover(kwi_finding *field, int axis, int64_t begin, int64_t end)
{
    kwg_box *box = &field->box;
    if (begin >= end)
        return;
    if (box->count[axis]) {
        end = kwg_max(end, box->begin[axis] + box->count[axis]);
        begin = kwg_min(begin, box->begin[axis]);
    }
    box->begin[axis] = begin;
    box->count[axis] = end - begin;
}

/* A conditional read asks only for what there can be. Past that it is a fault as the step runs. */
static void demand(kwi_survey *survey, int reader, const kwi_access *access)
{
    const kwi_finding *from = &survey->findings[reader];
    const kwg_box *points = access->once ? &one_point : &from->box;
    const bool is_field = survey->state->statements.at[reader].field;
    kwi_finding *field = &survey->findings[access->field];
    field->last_reader = (int)kwg_max(field->last_reader, is_field ? from->last_reader : reader);
    field->shifted |= from->shifted || !kwi_access_is_at_point(access);
    for (int axis = 0; axis < field->rank && kwg_box_points(points); axis++) {
        if (access->index[axis].unknown != KWG_EXACT) {
            field->gathered |= 1U << axis;
            continue;
        }
        kwg_interval read = kwg_affine_range(&access->index[axis], points);
        if (access->conditional)
            read = (kwg_interval){kwg_max(read.low, field->possible.begin[axis]),
                                  kwg_min(read.high, field->possible.end[axis] - 1)};
        cover(field, axis, read.low, read.high + 1);
    }
}

/* Gives a field whose readers are all known its points and its shape. Along a gathered axis those
 * are the same, so that a subscript is either computed or reported. */
static void bound(kwi_survey *survey, int statement)
{
    kwi_finding *field = &survey->findings[statement];
    kwg_box *box = &field->box;
    for (int axis = 0; axis < 3; axis++) {
        box->step[axis] = 1;
        if (axis >= field->rank) {
            box->count[axis] = 1;
            continue;
        }
        const bool gathered = field->gathered >> axis & 1;
        if (gathered && !(field->measured >> axis & 1))
            kwi_survey_refuse(survey, KW_ERROR_SHAPE, statement,
                              "it is read at subscripts that are known only as the step runs, and "
                              "no array says how far it reaches along %c; assign it to an array",
                              "ijk"[axis]);
        const int64_t end = kwi_box_end(box, axis);
        const int64_t extent =
            field->measured >> axis & 1 ? field->shape.extent[axis] : kwg_max(0, end);
        int64_t halo = box->count[axis] ? kwg_max(0, kwg_max(-box->begin[axis], end - extent)) : 0;
        if (gathered && field->possible.begin[axis] > -KWG_MAX_EXTENT)
            halo = kwg_max(
                halo, kwg_min(-field->possible.begin[axis], field->possible.end[axis] - extent));
        if (halo > INT32_MAX || extent > KWG_MAX_EXTENT)
            kwi_survey_refuse(survey, KW_ERROR_BOUNDS, statement,
                              "it is read far outside any array along %c", "ijk"[axis]);
        if (gathered)
            cover(field, axis, -halo, extent + halo);
        field->shape.extent[axis] = extent;
        field->shape.halo[axis] = (int32_t)halo;
    }
    kwi_survey_check(
        survey,
        !kwi_shape_check(&field->shape, survey->state->statements.at[statement].field->label.text));
}

/* The halo that an access needs along an axis, whatever happens as the step runs. */
static int64_t halo_needed(const kwi_survey *survey, const kwi_finding *finding,
                           const kwi_access *access, int axis)
{
    const kwg_box *points = access->once ? &one_point : &finding->box;
    if (access->conditional || access->index[axis].unknown != KWG_EXACT || !kwg_box_points(points))
        return 0;
    const kwg_interval read = kwg_affine_range(&access->index[axis], points);
    return kwg_max(-read.low, read.high + 1 - kwi_survey_shape(survey, access->array).extent[axis]);
}

/* The width that is named serves every statement, so that one change is enough. */
static _Noreturn void refuse_halo(kwi_survey *survey, int statement, const kwi_access *access,
                                  int short_axis)
{
    const kw_array *array = access->array;
    const kw_shape whole = kwi_survey_shape(survey, array), *shape = &whole;
    int64_t width[3] = {shape->halo[0], shape->halo[1], shape->halo[2]};
    for (int n = 0; n < survey->state->statements.count; n++) {
        const kwi_finding *finding = &survey->findings[n];
        for (int m = 0; m < finding->accesses.count; m++)
            for (int axis = 0; axis < shape->rank && finding->accesses.at[m].array == array; axis++)
                width[axis] = kwg_max(width[axis],
                                      halo_needed(survey, finding, &finding->accesses.at[m], axis));
    }
    char widths[160];
    int length = 0;
    bool alike = true;
    for (int axis = 0; axis < shape->rank; axis++) {
        alike &= width[axis] == width[0];
        if (width[axis] > shape->halo[axis])
            length +=
                snprintf(widths + length, sizeof widths - (size_t)length, "%s%" PRId64 " along %c",
                         length ? " and " : "", width[axis], "ijk"[axis]);
    }
    if (alike)
        snprintf(widths, sizeof widths, "%" PRId64, width[0]);
    const kwg_interval read =
        kwg_affine_range(&access->index[short_axis], &survey->findings[statement].box);
    kwi_survey_refuse(survey, KW_ERROR_BOUNDS, statement,
                      "for the points at which later statements read it, it needs %s (%s) at "
                      "%" PRId64 " to %" PRId64 " along %c; widen the halo of %s to %s",
                      array->label.text, kwg_describe_shape(shape).text, read.low, read.high,
                      "ijk"[short_axis], array -> label.text, widths);
}

static void check_inputs(kwi_survey *survey, int statement)
{
    const kwi_finding *field = &survey->findings[statement];
    for (int n = 0; n < field->accesses.count; n++) {
        const kwi_access *access = &field->accesses.at[n];
        const kw_shape *shape = &access->array->symbol.shape;
        for (int axis = 0; axis < shape->rank && access->field < 0; axis++)
            if (halo_needed(survey, field, access, axis) > shape->halo[axis])
                refuse_halo(survey, statement, access, axis);
    }
}

void kwi_fields_bound(kwi_survey *survey)
{
    const kwi_step_state *state = survey->state;
    for (int n = state->statements.count; n--;) {
        const kwi_finding *finding = &survey->findings[n];
        if (state->statements.at[n].field && !finding->last_reader)
            continue;
        if (state->statements.at[n].field)
            bound(survey, n);
        for (int m = 0; m < finding->accesses.count; m++)
            if (finding->accesses.at[m].field >= 0)
                demand(survey, n, &finding->accesses.at[m]);
    }
    for (int n = 0; n < state->statements.count; n++) {
        kw_array *field = state->statements.at[n].field;
        if (!field)
            continue;
        check_inputs(survey, n);
        field->symbol.shape = survey->findings[n].shape;
        field->bytes = kwi_layout_padded(&field->layout, survey->compiled.unit.target,
                                         field->symbol.type, &field->symbol.shape);
    }
}
