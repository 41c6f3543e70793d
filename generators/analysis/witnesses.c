#include "analysis/witnesses.h"

#include "analysis/rehearsal.h"

#include <string.h>

/* Along each axis, the first points and the last are rehearsed. */
enum { FIRST_POINTS = 4, BUDGET = 1 << 17 };

typedef struct touch {
    const kwg_instruction *access;
    int64_t point[3];
    int64_t cell[5]; /* in its root, which is the last entry */
    kwg_evidence evidence;
    int earlier; /* touch of a cell with the same hash, plus 1 */
} touch;

typedef struct search {
    const kwg_unit *unit;
    const kwg_kernel *kernel;
    kwg_arena arena;
    kwg_rehearsal rehearsal;
    KWG_LIST(touch) touches;
    kwg_map latest;     /* by the hash of a cell */
    kwg_evidence wrote; /* of the point in hand */
    kwg_race race;
} search;

static void watch(kwg_rehearsal *r, const kwg_instruction *in)
{
    search *s = r->watcher;
    const kwg_object *object = &r->unit->objects.at[in->object];
    const kwg_known active = kwg_reaches(r, in, 0);
    if (object->kind != KWG_ARRAY || active.certainty != KWG_KNOWN || !active.bits)
        return;
    touch t = {in, .cell[4] = object->root, .evidence = r->has_guessed ? KWG_LIKELY : KWG_CERTAIN};
    memcpy(t.point, r->group, sizeof t.point);
    for (int axis = 0; axis < 4; axis++) {
        const kwg_known index = kwg_rehearsed(r, in->operand[axis], 0);
        const int64_t at = (int64_t)index.bits;
        if (index.certainty != KWG_KNOWN || at < kwg_shape_begin(&object->shape, axis) ||
            at >= kwg_shape_end(&object->shape, axis))
            return;
        t.cell[axis] = object->first[axis] + at * object->step[axis];
    }
    if (in->op != KWG_LOAD && t.evidence > s->wrote)
        s->wrote = t.evidence;
    *KWG_PUSH(&s->arena, s->touches) = t;
}

static bool conflict(const search *s, const touch *a, const touch *b)
{
    bool one_line = true;
    for (int axis = 0; axis < 3; axis++)
        one_line &= a->point[axis] == b->point[axis] || s->kernel->domain.sweep[axis];
    if (one_line || memcmp(a->cell, b->cell, sizeof a->cell) != 0)
        return false;
    if (a->access->op != KWG_STORE || b->access->op != KWG_STORE)
        return a->access->op != b->access->op;
    const kwg_value stored = a->access->operand[KWG_STORED];
    return stored != b->access->operand[KWG_STORED] ||
           s->rehearsal.body->code.at[stored].level != KWG_AT_START;
}

static void note_race(search *s, const touch *a, const touch *b)
{
    const kwg_evidence evidence = a->evidence < b->evidence ? a->evidence : b->evidence;
    if (evidence <= s->race.evidence || !conflict(s, a, b))
        return;
    const touch *sides[2] = {a->access->op == KWG_LOAD ? b : a, a->access->op == KWG_LOAD ? a : b};
    s->race = (kwg_race){evidence, .both_write = sides[1]->access->op != KWG_LOAD};
    for (int side = 0; side < 2; side++) {
        memcpy(s->race.point[side], sides[side]->point, sizeof a->point);
        s->race.object[side] = sides[side]->access->object;
        s->race.statement[side] = sides[side]->access->statement;
    }
}

/* What a point reads counts only if it goes on to write, since it may have no use for the rest. */
static void rehearse_point(search *s)
{
    const int first = s->touches.count;
    s->wrote = KWG_NO_EVIDENCE;
    kwg_rehearse(&s->rehearsal);
    if (!s->wrote)
        s->touches.count = first;
    for (int n = first; n < s->touches.count; n++) {
        touch *t = &s->touches.at[n];
        uint64_t hash = 0;
        for (size_t part = 0; part < KWG_COUNT(t->cell); part++)
            hash = kwg_mix(hash, (uint64_t)t->cell[part]);
        const int64_t *latest = kwg_map_find(&s->latest, hash);
        t->evidence = t->evidence < s->wrote ? t->evidence : s->wrote;
        t->earlier = latest ? (int)*latest : 0;
        kwg_map_put(&s->latest, hash, n + 1);
        for (int other = t->earlier; other && s->rehearsal.budget-- > 0;
             other = s->touches.at[other - 1].earlier)
            note_race(s, &s->touches.at[other - 1], t);
    }
}

static void rehearse_points(void *data)
{
    enum { PLACES = FIRST_POINTS + 1 };
    search *s = data;
    const kwg_box *box = &s->kernel->box;
    kwg_rehearsal *r = &s->rehearsal;
    *r = kwg_prepare_rehearsal(s->unit, s->kernel, KWG_ARRAY, &s->arena);
    r->budget = BUDGET;
    r->guess = true;
    r->watch = watch;
    r->watcher = s;
    for (int n = 0; n < PLACES * PLACES * PLACES && s->race.evidence != KWG_CERTAIN; n++) {
        bool exists = true;
        for (int axis = 0, rest = n; axis < 3; axis++, rest /= PLACES) {
            const int64_t place = rest % PLACES;
            exists &= place < box->count[axis];
            r->group[axis] =
                box->begin[axis] +
                box->step[axis] * (place < FIRST_POINTS ? place : box->count[axis] - 1);
        }
        if (exists && r->budget > 0)
            rehearse_point(s);
    }
}

/* A kernel whose branches are too many to follow gives no evidence. */
kwg_race kwg_rehearse_points(const kwg_unit *unit, const kwg_kernel *kernel, kwg_escape *escape)
{
    kwg_escape own;
    search s = {unit, kernel, .arena.escape = &own};
    s.latest.arena = &s.arena;
    const kw_status status =
        kernel->domain.kind <= KWG_SHAPED ? kwg_attempt(&own, rehearse_points, &s) : KW_OK;
    kwg_arena_free(&s.arena);
    if (status == KW_ERROR_MEMORY)
        kwg_refuse(escape, status, "%s", own.message);
    return s.race;
}
