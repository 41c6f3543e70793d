/* An open HDF5 file. The first failure of an HDF5 call sticks to it, and is not printed, so a run
 * of calls needs one check. */
#ifndef KWI_IO_HDF_H
#define KWI_IO_HDF_H

#include "field.h"
#include "output.h"

#include <hdf5.h>

enum { KWI_HDF_MOST_HELD = 32 };

/* Starts zeroed, and may be closed so: ranks that do not lead never open theirs. */
typedef struct kwi_hdf {
    bool begun, writing;
    hid_t file, half;
    kwi_output output;
    char cause[256]; /* of the first failure */
    hid_t held[KWI_HDF_MOST_HELD];
    int held_count;
    H5E_auto2_t programs_handler;
    void *programs_data;
} kwi_hdf;

/* Close the file even if these fail. A new file takes its place only if `status` is KW_OK. */
kw_status kwi_hdf_create(kwi_hdf *hdf, const char *path);
kw_status kwi_hdf_open(kwi_hdf *hdf, const char *path);
kw_status kwi_hdf_close(kwi_hdf *hdf, kw_status status);

kw_status kwi_hdf_status(const kwi_hdf *hdf);

/* Returns the identifier, which a release to an earlier `held_count` closes. */
hid_t kwi_hdf_hold(kwi_hdf *hdf, hid_t id);
void kwi_hdf_release(kwi_hdf *hdf, int held_count);

hid_t kwi_hdf_type(const kwi_hdf *hdf, kw_type type);

/* The name in a file, to be freed; NULL without memory. HDF5 takes "/" and a lone "." for a path,
 * so they are written as in a URL, and so is a "%" that could be taken for such a code. */
char *kwi_hdf_name(const char *name);

/* These return held identifiers. A `creation` of H5P_DEFAULT gives contiguous values. */
hid_t kwi_hdf_new_group(kwi_hdf *hdf, hid_t parent, const char *name);
hid_t kwi_hdf_new_space(kwi_hdf *hdf, int rank, const hsize_t *lengths);
hid_t kwi_hdf_new_dataset(kwi_hdf *hdf, hid_t parent, const char *link, kw_type type, hid_t space,
                          hid_t creation);

/* Makes the selected cells of a virtual dataset show those of `group` + `link` in a file. */
void kwi_hdf_map(hid_t creation, hid_t space, const char *file, const char *group, const char *link,
                 hid_t source_space);

/* Writes or reads a box of a dataset. */
void kwi_hdf_transfer(kwi_hdf *hdf, hid_t dataset, const hsize_t *start, const hsize_t *lengths,
                      hid_t type, void *data);

/* A `count` of 0 writes one value, with no axis. */
void kwi_hdf_set(kwi_hdf *hdf, hid_t object, const char *name, hid_t type, int count,
                 const void *values);
void kwi_hdf_set_text(kwi_hdf *hdf, hid_t object, const char *name, const char *text);

/* Reads an attribute of up to `most` numbers, and returns how many: 0 if there is none such. */
int kwi_hdf_get(kwi_hdf *hdf, hid_t object, const char *name, hid_t type, int most, void *values);

/* Makes a file access list write through `output`, and returns the driver, which must outlive the
 * file. */
hid_t kwi_hdf_use_output(hid_t access, kwi_output *output);

/* Lets HDF5 read h5py's "lzf" compression. */
void kwi_hdf_learn_lzf(void);

#endif
