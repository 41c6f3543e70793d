/* A dataset whose axes are an array's, slowest first: (component, k, j, i). In format 1 it covers
 * the halo, has an axis of components only if there are several, and has two attributes: "halo",
 * the widths along i, j and k for as many axes as the array has, and "checksum", of its bytes. A
 * scalar has no axis and no halo. The file's attribute "kernweave_format" is 1. */
#ifndef KWI_IO_DATASET_H
#define KWI_IO_DATASET_H

#include "hdf.h"

#define KWI_FORMAT_NAME "kernweave_format"
enum { KWI_FORMAT = 1 };

/* Its identifiers are held by the file. */
typedef struct kwi_dataset {
    kwi_hdf *hdf;
    hid_t id, type; /* the type of this machine that holds its values */
    int rank;
    hsize_t lengths[H5S_MAX_RANK];
    kwi_cells cells; /* that it covers */
    int axis[4];     /* its axis for i, j, k and the components, or -1 */
} kwi_dataset;

/* Sets all but the identifiers to those of format 1, and makes the dataspace. */
hid_t kwi_dataset_lay_out(kwi_dataset *dataset, kwi_hdf *hdf, const kw_shape *shape);

/* Opens a dataset of numbers, and refuses all else. Its cells and axes are not yet set. */
kw_status kwi_dataset_open(kwi_dataset *dataset, kwi_hdf *hdf, const char *link);

/* Sets the cells and axes, if the lengths are those of `cells` but for axes of length 1. */
bool kwi_dataset_match(kwi_dataset *dataset, const kwi_cells *cells);

/* The shape that a dataset of format 1 was saved from; false for other datasets. */
bool kwi_dataset_shape(const kwi_dataset *dataset, kw_shape *shape);

/* "(32, 64)", as h5py shows it. */
kwi_words kwi_dataset_lengths_words(const kwi_dataset *dataset);

/* Writes or reads a piece, in the dataset's `type`. */
kw_status kwi_dataset_transfer(const kwi_dataset *dataset, const kwi_cells *piece, void *data);

/* Reads all of it into `room` for one piece, and compares with its checksum if it has one. */
kw_status kwi_dataset_verify(const kwi_dataset *dataset, void *room);

#endif
