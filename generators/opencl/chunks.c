/* The schedule for CPUs: a few work-items, each with a run of blocks from every part. */
#include "opencl/writer.h"

static void emit_part(kwg_writer *w, const kwg_part *part, int index)
{
    kwg_scope scope;
    kwg_part_begin(w, part, &scope);
    const char *blocks = kwg_part_word(w, &part->geometry.blocks, "blocks", -1);
    /* Parts take turns, or all those with one block would fall to one work-item. */
    kwg_line(w->out,
             index ? "const long share = (item + %d) %% items;" : "const long share = item;",
             index);
    kwg_line(w->out, "const long end = %s * (share + 1) / items;", blocks);
    kwg_open(w->out, "for (long block = %s * share / items; block < end; block++)", blocks);
    kwg_emit_block_bounds(w);
    kwg_emit_slots(w, KWG_BLOCK_SLOTS);
    kwg_emit_box(w);
    kwg_emit_block_results(w);
    kwg_close(w->out);
    kwg_part_end(w);
}

void kwg_emit_chunks(kwg_writer *w, const kwg_group *group, bool with_finish)
{
    bool streams = false;
    for (int n = 0; n < group->parts.count; n++) {
        emit_part(w, group->parts.at[n], n);
        streams |= group->parts.at[n]->streams;
    }
    if (streams || with_finish)
        kwg_line(w->out, "%s();", kwg_library_use(&w->library, "fence", KW_I32, 1));
    if (!with_finish)
        return;
    kwg_line(w->out, "__global int *const ticket = (__global int *)(%s + %d);", kwg_cells(w),
             KWG_TICKET_SLOT);
    kwg_open(w->out, "if (atomic_inc(ticket) == items - 1)");
    kwg_line(w->out, "%s();", kwg_library_use(&w->library, "fence", KW_I32, 1));
    kwg_line(w->out, "*ticket = 0;");
    kwg_emit_finish(w, group, 1);
    kwg_close(w->out);
}
