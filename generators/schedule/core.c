/* What overlapped tiles can leave out: the cells that a replay overwrites unread, and the tests for
 * boundaries in the core of the grid. */
#include "schedule/window.h"

static int find_cover(const kwg_stencil *stencil, int field)
{
    int cover = KWG_NO_UPDATE;
    for (int index = 0; index < stencil->updates.count; index++) {
        const kwg_update *update = &stencil->updates.at[index];
        if (cover != KWG_NO_UPDATE && update->leaf != stencil->updates.at[cover].leaf)
            break;
        KWG_EACH (const kwg_tap, tap, update->taps) {
            const kwg_instruction *access = &update->leaf->stage->body->code.at[tap->access];
            if (tap->field != field)
                continue;
            if (!tap->writes)
                return KWG_NO_UPDATE;
            if (cover == KWG_NO_UPDATE && !access->predicate && !access->region && !update->locator)
                cover = index;
        }
    }
    return cover;
}

static kwg_interval span_of(const kwg_box *box, int axis)
{
    return (kwg_interval){box->begin[axis], box->begin[axis] + box->count[axis]};
}

static void narrow(kwg_box *box, int axis, kwg_interval to)
{
    const int64_t end = kwg_min(span_of(box, axis).high, to.high);
    box->begin[axis] = kwg_max(box->begin[axis], to.low);
    box->count[axis] = kwg_max(0, end - box->begin[axis]);
}

/* The cells that have memory in each storage that swaps bring to the field. */
static void find_box(const kwg_unit *unit, const kwg_stencil *stencil, kwg_field *field)
{
    const kw_shape *shape = &unit->objects.at[field->root].shape;
    for (int axis = 0; axis < 3; axis++) {
        field->box.begin[axis] = kwg_shape_begin(shape, axis);
        field->box.count[axis] = kwg_shape_end(shape, axis) - field->box.begin[axis];
        const kwg_field *other = field;
        do {
            const kwg_memory *memory = &unit->memories.at[other->memory];
            if (memory->partial)
                narrow(&field->box, axis, (kwg_interval){memory->begin[axis], memory->end[axis]});
            other = &stencil->fields.at[other->successor];
        } while (other != field);
    }
}

static kwg_presence presence_of(const kwg_update *update, const kwg_box *core, bool sparse)
{
    bool contains = !update->locator, meets = true;
    for (int axis = 0; axis < 3; axis++) {
        const kwg_interval own = span_of(&update->box, axis), inner = span_of(core, axis);
        contains &= own.low <= inner.low && own.high >= inner.high;
        meets &= own.low < inner.high && own.high > inner.low;
    }
    if (contains || !meets)
        return contains ? KWG_EVERYWHERE : KWG_NOWHERE;
    return update->locator || sparse ? KWG_IN_SPOTS : KWG_SOMEWHERE;
}

void kwg_find_core(const kwg_unit *unit, kwg_stencil *stencil, double points)
{
    const int rim = unit->tuning->window_rim;
    stencil->core =
        (kwg_box){.step = {1, 1, 1}, .count = {KWG_FAR, KWG_FAR, stencil->rank > 2 ? KWG_FAR : 1}};
    for (int n = 0; n < stencil->fields.count; n++) {
        kwg_field *field = &stencil->fields.at[n];
        field->cover = find_cover(stencil, n);
        find_box(unit, stencil, field);
        for (int axis = 0; axis < stencil->rank; axis++) {
            const kwg_interval own = span_of(&field->box, axis);
            const int64_t extent = unit->objects.at[field->root].shape.extent[axis];
            narrow(&stencil->core, axis,
                   (kwg_interval){kwg_max(0, own.low) + rim, kwg_min(extent, own.high) - rim});
        }
    }
    KWG_EACH (kwg_update, u, stencil->updates)
        u->presence = presence_of(u, &stencil->core, kwg_is_sparse(unit->tuning, &u->box, points));
}
