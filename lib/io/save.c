/* Writing a checkpoint, a piece at a time. */
#include "calls.h"
#include "checkpoint.h"
#include "checksum.h"

#include <stdlib.h>
#include <string.h>

static kw_status get_value(kwi_entry *entry)
{
    const kw_type type = kwi_value_type(entry->field.type);
    return type == KW_F64   ? kw_scalar_get(entry->scalar, &entry->value.real)
           : type == KW_I64 ? kw_scalar_get_i64(entry->scalar, &entry->value.integer)
                            : kw_scalar_get_u64(entry->scalar, &entry->value.natural);
}

/* The file has one copy of what is not split, so the other ranks' copies must not say more. */
static kw_status check_copies(const kwi_checkpoint *checkpoint, const kwi_entry *entry,
                              kw_status status)
{
    const kwi_field *field = &entry->field;
    if (!checkpoint->ranks || field->split)
        return status;
    const kwi_cells all = kwi_cells_of(&field->shape, true);
    kwi_checksum sum = {0};
    kwi_checksum_add(&sum, &entry->value, sizeof entry->value);
    for (kwi_cells piece = {0};
         field->array && !status && kwi_next_piece(&all, KWI_PIECE_CELLS, &piece);) {
        status = kwi_io_transfer(field->array, &piece, checkpoint->room, true);
        if (!status)
            kwi_checksum_add(&sum, checkpoint->room,
                             kwi_cells_count(&piece) * kw_type_size(field->type));
    }
    return kwi_io_require_alike(checkpoint->ranks, status, kwi_checksum_value(&sum),
                                "it differs between ranks, and is no block of the grid: make it "
                                "the same everywhere, as kw_mpi_reduce does, or give it no name");
}

/* A virtual dataset shows the owner's cells, and takes no room. */
static hid_t map_to_owner(kwi_hdf *hdf, const kwi_entry *entry, const kwi_dataset *view,
                          hid_t view_space)
{
    int64_t first[4], step[4];
    const kw_array *owner = kw_array_owner(entry->field.array, first, step);
    const kw_shape shape = kw_array_shape(owner);
    kwi_dataset whole;
    const hid_t source_space = kwi_dataset_lay_out(&whole, hdf, &shape);
    hsize_t start[4], stride[4], count[4];
    for (int axis = 0; axis < 4; axis++) {
        const int at = whole.axis[axis];
        if (at < 0)
            continue;
        const int64_t begin = first[axis] + view->cells.begin[axis] * step[axis];
        start[at] = (hsize_t)(begin - whole.cells.begin[axis]);
        stride[at] = (hsize_t)step[axis];
        count[at] = (hsize_t)(view->cells.end[axis] - view->cells.begin[axis]);
    }
    H5Sselect_hyperslab(source_space, H5S_SELECT_SET, start, stride, count, NULL);

    char *link = kwi_hdf_name(kw_array_name(owner));
    const hid_t creation = kwi_hdf_hold(hdf, H5Pcreate(H5P_DATASET_CREATE));
    kwi_hdf_map(creation, view_space, ".", "/", link, source_space);
    free(link);
    return creation;
}

static kw_status create_dataset(kwi_hdf *hdf, const kwi_entry *entry, kwi_dataset *dataset)
{
    const kwi_field *field = &entry->field;
    const hid_t space = kwi_dataset_lay_out(dataset, hdf, &field->shape);
    const hid_t creation = entry->alias && kwi_cells_count(&dataset->cells)
                               ? map_to_owner(hdf, entry, dataset, space)
                               : H5P_DEFAULT;
    dataset->type = kwi_hdf_type(dataset->hdf, field->type);
    dataset->id = kwi_hdf_new_dataset(hdf, hdf->file, entry->link, field->type, space, creation);
    if (field->array)
        kwi_hdf_set(hdf, dataset->id, "halo", H5T_NATIVE_INT32, field->shape.rank,
                    field->shape.halo);
    return kwi_hdf_status(hdf);
}

static kw_status write_values(kwi_checkpoint *checkpoint, const kwi_entry *entry,
                              const kwi_dataset *dataset, kw_status status)
{
    const kwi_field *field = &entry->field;
    const kwi_cells all = kwi_cells_of(&field->shape, true);
    const bool leads = kwi_io_leads(checkpoint->ranks);
    void *room = checkpoint->room;
    kwi_checksum sum = {0};
    if (entry->scalar && leads) {
        memcpy(room, &entry->value, sizeof entry->value);
        H5Tconvert(kwi_hdf_type(dataset->hdf, kwi_value_type(field->type)), dataset->type, 1, room,
                   NULL, H5P_DEFAULT);
    }
    for (kwi_cells piece = {0}; kwi_next_piece(&all, KWI_PIECE_CELLS, &piece);) {
        status = field->array ? kwi_field_read(checkpoint->ranks, status, field, &piece, room)
                              : kwi_io_agree(checkpoint->ranks, status);
        if (status)
            return status;
        if (leads) {
            kwi_checksum_add(&sum, room, kwi_cells_count(&piece) * kw_type_size(field->type));
            status = kwi_dataset_transfer(dataset, &piece, room);
        }
    }
    if (leads)
        kwi_hdf_set(&checkpoint->hdf, dataset->id, "checksum", H5T_NATIVE_UINT64, 0,
                    &(uint64_t){kwi_checksum_value(&sum)});
    return kwi_io_agree(checkpoint->ranks, status);
}

static kw_status save_entry(kwi_checkpoint *checkpoint, kwi_entry *entry)
{
    kwi_hdf *hdf = &checkpoint->hdf;
    kw_status status = check_copies(checkpoint, entry, entry->scalar ? get_value(entry) : KW_OK);
    if (status)
        return status;
    const int held = hdf->held_count;
    kwi_dataset dataset = {0};
    if (kwi_io_leads(checkpoint->ranks))
        status = create_dataset(hdf, entry, &dataset);
    if (!entry->alias)
        status = write_values(checkpoint, entry, &dataset, status);
    kwi_hdf_release(hdf, held);
    return status;
}

kw_status kwi_io_save(const kwi_ranks *ranks, kw_context *context, const char *path)
{
    if (!context)
        return kw_finish(NULL); /* keeps the message of the failure that gave the NULL */
    kwi_checkpoint checkpoint;
    kwi_hdf *hdf = &checkpoint.hdf;
    kw_status status = kwi_checkpoint_begin(&checkpoint, ranks, context);
    if (!status && kwi_io_leads(ranks)) {
        status = kwi_hdf_create(hdf, path);
        if (!status)
            kwi_hdf_set(hdf, hdf->file, KWI_FORMAT_NAME, H5T_NATIVE_INT, 0, &(int){KWI_FORMAT});
    }
    status = kwi_io_agree(ranks, status);
    for (int n = 0; n < checkpoint.count && !status; n++)
        status = kwi_io_about(save_entry(&checkpoint, &checkpoint.entries[n]),
                              checkpoint.entries[n].name);
    return kwi_io_about_file(kwi_checkpoint_end(&checkpoint, status), "save", path);
}
