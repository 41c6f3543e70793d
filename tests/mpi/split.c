/* Split sequences against the same text on the whole grid, which every rank also runs by itself.
 * Check would fork, so a failed expectation ends the whole job instead.
 *
 *     split [NAME,...]    the fixed tests, or some of them
 *     split SEED COUNT    random sequences */
#include <kernweave/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define EXPECT_OK(call) EXPECT((call) == KW_OK)
#define EXPECT_FAILS(call, status, words) EXPECT((call) == (status) && strstr(kw_error(), words))

enum { FIELDS = 3, SCALARS = 4, PROBES = 5, REPLAYS = 7, SAMPLES = 2 * REPLAYS, TEXT_SIZE = 4096 };

typedef struct layout {
    kw_shape global;
    int ranks[3];
    bool periodic[3];
    int depth; /* asked for; or -1 for no tiling */
} layout;

/* The same objects on the blocks, and on the whole grid. */
typedef struct world {
    kw_context *context;
    kw_array *fields[FIELDS], *px, *trace;
    kw_scalar *scalars[SCALARS];
    kw_sequence *sequence;
} world;

static world split, whole;
static kw_mpi_grid *grid;
static layout current;
static const char *text_in_hand = "";
static int rank, size;

static _Noreturn void fail(const char *condition, int line)
{
    fprintf(stderr, "%s:%d: rank %d of %d expected %s\nin: %s\nlast error: %s\n", __FILE__, line,
            rank, size, condition, text_in_hand, kw_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static size_t bytes_of(kw_shape shape)
{
    return (size_t)(shape.extent[0] * shape.extent[1] * shape.extent[2]) * sizeof(int32_t);
}

/* Every cell of the grid and its halo has a value of its own. */
static void write_cells(kw_array *array, int field, bool is_block)
{
    const kw_shape shape = kw_array_shape(array);
    int64_t begin[3], end[3], offset[3] = {0, 0, 0}, count = 1;
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = -shape.halo[axis];
        end[axis] = shape.extent[axis] + shape.halo[axis];
        offset[axis] = is_block && axis < shape.rank ? kw_mpi_offset(grid, axis) : 0;
        count *= end[axis] - begin[axis];
    }
    int32_t *values = malloc((size_t)count * sizeof *values), *next = values;
    EXPECT(values != NULL);
    for (int64_t k = begin[2]; k < end[2]; k++)
        for (int64_t j = begin[1]; j < end[1]; j++)
            for (int64_t i = begin[0]; i < end[0]; i++) {
                const int64_t at[] = {i, j, k};
                int64_t value = field;
                for (int axis = 0; axis < 3; axis++) {
                    const bool is_ghost = is_block &&
                                          (at[axis] < 0 || at[axis] >= shape.extent[axis]) &&
                                          at[axis] + offset[axis] >= 0 &&
                                          at[axis] + offset[axis] < current.global.extent[axis];
                    value = value * 131 + at[axis] + offset[axis] + (is_ghost ? 50 : 0);
                }
                *next++ = (int32_t)(value * value % 1009);
            }
    EXPECT_OK(kw_array_write_box(array, begin, end, values, (size_t)count * sizeof *values));
    free(values);
}

static void furnish(world *w, kw_shape shape)
{
    static const char *const fields[] = {"u", "v", "w"}, *const scalars[] = {"n", "s", "sx", "sy"};
    for (int n = 0; n < FIELDS; n++) {
        w->fields[n] = kw_array_new(w->context, fields[n], KW_I32, shape);
        write_cells(w->fields[n], n, w == &split);
    }
    for (int n = 0; n < SCALARS; n++)
        w->scalars[n] = kw_scalar_new(w->context, scalars[n], KW_I64);
    EXPECT_OK(kw_scalar_set_i64(w->scalars[2], current.global.extent[0] / 2));
    EXPECT_OK(kw_scalar_set_i64(w->scalars[3], current.global.extent[1] / 2));
    w->px = kw_array_new(w->context, "px", KW_I32, kw_mpi_shared(kw_3d(PROBES, 1, 1)));
    w->trace = kw_array_new(w->context, "trace", KW_I32, kw_mpi_shared(kw_3d(PROBES, SAMPLES, 1)));
    EXPECT_OK(kw_array_write(w->px, (int32_t[]){0, 6, 3, 8, 4}, PROBES * sizeof(int32_t)));
}

static void open_grid(layout l)
{
    current = l;
    grid = kw_mpi_grid_new(split.context, MPI_COMM_WORLD, l.global, l.ranks, l.periodic);
    split.sequence = kw_mpi_sequence_new(grid, "split");
    whole.sequence = kw_sequence_new(whole.context, "whole");
    EXPECT_OK(kw_sequence_tiling(split.sequence, l.depth >= 0));
    EXPECT_OK(kw_sequence_tile_size(split.sequence, 0, l.depth > 0 ? l.depth : 0));
    EXPECT_OK(kw_sequence_tiling(whole.sequence, false));
    furnish(&split, kw_mpi_shape(grid));
    furnish(&whole, l.global);
}

static void close_grid(void)
{
    for (world *w = &split; w; w = w == &split ? &whole : NULL) {
        kw_sequence_free(w->sequence);
        for (int n = 0; n < FIELDS; n++)
            kw_array_free(w->fields[n]);
        for (int n = 0; n < SCALARS; n++)
            kw_scalar_free(w->scalars[n]);
        kw_array_free(w->px);
        kw_array_free(w->trace);
    }
    kw_mpi_grid_free(grid);
}

static void expect_same_values(void)
{
    const size_t bytes = bytes_of(current.global);
    char *found = malloc(bytes), *wanted = malloc(bytes);
    EXPECT(found && wanted);
    for (int n = 0; n < FIELDS; n++) {
        EXPECT_OK(kw_mpi_gather(grid, split.fields[n], 0, found, bytes));
        EXPECT_OK(kw_array_read(whole.fields[n], wanted, bytes));
        EXPECT(rank || !memcmp(found, wanted, bytes));
    }
    free(found);
    free(wanted);
    int32_t traces[2][SAMPLES * PROBES];
    EXPECT_OK(kw_array_read(split.trace, traces[0], sizeof *traces));
    EXPECT_OK(kw_array_read(whole.trace, traces[1], sizeof *traces));
    EXPECT(!memcmp(traces[0], traces[1], sizeof *traces));
    for (int n = 0; n < SCALARS; n++) {
        int64_t a, b;
        EXPECT_OK(kw_scalar_get_i64(split.scalars[n], &a));
        EXPECT_OK(kw_scalar_get_i64(whole.scalars[n], &b));
        EXPECT(a == b);
    }
}

static void record(const char *text)
{
    text_in_hand = text;
    EXPECT_OK(kw_sequence_clear(split.sequence));
    kw_sequence_formula(split.sequence, text);
}

/* On the whole grid, periodic halos are filled ahead of each line. */
static void record_whole(const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\n") + (strchr(line, '\n') != 0)) {
        char statement[TEXT_SIZE];
        for (int axis = 0; axis < 3; axis++)
            for (int n = 0; n < FIELDS && current.periodic[axis]; n++) {
                snprintf(statement, sizeof statement, "halo(%c, %c, periodic)", "uvw"[n],
                         "ijk"[axis]);
                if (strchr(line, "uvw"[n]))
                    kw_sequence_formula(whole.sequence, statement);
            }
        snprintf(statement, sizeof statement, "%.*s", (int)strcspn(line, "\n"), line);
        kw_sequence_formula(whole.sequence, statement);
    }
}

