/* Loop nests. A work-item keeps its place in stacks of its own, so it can be left between any two
 * statements: for another's turn, at a barrier, or while it waits in a shared launch. */
#include "execute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What a claim gives while its step is under way. */
enum { NOT_YET = -3 };

typedef enum standing { READY, AT_BARRIER, DONE } standing;

typedef struct item {
    int64_t local[3];
    nest_frame frames[2]; /* the kernel function's, and a stage's */
    int depth, result;
    kwg_arena arenas[2], marks[2];
    standing standing;
} item;

typedef struct group {
    int64_t id[3];
    item *items;
    int count, next,
        left; /* `next` has the turn; `left` have yet to reach the barrier or the end */
    const char *names[NEST_LOCAL_ARRAYS];
    nest_span shared[NEST_LOCAL_ARRAYS];
    kwg_arena arena;
} group;

typedef struct runner {
    nest_launch *launch;
    group *groups;
    int count;
    int64_t *order;
} runner;

uint64_t *nest_element(nest_frame *frame, int array, int64_t index)
{
    const nest_span *span = &frame->arrays[array];
    if (index < 0 || index >= span->bytes / (int64_t)sizeof(uint64_t))
        NEST_FAIL(frame, "element %" PRId64 " of %s is outside its %" PRId64 " bytes", index,
                  frame->routine->arrays.at[array].name, span->bytes);
    return (uint64_t *)(void *)span->start + index;
}

nest_vector *nest_vectors(nest_frame *frame, int count)
{
    const int64_t bytes = count * (int64_t)sizeof(nest_vector);
    if (bytes > frame->room.bytes) {
        free(frame->room.start);
        frame->room = (nest_span){malloc((size_t)bytes), bytes};
    }
    if (!frame->room.start)
        abort();
    return (void *)frame->room.start;
}

static int64_t *word(nest_frame *frame, int64_t array, int64_t index)
{
    return (int64_t *)nest_element(frame, (int)array, index);
}

static int64_t arrive(nest_frame *frame, kwg_index term)
{
    int64_t *counter = word(frame, term->number, nest_term(frame, term->operand[0]));
    const int64_t count = nest_term(frame, term->operand[1]);
    if (!frame->launch->unit->target->clang || count <= 1)
        return 1;
    *counter = (*counter + 1) % count;
    return !*counter;
}

static bool try_claim(nest_frame *frame, int64_t array, int64_t step, int64_t share)
{
    int64_t *held = word(frame, array, KWG_FIRST_CLAIM + KWG_MEETING_LINE * share);
    const bool vacant = *held < step;
    *held = vacant ? step : *held;
    return vacant;
}

/* As in library/meeting.cl, with chance in place of patience. */
static int64_t claim(nest_frame *frame, kwg_index term)
{
    const int64_t step = nest_term(frame, term->operand[0]);
    const int64_t wanted = nest_term(frame, term->operand[1]), own = wanted < 0 ? ~wanted : wanted;
    const int64_t shares = nest_term(frame, term->operand[2]);
    if (!frame->launch->unit->target->clang)
        return 0;
    if (*word(frame, term->number, 0) >= step)
        return KWG_STEP_DONE;
    if (own < shares && try_claim(frame, term->number, step, own))
        return own;
    if (wanted >= 0 && ref_chance(frame->launch->dice, 70))
        return NOT_YET;
    for (int64_t share = 0; share < shares; share++)
        if (try_claim(frame, term->number, step, share))
            return share;
    return ref_chance(frame->launch->dice, 3) ? KWG_GIVE_UP : NOT_YET;
}

static int64_t binary(nest_frame *frame, kwg_term_kind kind, int64_t a, int64_t b)
{
    if ((kind == KWG_TERM_DIV || kind == KWG_TERM_REM) && (a < 0 || b <= 0))
        NEST_FAIL(frame, "a loop nest divides %" PRId64 " by %" PRId64, a, b);
    switch (kind) {
    case KWG_TERM_ADD:
        return a + b;
    case KWG_TERM_SUB:
        return a - b;
    case KWG_TERM_MUL:
        return a * b;
    case KWG_TERM_DIV:
        return a / b;
    case KWG_TERM_REM:
        return a % b;
    case KWG_TERM_AND:
        return a & b;
    case KWG_TERM_OR:
        return a | b;
    case KWG_TERM_SHL:
        return a << b;
    case KWG_TERM_SHR:
        return a >> b;
    case KWG_TERM_LT:
        return a < b;
    case KWG_TERM_LE:
        return a <= b;
    case KWG_TERM_EQ:
        return a == b;
    default:
        return kind == KWG_TERM_MIN ? kwg_min(a, b) : kwg_max(a, b);
    }
}

