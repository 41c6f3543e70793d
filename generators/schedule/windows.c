/* The depth and shape of overlapped tiles; see window.h. Lags follow the versions forwards, and
 * margins backwards. A tile is as deep as its windows fit in registers and local memory. */
#include "schedule/window.h"

#include <stdlib.h>

enum {
    LINE_BYTES = 128,
    SECTOR_CELLS = 8, /* tiles that start at multiples of these share no sector of memory */
    REGISTER_BYTES = 4,
    MOST_POSITION = 1 << 29 /* positions have 32 bits */
};

typedef struct shaper {
    kwg_scheduling *plan;
    const kwg_unit *unit;
    const kwg_tuning *tuning;
    const kwg_stencil *stencil;
    kwg_tiles whole;
    double cost;          /* of a replay, at one position */
    double work, traffic; /* of a plain replay */
    double copied;        /* bytes of the shadows */
    int stages;
} shaper;

static const kwg_object *root_of(const shaper *s, int field)
{
    return &s->unit->objects.at[s->stencil->fields.at[field].root];
}

static int new_version(const shaper *s, kwg_window *w, kwg_version version)
{
    *KWG_PUSH(s->plan->arena, w->versions) = version;
    return w->versions.count - 1;
}

/* A row that goes to a neighbour is there one step later. */
static int64_t spare_age(const kwg_window *w, const kwg_instance *instance, int tap)
{
    return kwg_age_at(w, instance, tap) -
           kwg_is_across(w->stencil, &instance->update->taps.at[tap]);
}

/* `before` has the versions ahead of the update's stage, which are those that it reads. */
static void add_instance(const shaper *s, kwg_window *w, const kwg_update *update, int64_t replay,
                         const int *before)
{
    kwg_arena *arena = s->plan->arena;
    const int count = update->taps.count, known = w->versions.count;
    kwg_instance instance = {update, replay, .source = KWG_NEW(arena, int, count + 1),
                             .result = KWG_NEW(arena, int, count + 1)};
    for (int n = 0; n < count; n++) {
        const kwg_tap *tap = &update->taps.at[n];
        const int field = kwg_field_after(s->stencil, tap->field, replay);
        instance.source[n] = tap->writes ? w->last[field] : before[field];
        if (instance.source[n] != KWG_ZEROS)
            instance.trail.lag += kwg_max(0, -spare_age(w, &instance, n));
    }
    for (int n = 0; n < count; n++) {
        const int field = kwg_field_after(s->stencil, update->taps.at[n].field, replay);
        if (update->taps.at[n].writes && w->last[field] < known)
            w->last[field] = new_version(s, w, (kwg_version){field, .trail = instance.trail});
        instance.result[n] = w->last[field];
    }
    *KWG_PUSH(arena, w->instances) = instance;
}

static void add_instances(const shaper *s, kwg_window *w)
{
    const kwg_stencil *stencil = s->stencil;
    const int fields = stencil->fields.count;
    int *before = KWG_NEW(s->plan->arena, int, fields);
    w->last = KWG_NEW(s->plan->arena, int, fields);
    w->versions.at = KWG_NEW(s->plan->arena, kwg_version, fields);
    w->versions.capacity = fields;
    for (int field = 0; field < fields; field++)
        w->last[field] = new_version(s, w, (kwg_version){field, .loaded = true});
    for (int64_t replay = 0; replay < w->depth; replay++) {
        for (int index = 0; index < stencil->updates.count; index++) {
            const kwg_update *update = &stencil->updates.at[index];
            for (int field = 0; field < fields && (!index || update->leaf != update[-1].leaf);
                 field++) {
                if (!index && stencil->fields.at[field].temporary)
                    w->last[field] = KWG_ZEROS;
                before[field] = w->last[field];
            }
            add_instance(s, w, update, replay, before);
        }
    }
}

/* A field is loaded just in time for its first reader. */
static void delay_loads(kwg_window *w)
{
    for (int field = 0; field < w->stencil->fields.count; field++) {
        int64_t delay = KWG_FAR;
        KWG_EACH (const kwg_instance, in, w->instances)
            for (int n = 0; n < in->update->taps.count; n++)
                if (in->source[n] == field)
                    delay = kwg_min(delay, spare_age(w, in, n));
        w->versions.at[field].trail.lag = delay == KWG_FAR ? 0 : delay;
    }
}

