/* A step of the wave through an overlapped tile.
 *
 * A work-item starts to load a later row of each field, runs every instance on the row that its lag
 * gives, and stores a row of the last versions. Then all windows age by a row, and the rows that
 * neighbours read go to local memory. An instance past the end of a pass changes nothing. */
#include "loops/window.h"

static kw_type type_of(const kwg_wave *v, int field)
{
    return v->w->plan->unit->objects.at[v->stencil->fields.at[field].root].type;
}

static int64_t items_of(const kwg_wave *v)
{
    return v->window->items[0] * v->window->items[1];
}

/* A cell of the work-item, in the row that is `lag` behind the front. */
typedef struct spot {
    int64_t cell[2], lag;
} spot;

static spot spot_of(const kwg_wave *v, int64_t number, int64_t lag)
{
    return (spot){{number % v->window->cells[0], number / v->window->cells[0]}, lag};
}

/* Its position less `from`. Sums with constants come last, so that all spots share the rest. */
static kwg_value position_of(const kwg_wave *v, spot at, int axis, kwg_value from)
{
    const kwg_value base = axis == v->along ? v->front : v->first[axis];
    return kwg_weave_plus(v->w, from ? kwg_weave(v->w, KWG_SUB, KW_I32, base, from) : base,
                          axis == v->along ? -at.lag : at.cell[axis]);
}

static kwg_value is_within(const kwg_wave *v, spot at, const kwg_bounds *box,
                           const kwg_interval *margin)
{
    kwg_weaver *w = v->w;
    kwg_value all = 0;
    for (int axis = 0; axis <= v->along; axis++) {
        const kwg_interval more = margin ? margin[axis] : (kwg_interval){0, 0};
        const kwg_value place =
            kwg_weave_plus(w, position_of(v, at, axis, box->begin[axis]), -more.low);
        all = kwg_weave_both(
            w, all,
            kwg_weave_within(w, place, kwg_weave_plus(w, box->count[axis], more.high - more.low)));
    }
    return all;
}

kwg_value kwg_wave_is_active(const kwg_wave *v, const kwg_update_state *state, int64_t replay)
{
    return kwg_weave(v->w, KWG_LT, KWG_BOOL, kwg_weave_constant(v->w, KW_I32, replay),
                     state->replays);
}

static kwg_value runs_at(const kwg_wave *v, const kwg_update_state *state, int64_t replay, spot at)
{
    const kwg_presence presence = v->stencil->updates.at[state - v->updates].presence;
    const kwg_value inside =
        v->in_core && presence == KWG_EVERYWHERE ? 0 : is_within(v, at, &state->box, NULL);
    return v->in_core && replay < v->window->depth
               ? inside
               : kwg_weave_both(v->w, inside, kwg_wave_is_active(v, state, replay));
}

/* If the tile's edges fall between work-items, one test serves all their cells in a row. */
static kwg_value is_owned(const kwg_wave *v, spot at)
{
    const kwg_window *window = v->window;
    if (window->size[0] % window->cells[0] == 0 && window->margin[0].low % window->cells[0] == 0)
        at.cell[0] = 0;
    return is_within(v, at, &v->tile, NULL);
}

static kwg_column *column_of(kwg_wave *v, int version, int64_t x, int64_t y)
{
    const int64_t *cells = v->window->cells;
    const uint64_t key = (uint64_t)version << 32 | (uint64_t)(uint16_t)x << 16 | (uint16_t)y;
    const int64_t *known = kwg_map_find(&v->column_at, key);
    if (known)
        return v->columns.at[*known];
    const bool own = x >= 0 && x < cells[0] && y >= 0 && y < cells[1];
    kwg_column *made = KWG_NEW(v->w->arena, kwg_column, 1);
    *made = (kwg_column){
        version, {x, y}, .youngest = own ? 0 : v->window->versions.at[version].shared_age};
    kwg_map_put(&v->column_at, key, v->columns.count);
    return *KWG_PUSH(v->w->arena, v->columns) = made;
}

static int older_row(const kwg_wave *v, kwg_column *of, int64_t age)
{
    const kw_type type = type_of(v, v->window->versions.at[of->version].field);
    int variable = 0;
    for (int row = 0; row < age - of->youngest; row++) {
        if (row == of->older.count)
            *KWG_PUSH(v->w->arena, of->older) = kwg_weave_variable(v->w, type);
        variable = of->older.at[row];
    }
    return variable;
}