static int64_t quick_term(nest_frame *frame, kwg_index term)
{
    return term->kind == KWG_TERM_VARIABLE ? frame->variables[term->number]
           : term->kind == KWG_TERM_NUMBER ? term->number
                                           : nest_term(frame, term);
}

int64_t nest_term(nest_frame *frame, kwg_index term)
{
    const kwg_index *x = term->operand;
    if (term->kind <= KWG_TERM_MAX) {
        const int64_t left = quick_term(frame, x[0]);
        return binary(frame, term->kind, left, quick_term(frame, x[1]));
    }
    switch (term->kind) {
    case KWG_TERM_SELECT:
        return quick_term(frame, x[quick_term(frame, x[0]) ? 1 : 2]);
    case KWG_TERM_NARROW:
        return (uint32_t)quick_term(frame, x[0]);
    case KWG_TERM_NUMBER:
        return term->number;
    case KWG_TERM_VARIABLE:
        return frame->variables[term->number];
    case KWG_TERM_ELEMENT:
        return *word(frame, term->number, quick_term(frame, x[0]));
    case KWG_TERM_VALUE:
        return (int64_t)*frame->values[term->number];
    case KWG_TERM_ROW:
        return nest_row_address(frame, (kwg_value)term->number);
    case KWG_TERM_GROUP_ID:
        return frame->group[term->number];
    case KWG_TERM_GROUP_COUNT:
        return frame->launch->groups[term->number];
    case KWG_TERM_LOCAL_ID:
        return frame->local[term->number];
    case KWG_TERM_ARRIVE:
        return arrive(frame, term);
    case KWG_TERM_CLAIM:
        return claim(frame, term);
    default:
        NEST_FAIL(frame, "the host cannot compute a term of kind %d", (int)term->kind);
    }
}

static nest_span buffer_of(nest_frame *frame, kwg_index term)
{
    const nest_launch *launch = frame->launch;
    const int64_t which = nest_term(frame, term->operand[0]);
    if (frame->routine->leaf)
        return frame->buffers[which];
    if (which >= 0 && which < frame->routine->buffer_count)
        return launch->buffers[which];
    if (!launch->unit->target->host_memory)
        NEST_FAIL(frame, "a launch has no buffer %" PRId64, which);
    return launch->buffer_at(which);
}

static void set(nest_frame *frame, int variable, int64_t value)
{
    frame->variables[variable] =
        frame->routine->variables.at[variable].narrow ? (int64_t)(uint32_t)value : value;
}

static void enter(nest_frame *frame, const kwg_nest *nest)
{
    if (frame->height == NEST_HEIGHT)
        NEST_FAIL(frame, "a loop nest is too deep");
    frame->blocks[frame->height++] = (nest_block){nest, 0, false};
}

static nest_frame *push_frame(nest_launch *launch, const group *g, item *it,
                              const kwg_routine *routine, nest_span parameters)
{
    nest_frame *frame = &it->frames[it->depth];
    frame->arena = &it->arenas[it->depth];
    if (frame->arena->escape) {
        kwg_arena_rewind(frame->arena, it->marks[it->depth]);
    } else {
        frame->arena->escape = &launch->escape;
        KWG_NEW(frame->arena, char, 1);
    }
    it->marks[it->depth++] = kwg_arena_mark(frame->arena);
    frame->launch = launch;
    frame->routine = routine;
    frame->group = g->id;
    frame->local = it->local;
    frame->variables = KWG_NEW(frame->arena, int64_t, routine->variables.count);
    frame->arrays =
        KWG_NEW(frame->arena, nest_span, routine->arrays.count + routine->buffers.count);
    frame->buffers = frame->arrays + routine->arrays.count;
    frame->arrays[0] = parameters;
    frame->values = NULL;
    frame->height = 0;
    enter(frame, &routine->code);
    enter(frame, &routine->prologue);
    return frame;
}

static void call(const group *g, item *it, nest_frame *caller, const kwg_nest *statement)
{
    const kwg_routine *callee = statement->callee;
    const int64_t skipped = nest_term(caller, statement->a) * (int64_t)sizeof(int64_t);
    const nest_span table = caller->arrays[0];
    nest_frame *frame = push_frame(caller->launch, g, it, callee,
                                   (nest_span){table.start + skipped, table.bytes - skipped});
    for (int n = 0; n < callee->buffers.count; n++)
        frame->buffers[n] = buffer_of(caller, statement->buffers[n]);
    for (int n = 0; n < KWG_ARGUMENTS; n++)
        if (callee->argument[n])
            frame->variables[callee->argument[n]] = nest_term(caller, statement->arguments[n]);
    it->result = statement->target;
}

