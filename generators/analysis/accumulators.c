/* Folding one axis: a kernel sets a temporary that lacks the axis to the identity, and a sweep
 * along the axis adds each term to the cell of its line.
 *
 * A long axis is first split into blocks, which makes more lines. Along j each block is folded by
 * itself; along i the blocks are added to each other, so that a vector's cells are neighbours. Only
 * the extents decide that. */
#include "analysis/folds.h"

#include <math.h>

/* The order of the terms. Changing any of these changes results. */
enum {
    FEW_POINTS = 1 << 14, /* are never split */
    MOST_LINES = 1 << 16,
    LINE_POINTS = 256, /* that a split aims at */
    FEWEST_BLOCKS = 4,
    NARROWEST_SPLIT = 32,
    ENOUGH_SCANS = 16,
    SCAN_POINTS = 2064 /* no multiple of a page, or the lanes would share a set of the cache */
};

static kwg_id add(const kwg_folder *f, kwg_node node)
{
    return kwg_graph_add(&f->unit->graph, node);
}

kwg_id kwg_fold_node(const kwg_folder *f, kwg_op op, kw_type type, kwg_id a, kwg_id b)
{
    return add(f, (kwg_node){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b}});
}

kwg_id kwg_fold_choice(const kwg_folder *f, kwg_id condition, kwg_id then, kwg_id otherwise)
{
    return add(f, (kwg_node){.op = KWG_SELECT,
                             .type = f->unit->graph.nodes.at[then].type,
                             .operand = {condition, then, otherwise}});
}

kwg_id kwg_fold_number(const kwg_folder *f, int64_t value)
{
    return kwg_graph_constant(&f->unit->graph, KW_I64, (uint64_t)value);
}

kwg_id kwg_fold_coordinate(const kwg_folder *f, int axis)
{
    return add(f, (kwg_node){.op = KWG_COORDINATE, .type = KW_I64, .aux = (uint8_t)axis});
}

static kwg_id moved(const kwg_folder *f, kwg_id root, const kwg_id subscript[3])
{
    return root ? kwg_substitute(&f->unit->graph, f->scratch, root, subscript) : 0;
}

kwg_statement kwg_moved_statement(const kwg_folder *f, kwg_statement statement,
                                  const kwg_id subscript[3])
{
    statement.target = moved(f, statement.target, subscript);
    statement.value = moved(f, statement.value, subscript);
    return statement;
}

void kwg_add_fold_kernel(kwg_folder *f, kwg_grid grid, int swept, kwg_statements statements)
{
    kwg_kernel kernel = f->original;
    kernel.id = (int64_t)kwg_mix((uint64_t)kernel.id, (uint64_t)f->made.count + 1);
    kernel.statements = kwg_copy(f->unit->graph.arena, statements.at,
                                 (size_t)statements.count * sizeof *statements.at);
    kernel.statement_count = statements.count;
    kernel.domain = (kwg_domain){.kind = KWG_SHAPED, .rank = grid.rank, .step = {1, 1, 1}};
    kernel.rank = grid.rank;
    for (int axis = 0; axis < 3; axis++) {
        kernel.domain.begin[axis] = kernel.box.begin[axis] = grid.first[axis];
        kernel.domain.end[axis] = grid.first[axis] + grid.count[axis];
        kernel.domain.sweep[axis] = (int8_t)(axis == swept);
        kernel.box.count[axis] = grid.count[axis];
        kernel.box.step[axis] = 1;
    }
    *KWG_PUSH(f->scratch, f->made) = kernel;
}

int kwg_add_fold_array(kwg_folder *f, kwg_grid grid, kw_type type, bool has_totals)
{
    kwg_unit *unit = f->unit;
    kwg_object array = {.kind = KWG_ARRAY,
                        .type = type,
                        .name = "accumulators",
                        .shape = {.rank = (int32_t)kwg_max(1, grid.rank), .components = 1},
                        .root = unit->objects.count,
                        .memory = unit->memories.count,
                        .step = {1, 1, 1, 1},
                        .layout.stride = {1},
                        .temporary = true,
                        .has_totals = has_totals};
    for (int axis = 0; axis < 3; axis++) {
        array.shape.extent[axis] = grid.count[axis];
        array.layout.stride[axis + 1] = array.layout.stride[axis] * grid.count[axis];
    }
    *KWG_PUSH(unit->graph.arena, unit->memories) =
        (kwg_memory){.bytes = kwg_max(1, array.layout.stride[3]) * kwg_type_size(type),
                     .addressable = unit->target->host_memory};
    *KWG_PUSH(unit->graph.arena, unit->objects) = array;
    return array.root;
}

