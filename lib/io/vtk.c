/* Fields as the point data of a VTKHDF image. */
#include "vtk.h"

#include "calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct image {
    const kwi_ranks *ranks;
    kwi_hdf hdf;
    hid_t points;
    kw_shape shape;
    kwi_geometry geometry;
    double time;
    char *room, *tuples; /* for one piece each */
} image;

static kw_status check_geometry(image *out, const double *origin, const double *spacing)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool given = axis < out->shape.rank;
        const double first = origin && given ? origin[axis] : 0;
        const double step = spacing && given ? spacing[axis] : 1;
        out->geometry.origin[axis] = first;
        out->geometry.spacing[axis] = step;
        out->geometry.ends[2 * axis + 1] = out->shape.extent[axis] - 1;
        if (!isfinite(first) || !isfinite(step) || step <= 0)
            return kwi_io_fail(KW_ERROR_ARGUMENT,
                               "along axis %d, the origin must be finite and the spacing positive",
                               axis);
        if (out->shape.extent[axis] < 1 || out->shape.extent[axis] > INT32_MAX)
            return kwi_io_fail(KW_ERROR_LIMIT, "VTK takes 1 to %d cells along an axis, not %s",
                               INT32_MAX, kwi_io_shape_words(&out->shape).text);
    }
    return isinf(out->time) ? kw_error_set(KW_ERROR_ARGUMENT, "the time is infinite") : KW_OK;
}

static kw_status check_field(const kwi_field *fields, int n)
{
    const char *name = kw_array_name(fields[n].array);
    if (!*name)
        return kwi_io_fail(KW_ERROR_ARGUMENT, "array %d of the list has no name to show", n);
    for (int other = 0; other < n; other++)
        if (!strcmp(name, kw_array_name(fields[other].array)))
            return kwi_io_fail(KW_ERROR_ARGUMENT, "two of the arrays are called '%.200s'", name);
    if (memcmp(fields[n].shape.extent, fields[0].shape.extent, sizeof fields[0].shape.extent) != 0)
        return kwi_io_fail(KW_ERROR_SHAPE, "'%.200s' is %s, but '%.200s' is %s", name,
                           kwi_io_shape_words(&fields[n].shape).text,
                           kw_array_name(fields[0].array),
                           kwi_io_shape_words(&fields[0].shape).text);
    return KW_OK;
}

hid_t kwi_vtk_begin(kwi_hdf *hdf, const kwi_geometry *geometry, const double *times, int steps)
{
    static const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const bool series = steps > 1;
    const hid_t root = kwi_hdf_new_group(hdf, hdf->file, "VTKHDF");
    kwi_hdf_set(hdf, root, "Version", H5T_NATIVE_INT64, 2, (int64_t[]){series ? 2 : 1, 0});
    kwi_hdf_set_text(hdf, root, "Type", "ImageData");
    kwi_hdf_set(hdf, root, "WholeExtent", H5T_NATIVE_INT64, 6, geometry->ends);
    kwi_hdf_set(hdf, root, "Origin", H5T_NATIVE_DOUBLE, 3, geometry->origin);
    kwi_hdf_set(hdf, root, "Spacing", H5T_NATIVE_DOUBLE, 3, geometry->spacing);
    kwi_hdf_set(hdf, root, "Direction", H5T_NATIVE_DOUBLE, 9, direction);
    if (steps) {
        const hid_t group = kwi_hdf_new_group(hdf, root, series ? "Steps" : "FieldData");
        const hid_t space = kwi_hdf_new_space(hdf, 1, &(hsize_t){(hsize_t)steps});
        if (series)
            kwi_hdf_set(hdf, group, "NSteps", H5T_NATIVE_INT, 0, &steps);
        H5Dwrite(kwi_hdf_new_dataset(hdf, group, series ? "Values" : KWI_VTK_TIME, KW_F64, space,
                                     H5P_DEFAULT),
                 H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, times);
    }
    return kwi_hdf_new_group(hdf, root, "PointData");
}

void kwi_vtk_offer(kwi_hdf *hdf, hid_t points, const char *link, hsize_t tuple)
{
    const char *role = tuple == 1 ? "Scalars" : tuple == 3 ? "Vectors" : NULL;
    if (!role || H5Aexists(points, role))
        return;
    /* Older readers look at the group, and newer ones at the dataset. */
    kwi_hdf_set_text(hdf, points, role, link);
    kwi_hdf_set_text(hdf, kwi_hdf_hold(hdf, H5Dopen2(points, link, H5P_DEFAULT)), "Attribute",
                     role);
}

/* VTK's vectors have three components, also in a plane. */
static int tuple_length(const kw_shape *shape)
{
    return shape->rank == 2 && shape->components == 2 ? 3 : shape->components;
}

/* A box along the dataset's axes: k, j, i and the tuple, less those of length 1, which VTK does not
 * take. Returns how many there are. */
static int place_box(const image *out, const kwi_cells *box, int tuple, hsize_t start[4],
                     hsize_t lengths[4])
{
    int rank = 0;
    for (int axis = 2; axis >= 0; axis--) {
        start[rank] = (hsize_t)box->begin[axis];
        lengths[rank] = (hsize_t)(box->end[axis] - box->begin[axis]);
        rank += out->shape.extent[axis] > 1 || (!axis && !rank);
    }
    start[rank] = 0;
    lengths[rank] = (hsize_t)tuple;
    return rank + (tuple > 1);
}