static nest_span poisoned(kwg_arena *arena, nest_span span, int64_t length)
{
    const int64_t bytes = length * (int64_t)sizeof(int64_t);
    if (span.bytes < bytes)
        span = (nest_span){KWG_NEW(arena, char, bytes), bytes};
    memset(span.start, NEST_POISON, (size_t)bytes);
    return span;
}

/* The routines of one kernel function share the local arrays that have one name. */
static nest_span local_array(group *g, nest_frame *frame, const kwg_array *array)
{
    int n = 0;
    while (n < NEST_LOCAL_ARRAYS && g->names[n] && strcmp(g->names[n], array->name) != 0)
        n++;
    if (n == NEST_LOCAL_ARRAYS)
        NEST_FAIL(frame, "a launch has too many local arrays");
    if (!g->names[n])
        g->shared[n] = poisoned(&g->arena, g->shared[n], array->length);
    g->names[n] = array->name;
    return g->shared[n];
}

static void allocate(group *g, nest_frame *frame, const kwg_nest *statement)
{
    const kwg_array *array = &frame->routine->arrays.at[statement->target];
    nest_span *span = &frame->arrays[statement->target];
    if (array->object)
        NEST_FAIL(frame, "the host cannot run a kernel's own local arrays");
    *span = array->space == KWG_GLOBAL  ? buffer_of(frame, statement->a)
            : array->space == KWG_LOCAL ? local_array(g, frame, array)
                                        : poisoned(frame->arena, *span, array->length);
}

static bool is_packed(const nest_frame *frame, kwg_element element)
{
    return frame->routine->arrays.at[element.array].space != KWG_PRIVATE;
}

static uint64_t *place_of(nest_frame *frame, kwg_element element)
{
    return nest_element(frame, element.array, nest_term(frame, element.index));
}

static uint64_t accumulated(nest_frame *frame, kw_type type, kwg_element element)
{
    const uint64_t bits = *place_of(frame, element);
    return is_packed(frame, element) ? kwg_unpack(type, (int64_t)bits) : bits;
}

static void combine(nest_frame *frame, const kwg_nest *statement)
{
    const kwg_op op = statement->accumulator.op;
    const kw_type type = statement->accumulator.type;
    uint64_t value = statement->from.index ? accumulated(frame, type, statement->from)
                     : op == KWG_MIN       ? ref_highest(type).u
                     : op == KWG_MAX       ? ref_lowest(type).u
                                     : ref_convert(type, ref_integer(KW_I32, op == KWG_MUL)).u;
    if (!statement->replaces)
        value = nest_combine(op, type, accumulated(frame, type, statement->to), value);
    *place_of(frame, statement->to) =
        is_packed(frame, statement->to) ? (uint64_t)kwg_pack(type, value) : value;
}

static void try_loop(nest_frame *frame, const kwg_nest *loop, kwg_index counter)
{
    set(frame, loop->target, quick_term(frame, counter));
    if (frame->variables[loop->target] < quick_term(frame, loop->b))
        enter(frame, loop);
}

/* False if the work-item has to wait. */
static bool execute(group *g, item *it, nest_frame *frame, nest_block *block)
{
    const kwg_nest *statement = block->nest->inner.at[block->next++];
    int64_t value;
    switch (statement->kind) {
    case KWG_NEST_LET:
    case KWG_NEST_SET:
        value = nest_term(frame, statement->a);
        if (statement->a->kind == KWG_TERM_CLAIM && value == NOT_YET)
            return block->next--, false;
        set(frame, statement->target, value);
        break;
    case KWG_NEST_FOR:
        try_loop(frame, statement, statement->a);
        break;
    case KWG_NEST_IF:
    case KWG_NEST_ELSE:
        block->taken = statement->kind == KWG_NEST_ELSE
                           ? !block->taken
                           : !statement->a || nest_term(frame, statement->a);
        if (block->taken)
            enter(frame, statement);
        break;
    case KWG_NEST_BREAK:
        while (frame->blocks[--frame->height].nest->kind != KWG_NEST_FOR)
            continue;
        break;
    case KWG_NEST_ALLOCATE:
        allocate(g, frame, statement);
        break;
    case KWG_NEST_PUT:
    case KWG_NEST_PUBLISH:
        value = nest_term(frame, statement->a);
        *place_of(frame, statement->to) = (uint64_t)value;
        break;
    case KWG_NEST_COMBINE:
        combine(frame, statement);
        break;
    case KWG_NEST_BODY:
        nest_run_body(frame, statement);
        break;
    case KWG_NEST_CALL:
        call(g, it, frame, statement);
        break;
    case KWG_NEST_BARRIER:
        it->standing = AT_BARRIER;
        return false;
    case KWG_NEST_PREFETCH:
    case KWG_NEST_FENCE:
        break;
    default:
        NEST_FAIL(frame, "the host cannot run a statement of kind %d", (int)statement->kind);
    }
    return true;
}

