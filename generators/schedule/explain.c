/* Schedules in words. All is read from the trees that the code is made from. */
#include "schedule/window.h"

#include <inttypes.h>
#include <string.h>

typedef struct teller {
    const kwg_scheduling *plan;
    kwg_arena *arena;
    kwg_text out;
} teller;

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Runs of one name are counted. */
static void print_names(kwg_text *out, const char *const *names, int count, const char *between)
{
    for (int n = 0, next; n < count; n = next) {
        for (next = n + 1; next < count && !strcmp(names[next], names[n]);)
            next++;
        kwg_print(out, "%s%s", n ? between : "", names[n]);
        if (next - n > 1)
            kwg_print(out, " (%d times)", next - n);
    }
}

static const char *stage_title(const kwg_scheduling *plan, const kwg_stage *stage, kwg_arena *arena)
{
    kwg_text out = {.arena = arena};
    const char **names = KWG_NEW(arena, const char *, stage->kernels.count);
    for (int n = 0; n < stage->kernels.count; n++)
        names[n] = kwg_kernel_name(plan, stage->kernels.at[n]);
    print_names(&out, names, stage->kernels.count, " + ");
    return kwg_string(&out);
}

const char *kwg_tree_title(const kwg_scheduling *plan, kwg_tree *tree, kwg_arena *arena)
{
    if (tree->kind == KWG_SWAP)
        return kwg_format(arena, "swap %s and %s", kwg_storage_name(plan, tree->step->swapped[0]),
                          kwg_storage_name(plan, tree->step->swapped[1]));
    if (tree->kind == KWG_HOST)
        return tree->step->label;
    if (tree->kind == KWG_CLEAR)
        return kwg_format(arena, "clear %s", kwg_storage_name(plan, tree->object));
    const kwg_leaves leaves = kwg_leaves_of(tree, arena);
    const char **names = KWG_NEW(arena, const char *, leaves.count + 1);
    int count = 0;
    for (int n = 0; n < leaves.count; n++) {
        const kwg_stage *stage = leaves.at[n]->stage;
        const bool has_loop = stage && stage->phase == KWG_ONCE &&
                              plan->stage_of[kwg_vertex_of(stage->kernels.at[0], KWG_POINTS)];
        names[count] = stage ? stage_title(plan, stage, arena) : "until";
        bool seen = has_loop && count;
        for (int other = 0; other < count; other++)
            seen |= !strcmp(names[other], names[count]);
        count += !seen;
    }
    kwg_text out = {.arena = arena};
    print_names(&out, names, count, ", ");
    return kwg_string(&out);
}

static void print_count(kwg_text *out, int count, const char *what)
{
    if (count)
        kwg_print(out, ", %d %s%s", count, what, plural(count));
}

static const char *describe_leaf(const teller *t, const kwg_tree *leaf)
{
    const kwg_stage *stage = leaf->stage;
    const kwg_vectors *vectors = &leaf->vectors;
    if (!stage)
        return "until: the run may end here";
    const char *title = stage_title(t->plan, stage, t->arena);
    if (stage->phase == KWG_ONCE)
        return kwg_format(t->arena, "once: the scalars of %s", title);
    kwg_text out = {.arena = t->arena};
    kw_shape points = {kwg_loop_rank(stage), 1, {0}, {0}, {0}};
    kwg_stage_counts(t->plan->unit, stage, points.extent);
    kwg_print(&out, "%s%s over %s %spoints, width %d", stage->kernels.count > 1 ? "fused: " : "",
              title, kwg_describe_shape(&points).text,
              stage->lead->domain.kind == KWG_LISTED ? "listed " : "", vectors->lanes);
    for (int axis = 0; axis < 3; axis++)
        if (stage->lead->domain.sweep[axis])
            kwg_print(&out, ", swept %s %c", stage->lead->domain.sweep[axis] > 0 ? "up" : "down",
                      "ijk"[axis]);
    kwg_print(&out, "%s%s%s", vectors->streaming ? ", streaming stores" : "",
              vectors->prefetch ? ", prefetched" : "",
              vectors->located ? ", each in the tile that has its cells" : "");
    if (vectors->interleaved > 1)
        kwg_print(&out, ", %d vectors interleaved", vectors->interleaved);
    if (stage->one_colour)
        kwg_print(&out, ", one colour");
    print_count(&out, stage->reductions, "reduction");
    print_count(&out, vectors->lanes > 1 ? stage->gathers : 0, "gather");
    print_count(&out, vectors->lanes > 1 ? stage->masked_loops : 0, "masked loop");
    if (stage->produces)
        kwg_print(&out, ", into a ring");
    return kwg_string(&out);
}

