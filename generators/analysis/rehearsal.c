/* The subscripts of local arrays are loop counters, shifts and remainders of ids, on which affine
 * forms fail. But a group is small, so setup rehearses one: it runs the body's integer arithmetic
 * with a lane for each point, and notes who touches each cell between barriers.
 *
 * Scalars and data are unknown. Where they steer the whole group, the rehearsal guesses; a race
 * that rests on a guess or an unknown is only possible, and kw_kernel_independent overrules it. */
#include "analysis/rehearsal.h"

#include "analysis/evaluate.h"

enum {
    BUDGET = 1 << 21, /* operations, over all lanes */
    MAX_TRIPS = 16,   /* a loop shows its races early */
    GUESSED_TRIPS = 2,
    UNKNOWN_CELL = -1,
    EVERY_CELL = -2
};

/* A value that is the same in every lane has one. Without lanes, it is data. */
typedef struct vector {
    kwg_known *lanes;
    bool varies;
} vector;

typedef enum action { READS, WRITES, UPDATES, ACTIONS } action;

typedef struct touch {
    const kwg_instruction *access; /* NULL is none */
    int lane;
    bool happens; /* for certain */
    kwg_certainty cell;
} touch;

/* The first touch of each kind since the last barrier, and the first by another lane. */
typedef struct history {
    touch first[ACTIONS][2];
} history;

typedef struct region {
    kwg_value end;
    int trips, guessed_trips;
} region;

typedef struct rehearsal {
    const kwg_unit *unit;
    const kwg_kernel *kernel;
    const kwg_body *body;
    kwg_arena *arena;
    int lanes;
    int64_t group[3], budget;
    bool guess, has_guessed;

    vector *values, *variables;
    region *regions; /* by their first instructions */
    kwg_map cells;
    KWG_LIST(history) histories;
} rehearsal;

static kwg_known known(int64_t value)
{
    return (kwg_known){(uint64_t)value, KWG_KNOWN};
}

static kwg_known lane_of(const vector *v, int lane)
{
    return v->lanes ? v->lanes[v->varies ? lane : 0] : (kwg_known){0, KWG_DATA};
}

static kwg_known value_at(const rehearsal *r, kwg_value value, int lane)
{
    return value ? lane_of(&r->values[value], lane) : known(0);
}

static kwg_known is_active(const rehearsal *r, const kwg_instruction *in, int lane)
{
    return in->predicate ? value_at(r, in->predicate, lane) : known(1);
}

static bool is_false(kwg_known condition)
{
    return condition.certainty == KWG_KNOWN && !condition.bits;
}

static int64_t local_id(const rehearsal *r, int lane, int axis)
{
    const int64_t *size = r->kernel->domain.group_size;
    return lane / (axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1]) % size[axis];
}

static kwg_known compute(const rehearsal *r, const kwg_instruction *in, int lane)
{
    const int64_t *size = r->kernel->domain.group_size;
    const kwg_known x[3] = {value_at(r, in->operand[0], lane), value_at(r, in->operand[1], lane),
                            value_at(r, in->operand[2], lane)};
    switch (in->op) {
    case KWG_CONSTANT:
        return (kwg_known){in->bits, KWG_KNOWN};
    case KWG_EXTENT:
        return known(in->affine.offset);
    case KWG_LOCAL_ID:
        return known(local_id(r, lane, in->aux));
    case KWG_GROUP_ID:
        return known(r->group[in->aux]);
    case KWG_GROUP_COUNT:
        return known(r->kernel->box.count[in->aux] / size[in->aux]);
    case KWG_COORDINATE:
        return known(r->group[in->aux] * size[in->aux] + local_id(r, lane, in->aux));
    case KWG_SYMBOL:
        return (kwg_known){0, KWG_SETTING};
    case KWG_READ:
        return lane_of(&r->variables[in->object], lane);
    case KWG_LOAD: {
        const kwg_object *table = &r->unit->objects.at[in->object];
        if (table->kind == KWG_TABLE && x[0].certainty == KWG_KNOWN &&
            x[0].bits < (uint64_t)table->shape.extent[0])
            return (kwg_known){table->values[x[0].bits], KWG_KNOWN};
        return (kwg_known){0, in->variation == KWG_UNIFORM ? KWG_SETTING : KWG_DATA};
    }
    default:
        return kwg_evaluate(in->op, in->type, r->body->code.at[in->operand[0]].type, x);
    }
}

