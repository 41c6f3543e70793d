/* HDF5 cannot close a file whose writes fail, and then crashes when the program ends. So it writes
 * through this driver, to which every write succeeds; the output keeps the error. */
#include "hdf.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct open_file {
    H5FD_t base;
    kwi_output *output;
    haddr_t allocated;
} open_file;

static H5FD_t *open_output(const char *name, unsigned flags, hid_t access, haddr_t limit)
{
    (void)name, (void)flags, (void)limit;
    kwi_output *const *output = H5Pget_driver_info(access);
    open_file *file = output ? calloc(1, sizeof *file) : NULL;
    if (file)
        file->output = *output;
    return (H5FD_t *)file;
}

static herr_t close_output(H5FD_t *file)
{
    free(file);
    return 0;
}

static herr_t get_features(const H5FD_t *file, unsigned long *features)
{
    (void)file;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)kind;
    return ((const open_file *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t kind, haddr_t end)
{
    (void)kind;
    ((open_file *)file)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)kind;
    return ((const open_file *)file)->output->size;
}

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                         size_t bytes, void *data)
{
    (void)kind, (void)transfer;
    memset(data, 0, bytes);
    return pread(((open_file *)file)->output->descriptor, data, bytes, (off_t)offset) < 0 ? -1 : 0;
}

static herr_t write_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t bytes, const void *data)
{
    (void)kind, (void)transfer;
    kwi_output_write(((open_file *)file)->output, offset, data, bytes);
    return 0;
}

static herr_t fit_size(H5FD_t *base, hid_t transfer, hbool_t closing)
{
    (void)transfer, (void)closing;
    const open_file *file = (open_file *)base;
    if (!file->output->error && ftruncate(file->output->descriptor, (off_t)file->allocated))
        file->output->error = errno;
    file->output->size = file->allocated;
    return 0;
}

hid_t kwi_hdf_use_output(hid_t access, kwi_output *output)
{
    static const H5FD_class_t methods = {
#if H5_VERSION_GE(1, 13, 2)
        .version = H5FD_CLASS_VERSION,
        .value = H5_VFD_RESERVED, /* the first number that needs no registration */
#endif
        .name = "kernweave",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .fapl_size = sizeof output,
        .open = open_output,
        .close = close_output,
        .query = get_features,
        .get_eoa = get_allocated,
        .set_eoa = set_allocated,
        .get_eof = get_size,
        .read = read_bytes,
        .write = write_bytes,
        .truncate = fit_size,
        .fl_map = H5FD_FLMAP_DICHOTOMY
    };
    const hid_t driver = H5FDregister(&methods);
    H5Pset_driver(access, driver, &output);
    return driver;
}