static void take_in(kwg_window *w, const kwg_trail *trail)
{
    for (int axis = 0; axis < 3; axis++)
        w->margin[axis] = kwg_hull(w->margin[axis], trail->margin[axis]);
    w->fronts = kwg_hull(w->fronts, kwg_sum_of(trail->margin[w->stencil->rank - 1],
                                               (kwg_interval){trail->lag, trail->lag}));
}

static void find_margins(kwg_window *w)
{
    w->fronts = (kwg_interval){KWG_FAR, -KWG_FAR};
    for (int index = w->instances.count - 1; index >= 0; index--) {
        kwg_instance *in = &w->instances.at[index];
        const kwg_tap *taps = in->update->taps.at;
        kwg_interval *margin = in->trail.margin;
        for (int n = 0; n < in->update->taps.count; n++)
            for (int axis = 0; taps[n].writes && axis < 3; axis++)
                margin[axis] =
                    kwg_hull(margin[axis], w->versions.at[in->result[n]].trail.margin[axis]);
        take_in(w, &in->trail);
        for (int n = 0; n < in->update->taps.count; n++) {
            if (in->source[n] == KWG_ZEROS)
                continue;
            kwg_version *source = &w->versions.at[in->source[n]];
            const int64_t age = kwg_age_at(w, in, n);
            for (int axis = 0; axis < 3; axis++)
                source->trail.margin[axis] =
                    kwg_hull(source->trail.margin[axis],
                             kwg_sum_of(margin[axis], (kwg_interval){taps[n].offset[axis],
                                                                     taps[n].offset[axis]}));
            source->oldest = kwg_max(source->oldest, age);
            if (kwg_is_across(w->stencil, &taps[n]))
                source->shared_age = source->shared_age ? kwg_min(source->shared_age, age) : age;
        }
    }
    for (int field = 0; field < w->stencil->fields.count; field++)
        take_in(w, &w->versions.at[field].trail);
}

static kwg_window *new_window(const shaper *s, int64_t depth)
{
    kwg_window *w = KWG_NEW(s->plan->arena, kwg_window, 1);
    *w = (kwg_window){s->stencil,  depth,     .items = {1, 1}, .cells = {1, 1},
                      .copies = 1, .lead = 1, .turns = 1};
    add_instances(s, w);
    delay_loads(w);
    find_margins(w);
    return w;
}

static int64_t width_of(kwg_interval margin)
{
    return margin.high - margin.low;
}

static int64_t registers_of(const shaper *s, const kwg_window *w)
{
    int64_t count = 0;
    KWG_EACH (const kwg_version, v, w->versions)
        count +=
            (v->oldest + (v->loaded && !w->stencil->fields.at[v->field].temporary ? w->lead : 0)) *
            kwg_divide_up(kwg_type_size(root_of(s, v->field)->type), REGISTER_BYTES);
    return count * w->cells[0] * w->cells[1];
}

int64_t kwg_farthest_neighbour(const kwg_window *window)
{
    const kwg_stencil *stencil = window->stencil;
    int64_t distance = 1;
    KWG_EACH (const kwg_update, u, stencil->updates)
        KWG_EACH (const kwg_tap, tap, u->taps)
            distance = kwg_max(
                distance, llabs(tap->offset[0]) +
                              (stencil->rank > 2 ? llabs(tap->offset[1]) * window->items[0] : 0));
    return distance;
}

/* At most: every cell of a work-item goes to its neighbours. */
static int64_t local_bytes(const shaper *s, const kwg_window *w)
{
    const int64_t items = w->items[0] * w->items[1];
    int64_t bytes = 0;
    KWG_EACH (const kwg_version, v, w->versions)
        bytes += v->shared_age ? kwg_type_size(root_of(s, v->field)->type) : 0;
    return bytes * w->turns * (w->cells[0] * w->cells[1] * items + 2 * kwg_farthest_neighbour(w));
}

