/* A user's program on one rank, as C and as C++. */
#include <kernweave/mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    float values[] = {3, 5, 7}, whole[3];
    MPI_Init(&argc, &argv);
    kw_context *context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    kw_mpi_grid *grid = kw_mpi_grid_new(context, MPI_COMM_WORLD, kw_1d(3), NULL, NULL);
    kw_array *u = kw_array_wrap(context, "u", KW_F32, kw_mpi_shape(grid), values);
    if (kw_mpi_gather(grid, u, 0, whole, sizeof whole))
        return fprintf(stderr, "%s\n", kw_error()), 1;
    printf("kernweave %s: %g %g %g\n", kw_version(), whole[0], whole[1], whole[2]);
    kw_mpi_grid_free(grid);
    kw_close(context);
    MPI_Finalize();
    return 0;
}