static void run_both(void)
{
    for (int run = 0; run < 2; run++) {
        EXPECT_OK(kw_sequence_run(whole.sequence, REPLAYS));
        EXPECT_OK(kw_sequence_run(split.sequence, REPLAYS));
        EXPECT(kw_sequence_completed(split.sequence) == kw_sequence_completed(whole.sequence));
        expect_same_values();
    }
}

/* `explained` is in the plan on several ranks, unless it is NULL. */
static void compare(layout l, const char *text, const char *explained)
{
    open_grid(l);
    record(text);
    record_whole(text);
    run_both();
    const char *plan = kw_sequence_explain(split.sequence);
    EXPECT(plan != NULL);
    if (explained && size > 1 && !strstr(plan, explained))
        fail(plan, __LINE__);
    close_grid();
}

/* Cuts along i and j if the ranks allow that. */
static layout plane(int64_t nx, int64_t ny, int halo)
{
    return (layout){kw_halo(kw_2d(nx, ny), halo), {size % 2 || size == 2 ? 1 : 2, 0}, .depth = 0};
}

static void test_global_meaning(void)
{
    compare(plane(11, 9, 2),
            "u[-1,j] = j + extent(u, 1); halo(u, j, mirror_cell); halo(u, i_high, copy);"
            "u = (u[i-1,j-2] + 3*u[i+2,j+1] + i*j + int(1000*uniform(7, n))) & 1023;"
            "over (i = 1 to extent(u, 0) - 2 by 3, j by 2) v += u[i,j-1];"
            "v[sx,sy] += n + w[sx,sy];"
            "trace[i,n,0] = v[px[i,0,0], 8 - px[i,0,0]];"
            "w -= u[10,8];"
            "s = sum(u*j) + maximum(v) - minimum(w);"
            "n += 1; until (sum(v) > 0 && n == 10); sx = (sx + 3) % 11;",
            "Meeting in each replay");
}

