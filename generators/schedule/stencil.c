/* The stages of overlapped tiles as a stencil: updates of fields, from cells at fixed offsets.
 *
 * What is only written, once in a replay, stays in memory, such as a probe's trace: the tile that
 * owns a point stores it. All else that changes is a field. So is a grid that the tiles only read,
 * for the large stages that read it at fixed offsets, which then never wait for memory. */
#include "schedule/strategies.h"
#include "schedule/window.h"

#include <stdlib.h>
#include <string.h>

typedef struct memory_use {
    int object;
    bool written, read_back;
    int first_field; /* from 1 */
} memory_use;

typedef struct finder {
    const kwg_scheduling *plan;
    const kwg_unit *unit;
    kwg_arena *scratch;
    kwg_stencil *stencil;
    memory_use *uses; /* by memory */
    double points;    /* of the largest stage */
    kwg_box box;      /* the points in hand */
} finder;

typedef KWG_LIST(kwg_tap) tap_list;

static const char *blame(const finder *f, const kwg_stage *stage, const char *fault)
{
    return kwg_format(f->plan->arena, "%s %s", kwg_kernel_name(f->plan, stage->kernels.at[0]),
                      fault);
}

static const kwg_object *array_of(const finder *f, const kwg_instruction *in)
{
    const kwg_object *objects = f->unit->objects.at;
    return in->live && kwg_is_access(in) && objects[in->object].kind == KWG_ARRAY
               ? &objects[in->object]
               : NULL;
}

/* A loop round the locator moves it from cell to cell, while a tap has one offset. */
static bool has_fixed_locator(const kwg_stage *stage)
{
    const kwg_value locator = kwg_locator_of(stage->body, stage->position);
    for (int axis = 0; axis < 3; axis++)
        if (kwg_place_of(stage->body, locator, axis) != stage->body->code.at[locator].operand[axis])
            return false;
    return true;
}

static const char *survey_stage(finder *f, const kwg_stage *stage)
{
    const kwg_body *body = stage->body;
    const kwg_kernel *lead = stage->lead;
    if (stage->phase != KWG_POINTS || stage->reductions)
        return blame(f, stage, "takes a scalar from the grid");
    for (int n = 0; n < stage->kernels.count; n++)
        if (f->plan->footprints[stage->kernels.at[n]].prints)
            return blame(f, stage, "prints");
    if (lead->domain.kind > KWG_SHAPED || kwg_is_swept(&lead->domain) || body->even_points ||
        lead->box.step[0] * lead->box.step[1] * lead->box.step[2] != 1)
        return blame(f, stage, "does not run over a plain box");
    if (stage->position->locator && lead->box.count[0] > f->unit->tuning->window_points)
        return blame(f, stage, "has too many scattered points to look for in each tile");
    if (stage->position->locator && !has_fixed_locator(stage))
        return blame(f, stage, "loops over the cells round its points");
    if ((double)kwg_box_points(&lead->box) > f->points)
        f->points = (double)kwg_box_points(&lead->box);
    KWG_EACH (const kwg_instruction, in, body->code) {
        if (in->live && (in->op == KWG_ATOMIC || in->op == KWG_ZERO))
            return blame(f, stage, "has atomic updates or private arrays");
        const kwg_object *array = array_of(f, in);
        if (!array)
            continue;
        memory_use *use = &f->uses[array->memory];
        const bool writes = in->op == KWG_STORE;
        use->object = in->object;
        use->written |= writes || array->temporary;
        use->read_back |= !writes || array->temporary;
    }
    return NULL;
}

/* Only a field keeps the order of two stages that store to the same cells. */
static void find_overwrites(const finder *f)
{
    KWG_EACH (const kwg_dependence, edge, f->plan->graph.edges) {
        if (edge->kind != KWG_OUTPUT || edge->object == KWG_OUTPUT_STREAM ||
            f->plan->stage_of[edge->from] == f->plan->stage_of[edge->to])
            continue;
        const kwg_object *object = &f->unit->objects.at[edge->object];
        if (object->kind == KWG_ARRAY && f->uses[object->memory].written)
            f->uses[object->memory].read_back = true;
    }
}

