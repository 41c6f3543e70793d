/* A deduced domain comes from the first of these that the kernel has: arrays that it assigns at the
 * point; arrays that it reads there, if its other accesses fit their extents; the axes of other
 * targets along which coordinates run. Then whatever the kernel names must suit that domain. */
#include "analysis/domain.h"

#include <inttypes.h>
#include <string.h>

static const char axis_names[] = "ijk";

/* For each axis of a domain, the access that gives it, or NULL; and its extent. */
typedef struct deduction {
    const kwg_instruction *from[3];
    int64_t extent[3];
} deduction;

typedef struct finder {
    const kwg_unit *unit;
    kwg_kernel *kernel;
    const kwg_body *body;
    const kwg_instruction *code, *end;

    /* From the statements as they were written. */
    const kwg_statement *statement;
    const kwg_statement *needs[3]; /* the first that needs each coordinate */
    kwg_map subscripted;           /* arrays */
} finder;

#define REFUSE(f, statement, ...)                                                                  \
    kwg_refuse_kernel((f)->body->arena->escape, KW_ERROR_SHAPE, (f)->kernel, statement, __VA_ARGS__)

static const kwg_object *object_of(const finder *f, const kwg_instruction *access)
{
    return &f->unit->objects.at[access->object];
}

static kwg_phrase name_of(const finder *f, const kwg_instruction *access)
{
    return kwg_describe_name(object_of(f, access)->name, "array");
}

static kwg_phrase shape_of(const finder *f, const kwg_instruction *access)
{
    return kwg_describe_shape(&object_of(f, access)->shape);
}

static const kwg_affine *index_of(const finder *f, const kwg_instruction *access, int axis)
{
    return &f->code[access->operand[axis]].affine;
}

/* The target of a reduction along axes has fewer of them than the domain, and no say in it. */
static bool is_array_access(const finder *f, const kwg_instruction *in)
{
    return in->live && kwg_is_access(in) && object_of(f, in)->kind == KWG_ARRAY &&
           (!in->statement->folds || in->statement->yield >= KWG_YIELD_RUNNING);
}

static int64_t note_node(kwg_walk *walk, kwg_id id)
{
    finder *f = walk->data;
    const kwg_node *nodes = walk->graph->nodes.at, *node = &nodes[id];
    if (node->op == KWG_COORDINATE && node->bits != KWG_OPTIONAL && !f->needs[node->aux])
        f->needs[node->aux] = f->statement;
    for (int axis = 0; node->op == KWG_LOAD && axis < 3 && node->operand[axis]; axis++) {
        const kwg_node *index = &nodes[node->operand[axis]];
        if (index->op != KWG_COORDINATE || index->bits != KWG_IMPLIED || index->aux != axis)
            kwg_map_put(&f->subscripted, node->bits, 1);
    }
    return id;
}

static void read_statements(finder *f)
{
    kwg_walk walk = {&f->unit->graph, {.arena = f->body->arena}, NULL, note_node, .data = f};
    for (int n = 0; n < f->kernel->statement_count; n++) {
        f->statement = &f->kernel->statements[n];
        kwg_walk_from(&walk, f->statement->target);
        kwg_walk_from(&walk, f->statement->value);
    }
    bool live[3] = {false, false, false};
    for (const kwg_instruction *in = f->code; in < f->end; in++)
        if (in->live && in->op == KWG_COORDINATE)
            live[in->aux] = true;
    for (int axis = 0; axis < 3; axis++)
        f->needs[axis] = live[axis] ? f->needs[axis] : NULL;
}

/* Stores at the point come before reads there, and among reads a higher rank before a lower. */
static int claim_of(const finder *f, const kwg_instruction *in)
{
    if (!is_array_access(f, in))
        return 0;
    const int rank = object_of(f, in)->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        if (!kwg_affine_is_shift(index_of(f, in, axis), axis))
            return 0;
    /* What a sweep carries from one point to the next may lack its axis. */
    for (int axis = rank; axis < 3; axis++)
        if (f->kernel->domain.sweep[axis] && !f->kernel->domain.ranged[axis])
            return 0;
    return in->op == KWG_STORE ? 4 : rank;
}

static bool agree(const kwg_kernel *kernel, const kw_shape *a, const kw_shape *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (!kernel->domain.ranged[axis] && a->extent[axis] != b->extent[axis])
            return false;
    return a->rank == b->rank;
}

static _Noreturn void refuse_disagreement(const finder *f, const kwg_instruction *first,
                                          const kwg_instruction *other)
{
    REFUSE(f, other->statement,
           "the arrays that it %s set its domain, and must agree: %s is %s, but %s is %s; give it "
           "a range or a domain, or use two kernels",
           other->op == KWG_STORE ? "assigns" : "reads", name_of(f, first).text,
           shape_of(f, first).text, name_of(f, other).text, shape_of(f, other).text);
}

