/* The subscripts of local arrays are loop counters, shifts and remainders of ids, on which affine
 * forms fail. But a group is small, so setup rehearses one, and notes who touches each cell between
 * barriers. A race that rests on a guess or an unknown is only possible, and kw_kernel_independent
 * overrules it. */
#include "analysis/local_races.h"

#include "analysis/rehearsal.h"

enum { BUDGET = 1 << 21, UNKNOWN_CELL = -1, EVERY_CELL = -2 };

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

typedef struct ledger {
    kwg_map cells;
    KWG_LIST(history) histories;
} ledger;

static bool same_subscripts(const kwg_instruction *a, const kwg_instruction *b)
{
    return a->operand[0] == b->operand[0] && a->operand[1] == b->operand[1] &&
           a->operand[2] == b->operand[2];
}

/* Whether two touches by different lanes, of which one changes the cell, count as a race. Two
 * writes under unknown conditions, or at unknown settings, are mostly meant to exclude each other.
 */
static bool is_race(const kwg_rehearsal *r, const touch *a, const touch *b)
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

static void judge_touches(const kwg_rehearsal *r, const touch *earlier, const touch *later)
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

static void meet(const kwg_rehearsal *r, const touch *t, int64_t cell)
{
    const ledger *seen = r->watcher;
    const int64_t *place = kwg_map_find(&seen->cells, key_of(t, cell));
    for (action other = READS; place && other < ACTIONS; other++)
        for (int n = 0; n < 2 && (other == WRITES || other != action_of(t->access)); n++)
            judge_touches(r, &seen->histories.at[*place].first[other][n], t);
}

static void remember(kwg_rehearsal *r, const touch *t, int64_t cell)
{
    ledger *seen = r->watcher;
    if (!kwg_map_find(&seen->cells, key_of(t, cell))) {
        kwg_map_put(&seen->cells, key_of(t, cell), seen->histories.count);
        *KWG_PUSH(r->arena, seen->histories) = (history){0};
    }
    touch *first = seen->histories.at[*kwg_map_find(&seen->cells, key_of(t, cell))]
                       .first[action_of(t->access)];
    if (!first[0].access)
        first[0] = *t;
    else if (!first[1].access && first[0].lane != t->lane)
        first[1] = *t;
}

static void run_touch(kwg_rehearsal *r, const kwg_instruction *in, int lane)
{
    const kw_shape *shape = &r->unit->objects.at[in->object].shape;
    const kwg_known active = kwg_reaches(r, in, lane);
    touch t = {in, lane, active.certainty == KWG_KNOWN, KWG_KNOWN};
    int64_t cell = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const kwg_known index = kwg_rehearsed(r, in->operand[axis], lane);
        const int64_t begin = kwg_shape_begin(shape, axis), end = kwg_shape_end(shape, axis);
        if (index.certainty != KWG_KNOWN)
            t.cell = index.certainty > t.cell ? index.certainty : t.cell;
        else if ((int64_t)index.bits < begin || (int64_t)index.bits >= end)
            return;
        else
            cell = cell * (end - begin) + ((int64_t)index.bits - begin);
    }
    if (kwg_is_false(active) || (!t.happens && t.cell == KWG_SETTING))
        return;
    if (t.cell == KWG_KNOWN)
        meet(r, &t, cell);
    meet(r, &t, t.cell == KWG_KNOWN ? UNKNOWN_CELL : EVERY_CELL);
    remember(r, &t, t.cell == KWG_KNOWN ? cell : UNKNOWN_CELL);
    remember(r, &t, EVERY_CELL);
}

static void forget(ledger *seen)
{
    kwg_map_clear(&seen->cells);
    seen->histories.count = 0;
}

static void watch(kwg_rehearsal *r, const kwg_instruction *in)
{
    if (in->op == KWG_BARRIER) {
        if (!kwg_is_false(kwg_reaches(r, in, 0)))
            forget(r->watcher);
    } else if (r->unit->objects.at[in->object].kind == KWG_LOCAL_ARRAY) {
        for (int lane = 0; lane < r->lanes; lane++)
            run_touch(r, in, lane);
        r->budget -= r->lanes;
    }
}

void kwg_judge_local_arrays(const kwg_unit *unit, int index, kwg_arena *scratch)
{
    const kwg_kernel *kernel = &unit->kernels.at[index];
    ledger seen = {.cells.arena = scratch};
    kwg_rehearsal r = kwg_prepare_rehearsal(unit, kernel, KWG_LOCAL_ARRAY, scratch);
    r.watch = watch;
    r.watcher = &seen;
    /* The last group takes the other branches. */
    for (int last = 0; last < 2; last++) {
        for (int axis = 0; axis < 3; axis++)
            r.group[axis] = last ? kernel->box.count[axis] / r.size[axis] - 1 : 0;
        r.guess = !last;
        r.budget = BUDGET;
        forget(&seen);
        kwg_rehearse(&r);
    }
}