/* Swaps pass the storage round, so their memories become fields together. */
static const char *add_fields(const finder *f, int memory)
{
    const int *successor = f->plan->graph.successor;
    kwg_stencil *stencil = f->stencil;
    const memory_use *use = &f->uses[memory];
    if (use->first_field || !use->written || (!use->read_back && successor[memory] == memory))
        return NULL;
    if (!stencil->repeated && !f->unit->objects.at[use->object].temporary)
        return NULL;
    const int root = f->unit->objects.at[use->object].root, first = stencil->fields.count;
    const kwg_object *array = &f->unit->objects.at[root];
    const int components = array->shape.components;
    for (int at = memory; !f->uses[at].first_field; at = successor[at]) {
        if (array->shape.rank != stencil->rank || f->unit->memories.at[at].shared)
            return kwg_format(f->plan->arena, "%s has fewer axes than the grid, or overlaps a wrap",
                              kwg_storage_name(f->plan, use->object));
        f->uses[at].first_field = stencil->fields.count + 1;
        const int next = successor[at] == memory ? first : stencil->fields.count + components;
        for (int component = 0; component < components; component++)
            *KWG_PUSH(f->plan->arena, stencil->fields) =
                (kwg_field){at, component, root, array->temporary, .successor = next + component};
    }
    return NULL;
}

static void add_input(const finder *f, int memory)
{
    memory_use *use = &f->uses[memory];
    const int root = f->unit->objects.at[use->object].root;
    const kw_shape *shape = &f->unit->objects.at[root].shape;
    if (use->first_field || use->written || !use->read_back || shape->rank != f->stencil->rank ||
        (f->stencil->repeated && f->plan->graph.successor[memory] != memory) ||
        f->unit->memories.at[memory].shared || (double)kwg_shape_cells(shape) < f->points / 2)
        return;
    use->first_field = f->stencil->fields.count + 1;
    for (int component = 0; component < shape->components; component++)
        *KWG_PUSH(f->plan->arena, f->stencil->fields) = (kwg_field){
            memory, component, root, .input = true, .successor = use->first_field - 1 + component};
}

static bool is_input(const finder *f, const kwg_object *array)
{
    const int first = f->uses[array->memory].first_field;
    return first && f->stencil->fields.at[first - 1].input;
}

/* What is left of a subscript without the constants that are added to it. */
static kwg_value without_constants(const kwg_body *body, kwg_value value, int64_t *added)
{
    for (;;) {
        const kwg_instruction *in = &body->code.at[value];
        const kwg_instruction *term = in->op == KWG_CONSTANT ? in : &body->code.at[in->operand[1]];
        const int64_t amount = (int64_t)term->bits;
        if ((in->op == KWG_ADD || in->op == KWG_SUB || in == term) && term->op == KWG_CONSTANT &&
            (in->type == KW_I32 || in->type == KW_I64) && -KWG_MAX_STEP < amount &&
            amount < KWG_MAX_STEP)
            *added += in->op == KWG_SUB ? -amount : amount;
        else if (in->op != KWG_CONVERT || in->type != KW_I64 ||
                 body->code.at[in->operand[0]].type != KW_I32)
            return value;
        value = in->operand[0];
    }
}

/* Along an axis, the cell of an access at its stage's first point, or from its locator's. */
static bool find_cell(const finder *f, const kwg_stage *stage, const kwg_instruction *access,
                      int axis, int64_t *cell)
{
    const kwg_body *body = stage->body;
    const kwg_object *array = array_of(f, access);
    const kwg_affine *index = &body->code.at[access->operand[axis]].affine;
    if (array->step[axis] != 1)
        return false;
    if (stage->position->locator) {
        const kwg_instruction *locator = &body->code.at[kwg_locator_of(body, stage->position)];
        int64_t from = 0;
        const bool follows = without_constants(body, access->operand[axis], cell) ==
                             without_constants(body, locator->operand[axis], &from);
        *cell -= from;
        return follows && !array->first[axis] && !array_of(f, locator)->first[axis];
    }
    bool follows = index->unknown == KWG_EXACT;
    *cell = array->first[axis] + index->offset;
    for (int along = 0; along < 3; along++) {
        *cell += index->coefficient[along] * f->box.begin[along];
        follows &= f->box.count[along] <= 1 || index->coefficient[along] == (along == axis);
    }
    return follows;
}