/* Gives a vector its lanes, if it has none, and returns their number. */
static int reserve(rehearsal *r, vector *v, bool varies)
{
    const int count = varies ? r->lanes : 1;
    if (!v->lanes)
        *v = (vector){KWG_NEW(r->arena, kwg_known, count), varies};
    r->budget -= count;
    return count;
}

static void run_value(rehearsal *r, kwg_value value)
{
    const kwg_instruction *in = &r->body->code.at[value];
    const bool varies = in->variation != KWG_UNIFORM;
    if (varies && kwg_is_float(in->type))
        return;
    const int count = reserve(r, &r->values[value], varies);
    for (int lane = 0; lane < count; lane++)
        r->values[value].lanes[lane] = compute(r, in, lane);
}

static void run_write(rehearsal *r, const kwg_instruction *in)
{
    vector *variable = &r->variables[in->object];
    const int count = reserve(r, variable, r->body->variables.at[in->object].varying);
    for (int lane = 0; lane < count; lane++) {
        const kwg_known x[3] = {is_active(r, in, lane), value_at(r, in->operand[0], lane),
                                variable->lanes[lane]};
        variable->lanes[lane] = kwg_evaluate(KWG_SELECT, in->type, KWG_BOOL, x);
    }
}

static bool same_subscripts(const kwg_instruction *a, const kwg_instruction *b)
{
    return a->operand[0] == b->operand[0] && a->operand[1] == b->operand[1] &&
           a->operand[2] == b->operand[2];
}

/* Whether two touches by different lanes, of which one changes the cell, count as a race. Two
 * writes under unknown conditions, or at unknown settings, are mostly meant to exclude each other.
 */
static bool is_race(const rehearsal *r, const touch *a, const touch *b)
{
    const bool one_reads = a->access->op == KWG_LOAD || b->access->op == KWG_LOAD;
    if (a->cell == KWG_DATA || b->cell == KWG_DATA)
        return one_reads || (a->happens && b->happens);
    if (a->cell == KWG_SETTING || b->cell == KWG_SETTING)
        return one_reads && !same_subscripts(a->access, b->access);
    const bool one_value =
        a->access == b->access &&
        r->body->code.at[a->access->operand[KWG_STORED]].variation == KWG_UNIFORM;
    return one_reads || (a->happens && b->happens && !one_value);
}

static void judge_touches(const rehearsal *r, const touch *earlier, const touch *later)
{
    if (!earlier->access || earlier->lane == later->lane || !is_race(r, earlier, later))
        return;
    const bool certain = earlier->happens && later->happens && earlier->cell == KWG_KNOWN &&
                         later->cell == KWG_KNOWN && !r->has_guessed;
    if (r->kernel->options.independent && !certain)
        return;
    const bool together = earlier->access == later->access;
    kwg_refuse_kernel(
        r->arena->escape, KW_ERROR_HAZARD, r->kernel, later->access->statement,
        "a point %s a cell of the local array %s that another point of its group %s in "
        "%s, with no barrier between them; %s%s",
        later->access->op == KWG_LOAD ? certain ? "reads" : "could read"
        : certain                     ? "writes"
                                      : "could write",
        kwg_describe_name(r->unit->objects.at[later->access->object].name, "one").text,
        earlier->access->op == KWG_LOAD ? "reads" : "writes", earlier->access->statement->label,
        together ? "use an atomic, or let one point write"
                 : "put barrier() between the two, or use atomics for both",
        certain ? "" : "; if that never happens, call kw_kernel_independent");
}

