/* Each use is compared with the earlier uses of its storage, latest first, up to a write that may
 * touch all of its cells: what came before that is ordered through it. */
#include "analysis/dependence.h"

#include "analysis/overlap.h"

typedef struct finder {
    kwg_dependences *graph;
    const kwg_unit *unit;
    kwg_arena *arena;
    kwg_map merged; /* the edges into the vertex in hand */
    int storage_count;
    KWG_LIST(int) * touched; /* by vertex: its storages */
    int *passed;             /* by storage: the uses of earlier vertices */
} finder;

int kwg_storage_index(const kwg_unit *unit, int object)
{
    if (object == KWG_OUTPUT_STREAM)
        return unit->memories.count + unit->objects.count;
    const kwg_object *described = &unit->objects.at[object];
    return described->kind == KWG_ARRAY ? described->memory : unit->memories.count + object;
}

static void add_use(finder *f, kwg_use use, kwg_arena *scratch)
{
    const int index = kwg_storage_index(f->unit, use.object);
    kwg_storage *storage = &f->graph->storages[index];
    if (!storage->uses.count || storage->uses.at[storage->uses.count - 1].vertex != use.vertex) {
        storage->shared |= storage->uses.count > 0;
        *KWG_PUSH(scratch, f->touched[use.vertex]) = index;
    }
    if (use.writes)
        *KWG_PUSH(f->arena, storage->writes) = storage->uses.count;
    storage->changes |= use.writes;
    *KWG_PUSH(f->arena, storage->uses) = use;
}

static void list_uses(finder *f, kwg_vertex vertex, kwg_arena *scratch)
{
    const kwg_footprint *footprint = &f->graph->footprints[kwg_kernel_of(vertex)];
    const kwg_phase phase = kwg_phase_of(vertex);
    for (int n = 0; n < footprint->accesses.count; n++) {
        const kwg_access *access = &footprint->accesses.at[n];
        if (access->phase == phase && f->unit->objects.at[access->object].kind == KWG_ARRAY)
            add_use(f, (kwg_use){vertex, access->object, access->writes, .access = access},
                    scratch);
    }
    for (int n = 0; n < footprint->scalars.count; n++) {
        const kwg_scalar_access *scalar = &footprint->scalars.at[n];
        if (scalar->uses & (phase == KWG_POINTS ? KWG_READ_AT_POINTS : KWG_READ_ONCE))
            add_use(f, (kwg_use){vertex, scalar->object, .writes = false}, scratch);
        if (phase == KWG_ONCE && scalar->uses & KWG_ASSIGNED)
            add_use(f, (kwg_use){vertex, scalar->object, .writes = true}, scratch);
    }
    if (phase == KWG_POINTS && footprint->prints)
        add_use(f, (kwg_use){vertex, KWG_OUTPUT_STREAM, .writes = true}, scratch);
}

static void follow_steps(finder *f)
{
    kwg_dependences *graph = f->graph;
    const kwg_unit *unit = f->unit;
    int section = 0, length = 0;
    graph->carried = unit->replayed && unit->kernels.count <= unit->tuning->horizon;
    for (int index = 0; index < unit->steps.count; index++) {
        const kwg_step *step = &unit->steps.at[index];
        graph->carried &= step->kind != KWG_STEP_HOST;
        if (step->kind == KWG_STEP_SWAP) {
            const int a = unit->objects.at[step->swapped[0]].memory;
            const int b = unit->objects.at[step->swapped[1]].memory;
            const int first = graph->successor[a];
            graph->successor[a] = graph->successor[b];
            graph->successor[b] = first;
            graph->storages[a].changes = graph->storages[a].shared = true;
            graph->storages[b].changes = graph->storages[b].shared = true;
            continue;
        }
        if (step->kind != KWG_STEP_KERNEL || length == unit->tuning->horizon) {
            section++;
            length = 0;
        }
        if (step->kind == KWG_STEP_KERNEL) {
            graph->step_of[step->kernel] = index;
            graph->section_of[step->kernel] = section;
            length++;
        }
    }
}

static int period_of(const kwg_dependences *graph)
{
    int64_t period = 1;
    for (int memory = 0; memory < graph->unit->memories.count; memory++) {
        int64_t length = 1;
        for (int at = graph->successor[memory]; at != memory; at = graph->successor[at])
            length++;
        period *= length / kwg_gcd(period, length);
        if (period > graph->unit->tuning->longest_period)
            return 0;
    }
    return (int)period;
}