static kw_status create_dataset(image *out, const kwi_field *field, const kwi_cells *all,
                                hid_t *dataset)
{
    char *link = kwi_hdf_name(kw_array_name(field->array));
    if (!link)
        return kwi_io_out_of_memory();
    const int tuple = tuple_length(&field->shape);
    hsize_t start[4], lengths[4];
    const int rank = place_box(out, all, tuple, start, lengths);
    /* VTK reads no halves. */
    *dataset = kwi_hdf_new_dataset(&out->hdf, out->points, link,
                                   field->type == KW_F16 ? KW_F32 : field->type,
                                   kwi_hdf_new_space(&out->hdf, rank, lengths), H5P_DEFAULT);
    kwi_vtk_offer(&out->hdf, out->points, link, (hsize_t)tuple);
    free(link);
    return kwi_hdf_status(&out->hdf);
}

/* Puts each cell's components side by side, in the leader's `tuples`. */
static kw_status read_tuples(const image *out, kw_status status, const kwi_field *field,
                             kwi_cells piece)
{
    const size_t size = kw_type_size(field->type), cells = kwi_cells_count(&piece);
    const size_t tuple = (size_t)tuple_length(&field->shape);
    if (tuple == 1)
        return kwi_field_read(out->ranks, status, field, &piece, out->tuples);
    memset(out->tuples, 0, cells * tuple * size);
    for (int component = 0; component < field->shape.components; component++) {
        piece.begin[KWI_COMPONENT] = component;
        piece.end[KWI_COMPONENT] = component + 1;
        status = kwi_field_read(out->ranks, status, field, &piece, out->room);
        if (status)
            return status;
        for (size_t cell = 0; cell < cells && kwi_io_leads(out->ranks); cell++)
            memcpy(out->tuples + (cell * tuple + (size_t)component) * size, out->room + cell * size,
                   size);
    }
    return KW_OK;
}

static kw_status write_field(image *out, const kwi_field *field)
{
    const bool leads = kwi_io_leads(out->ranks);
    const int tuple = tuple_length(&field->shape), held = out->hdf.held_count;
    kwi_cells all = kwi_cells_of(&field->shape, false);
    all.end[KWI_COMPONENT] = 1;
    hid_t dataset = H5I_INVALID_HID;
    kw_status status = leads ? create_dataset(out, field, &all, &dataset) : KW_OK;
    for (kwi_cells piece = {0}; kwi_next_piece(&all, KWI_PIECE_CELLS / tuple, &piece);) {
        status = read_tuples(out, status, field, piece);
        if (status)
            return status;
        if (leads) {
            hsize_t start[4], lengths[4];
            place_box(out, &piece, tuple, start, lengths);
            kwi_hdf_transfer(&out->hdf, dataset, start, lengths,
                             kwi_hdf_type(&out->hdf, field->type), out->tuples);
            status = kwi_hdf_status(&out->hdf);
        }
    }
    kwi_hdf_release(&out->hdf, held);
    return kwi_io_agree(out->ranks, status);
}

static kw_status write_image(image *out, const char *path, const kwi_field *fields, int count)
{
    kw_status status = KW_OK;
    if (kwi_io_leads(out->ranks)) {
        status = kwi_hdf_create(&out->hdf, path);
        if (!status)
            out->points = kwi_vtk_begin(&out->hdf, &out->geometry, &out->time, !isnan(out->time));
    }
    status = kwi_io_agree(out->ranks, status);
    for (int n = 0; n < count && !status; n++)
        status = write_field(out, &fields[n]);
    return kwi_io_agree(out->ranks, kwi_hdf_close(&out->hdf, status));
}

kw_status kwi_io_write_vtk(const kwi_ranks *ranks, const char *path, kw_array *const *arrays,
                           int count, const double *origin, const double *spacing, double time)
{
    image out = {.ranks = ranks, .time = time};
    kw_status status = KW_OK;
    if (!arrays || count < 1)
        status = kw_error_set(KW_ERROR_ARGUMENT, "the list of arrays is NULL or empty");
    kwi_field *fields = status ? NULL : calloc((size_t)count, sizeof *fields);
    out.room = malloc(KWI_PIECE_BYTES);
    out.tuples = malloc(KWI_PIECE_BYTES);
    if (!status && (!fields || !out.room || !out.tuples))
        status = kwi_io_out_of_memory();
    status =
        kwi_io_require_alike(ranks, status, (uint64_t)count, "every rank must give as many arrays");
    for (int n = 0; fields && n < count && !status; n++) {
        status = kwi_field_of(ranks, arrays[n], &fields[n]);
        if (!status)
            status = kwi_io_agree(ranks, check_field(fields, n));
    }
    if (fields && !status) {
        out.shape = fields[0].shape;
        status = kwi_io_agree(ranks, check_geometry(&out, origin, spacing));
        if (!status)
            status = write_image(&out, path, fields, count);
    }
    free(fields);
    free(out.room);
    free(out.tuples);
    return kwi_io_about_file(status, "write", path);
}
