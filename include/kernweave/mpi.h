/* One grid over many processes: libkernweave-mpi, or `pkg-config kernweave-mpi`.
 *
 * A *collective* call is made by every rank, in the same order. If it fails on one rank it fails on
 * all, with that rank's status and message. Other calls fail alone: pass their status to
 * kw_mpi_agree.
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

/* This rank's block, with the global shape's halo and components; for NULL, a shape of rank 0. An
 * array or a domain that is made from it, with any type, halo and components, is a part of a field
 * on the whole grid. Other arrays, and scalars, are shared: the same on every rank. */
KW_API kw_shape kw_mpi_shape(const kw_mpi_grid *grid);

/* The shape, marked as that of a shared array. One that has a block's extents by chance needs this,
 * and is refused without it wherever it could be taken for a part. */
KW_API kw_shape kw_mpi_shared(kw_shape shape);

/* Collective. A sequence whose kernels and step formulas mean what they would on the whole grid.
 * All ranks record it alike, and its setup and runs are collective. NULL on failure. */
KW_API kw_sequence *kw_mpi_sequence_new(kw_mpi_grid *grid, const char *name);

/* Collective. Runs a step formula once in such a sequence, and waits. kw_evaluate and ordinary
 * sequences refuse statements that would mean something else on one block. */
KW_API kw_status kw_mpi_evaluate(kw_mpi_grid *grid, const char *text);

/* The global index of the block's first cell, or -1 on failure. */
KW_API int64_t kw_mpi_offset(const kw_mpi_grid *grid, int axis);

/* For a kernel outside kw_mpi_sequence_new's sequences: the point's global i, j or k, a KW_I64. */
KW_API kw_expr kw_mpi_coordinate(const kw_mpi_grid *grid, int axis);

/* Collective. Fills each halo cell that mirrors another block's cell, or a periodic image, corners
 * included. The global halo of an axis that is not periodic belongs to the blocks beside it: the
 * caller fills it there, and it is passed on to the corners of other blocks. */
KW_API kw_status kw_mpi_exchange(kw_mpi_grid *grid, kw_array *array);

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
