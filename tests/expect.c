#include "expect.h"

static void open_description(void)
{
    ctx = kw_open_target(KW_CPU);
    ck_assert_msg(ctx, "%s", kw_error());
}

static void close_description(void)
{
    kw_close(ctx);
}

TCase *target_case(Suite *suite, const char *name)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, open_description, close_description);
    return tests;
}

TCase *tagged_case(Suite *suite, const char *name, const char *tags)
{
    TCase *tests = device_case(suite, name);
    tcase_set_tags(tests, tags);
    return tests;
}

bool has_cpu_schedule(void)
{
    const char *forced = getenv("KW_SCHEDULE");
    return kw_context_property(ctx, KW_PROPERTY_TYPE) == KW_CPU &&
           !(forced && strcmp(forced, "grid") == 0);
}

int64_t counted(kw_counter counter)
{
    return kw_context_count(ctx, counter);
}

static size_t walk_bytes(const cell_walk *walk)
{
    return (size_t)walk->count * kw_type_size(walk->type);
}

static cell_walk start_walk(kw_array *array, bool halo)
{
    const kw_shape shape = kw_array_shape(array);
    cell_walk walk = {.type = kw_array_type(array),
                      .end[3] = shape.components,
                      .place = -1,
                      .count = shape.components};
    for (int axis = 0; axis < 3; axis++) {
        walk.begin[axis] = halo ? -shape.halo[axis] : 0;
        walk.end[axis] = shape.extent[axis] - walk.begin[axis];
        walk.count *= walk.end[axis] - walk.begin[axis];
    }
    walk.cells = malloc(walk_bytes(&walk) + 1);
    ck_assert_ptr_nonnull(walk.cells);
    return walk;
}

static bool advance(cell_walk *walk)
{
    if (++walk->place == walk->count)
        return false;
    for (int axis = 0; axis < 4; axis++) {
        if (walk->place > 0 && ++walk->at[axis] < walk->end[axis])
            break;
        walk->at[axis] = walk->begin[axis];
    }
    return true;
}

cell_walk walk_cells(kw_array *array, bool halo, int line)
{
    cell_walk walk = start_walk(array, halo);
    walk.line = line;
    const kw_status status =
        kw_array_read_box(array, walk.begin, walk.end, walk.cells, walk_bytes(&walk));
    ck_assert_msg(status == KW_OK, "line %d: %.1500s", line, kw_error());
    return walk;
}

bool next_cell(cell_walk *walk)
{
    if (advance(walk))
        return true;
    free(walk->cells);
    return false;
}

bool same_real(double a, double b)
{
    return ref_same(ref_real(KW_F64, a), ref_real(KW_F64, b));
}

static double cell_value(const cell_walk *walk)
{
    return ref_convert(KW_F64, ref_load(walk->type, walk->cells, walk->place)).f;
}

void expect_cell(const cell_walk *walk, double expected)
{
    if (!same_real(cell_value(walk), expected))
        ck_abort_msg("line %d: cell [%d,%d,%d].%d is %.17g, not %.17g", walk->line,
                     (int)walk->at[0], (int)walk->at[1], (int)walk->at[2], (int)walk->at[3],
                     cell_value(walk), expected);
}

void expect_cells(cell_walk walk, const double *expected, int count)
{
    ck_assert_msg(walk.count == count, "line %d: there are %d cells", walk.line, (int)walk.count);
    while (next_cell(&walk))
        expect_cell(&walk, expected[walk.place]);
}

kw_array *zeros(const char *name, kw_type type, kw_shape shape)
{
    kw_array *array = kw_array_new(ctx, name, type, shape);
    ck_assert_msg(array, "%s", kw_error());
    return array;
}

