/* What is a part of a field and what is shared, what a block may do alone, and sources and probes
 * between cells. The right values are worked out by hand. It needs two ranks or more. */
#include <kernweave/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == KW_OK)
#define EXPECT_FAILS(call, status, words) EXPECT((call) == (status) && strstr(kw_error(), words))

enum { BLOCK = 10, MOST_ARRAYS = 16 };

static kw_context *context;
static kw_mpi_grid *grid;
static kw_scalar *s;
static const char *text_in_hand = "";
static int rank, size;

static void expect(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d of %d expected %s\nin: %s\nlast error: %s\n", __FILE__, line,
            rank, size, condition, text_in_hand, kw_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static kw_array *array(const char *name, kw_shape shape)
{
    return kw_array_new(context, name, KW_F64, shape);
}

static void list(const char *name, const double *values, int count)
{
    EXPECT_OK(kw_array_write(array(name, kw_mpi_shared(kw_1d(count))), values,
                             (size_t)count * sizeof *values));
}

static kw_array *open_grid(kw_shape global, const int *ranks, const bool *periodic)
{
    grid = kw_mpi_grid_new(context, MPI_COMM_WORLD, global, ranks, periodic);
    return array("u", kw_mpi_shape(grid));
}

static void close_grid(void)
{
    kw_array *arrays[MOST_ARRAYS];
    for (int n = kw_context_arrays(context, arrays, MOST_ARRAYS); n > 0; n--)
        kw_array_free(arrays[n - 1]);
    kw_mpi_grid_free(grid);
}

static kw_status globally(const char *text)
{
    return kw_mpi_evaluate(grid, text_in_hand = text);
}

static double value_of_s(void)
{
    double value;
    EXPECT_OK(kw_scalar_get(s, &value));
    return value;
}

static double result(const char *text)
{
    EXPECT_OK(globally(text));
    return value_of_s();
}

static kw_status count_points(kw_shape domain)
{
    kw_sequence *sequence = kw_mpi_sequence_new(grid, NULL);
    kw_kernel *kernel = kw_kernel_new(context, "count");
    kw_kernel_formula(kernel, "s = sum(1 + 0*i)");
    kw_kernel_domain(kernel, domain);
    kw_sequence_kernel(sequence, kernel);
    const kw_status status = kw_sequence_run(sequence, 1);
    kw_sequence_free(sequence);
    kw_kernel_free(kernel);
    return status;
}

static void test_even_blocks(void)
{
    const int cells = BLOCK * size;
    double memory[BLOCK];
    kw_array *u = open_grid(kw_halo(kw_1d(cells), 1), NULL, NULL);
    kw_array *wrap = kw_array_wrap(context, "wrap", KW_F64, kw_halo(kw_mpi_shape(grid), 0), memory);
    kw_array *pair = array("pair", kw_components(kw_array_shape(u), 2));
    kw_array *parts[] = {wrap, kw_array_component(pair, "second", 1),
                         kw_array_view(u, "view", kw_1d(BLOCK), NULL, NULL)};
    for (int n = 0; n < 3; n++)
        EXPECT_OK(kw_array_fill(parts[n], n + 1));
    EXPECT_OK(kw_array_fill(array("table", kw_mpi_shared(kw_1d(BLOCK))), 1));
    EXPECT(result("s = sum(wrap + second + view); s += 1000*sum(table)") ==
           6 * cells + 1000 * BLOCK);

    array("either", kw_1d(BLOCK));
    EXPECT_FAILS(globally("s = sum(either)"), KW_ERROR_SHAPE, "'either' has a block's extents");
    EXPECT_FAILS(kw_evaluate(context, "either = i"), KW_ERROR_SHAPE, "kw_mpi_shared");
    EXPECT_FAILS(kw_evaluate(context, "either = uniform(1, 0)"), KW_ERROR_SHAPE, "kw_mpi_shared");
    EXPECT_FAILS(globally("swap(wrap, table)"), KW_ERROR_SHAPE, "'table' is not");
    EXPECT_FAILS(count_points(kw_1d(BLOCK)), KW_ERROR_SHAPE, "the domain of kernel 'count'");
    EXPECT(!count_points(kw_mpi_shared(kw_1d(BLOCK))) && value_of_s() == BLOCK);
    EXPECT(!count_points(kw_mpi_shape(grid)) && value_of_s() == cells);

    /* Ranks draw alike for a table, or the second call would refuse s. */
    EXPECT_OK(kw_evaluate(context, "table = uniform(1, 0); s = sum(table)"));
    EXPECT_OK(globally("u = s"));
    /* On three ranks or more, this goes through a temporary of a block's extents. */
    EXPECT(result("u = i; over (i = 2 to 11) u = u[i-1]; s = u[11]") == 10);

    kw_mpi_grid *finer =
        kw_mpi_grid_new(context, MPI_COMM_WORLD, kw_1d(2 * (int64_t)cells), NULL, NULL);
    array("fine", kw_mpi_shape(finer));
    EXPECT_FAILS(globally("s = sum(fine)"), KW_ERROR_SHAPE, "another grid");
    kw_mpi_grid_free(finer);
    close_grid();
}

static void test_uneven_blocks(void)
{
    open_grid(kw_1d(BLOCK * size + 1), NULL, NULL);
    EXPECT_OK(kw_array_fill(array("table", kw_1d(BLOCK)), 1));
    EXPECT(result("s = sum(table)") == BLOCK);
    EXPECT(!count_points(kw_1d(BLOCK)) && value_of_s() == BLOCK);
    EXPECT_FAILS(kw_evaluate(context, "table = uniform(1, 0)"), KW_ERROR_SHAPE, "kw_mpi_shared");
    kw_array_free(kw_array_find(context, "table"));
    array("own", kw_1d(kw_mpi_shape(grid).extent[0]));
    EXPECT_FAILS(globally("s = sum(own)"), KW_ERROR_ARGUMENT, "If 'own' is a part");
    EXPECT_FAILS(globally("u = own"), KW_ERROR_SHAPE, "If 'own' is a part");
    close_grid();
}

static void test_statements_on_a_block(void)
{
    static const char *const refused[][2] = {
        {"u = sin(j*s)", "a coordinate"},
        {"u = row[j]", "a coordinate"},
        {"field y = j*s; u = y", "a coordinate"},
        {"s = sum(u)", "a reduction"},
        {"row[i] = maximum(u)", "a reduction"},
        {"until (minimum(u) > 0)", "a reduction"},
        {"v = cumsum(u, 1)", "a reduction"},
        {"u += laplacian(u)", "away from the point"},
        {"field f = 2*u; v = f[i,j-1]", "away from the point"},
        {"s = u[1,1]", "away from the point"},
        {"u[i,-1] = 1", "away from the point"},
        {"deposit(u, 1, s, s)", "away from the point"},
        {"halo(u, j, copy)", "a face"},
        {"over (j = 1 to 2) u = 1", "a range"},
        {"over (j by 2) u = 1", "a range"},
        {"s = extent(u, 1)", "an extent"},
        {"over (i = 0 to extent(u, 1) - 1) row = 1", "an extent"},
        {"atomic_add(row[int(u)], 1)", "all ranks share"},
        {"field r = row[i]*uniform(1, 0); u = r", "random numbers"}};
    const int rows = 3 * size;
    open_grid(kw_halo(kw_2d(4, rows), 1), (int[]){1, 0}, NULL);
    array("v", kw_mpi_shape(grid));
    array("row", kw_1d(4));
    for (size_t n = 0; n < sizeof refused / sizeof *refused; n++) {
        EXPECT_FAILS(kw_evaluate(context, text_in_hand = refused[n][0]), KW_ERROR_SHAPE,
                     refused[n][1]);
        EXPECT(strstr(kw_error(), "kw_mpi_evaluate") != NULL);
    }
    kw_sequence *plain = kw_sequence_new(context, NULL);
    kw_sequence_formula(plain, "u += laplacian(u)");
    EXPECT_FAILS(kw_sequence_run(plain, 1), KW_ERROR_SHAPE, "kw_mpi_sequence_new");
    kw_sequence_free(plain);

    /* No cut crosses i, and the rows of v are 1, 4, 9 and 12. */
    EXPECT_OK(kw_evaluate(
        context,
        "row = i; u = row[i] + extent(u, 0) - 4; field f = u + u[i+1,j]; v = cumsum(f, 0)"));
    EXPECT(result("s = sum(v)") == 26 * rows);
    EXPECT_OK(kw_evaluate(context, "field r = uniform(1, 0); u = r"));
    EXPECT(result("s = sum(u != uniform(1, 0))") == 0);
    EXPECT(result("u = j; s = sum(u)") == 2 * rows * (rows - 1));
    EXPECT_FAILS(globally(rank ? "u = 1" : "u = nothing"), KW_ERROR_EXPRESSION, "rank 0: ");
    EXPECT_FAILS(kw_mpi_evaluate(grid, NULL), KW_ERROR_ARGUMENT, "NULL");
    close_grid();
}

/* One position lies across each cut of two or three blocks, and one on the last cell. A deposit
 * keeps the mass and its moments, and interpolation is exact for i*j. */
static void test_between_cells(void)
{
    const int *ranks = size % 2 ? (int[]){1, 0} : (int[]){2, 0};
    open_grid(kw_2d(12, 12), ranks, NULL);
    array("c", kw_mpi_shape(grid));
    list("x", (double[]){5.5, 0.25, 11}, 3);
    list("y", (double[]){5.75, 3.5, 11}, 3);
    list("seen", (double[]){0, 0, 0}, 3);
    const double product = 5.5 * 5.75 + 0.25 * 3.5 + 11 * 11;
    EXPECT(result("c = i*j; deposit(u, 2, x, y); seen = interpolate(c, x, y); s = sum(u*c); s += "
                  "sum(seen)") == 3 * product);
    EXPECT(result("u = 0; s = 5.5; deposit(u, c[2,9], s, s + 2); deposit(u, 4, 5.25, 3.5); s = "
                  "sum(u*c)") == 18 * 5.5 * 7.5 + 4 * 5.25 * 3.5);
    EXPECT(result("s = 12; if (s < 12) seen[0] = c[0,int(s)]; else seen[0] = c[11,int(s) - 1]; s = "
                  "seen[0]") == 121);
    EXPECT_FAILS(globally("seen = interpolate(c, x, y + 0.5)"), KW_ERROR_BOUNDS, "'c'");
    EXPECT_FAILS(globally("deposit(u, 1, x, y + 0.5)"), KW_ERROR_BOUNDS, "'u'");
    EXPECT_FAILS(globally("deposit(u, 1, c, c)"), KW_ERROR_SHAPE, "from the cells of a field");
    EXPECT_FAILS(globally("{ x += 1; seen = c[int(x),int(x)]; }"), KW_ERROR_SHAPE,
                 "depend on what it assigns");
    close_grid();
}

static void test_sources_wrap_round(void)
{
    open_grid(kw_halo(kw_2d(12, 12), 1), (int[]){1, 0}, (bool[]){true, true});
    list("x", (double[]){11.25, -0.5}, 2);
    EXPECT(result("deposit(u, 16, x, x); s = sum(u); s += 100*u[0,0] + 10000*u[11,0]") ==
           32 + 100 * (1 + 4) + 10000 * (3 + 4));
    close_grid();
}

/* Neighbours repeat a source that lies in their margins. Each step moves all by one row. */
static void test_sources_in_deep_halos(void)
{
    const int rows = 8 * size;
    open_grid(kw_halo(kw_2d(4, rows), 1), (int[]){1, 0}, NULL);
    list("x", (double[]){1.5, 2}, 2);
    list("y", (double[]){7.5, 5.25}, 2);
    kw_sequence *step = kw_mpi_sequence_new(grid, NULL);
    kw_sequence_tile_size(step, 0, 3);
    kw_sequence_formula(step, "u = u[i,j-1]; deposit(u, 1, x, y);");
    EXPECT_OK(kw_sequence_run(step, 6));
    EXPECT(strstr(kw_sequence_explain(step), "Exchange every 3 replays") != NULL);
    kw_sequence_free(step);
    EXPECT(result("s = sum(u*j)") == 6 * (7.5 + 5.25) + 2 * 15);
    close_grid();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    s = kw_scalar_new(context, "s", KW_F64);
    test_even_blocks();
    test_uneven_blocks();
    test_statements_on_a_block();
    test_between_cells();
    test_sources_wrap_round();
    test_sources_in_deep_halos();
    kw_close(context);
    return MPI_Finalize();
}
