/* A plan in words, and as a graph. */
#include "analysis/domain.h"
#include "analysis/overlap.h"
#include "plan/plan.h"
#include "support/text.h"

#include <inttypes.h>

static const char *kernel_name(const kwg_plan *plan, int kernel)
{
    const char *name = plan->unit->kernels.at[kernel].name;
    return name && *name ? name : kwg_format(plan->arena, "#%d", kernel + 1);
}

static kwg_phrase object_name(const kwg_plan *plan, int object)
{
    const kwg_object *described = &plan->unit->objects.at[object];
    return kwg_describe_name(described->name, described->kind == KWG_SCALAR ? "scalar" : "array");
}

static void print_part_title(kwg_text *out, const kwg_plan *plan, const kwg_part *part)
{
    for (int n = 0; n < part->kernels.count; n++)
        kwg_print(out, "%s%s", n ? " + " : "", kernel_name(plan, part->kernels.at[n]));
}

const char *kwg_group_title(const kwg_plan *plan, const kwg_group *group)
{
    kwg_text out = {.arena = plan->arena};
    if (group->step && group->step->kind == KWG_STEP_SWAP)
        kwg_print(&out, "swap %s and %s", object_name(plan, group->step->swapped[0]).text,
                  object_name(plan, group->step->swapped[1]).text);
    else if (group->step)
        kwg_print(&out, "%s", group->step->label);
    for (int n = 0; n < group->parts.count; n++) {
        kwg_print(&out, "%s", n ? ", " : "");
        print_part_title(&out, plan, group->parts.at[n]);
    }
    for (int n = 0; n < group->kernels.count; n++)
        if (!plan->footprints[group->kernels.at[n]].cost)
            kwg_print(&out, "%s%s", out.length ? ", " : "",
                      kernel_name(plan, group->kernels.at[n]));
    return kwg_string(&out);
}

static const char *split_reason(const kwg_plan *plan, const kwg_group *group)
{
    static const char *const reasons[] = {
        [KWG_SPLIT_WIDTH] = "is forced to another width than the kernel it depends on",
        [KWG_SPLIT_SIZE] = "would make an earlier launch too large to compile well",
        [KWG_SPLIT_STREAMS] = "would make one loop walk too many arrays at once, which is slower",
        [KWG_SPLIT_ARGUMENTS] = "would pass the device's limit on arguments",
        [KWG_SPLIT_ALONE] =
            "cannot share a launch: work-groups, and reductions on a GPU, run alone",
        [KWG_SPLIT_BARRIER] = "comes after a split, a swap or a host step"};
    if (group->split != KWG_SPLIT_DEPENDENCE && group->split != KWG_SPLIT_DOMAIN)
        return reasons[group->split];
    const char *other = kernel_name(plan, group->split_kernel);
    if (group->split_object < 0)
        return kwg_format(plan->arena, "prints after %s", other);
    const bool scalar = plan->unit->objects.at[group->split_object].kind == KWG_SCALAR;
    return kwg_format(plan->arena, "depends on %s through %s, %s", other,
                      object_name(plan, group->split_object).text,
                      scalar                             ? "which is known only after its points"
                      : group->split == KWG_SPLIT_DOMAIN ? "over another domain"
                                                         : "not point to point");
}

static void explain_part(kwg_text *out, const kwg_plan *plan, const kwg_part *part)
{
    const kwg_kernel *lead = part->lead;
    kw_shape points = {
        lead->domain.kind == KWG_LISTED || !lead->rank ? 1 : lead->rank, 1, {0}, {0}, {0}};
    kwg_domain_counts(plan->unit, lead, points.extent);
    kwg_print(out, "    %s", part->kernels.count > 1 ? "fused: " : "");
    print_part_title(out, plan, part);
    kwg_print(out, " over %s %spoints, width %d%s", kwg_describe_shape(&points).text,
              lead->domain.kind == KWG_LISTED ? "listed " : "", part->lanes,
              part->streams ? ", streaming stores" : "");
    if (part->reductions)
        kwg_print(out, ", %d reduction%s", part->reductions, part->reductions > 1 ? "s" : "");
    kwg_print(out, "\n");
}

static void explain_group(kwg_text *out, const kwg_plan *plan, const kwg_group *group, int *launch)
{
    if (group->step) {
        kwg_line(out, "Then: %s", kwg_group_title(plan, group));
        return;
    }
    kwg_line(out, "Launch %d moves %" PRId64 " bytes%s", ++*launch, group->bytes,
             group->parts.count > 1 ? ", as a batch" : "");
    if (group->split)
        kwg_line(out, "    split: %s %s", kernel_name(plan, group->kernels.at[0]),
                 split_reason(plan, group));
    for (int n = 0; n < group->parts.count; n++)
        explain_part(out, plan, group->parts.at[n]);
    if (group->calls[0] && group->calls[1])
        kwg_line(out, "Launch %d finishes it", ++*launch);
    for (int n = 0; n < group->kernels.count; n++)
        if (plan->footprints[group->kernels.at[n]].has_once)
            kwg_line(out, "    once: the scalars of %s", kernel_name(plan, group->kernels.at[n]));
}