/* `rival` gets an access with as good a claim that disagrees, if there is one. */
static deduction from_accesses_at_point(const finder *f, const kwg_instruction **rival)
{
    deduction found = {{NULL}, {1, 1, 1}};
    const kwg_instruction *best = f->code;
    for (const kwg_instruction *in = f->code; in < f->end; in++)
        if (claim_of(f, in) > claim_of(f, best))
            best = in;
    if (best == f->code)
        return found;
    const kw_shape *shape = &object_of(f, best)->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        found.from[axis] = best;
        found.extent[axis] = shape->extent[axis];
    }
    for (const kwg_instruction *in = best; in < f->end && !*rival; in++)
        if (claim_of(f, in) == claim_of(f, best) &&
            !agree(f->kernel, shape, &object_of(f, in)->shape))
            *rival = in;
    return found;
}

static deduction from_subscripts_of_targets(const finder *f)
{
    deduction found = {{NULL}, {1, 1, 1}};
    for (const kwg_instruction *in = f->code; in < f->end; in++) {
        if (!is_array_access(f, in) || in->op != KWG_STORE)
            continue;
        const kw_shape *shape = &object_of(f, in)->shape;
        for (int subscript = 0; subscript < shape->rank; subscript++) {
            for (int axis = 0; axis < 3; axis++) {
                if (!kwg_affine_is_shift(index_of(f, in, subscript), axis))
                    continue;
                if (found.from[axis] && found.extent[axis] != shape->extent[subscript] &&
                    !f->kernel->domain.ranged[axis])
                    refuse_disagreement(f, found.from[axis], in);
                found.from[axis] = in;
                found.extent[axis] = shape->extent[subscript];
            }
        }
    }
    return found;
}

static bool has_axis(const finder *f, const deduction *found, int axis)
{
    const kwg_domain *domain = &f->kernel->domain;
    return found->from[axis] || domain->ranged[axis] ||
           (domain->kind != KWG_DEDUCED && axis < domain->rank);
}

static void adopt(const finder *f, const deduction *found)
{
    f->kernel->rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        f->kernel->deduced[axis] = found->extent[axis];
        if (has_axis(f, found, axis))
            f->kernel->rank = axis + 1;
    }
    kwg_domain_place(f->kernel);
}

/* Whether the domain has every coordinate, and no access that setup judges leaves its array. */
static bool fits(const finder *f, const deduction *found)
{
    for (int axis = 0; axis < 3; axis++)
        if (f->needs[axis] && !has_axis(f, found, axis))
            return false;
    adopt(f, found);
    for (const kwg_instruction *in = f->code; in < f->end; in++) {
        for (int axis = 0; axis < 3 && is_array_access(f, in) && !in->conditional; axis++) {
            /* A range can move without a new plan, so it must not decide. */
            kwg_affine index = *index_of(f, in, axis);
            for (int along = 0; along < 3; along++)
                if (index.coefficient[along] && f->kernel->domain.ranged[along])
                    index.unknown = KWG_OPAQUE;
            if (index.unknown == KWG_EXACT &&
                !kwg_affine_inside(&index, &f->kernel->box, &object_of(f, in)->shape, axis))
                return false;
        }
    }
    return true;
}

static deduction deduce(const finder *f)
{
    const kwg_instruction *rival = NULL;
    const deduction at_point = from_accesses_at_point(f, &rival);
    const kwg_instruction *best = at_point.from[0];
    if (!best || (best->op != KWG_STORE && (rival || !fits(f, &at_point)))) {
        const deduction targets = from_subscripts_of_targets(f);
        if (targets.from[0] || targets.from[1] || targets.from[2])
            return targets;
    }
    if (rival)
        refuse_disagreement(f, best, rival);
    return at_point;
}

/* "i and k", for the axes that the domain has. */
static const char *describe_axes(const finder *f, const deduction *found)
{
    static const char *const sets[] = {"",        "i alone", "j alone", "i and j",
                                       "k alone", "i and k", "j and k", "i, j and k"};
    return sets[has_axis(f, found, 0) | has_axis(f, found, 1) << 1 | has_axis(f, found, 2) << 2];
}

static void check_coordinate(const finder *f, const deduction *found, int axis)
{
    if (!f->needs[axis] || has_axis(f, found, axis))
        return;
    for (const kwg_instruction *in = f->code; in < f->end; in++)
        for (int n = 0; in->live && kwg_is_access(in) && n < 4; n++)
            if (index_of(f, in, n)->coefficient[axis])
                REFUSE(f, in->statement,
                       "%s (%s) is subscripted with %c%s, but the domain has no such axis: it runs "
                       "along %s%s",
                       name_of(f, in).text, shape_of(f, in).text, axis_names[axis],
                       kwg_map_find(&f->subscripted, (uint64_t)in->object) ? ""
                                                                           : " where it is bare",
                       describe_axes(f, found),
                       in->op == KWG_LOAD ? "; to add along an axis, write r[i] = sum(u)" : "");
    REFUSE(f, f->needs[axis],
           "it uses the coordinate %c, but the domain has no such axis: it runs along %s",
           axis_names[axis], describe_axes(f, found));
}