static bool fits_device(const shaper *s, const kwg_window *w)
{
    const int64_t *property = s->unit->target->property;
    bool fits = w->items[0] * w->items[1] <= property[KW_PROPERTY_MAX_GROUP_SIZE] &&
                local_bytes(s, w) + LINE_BYTES <= property[KW_PROPERTY_LOCAL_MEMORY] &&
                s->cost * (double)(w->depth * w->cells[0] * w->cells[1] * w->copies) <=
                    (double)s->tuning->window_code;
    for (int axis = 0; axis < s->stencil->rank - 1; axis++)
        fits &= w->size[axis] > 0;
    return fits;
}

static int64_t length_of(const shaper *s, int axis)
{
    return s->whole.axis[axis].end - s->whole.axis[axis].start;
}

static void fill_groups(const shaper *s, kwg_window *w)
{
    w->margin[0].low = -kwg_divide_up(-w->margin[0].low, w->cells[0]) * w->cells[0];
    for (int axis = 0; axis < s->stencil->rank - 1; axis++) {
        w->size[axis] = w->items[axis] * w->cells[axis] - width_of(w->margin[axis]);
        if (!axis && w->size[0] / 4 > SECTOR_CELLS)
            w->size[0] -= w->size[0] % SECTOR_CELLS;
    }
}

/* Steps of the wave that the device needs, if each of its cores runs a few work-groups at once. The
 * last ones to start leave it half idle. */
static double steps_with(const shaper *s, const kwg_window *w, int64_t rows)
{
    const int wave = s->stencil->rank - 1;
    double groups = (double)kwg_divide_up(length_of(s, wave), rows);
    for (int axis = 0; axis < wave; axis++)
        groups *= (double)kwg_divide_up(length_of(s, axis), w->size[axis]);
    const double rounds = groups * (double)(w->items[0] * w->items[1]) /
                          (double)(s->tuning->window_items *
                                   kwg_max(1, s->unit->target->property[KW_PROPERTY_CORES]));
    return (double)(rows + width_of(w->fronts)) * (rounds + 0.5);
}

static void choose_rows(const shaper *s, kwg_window *w)
{
    const int wave = s->stencil->rank - 1;
    w->size[wave] = 1;
    for (int64_t rows = 2; rows <= length_of(s, wave); rows += 1 + rows / 8)
        if (steps_with(s, w, rows) < steps_with(s, w, w->size[wave]))
            w->size[wave] = rows;
}

/* The part of what a group computes across the wave that is its tile. */
static double kept_across(const kwg_window *w)
{
    double kept = 1;
    for (int axis = 0; axis < w->stencil->rank - 1; axis++)
        kept *= (double)w->size[axis] / (double)(w->items[axis] * w->cells[axis]);
    return kept;
}

/* Other tiles run only once they have won a trial. */
static bool is_sure_to_pay(const shaper *s, const kwg_window *w)
{
    const kwg_tuning *tuning = s->tuning;
    const int64_t rows = w->size[s->stencil->rank - 1];
    const double kept = kept_across(w) * (double)rows / (double)(rows + width_of(w->fronts));
    const bool small =
        s->traffic / tuning->grid_bytes_per_second < s->stages * tuning->grid_launch_seconds;
    if (!s->stencil->repeated)
        return s->stencil->rank == 2;
    return (double)w->depth * (small && s->stencil->rank == 2 ? 1 : kept) >
           tuning->window_sure_depth;
}

static void offer(const shaper *s, kwg_window *w, kwg_tilings *found)
{
    const kwg_tuning *tuning = s->tuning;
    kwg_tiles *tiles = KWG_PUSH(s->plan->arena, *found);
    *tiles = s->whole;
    tiles->depth = s->stencil->repeated ? 2 * w->depth : 1;
    tiles->window = w;
    w->has_core = s->cost <= (double)tuning->window_cheap_cost;
    for (int axis = 0; axis < tiles->rank; axis++)
        w->has_core &=
            s->stencil->core.count[axis] >
            (axis < tiles->rank - 1 ? w->items[axis] * w->cells[axis] : width_of(w->fronts));
    for (int axis = 0; axis < tiles->rank; axis++)
        tiles->axis[axis].tiles = kwg_divide_up(length_of(s, axis), w->size[axis]);
    if (is_sure_to_pay(s, w))
        w->seconds =
            (s->traffic / tuning->grid_bytes_per_second + s->stages * tuning->grid_launch_seconds) /
            2;
}

