/* Two accesses whose cells may cross are still safe if a colouring keeps their points apart, or if
 * each group stays in its own block. Otherwise they are a hazard: a certain one if two points that
 * meet can be named, and one that the user may vouch for if not. */
#include "analysis/hazard.h"

#include "analysis/judge.h"
#include "analysis/overlap.h"
#include "analysis/witnesses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Two accesses to one root, with their subscripts in its cells. */
typedef struct pair {
    const kwg_unit *unit;
    const kwg_kernel *kernel;
    const kwg_access *access[2];
    kwg_affine index[2][4];
    bool rehearses; /* a pair that is in doubt has yet to ask for that */
} pair;

static const kwg_object *object_of(const pair *p, int side)
{
    return &p->unit->objects.at[p->access[side]->object];
}

static void find_indices(pair *p)
{
    for (int side = 0; side < 2; side++) {
        const kwg_object *object = object_of(p, side);
        for (int axis = 0; axis < 4; axis++)
            p->index[side][axis] =
                kwg_affine_add(kwg_affine_scale(p->access[side]->index[axis], object->step[axis]),
                               kwg_affine_constant(object->first[axis]));
    }
    /* An unknown shift that both have cancels. */
    for (int axis = 0; axis < 4; axis++)
        if (p->access[0]->object == p->access[1]->object &&
            p->access[0]->value[axis] == p->access[1]->value[axis] &&
            p->index[0][axis].unknown == KWG_SHIFTED)
            p->index[0][axis].unknown = p->index[1][axis].unknown = KWG_EXACT;
}

/* The one coordinate in an index, or -1. */
static int only_coordinate(const kwg_affine *index)
{
    const int32_t *by = index->coefficient;
    if (index->unknown != KWG_EXACT || (by[0] != 0) + (by[1] != 0) + (by[2] != 0) != 1)
        return -1;
    return by[0] ? 0 : by[1] ? 1 : 2;
}

/* Whether any two points that meet differ in their colour. */
static bool separates(const pair *p, const kwg_colouring *colouring)
{
    int64_t distance[3] = {0, 0, 0}, difference = 0;
    bool known[3];
    for (int along = 0; along < 3; along++)
        known[along] = p->kernel->box.count[along] == 1;
    for (int axis = 0; axis < 4; axis++) {
        const kwg_affine *a = &p->index[0][axis], *b = &p->index[1][axis];
        const int along = only_coordinate(a);
        if (along < 0 || along != only_coordinate(b) ||
            a->coefficient[along] != b->coefficient[along])
            continue;
        known[along] = true;
        distance[along] = (a->offset - b->offset) / a->coefficient[along];
    }
    for (int along = 0; along < 3; along++) {
        const int64_t weight = colouring->coefficient[along] % colouring->colours;
        if (weight && !known[along])
            return false;
        difference += weight * distance[along];
    }
    return difference % colouring->colours != 0;
}

static bool apart_by_colour(const pair *p)
{
    for (int m = 0; m < KWG_MAX_COLOURINGS; m++) {
        const kwg_colouring *colouring = &p->access[0]->colourings[m];
        for (int n = 0; n < KWG_MAX_COLOURINGS && colouring->condition; n++)
            if (colouring->condition == p->access[1]->colourings[n].condition &&
                separates(p, colouring))
                return true;
    }
    return false;
}

/* Whether any two points that meet are on one line of a sweep, which orders them. */
static bool ordered_by_sweep(const pair *p)
{
    unsigned pinned = 0;
    for (int axis = 0; axis < 4; axis++)
        if (only_coordinate(&p->index[0][axis]) >= 0 &&
            kwg_affine_equal(&p->index[0][axis], &p->index[1][axis]))
            pinned |= 1U << only_coordinate(&p->index[0][axis]);
    for (int along = 0; along < 3; along++)
        if (p->kernel->box.count[along] > 1 && !p->kernel->domain.sweep[along] &&
            !(pinned >> along & 1))
            return false;
    return true;
}

/* The extents of the blocks of its array to which an access keeps each group, or NULL. */
static const int64_t *block_of(const pair *p, int side)
{
    const kwg_access *access = p->access[side];
    const kwg_node *nodes = p->unit->graph.nodes.at;
    const int rank = object_of(p, side)->shape.rank;
    for (int axis = rank; axis < 3; axis++)
        if (p->kernel->box.count[axis] > p->kernel->domain.group_size[axis])
            return NULL;
    if (access->statement->distinct) {
        const kwg_id list = access->writes ? access->statement->value : access->statement->target;
        const kwg_node *local = &nodes[nodes[list].operand[0]];
        local = local->op == KWG_CONVERT ? &nodes[local->operand[0]] : local;
        return p->unit->objects.at[local->bits].shape.extent;
    }
    for (int axis = 0; axis < rank; axis++)
        if (!kwg_affine_is_shift(&access->index[axis], axis) || access->index[axis].offset ||
            access->index[axis].unknown != KWG_EXACT)
            return NULL;
    return p->kernel->domain.group_size;
}