static int64_t points_of(kwg_grid grid)
{
    return grid.count[0] * grid.count[1] * grid.count[2];
}

static kwg_grid without(kwg_grid grid, int axis)
{
    for (; axis < 3; axis++)
        grid.count[axis] = axis < 2 ? grid.count[axis + 1] : 1;
    grid.rank--;
    return grid;
}

/* The coordinates of a grid that lacks an axis, in terms of those of one that has it. */
static void skip_axis(const kwg_folder *f, int rank, int axis, kwg_id subscript[3])
{
    for (int n = 0; n < 3; n++)
        subscript[n] = n >= axis && n + 1 < rank ? kwg_fold_coordinate(f, n + 1) : 0;
}

/* Makes two axes of one, the first of them `width` long. The second ends with a partial block. */
static kwg_grid split(const kwg_folder *f, kwg_grid grid, int axis, int64_t width,
                      kwg_id subscript[3])
{
    skip_axis(f, ++grid.rank, axis, subscript);
    subscript[axis] = kwg_fold_node(
        f, KWG_ADD, KW_I64, kwg_fold_coordinate(f, axis),
        kwg_fold_node(f, KWG_MUL, KW_I64, subscript[axis], kwg_fold_number(f, width)));
    grid.count[2] = grid.count[1];
    grid.count[axis + 1] = kwg_divide_up(grid.count[axis], width);
    grid.count[axis] = width;
    return grid;
}

static kwg_folds moved_folds(const kwg_folder *f, kwg_folds folds, const kwg_id subscript[3])
{
    folds.at = kwg_copy(f->scratch, folds.at, (size_t)folds.count * sizeof *folds.at);
    for (int n = 0; n < folds.count; n++) {
        folds.at[n].value = moved(f, folds.at[n].value, subscript);
        folds.at[n].place = moved(f, folds.at[n].place, subscript);
    }
    return folds;
}

static kwg_statement assignment_of(const kwg_folder *f, kwg_id target, kwg_id value)
{
    return (kwg_statement){KWG_DO_ASSIGN, kwg_fold_node(f, KWG_LIST, 0, target, 0),
                           kwg_fold_node(f, KWG_LIST, 0, value, 0), .label = f->label};
}

/* Both values are read before either is stored. */
static kwg_statement pair_assignment(const kwg_folder *f, kwg_id target, kwg_id value,
                                     kwg_id second_target, kwg_id second_value)
{
    kwg_statement both = assignment_of(f, second_target, second_value);
    both.target = kwg_fold_node(f, KWG_LIST, 0, target, both.target);
    both.value = kwg_fold_node(f, KWG_LIST, 0, value, both.value);
    return both;
}

static kwg_id new_cell(kwg_folder *f, kwg_grid grid, kw_type type, bool has_totals)
{
    kwg_node cell = {.op = KWG_LOAD,
                     .type = (uint8_t)type,
                     .bits = (uint64_t)kwg_add_fold_array(f, grid, type, has_totals),
                     .operand = {kwg_fold_number(f, 0)}};
    for (int axis = 0; axis < grid.rank; axis++)
        cell.operand[axis] = kwg_fold_coordinate(f, axis);
    return add(f, cell);
}

static kwg_id identity_of(const kwg_folder *f, kwg_accumulator accumulator)
{
    const kwg_op op = accumulator.op;
    const double value = op == KWG_MIN ? HUGE_VAL : op == KWG_MAX ? -HUGE_VAL : op == KWG_MUL;
    return kwg_graph_constant(&f->unit->graph, accumulator.type,
                              kwg_convert_constant(kwg_real_bits(value), KW_F64, accumulator.type));
}