/* Until an update has it, a tap holds its cell in place of an offset. */
static bool find_tap(const finder *f, const kwg_stage *stage, kwg_value value, kwg_tap *tap)
{
    const kwg_instruction *code = stage->body->code.at, *in = &code[value];
    const kwg_instruction *component = &code[in->operand[KWG_COMPONENT_AXIS]];
    const kwg_object *array = array_of(f, in);
    if (array->shape.rank != f->stencil->rank || (component->op && component->op != KWG_CONSTANT) ||
        component->bits >= (uint64_t)array->shape.components)
        return false;
    *tap = (kwg_tap){value,
                     f->uses[array->memory].first_field - 1 +
                         (int)(array->first[KWG_COMPONENT_AXIS] + (int64_t)component->bits),
                     .writes = in->op == KWG_STORE};
    for (int axis = 0; axis < f->stencil->rank; axis++)
        if (!find_cell(f, stage, in, axis, &tap->offset[axis]))
            return false;
    return true;
}

/* Those of inputs come last. Any other read of an input goes to memory. */
static bool find_taps(const finder *f, const kwg_stage *stage, tap_list *taps)
{
    const kwg_body *body = stage->body;
    const bool large =
        !stage->position->locator && !kwg_is_sparse(f->unit->tuning, &f->box, f->points);
    for (int inputs = 0; inputs <= large; inputs++) {
        for (kwg_value value = 1; value < body->code.count; value++) {
            const kwg_object *array = array_of(f, &body->code.at[value]);
            kwg_tap tap;
            if (!array || !f->uses[array->memory].first_field || is_input(f, array) != inputs)
                continue;
            if (find_tap(f, stage, value, &tap))
                *KWG_PUSH(f->scratch, *taps) = tap;
            else if (!inputs)
                return false;
        }
    }
    return true;
}

static bool same_cell(const kwg_tap *a, const kwg_tap *b)
{
    return !memcmp(a->offset, b->offset, sizeof a->offset);
}

/* The stores at one cell, and what they need. The first update has the other effects too. */
static const bool *slice(const finder *f, const kwg_body *whole, tap_list taps, const kwg_tap *own,
                         bool first)
{
    kwg_body body = *whole;
    kwg_instruction *code = body.code.at =
        kwg_copy(f->scratch, whole->code.at, (size_t)whole->code.count * sizeof *code);
    for (kwg_value value = 1; value < body.code.count; value++) {
        if (kwg_is_effect(code[value].op) && !first)
            code[value].op = KWG_NOTHING;
        code[value].live = false;
    }
    KWG_EACH (const kwg_tap, tap, taps)
        if (tap->writes)
            code[tap->access].op = same_cell(tap, own) ? KWG_STORE : KWG_NOTHING;
    kwg_body_prune(&body);
    bool *runs = KWG_NEW(f->plan->arena, bool, body.code.count);
    for (kwg_value value = 1; value < body.code.count; value++)
        runs[value] = code[value].live;
    return runs;
}

/* Whether a load could see what its own point has stored in another update. */
static bool reads_other_update(const kwg_body *body, tap_list taps, const kwg_tap *load)
{
    KWG_EACH (const kwg_tap, tap, taps)
        if (tap->writes && tap->field == load->field && same_cell(tap, load) &&
            (tap < load || body->code.at[tap->access].region))
            return true;
    return false;
}

/* Whether it loads from memory what the tiles store there. Only a point's own tile may. */
static bool works_in_memory(const finder *f, const kwg_stage *stage)
{
    const kwg_body *body = stage->body;
    KWG_EACH (const kwg_instruction, in, body->code) {
        const kwg_object *array = array_of(f, in);
        if (array && in->op == KWG_LOAD && f->uses[array->memory].written &&
            !f->uses[array->memory].first_field)
            return true;
    }
    return false;
}