static void take_turn(group *g, item *it, int statements)
{
    while (it->depth && statements--) {
        nest_frame *frame = &it->frames[it->depth - 1];
        nest_block *block = &frame->blocks[frame->height - 1];
        if (block->next < block->nest->inner.count) {
            if (!execute(g, it, frame, block))
                return;
        } else if (frame->height--, block->nest->kind == KWG_NEST_FOR) {
            try_loop(frame, block->nest, block->nest->c);
        } else if (!frame->height && --it->depth && it->result) {
            it->frames[0].variables[it->result] = frame->variables[frame->routine->result];
        }
    }
    it->standing = it->depth ? READY : DONE;
}

static void unravel(int64_t number, const int64_t size[3], int64_t id[3])
{
    for (int axis = 0; axis < 3; number /= size[axis++])
        id[axis] = number % size[axis];
}

static void start_group(nest_launch *launch, group *g, int64_t number)
{
    unravel(number, launch->groups, g->id);
    memset(g->names, 0, sizeof g->names);
    for (int n = 0; n < g->count; n++) {
        unravel(n, launch->items, g->items[n].local);
        g->items[n].standing = READY;
        push_frame(launch, g, &g->items[n], launch->function, launch->table);
    }
    g->left = g->count;
    g->next = ref_below(launch->dice, g->count);
}

/* Within a group, each work-item goes as far as the next barrier. False when all have ended. */
static bool advance(nest_launch *launch, group *g)
{
    take_turn(g, &g->items[g->next], 8 << ref_below(launch->dice, 9));
    if (g->items[g->next].standing == READY)
        return true;
    g->next = (g->next + 1) % g->count;
    if (--g->left)
        return true;
    const standing first = g->items->standing;
    for (int n = 0; n < g->count; n++) {
        if (g->items[n].standing != first)
            kwg_refuse(&launch->escape, KW_ERROR_DEVICE, "a work-item misses a barrier");
        g->items[n].standing = READY;
    }
    g->left = g->count;
    g->next = ref_below(launch->dice, g->count);
    return first == AT_BARRIER;
}

static void run_groups(void *data)
{
    const runner *r = data;
    nest_launch *launch = r->launch;
    const int total = (int)(launch->groups[0] * launch->groups[1] * launch->groups[2]);
    for (int n = 0; n < total; n++) {
        const int other = ref_below(launch->dice, n + 1);
        r->order[n] = r->order[other];
        r->order[other] = n;
    }
    int started = 0;
    for (; started < r->count; started++)
        start_group(launch, &r->groups[started], r->order[started]);
    for (int going = r->count; going;) {
        group *g = &r->groups[ref_below(launch->dice, r->count)];
        if (!g->left || advance(launch, g))
            continue;
        g->left = 0;
        if (started < total)
            start_group(launch, g, r->order[started++]);
        else
            going--;
    }
}

static void *zeroed(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        abort();
    return memory;
}

kw_status nest_run(nest_launch *launch)
{
    const int64_t total = launch->groups[0] * launch->groups[1] * launch->groups[2];
    const int size = (int)(launch->items[0] * launch->items[1] * launch->items[2]);
    const int count = (int)kwg_min(total, launch->at_once);
    runner r = {launch, zeroed(count, sizeof(group)), count, zeroed(total, sizeof(int64_t))};
    item *items = zeroed((int64_t)count * size, sizeof *items);
    for (int n = 0; n < count; n++)
        r.groups[n] = (group){
            .items = &items[(size_t)n * (size_t)size], size, .arena.escape = &launch->escape};
    const kw_status status = kwg_attempt(&launch->escape, run_groups, &r);
    for (int n = 0; n < count * size; n++) {
        for (int depth = 0; depth < 2; depth++) {
            kwg_arena_free(&items[n].arenas[depth]);
            free(items[n].frames[depth].room.start);
        }
    }
    for (int n = 0; n < count; n++)
        kwg_arena_free(&r.groups[n].arena);
    free(items);
    free(r.groups);
    free(r.order);
    return status;
}