static void test_along_axes(void)
{
    layout l = plane(PROBES, SAMPLES, 1);
    compare(l,
            "trace[0,j,0] = sum(u) + mean(v); trace[i,3,0] += minimum(u[i,j+1]*j); u += "
            "trace[0,j,0] & 7;",
            "Meeting in each replay");
    l.ranks[0] = 1;
    compare(l, "v = cumsum(u[i,j-1], 0); over (i up) u = (u[i-1,j] + v[i,j+1]) & 1023;", NULL);
}

static void test_periodic_axes(void)
{
    layout l = {kw_halo(kw_3d(5, 4, 8), 2), {1, 0, 0}, {true, false, true}, 0};
    compare(l, "field f = u[i+1,j,k-1] - u*k; u = (f[i-1,j+1,k-1] + f[i,j,k+1] + v) & 1023;",
            "Exchange in each replay");
    l = (layout){kw_halo(kw_1d(9), 3), {0}, {true}, 0};
    compare(l, "halo(u, periodic); u = (u[i-3] + 2*u[i+2]) & 1023;", NULL);
}

static void test_deep_halos(void)
{
    layout l = plane(70, 133, 2);
    l.depth = 3;
    compare(l,
            "halo(u, j, copy); field f = w*(u[i,j+1] - u[i-1,j]);"
            "u = (f - f[i,j-1] + j) & 1023; u[sx,sy] += n; n += 1; until (n == 12);",
            "Exchange every 3 replays");
    l.periodic[0] = l.periodic[1] = true;
    compare(l, "field f = u[i,j+1] - 3*u[i-1,j]; u = (f - f[i+1,j-1] + w[i,j+2]) & 1023;",
            "Exchange every 3 replays");
}

/* A tile that strayed from its block would be far outside the block's memory. */
static void test_tiles(void)
{
    layout l = plane(301, 150 * (int64_t)size, 1);
    l.depth = 2;
    compare(l, "v = (u[i-1,j] + 3*u[i+1,j+1] + w[i,j-1]) & 1023; v[sx,sy] += 7; swap(u, v);",
            "Time tiling: on");
}

static void test_overlap(void)
{
    layout l = plane(131, 67 * (int64_t)size, 2);
    l.depth = -1;
    compare(l, "field f = u[i+1,j+1] - 3*u; v = (f - f[i-1,j-1]) & 1023; swap(u, v);",
            "Inner cells are computed");
}

static kw_kernel *kernel_of(const world *w, const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(w->context, "kernel");
    kw_kernel_formula(kernel, formula);
    return kernel;
}

/* A plain kernel on the block draws the numbers of the global cells. */
static void test_kernels(void)
{
    text_in_hand = "kernels";
    open_grid(plane(11, 17, 1));
    for (world *w = &split; w; w = w == &split ? &whole : NULL) {
        EXPECT_OK(kw_evaluate(w->context, "w = int(1000*uniform(3, 4))"));
        kw_kernel *count = kernel_of(w, "n = sum(i*j)");
        kw_kernel_domain(count, kw_array_shape(w->fields[0]));
        kw_sequence_kernel(w->sequence, count);
        kw_sequence_kernel(w->sequence, kw_halo_kernel(w->fields[0], KW_J_HIGH, KW_COPY, 2));
        kw_sequence_kernel(w->sequence,
                           kernel_of(w, "v = (u[i,j+1] + u[i-1,j-1]) & 1023; s += sum(v)"));
        kw_sequence_swap(w->sequence, w->fields[0], w->fields[1]);
    }
    run_both();
    close_grid();
}

