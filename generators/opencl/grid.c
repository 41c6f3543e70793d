/* The schedules with many work-items: a vector for each on a GPU, or the user's own work-groups. */
#include "opencl/writer.h"

#include <inttypes.h>

static void emit_row_values(kwg_writer *w, int lanes)
{
    kwg_emit_level(w, KWG_AT_ROW, 1);
    kwg_emit_level(w, KWG_AT_POINT, lanes);
}

/* A work-item's vector, in each of its rows. Unrolled, the rows of a stencil share their loads. */
static void emit_whole_vectors(kwg_writer *w, int rows)
{
    kwg_line(w->out, "const long n = first;");
    if (rows > 1) {
        kwg_line(w->out, "#pragma unroll");
        kwg_open(w->out, "for (int next = 0; next < %d; next++)", rows);
    }
    if (kwg_loop_rank(w->part) > 1)
        kwg_line(w->out, "const long row = first_row%s;", rows > 1 ? " + next" : "");
    emit_row_values(w, w->part->lanes);
    if (rows > 1)
        kwg_close(w->out);
}

static void emit_ragged_edge(kwg_writer *w, int rows)
{
    if (kwg_loop_rank(w->part) > 1) {
        kwg_line(w->out, "#pragma unroll 1");
        kwg_line(w->out, "for (long row = first_row; row < min(first_row + %d, to1); row++)", rows);
    }
    kwg_line(w->out, "#pragma unroll 1");
    kwg_open(w->out, "for (long n = max(first, 0L); n < min(first + %d, %s); n++)", w->part->lanes,
             kwg_count(w, 0));
    emit_row_values(w, 1);
    kwg_close(w->out);
}

static void emit_first_point(kwg_writer *w)
{
    const kwg_part *part = w->part;
    const int rank = kwg_loop_rank(part);
    const char *skew =
        part->anchored
            ? kwg_format(w->arena, " - %s", kwg_part_word(w, &part->geometry.skew, "skew", -1))
            : "";
    kwg_emit_block_bounds(w);
    if (rank == 1) {
        kwg_line(w->out, "const long first = from0 + item * %d%s;", part->lanes, skew);
        return;
    }
    const char *shift = kwg_part_word(w, &part->geometry.row_shift, "row_shift", -1);
    kwg_line(w->out, "const long first = from0 + (item & ((1 << (int)%s) - 1)) * %d%s;", shift,
             part->lanes, skew);
    kwg_line(w->out, "const long first_row = from1 + (item >> (int)%s) * %d;", shift, part->rows);
    if (rank > 2)
        kwg_line(w->out, "const long plane = from2;");
}

static void emit_points(kwg_writer *w)
{
    const kwg_part *part = w->part;
    const bool has_rows = kwg_loop_rank(part) > 1;
    const int rows = has_rows ? part->rows : 1;
    const char *count = kwg_count(w, 0);
    emit_first_point(w);
    kwg_open(w->out, "if (first < %s%s)", count, has_rows ? " && first_row < to1" : "");
    kwg_emit_level(w, KWG_AT_START, 1);
    if (part->lanes == 1 && rows == 1) {
        emit_whole_vectors(w, 1);
    } else {
        kwg_open(w->out, "if (first >= 0 && first + %d <= %s%s)", part->lanes, count,
                 rows > 1 ? kwg_format(w->arena, " && first_row + %d <= to1", rows) : "");
        emit_whole_vectors(w, rows);
        kwg_close(w->out);
        kwg_open(w->out, "else");
        emit_ragged_edge(w, rows);
        kwg_close(w->out);
    }
    kwg_close(w->out);
}

static void emit_part(kwg_writer *w, const kwg_part *part, bool alone)
{
    kwg_scope scope;
    kwg_part_begin(w, part, &scope);
    if (alone) {
        kwg_line(w->out, "const uint block = get_group_id(0);");
        emit_points(w);
    } else {
        kwg_line(w->out, "const uint block = get_group_id(0) - %s;",
                 kwg_part_word(w, &part->geometry.first_group, "first_group", -1));
        kwg_open(w->out, "if (block < %s)", kwg_part_word(w, &part->geometry.blocks, "blocks", -1));
        emit_points(w);
        kwg_close(w->out);
    }
    kwg_part_end(w);
}