static action action_of(const kwg_instruction *access)
{
    return access->op == KWG_LOAD ? READS : access->op == KWG_STORE ? WRITES : UPDATES;
}

static uint64_t key_of(const touch *t, int64_t cell)
{
    return (uint64_t)t->access->object << 32 | (uint32_t)cell;
}

static void meet(const rehearsal *r, const touch *t, int64_t cell)
{
    const int64_t *place = kwg_map_find(&r->cells, key_of(t, cell));
    for (action other = READS; place && other < ACTIONS; other++)
        for (int n = 0; n < 2 && (other == WRITES || other != action_of(t->access)); n++)
            judge_touches(r, &r->histories.at[*place].first[other][n], t);
}

static void remember(rehearsal *r, const touch *t, int64_t cell)
{
    if (!kwg_map_find(&r->cells, key_of(t, cell))) {
        kwg_map_put(&r->cells, key_of(t, cell), r->histories.count);
        *KWG_PUSH(r->arena, r->histories) = (history){0};
    }
    touch *first =
        r->histories.at[*kwg_map_find(&r->cells, key_of(t, cell))].first[action_of(t->access)];
    if (!first[0].access)
        first[0] = *t;
    else if (!first[1].access && first[0].lane != t->lane)
        first[1] = *t;
}

static void run_touch(rehearsal *r, const kwg_instruction *in, int lane)
{
    const kw_shape *shape = &r->unit->objects.at[in->object].shape;
    const kwg_known active = is_active(r, in, lane);
    touch t = {in, lane, active.certainty == KWG_KNOWN, KWG_KNOWN};
    int64_t cell = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const kwg_known index = value_at(r, in->operand[axis], lane);
        const int64_t begin = kwg_shape_begin(shape, axis), end = kwg_shape_end(shape, axis);
        if (index.certainty != KWG_KNOWN)
            t.cell = index.certainty > t.cell ? index.certainty : t.cell;
        else if ((int64_t)index.bits < begin || (int64_t)index.bits >= end)
            return;
        else
            cell = cell * (end - begin) + ((int64_t)index.bits - begin);
    }
    if (is_false(active) || (!t.happens && t.cell == KWG_SETTING))
        return;
    if (t.cell == KWG_KNOWN)
        meet(r, &t, cell);
    meet(r, &t, t.cell == KWG_KNOWN ? UNKNOWN_CELL : EVERY_CELL);
    remember(r, &t, t.cell == KWG_KNOWN ? cell : UNKNOWN_CELL);
    remember(r, &t, EVERY_CELL);
}

/* Whether a condition holds in any lane. An unknown one of the whole group becomes `guess`. */
static kwg_known holds_anywhere(rehearsal *r, kwg_value condition, bool guess)
{
    kwg_known any = known(0);
    for (int lane = 0; lane < (r->values[condition].varies ? r->lanes : 1); lane++)
        any = kwg_evaluate(KWG_OR, KWG_BOOL, KWG_BOOL,
                           (kwg_known[3]){any, value_at(r, condition, lane), known(0)});
    if (any.certainty == KWG_KNOWN)
        return any;
    any.bits = guess || r->values[condition].varies;
    if (r->values[condition].varies)
        return any;
    /* An else tests the negation of its if. */
    const kwg_instruction *in = &r->body->code.at[condition];
    const kwg_known decided = in->op == KWG_NOT ? value_at(r, in->operand[0], 0) : any;
    if (decided.certainty == KWG_KNOWN)
        any.bits = !decided.bits;
    r->values[condition].lanes[0] = known((int64_t)any.bits);
    r->has_guessed = true;
    return any;
}

/* What a loop's remaining trips would have assigned is unknown. */
static kwg_value skip_trips(rehearsal *r, kwg_value loop)
{
    for (kwg_value value = loop; value < r->regions[loop].end; value++) {
        const kwg_instruction *in = &r->body->code.at[value];
        if (!in->live || in->op != KWG_WRITE)
            continue;
        vector *variable = &r->variables[in->object];
        const int count = reserve(r, variable, r->body->variables.at[in->object].varying);
        for (int lane = 0; lane < count; lane++)
            if (variable->lanes[lane].certainty == KWG_KNOWN)
                variable->lanes[lane].certainty = KWG_SETTING;
    }
    r->has_guessed = true;
    return r->regions[loop].end;
}