/* A work-item at the group's edge reads past its plane, so each turn has an array of its own. */
static kwg_instruction local_access(kwg_wave *v, kwg_op op, kwg_column *owner, int64_t neighbour,
                                    int step)
{
    kwg_weaver *w = v->w;
    kwg_unit *unit = &w->own->unit;
    const kw_type type = type_of(v, v->window->versions.at[owner->version].field);
    const int turns = v->window->turns;
    if (!v->planes[type]) {
        v->planes[type] = unit->objects.count + 1;
        for (int turn = 0; turn < turns; turn++) {
            *KWG_PUSH(w->plan->arena, unit->objects) = (kwg_object){
                KWG_LOCAL_ARRAY, type, "planes", .shape = {1, 1, .extent = {2 * v->slack, 1, 1}}};
            KWG_PUSH(w->plan->arena, w->own->stand_ins);
        }
    }
    const int first = v->planes[type] - 1;
    if (!owner->plane) {
        owner->plane = unit->objects.at[first].shape.extent[0] - v->slack;
        for (int turn = 0; turn < turns; turn++)
            unit->objects.at[first + turn].shape.extent[0] += items_of(v);
    }
    return (kwg_instruction){(uint8_t)op, (uint8_t)type,
                             .operand = {kwg_weave_plus(w, v->item, owner->plane + neighbour)},
                             .object = first + step % turns};
}

static kwg_value entering_row(kwg_wave *v, kwg_column *of)
{
    if (of->entering)
        return of->entering;
    const int64_t *cells = v->window->cells;
    int64_t cell[2], neighbour = 0;
    for (int axis = 1; axis >= 0; axis--) {
        cell[axis] = (of->cell[axis] % cells[axis] + cells[axis]) % cells[axis];
        neighbour =
            neighbour * v->window->items[axis] + (of->cell[axis] - cell[axis]) / cells[axis];
    }
    kwg_column *owner = column_of(v, of->version, cell[0], cell[1]);
    older_row(v, owner, of->youngest);
    return of->entering =
               kwg_weave_here(v->w, local_access(v, KWG_LOAD, owner, neighbour, v->step));
}

static kwg_value tapped(kwg_wave *v, const kwg_instance *instance, int index, spot at)
{
    const kwg_tap *tap = &instance->update->taps.at[index];
    if (instance->source[index] == KWG_ZEROS)
        return kwg_weave_constant(v->w, type_of(v, tap->field), 0);
    kwg_column *of = column_of(v, instance->source[index], at.cell[0] + tap->offset[0],
                               v->along > 1 ? at.cell[1] + tap->offset[1] : 0);
    const int64_t age = kwg_age_at(v->window, instance, index);
    return age == of->youngest ? entering_row(v, of) : kwg_weave_read(v->w, older_row(v, of, age));
}

static void age_windows(kwg_wave *v)
{
    kwg_weaver *w = v->w;
    const kwg_instruction barrier = {.op = KWG_BARRIER};
    for (int index = 0; index < v->columns.count; index++)
        if (v->columns.at[index]->older.count)
            entering_row(v, v->columns.at[index]);
    if (v->window->turns == 1)
        kwg_weave_here(w, barrier);
    for (int index = 0; index < v->columns.count; index++) {
        kwg_column *of = v->columns.at[index];
        for (int n = of->older.count - 1; n >= 0; n--)
            kwg_weave_write(w, of->older.at[n],
                            n ? kwg_weave_read(w, of->older.at[n - 1]) : of->entering, 0);
        of->entering = 0;
        if (!of->plane)
            continue;
        kwg_instruction store = local_access(v, KWG_STORE, of, 0, v->step + 1);
        store.operand[KWG_STORED] =
            kwg_weave_read(w, older_row(v, of, v->window->versions.at[of->version].shared_age));
        kwg_weave_here(w, store);
    }
    kwg_weave_here(w, barrier);
}

/* Whether a replay overwrites the whole core of a field unread. */
static bool is_covered(const kwg_wave *v, int field)
{
    const int cover = v->stencil->fields.at[field].cover;
    return cover != KWG_NO_UPDATE && v->stencil->updates.at[cover].presence == KWG_EVERYWHERE;
}

/* The access to a field as `replay` begins, which spares the cells that it will overwrite unread.
 */
