/* libkernweave-mpi-io. `ranks PREFIX [FILE]` writes PREFIX.h5, .vtkhdf and .png, which must be the
 * same on any number of ranks, after loading FILE from another number. With no FILE it runs on one
 * rank, and makes the serial calls. */
#include <kernweave/mpi_io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

static kw_context *context;
static kw_mpi_grid *grid;
static int rank, size;

static void expect(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d of %d: not so: %s\n%s\n", rank, size, condition, kw_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Sets each cell, halo included, to its global place; or compares. Cells between blocks are set to
 * something else, which must not reach the file. */
static bool pattern(kw_array *array, bool block, bool set)
{
    const kw_shape shape = kw_array_shape(array);
    static const int64_t whole[] = {67, 53, 41};
    int64_t begin[3], end[3];
    size_t cells = (size_t)shape.components;
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = -shape.halo[axis];
        end[axis] = shape.extent[axis] + shape.halo[axis];
        cells *= (size_t)(end[axis] - begin[axis]);
    }
    double *values = calloc(cells, sizeof *values);
    bool same = !kw_array_read_box(array, begin, end, values, cells * sizeof *values);
    for (size_t n = 0; n < cells; n++) {
        int64_t rest = (int64_t)n, place = 0;
        bool mirrors = false;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t own = begin[axis] + rest % (end[axis] - begin[axis]);
            const int64_t global = own + (block ? kw_mpi_offset(grid, axis) : 0);
            mirrors |= block && (own < 0 || own >= shape.extent[axis]) && global >= 0 &&
                       global < whole[axis];
            place = 100 * place + global;
            rest /= end[axis] - begin[axis];
        }
        same &= values[n] == (double)(place + 1000000 * rest);
        values[n] = mirrors ? -1e9 : (double)(place + 1000000 * rest);
    }
    EXPECT(!set || !kw_array_write_box(array, begin, end, values, cells * sizeof *values));
    free(values);
    return same;
}

static void refuse_what_differs(const char *path, const char *saved)
{
    kw_scalar *own = kw_scalar_new(context, "own", KW_I32);
    EXPECT(!kw_scalar_set(own, rank));
    EXPECT(kw_mpi_save(grid, path) && strstr(kw_error(), "'own': it differs between ranks"));
    EXPECT(kw_mpi_load(grid, saved) && strstr(kw_error(), "'own': the file has no such"));
    kw_scalar_free(own);
    kw_array *list = kw_array_new(context, "list", KW_U8, kw_1d(3));
    EXPECT(!kw_array_write(list, (uint8_t[]){0, 0, rank == size - 1}, 3));
    EXPECT(kw_mpi_save(grid, path) && strstr(kw_error(), "'list': it differs between ranks"));
    kw_array_free(list);
    list = kw_array_new(context, "list", KW_U8, kw_1d(1 + rank));
    EXPECT(kw_mpi_save(grid, path) && strstr(kw_error(), "'list': its type or shape differs"));
    kw_array_free(list);
    list = kw_array_new(context, rank ? NULL : "list", KW_U8, kw_1d(1));
    EXPECT(kw_mpi_save(grid, path) && strstr(kw_error(), "the same named arrays"));
    kw_array_free(list);
    const kw_shape block = kw_mpi_shape(grid);
    list = kw_array_new(context, "list", KW_U8,
                        kw_3d(block.extent[0], block.extent[1], block.extent[2]));
    EXPECT(kw_mpi_save(grid, path) && strstr(kw_error(), "kw_mpi_shape"));
    kw_array_free(list);
    EXPECT(kw_mpi_save(grid, "no/f.h5") == KW_ERROR_FILE && strstr(kw_error(), "No such file"));
}

