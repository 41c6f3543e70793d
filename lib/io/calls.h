/* The calls of io.h, for one process if `ranks` is NULL and for those of a grid otherwise. The
 * library uses only the core's public API. */
#ifndef KWI_IO_CALLS_H
#define KWI_IO_CALLS_H

#include "field.h"

kw_status kwi_io_save(const kwi_ranks *ranks, kw_context *context, const char *path);
kw_status kwi_io_load(const kwi_ranks *ranks, kw_context *context, const char *path);
kw_status kwi_io_load_array(const kwi_ranks *ranks, kw_array *array, const char *path,
                            const char *name);
kw_status kwi_io_write_vtk(const kwi_ranks *ranks, const char *path, kw_array *const *arrays,
                           int count, const double *origin, const double *spacing, double time);
kw_status kwi_io_write_png(const kwi_ranks *ranks, const char *path, kw_array *array,
                           const kw_slice *slice, const double range[2]);

#endif