/* A block copy stands between barriers, so it can race only with another group. */
static bool apart_by_block(const pair *p)
{
    if (p->access[0]->object != p->access[1]->object ||
        !(p->access[0]->statement->distinct || p->access[1]->statement->distinct))
        return false;
    const int64_t *first = block_of(p, 0), *second = block_of(p, 1);
    return first && second &&
           !memcmp(first, second, (size_t)object_of(p, 0)->shape.rank * sizeof *first);
}

static int64_t index_at(const kwg_affine *index, const int64_t point[3])
{
    return index->offset + index->coefficient[0] * point[0] + index->coefficient[1] * point[1] +
           index->coefficient[2] * point[2];
}

/* Looks for a point that reaches, through the other access, the cell that `side` has at `here`.
 * Barriers can order the points of one group, so there it must belong to another. */
static bool find_partner(const pair *p, int side, const int64_t here[3], int64_t there[3])
{
    const kwg_box *box = &p->kernel->box;
    for (int along = 0; along < 3; along++) {
        const int64_t last = box->begin[along] + (box->count[along] - 1) * box->step[along];
        there[along] = here[along] == last ? box->begin[along] : last;
    }
    for (int axis = 0; axis < 4; axis++) {
        const kwg_affine *index = &p->index[!side][axis];
        const int along = only_coordinate(index);
        if (along >= 0)
            there[along] =
                (index_at(&p->index[side][axis], here) - index->offset) / index->coefficient[along];
    }
    bool differs = false;
    for (int along = 0; along < 3; along++) {
        const int64_t past = there[along] - box->begin[along];
        const int64_t group = kwg_max(1, p->kernel->domain.group_size[along]);
        if (past < 0 || past % box->step[along] || past / box->step[along] >= box->count[along])
            return false;
        differs |= here[along] / group != there[along] / group && !p->kernel->domain.sweep[along];
    }
    for (int axis = 0; axis < 4; axis++)
        if (index_at(&p->index[side][axis], here) != index_at(&p->index[!side][axis], there))
            return false;
    return differs;
}

/* Tries the points near the ends of each axis, and of the first group. */
static bool find_witnesses(const pair *p, int64_t point[2][3])
{
    enum { PLACES = 5 };
    const kwg_box *box = &p->kernel->box;
    if (p->kernel->domain.kind == KWG_LISTED || p->access[0]->conditional ||
        p->access[1]->conditional)
        return false;
    for (int axis = 0; axis < 4; axis++)
        if (p->index[0][axis].unknown != KWG_EXACT || p->index[1][axis].unknown != KWG_EXACT)
            return false;
    for (int trial = 0; trial < 2 * PLACES * PLACES * PLACES; trial++) {
        const int side = trial % 2;
        for (int along = 0, rest = trial / 2; along < 3; along++, rest /= PLACES) {
            const int64_t last = box->count[along] - 1;
            const int64_t places[PLACES] = {0, 1, p->kernel->domain.group_size[along], last - 1,
                                            last};
            point[side][along] =
                box->begin[along] +
                box->step[along] * kwg_max(0, kwg_min(last, places[rest % PLACES]));
        }
        if (find_partner(p, side, point[side], point[!side]))
            return true;
    }
    return false;
}

static kwg_phrase describe_point(const kwg_kernel *kernel, const int64_t point[3])
{
    kwg_phrase phrase = {""};
    size_t used = 0;
    for (int axis = 0; axis < kernel->rank; axis++)
        if (kernel->box.count[axis] > 1)
            used += (size_t)snprintf(phrase.text + used, sizeof phrase.text - used,
                                     "%s%c = %" PRId64, used ? ", " : "", "ijk"[axis], point[axis]);
    return phrase;
}

/* For points that differ along one axis alone. */
static kwg_phrase suggest_sweep(const kwg_kernel *kernel, const int64_t point[2][3])
{
    kwg_phrase phrase = {""};
    int axis = 0, apart = 0;
    for (int along = 0; along < 3; along++)
        if (point[0][along] != point[1][along] && !kernel->domain.sweep[along])
            axis = along, apart++;
    if (apart != 1 || kernel->domain.kind > KWG_SHAPED)
        return phrase;
    const bool up = point[0][axis] < point[1][axis];
    snprintf(phrase.text, sizeof phrase.text,
             ". Or, to pass new values on along %c, sweep it: kw_kernel_sweep(kernel, %d, %d), or "
             "over (%c %s) in a step formula",
             "ijk"[axis], axis, up ? 1 : -1, "ijk"[axis], up ? "up" : "down");
    return phrase;
}

