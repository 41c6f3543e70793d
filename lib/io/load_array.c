/* Filling one array from a dataset that another program wrote. Values of another type pass through
 * long double, which holds every one of them exactly. The first of two passes only checks. */
#include "calls.h"
#include "checkpoint.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct import {
    kwi_hdf hdf;
    kwi_dataset dataset;
    kwi_field field;
    kwi_cells filled;
    long double *room; /* for one piece */
} import;

static kw_status refuse_lengths(const import *in)
{
    const kw_shape *shape = &in->field.shape;
    const char *cause = "";
    for (int halo = 0; halo < 2; halo++) {
        const kwi_cells cells = kwi_cells_of(shape, halo);
        const int rank = in->dataset.rank, first = shape->components > 1;
        kwi_dataset reversed = in->dataset, space_reversed = in->dataset, rotated = in->dataset;
        for (int axis = 0; axis < rank; axis++) {
            reversed.lengths[axis] = in->dataset.lengths[rank - 1 - axis];
            rotated.lengths[(axis + 1) % rank] = in->dataset.lengths[axis];
            if (axis >= first)
                space_reversed.lengths[axis] = in->dataset.lengths[rank - 1 - axis + first];
        }
        if (first && kwi_dataset_match(&rotated, &cells))
            cause = ": its components come last; write numpy.moveaxis(a, -1, 0)";
        else if (kwi_dataset_match(&reversed, &cells))
            cause = ": it is transposed, as i must be the last axis; write a.T";
        else if (kwi_dataset_match(&space_reversed, &cells))
            cause = ": it is transposed, as the components must come first, and i last";
    }
    const kw_shape interior = kw_halo(*shape, 0);
    kwi_dataset wanted;
    kwi_dataset_lay_out(&wanted, in->dataset.hdf, &interior);
    return kwi_io_fail(KW_ERROR_SHAPE, "its shape is %s, but the array (%s) needs %s%s",
                       kwi_dataset_lengths_words(&in->dataset).text, kwi_io_shape_words(shape).text,
                       kwi_dataset_lengths_words(&wanted).text, cause);
}

/* A dataset of a checkpoint states its halo, which need not be the array's. */
static kw_status choose_cells(import *in)
{
    const kw_shape *shape = &in->field.shape;
    const kwi_cells interior = kwi_cells_of(shape, false), all = kwi_cells_of(shape, true);
    kw_shape saved;
    if (!kwi_dataset_shape(&in->dataset, &saved) || !saved.rank) {
        const bool fits =
            kwi_dataset_match(&in->dataset, &interior) || kwi_dataset_match(&in->dataset, &all);
        in->filled = in->dataset.cells;
        return fits ? KW_OK : refuse_lengths(in);
    }
    const kwi_cells stored = kwi_cells_of(&saved, true);
    if (saved.components != shape->components ||
        memcmp(saved.extent, shape->extent, sizeof saved.extent) != 0 ||
        !kwi_dataset_match(&in->dataset, &stored))
        return kwi_io_fail(KW_ERROR_SHAPE, "it is %s in the file, but the array is %s",
                           kwi_io_shape_words(&saved).text, kwi_io_shape_words(shape).text);
    in->filled = memcmp(saved.halo, shape->halo, sizeof saved.halo) != 0 ? interior : all;
    return kwi_dataset_verify(&in->dataset, in->room);
}

/* To 11 digits, or to a multiple of the least half. */
static long double rounded_to_half(long double value)
{
    const int last = ilogbl(fmaxl(fabsl(value), 0x1p-14L)) - 10;
    return isfinite(value) ? ldexpl(rintl(ldexpl(value, -last)), last) : value;
}

static bool holds(kw_type type, long double value)
{
    if (type == KW_F16)
        return !isfinite(value) || fabsl(rounded_to_half(value)) < 0x1p16L;
    if (type == KW_F32)
        return !isfinite(value) || isfinite((float)value);
    if (type == KW_F64)
        return !isfinite(value) || isfinite((double)value);
    const long double half = (long double)(UINT64_C(1) << (8 * kw_type_size(type) - 1));
    if (kwi_value_type(type) == KW_I64)
        return value >= -half && value < half && value == (long double)(int64_t)value;
    return value >= 0 && value < 2 * half && value == (long double)(uint64_t)value;
}