static kwg_instruction field_access(const kwg_wave *v, kwg_op op, int named, int64_t replay,
                                    spot at)
{
    kwg_weaver *w = v->w;
    const kwg_unit *unit = w->plan->unit;
    const int cover = v->stencil->fields.at[named].cover;
    const int storage = kwg_field_after(v->stencil, named, replay);
    const kwg_field *field = &v->stencil->fields.at[storage];
    const int memory = field->memory + (op == KWG_STORE ? unit->memories.count : 0);
    kwg_instruction in = {(uint8_t)op, (uint8_t)type_of(v, storage),
                          .object = kwg_weave_array(w, field->root, memory)};
    for (int axis = 0; axis <= v->along; axis++)
        in.operand[axis] =
            kwg_weave_plus(w, kwg_weave_long(w, axis == v->along ? v->front : v->first[axis]),
                           axis == v->along ? -at.lag : at.cell[axis]);
    if (field->component)
        in.operand[KWG_COMPONENT_AXIS] = kwg_weave_constant(w, KW_I64, field->component);
    in.predicate = v->in_core ? 0 : is_within(v, at, &v->arrays[storage], NULL);
    if (cover != KWG_NO_UPDATE)
        in.predicate = kwg_weave_both(
            w, in.predicate,
            kwg_weave(w, KWG_NOT, KWG_BOOL, runs_at(v, &v->updates[cover], replay, at), 0));
    return in;
}

static int loading_row(kwg_wave *v, kwg_column *of)
{
    if (!of->loading) {
        of->loading = KWG_NEW(v->w->arena, int, v->window->lead);
        for (int n = 0; n < v->window->lead; n++)
            of->loading[n] = kwg_weave_variable(v->w, type_of(v, of->version));
    }
    return of->loading[v->step % v->window->lead];
}

/* A covered field is needed only at the rim, so it takes no registers to load ahead. */
static void load_row(kwg_wave *v, int field, int64_t cell)
{
    kwg_weaver *w = v->w;
    spot at = spot_of(v, cell, v->window->versions.at[field].trail.lag);
    kwg_column *of = column_of(v, field, at.cell[0], at.cell[1]);
    const kwg_value nothing = kwg_weave_constant(w, type_of(v, field), 0);
    if (is_covered(v, field)) {
        of->entering =
            v->in_core ? nothing : kwg_weave_here(w, field_access(v, KWG_LOAD, field, 0, at));
        return;
    }
    /* The choice frees the variable for the next load. A plain copy would be moved to after that
     * load, and wait for it. */
    const int variable = loading_row(v, of);
    const kwg_value always =
        kwg_weave(w, KWG_EQ, KWG_BOOL, v->zero, kwg_weave_constant(w, KW_I32, 0));
    of->entering = kwg_weave_select(w, always, kwg_weave_read(w, variable), nothing);
    at.lag -= v->window->lead;
    kwg_weave_write(w, variable, kwg_weave_here(w, field_access(v, KWG_LOAD, field, 0, at)), 0);
}

static void store_row(kwg_wave *v, int named, int64_t cell)
{
    const kwg_window *window = v->window;
    const int version = window->last[kwg_field_after(v->stencil, named, window->depth)];
    const spot at = spot_of(v, cell, window->versions.at[version].trail.lag);
    kwg_instruction store = field_access(v, KWG_STORE, named, window->depth, at);
    store.predicate = kwg_weave_both(v->w, store.predicate, is_owned(v, at));
    store.operand[KWG_STORED] = column_of(v, version, at.cell[0], at.cell[1])->entering;
    kwg_weave_here(v->w, store);
}

/* In the core, a field that the next replay overwrites is stored only as a run ends. */
static void store_rows(kwg_wave *v, int field)
{
    const kwg_window *window = v->window;
    const bool rarely = v->in_core && is_covered(v, field);
    if (rarely)
        kwg_weave_open(
            v->w, KWG_IF,
            kwg_weave(v->w, KWG_NOT, KWG_BOOL,
                      kwg_wave_is_active(v, &v->updates[v->stencil->fields.at[field].cover],
                                         window->depth),
                      0));
    for (int64_t cell = 0; cell < window->cells[0] * window->cells[1]; cell++)
        store_row(v, field, cell);
    if (rarely)
        kwg_weave_open(v->w, KWG_END, 0);
}

static kwg_update_state *state_of(const kwg_wave *v, const kwg_instance *instance)
{
    return &v->updates[instance->update - v->stencil->updates.at];
}