static void explain_temporary(kwg_text *out, const kwg_plan *plan, const kwg_temporary *temporary)
{
    static const char *const homes[] = {"is not used", "stays in registers",
                                        "is recomputed where it is read", "is in scratch"};
    kwg_print(out, "Temporary %s %s", object_name(plan, temporary->object).text,
              homes[temporary->home]);
    if (temporary->home == KWG_IN_SCRATCH)
        kwg_print(out, " buffer %d, of %" PRId64 " bytes", temporary->scratch + 1,
                  plan->scratch.at[temporary->scratch]);
    kwg_print(out, "\n");
}

static void explain_tiling(kwg_text *out, const kwg_tiling *tiling)
{
    if (tiling->why_not) {
        kwg_line(out, "Time tiling: off, because %s", tiling->why_not);
    } else if (tiling->whole) {
        kwg_line(out, "Time tiling: on, tiled whole: one launch runs up to %" PRId64 " replays",
                 tiling->max_depth);
    } else {
        kwg_print(out, "Time tiling: on, tiled %" PRId64 " replays deep, in tiles of ",
                  tiling->max_depth);
        for (int index = 0; index < tiling->rank; index++) {
            const kwg_tiled_axis *axis = &tiling->axis[index];
            kwg_print(out, "%s%" PRId64, index ? " x " : "",
                      axis->cut ? axis->width : axis->end - axis->start);
        }
        kwg_print(out, " points\n");
    }
}

const char *kwg_explain(const kwg_plan *plan)
{
    const kwg_unit *unit = plan->unit;
    const int launches = kwg_plan_launches(plan);
    kwg_text out = {.arena = plan->arena};
    int launch = 0;
    kwg_line(&out, "Plan of %s: %d kernel%s in %d launch%s",
             kwg_describe_name(unit->name, "list").text, unit->kernels.count,
             unit->kernels.count == 1 ? "" : "s", launches, launches == 1 ? "" : "es");
    for (int index = 0; index < plan->groups.count; index++)
        explain_group(&out, plan, &plan->groups.at[index], &launch);
    for (int kernel = 0; kernel < unit->kernels.count; kernel++)
        if (!plan->footprints[kernel].cost && !plan->footprints[kernel].has_once)
            kwg_line(&out, "Kernel %s needs no loop of its own", kernel_name(plan, kernel));
    for (int n = 0; n < plan->temporaries.count; n++)
        explain_temporary(&out, plan, &plan->temporaries.at[n]);
    if (unit->replayed)
        explain_tiling(&out, &plan->tiling);
    return kwg_string(&out);
}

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

/* An edge for each array or scalar, from the latest kernel that the later one depends on for it. */
static void draw_edges(kwg_text *out, const kwg_plan *plan, int later, kwg_map *drawn)
{
    kwg_map_clear(drawn);
    for (int earlier = later - 1; earlier >= 0; earlier--) {
        const kwg_relation relation =
            kwg_relate(plan->unit, &plan->footprints[earlier], &plan->footprints[later]);
        if (relation.dependence == KWG_APART || kwg_map_find(drawn, (uint64_t)relation.object))
            continue;
        kwg_map_put(drawn, (uint64_t)relation.object, 1);
        const char *name =
            relation.object < 0 ? "output" : plan->unit->objects.at[relation.object].name;
        kwg_line(out, "k%d -> k%d [label=%s%s];", earlier, later,
                 quoted(plan->arena, name ? name : ""),
                 relation.dependence == KWG_CROSSING ? ", style=bold" : "");
    }
}

const char *kwg_graphviz(const kwg_plan *plan)
{
    kwg_text out = {.arena = plan->arena};
    kwg_map drawn = {.arena = plan->arena};
    int launch = 1;
    kwg_open(&out, "digraph %s", quoted(plan->arena, plan->unit->name ? plan->unit->name : "plan"));
    kwg_line(&out, "node [shape=box];");
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        kwg_line(&out, "k%d [label=%s];", kernel, quoted(plan->arena, kernel_name(plan, kernel)));
    for (const kwg_group *group = plan->groups.at;
         group && group < plan->groups.at + plan->groups.count; group++) {
        if (group->step)
            continue;
        kwg_open(&out, "subgraph cluster_%d", launch);
        kwg_line(&out, "label=\"launch %d: %" PRId64 " bytes\";", launch, group->bytes);
        for (int n = 0; n < group->kernels.count; n++)
            kwg_line(&out, "k%d;", group->kernels.at[n]);
        kwg_close(&out);
        launch += (group->calls[0] != NULL) + (group->calls[1] != NULL);
    }
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        draw_edges(&out, plan, kernel, &drawn);
    kwg_close(&out);
    return kwg_string(&out);
}