static const char *describe_tiles(const teller *t, const kwg_tiles *tiles)
{
    kwg_text out = {.arena = t->arena};
    for (int axis = 0; axis < tiles->rank; axis++)
        kwg_print(&out, "%s%" PRId64, axis ? " x " : "",
                  tiles->window ? tiles->window->size[axis]
                                : (tiles->axis[axis].end - tiles->axis[axis].start) /
                                      tiles->axis[axis].tiles);
    return kwg_string(&out);
}

/* A line for each distinct leaf. */
static void print_leaves(const teller *t, kwg_text *out, kwg_tree *launch)
{
    const kwg_leaves leaves = kwg_leaves_of(launch, t->arena);
    const char **lines = KWG_NEW(t->arena, const char *, leaves.count + 1);
    int *times = KWG_NEW(t->arena, int, leaves.count + 1), count = 0;
    for (int n = 0; n < leaves.count; n++) {
        lines[count] = describe_leaf(t, leaves.at[n]);
        int first = 0;
        while (strcmp(lines[first], lines[count]) != 0)
            first++;
        times[first]++;
        count += first == count;
    }
    for (int n = 0; n < count; n++)
        kwg_print(out, times[n] > 1 ? "    %s (%d times)\n" : "    %s\n", lines[n], times[n]);
}

/* All that follows "Launch 3". */
static const char *describe_launch(const teller *t, kwg_tree *launch)
{
    const kwg_tree *tile = kwg_tree_find(launch, KWG_TILE),
                   *batch = kwg_tree_find(launch, KWG_BATCH);
    kwg_text out = {.arena = t->arena};
    if (launch->partners) {
        kwg_print(&out, " runs %s in turn, on %" PRId64 " core%s\n",
                  kwg_tree_title(t->plan, launch, t->arena), launch->partners,
                  plural(launch->partners));
        return kwg_string(&out);
    }
    kwg_print(&out, " moves %" PRId64 " bytes", kwg_traffic(t->plan, launch, t->arena));
    if (tile)
        kwg_print(&out, ", as %s in tiles of %s points",
                  kwg_tree_find(launch, KWG_REPEAT) ? "a wave" : "a pipeline",
                  describe_tiles(t, tile->tiles));
    if (kwg_window_of(launch) && kwg_tree_find(launch, KWG_REPEAT))
        kwg_print(&out, "; it runs twice, into second copies of the arrays and back");
    if (batch && batch->children.count > 1)
        kwg_print(&out, ", as a %s",
                  batch->children.at[0]->stage->chained ? "chain of sweeps" : "batch");
    kwg_print(&out, "\n");
    if (launch->why)
        kwg_print(&out, "    split: %s\n", launch->why);
    print_leaves(t, &out, launch);
    return kwg_string(&out);
}

/* A child of the root, in words. */
typedef struct item {
    const char *text;
    int number;  /* of a launch, from 1 */
    int earlier; /* the first item with the same text */
} item;

/* Statements with one target differ only in their numbers, as in "u #2". */
static uint64_t hash_without_numbers(const char *text)
{
    uint64_t hash = 0;
    while (*text) {
        if (!strncmp(text, " #", 2))
            text += 2 + strspn(text + 2, "0123456789");
        else
            hash = kwg_mix(hash, (unsigned char)*text++);
    }
    return hash;
}

static int run_length(const item *items, int count, int from, int at)
{
    int length = 0;
    while (at + length < count && items[from + length].earlier == items[at + length].earlier &&
           items[at + length].number)
        length++;
    return length;
}

static const char *span_of(const teller *t, const item *first, int length)
{
    return length == 1
               ? kwg_format(t->arena, " %d", first->number)
               : kwg_format(t->arena, "es %d to %d", first->number, first[length - 1].number);
}

/* Launches that were described before are referred to, and so are swaps in a row. */
static void print_items(teller *t, const item *items, int count)
{
    for (int at = 0, length; at < count; at += length) {
        const item *first = &items[at];
        length = 1;
        if (!first->number) {
            while (at + length < count && first[length].earlier == first->earlier)
                length++;
            kwg_print(&t->out, length > 1 ? "Then: %s (%d times)\n" : "Then: %s\n", first->text,
                      length);
        } else if (first->earlier == at) {
            kwg_print(&t->out, "Launch %d%s", first->number, first->text);
        } else {
            length = run_length(items, count, first->earlier, at);
            const int period = (int)kwg_min(length, at - first->earlier);
            kwg_print(&t->out, "Launch%s: as launch%s%s\n", span_of(t, first, length),
                      span_of(t, &items[first->earlier], period),
                      period < length ? ", over and over" : "");
        }
    }
}