static int64_t deepest(const shaper *s)
{
    return kwg_min(s->tuning->window_depth, s->stencil->repeated ? KWG_FAR : 1);
}

static const char *force_tiles(const shaper *s, kwg_tilings *found)
{
    const kwg_tiling_request *request = &s->unit->tiling;
    const int wave = s->stencil->rank - 1;
    for (int64_t depth =
             kwg_min(deepest(s), request->depth ? request->depth : s->tuning->forced_depth);
         depth; depth--) {
        kwg_window *w = new_window(s, depth);
        const int64_t most = wave > 1 ? s->tuning->warp : s->tuning->grid_items;
        for (int axis = 0; axis < wave; axis++) {
            const int64_t extent = request->extent[axis] ? request->extent[axis] : most;
            w->cells[axis] = axis + 1;
            while (w->items[axis] < most / (axis ? 4 : 1) &&
                   w->items[axis] * w->cells[axis] <
                       kwg_min(extent, most) + width_of(w->margin[axis]))
                w->items[axis] *= 2;
            w->size[axis] =
                kwg_min(extent, w->items[axis] * w->cells[axis] - width_of(w->margin[axis]));
        }
        w->size[wave] = kwg_min(length_of(s, wave),
                                request->extent[wave] ? request->extent[wave] : MOST_POSITION);
        if (fits_device(s, w)) {
            offer(s, w, found);
            return NULL;
        }
    }
    return "a tile would not fit in a work-group";
}

/* The deepest tile of a form, up to `depth`; returns its depth, or 0. */
static int64_t add_deepest(const shaper *s, const kwg_group_form *form, int64_t depth,
                           kwg_tilings *found)
{
    for (; depth > s->stencil->repeated; depth--) {
        kwg_window *w = new_window(s, depth);
        for (int axis = 0; axis < 2; axis++) {
            w->items[axis] = form->items[axis];
            w->cells[axis] = form->cells[axis];
        }
        fill_groups(s, w);
        for (w->copies = form->copies; w->copies > 1 && !fits_device(s, w);)
            w->copies--;
        w->lead = w->copies % form->lead ? 1 : form->lead;
        w->turns = 2;
        if (w->copies % 2 || !fits_device(s, w))
            w->turns = 1;
        if (!fits_device(s, w) || kept_across(w) < s->tuning->window_kept ||
            registers_of(s, w) > form->registers)
            continue;
        choose_rows(s, w);
        offer(s, w, found);
        return depth;
    }
    return 0;
}

static const char *choose_tiles(const shaper *s, kwg_tilings *found)
{
    const kwg_group_form *forms = s->tuning->window_forms[s->stencil->rank - 2];
    if (!s->stencil->repeated) {
        add_deepest(s, &s->tuning->fused_forms[s->stencil->rank - 2], deepest(s), found);
        return found->count ? NULL : "a tile would not fit in a work-group";
    }
    if (s->work > (double)s->tuning->cost_per_byte * s->traffic)
        return "arithmetic is the limit, not memory";
    const int64_t depth = add_deepest(s, forms, deepest(s), found);
    if (depth < deepest(s) && add_deepest(s, forms + 1, deepest(s), found) && depth &&
        found->at[1].window->seconds > found->at[0].window->seconds) {
        const kwg_tiles deeper = found->at[1];
        found->at[1] = found->at[0];
        found->at[0] = deeper;
    }
    add_deepest(s, forms, depth / 2, found);
    return found->count ? NULL : "a tile deep enough to pay would not fit in a work-group";
}

