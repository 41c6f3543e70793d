#include "analysis/lifetime.h"

#include "analysis/domain.h"

/* A read is followed back through this many writes; past that, it may need any. */
enum { MAX_COVERS = 12, MAX_WRITES = 1024 };

typedef struct cells {
    kwg_interval axis[4];
} cells;

/* One read, and the writes before it. */
typedef struct coverage {
    const kwg_unit *unit;
    const kwg_storage *storage;
    const kwg_use *read;
    int earliest; /* use that it needs */
} coverage;

static cells cells_of(const kwg_use *use)
{
    cells box;
    for (int axis = 0; axis < 4; axis++)
        box.axis[axis] =
            (kwg_interval){use->access->reach[axis].low, use->access->reach[axis].high};
    return box;
}

static cells common(cells a, cells b)
{
    for (int axis = 0; axis < 4; axis++)
        a.axis[axis] = (kwg_interval){kwg_max(a.axis[axis].low, b.axis[axis].low),
                                      kwg_min(a.axis[axis].high, b.axis[axis].high)};
    return a;
}

static bool is_empty(cells box)
{
    for (int axis = 0; axis < 4; axis++)
        if (box.axis[axis].low > box.axis[axis].high)
            return true;
    return false;
}

static const kwg_kernel *kernel_of(const kwg_unit *unit, const kwg_use *use)
{
    return &unit->kernels.at[kwg_kernel_of(use->vertex)];
}

/* Whether each point of one domain has the same subscripts in both, along the first `axes`. */
static bool same_subscripts(const kwg_unit *unit, const kwg_use *a, const kwg_use *b, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        if (!kwg_affine_equal(&a->access->index[axis], &b->access->index[axis]))
            return false;
    return a->access->phase == KWG_POINTS && b->access->phase == KWG_POINTS &&
           kwg_same_domain(kernel_of(unit, a), kernel_of(unit, b));
}

/* Whether the write sets every cell that lies both in its reach and in the read's. */
static bool is_solid(const coverage *c, const kwg_use *write)
{
    const kwg_access *access = write->access;
    if (access->atomic || access->conditional)
        return false;
    if (same_subscripts(c->unit, write, c->read, 4))
        return true;
    /* A sweep may not have come to the cell yet. */
    if (write->vertex == c->read->vertex && kwg_is_swept(&kernel_of(c->unit, write)->domain))
        return false;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_affine *index = &access->index[axis];
        if (index->unknown != KWG_EXACT || access->reach[axis].modulus > 1 ||
            (kwg_affine_moves(index) && (axis == 3 || !kwg_affine_is_shift(index, axis))))
            return false;
    }
    return kernel_of(c->unit, write)->domain.kind != KWG_LISTED;
}

/* Takes away the latest of the first `count` writes, and asks the same of the pieces left. */
static bool is_covered(coverage *c, cells box, int count, int depth)
{
    if (is_empty(box))
        return true;
    const kwg_use *write = NULL;
    for (int looked = 0; !write && count && looked < MAX_WRITES; looked++) {
        const int at = c->storage->writes.at[--count];
        if (is_empty(common(box, cells_of(&c->storage->uses.at[at]))))
            continue;
        c->earliest = (int)kwg_min(c->earliest, at);
        write = is_solid(c, &c->storage->uses.at[at]) ? &c->storage->uses.at[at] : NULL;
    }
    if (!write || depth == MAX_COVERS)
        return false;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_interval cut = cells_of(write).axis[axis];
        cells below = box, above = box;
        below.axis[axis].high = cut.low - 1;
        above.axis[axis].low = cut.high + 1;
        if (!is_covered(c, below, count, depth + 1) || !is_covered(c, above, count, depth + 1))
            return false;
        box.axis[axis] = common(box, cells_of(write)).axis[axis];
    }
    return true;
}