static void check_single_point(const finder *f)
{
    const kwg_statement *needs = f->needs[0]   ? f->needs[0]
                                 : f->needs[1] ? f->needs[1]
                                               : f->needs[2];
    for (const kwg_instruction *in = f->code; in < f->end && !needs; in++)
        if (in->op == KWG_ACCUMULATE)
            needs = in->statement;
    if (needs)
        REFUSE(f, needs,
               "no array is assigned or read at the point, so nothing says where it runs; call "
               "kw_kernel_domain or kw_kernel_range");
}

static void check_bare_array(const finder *f, const deduction *found, const kwg_instruction *in)
{
    static const char *const subscripts[] = {"", "[i]", "[i,j]", "[i,j,k]"};
    const kw_shape *shape = &object_of(f, in)->shape;
    for (int axis = 0; axis < 3; axis++) {
        const kwg_instruction *from = found->from[axis];
        if (from && (axis >= shape->rank || (!f->kernel->domain.ranged[axis] &&
                                             shape->extent[axis] != found->extent[axis])))
            REFUSE(f, in->statement,
                   "the shapes do not match: %s is %s, but %s (%s) gives the domain %" PRId64
                   " points along %c; if the difference is meant, write the subscripts %s, and "
                   "otherwise use two kernels",
                   name_of(f, in).text, shape_of(f, in).text, name_of(f, from).text,
                   shape_of(f, from).text, found->extent[axis], axis_names[axis],
                   subscripts[shape->rank]);
    }
}

void kwg_domain_find(const kwg_unit *unit, kwg_kernel *kernel, const kwg_body *body)
{
    const kwg_domain *domain = &kernel->domain;
    finder f = {unit,
                kernel,
                body,
                body->code.at,
                body->code.count ? body->code.at + body->code.count : body->code.at,
                .subscripted.arena = body->arena};
    for (int axis = 0; axis < 3; axis++)
        if ((domain->ranged[axis] || domain->step[axis] != 1 || domain->sweep[axis]) &&
            (domain->kind == KWG_LISTED || domain->kind == KWG_GROUPED))
            kwg_refuse_kernel(
                body->arena->escape, KW_ERROR_ARGUMENT, kernel, NULL,
                "an index list or work-groups take no range or stride, and cannot be swept");
    read_statements(&f);
    const deduction found =
        domain->kind == KWG_DEDUCED ? deduce(&f) : (deduction){{NULL}, {1, 1, 1}};
    adopt(&f, &found);
    if (!kernel->rank)
        check_single_point(&f);
    for (int axis = 0; axis < 3; axis++) {
        check_coordinate(&f, &found, axis);
        if (domain->sweep[axis] && !has_axis(&f, &found, axis))
            REFUSE(&f, NULL, "it sweeps along %c, but its domain has no such axis",
                   axis_names[axis]);
    }
    for (const kwg_instruction *in = f.code; in < f.end; in++)
        if (is_array_access(&f, in) && !kwg_map_find(&f.subscripted, (uint64_t)in->object))
            check_bare_array(&f, &found, in);
    kernel->has_box = true;
}

void kwg_domain_place(kwg_kernel *kernel)
{
    const kwg_domain *domain = &kernel->domain;
    for (int axis = 0; axis < 3; axis++) {
        const bool stated = domain->ranged[axis] || domain->kind != KWG_DEDUCED;
        const int64_t begin = stated ? domain->begin[axis] : 0;
        const int64_t end = stated ? domain->end[axis] : kernel->deduced[axis];
        kernel->box.begin[axis] = begin;
        kernel->box.step[axis] = domain->step[axis];
        kernel->box.count[axis] = kwg_divide_up(end - begin, domain->step[axis]);
    }
}

const kwg_box *kwg_phase_box(const kwg_kernel *kernel, kwg_phase phase)
{
    static const kwg_box one_point = {{0, 0, 0}, {1, 1, 1}, {1, 1, 1}};
    return phase == KWG_ONCE ? &one_point : &kernel->box;
}

bool kwg_same_domain(const kwg_kernel *a, const kwg_kernel *b)
{
    const bool listed = a->domain.kind == KWG_LISTED;
    if (a->domain.kind == KWG_GROUPED || b->domain.kind == KWG_GROUPED ||
        listed != (b->domain.kind == KWG_LISTED) ||
        memcmp(a->domain.sweep, b->domain.sweep, sizeof a->domain.sweep) != 0)
        return false;
    return a->rank == b->rank &&
           (listed ? a->domain.list == b->domain.list : !memcmp(&a->box, &b->box, sizeof a->box));
}

void kwg_domain_counts(const kwg_unit *unit, const kwg_kernel *kernel, int64_t count[3])
{
    for (int axis = 0; axis < 3; axis++)
        count[axis] = kernel->domain.kind != KWG_LISTED
                          ? kernel->box.count[axis]
                          : unit->objects.at[kernel->domain.list].shape.extent[axis];
}
