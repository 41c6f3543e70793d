/* The loops over a box of a part's points, which the schedules share. */
#include "opencl/writer.h"

int kwg_loop_rank(const kwg_part *part)
{
    return part->lead->domain.kind == KWG_LISTED ? 1 : (int)kwg_max(1, part->lead->rank);
}

void kwg_part_begin(kwg_writer *w, const kwg_part *part, kwg_scope *scope)
{
    kwg_text title = {.arena = w->arena};
    for (int n = 0; n < part->kernels.count; n++)
        kwg_print(&title, "%s%s", n ? " + " : "",
                  kwg_identifier(w, 'k', 0, w->unit->kernels.at[part->kernels.at[n]].name) +
                      sizeof "k0");
    kwg_line(w->out, "/* %s */", kwg_string(&title));
    kwg_line(w->out, "{");
    w->out->depth++;
    kwg_scope_begin(w, scope);
    kwg_body_begin(w, part, part->body);
}

void kwg_part_end(kwg_writer *w)
{
    kwg_scope_end(w);
    kwg_close(w->out);
    w->parts++;
}

const char *kwg_count(kwg_writer *w, int axis)
{
    return kwg_part_word(w, &w->part->geometry.count[axis], "count", axis);
}

void kwg_emit_block_bounds(kwg_writer *w)
{
    const kwg_geometry *geometry = &w->part->geometry;
    const int rank = kwg_loop_rank(w->part);
    const char *rest = "block";
    for (int axis = 0; axis < rank; axis++) {
        const char *size = kwg_part_word(w, &geometry->block[axis], "block", axis),
                   *position = rest;
        if (axis < rank - 1) {
            /* A GPU divides 64-bit integers in software. */
            const char *along =
                kwg_format(w->arena, "%s%s", w->target->schedule == KWG_GRID ? "(uint)" : "",
                           kwg_part_word(w, &geometry->blocks_along[axis], "blocks_along", axis));
            position = kwg_format(w->arena, "%s %% %s", rest, along);
            rest = kwg_format(w->arena, "%s / %s", rest, along);
        }
        kwg_line(w->out, "const long from%d = %s * %s;", axis, position, size);
        kwg_line(w->out, "const long to%d = min(from%d + %s, %s);", axis, axis, size,
                 kwg_count(w, axis));
    }
}

/* Points from the start of the row to the first at which the vectors are aligned, or NULL. */
static const char *points_to_skip(kwg_writer *w)
{
    const kwg_part *part = w->part;
    if (!part->streams || w->tiled)
        return NULL;
    const char *first =
        kwg_format(w->arena, "%s + from0", kwg_part_word(w, &part->geometry.begin[0], "begin", 0));
    if (part->anchored)
        return kwg_format(w->arena, "(-(%s) & %d)", first, part->lanes - 1);
    const kwg_instruction *store = kwg_at(w, part->stream_lead);
    const char *shift =
        kwg_literal(w, KW_I64, (uint64_t)kwg_at(w, store->operand[0])->affine.offset);
    return kwg_format(w->arena, "(long)(-((ulong)(%s + %s + %s) / %d) & %d)",
                      kwg_row(w, part->stream_lead), first, shift, kwg_type_size(store->type),
                      part->lanes - 1);
}

static void emit_vectors(kwg_writer *w, const char *first)
{
    const int lanes = w->part->lanes;
    const char *rest = kwg_emit_strands(w, first);
    kwg_open(w->out, "for (long n = %s; n < last; n += %d)", rest, lanes);
    w->slot = lanes == KWG_BLOCK_SLOTS ? "vectors[0]"
                                       : kwg_format(w->arena, "vectors[n / %d & %d]", lanes,
                                                    KWG_BLOCK_SLOTS / lanes - 1);
    kwg_emit_prefetches(w, w->part->prefetch, lanes);
    kwg_emit_level(w, KWG_AT_POINT, lanes);
    kwg_close(w->out);
}

static void emit_single_points(kwg_writer *w, const char *loop)
{
    if (w->part->lanes == 1)
        return;
    if (w->target->clang)
        kwg_line(w->out, "#pragma clang loop vectorize(disable) unroll(disable)");
    kwg_open(w->out, "%s", loop);
    w->slot = kwg_format(w->arena, "at[n & %d]", KWG_BLOCK_SLOTS - 1);
    kwg_emit_level(w, KWG_AT_POINT, 1);
    kwg_close(w->out);
}

/* Whether a point that runs twice only stores the same values again. */
static bool can_repeat(const kwg_writer *w)
{
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        const bool reads_output =
            in->op == KWG_LOAD && in->bits && w->unit->objects.at[in->object].kind == KWG_ARRAY;
        if (in->live && (reads_output || in->op == KWG_ATOMIC || in->op == KWG_ACCUMULATE ||
                         in->op == KWG_PRINT))
            return false;
    }
    return true;
}

/* A second pass covers the row's end with a vector that overlaps the one before. */
static void emit_overlapping_row(kwg_writer *w)
{
    const int lanes = w->part->lanes;
    kwg_open(w->out,
             "for (long first = from0, last = to0 - ((to0 - from0) & %d); first < last; first = "
             "last < to0 ? to0 - %d : last, last = to0)",
             lanes - 1, lanes);
    emit_vectors(w, "first");
    kwg_close(w->out);
    emit_single_points(
        w,
        kwg_format(w->arena, "for (long n = to0 - from0 < %d ? from0 : to0; n < to0; n++)", lanes));
}

/* Whole vectors, then the points left at both ends, with one copy of the body for those. */
static void emit_row(kwg_writer *w)
{
    const char *skipped = points_to_skip(w), *first = skipped ? "first" : "from0";
    if (!skipped && w->part->lanes > 1 && can_repeat(w)) {
        emit_overlapping_row(w);
        return;
    }
    if (skipped)
        kwg_line(w->out, "const long first = min(from0 + %s, to0);", skipped);
    kwg_line(w->out, "const long last = to0 - ((to0 - %s) & %d);", first, w->part->lanes - 1);
    emit_vectors(w, first);
    emit_single_points(w, skipped ? "for (long n = first > from0 ? from0 : last; n < to0; n = n + "
                                    "1 == first ? last : n + 1)"
                                  : "for (long n = last; n < to0; n++)");
}

void kwg_emit_box(kwg_writer *w)
{
    const int rank = kwg_loop_rank(w->part);
    kwg_emit_level(w, KWG_AT_START, 1);
    if (rank > 2)
        kwg_line(w->out, "for (long plane = from2; plane < to2; plane++)");
    if (rank > 1)
        kwg_open(w->out, "for (long row = from1; row < to1; row++)");
    kwg_emit_level(w, KWG_AT_ROW, 1);
    emit_row(w);
    if (rank > 1)
        kwg_close(w->out);
}