/* The tiles cover every position, and every cell that goes to a shadow. */
static bool measure(shaper *s)
{
    const kwg_stencil *stencil = s->stencil;
    s->whole = (kwg_tiles){.rank = stencil->rank, .front = 1};
    for (int axis = 0; axis < 3; axis++) {
        kwg_interval span = {KWG_FAR, -KWG_FAR};
        for (int n = 0; n < stencil->fields.count + stencil->updates.count; n++) {
            const kwg_field *field = n < stencil->fields.count ? &stencil->fields.at[n] : NULL;
            const kwg_box *box =
                field ? &field->box : &stencil->updates.at[n - stencil->fields.count].box;
            if (!field || kwg_is_stored(field))
                span =
                    kwg_hull(span, (kwg_interval){box->begin[axis],
                                                  box->begin[axis] + kwg_max(1, box->count[axis])});
        }
        if (kwg_radius_of(span) > MOST_POSITION)
            return false;
        s->whole.axis[axis] = (kwg_tiled_axis){
            axis ? span.low : span.low - (span.low % SECTOR_CELLS + SECTOR_CELLS) % SECTOR_CELLS,
            span.high, .tiles = 1};
    }
    return true;
}

/* It holds the cells of a box. Its cache lines start at the same cells as the array's. */
static kwg_shadow shadow_for(const kwg_object *root, const kwg_box *box)
{
    const int64_t size = kwg_type_size(root->type), line = LINE_BYTES / size;
    const int64_t lead = (box->begin[0] % line + line) % line;
    int64_t cells = kwg_divide_up(lead + box->count[0], line) * line;
    kwg_shadow shadow = {.layout = {(lead - box->begin[0]) * size, .stride = {1}}};
    for (int axis = 1; axis < 3; axis++) {
        shadow.layout.stride[axis] = cells;
        shadow.layout.origin -= box->begin[axis] * cells * size;
        cells *= box->count[axis];
    }
    shadow.layout.stride[KWG_COMPONENT_AXIS] = cells;
    shadow.bytes = kwg_max(size, cells * root->shape.components * size);
    return shadow;
}

/* The caller's later arrays need room as well. */
static bool add_shadows(shaper *s, kwg_shadow *shadows, kwg_arena *scratch)
{
    const int64_t *property = s->unit->target->property;
    bool fits = true;
    for (int n = 0; n < s->stencil->fields.count; n++) {
        const kwg_field *field = &s->stencil->fields.at[n];
        if (!kwg_is_stored(field) || field->component)
            continue;
        shadows[field->memory] = shadow_for(root_of(s, n), &field->box);
        s->copied += (double)shadows[field->memory].bytes;
        fits &= shadows[field->memory].bytes <= property[KW_PROPERTY_MAX_ALLOCATION];
    }
    return fits && (double)kwg_working_set(s->plan, scratch) + s->copied <=
                       s->tuning->shadowed_memory * (double)property[KW_PROPERTY_MEMORY];
}

const char *kwg_overlap_tiles(kwg_scheduling *plan, kwg_tree *tile, kwg_tilings *found,
                              kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    const kwg_leaves leaves = kwg_leaves_of(tile, scratch);
    kwg_stencil *stencil = KWG_NEW(plan->arena, kwg_stencil, 1);
    kwg_shadow *shadows = KWG_NEW(plan->arena, kwg_shadow, unit->memories.count + 1);
    shaper s = {plan, unit, unit->tuning, stencil, .stages = leaves.count};
    const char *obstacle = kwg_find_stencil(plan, tile, stencil, scratch);
    if (obstacle)
        return obstacle;
    if (2 * unit->memories.count >= kwg_buffer_limit(unit->target) || !measure(&s))
        return "there are too many arrays, or one is too long";
    if (stencil->repeated && !add_shadows(&s, shadows, scratch))
        return "second copies of the arrays would leave too little memory";
    for (int n = 0; n < leaves.count; n++) {
        s.cost += (double)leaves.at[n]->stage->cost;
        s.work += kwg_stage_work(unit, leaves.at[n]->stage);
        s.traffic += (double)kwg_traffic(plan, leaves.at[n], scratch);
    }
    obstacle = unit->tiling.extent[0] || unit->tiling.depth ? force_tiles(&s, found)
                                                            : choose_tiles(&s, found);
    if (stencil->repeated && !obstacle)
        plan->shadows = shadows;
    return obstacle;
}
