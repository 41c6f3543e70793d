/* The public calls for one process. */
#include "calls.h"

kw_status kw_save(kw_context *context, const char *path)
{
    return kwi_io_save(NULL, context, path);
}

kw_status kw_load(kw_context *context, const char *path)
{
    return kwi_io_load(NULL, context, path);
}

kw_status kw_load_array(kw_array *array, const char *path, const char *dataset)
{
    return kwi_io_load_array(NULL, array, path, dataset);
}

kw_status kw_write_vtk(const char *path, kw_array *const *arrays, int count, const double *origin,
                       const double *spacing, double time)
{
    return kwi_io_write_vtk(NULL, path, arrays, count, origin, spacing, time);
}

kw_status kw_write_png(const char *path, kw_array *array, const kw_slice *slice,
                       const double range[2])
{
    return kwi_io_write_png(NULL, path, array, slice, range);
}