/* New accumulators for the folds, at the points of a grid, and the kernel that starts them. */
static kwg_folds start(kwg_folder *f, kwg_grid grid, kwg_folds folds)
{
    kwg_statements starts = {0};
    kwg_folds cells = {0};
    KWG_EACH (const kwg_fold, fold, folds) {
        const kwg_fold cell = {fold->accumulator,
                               new_cell(f, grid, fold->accumulator.type, !fold->place),
                               fold->place ? new_cell(f, grid, KW_I64, false) : 0};
        const kwg_id identity = identity_of(f, fold->accumulator);
        *KWG_PUSH(f->scratch, cells) = cell;
        *KWG_PUSH(f->scratch, starts) = cell.place
                                            ? pair_assignment(f, cell.value, identity, cell.place,
                                                              kwg_fold_number(f, KWG_NOWHERE))
                                            : assignment_of(f, cell.value, identity);
    }
    kwg_add_fold_kernel(f, grid, -1, starts);
    return cells;
}

static kwg_id combined(const kwg_folder *f, const kwg_fold *cell, kwg_id term)
{
    return kwg_fold_node(f, cell->accumulator.op, cell->accumulator.type, cell->value, term);
}

static kwg_id holds(const kwg_folder *f, kwg_op op, kwg_id a, kwg_id b)
{
    return kwg_fold_node(f, op, KW_I32, a, b);
}

/* NaN beats every number, and of equals the earlier wins. Most terms fail the first test. */
static void keep_extreme(kwg_folder *f, kwg_statements *out, const kwg_fold *best,
                         const kwg_fold *term)
{
    const kwg_id loses =
        holds(f, best->accumulator.op == KWG_MAX ? KWG_LT : KWG_GT, term->value, best->value);
    const kwg_id earlier = holds(f, KWG_LT, term->place, best->place);
    const kwg_id beats_number =
        holds(f, KWG_OR, holds(f, KWG_NE, term->value, best->value), earlier);
    const kwg_id beats_nan = holds(f, KWG_AND, holds(f, KWG_NE, term->value, term->value), earlier);
    const kwg_id wins =
        kwg_fold_choice(f, holds(f, KWG_EQ, best->value, best->value), beats_number, beats_nan);
    const kwg_statement steps[] = {
        {KWG_DO_IF, .value = holds(f, KWG_NOT, loses, 0), .label = f->label},
        pair_assignment(f, best->value, kwg_fold_choice(f, wins, term->value, best->value),
                        best->place, kwg_fold_choice(f, wins, term->place, best->place)),
        {KWG_DO_END, .label = f->label}};
    for (size_t n = 0; n < KWG_COUNT(steps); n++)
        *KWG_PUSH(f->scratch, *out) = steps[n];
}

/* The statements that add the terms, at their subscripts, to the cells. */
static kwg_statements updates(kwg_folder *f, const kwg_terms *terms, const kwg_id subscript[3],
                              kwg_folds cells)
{
    const kwg_folds folds = moved_folds(f, terms->folds, subscript);
    kwg_statements out = {0};
    for (int n = 0; n < terms->locals.count; n++)
        *KWG_PUSH(f->scratch, out) = kwg_moved_statement(f, terms->locals.at[n], subscript);
    for (int n = 0; n < folds.count; n++) {
        /* The fence keeps a product from fusing with the sum, as in a total over all axes. */
        const kwg_id term =
            kwg_fold_node(f, KWG_FENCE, folds.at[n].accumulator.type, folds.at[n].value, 0);
        if (folds.at[n].place)
            keep_extreme(f, &out, &cells.at[n], &folds.at[n]);
        else
            *KWG_PUSH(f->scratch, out) =
                assignment_of(f, cells.at[n].value, combined(f, &cells.at[n], term));
    }
    return out;
}

static kwg_folds cells_of_lines(const kwg_folder *f, kwg_folds cells, kwg_grid grid, int swept)
{
    kwg_id subscript[3];
    skip_axis(f, grid.rank, swept, subscript);
    return moved_folds(f, cells, subscript);
}