static bool must_branch(const finder *f, const kwg_update *update)
{
    const kwg_stage *stage = update->leaf->stage;
    const kwg_tuning *tuning = f->unit->tuning;
    const kwg_instruction *code = stage->body->code.at;
    bool branches =
        update->locator || works_in_memory(f, stage) ||
        (stage->cost > tuning->grid_cheap_cost && kwg_is_sparse(tuning, &update->box, f->points));
    for (kwg_value value = 1; value < update->value_count; value++) {
        const kwg_instruction *in = &code[value];
        if (!update->runs[value])
            continue;
        branches |= in->op == KWG_LOOP || in->op == KWG_REPORT || in->op == KWG_CALL;
        for (int axis = 0; kwg_is_access(in) && axis < 4; axis++)
            branches |= code[in->operand[axis]].affine.unknown != KWG_EXACT;
    }
    return branches;
}

static const char *add_update(const finder *f, const kwg_tree *leaf, tap_list taps,
                              const kwg_tap *own, bool first)
{
    const kwg_stage *stage = leaf->stage;
    const bool located = stage->position->locator;
    kwg_update update = {leaf, slice(f, stage->body, taps, own, first), stage->body->code.count,
                         .box = located ? stage->position->box : f->box,
                         .locator = located ? kwg_locator_of(stage->body, stage->position) : 0};
    for (int axis = 0; own && axis < f->stencil->rank; axis++) {
        update.anchor[axis] = own->offset[axis] - (located ? 0 : update.box.begin[axis]);
        update.box.begin[axis] += update.anchor[axis];
    }
    KWG_EACH (const kwg_tap, tap, taps) {
        if (!own || !update.runs[tap->access])
            continue;
        kwg_tap added = *tap;
        bool near = true;
        for (int axis = 0; axis < 3; axis++) {
            added.offset[axis] -= own->offset[axis];
            near &= llabs(added.offset[axis]) <= f->unit->tuning->window_reach;
        }
        if (near)
            *KWG_PUSH(f->plan->arena, update.taps) = added;
        else if (!f->stencil->fields.at[tap->field].input)
            return blame(f, stage, "reads too far from its point, as across a periodic axis");
        if (!same_cell(tap, own) && reads_other_update(stage->body, taps, tap))
            return blame(f, stage, "reads back a cell that it has stored elsewhere");
    }
    update.branches = must_branch(f, &update);
    *KWG_PUSH(f->plan->arena, f->stencil->updates) = update;
    return NULL;
}

static const char *add_updates(const finder *f, const kwg_tree *leaf)
{
    tap_list taps = {0};
    if (!find_taps(f, leaf->stage, &taps) || (leaf->stage->position->locator && !taps.count))
        return blame(f, leaf->stage, "does not use a changing array at fixed offsets");
    bool first = true;
    KWG_EACH (const kwg_tap, tap, taps) {
        bool is_new = tap->writes;
        for (const kwg_tap *other = taps.at; other < tap; other++)
            is_new &= !other->writes || !same_cell(tap, other);
        if (is_new && works_in_memory(f, leaf->stage))
            return blame(f, leaf->stage, "fills a temporary from an array that changes in place");
        const char *obstacle = is_new ? add_update(f, leaf, taps, tap, first) : NULL;
        if (obstacle)
            return obstacle;
        first &= !is_new;
    }
    return first ? add_update(f, leaf, taps, taps.at, true) : NULL;
}

/* Whether a subscript of a field goes another way than the points do along an axis. */
static bool turns(const finder *f, const kwg_stage *stage, int along)
{
    const kwg_body *body = stage->body;
    KWG_EACH (const kwg_instruction, in, body->code) {
        const kwg_object *array = array_of(f, in);
        if (array && f->uses[array->memory].first_field && !is_input(f, array) &&
            body->code.at[in->operand[along]].affine.coefficient[along] != 1)
            return true;
    }
    return false;
}