/* Each cell gets a value from the list, in a cycle, plus `slope` times the ramp. */
static kw_array *with_values(kw_array *array, const double *values, int count, int slope)
{
    cell_walk walk = start_walk(array, true);
    while (advance(&walk)) {
        const int64_t rise =
            walk.at[0] + 100 * (walk.at[1] + 100 * (walk.at[2] + 100 * walk.at[3]));
        const double value = values[walk.place % count];
        const ref_value real = ref_real(KW_F64, slope ? value + (double)(slope * rise) : value);
        ref_store(walk.cells, walk.place, ref_convert(walk.type, real));
    }
    ASSERT_OK(kw_array_write_box(array, walk.begin, walk.end, walk.cells, walk_bytes(&walk)));
    free(walk.cells);
    return array;
}

kw_array *filled(const char *name, kw_type type, kw_shape shape, double value)
{
    return with_values(zeros(name, type, shape), &value, 1, 0);
}

kw_array *blank(const char *name, kw_type type, kw_shape shape)
{
    return filled(name, type, shape, ref_is_float(type) ? NAN : UNSET);
}

kw_array *ramp(const char *name, kw_type type, kw_shape shape)
{
    return with_values(zeros(name, type, shape), LIST(double, 0), 1);
}

kw_array *noise(const char *name, kw_type type, kw_shape shape)
{
    static ref_dice dice = {1};
    double values[1009];
    for (int n = 0; n < COUNT_OF(values); n++)
        values[n] = ref_below(&dice, 100);
    return with_values(zeros(name, type, shape), values, COUNT_OF(values), 0);
}

kw_array *array_of(const char *name, kw_type type, const double *values, int count)
{
    return with_values(zeros(name, type, kw_1d(count)), values, count, 0);
}

void letter_arrays(const char *letters, kw_shape shape)
{
    for (; *letters; letters++)
        zeros((char[]){*letters, 0}, KW_F32, shape);
}

kw_scalar *scalar_of(const char *name, kw_type type, double value)
{
    kw_scalar *scalar = kw_scalar_new(ctx, name, type);
    ASSERT_OK(kw_scalar_set(scalar, value));
    return scalar;
}

double value_of(kw_scalar *scalar)
{
    double value = NAN;
    ASSERT_OK(kw_scalar_get(scalar, &value));
    return value;
}

kw_kernel *named_kernel(const char *name, const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(ctx, name);
    ASSERT_OK(kw_kernel_formula(kernel, formula));
    return kernel;
}

kw_merger *merger_of(const formula_text *formulas, int count)
{
    kw_merger *merger = kw_merger_new(ctx, "merger");
    for (int n = 0; n < count; n++) {
        char name[24];
        snprintf(name, sizeof name, "member%d", n);
        ASSERT_OK(kw_merger_add(merger, named_kernel(name, formulas[n])));
    }
    return merger;
}

kw_status run_kernel(kw_kernel *kernel)
{
    const kw_status status = kw_kernel_compute(kernel);
    return status ? status : kw_finish(ctx);
}

void expect_values(kw_kernel *kernel, const known_value *values, int count)
{
    enum { POINTS = 19 }; /* whole vectors and a tail, at every width */
    kw_array *results = filled("results", KW_F64, kw_2d(POINTS, count), -UNSET);
    ASSERT_OK(kw_kernel_domain(kernel, kw_1d(POINTS)));
    for (int n = 0; n < count; n++) {
        char formula[256];
        snprintf(formula, sizeof formula, "results[i, %d] = %s", n, values[n].expression);
        ASSERT_OK(kw_kernel_formula(kernel, formula));
    }
    ASSERT_OK(run_kernel(kernel));
    for (cell_walk walk = walk_cells(results, false, __LINE__); next_cell(&walk);) {
        const known_value *known = &values[walk.at[1]];
        if (!same_real(cell_value(&walk), known->value))
            ck_abort_msg("%s is %.17g at i = %d, not %.17g", known->expression, cell_value(&walk),
                         (int)walk.at[0], known->value);
    }
    kw_array_free(results);
}

kw_sequence *formula_sequence(const char *formula)
{
    kw_sequence *sequence = kw_sequence_new(ctx, "step");
    ASSERT_OK(kw_sequence_formula(sequence, formula));
    return sequence;
}