/* A point that is outside the grid counts as at its edge, where a tile reports the fault. */
static void locate(const kwg_wave *v, kwg_site *site, kwg_value point, kwg_value position[3])
{
    kwg_weaver *w = v->w;
    const kwg_update *update = site->instance->update;
    const kwg_update_state *state = state_of(v, site->instance);
    site->coordinate[0] =
        kwg_weave_long(w, kwg_weave(w, KWG_ADD, KW_I32, state->first_point, point));
    for (int axis = 1; axis < 3; axis++)
        site->coordinate[axis] = kwg_weave_long(w, state->anchor[axis]);
    kwg_weave_subscripts(w, site, position);
    for (int axis = 0; axis <= v->along; axis++) {
        const kwg_value begin = state->box.begin[axis];
        const kwg_value last =
            kwg_weave_plus(w, kwg_weave(w, KWG_ADD, KW_I32, begin, state->box.count[axis]), -1);
        kwg_value at = kwg_weave_plus(w, position[axis], update->anchor[axis]);
        at = kwg_weave(w, KWG_MAX, KW_I64, at, kwg_weave_long(w, begin));
        position[axis] = kwg_weave(w, KWG_CONVERT, KW_I32,
                                   kwg_weave(w, KWG_MIN, KW_I64, at, kwg_weave_long(w, last)), 0);
    }
}

kwg_sighting kwg_wave_look(const kwg_wave *v, const kwg_instance *instance)
{
    kwg_weaver *w = v->w;
    const kwg_update_state *state = state_of(v, instance);
    kwg_site site = {.instance = instance};
    kwg_value position[3], mine = 0;
    int found[4];
    for (int n = 0; n < 4; n++) {
        found[n] = kwg_weave_variable(w, KW_I32);
        kwg_weave_write(w, found[n], kwg_weave_constant(w, KW_I32, n % 2 ? INT32_MIN : INT32_MAX),
                        0);
    }
    const kwg_value zero = kwg_weave_constant(w, KW_I32, 0);
    const kwg_value points =
        kwg_weave_select(w, kwg_wave_is_active(v, state, instance->replay), state->points, zero);
    const kwg_value point = kwg_weave_loop(w, zero, kwg_weave_plus(w, points, -1), 1);
    locate(v, &site, point, position);
    for (int axis = 0; axis < v->along; axis++) {
        const kwg_value cell = kwg_weave(w, KWG_SUB, KW_I32, position[axis], v->first[axis]);
        mine = kwg_weave_both(
            w, mine,
            kwg_weave_within(w, cell, kwg_weave_constant(w, KW_I32, v->window->cells[axis])));
    }
    for (int n = 0; n < 4; n++)
        kwg_weave_write(w, found[n],
                        kwg_weave(w, n % 2 ? KWG_MAX : KWG_MIN, KW_I32, kwg_weave_read(w, found[n]),
                                  n < 2 ? position[v->along] : point),
                        mine);
    kwg_weave_open(w, KWG_END, 0);
    kwg_value values[4];
    for (int n = 0; n < 4; n++)
        values[n] = kwg_weave_read(w, found[n]);
    return (kwg_sighting){values[0], values[1], values[2], values[3]};
}

static void run_located(const kwg_wave *v, kwg_site *site, spot at)
{
    kwg_weaver *w = v->w;
    const kwg_instance *instance = site->instance;
    const kwg_sighting *seen = &v->seen[instance - v->window->instances.at];
    const kwg_value row = position_of(v, at, v->along, 0);
    const kwg_value reached = kwg_weave(w, KWG_LE, KWG_BOOL, seen->first_row, row);
    kwg_weave_open(w, KWG_IF,
                   kwg_weave_both(w, reached, kwg_weave(w, KWG_LE, KWG_BOOL, row, seen->last_row)));
    kwg_value position[3], here = is_within(v, at, &v->tile, instance->trail.margin);
    here = kwg_weave_both(w, here, kwg_wave_is_active(v, state_of(v, instance), instance->replay));
    site->owned = is_owned(v, at);
    kwg_weave_open(w, KWG_IF, here);
    locate(v, site, kwg_weave_loop(w, seen->first_point, seen->last_point, 1), position);
    here = 0;
    for (int axis = 0; axis <= v->along; axis++)
        here = kwg_weave_both(
            w, here, kwg_weave(w, KWG_EQ, KWG_BOOL, position[axis], position_of(v, at, axis, 0)));
    kwg_weave_open(w, KWG_IF, here);
    kwg_weave_update(w, site);
    for (int open = 0; open < 4; open++)
        kwg_weave_open(w, KWG_END, 0);
}

static void run_in_box(const kwg_wave *v, kwg_site *site, spot at)
{
    kwg_weaver *w = v->w;
    const kwg_instance *instance = site->instance;
    const kwg_update_state *state = state_of(v, instance);
    for (int axis = 0; axis < 3; axis++)
        site->coordinate[axis] =
            kwg_weave_long(w, axis <= v->along ? position_of(v, at, axis, state->anchor[axis])
                                               : state->anchor[axis]);
    site->owned = is_owned(v, at);
    site->inside = runs_at(v, state, instance->replay, at);
    if (instance->update->branches) {
        kwg_weave_open(
            w, KWG_IF,
            kwg_weave_both(w, site->inside, is_within(v, at, &v->tile, instance->trail.margin)));
        site->inside = 0;
    }
    kwg_weave_update(w, site);
    if (instance->update->branches)
        kwg_weave_open(w, KWG_END, 0);
}