/* An offset of about a whole extent is a periodic neighbour's. */
static kwg_interval short_way(kwg_dependences *graph, const kwg_use *use, int axis,
                              unsigned *periodic)
{
    const kwg_object *objects = graph->unit->objects.at;
    const int64_t extent = objects[objects[use->object].root].shape.extent[axis];
    const kwg_interval offset = use->offset[axis];
    const int64_t turn = 2 * offset.low > extent ? extent : 2 * offset.high < -extent ? -extent : 0;
    if (!turn || extent < 2 || (graph->around[axis] && graph->around[axis] != extent))
        return offset;
    graph->around[axis] = extent;
    *periodic |= 1U << axis;
    return (kwg_interval){offset.low - turn, offset.high - turn};
}

static void add_edge(finder *f, kwg_dependence edge)
{
    const uint64_t key = (uint64_t)edge.from << 36 | (uint64_t)(edge.object + 1) << 10 |
                         (uint64_t)edge.replays << 2 | edge.kind;
    const int64_t *known = kwg_map_find(&f->merged, key);
    if (!known) {
        kwg_map_put(&f->merged, key, f->graph->edges.count);
        *KWG_PUSH(f->arena, f->graph->edges) = edge;
        return;
    }
    kwg_dependence *same = &f->graph->edges.at[*known];
    same->pointwise &= edge.pointwise;
    same->periodic |= edge.periodic;
    for (int axis = 0; axis < 3; axis++)
        same->distance[axis] = kwg_hull(same->distance[axis], edge.distance[axis]);
}

static kwg_dependence unbounded_edge(kwg_vertex from, kwg_vertex to, kwg_dependence_kind kind,
                                     int object)
{
    const kwg_interval far = {-KWG_FAR, KWG_FAR};
    return (kwg_dependence){from, to, kind, object, .distance = {far, far, far}};
}

static void compare(finder *f, const kwg_use *a, const kwg_use *b, int replays)
{
    const kwg_kernel *kernels = f->unit->kernels.at;
    const kwg_dependence_kind kind = !a->writes ? KWG_ANTI : b->writes ? KWG_OUTPUT : KWG_FLOW;
    kwg_dependence edge = unbounded_edge(a->vertex, b->vertex, kind, b->object);
    edge.replays = replays;
    edge.pointwise = a->vertex == b->vertex && kwg_phase_of(a->vertex) == KWG_ONCE;
    if (a->access) {
        const kwg_meeting meeting =
            kwg_meet(f->unit, a->access, &kernels[kwg_kernel_of(a->vertex)], b->access,
                     &kernels[kwg_kernel_of(b->vertex)], replays > 0);
        if (meeting == KWG_APART)
            return;
        edge.pointwise |= meeting == KWG_POINTWISE;
    }
    const bool stays =
        edge.pointwise && a->vertex == b->vertex && !f->graph->positions[a->vertex].moves;
    for (int axis = 0; axis < 3; axis++) {
        if (stays)
            edge.distance[axis] = (kwg_interval){0, 0};
        else if (a->access)
            edge.distance[axis] = kwg_difference_of(short_way(f->graph, a, axis, &edge.periodic),
                                                    short_way(f->graph, b, axis, &edge.periodic));
    }
    add_edge(f, edge);
}

/* Two accesses can each meet a[i,i] point to point, along different axes, and yet cross. */
static bool is_diagonal(const kwg_access *access)
{
    for (int coordinate = 0; coordinate < 3; coordinate++) {
        int subscripts = 0;
        for (int axis = 0; axis < 4; axis++)
            subscripts += access->index[axis].coefficient[coordinate] != 0;
        if (subscripts > 1)
            return true;
    }
    return false;
}

/* A temporary may be in another place for each of its lifetimes, so nothing is ordered through it.
 */
static bool hides(const finder *f, const kwg_use *write, const kwg_use *use)
{
    if (!write->writes || !use->access)
        return write->writes;
    const kwg_object *object = &f->unit->objects.at[use->object];
    if (object->temporary || f->unit->memories.at[object->memory].shared ||
        is_diagonal(write->access))
        return false;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_reach *outer = &write->access->reach[axis], *inner = &use->access->reach[axis];
        if (outer->low > inner->low || outer->high < inner->high ||
            (outer->modulus > 1 && (inner->modulus % outer->modulus ||
                                    (inner->residue - outer->residue) % outer->modulus)))
            return false;
    }
    return true;
}