/* u is a wrap, q has components and no halo, and h is of halves. */
static void test_storage(void)
{
    static int32_t memory[2][13 * 19];
    kw_array *extra[2][2];
    open_grid(plane(11, 17, 1));
    for (int n = 0; n < 2; n++) {
        world *w = n ? &whole : &split;
        const kw_shape shape = kw_array_shape(w->fields[0]);
        kw_array_free(w->fields[0]);
        w->fields[0] = kw_array_wrap(w->context, "u", KW_I32, shape, memory[n]);
        write_cells(w->fields[0], 0, !n);
        extra[n][0] = kw_array_new(w->context, "q", KW_F32, kw_components(kw_halo(shape, 0), 2));
        extra[n][1] = kw_array_new(w->context, "h", KW_F16, shape);
    }
    record("q = {0.3f*u, sqrt(float(v))}; over (j = 1 to 15) h = q[i,j-1].x - q[i,j+1].y;"
           "u = (u[i,j-1] + int(h[i-1,j+1] + h[3,9])) & 1023;");
    record_whole(text_in_hand);
    run_both();
    for (int n = 0; n < 4; n++)
        kw_array_free(extra[n / 2][n % 2]);
    close_grid();
}

static void expect_refusal(const char *text, kw_status status, const char *words)
{
    record(text);
    EXPECT_FAILS(kw_sequence_run(split.sequence, 1), status, words);
}

static void test_refusals(void)
{
    open_grid((layout){kw_halo(kw_2d(20, 20), 1), {1, 0}, {true, false}, 0});
    expect_refusal("v = u[i, w]", KW_ERROR_SHAPE, "gathers from 'u' across the cut along j");
    expect_refusal("v = u[j,i]", KW_ERROR_SHAPE, "across the cut");
    expect_refusal("v = u[i, 19 - j]", KW_ERROR_SHAPE, "across the cut");
    expect_refusal("halo(u, j, periodic)", KW_ERROR_SHAPE, "make the grid periodic");
    expect_refusal("halo(u, i, copy)", KW_ERROR_SHAPE, "where the grid is periodic");
    expect_refusal("over (j up) u += u[i,j-1]", KW_ERROR_SHAPE, "sweeps across the cut along j");
    expect_refusal("v = cumsum(u, 1)", KW_ERROR_SHAPE, "running sum");
    expect_refusal("{sx, sy} = argmax(u)", KW_ERROR_SHAPE, "not their places");
    expect_refusal("atomic_add(v[i, w], 1)", KW_ERROR_SHAPE, "scatters across the cut");
    expect_refusal(rank == 1 ? "u = nothing" : "u = 1", KW_ERROR_EXPRESSION, "rank 1: ");
    expect_refusal(rank ? "u = 2" : "u = 1", KW_ERROR_ARGUMENT, "record the same steps");
    EXPECT_OK(kw_scalar_set_i64(split.scalars[1], rank));
    expect_refusal("u = n + s", KW_ERROR_ARGUMENT, "'s' differs between ranks");
    record("u = 1");
    EXPECT_FAILS(kw_sequence_run(split.sequence, rank), KW_ERROR_ARGUMENT, "number of replays");
    close_grid();
}

static kw_status end_on_last_rank(void *data)
{
    if (rank < size - 1 || kw_sequence_completed(split.sequence) < 2)
        return KW_OK;
    return *(const kw_status *)data == KW_STOP ? KW_STOP
                                               : kw_error_set(KW_ERROR_STATE, "the disk is full");
}

/* Each would leave the other ranks waiting for ever, or make a billion replays. */
static void test_endings(void)
{
    enum { MANY = 1000000000 };
    open_grid((layout){kw_halo(kw_2d(8, 16), 1), {1, 0}, .depth = -1});
    kw_status ending = KW_ERROR_STATE;
    record("v = u[i,j-1] + u[i,j+1]; swap(u, v);");
    EXPECT_OK(kw_sequence_call(split.sequence, end_on_last_rank, &ending));
    EXPECT_FAILS(kw_sequence_run(split.sequence, MANY), KW_ERROR_STATE, "the disk is full");
    ending = KW_STOP;
    EXPECT_OK(kw_sequence_run(split.sequence, MANY));
    EXPECT(kw_sequence_completed(split.sequence) == 3);

    record("v = u[i,j-1] + u[i,j+1] + 1/(j - 15); swap(u, v);");
    EXPECT_FAILS(kw_sequence_run(split.sequence, MANY), KW_ERROR_BOUNDS, "zero");

    record("v = u[i,j-1] + u[i,j+1]; swap(u, v); until (px[0,0,0] == 1);");
    EXPECT_OK(kw_sequence_start(split.sequence, MANY));
    if (rank == 0)
        EXPECT_OK(kw_sequence_stop(split.sequence));
    EXPECT_OK(kw_sequence_await(split.sequence, -1));
    EXPECT_OK(kw_array_write(split.px, (int32_t[PROBES]){rank}, PROBES * sizeof(int32_t)));
    if (size > 1)
        EXPECT_FAILS(kw_sequence_run(split.sequence, MANY), KW_ERROR_STATE, "some ranks only");
    close_grid();
}