/* The first tap of the update that stores to the cell of another, or -1. */
static int storing_tap(const kwg_update *update, const kwg_tap *tap)
{
    for (int n = 0; n < update->taps.count && !tap->offset[0] && !tap->offset[1] && !tap->offset[2];
         n++)
        if (update->taps.at[n].writes && update->taps.at[n].field == tap->field)
            return n;
    return -1;
}

static void run_instance(kwg_wave *v, const kwg_instance *instance, int64_t cell)
{
    kwg_weaver *w = v->w;
    const kwg_update *update = instance->update;
    const spot at = spot_of(v, cell, instance->trail.lag);
    kwg_value *loaded = KWG_NEW(w->arena, kwg_value, update->taps.count + 1);
    int *stored = KWG_NEW(w->arena, int, update->taps.count + 1);
    for (int n = 0; n < update->taps.count; n++) {
        const int store = storing_tap(update, &update->taps.at[n]);
        if (store < 0) {
            loaded[n] = tapped(v, instance, n, at);
            continue;
        }
        if (!stored[store]) {
            stored[store] = kwg_weave_variable(w, type_of(v, update->taps.at[n].field)) + 1;
            kwg_weave_write(w, stored[store] - 1, tapped(v, instance, store, at), 0);
        }
        stored[n] = stored[store];
    }
    kwg_site site = {instance, .loaded = loaded, .stored = stored};
    if (!v->in_core || update->presence <= KWG_EVERYWHERE)
        (update->locator ? run_located : run_in_box)(v, &site, at);
    for (int n = 0; n < update->taps.count; n++)
        if (storing_tap(update, &update->taps.at[n]) == n)
            column_of(v, instance->result[n], at.cell[0], at.cell[1])->entering =
                kwg_weave_read(w, stored[n] - 1);
}

/* The tests for boundaries are made to depend on the front. Computed ahead of the wave, they would
 * take the registers that more work-groups need. */
static void compute_rows(kwg_wave *v)
{
    const kwg_window *window = v->window;
    const kwg_field *fields = v->stencil->fields.at;
    const int64_t cells = window->cells[0] * window->cells[1];
    const kwg_value first[2] = {v->first[0], v->first[1]};
    for (int axis = 0; axis < v->along; axis++)
        v->first[axis] = kwg_weave(v->w, KWG_ADD, KW_I32, first[axis], v->zero);
    for (int field = 0; field < v->stencil->fields.count; field++)
        for (int64_t cell = 0; cell < cells && !fields[field].temporary; cell++)
            load_row(v, field, cell);
    for (int n = 0; n < window->instances.count; n++)
        for (int64_t cell = 0; cell < cells; cell++)
            run_instance(v, &window->instances.at[n], cell);
    for (int field = 0; field < v->stencil->fields.count; field++)
        if (kwg_is_stored(&fields[field]))
            store_rows(v, field);
    v->first[0] = first[0];
    v->first[1] = first[1];
}

/* The barriers stay outside the two forms, so each work-item can take either. */
void kwg_wave_step(kwg_wave *v, kwg_value in_core)
{
    kwg_weaver *w = v->w;
    if (!in_core)
        compute_rows(v);
    for (int form = 0; in_core && form < 2; form++) {
        v->in_core = form;
        kwg_weave_open(w, KWG_IF, form ? in_core : kwg_weave(w, KWG_NOT, KWG_BOOL, in_core, 0));
        compute_rows(v);
        for (int n = 0; n < v->columns.count; n++) {
            kwg_column *of = v->columns.at[n];
            if (!of->youngest && !of->joined)
                of->joined =
                    kwg_weave_variable(w, type_of(v, v->window->versions.at[of->version].field)) +
                    1;
            if (of->joined)
                kwg_weave_write(w, of->joined - 1, of->entering, 0);
            of->entering = 0;
        }
        kwg_weave_open(w, KWG_END, 0);
    }
    for (int n = 0; n < v->columns.count; n++)
        if (v->columns.at[n]->joined)
            v->columns.at[n]->entering = kwg_weave_read(w, v->columns.at[n]->joined - 1);
    age_windows(v);
}