static _Noreturn void refuse_race(const pair *p, const kwg_race *race, kwg_escape *escape)
{
    const kwg_kernel *kernel = p->kernel;
    const kwg_object *objects = p->unit->objects.at;
    const kwg_phrase written = kwg_describe_name(objects[race->object[0]].name, "array");
    const kwg_phrase first = describe_point(kernel, race->point[0]);
    const kwg_phrase second = describe_point(kernel, race->point[1]);
    const char *claim = kernel->options.independent ? "its points are not independent: " : "";
    if (race->both_write && race->statement[0] == race->statement[1] &&
        race->object[0] == race->object[1])
        kwg_refuse_kernel(escape, KW_ERROR_HAZARD, kernel, race->statement[0],
                          "%sthe points (%s) and (%s) write the same cell of %s; use a reduction "
                          "or an atomic, as in r[j] = sum(u) or atomic_add(r[j], u), or give the "
                          "target each coordinate of the domain",
                          claim, first.text, second.text, written.text);
    kwg_refuse_kernel(escape, KW_ERROR_HAZARD, kernel, race->statement[0],
                      "%sthe point (%s) writes a cell of %s that the point (%s) %s through %s in "
                      "%s; write to a second array and swap, as a step formula does for a "
                      "statement outside any block or loop%s",
                      claim, first.text, written.text, second.text,
                      race->both_write ? "writes" : "reads",
                      kwg_describe_name(objects[race->object[1]].name, "array").text,
                      race->statement[1]->label, suggest_sweep(kernel, race->point).text);
}

/* Whether the accesses are under one colouring, and setup knows their cells. */
static bool share_colouring(const pair *p)
{
    for (int axis = 0; axis < 4; axis++)
        if (p->access[0]->index[axis].unknown != KWG_EXACT ||
            p->access[1]->index[axis].unknown != KWG_EXACT)
            return false;
    const kwg_value condition = p->access[0]->colourings[0].condition;
    return condition && condition == p->access[1]->colourings[0].condition;
}

static void judge_pair(pair *p, kwg_escape *escape)
{
    const kwg_kernel *kernel = p->kernel;
    const kwg_access *write = p->access[0], *other = p->access[1];
    if (other->phase != KWG_POINTS || (write->atomic && other->atomic) ||
        kwg_overlap(p->unit, write, kernel, other, kernel) != KWG_CROSSING)
        return;
    kwg_race race = {.object = {write->object, other->object},
                     .statement = {write->statement, other->statement},
                     .both_write = other->writes};
    if (object_of(p, 0)->root == object_of(p, 1)->root) {
        find_indices(p);
        if (ordered_by_sweep(p) || apart_by_colour(p) || apart_by_block(p))
            return;
        if (find_witnesses(p, race.point))
            refuse_race(p, &race, escape);
    }
    if (p->rehearses)
        race = kwg_rehearse_points(p->unit, kernel, escape);
    p->rehearses = false;
    if (race.evidence >= (kernel->options.independent ? KWG_CERTAIN : KWG_LIKELY))
        refuse_race(p, &race, escape);
    if (kernel->options.independent)
        return;

    const kwg_phrase written = kwg_describe_name(object_of(p, 0)->name, "array");
    if (write == other)
        kwg_refuse_kernel(escape, KW_ERROR_HAZARD, kernel, write->statement,
                          "two points could write the same cell of %s; use an atomic or, if they "
                          "never do, kw_kernel_independent",
                          written.text);
    kwg_refuse_kernel(escape, KW_ERROR_HAZARD, kernel, write->statement,
                      "it writes cells of %s that another point could %s through %s in %s; write "
                      "to a second array and swap or%s",
                      written.text, other->writes ? "write" : "read",
                      kwg_describe_name(object_of(p, 1)->name, "array").text,
                      other->statement->label,
                      share_colouring(p) ? " use a colouring in which such points differ"
                                         : ", if that never happens, call kw_kernel_independent");
}

static bool is_array_store(const kwg_unit *unit, const kwg_access *access)
{
    return access->writes && unit->objects.at[access->object].kind == KWG_ARRAY;
}

void kwg_judge_hazards(const kwg_unit *unit, const kwg_footprint *footprint, bool rehearses,
                       kwg_escape *escape)
{
    const kwg_kernel *kernel = footprint->kernel;
    int stores = 0;
    for (int n = 0; n < footprint->accesses.count; n++)
        stores += is_array_store(unit, &footprint->accesses.at[n]);
    if (kwg_box_points(&kernel->box) <= 1 ||
        (stores > KWG_MAX_STORES && kernel->options.independent))
        return;
    if (stores > KWG_MAX_STORES)
        kwg_refuse_kernel(escape, KW_ERROR_LIMIT, kernel, NULL,
                          "it needs %d different stores at each point, and the limit is %d", stores,
                          KWG_MAX_STORES);
    const kwg_access *accesses = footprint->accesses.at;
    pair p = {.unit = unit, .kernel = kernel, .rehearses = rehearses};
    for (int m = 0; m < footprint->accesses.count; m++) {
        for (int n = 0; is_array_store(unit, &accesses[m]) && n < footprint->accesses.count; n++) {
            p.access[0] = &accesses[m];
            /* A store that meets itself is the first thing to mend. */
            p.access[1] = &accesses[!n ? m : n - (n <= m)];
            judge_pair(&p, escape);
        }
    }
}