/* Each layer of a mirrored halo has offsets of its own. */
static const char *add_layers(finder *f, const kwg_tree *leaf)
{
    const kwg_box *whole = &leaf->stage->lead->box;
    int64_t layers[3];
    for (int axis = 0; axis < 3; axis++)
        layers[axis] = !leaf->stage->position->locator && whole->count[axis] > 1 &&
                               whole->count[axis] <= f->unit->tuning->window_reach &&
                               turns(f, leaf->stage, axis)
                           ? whole->count[axis]
                           : 1;
    const char *obstacle = NULL;
    for (int64_t layer = 0; layer < layers[0] * layers[1] * layers[2] && !obstacle; layer++) {
        f->box = *whole;
        for (int64_t axis = 0, rest = layer; axis < 3; rest /= layers[axis++]) {
            f->box.begin[axis] += rest % layers[axis];
            f->box.count[axis] /= layers[axis];
        }
        obstacle = add_updates(f, leaf);
    }
    return obstacle;
}

bool kwg_stencil_keeps(const kwg_scheduling *plan, const kwg_stencil *stencil,
                       const kwg_dependence *edge)
{
    if (edge->object == KWG_OUTPUT_STREAM || plan->unit->objects.at[edge->object].kind != KWG_ARRAY)
        return false;
    for (int n = 0; n < stencil->fields.count; n++)
        if (stencil->fields.at[n].memory == plan->unit->objects.at[edge->object].memory)
            return true;
    /* Stores to memory keep their order only within a work-item. */
    bool one_position = plan->stage_of[edge->from] == plan->stage_of[edge->to];
    for (int axis = 0; axis < 3; axis++)
        one_position &= !kwg_radius_of(edge->distance[axis]);
    return one_position;
}

static const char *check_edges(const finder *f, kwg_leaves leaves)
{
    kwg_map inside = {.arena = f->scratch};
    for (int n = 0; n < leaves.count; n++)
        kwg_map_put(&inside, (uintptr_t)leaves.at[n]->stage, 1);
    for (int n = 0; n < f->plan->graph.edges.count; n++) {
        const kwg_dependence *edge = &f->plan->graph.edges.at[n];
        const kwg_stage *from = f->plan->stage_of[edge->from], *to = f->plan->stage_of[edge->to];
        if (kwg_map_find(&inside, (uintptr_t)from) && kwg_map_find(&inside, (uintptr_t)to) &&
            (f->stencil->repeated || !edge->replays) && !kwg_is_private(f->plan, edge) &&
            !kwg_stencil_keeps(f->plan, f->stencil, edge))
            return blame(f, to, "could meet what another tile has stored");
    }
    return NULL;
}

const char *kwg_find_stencil(const kwg_scheduling *plan, kwg_tree *tile, kwg_stencil *stencil,
                             kwg_arena *scratch)
{
    const kwg_unit *unit = plan->unit;
    const kwg_leaves leaves = kwg_leaves_of(tile, scratch);
    finder f = {
        plan,       unit, scratch, stencil, KWG_NEW(scratch, memory_use, unit->memories.count + 1),
        .points = 0};
    const char *obstacle = tile->tiles->rank < 2 ? "a GPU's tiles need two or three axes" : NULL;
    stencil->rank = tile->tiles->rank;
    stencil->repeated = tile->children.at[0]->kind == KWG_REPEAT;
    for (int n = 0; n < leaves.count && !obstacle; n++)
        obstacle = survey_stage(&f, leaves.at[n]->stage);
    find_overwrites(&f);
    for (int memory = 0; memory < unit->memories.count && !obstacle; memory++)
        obstacle = add_fields(&f, memory);
    if (!obstacle && !stencil->fields.count)
        return "no kernel reads what another has stored";
    for (int memory = 0; memory < unit->memories.count && !obstacle; memory++)
        add_input(&f, memory);
    for (int n = 0; n < leaves.count && !obstacle; n++)
        obstacle = add_layers(&f, leaves.at[n]);
    if (obstacle)
        return obstacle;
    kwg_find_core(unit, stencil, f.points);
    return check_edges(&f, leaves);
}