/* The points of a row that belong to this work-item's slots. */
static void emit_slot_points(kwg_writer *w)
{
    enum { CHEAP_BODY = 32, LOADS_IN_FLIGHT = 8 };
    const int lanes = w->part->lanes;
    kwg_line(w->out, "long n = from0 + item %% %d * %d;", KWG_BLOCK_SLOTS / lanes, lanes);
    kwg_line(w->out, "const int vectors = (int)(to0 - n + %d) / %d;", KWG_BLOCK_SLOTS - lanes,
             KWG_BLOCK_SLOTS);
    kwg_line(w->out, "#pragma unroll %d", w->part->cost < CHEAP_BODY ? LOADS_IN_FLIGHT : 1);
    kwg_open(w->out, "for (int vector = 0; vector < vectors; vector++, n += %d)", KWG_BLOCK_SLOTS);
    w->slot = "vectors[0]";
    kwg_emit_level(w, KWG_AT_POINT, lanes);
    kwg_close(w->out);
    if (lanes == 1)
        return;
    kwg_line(w->out, "#pragma unroll 1");
    kwg_open(w->out, "for (; n < to0; n++)");
    w->slot = kwg_format(w->arena, "at[n & %d]", lanes - 1);
    kwg_emit_level(w, KWG_AT_POINT, 1);
    kwg_close(w->out);
}

/* A block's slots are spread over a few neighbouring work-items. */
static void emit_reduction(kwg_writer *w, const kwg_part *part, int64_t items)
{
    const int rank = kwg_loop_rank(part);
    kwg_scope scope;
    kwg_line(w->out, "__local long shared[%" PRId64 "];", items * part->lanes);
    kwg_part_begin(w, part, &scope);
    kwg_line(w->out, "const uint block = get_global_id(0) / %d;", KWG_BLOCK_SLOTS / part->lanes);
    kwg_emit_slots(w, part->lanes);
    kwg_open(w->out, "if (block < %s)", kwg_part_word(w, &part->geometry.blocks, "blocks", -1));
    kwg_emit_block_bounds(w);
    kwg_emit_level(w, KWG_AT_START, 1);
    if (rank > 2)
        kwg_line(w->out, "const long plane = from2;");
    if (rank > 1)
        kwg_open(w->out, "for (long row = from1; row < to1; row++)");
    kwg_emit_level(w, KWG_AT_ROW, 1);
    emit_slot_points(w);
    if (rank > 1)
        kwg_close(w->out);
    kwg_close(w->out);
    kwg_emit_group_results(w);
    kwg_part_end(w);
}

void kwg_emit_grid(kwg_writer *w, const kwg_group *group)
{
    kwg_line(w->out, "const int item = get_local_id(0);");
    if (group->parts.at[0]->reductions)
        emit_reduction(w, group->parts.at[0], kwg_group_items(w->plan, group));
    else
        for (int n = 0; n < group->parts.count; n++)
            emit_part(w, group->parts.at[n], group->parts.count == 1);
}

static void emit_local_array(kwg_writer *w, int object, const int64_t *size)
{
    const kwg_object *array = &w->unit->objects.at[object];
    const int64_t cells = kwg_max(1, kwg_shape_cells(&array->shape));
    const char *name = kwg_object_name(w, object);
    kwg_line(w->out, "__local %s %s[%" PRId64 "];", kwg_opencl_type(array->type), name, cells);
    kwg_line(w->out,
             "for (int cell = get_local_id(0) + %" PRId64 " * (get_local_id(1) + %" PRId64
             " * get_local_id(2)); cell < %" PRId64 "; cell += %" PRId64 ")",
             size[0], size[1], cells, size[0] * size[1] * size[2]);
    kwg_line(w->out, "    %s[cell] = 0;", name);
}

void kwg_emit_work_groups(kwg_writer *w, const kwg_part *part)
{
    bool shares = false;
    kwg_body_begin(w, part, part->body);
    for (kwg_value value = 1; value < part->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (in->live && kwg_is_access(in) &&
            w->unit->objects.at[in->object].kind == KWG_LOCAL_ARRAY && !w->defined[in->object]) {
            emit_local_array(w, in->object, part->lead->domain.group_size);
            shares = true;
        }
    }
    if (shares)
        kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE);");
    kwg_emit_level(w, KWG_AT_START, 1);
    emit_row_values(w, 1);
}
