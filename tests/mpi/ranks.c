/* libkernweave-mpi, on as many ranks as mpirun starts: 1 to 4. Check would fork, so a failed
 * expectation ends the whole job instead. */
#include <kernweave/mpi.h>
#include <kernweave/opencl.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == KW_OK)
#define EXPECT_FAILS(call, status, words) EXPECT((call) == (status) && strstr(kw_error(), words))

enum { UNTOUCHED = -1, MOST_VALUES = 20000 };

typedef struct layout {
    kw_shape global;
    int ranks[3];
    bool periodic[3];
} layout;

/* A block with its halo, and a host copy of it. */
typedef struct block {
    layout layout;
    kw_mpi_grid *grid;
    kw_array *array;
    int64_t begin[3], end[3], count;
    int32_t values[MOST_VALUES];
} block;

static kw_context *context;
static int rank, size;

static void expect(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d of %d expected %s; last error: %s\n", __FILE__, line, rank,
            size, condition, kw_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static kw_mpi_grid *new_grid(kw_shape global, const int *ranks, const bool *periodic)
{
    return kw_mpi_grid_new(context, MPI_COMM_WORLD, global, ranks, periodic);
}

/* What value n of the block must be after an exchange, worked out from global indices alone. Every
 * cell of the global array and its halo has a value of its own. */
static int32_t true_value(const block *b, int64_t n, bool *owned)
{
    const kw_shape global = b->layout.global, shape = kw_mpi_shape(b->grid);
    int64_t value = 0;
    *owned = true;
    for (int axis = 0; axis < global.rank; axis++) {
        const int64_t span = b->end[axis] - b->begin[axis], cells = global.extent[axis];
        const int64_t local = b->begin[axis] + n % span, offset = kw_mpi_offset(b->grid, axis);
        const bool wraps = b->layout.periodic[axis];
        *owned &= (local >= 0 || (!wraps && offset == 0)) &&
                  (local < shape.extent[axis] || (!wraps && offset + shape.extent[axis] == cells));
        value = 100 * value + 10 + (wraps ? (offset + local + 10 * cells) % cells : offset + local);
        n /= span;
    }
    return (int32_t)(10 * value + n);
}

static void write_owned_cells(block *b)
{
    for (int64_t n = 0; n < b->count; n++) {
        bool owned;
        const int32_t value = true_value(b, n, &owned);
        b->values[n] = owned ? value : UNTOUCHED;
    }
    EXPECT_OK(kw_array_write_box(b->array, b->begin, b->end, b->values,
                                 (size_t)b->count * sizeof(int32_t)));
}

static void expect_all_cells(block *b)
{
    bool owned;
    EXPECT_OK(kw_array_read_box(b->array, b->begin, b->end, b->values,
                                (size_t)b->count * sizeof(int32_t)));
    for (int64_t n = 0; n < b->count; n++)
        EXPECT(b->values[n] == true_value(b, n, &owned));
}

static void open_block(block *b, layout wanted)
{
    b->layout = wanted;
    b->grid = new_grid(wanted.global, wanted.ranks, wanted.periodic);
    const kw_shape shape = kw_mpi_shape(b->grid);
    b->array = kw_array_new(context, NULL, KW_I32, shape);
    EXPECT(b->array != NULL);
    b->count = shape.components;
    for (int axis = 0; axis < 3; axis++) {
        b->begin[axis] = -shape.halo[axis];
        b->end[axis] = shape.extent[axis] + shape.halo[axis];
        b->count *= b->end[axis] - b->begin[axis];
    }
    EXPECT(b->count <= MOST_VALUES);
    write_owned_cells(b);
}

static void close_block(block *b)
{
    kw_array_free(b->array);
    kw_mpi_grid_free(b->grid);
}

static void test_gather(block *b)
{
    const kw_shape global = b->layout.global;
    const int64_t count =
        global.extent[0] * global.extent[1] * global.extent[2] * global.components;
    const int root = size - 1;
    EXPECT_OK(kw_mpi_gather(b->grid, b->array, root, rank == root ? b->values : NULL,
                            (size_t)count * sizeof(int32_t)));
    for (int64_t n = 0; n < count && rank == root; n++) {
        int64_t value = 0, rest = n;
        for (int axis = 0; axis < global.rank; rest /= global.extent[axis++])
            value = 100 * value + 10 + rest % global.extent[axis];
        EXPECT(b->values[n] == 10 * value + rest);
    }
}

/* Uneven splits along each axis, halos wider than a block or the grid, every mix of periodic axes.
 */
static void test_layouts(void)
{
    const int two = size % 2 ? 1 : 2;
    const layout layouts[] = {
        {.global = kw_halo(kw_1d(5), 7)},
        {.global = kw_halo(kw_2d(13, 7), 1)},
        {.global = kw_components(kw_halo(kw_2d(7, 9), 3), 2), .ranks = {size, 1}},
        {.global = kw_halo(kw_2d(5, 11), 4), .ranks = {two, 0}},
        {.global = kw_axis_halo(kw_2d(6, 5), 1, 2), .ranks = {0, two}},
        {.global = kw_components(kw_halo(kw_3d(5, 6, 7), 2), 3), .ranks = {two, 1, 0}},
        {.global = kw_halo(kw_3d(3, 5, 4), 1), .ranks = {1, 0, two}}};
    static block b;
    for (size_t n = 0; n < sizeof layouts / sizeof *layouts; n++)
        for (int wraps = 0; wraps < 1 << layouts[n].global.rank; wraps++) {
            layout wanted = layouts[n];
            for (int axis = 0; axis < 3; axis++)
                wanted.periodic[axis] = wraps >> axis & 1;
            open_block(&b, wanted);
            EXPECT_OK(kw_mpi_exchange(b.grid, b.array));
            expect_all_cells(&b);
            test_gather(&b);
            close_block(&b);
        }
}

static kw_kernel *kernel_of(const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(context, "test");
    kw_kernel_formula(kernel, formula);
    return kernel;
}

static double reduced(kw_mpi_grid *grid, kw_type type, double value, MPI_Op op)
{
    kw_scalar *scalar = kw_scalar_new(context, NULL, type);
    EXPECT_OK(kw_scalar_set(scalar, value));
    EXPECT_OK(kw_mpi_reduce(grid, scalar, op));
    EXPECT_OK(kw_scalar_get(scalar, &value));
    return value;
}

static void test_reductions(kw_mpi_grid *grid)
{
    for (kw_type type = KW_I8; type <= KW_F64; type++) {
        const int low = type >= KW_U8 && type <= KW_U64 ? 0 : -2;
        EXPECT(reduced(grid, type, rank + 1, MPI_SUM) == size * (size + 1) / 2.0);
        EXPECT(reduced(grid, type, 3, MPI_PROD) == pow(3, size));
        EXPECT(reduced(grid, type, low + (rank + 1) % size, MPI_MIN) == low);
        EXPECT(reduced(grid, type, low + (rank + 1) % size, MPI_MAX) == low + size - 1);
    }
    for (int odd = 0; odd < size; odd++) {
        EXPECT(isnan(reduced(grid, KW_F32, rank == odd ? (double)NAN : rank, MPI_MAX)));
        EXPECT(isnan(reduced(grid, KW_F64, rank == odd ? (double)NAN : rank, MPI_MIN)));
    }
    uint64_t sum;
    kw_scalar *wide = kw_scalar_new(context, NULL, KW_U64);
    EXPECT_OK(kw_scalar_set_u64(wide, rank == 0 ? UINT64_MAX - 10 : 1));
    EXPECT_OK(kw_mpi_reduce(grid, wide, MPI_SUM));
    EXPECT_OK(kw_scalar_get_u64(wide, &sum));
    EXPECT(sum == UINT64_MAX - 11 + (uint64_t)size);
}

/* The last rank makes each mistake alone. */
static void test_failure_on_one_rank(kw_mpi_grid *grid)
{
    const bool odd = rank == size - 1;
    char name[32], host[8];
    snprintf(name, sizeof name, "rank %d: ", size - 1);
    kw_array *good = kw_array_new(context, NULL, KW_I8, kw_mpi_shape(grid));
    kw_array *bad = kw_array_new(context, NULL, KW_I8, kw_1d(100));
    kw_scalar *scalar = kw_scalar_new(context, NULL, KW_I8);

    EXPECT_FAILS(
        kw_mpi_agree(MPI_COMM_WORLD, odd ? kw_kernel_setup(kernel_of("misspelt = 1")) : KW_OK),
        KW_ERROR_EXPRESSION, "misspelt");
    EXPECT(strstr(kw_error(), name) == kw_error());
    EXPECT_FAILS(kw_mpi_open(MPI_COMM_WORLD, odd ? "no such device" : NULL), NULL,
                 "no such device");
    EXPECT_FAILS(new_grid(odd ? kw_halo(kw_1d(8), -1) : kw_1d(8), NULL, NULL), NULL, name);
    EXPECT_FAILS(kw_mpi_exchange(grid, odd ? bad : good), KW_ERROR_SHAPE, "kw_mpi_shape");
    EXPECT_FAILS(kw_mpi_reduce(grid, scalar, odd ? MPI_BXOR : MPI_SUM), KW_ERROR_ARGUMENT,
                 "MPI_PROD");
    EXPECT_FAILS(kw_mpi_gather(grid, good, size - 1, host, 7), KW_ERROR_SHAPE, "8 bytes, not 7");
    EXPECT_FAILS(kw_mpi_gather(grid, good, size, host, 8), KW_ERROR_ARGUMENT, "root");
    EXPECT_OK(kw_mpi_gather(grid, good, 0, host, 8));
}

static void test_disagreement(kw_mpi_grid *grid)
{
    char host[8];
    kw_array *mixed = kw_array_new(context, NULL, KW_I8, kw_halo(kw_mpi_shape(grid), rank));
    kw_array *alike = kw_array_new(context, NULL, KW_I8, kw_mpi_shape(grid));
    kw_scalar *scalar = kw_scalar_new(context, NULL, KW_I8);
    EXPECT_FAILS(new_grid(kw_1d(8 + rank), NULL, NULL), NULL, "same global shape");
    EXPECT_FAILS(kw_mpi_exchange(grid, mixed), KW_ERROR_ARGUMENT, "same type, halo");
    EXPECT_FAILS(kw_mpi_gather(grid, alike, rank, host, 8), KW_ERROR_ARGUMENT, "same root");
    EXPECT_FAILS(kw_mpi_reduce(grid, scalar, rank ? MPI_MIN : MPI_MAX), KW_ERROR_ARGUMENT,
                 "same operation");
    EXPECT_OK(kw_scalar_set(scalar, 100));
    EXPECT(kw_mpi_reduce(grid, scalar, MPI_SUM) != KW_OK);
    for (kw_type type = KW_I64; type <= KW_U64; type += KW_U64 - KW_I64) {
        kw_scalar *wide = kw_scalar_new(context, NULL, type);
        EXPECT_OK(kw_scalar_set(wide, type == KW_I64 ? 0x1p62 : 0x1p63));
        EXPECT_FAILS(kw_mpi_reduce(grid, wide, MPI_SUM), KW_ERROR_ARGUMENT, "64 bits");
        EXPECT_FAILS(kw_mpi_reduce(grid, wide, MPI_PROD), KW_ERROR_ARGUMENT, "64 bits");
    }
}

static void test_refusals(kw_mpi_grid *grid)
{
    EXPECT_FAILS(new_grid(kw_1d(size - 1), NULL, NULL), NULL, "cannot split");
    EXPECT_FAILS(new_grid(kw_2d(9, 9), (int[]){5, 0}, NULL), NULL, "5 x 0 x 1 blocks");
    EXPECT_FAILS(kw_array_new(context, "u", KW_F32, kw_mpi_shape(NULL)), NULL, "cannot split");
    EXPECT_FAILS(kw_mpi_agree(MPI_COMM_WORLD, kw_error_set(KW_ERROR_SHAPE, "rank 0: once")),
                 KW_ERROR_SHAPE, "rank 0: once");
    EXPECT(!strstr(kw_error() + 1, "rank 0: "));
    EXPECT_FAILS(kw_mpi_exchange(NULL, NULL), KW_ERROR_SHAPE, "cannot split");
    EXPECT_FAILS(kw_sequence_run(kw_mpi_sequence_new(NULL, "step"), 1), KW_ERROR_SHAPE,
                 "cannot split");
    EXPECT_FAILS(kw_mpi_offset(grid, 1), -1, "no axis 1");
    EXPECT(kw_expr_status(kw_mpi_coordinate(grid, 2)) != KW_OK && strstr(kw_error(), "no axis 2"));
    EXPECT_FAILS(kw_mpi_agree(MPI_COMM_NULL, KW_OK), KW_ERROR_ARGUMENT, "MPI_COMM_NULL");
}

/* The run is long enough that a call which did not wait would find it going. */
static void test_started_runs(bool allowed)
{
    static block b;
    open_block(&b, (layout){.global = kw_halo(kw_1d(8), 1), .periodic = {true}});
    kw_array *sums = kw_array_new(context, NULL, KW_I32, kw_mpi_shape(b.grid));
    kw_sequence *step = kw_mpi_sequence_new(b.grid, "step");
    kw_sequence_bind(step, "u", kw_of_array(b.array));
    kw_sequence_bind(step, "sums", kw_of_array(sums));
    kw_sequence_formula(step, "sums = u[i-1] + u[i+1]");
    EXPECT_OK(kw_sequence_start(step, 200));
    if (allowed) {
        test_gather(&b);
        expect_all_cells(&b);
        EXPECT_OK(kw_mpi_agree(MPI_COMM_WORLD, kw_sequence_start(step, 200)));
        EXPECT_OK(kw_sequence_await(step, 0));
    } else {
        EXPECT_FAILS(kw_sequence_await(step, -1), KW_ERROR_STATE, "MPI_THREAD_SERIALIZED");
    }
    kw_sequence_free(step);
    close_block(&b);
}

/* For mpi.sh, which knows the machine and how the ranks were started. */
static void print_share_of_node(void)
{
    enum { MOST_DEVICES = 16 };
    cl_platform_id platform;
    cl_device_id devices[MOST_DEVICES] = {0}, own = kw_context_cl_device(context);
    clGetDeviceInfo(own, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, NULL);
    for (int n = 0; n < MOST_DEVICES; n++)
        if (devices[n] == own)
            printf("device %d threads %d pinned %d cache %lld\n", n,
                   (int)kw_context_property(context, KW_PROPERTY_CORES),
                   getenv("POCL_AFFINITY") != NULL,
                   (long long)kw_context_property(context, KW_PROPERTY_CACHE));
}

static void test_all(void)
{
    test_layouts();
    test_started_runs(true);
    kw_mpi_grid *grid = new_grid(kw_1d(8), NULL, NULL);
    test_reductions(grid);
    test_failure_on_one_rank(grid);
    if (size > 1)
        test_disagreement(grid);
    test_refusals(grid);
    kw_mpi_grid_free(grid);
}

int main(int argc, char **argv)
{
    const bool refused_early = !kw_mpi_open(MPI_COMM_WORLD, NULL) && strstr(kw_error(), "MPI_Init");
    const bool single = argc > 1 && strcmp(argv[1], "single") == 0;
    int level;
    MPI_Init_thread(&argc, &argv, single ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    EXPECT(refused_early);
    const bool alone = argc > 2 && strcmp(argv[2], "alone") == 0;
    context = kw_mpi_open(alone ? MPI_COMM_SELF : MPI_COMM_WORLD, NULL);
    EXPECT(context != NULL);
    if (argc > 1 && strcmp(argv[1], "share") == 0)
        print_share_of_node();
    else if (single)
        test_started_runs(level >= MPI_THREAD_SERIALIZED);
    else
        test_all();
    kw_close(context);
    return MPI_Finalize();
}