const char *kwg_explain_schedule(const kwg_scheduling *plan, const kwg_schedule *schedule,
                                 kwg_arena *arena)
{
    teller t = {plan, arena, {.arena = arena}};
    KWG_LIST(item) items = {0};
    kwg_map first_with = {.arena = arena};
    int launches = 0;
    for (int index = 0; index < schedule->root->children.count; index++) {
        kwg_tree *child = schedule->root->children.at[index];
        if (child->kind == KWG_REPEAT)
            continue;
        const bool launch = child->kind == KWG_LAUNCH;
        const char *text = launch ? describe_launch(&t, child) : kwg_tree_title(plan, child, arena);
        const uint64_t key = launch ? hash_without_numbers(text) : kwg_hash_text(0, text);
        if (!kwg_map_find(&first_with, key))
            kwg_map_put(&first_with, key, items.count);
        const item next = {text, launch ? ++launches : 0, (int)*kwg_map_find(&first_with, key)};
        *KWG_PUSH(arena, items) = next;
    }
    print_items(&t, items.at, items.count);
    return kwg_string(&t.out);
}

const char *kwg_schedule_title(const kwg_scheduling *plan, const kwg_schedule *schedule,
                               kwg_arena *arena)
{
    const teller t = {plan, arena, {.arena = arena}};
    int launches = 0;
    int64_t partners = 0;
    for (int index = 0; index < schedule->root->children.count; index++) {
        kwg_tree *child = schedule->root->children.at[index];
        const kwg_tree *tile = kwg_tree_find(child, KWG_TILE);
        if (tile && schedule->strategy == KWG_TILED)
            return kwg_format(arena, "tiled %" PRId64 " replays deep, in %stiles of %s points",
                              tile->tiles->window ? tile->tiles->window->depth : schedule->depth,
                              tile->tiles->window ? "overlapped " : "",
                              describe_tiles(&t, tile->tiles));
        launches += child->kind == KWG_LAUNCH;
        partners = kwg_max(partners, child->partners);
    }
    const char *cores =
        partners ? kwg_format(arena, ", shared on %" PRId64 " core%s", partners, plural(partners))
                 : "";
    if (schedule->strategy == KWG_FUSED)
        cores = ", with stages fused in overlapped tiles";
    if (schedule->depth > 1)
        return kwg_format(arena, "one launch runs up to %" PRId64 " replays%s", schedule->depth,
                          cores);
    return kwg_format(arena, "%d launch%s for each replay%s", launches, launches == 1 ? "" : "es",
                      cores);
}

static const char *describe_home(const kwg_scheduling *plan, const kwg_temporary *temporary,
                                 kwg_arena *arena)
{
    const int object = temporary->life.object;
    if (temporary->home == KWG_IN_REGISTERS)
        return "stays in registers";
    if (temporary->home == KWG_IN_RING) {
        const kwg_stage *stage = plan->stage_of[temporary->life.uses->vertex];
        const kwg_interval window = kwg_ring_of(stage, object)->window[stage->pipeline->rank - 1];
        return kwg_format(
            arena, "is in a ring that holds %" PRId64 " %s%s", window.high - window.low + 1,
            stage->pipeline->rank == 2 ? "row" : "plane", plural(window.high - window.low + 1));
    }
    const int buffer = plan->scratch_of[object];
    return kwg_format(arena, "is in scratch buffer %d, of %" PRId64 " bytes%s%s", buffer,
                      plan->scratch.at[buffer - 1],
                      temporary->why ? "; not in a ring, because " : "",
                      temporary->why ? temporary->why : "");
}

static void add_line(kwg_text *out, kwg_map *said, const char *line)
{
    if (!kwg_map_find(said, kwg_hash_text(0, line)))
        kwg_line(out, "%s", line);
    kwg_map_put(said, kwg_hash_text(0, line), 1);
}

const char *kwg_explain_temporaries(const kwg_scheduling *plan, kwg_arena *arena)
{
    kwg_text out = {.arena = arena};
    kwg_map said = {.arena = arena};
    for (int kernel = 0; kernel < plan->unit->kernels.count; kernel++)
        if (!plan->footprints[kernel].cost && !plan->footprints[kernel].has_once)
            add_line(&out, &said,
                     kwg_format(arena, "Kernel %s needs no loop of its own",
                                kwg_kernel_name(plan, kernel)));
    for (int n = plan->inlined.count - 1; n >= 0; n--)
        add_line(&out, &said,
                 kwg_format(arena, "Temporary %s is recomputed where it is read",
                            kwg_storage_name(plan, plan->inlined.at[n])));
    for (int n = 0; n < plan->temporaries.count; n++)
        add_line(&out, &said,
                 kwg_format(arena, "Temporary %s %s",
                            kwg_storage_name(plan, plan->temporaries.at[n].life.object),
                            describe_home(plan, &plan->temporaries.at[n], arena)));
    return kwg_string(&out);
}
