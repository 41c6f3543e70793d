/* Asking for rows a page before they are needed. The processor's own prefetchers stop at the end of
 * each page, and a long body leaves it too few loads in flight to hide the wait. */
#include "opencl/writer.h"

enum { CACHE_LINE = 64, FARTHEST = 4096, NEAREST = 1024, BYTES_AHEAD = 16 << 10 /* of all rows */ };

static bool walks_row(const kwg_writer *w, const kwg_instruction *in)
{
    if (!in->live || !kwg_is_access(in) || in->streamed || in->region ||
        !kwg_is_contiguous(w->unit, w->body, in))
        return false;
    for (int axis = 1; axis < 4; axis++)
        if (kwg_at(w, in->operand[axis])->level == KWG_AT_POINT)
            return false;
    return kwg_affine_is_shift(&kwg_at(w, in->operand[0])->affine, 0);
}

/* Of a stencil's rows only the farthest one ahead is new; the others were that one before. */
static bool is_ahead(const kwg_writer *w, const kwg_instruction *a, const kwg_instruction *b)
{
    for (int axis = 2; axis > 0; axis--) {
        const int64_t lead =
            kwg_at(w, a->operand[axis])->affine.offset - kwg_at(w, b->operand[axis])->affine.offset;
        if (lead)
            return lead > 0;
    }
    return false;
}

static int distance_of(kwg_prefetch kind, int64_t rows)
{
    if (kind != KWG_PREFETCH_AHEAD)
        return kind == KWG_PREFETCH_SPREAD ? BYTES_AHEAD : NEAREST;
    const int64_t share = BYTES_AHEAD / kwg_max(1, rows) / CACHE_LINE * CACHE_LINE;
    return (int)kwg_max(NEAREST, kwg_min(FARTHEST, share));
}

void kwg_emit_prefetches(kwg_writer *w, kwg_prefetch kind, int points)
{
    static const char *const functions[] = {[KWG_PREFETCH_NEAR] = "prefetch_near",
                                            [KWG_PREFETCH_AHEAD] = "prefetch",
                                            [KWG_PREFETCH_SPREAD] = "prefetch_spread"};
    const kwg_part *part = w->part;
    kwg_map leaders = {.arena = w->arena};
    if (kind == KWG_PREFETCH_NONE || w->tiled)
        return;
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (!walks_row(w, in))
            continue;
        const int64_t *leader = kwg_map_find(&leaders, kwg_stream_of(in));
        if (!leader || is_ahead(w, in, kwg_at(w, (kwg_value)*leader)))
            kwg_map_put(&leaders, kwg_stream_of(in), value);
    }
    const int distance = distance_of(kind, (int64_t)leaders.count);
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (!walks_row(w, in) || *kwg_map_find(&leaders, kwg_stream_of(in)) != value)
            continue;
        const char *begin = kwg_part_word(w, &part->geometry.begin[0], "begin", 0);
        for (int line = 0; line < points * kwg_type_size(in->type); line += CACHE_LINE)
            kwg_line(w->out, "%s(%s + %s + n, %d);",
                     kwg_library_use(&w->library, functions[kind], KW_I32, 1), kwg_row(w, value),
                     begin, distance + line);
    }
}
