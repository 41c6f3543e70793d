#include "analysis/rehearsal.h"

enum {
    MAX_TRIPS = 16, /* a loop shows its races early */
    GUESSED_TRIPS = 2
};

/* A value that is the same in every lane has one. Without lanes, it is data. */
typedef struct kwg_lanes {
    kwg_known *lanes;
    bool varies;
} vector;

typedef struct kwg_trips {
    kwg_value end;
    int trips, guessed_trips;
} region;

static kwg_known known(int64_t value)
{
    return (kwg_known){(uint64_t)value, KWG_KNOWN};
}

static kwg_known lane_of(const vector *v, int lane)
{
    return v->lanes ? v->lanes[v->varies ? lane : 0] : (kwg_known){0, KWG_DATA};
}

kwg_known kwg_rehearsed(const kwg_rehearsal *r, kwg_value value, int lane)
{
    return value ? lane_of(&r->values[value], lane) : known(0);
}

kwg_known kwg_reaches(const kwg_rehearsal *r, const kwg_instruction *in, int lane)
{
    return in->predicate ? kwg_rehearsed(r, in->predicate, lane) : known(1);
}

static int64_t local_id(const kwg_rehearsal *r, int lane, int axis)
{
    const int64_t *size = r->size;
    return lane / (axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1]) % size[axis];
}

static kwg_known compute(const kwg_rehearsal *r, const kwg_instruction *in, int lane)
{
    const int64_t *size = r->size;
    const kwg_known x[3] = {kwg_rehearsed(r, in->operand[0], lane),
                            kwg_rehearsed(r, in->operand[1], lane),
                            kwg_rehearsed(r, in->operand[2], lane)};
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
static int reserve(kwg_rehearsal *r, vector *v, bool varies)
{
    const int count = varies ? r->lanes : 1;
    if (!v->lanes)
        *v = (vector){KWG_NEW(r->arena, kwg_known, count), varies};
    r->budget -= count;
    return count;
}

static void run_value(kwg_rehearsal *r, kwg_value value)
{
    const kwg_instruction *in = &r->body->code.at[value];
    const bool varies = in->variation != KWG_UNIFORM;
    if (varies && kwg_is_float(in->type))
        return;
    const int count = reserve(r, &r->values[value], varies);
    for (int lane = 0; lane < count; lane++)
        r->values[value].lanes[lane] = compute(r, in, lane);
}

static void run_write(kwg_rehearsal *r, const kwg_instruction *in)
{
    vector *variable = &r->variables[in->object];
    const int count = reserve(r, variable, r->body->variables.at[in->object].varying);
    for (int lane = 0; lane < count; lane++) {
        const kwg_known x[3] = {kwg_reaches(r, in, lane), kwg_rehearsed(r, in->operand[0], lane),
                                variable->lanes[lane]};
        variable->lanes[lane] = kwg_evaluate(KWG_SELECT, in->type, KWG_BOOL, x);
    }
}

/* Whether a condition holds in any lane. An unknown one of the whole group becomes `guess`. */
static kwg_known holds_anywhere(kwg_rehearsal *r, kwg_value condition, bool guess)
{
    kwg_known any = known(0);
    for (int lane = 0; lane < (r->values[condition].varies ? r->lanes : 1); lane++)
        any = kwg_evaluate(KWG_OR, KWG_BOOL, KWG_BOOL,
                           (kwg_known[3]){any, kwg_rehearsed(r, condition, lane), known(0)});
    if (any.certainty == KWG_KNOWN)
        return any;
    any.bits = guess || r->values[condition].varies;
    if (r->values[condition].varies)
        return any;
    /* An else tests the negation of its if. */
    const kwg_instruction *in = &r->body->code.at[condition];
    const kwg_known decided = in->op == KWG_NOT ? kwg_rehearsed(r, in->operand[0], 0) : any;
    if (decided.certainty == KWG_KNOWN)
        any.bits = !decided.bits;
    r->values[condition].lanes[0] = known((int64_t)any.bits);
    r->has_guessed = true;
    return any;
}

/* What a loop's remaining trips would have assigned is unknown. */
static kwg_value skip_trips(kwg_rehearsal *r, kwg_value loop)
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
static kwg_value run_control(kwg_rehearsal *r, kwg_value value)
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

static kwg_value run_instruction(kwg_rehearsal *r, kwg_value value)
{
    const kwg_instruction *in = &r->body->code.at[value];
    if (in->op >= KWG_IF)
        return run_control(r, value);
    if (kwg_is_access(in) || in->op == KWG_BARRIER)
        r->watch(r, in);
    if (in->op == KWG_WRITE)
        run_write(r, in);
    else if (in->op <= KWG_READ && in->level == KWG_AT_POINT)
        run_value(r, value);
    return value;
}

void kwg_rehearse(kwg_rehearsal *r)
{
    const kwg_body *body = r->body;
    r->has_guessed = false;
    for (kwg_value value = 1; value < body->code.count; value++)
        if (body->code.at[value].live && body->code.at[value].level != KWG_AT_POINT)
            run_value(r, value);
    for (kwg_value value = 1; value < body->code.count && r->budget-- > 0; value++)
        if (body->code.at[value].live)
            value = run_instruction(r, value);
}

kwg_rehearsal kwg_prepare_rehearsal(const kwg_unit *unit, const kwg_kernel *kernel,
                                    kwg_kind watched, kwg_arena *arena)
{
    const kwg_body *body =
        kwg_lower_for_rehearsal(arena, unit, (int)(kernel - unit->kernels.at), watched);
    kwg_rehearsal r = {.unit = unit,
                       .kernel = kernel,
                       .body = body,
                       .arena = arena,
                       .lanes = 1,
                       .values = KWG_NEW(arena, vector, body->code.count),
                       .variables = KWG_NEW(arena, vector, body->variables.count),
                       .regions = KWG_NEW(arena, region, body->code.count)};
    for (int axis = 0; axis < 3; axis++) {
        r.size[axis] = kwg_max(1, kernel->domain.group_size[axis]);
        r.lanes *= (int)r.size[axis];
    }
    for (kwg_value value = 1; value < body->code.count; value++)
        if (body->code.at[value].op == KWG_END)
            r.regions[body->code.at[value].region].end = value;
    return r;
}
