/* Checkpoints, fields for ParaView and pictures: libkernweave-io, or `pkg-config kernweave-io`.
 *
 * Every call waits for the device. A file is replaced only once the new one is whole and on the
 * disk, so a kill or a full disk leaves the previous one. A load checks all that it will read
 * before it changes anything. */
#ifndef KERNWEAVE_IO_H
#define KERNWEAVE_IO_H

#include "../kernweave.h"

KW_BEGIN

/* Writes every named array, halo included, and every named scalar to an HDF5 file, a dataset for
 * each name. Temporaries are left out. */
KW_API kw_status kw_save(kw_context *context, const char *path);

/* Gives every named array and scalar the bits that were saved under its name, with its type and
 * shape. The file may hold more. */
KW_API kw_status kw_load(kw_context *context, const char *path);

/* Fills an array from a dataset of any HDF5 file; NULL or "" means the array's name. The dataset's
 * axes are (component, k, j, i), and cover the interior, or the halo too. Numbers of any type are
 * converted: floats round, and a value that the array's type cannot hold is refused. */
KW_API kw_status kw_load_array(kw_array *array, const char *path, const char *dataset);

/* Writes the interiors of named arrays with equal extents as the points of a VTKHDF image. `origin`
 * is the position of cell 0; it and `spacing` have an entry per axis, and NULL means zeros and
 * ones. A `time` of NAN means none. */
KW_API kw_status kw_write_vtk(const char *path, kw_array *const *arrays, int count,
                              const double *origin, const double *spacing, double time);

/* Writes a small VTKHDF file with a time axis, which shows the timed files in its own folder whose
 * names match `frames`, a pattern such as "wave-*.vtkhdf". It points to their values. */
KW_API kw_status kw_write_vtk_series(const char *path, const char *frames);

/* The cells whose index along `axis` is `index`. */
typedef struct kw_slice {
    int32_t axis;
    int64_t index;
} kw_slice;

/* Draws a slice in colours, a vector by its length, beside a scale that states the range. A NULL
 * slice is the middle one along k. `range` has the values at the two ends of the scale; NULL means
 * the least and the greatest finite one. An array of one axis is drawn as a curve per component. */
KW_API kw_status kw_write_png(const char *path, kw_array *array, const kw_slice *slice,
                              const double range[2]);

KW_END

#endif