static kw_status refuse_value(const import *in, const kwi_cells *piece, size_t index)
{
    const kwi_dataset *dataset = &in->dataset;
    const bool real = H5Tget_class(dataset->type) == H5T_FLOAT;
    const int digits = !real                            ? 20
                       : H5Tget_size(dataset->type) > 4 ? DBL_DECIMAL_DIG
                                                        : FLT_DECIMAL_DIG;
    const kwi_words value = kwi_io_number_words(in->room[index], digits);
    int64_t place[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < 4; axis++) {
        const size_t length = (size_t)(piece->end[axis] - piece->begin[axis]);
        if (dataset->axis[axis] >= 0)
            place[dataset->axis[axis]] =
                piece->begin[axis] + (int64_t)(index % length) - dataset->cells.begin[axis];
        index /= length;
    }
    kwi_words where = {""};
    for (int axis = 0; axis < dataset->rank; axis++)
        kwi_io_append(&where, "%s%" PRId64, axis ? ", " : "", place[axis]);
    return kwi_io_fail(KW_ERROR_ARGUMENT, "its value at [%s] is %s, which the type %s cannot hold",
                       where.text, value.text, kwi_io_type_name(in->field.type));
}

/* Leaves the piece in the room, in the array's type. */
static kw_status read_piece(const import *in, const kwi_cells *piece)
{
    const kw_type type = in->field.type;
    const size_t count = kwi_cells_count(piece);
    const kw_status status = kwi_dataset_transfer(&in->dataset, piece, in->room);
    if (status || H5Tequal(in->dataset.type, kwi_hdf_type(&in->hdf, type)) > 0)
        return status;
    H5Tconvert(in->dataset.type, H5T_NATIVE_LDOUBLE, count, in->room, NULL, H5P_DEFAULT);
    for (size_t n = 0; n < count; n++) {
        if (!holds(type, in->room[n]))
            return refuse_value(in, piece, n);
        /* HDF5 would take what rounds to the largest float to infinity. */
        if (type == KW_F32)
            in->room[n] = (long double)(float)in->room[n];
        if (type == KW_F16)
            in->room[n] = rounded_to_half(in->room[n]);
    }
    H5Tconvert(H5T_NATIVE_LDOUBLE, kwi_hdf_type(&in->hdf, type), count, in->room, NULL,
               H5P_DEFAULT);
    return kwi_hdf_status(&in->hdf);
}

static kw_status check_dataset(import *in, const char *name)
{
    const char *own_name = kw_array_name(in->field.array);
    if (name && !*name)
        name = NULL;
    if (!name && !*own_name)
        return kw_error_set(KW_ERROR_ARGUMENT, "the array has no name, so the dataset needs one");
    char *link = name ? strdup(name) : kwi_hdf_name(own_name);
    kw_status status =
        link ? kwi_dataset_open(&in->dataset, &in->hdf, link) : kwi_io_out_of_memory();
    free(link);
    if (!status)
        status = choose_cells(in);
    for (kwi_cells piece = {0}; !status && kwi_next_piece(&in->filled, KWI_PIECE_CELLS, &piece);)
        status = read_piece(in, &piece);
    return kwi_io_about(status, name ? name : own_name);
}

kw_status kwi_io_load_array(const kwi_ranks *ranks, kw_array *array, const char *path,
                            const char *name)
{
import in = {0 };
    kw_status status = kwi_field_of(ranks, array, &in.field);
    if (status)
        return status;
    const bool leads = kwi_io_leads(ranks);
    in.room = malloc(KWI_PIECE_CELLS * sizeof *in.room);
    if (!in.room)
        status = kwi_io_out_of_memory();
    else if (leads)
        status = kwi_hdf_open(&in.hdf, path);
    if (!status && leads)
        status = check_dataset(&in, name);
    status = kwi_io_broadcast(ranks, status, &in.filled, sizeof in.filled);
    for (kwi_cells piece = {0}; !status && kwi_next_piece(&in.filled, KWI_PIECE_CELLS, &piece);)
        status = kwi_field_write(ranks, leads ? read_piece(&in, &piece) : KW_OK, &in.field, &piece,
                                 in.room);
    free(in.room);
    return kwi_io_about_file(kwi_hdf_close(&in.hdf, status), "load from", path);
}