static kwg_unwritten follow_read(coverage *c, int writes_before)
{
    const kwg_storage *storage = c->storage;
    /* Even a read of no cells needs a write before it. */
    if (writes_before && is_empty(cells_of(c->read)))
        c->earliest = storage->writes.at[writes_before - 1];
    if (is_covered(c, cells_of(c->read), writes_before, 0))
        return KWG_ALL_WRITTEN;
    c->earliest = 0;
    if (storage->writes.count > MAX_WRITES)
        return KWG_NOT_YET_WRITTEN;
    for (int n = 0; n < storage->writes.count; n++) {
        const cells written = cells_of(&storage->uses.at[storage->writes.at[n]]);
        if (!is_covered(c, common(written, cells_of(c->read)), writes_before, 0))
            return KWG_NOT_YET_WRITTEN;
    }
    return KWG_NEVER_WRITTEN;
}

static bool fits_a_register(const kwg_unit *unit, const kwg_use *use, const kwg_use *first)
{
    const kwg_access *access = use->access;
    const kwg_affine *component = &access->index[KWG_COMPONENT_AXIS];
    const kw_shape *shape = &unit->objects.at[use->object].shape;
    /* Over fewer axes than its domain has, several points would share a cell. */
    return same_subscripts(unit, use, first, 3) && kwg_access_is_shift(unit, access) &&
           shape->rank == kernel_of(unit, use)->rank && kwg_affine_is_constant(component) &&
           !component->sized && component->offset >= 0 && component->offset < shape->components &&
           !access->guarded && !access->atomic;
}

static void check_written(const kwg_unit *unit, const kwg_storage *storage, kwg_escape *escape)
{
    const kwg_use *first = storage->uses.at;
    const bool carried = kwg_is_swept(&kernel_of(unit, first)->domain) && storage->writes.count &&
                         first[storage->writes.at[0]].vertex == first->vertex;
    if (!first->writes && !carried)
        kwg_refuse_kernel(escape, KW_ERROR_STATE, kernel_of(unit, first), first->access->statement,
                          "it reads the temporary %s, which nothing has written; a temporary lasts "
                          "only within a merger, or within one replay of a sequence",
                          kwg_describe_name(unit->objects.at[first->object].name, "array").text);
}

/* Each use starts a lifetime, which takes in the earlier ones that it needs. */
static void split_uses(const kwg_unit *unit, const kwg_storage *storage, kwg_lifetimes *lives,
                       kwg_arena *arena)
{
    const int own = lives->count;
    for (int at = 0, writes = 0; at < storage->uses.count;
         writes += storage->uses.at[at++].writes) {
        const kwg_use *use = &storage->uses.at[at];
        coverage c = {unit, storage, use, at};
        kwg_lifetime life = {use->object, use, 1, KWG_ALL_WRITTEN, true};
        if (!use->writes || use->access->atomic)
            life.unwritten = follow_read(&c, writes);
        while (lives->count > own) {
            const kwg_lifetime *last = &lives->at[lives->count - 1];
            if (life.uses <= &storage->uses.at[c.earliest] &&
                kwg_last_kernel(last) != kwg_first_kernel(&life))
                break;
            life.uses = last->uses;
            life.use_count += last->use_count;
            life.unwritten = last->unwritten > life.unwritten ? last->unwritten : life.unwritten;
            lives->count--;
        }
        *KWG_PUSH(arena, *lives) = life;
    }
    for (int index = own; index < lives->count; index++) {
        kwg_lifetime *life = &lives->at[index];
        for (int n = 0; n < life->use_count; n++)
            life->pointwise &= fits_a_register(unit, &life->uses[n], life->uses);
    }
}

kwg_lifetimes kwg_find_lifetimes(const kwg_dependences *graph, kwg_arena *arena)
{
    const kwg_unit *unit = graph->unit;
    kwg_lifetimes lives = {0};
    for (int object = 0; object < unit->objects.count; object++) {
        const kwg_storage *storage = &graph->storages[kwg_storage_index(unit, object)];
        if (!unit->objects.at[object].temporary || !storage->uses.count)
            continue;
        check_written(unit, storage, arena->escape);
        split_uses(unit, storage, &lives, arena);
    }
    return lives;
}