/* Returns the instruction after which the rehearsal goes on. */
static kwg_value run_control(rehearsal *r, kwg_value value)
{
    const kwg_instruction *code = r->body->code.at, *in = &code[value];
    region *around = &r->regions[in->region];
    if (in->op == KWG_IF)
        return holds_anywhere(r, in->operand[0], r->guess).bits ? value : r->regions[value].end;
    if (in->op == KWG_LOOP) {
        r->regions[value].trips = r->regions[value].guessed_trips = 0;
        return value;
    }
    if (in->op == KWG_END) {
        around->trips++;
        return code[in->region].op == KWG_LOOP ? in->region : value;
    }
    const bool goes_on = around->guessed_trips < GUESSED_TRIPS;
    const kwg_known stays = holds_anywhere(r, in->operand[0], goes_on);
    if (stays.certainty != KWG_KNOWN) {
        around->guessed_trips++;
        r->has_guessed |= !goes_on;
    }
    if (stays.certainty == KWG_KNOWN ? !stays.bits : !goes_on)
        return around->end;
    return around->trips < MAX_TRIPS ? value : skip_trips(r, in->region);
}

static kwg_value run_instruction(rehearsal *r, kwg_value value)
{
    const kwg_instruction *in = &r->body->code.at[value];
    if (in->op >= KWG_IF)
        return run_control(r, value);
    if (kwg_is_access(in) && r->unit->objects.at[in->object].kind == KWG_LOCAL_ARRAY) {
        for (int lane = 0; lane < r->lanes; lane++)
            run_touch(r, in, lane);
        r->budget -= r->lanes;
    }
    if (in->op == KWG_BARRIER && !is_false(is_active(r, in, 0))) {
        kwg_map_clear(&r->cells);
        r->histories.count = 0;
    } else if (in->op == KWG_WRITE) {
        run_write(r, in);
    } else if (in->op <= KWG_READ && in->level == KWG_AT_POINT) {
        run_value(r, value);
    }
    return value;
}

static void rehearse(rehearsal *r)
{
    const kwg_body *body = r->body;
    r->budget = BUDGET;
    r->has_guessed = false;
    kwg_map_clear(&r->cells);
    r->histories.count = 0;
    for (kwg_value value = 1; value < body->code.count; value++)
        if (body->code.at[value].live && body->code.at[value].level != KWG_AT_POINT)
            run_value(r, value);
    for (kwg_value value = 1; value < body->code.count && r->budget-- > 0; value++)
        if (body->code.at[value].live)
            value = run_instruction(r, value);
}

void kwg_judge_local_arrays(const kwg_unit *unit, int index, kwg_arena *scratch)
{
    const kwg_kernel *kernel = &unit->kernels.at[index];
    const int64_t *size = kernel->domain.group_size;
    const kwg_body *body = kwg_lower_for_rehearsal(scratch, unit, index);
    rehearsal r = {.unit = unit,
                   .kernel = kernel,
                   .body = body,
                   .arena = scratch,
                   .lanes = (int)(size[0] * size[1] * size[2]),
                   .guess = true,
                   .values = KWG_NEW(scratch, vector, body->code.count),
                   .variables = KWG_NEW(scratch, vector, body->variables.count),
                   .regions = KWG_NEW(scratch, region, body->code.count),
                   .cells.arena = scratch};
    for (kwg_value value = 1; value < body->code.count; value++)
        if (body->code.at[value].op == KWG_END)
            r.regions[body->code.at[value].region].end = value;
    rehearse(&r);

    /* The last group takes the other branches. */
    for (int axis = 0; axis < 3; axis++)
        r.group[axis] = kernel->box.count[axis] / size[axis] - 1;
    r.guess = false;
    rehearse(&r);
}