/* Compares a use with the first `count` of a storage. True if a write hid what came before. */
static bool look_back(finder *f, const kwg_storage *storage, int count, const kwg_use *use,
                      int replays)
{
    const int *section_of = f->graph->section_of;
    int next = count;
    if (!use->writes) {
        int low = 0;
        for (next = storage->writes.count; low < next;) {
            const int middle = (low + next) / 2;
            if (storage->writes.at[middle] < count)
                low = middle + 1;
            else
                next = middle;
        }
    }
    kwg_vertex hidden_by = -1;
    while (next--) {
        const kwg_use *earlier = &storage->uses.at[use->writes ? next : storage->writes.at[next]];
        if (hidden_by >= 0 && earlier->vertex != hidden_by)
            break;
        if (!f->graph->carried &&
            section_of[kwg_kernel_of(earlier->vertex)] != section_of[kwg_kernel_of(use->vertex)])
            break;
        compare(f, earlier, use, replays);
        hidden_by = hides(f, earlier, use) ? earlier->vertex : hidden_by;
    }
    return hidden_by >= 0;
}

static void look_back_over_replays(finder *f, int index, const kwg_use *use)
{
    const kwg_dependences *graph = f->graph;
    const int own = index;
    for (int replays = 1; replays == 1 || index != own; replays++) {
        index = use->access ? graph->successor[index] : index;
        if (look_back(f, &graph->storages[index], graph->storages[index].uses.count, use, replays))
            return;
    }
}

static void find_edges_into(finder *f, kwg_vertex vertex, bool carried)
{
    kwg_dependences *graph = f->graph;
    kwg_map_clear(&f->merged);
    for (int n = 0; n < f->touched[vertex].count; n++) {
        const int index = f->touched[vertex].at[n];
        const kwg_storage *storage = &graph->storages[index];
        const int first = f->passed[index];
        for (int at = first; at < storage->uses.count && storage->uses.at[at].vertex == vertex;
             at++, f->passed[index]++) {
            if (carried)
                look_back_over_replays(f, index, &storage->uses.at[at]);
            else
                look_back(f, storage, first, &storage->uses.at[at], 0);
        }
    }
    const kwg_footprint *footprint = &graph->footprints[kwg_kernel_of(vertex)];
    for (int n = 0; n < footprint->scalars.count; n++)
        if (!carried && kwg_phase_of(vertex) == KWG_ONCE && footprint->reductions &&
            footprint->scalars.at[n].uses & KWG_ASSIGNED)
            add_edge(
                f, unbounded_edge(vertex - 1, vertex, KWG_REDUCE, footprint->scalars.at[n].object));
}

void kwg_find_dependences(kwg_dependences *graph, const kwg_unit *unit,
                          const kwg_footprint *footprints, kwg_arena *arena, kwg_arena *scratch)
{
    const int vertices = 2 * unit->kernels.count;
    finder f = {graph,
                unit,
                arena,
                {.arena = scratch},
                .storage_count = kwg_storage_index(unit, KWG_OUTPUT_STREAM) + 1};
    f.touched = kwg_alloc(scratch, (size_t)vertices + 1, sizeof *f.touched);
    *graph = (kwg_dependences){.unit = unit,
                               .footprints = footprints,
                               .positions = KWG_NEW(arena, kwg_position, vertices + 1),
                               .storages = KWG_NEW(arena, kwg_storage, f.storage_count),
                               .step_of = KWG_NEW(arena, int, unit->kernels.count + 1),
                               .section_of = KWG_NEW(arena, int, unit->kernels.count + 1),
                               .first_edge = KWG_NEW(arena, int, vertices + 1),
                               .successor = KWG_NEW(arena, int, unit->memories.count + 1)};
    for (int memory = 0; memory < unit->memories.count; memory++)
        graph->successor[memory] = memory;
    follow_steps(&f);
    graph->period = period_of(graph);
    graph->carried &= graph->period > 0;
    for (kwg_vertex vertex = 0; vertex < vertices; vertex++)
        list_uses(&f, vertex, scratch);
    kwg_find_positions(graph, scratch);

    f.passed = KWG_NEW(scratch, int, f.storage_count);
    for (kwg_vertex vertex = 0; vertex < vertices; vertex++) {
        find_edges_into(&f, vertex, false);
        graph->first_edge[vertex + 1] = graph->edges.count;
    }
    f.passed = KWG_NEW(scratch, int, f.storage_count);
    for (kwg_vertex vertex = 0; vertex < vertices && graph->carried; vertex++)
        find_edges_into(&f, vertex, true);
}