static uint64_t state;

static int below(int bound)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int)((state >> 33) % (uint64_t)bound);
}

#define APPEND(text, ...) snprintf((text) + strlen(text), TEXT_SIZE - strlen(text), __VA_ARGS__)

static void append_read(char *text, int array)
{
    const int di = below(3) - 1, dj = below(3) - 1;
    APPEND(text, "%c[i%+d,j%+d]", array, di, dj);
}

/* One line, whose reads stay within a halo of 2. */
static void append_statement(char *text, const layout *l)
{
    static const char *const rules[] = {"copy", "mirror_cell", "mirror_node", "constant, 5"};
    const char to = "uvw"[below(3)], a = "uvw"[below(3)], b = "uvw"[below(3)];
    const int kind = below(l->depth > 0 ? 8 : 10), axis = below(2);
    if (kind == 0 && !l->periodic[axis]) {
        APPEND(text, "halo(%c, %c, %s);", to, "ij"[axis], rules[below(4)]);
    } else if (kind == 1 && to != a) {
        APPEND(text, "swap(%c, %c);", to, a);
    } else if (kind == 2) {
        APPEND(text, axis ? "{ %c[sx,sy] += 7; %c[sx-1,sy+1] -= 2; }" : "%c[sx,sy] += 7;", to, a);
    } else if (kind == 8) {
        APPEND(text, "s = sum(%c) + maximum(%c); %c = (%c + s) & 1023;", a, b, to, to);
    } else if (kind == 9) {
        APPEND(text, "trace[i,3,0] += %c[px[i,0,0],sy];", a);
    } else {
        APPEND(text, "field f = 3*");
        append_read(text, a);
        APPEND(text, " - %c; ", b);
        if (kind == 3) {
            const int first = below(4), last = 4 + below(5), step = 1 + below(2);
            APPEND(text, "over (%c = %d to %d by %d) ", "ij"[axis], first, last, step);
        }
        APPEND(text, "%c = (", to);
        append_read(text, 'f');
        APPEND(text, " + ");
        append_read(text, kind == 4 ? 'f' : b);
        APPEND(text, "%s) & 1023;", kind == 5 ? " + i*j" : "");
    }
    APPEND(text, "\n");
}

static void test_random_sequence(int seed)
{
    state = (uint64_t)seed * 0x9E3779B97F4A7C15;
    const int longest = below(2) ? 4 : 200, nx = 9 + below(longest), ny = 9 + below(longest * 2);
    layout l = plane(nx, ny, 2);
    l.ranks[0] = size % 2 || below(2) ? 1 : 2;
    l.periodic[0] = !below(4);
    l.periodic[1] = !below(4);
    l.depth = (const int[]){-1, 0, 2, 4}[below(4)];
    char text[TEXT_SIZE] = "";
    APPEND(text, "n += %d;\n", seed);
    for (int count = 2 + below(4); count--;)
        append_statement(text, &l);
    compare(l, text, NULL);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    split.context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    whole.context = kw_open(NULL);
    EXPECT(split.context && whole.context);
    if (argc == 3) {
        for (long n = 0; n < strtol(argv[2], NULL, 10); n++)
            test_random_sequence((int)(strtol(argv[1], NULL, 10) + n));
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {{"refusals", test_refusals}, {"meaning", test_global_meaning},
                 {"axes", test_along_axes},   {"periodic", test_periodic_axes},
                 {"deep", test_deep_halos},   {"overlap", test_overlap},
                 {"kernels", test_kernels},   {"storage", test_storage},
                 {"endings", test_endings},   {"tiles", test_tiles}};
    for (size_t n = size == 1; n < sizeof tests / sizeof *tests && argc < 3; n++)
        if (argc == 1 || strstr(argv[1], tests[n].name))
            tests[n].run();
    kw_close(split.context);
    kw_close(whole.context);
    return MPI_Finalize();
}
