/* Random step formulas against a model that works on plain copies of whole padded grids. All values
 * are 32-bit unsigned, so every result is exact. */
#include "expect.h"

#include <stdarg.h>

enum { HALO = 3, MOST_CELLS = 2600, MOST_TERMS = 3, STATEMENTS = 9, RECORDS = 8 };

/* Arrays, and then fields. W is a wrap, Q and R are the components of q, and V is a view of a. */
enum { A, B, W, Q, R, V, ARRAYS, SOURCES = ARRAYS + STATEMENTS };
static const char *const array_names[ARRAYS] = {"a", "b", "w", "q.x", "q.y", "v"};

typedef struct term {
    int source, shift[3];
    uint32_t factor;
} term;

typedef struct value {
    term terms[MOST_TERMS];
    int count;
    bool adds_counter;
} value;

typedef enum verb { ASSIGN, PAIR, FIELD, SWAP, PERIODIC, RECORD, COUNT, BLOCK, UNTIL, CALL } verb;

typedef struct statement {
    verb verb;
    int target, other;
    int first[3], last[3], step[3];
    value value, second;
} statement;

static struct {
    ref_dice dice;
    int rank, extent[3], halo[3], cells;
    statement statements[STATEMENTS];
    int sources, used[SOURCES]; /* the part of the halo that a source has used up */
    char text[STATEMENTS][700];
    uint32_t grid[SOURCES][MOST_CELLS], records[RECORDS], counter;
    uint32_t wrapped[MOST_CELLS], seen_by_calls, expected_by_calls;
    bool swaps_wrap;
} m;

static int place(const int at[3])
{
    int cell = 0;
    for (int axis = 2; axis >= 0; axis--)
        cell = cell * (m.extent[axis] + 2 * m.halo[axis]) + at[axis] + m.halo[axis];
    return cell;
}

/* The view starts one cell along i into its parent. */
static uint32_t *cell_of(int source, const int at[3])
{
    return source == V ? &m.grid[A][place(at) + 1] : &m.grid[source][place(at)];
}

static uint32_t evaluate(const value *v, const int at[3])
{
    uint32_t total = v->adds_counter ? m.counter : 0;
    for (const term *t = v->terms; t < v->terms + v->count; t++) {
        const int moved[3] = {at[0] + t->shift[0], at[1] + t->shift[1], at[2] + t->shift[2]};
        total += t->factor * *cell_of(t->source, moved);
    }
    return total;
}

#define EACH_POINT(s)                                                                              \
    for (at[2] = (s)->first[2]; at[2] <= (s)->last[2]; at[2] += (s)->step[2])                      \
        for (at[1] = (s)->first[1]; at[1] <= (s)->last[1]; at[1] += (s)->step[1])                  \
            for (at[0] = (s)->first[0]; at[0] <= (s)->last[0]; at[0] += (s)->step[0])

static void model_assignment(const statement *s)
{
    static uint32_t results[2][MOST_CELLS];
    int at[3];
    EACH_POINT(s)
    {
        results[0][place(at)] = evaluate(&s->value, at);
        results[1][place(at)] = evaluate(&s->second, at);
    }
    EACH_POINT(s)
    {
        if (s->verb != BLOCK || results[0][place(at)] & 2)
            *cell_of(s->target, at) = results[0][place(at)];
        if (s->verb == PAIR)
            *cell_of(s->other, at) = results[1][place(at)];
    }
}

static void model_periodic(const statement *s)
{
    int at[3], inside[3];
    EACH_POINT(s)
    {
        for (int axis = 0; axis < 3; axis++)
            inside[axis] = (at[axis] + m.extent[axis]) % m.extent[axis];
        *cell_of(s->target, at) = *cell_of(s->target, inside);
    }
}

static uint32_t checksum(const uint32_t *cells)
{
    uint32_t total = 0;
    for (int n = 0; n < m.cells; n++)
        total = 31 * total + cells[n];
    return total;
}

/* False if the run ends here. */
static bool model_statement(const statement *s)
{
    int at[3];
    uint32_t largest = 0;
    switch (s->verb) {
    case SWAP:
        for (int n = 0; n < m.cells; n++) {
            const uint32_t held = m.grid[s->target][n];
            m.grid[s->target][n] = m.grid[s->other][n];
            m.grid[s->other][n] = held;
        }
        return true;
    case PERIODIC:
        return model_periodic(s), true;
    case RECORD:
        EACH_POINT(s)
        largest = evaluate(&s->value, at) > largest ? evaluate(&s->value, at) : largest;
        m.records[m.counter % RECORDS] += largest;
        return true;
    case COUNT:
        return m.counter++, true;
    case UNTIL:
        return m.counter % 3 != 2;
    case CALL:
        return m.expected_by_calls += checksum(m.grid[W]), true;
    default:
        return model_assignment(s), true;
    }
}

static void say(char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof m.text[0] - strlen(text), format, arguments);
    va_end(arguments);
}