/* Sweeps a grid whose axis was split: the whole blocks, and then `rest` points of the last. */
static void sweep(kwg_folder *f, kwg_grid grid, int swept, int axis, int64_t rest,
                  kwg_statements statements)
{
    if (rest)
        grid.count[axis + 1]--;
    kwg_add_fold_kernel(f, grid, swept, statements);
    if (!rest)
        return;
    grid.first[axis + 1] = grid.count[axis + 1];
    grid.count[axis + 1] = 1;
    grid.count[axis] = rest;
    kwg_add_fold_kernel(f, grid, swept, statements);
}

/* The order of the terms cannot move an extreme, and a long line seldom finds a new one. */
static int64_t line_points(const kwg_folder *f, kwg_folds folds)
{
    for (int n = 0; n < folds.count; n++)
        if (!folds.at[n].place)
            return LINE_POINTS;
    return f->unit->target->schedule == KWG_CHUNKS ? f->unit->tuning->extreme_line : LINE_POINTS;
}

/* 0 if the axis is folded whole. */
static int64_t width_of_split(kwg_grid grid, int axis, int64_t line)
{
    const int64_t points = points_of(grid), lines = points_of(without(grid, axis));
    if (grid.rank == 3 || points < FEW_POINTS)
        return 0;
    if (axis)
        return grid.count[axis] / line >= FEWEST_BLOCKS ? line : 0;
    int64_t width = NARROWEST_SPLIT;
    while (2 * width * lines <= kwg_min(MOST_LINES, points / line))
        width *= 2;
    return grid.count[axis] >= FEWEST_BLOCKS * width ? width : 0;
}

void kwg_fold_axis(kwg_folder *f, kwg_terms *terms, int axis)
{
    for (int64_t width = 1; width;) {
        kwg_id subscript[3] = {0, 0, 0};
        width = width_of_split(terms->grid, axis, line_points(f, terms->folds));
        const kwg_grid grid = width ? split(f, terms->grid, axis, width, subscript) : terms->grid;
        const int swept = width && !axis ? 1 : axis;
        const kwg_folds cells = start(f, without(grid, swept), terms->folds);
        sweep(f, grid, swept, axis, width ? terms->grid.count[axis] % width : 0,
              updates(f, terms, subscript, cells_of_lines(f, cells, grid, swept)));
        *terms = (kwg_terms){.grid = without(grid, swept), .folds = cells};
    }
}

/* Replaces the sum of each block with that of the blocks before it. */
static void sum_earlier_blocks(kwg_folder *f, kwg_grid blocks, int axis, kwg_folds sums)
{
    const kwg_folds carried =
        cells_of_lines(f, start(f, without(blocks, axis), sums), blocks, axis);
    kwg_statements out = {0};
    for (int n = 0; n < sums.count; n++)
        *KWG_PUSH(f->scratch, out) =
            pair_assignment(f, sums.at[n].value, carried.at[n].value, carried.at[n].value,
                            combined(f, &carried.at[n], sums.at[n].value));
    kwg_add_fold_kernel(f, blocks, axis, out);
}

void kwg_scan_axis(kwg_folder *f, const kwg_terms *terms, int axis, kwg_statement assignment,
                   kwg_finisher *finish, void *data)
{
    kwg_grid grid = terms->grid;
    kwg_id subscript[3] = {0, 0, 0};
    const int64_t length = grid.count[axis], lines = points_of(without(grid, axis));
    const bool splits =
        grid.rank < 3 && lines && lines < ENOUGH_SCANS && length / SCAN_POINTS >= ENOUGH_SCANS;
    if (splits)
        grid = split(f, grid, axis, SCAN_POINTS, subscript);
    const kwg_folds sums = start(f, without(grid, axis), terms->folds);
    const kwg_folds cells = cells_of_lines(f, sums, grid, axis);
    kwg_statements out = updates(f, terms, subscript, cells);
    if (splits) {
        kwg_grid all_but_last = grid;
        all_but_last.count[axis + 1]--;
        kwg_add_fold_kernel(f, all_but_last, axis, out);
        sum_earlier_blocks(f, without(grid, axis), axis, sums);
    }
    *KWG_PUSH(f->scratch, out) =
        finish(data, kwg_moved_statement(f, assignment, subscript), &cells);
    sweep(f, grid, axis, axis, splits ? length % SCAN_POINTS : 0, out);
}
