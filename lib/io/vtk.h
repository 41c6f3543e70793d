/* The frame of a VTKHDF image. */
#ifndef KWI_IO_VTK_H
#define KWI_IO_VTK_H

#include "hdf.h"

#define KWI_VTK_TIME "TimeValue"

typedef struct kwi_geometry {
    int64_t ends[6]; /* the first and the last point along each axis */
    double origin[3], spacing[3];
} kwi_geometry;

/* Writes all but the fields, for `steps` times: none, one, or a series. Returns the group for the
 * fields. */
hid_t kwi_vtk_begin(kwi_hdf *hdf, const kwi_geometry *geometry, const double *times, int steps);

/* Makes the first scalar and the first vector the ones that ParaView shows. */
void kwi_vtk_offer(kwi_hdf *hdf, hid_t points, const char *link, hsize_t tuple);

#endif