static int pick_source(int room, int favourite, bool avoids_favourite)
{
    for (;;) {
        const int source = ref_chance(&m.dice, 30)   ? favourite
                           : ref_chance(&m.dice, 50) ? m.sources - 1
                                                     : ref_below(&m.dice, m.sources);
        if (m.used[source] <= room && !(avoids_favourite && (source == favourite || source == V)))
            return source;
    }
}

/* Reads at most `room` cells past the interior, and gives how many it does. */
static int make_value(value *v, char *text, int room, int favourite, bool avoids_favourite)
{
    int used = 0;
    v->count = ref_between(&m.dice, 1, MOST_TERMS);
    for (term *t = v->terms; t < v->terms + v->count; t++) {
        t->source = pick_source(room, favourite, avoids_favourite);
        t->factor = (uint32_t)ref_between(&m.dice, 1, 9);
        say(text, t == v->terms ? "%u*" : " + %u*", t->factor);
        if (t->source < ARRAYS)
            say(text, "(%s)", array_names[t->source]);
        else
            say(text, "f%d", t->source);
        const int reach = m.used[t->source] < room && ref_chance(&m.dice, 70);
        for (int axis = 0; axis < m.rank; axis++) {
            t->shift[axis] = ref_between(&m.dice, -reach, reach);
            say(text, "%c%c%+d", axis ? ',' : '[', "ijk"[axis], t -> shift[axis]);
        }
        say(text, "]");
        used = m.used[t->source] + reach > used ? m.used[t->source] + reach : used;
    }
    v->adds_counter = ref_chance(&m.dice, 20);
    say(text, v->adds_counter ? " + n" : "");
    return used;
}

static void cover(statement *s, int margin)
{
    for (int axis = 0; axis < 3; axis++) {
        s->first[axis] = axis < m.rank ? -margin : 0;
        s->last[axis] = m.extent[axis] - 1 - s->first[axis];
        s->step[axis] = 1;
    }
}

/* A range may enter the halo by one cell, so that leaves less of it. */
static int make_range(statement *s, char *text)
{
    if (ref_chance(&m.dice, 60))
        return HALO;
    const int axis = ref_below(&m.dice, m.rank);
    s->first[axis] = ref_between(&m.dice, -1, 2);
    s->last[axis] =
        ref_chance(&m.dice, 20) ? s->first[axis] : m.extent[axis] - ref_below(&m.dice, 3);
    s->step[axis] = ref_chance(&m.dice, 20) ? 2 : 1;
    say(text, "over (%c = %d to %d by %d) ", "ijk"[axis], s -> first[axis], s -> last[axis],
        s -> step[axis]);
    return HALO - 1;
}

static void make_statement(statement *s, char *text)
{
    static const verb verbs[] = {ASSIGN, ASSIGN, ASSIGN, ASSIGN, ASSIGN, ASSIGN,
                                 PAIR,   FIELD,  FIELD,  FIELD,  FIELD,  SWAP,
                                 RECORD, COUNT,  BLOCK,  UNTIL,  CALL,   PERIODIC};
    static const int targets[] = {A, A, A, B, W, W, Q, R, V};
    s->verb = PICK(&m.dice, verbs);
    s->target = PICK(&m.dice, targets);
    cover(s, 0);
    if (s->verb == ASSIGN) {
        const int room = make_range(s, text);
        say(text, "%s = ", array_names[s->target]);
        make_value(&s->value, text, room, s->target, false);
    } else if (s->verb == PAIR) {
        s->target = ref_chance(&m.dice, 50) ? Q : A;
        s->other = s->target == Q ? R : W;
        say(text, "{%s, %s} = {", array_names[s->target], array_names[s->other]);
        make_value(&s->value, text, HALO, s->other, false);
        say(text, ", ");
        make_value(&s->second, text, HALO, s->target, false);
        say(text, "}");
    } else if (s->verb == FIELD) {
        say(text, "field f%d = ", m.sources);
        const int used = make_value(&s->value, text, HALO - 1, s->target, false);
        s->target = m.sources++;
        m.used[s->target] = used;
        cover(s, HALO - used);
    } else if (s->verb == SWAP) {
        s->target = A;
        s->other = m.swaps_wrap && ref_chance(&m.dice, 70) ? W : B;
        say(text, "swap(a, %s)", array_names[s->other]);
    } else if (s->verb == PERIODIC) {
        s->target = ref_below(&m.dice, W + 1);
        cover(s, HALO);
        say(text, "halo(%s, periodic)", array_names[s->target]);
    } else if (s->verb == RECORD) {
        say(text, "records[n %% %d] += maximum(0*b + ", RECORDS);
        make_value(&s->value, text, HALO, s->target, false);
        say(text, ")");
    } else if (s->verb == BLOCK) {
        s->target = ref_below(&m.dice, W + 1);
        say(text, "{ let t = ");
        make_value(&s->value, text, HALO, s->target, true);
        say(text, "; if (t & 2) %s = t; }", array_names[s->target]);
    } else {
        say(text, s->verb == COUNT ? "n += 1" : s->verb == UNTIL ? "until (n %% 3 == 2)" : "");
    }
}

