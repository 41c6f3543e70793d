/* What the files of libkernweave-mpi share. The library uses only the core's public API. */
#ifndef KWI_MPI_GRID_H
#define KWI_MPI_GRID_H

#include <kernweave/mpi.h>
#include <kernweave/partition.h>

#include <pthread.h>

/* Axes past the shape's rank have one block of one cell. */
struct kw_mpi_grid {
    kw_context *context;
    MPI_Comm communicator; /* Cartesian, with the caller's ranks; it returns its errors */
    int rank, size;
    kw_shape global;
    int blocks[3], place[3];
    bool periodic[3];
    kw_scalar *offset[3];
    kw_partition *partition;
    MPI_Op combiner;       /* of its records */
    MPI_Request *requests; /* room for a message to and from every rank */
    int posted;
    pthread_t maker;
    kw_mpi_grid *next; /* among those of the process */
};

/* The global index of a block's first cell. On a periodic axis, blocks go on past both ends. */
int64_t kwi_mpi_block_start(const kw_mpi_grid *grid, int axis, int64_t block);

/* The rank at a place, which wraps round. */
int kwi_mpi_rank_at(const kw_mpi_grid *grid, const int64_t place[3]);

/* Refuses NULL, and an array that does not have the block's extents. */
kw_status kwi_mpi_check_array(const kw_mpi_grid *grid, const kw_array *array);

/* Collective. Refuses values that differ between ranks, or passes on a rank's failed `status`. */
enum { KWI_MPI_MOST_VALUES = 16 };
kw_status kwi_mpi_agree_on(MPI_Comm communicator, kw_status status, const int64_t *values,
                           int count, const char *what);

/* Collective. kwi_mpi_check_array on every rank, and that type, halo and components are alike. */
kw_status kwi_mpi_agree_on_array(const kw_mpi_grid *grid, const kw_array *array);

/* transport.c: gives a grid its partition. `home` is where the grid is going to be. */
kw_status kwi_mpi_partition(kw_mpi_grid *grid, kw_mpi_grid *home);

/* As MPI_Waitall, which would spin, on a core that the device's threads may need. */
kw_status kwi_mpi_await(MPI_Request *requests, int count);

kw_status kwi_mpi_fail(kw_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The first keeps the cause of a kw_mpi_grid_new that failed, and the second gives it for NULL. */
void kwi_mpi_keep_unmade(kw_status status);
kw_status kwi_mpi_fail_null(void);
kw_status kwi_mpi_out_of_memory(void);

/* KW_OK for MPI_SUCCESS; otherwise sets MPI's message. */
kw_status kwi_mpi_check(int code);

/* threads.c: every use of MPI starts with one of these two. They wait for the started runs that may
 * be using it, and refuse a thread that MPI's level forbids. The first also refuses MPI_COMM_NULL,
 * and any call outside MPI_Init and MPI_Finalize; the second refuses NULL. */
kw_status kwi_mpi_check_communicator(MPI_Comm communicator);
kw_status kwi_mpi_enter(const kw_mpi_grid *grid);

/* Tell the first about a grid that has been made, or is to be freed. */
void kwi_mpi_list(kw_mpi_grid *grid);
void kwi_mpi_unlist(const kw_mpi_grid *grid);

#endif