/* A table with a block's extents is stored once, and loads into a plain array. */
static void keep_a_table(const char *path)
{
    kw_context *own = kw_open(NULL);
    kw_mpi_grid *line = kw_mpi_grid_new(own, MPI_COMM_WORLD, kw_1d(2 * (int64_t)size), NULL, NULL);
    kw_array *table = kw_array_new(own, "table", KW_U8, kw_1d(2));
    EXPECT(kw_mpi_save(line, path) && strstr(kw_error(), "kw_mpi_shared"));
    kw_array_free(table);
    uint8_t values[] = {3, 4};
    table = kw_array_new(own, "table", KW_U8, kw_mpi_shared(kw_1d(2)));
    EXPECT(!kw_array_write(table, values, 2) && !kw_mpi_save(line, path));
    table = kw_array_new(own, NULL, KW_U8, kw_1d(2));
    memset(values, 0, 2);
    EXPECT(rank || (!kw_load_array(table, path, "table") && !kw_array_read(table, values, 2) &&
                    values[0] == 3 && values[1] == 4));
    kw_mpi_grid_free(line);
    kw_close(own);
}

static void save_a_started_run(const char *path)
{
    kw_context *own = kw_open(NULL);
    kw_mpi_grid *line = kw_mpi_grid_new(own, MPI_COMM_WORLD, kw_1d(8), NULL, NULL);
    kw_array_new(own, "u", KW_I32, kw_mpi_shape(line));
    kw_scalar *total = kw_scalar_new(own, "total", KW_I32);
    kw_sequence *step = kw_mpi_sequence_new(line, NULL);
    kw_sequence_formula(step, "u += 1; total = sum(u);");
    EXPECT(!kw_sequence_start(step, 50) && !kw_mpi_save(line, path));
    double value;
    EXPECT(!kw_scalar_set(total, 0) && !kw_mpi_load(line, path));
    EXPECT(!kw_scalar_get(total, &value) && value == 8 * 50);
    kw_mpi_grid_free(line);
    kw_close(own);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    grid = kw_mpi_grid_new(context, MPI_COMM_WORLD, kw_halo(kw_3d(67, 53, 41), 2),
                           (int[]){size == 4 ? 2 : 1, 0, size == 3 ? 3 : 1}, NULL);
    kw_array *u = kw_array_new(context, "u", KW_F64, kw_components(kw_mpi_shape(grid), 3));
    kw_array *table = kw_array_new(context, "table", KW_F64, kw_1d(7));
    kw_scalar *t = kw_scalar_new(context, "t", KW_I16);
    char paths[3][256];
    for (int n = 0; n < 3; n++)
        snprintf(paths[n], sizeof *paths, "%s.%s", argv[1],
                 (const char *[]){"h5", "vtkhdf", "png"}[n]);
    const kw_slice slice = {1, 30};

    if (argc == 2) {
        pattern(u, true, true);
        pattern(table, false, true);
        EXPECT(!kw_scalar_set(t, -7) && !kw_save(context, paths[0]));
        EXPECT(!kw_write_vtk(paths[1], &u, 1, NULL, NULL, 2) &&
               !kw_write_png(paths[2], u, &slice, NULL));
    } else {
        double time;
        if (size > 1) {
            refuse_what_differs(paths[0], argv[2]);
            keep_a_table(paths[0]);
            save_a_started_run(paths[0]);
        }
        EXPECT(!kw_mpi_load(grid, argv[2]) && !kw_scalar_get(t, &time) && time == -7);
        EXPECT(pattern(u, true, true) && pattern(table, false, false));
        kw_array_component(u, rank ? NULL : "view", 0);
        EXPECT(!kw_mpi_save(grid, paths[0]) && !kw_mpi_write_png(grid, paths[2], u, &slice, NULL));
        EXPECT(!kw_mpi_write_vtk(grid, paths[1], &u, 1, NULL, NULL, 2));
        kw_array *copy = kw_array_new(context, NULL, KW_F64, kw_array_shape(u));
        EXPECT(!kw_mpi_load_array(grid, copy, argv[2], "u") && pattern(copy, true, false));
    }
    kw_mpi_grid_free(grid);
    kw_close(context);
    MPI_Finalize();
    return 0;
}
