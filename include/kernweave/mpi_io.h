/* The calls of io.h for a grid over many processes: `pkg-config kernweave-mpi-io`.
 *
 * All are collective. The files are those that one process would write for the whole grid, so any
 * number of ranks can load them. Rank 0 alone opens the file, and the cells pass through it a
 * megabyte at a time.
 *
 * An array that is made from kw_mpi_shape is a block of one field. Any other array, and every
 * scalar, must be the same on all ranks. */
#ifndef KERNWEAVE_MPI_IO_H
#define KERNWEAVE_MPI_IO_H

#include "io.h"
#include "mpi.h"

KW_BEGIN

/* A load fills the halo cells between blocks from the cells that they mirror. */
KW_API kw_status kw_mpi_save(kw_mpi_grid *grid, const char *path);
KW_API kw_status kw_mpi_load(kw_mpi_grid *grid, const char *path);
KW_API kw_status kw_mpi_load_array(kw_mpi_grid *grid, kw_array *array, const char *path,
                                   const char *dataset);

/* The origin and the slice are those of the whole grid. */
KW_API kw_status kw_mpi_write_vtk(kw_mpi_grid *grid, const char *path, kw_array *const *arrays,
                                  int count, const double *origin, const double *spacing,
                                  double time);
KW_API kw_status kw_mpi_write_png(kw_mpi_grid *grid, const char *path, kw_array *array,
                                  const kw_slice *slice, const double range[2]);

KW_END

#endif