void expect_words(const char *text, const char *words, bool present, int line)
{
    ck_assert_msg(text, "line %d: %.1500s", line, kw_error());
    ck_assert_msg((strstr(text, words) != NULL) == present, "line %d: \"%s\" is %s in: %.3000s",
                  line, words, present ? "missing" : "unexpected", text);
}

enum { MAX_OBJECTS = 32 };

/* The values of the context's named arrays and scalars. */
typedef struct snapshot {
    int array_count, scalar_count;
    kw_array *arrays[MAX_OBJECTS];
    kw_scalar *scalars[MAX_OBJECTS];
    cell_walk cells[MAX_OBJECTS];
    double values[MAX_OBJECTS];
} snapshot;

static snapshot take_snapshot(void)
{
    snapshot taken = {0};
    const int arrays = kw_context_arrays(ctx, taken.arrays, MAX_OBJECTS);
    taken.scalar_count = kw_context_scalars(ctx, taken.scalars, MAX_OBJECTS);
    ck_assert(arrays <= MAX_OBJECTS && taken.scalar_count <= MAX_OBJECTS);
    for (int n = 0; n < arrays; n++) {
        if (kw_array_is_temporary(taken.arrays[n]))
            continue;
        taken.cells[taken.array_count] = walk_cells(taken.arrays[n], true, __LINE__);
        taken.arrays[taken.array_count++] = taken.arrays[n];
    }
    for (int n = 0; n < taken.scalar_count; n++)
        taken.values[n] = value_of(taken.scalars[n]);
    return taken;
}

static void restore(snapshot *taken)
{
    for (int n = 0; n < taken->array_count; n++) {
        const cell_walk *walk = &taken->cells[n];
        ASSERT_OK(kw_array_write_box(taken->arrays[n], walk->begin, walk->end, walk->cells,
                                     walk_bytes(walk)));
        free(walk->cells);
    }
    for (int n = 0; n < taken->scalar_count; n++)
        ASSERT_OK(kw_scalar_set(taken->scalars[n], taken->values[n]));
}

/* A NaN fails too: a run that has blown up would hide any fault. */
static void expect_values_of(snapshot *taken)
{
    for (int n = 0; n < taken->array_count; n++) {
        cell_walk *own = &taken->cells[n], plain = walk_cells(taken->arrays[n], true, __LINE__);
        while (next_cell(own), next_cell(&plain))
            if (isnan(cell_value(own)) || !same_real(cell_value(own), cell_value(&plain)))
                ck_abort_msg("%s[%d,%d,%d].%d is %.17g, and %.17g in the plain run",
                             kw_array_name(taken->arrays[n]), (int)own->at[0], (int)own->at[1],
                             (int)own->at[2], (int)own->at[3], cell_value(own), cell_value(&plain));
    }
    for (int n = 0; n < taken->scalar_count; n++)
        ck_assert_msg(taken->values[n] == value_of(taken->scalars[n]),
                      "%s is %.17g, and %.17g in the plain run", kw_scalar_name(taken->scalars[n]),
                      taken->values[n], value_of(taken->scalars[n]));
}

int64_t expect_plain_results(kw_sequence *sequence, int64_t times)
{
    snapshot start = take_snapshot();
    const int64_t before = counted(KW_COUNT_LAUNCHES);
    ASSERT_OK(kw_sequence_run(sequence, times));
    const int64_t launches = counted(KW_COUNT_LAUNCHES) - before;
    const int64_t completed = kw_sequence_completed(sequence);
    snapshot end = take_snapshot();
    restore(&start);

    ASSERT_OK(kw_sequence_tiling(sequence, false));
    ASSERT_OK(kw_sequence_tile_size(sequence, 0, 0));
    ASSERT_LACKS(kw_sequence_explain(sequence), "in tiles");
    ASSERT_OK(kw_sequence_run(sequence, times));
    ck_assert_int_eq(completed, kw_sequence_completed(sequence));
    expect_values_of(&end);
    ASSERT_OK(kw_sequence_tiling(sequence, true));
    return launches;
}
