/* One grid over many processes: libkernweave-mpi, or `pkg-config kernweave-mpi`.
 *
 * A *collective* call is made by every rank, in the same order. If it fails on one rank it fails on
 * all, with that rank's status and message. Other calls fail alone: pass their status, and that of
 * kw_sequence_setup, to kw_mpi_agree.
 *
 * MPI must be initialised. A run of kw_sequence_start that uses a grid needs MPI_THREAD_SERIALIZED,
 * and fails without it. Collective calls wait for such runs. */
#ifndef KERNWEAVE_MPI_H
#define KERNWEAVE_MPI_H

#include <mpi.h>

#include "../kernweave.h"

KW_BEGIN

typedef struct kw_mpi_grid kw_mpi_grid;

/* Collective. KW_OK if every rank gave KW_OK; otherwise the status of the first rank that did not,
 * whose number and message are then in kw_error(). */
KW_API kw_status kw_mpi_agree(MPI_Comm communicator, kw_status status);

/* Collective. As kw_open, but the ranks of a node take turns among devices of the same name, unless
 * `device` is an index, and divide the cores that they are bound to among their PoCL threads. That
 * needs it to be the process's first use of OpenCL. NULL on failure. */
KW_API kw_context *kw_mpi_open(MPI_Comm communicator, const char *device);

/* Collective. Splits `global` into a block for each rank, over a Cartesian communicator of its own.
 * Blocks differ by at most one cell along an axis. `ranks` and `periodic` have an entry per axis:
 * how many blocks, or 0 to have that chosen, and whether the axis wraps round. NULL means zeros and
 * false. NULL on failure. */
KW_API kw_mpi_grid *kw_mpi_grid_new(kw_context *context, MPI_Comm communicator, kw_shape global,
                                    const int *ranks, const bool *periodic);

/* Collective. It comes after the last run of sequences that use the grid, and before kw_close and
 * MPI_Finalize. */
KW_API void kw_mpi_grid_free(kw_mpi_grid *grid);

/* This rank's block, with the global shape's halo and components; for NULL, a shape of rank 0.
 * Arrays given to the calls below have its extents, and any type, halo and components. */
KW_API kw_shape kw_mpi_shape(const kw_mpi_grid *grid);

/* The global index of the block's first cell, or -1 on failure. */
KW_API int64_t kw_mpi_offset(const kw_mpi_grid *grid, int axis);

/* The point's global i, j or k, a KW_I64. Every rank gets the same source. */
KW_API kw_expr kw_mpi_coordinate(const kw_mpi_grid *grid, int axis);

/* Collective. Fills each halo cell that mirrors another block's cell, or a periodic image, corners
 * included. The global halo of an axis that is not periodic belongs to the blocks beside it: the
 * caller fills it there, and it is passed on to the corners of other blocks. */
KW_API kw_status kw_mpi_exchange(kw_mpi_grid *grid, kw_array *array);

/* The same as two steps of a sequence, which every rank records alike. Kernels recorded between
 * them run while the messages travel, and must not use the cells that are being filled. One receive
 * completes all sends before it. If a run fails on some ranks only, the others wait for ever: call
 * MPI_Abort. */
KW_API kw_status kw_mpi_sequence_send(kw_sequence *sequence, kw_mpi_grid *grid, kw_array *array);
KW_API kw_status kw_mpi_sequence_receive(kw_sequence *sequence, kw_mpi_grid *grid);

/* Set a kernel's ranges to the cells that are the global shape's halo width or more from any face
 * that receives, or to the rim along one face. The inner part and the rims of the grid's 2 * rank
 * faces cover the block once; some may be empty. */
KW_API kw_status kw_mpi_kernel_inner(kw_kernel *kernel, const kw_mpi_grid *grid);
KW_API kw_status kw_mpi_kernel_rim(kw_kernel *kernel, const kw_mpi_grid *grid, kw_face face);

/* Collective. Sets the scalar, on every rank, to the MPI_SUM, MPI_PROD, MPI_MIN or MPI_MAX of its
 * values. Floats combine as doubles and pass NaN on; integers combine in 64 bits, and a result that
 * the scalar cannot hold is refused. It waits, and can be made from a host call. */
KW_API kw_status kw_mpi_reduce(kw_mpi_grid *grid, kw_scalar *scalar, MPI_Op op);

/* Collective. Copies the whole field's interior to `host` on the rank `root`, laid out as by
 * kw_array_read; `bytes` must be its exact size. Other ranks' `host` and `bytes` are ignored. */
KW_API kw_status kw_mpi_gather(kw_mpi_grid *grid, kw_array *array, int root, void *host,
                               size_t bytes);

KW_END

#endif
