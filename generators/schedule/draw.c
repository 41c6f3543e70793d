/* The dependence graph and the trees as they are: for Graphviz, and for dumps. */
#include "schedule/schedule.h"

#include <inttypes.h>

static const char *quoted(kwg_arena *arena, const char *text)
{
    kwg_text out = {.arena = arena};
    kwg_append(&out, "\"", 1);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            kwg_append(&out, "\\", 1);
        kwg_append(&out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
    kwg_append(&out, "\"", 1);
    return out.chars;
}

static void draw_launch(kwg_text *out, const kwg_scheduling *plan, kwg_tree *launch, int number)
{
    const kwg_leaves leaves = kwg_leaves_of(launch, out->arena);
    kwg_open(out, "subgraph cluster_%d", number);
    kwg_line(out, "label=\"launch %d: %" PRId64 " bytes\";", number,
             kwg_traffic(plan, launch, out->arena));
    for (int index = 0; index < leaves.count; index++) {
        const kwg_stage *stage = leaves.at[index]->stage;
        for (int n = 0; stage && n < stage->kernels.count; n++)
            if (stage->phase == KWG_POINTS || !plan->footprints[stage->kernels.at[n]].cost)
                kwg_line(out, "k%d;", stage->kernels.at[n]);
    }
    kwg_close(out);
}

const char *kwg_draw(const kwg_scheduling *plan, kwg_arena *arena)
{
    const kwg_unit *unit = plan->unit;
    const kwg_tree *root = plan->schedules.at->root;
    kwg_text out = {.arena = arena};
    kwg_map drawn = {.arena = arena};
    kwg_open(&out, "digraph %s", quoted(arena, unit->name ? unit->name : "plan"));
    kwg_line(&out, "node [shape=box];");
    for (int kernel = 0; kernel < unit->kernels.count; kernel++)
        kwg_line(&out, "k%d [label=%s];", kernel, quoted(arena, kwg_kernel_name(plan, kernel)));
    for (int index = 0, launches = 0; index < root->children.count; index++)
        if (root->children.at[index]->kind == KWG_LAUNCH)
            draw_launch(&out, plan, root->children.at[index], ++launches);
    /* For each array or scalar, from the latest kernel that the later one depends on for it. */
    for (int n = 0; n < plan->graph.first_edge[kwg_vertex_of(unit->kernels.count, KWG_POINTS)];
         n++) {
        const kwg_dependence *edge = &plan->graph.edges.at[n];
        const int from = kwg_kernel_of(edge->from), to = kwg_kernel_of(edge->to);
        const uint64_t key = (uint64_t)to << 32 | (uint32_t)edge->object;
        if (from == to || kwg_map_find(&drawn, key))
            continue;
        kwg_map_put(&drawn, key, 1);
        const char *name = edge->object < 0 ? "output" : unit->objects.at[edge->object].name;
        kwg_line(&out, "k%d -> k%d [label=%s%s];", from, to, quoted(arena, name ? name : ""),
                 edge->pointwise || kwg_phase_of(edge->to) == KWG_ONCE ? "" : ", style=bold");
    }
    kwg_close(&out);
    return kwg_string(&out);
}

static void print_intervals(kwg_text *out, const char *what, const kwg_interval along[3])
{
    kwg_print(out, " %s", what);
    for (int axis = 0; axis < 3; axis++) {
        if (kwg_radius_of(along[axis]) >= KWG_FAR / 2)
            kwg_print(out, " *");
        else
            kwg_print(out,
                      along[axis].low == along[axis].high ? " %" PRId64 : " %" PRId64 "..%" PRId64,
                      along[axis].low, along[axis].high);
    }
}

void kwg_print_dependences(kwg_text *out, const kwg_scheduling *plan)
{
    static const char *const kinds[] = {"flow", "anti", "output", "reduce"}, *const phases[] = {
                                                                                 "", " (once)"};
    for (int n = 0; n < plan->graph.edges.count; n++) {
        const kwg_dependence *edge = &plan->graph.edges.at[n];
        kwg_print(out, "%s%s -> %s%s: %s on %s,", kwg_kernel_name(plan, kwg_kernel_of(edge->from)),
                  phases[kwg_phase_of(edge->from)], kwg_kernel_name(plan, kwg_kernel_of(edge->to)),
                  phases[kwg_phase_of(edge->to)], kinds[edge->kind],
                  kwg_storage_name(plan, edge->object));
        print_intervals(out, "distance", edge->distance);
        kwg_print(out, ", %d replays later%s\n", edge->replays,
                  edge->pointwise ? ", point to point" : "");
    }
}

void kwg_print_tree(kwg_text *out, const kwg_scheduling *plan, kwg_tree *tree)
{
    static const char *const kinds[] = {"sequence", "launch", "serial", "batch",
                                        "repeat",   "tile",   "stage"};
    kwg_print(out, "%*s%s", 4 * out->depth, "",
              tree->kind <= KWG_STAGE ? kinds[tree->kind] : "step");
    if (tree->kind >= KWG_STAGE)
        kwg_print(out, " %s", kwg_tree_title(plan, tree, out->arena));
    if (tree->stage) {
        kwg_print(out, "%s: lanes %d, lag %" PRId64 " %" PRId64 " %" PRId64 ", ahead %" PRId64 ",",
                  tree->stage->phase == KWG_ONCE ? " (once)" : "", tree->vectors.lanes,
                  tree->lag[0], tree->lag[1], tree->lag[2], tree->stage->ahead);
        print_intervals(out, "margin", tree->stage->margin);
    }
    for (int index = 0; tree->tiles && index < tree->tiles->rank; index++) {
        const kwg_tiled_axis *axis = &tree->tiles->axis[index];
        kwg_print(out, "; %c from %" PRId64 " to %" PRId64 " in %" PRId64 ", slope %" PRId64 "%s",
                  "ijk"[index], axis -> start, axis -> end, axis -> tiles, axis -> slope,
                  axis -> periodic ? ", periodic" : "");
    }
    kwg_print(out, "\n");
    out->depth++;
    for (int n = 0; n < tree->children.count; n++)
        kwg_print_tree(out, plan, tree->children.at[n]);
    out->depth--;
}