static kw_status look_at_wrap(void *data)
{
    (void)data;
    m.seen_by_calls += checksum(m.wrapped);
    return KW_OK;
}

static void transfer(kw_array *array, int source, bool writes, const char *program)
{
    static uint32_t cells[2 * MOST_CELLS];
    const int components = kw_array_shape(array).components;
    const size_t bytes = (size_t)(components * m.cells) * sizeof *cells;
    int64_t begin[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = -m.halo[axis];
        end[axis] = m.extent[axis] + m.halo[axis];
    }
    if (!writes)
        ASSERT_OK(kw_array_read_box(array, begin, end, cells, bytes));
    for (int n = 0; n < components * m.cells; n++) {
        uint32_t *expected = &m.grid[source + n / m.cells][n % m.cells];
        if (writes)
            cells[n] = *expected = (uint32_t)ref_roll(&m.dice);
        else if (cells[n] != *expected)
            ck_abort_msg("cell %d of %s differs after\n%s", n, array_names[source], program);
    }
    if (writes)
        ASSERT_OK(kw_array_write_box(array, begin, end, cells, bytes));
}

static kw_shape make_grid(int seed)
{
    memset(&m, 0, sizeof m);
    m.dice.state = (uint64_t)seed;
    m.rank = ref_between(&m.dice, 1, 3);
    m.swaps_wrap = ref_chance(&m.dice, 25);
    m.cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        m.halo[axis] = axis < m.rank ? HALO : 0;
        m.extent[axis] = axis >= m.rank ? 1
                         : axis         ? ref_between(&m.dice, 4, m.rank == 2 ? 20 : 5)
                                        : ref_between(&m.dice, 5, m.rank == 3 ? 12 : 50);
        m.cells *= m.extent[axis] + 2 * m.halo[axis];
    }
    m.sources = ARRAYS;
    m.used[V] = 1;
    return kw_halo(m.rank == 1   ? kw_1d(m.extent[0])
                   : m.rank == 2 ? kw_2d(m.extent[0], m.extent[1])
                                 : kw_3d(m.extent[0], m.extent[1], m.extent[2]),
                   HALO);
}

/* Also lists the statements in `program`, for messages. */
static kw_sequence *make_step(FILE *program)
{
    kw_sequence *run = kw_sequence_new(ctx, "random");
    for (int n = 0; n < STATEMENTS; n++) {
        make_statement(&m.statements[n], m.text[n]);
        const bool calls = m.statements[n].verb == CALL;
        fprintf(program, "%s;\n", calls ? "// host call" : m.text[n]);
        if (calls)
            kw_sequence_call(run, look_at_wrap, NULL);
        else
            kw_sequence_formula(run, m.text[n]);
        if (ref_chance(&m.dice, 15))
            kw_sequence_explain(run); /* so that later statements change an arrangement */
    }
    return run;
}

static void check_random_step(int seed)
{
    const kw_shape shape = make_grid(seed);
    kw_array *arrays[] = {kw_array_new(ctx, "a", KW_U32, shape),
                          kw_array_new(ctx, "b", KW_U32, shape),
                          kw_array_wrap(ctx, "w", KW_U32, shape, m.wrapped),
                          kw_array_new(ctx, "q", KW_U32, kw_components(shape, 2))};
    kw_array_view(arrays[A], "v", kw_halo(shape, HALO - 1), (const int64_t[]){1, 0, 0}, NULL);
    kw_array *records = kw_array_new(ctx, "records", KW_U32, kw_1d(RECORDS));
    kw_scalar *counter = kw_scalar_new(ctx, "n", KW_U32);
    for (int source = A; source <= Q; source++)
        transfer(arrays[source], source, true, NULL);

    static char program[sizeof m.text + 100];
    FILE *listing = fmemopen(program, sizeof program, "w");
    fprintf(listing, "// seed %d, %d x %d x %d\n", seed, m.extent[0], m.extent[1], m.extent[2]);
    kw_sequence *run = make_step(listing);
    fclose(listing);
    for (int round = 0; round < 2; round++) {
        const int times = ref_between(&m.dice, 1, 5);
        ck_assert_msg(!kw_sequence_run(run, times), "%.900s\n%s", kw_error(), program);
        for (int n = 0; n < times * STATEMENTS && model_statement(&m.statements[n % STATEMENTS]);)
            n++;
        for (int source = A; source <= Q; source++)
            transfer(arrays[source], source, false, program);
        ASSERT_EACH(records, m.records[i]);
        ASSERT_VALUE(counter, m.counter);
        if (!m.swaps_wrap)
            ck_assert_msg(checksum(m.wrapped) == checksum(m.grid[W]) &&
                              m.seen_by_calls == m.expected_by_calls,
                          "the caller's memory differs after\n%s", program);
    }
}

START_TEST(a_random_step_matches_its_model)
{
    check_random_step(_i);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("random steps");
    tcase_add_loop_test(device_case(suite, "some"), a_random_step_matches_its_model, 1, 7);
    tcase_add_loop_test(tagged_case(suite, "many", "long"), a_random_step_matches_its_model, 7,
                        200);
    return suite;
}
