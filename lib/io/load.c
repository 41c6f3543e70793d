/* Reading a checkpoint. The leader reads all of it once to check it, and only then into the arrays,
 * so that a bad file changes nothing and no second copy of the state is needed. */
#include "calls.h"
#include "checkpoint.h"

#include <string.h>

static kw_status check_format(kwi_hdf *hdf)
{
    int format = 0;
    const bool stated = kwi_hdf_get(hdf, hdf->file, KWI_FORMAT_NAME, H5T_NATIVE_INT, 1, &format);
    if (kwi_hdf_status(hdf))
        return KW_ERROR_FILE;
    if (!stated)
        return kw_error_set(KW_ERROR_FILE, "kw_save did not write this file; kw_load_array reads "
                                           "the datasets of other files");
    if (format != KWI_FORMAT)
        return kwi_io_fail(KW_ERROR_FILE, "it has format %d, and kernweave %s reads format %d",
                           format, kw_version(), KWI_FORMAT);
    return KW_OK;
}

static kw_status check_type(const kwi_dataset *dataset, kw_type type)
{
    if (H5Tequal(dataset->type, kwi_hdf_type(dataset->hdf, type)) > 0)
        return KW_OK;
    const bool real = H5Tget_class(dataset->type) == H5T_FLOAT;
    const char *kind = real ? "f" : H5Tget_sign(dataset->type) == H5T_SGN_NONE ? "u" : "i";
    return kwi_io_fail(KW_ERROR_SHAPE, "its type is %s%zu in the file, but %s here", kind,
                       8 * H5Tget_size(dataset->type), kwi_io_type_name(type));
}

static kw_status open_entry(kwi_hdf *hdf, const kwi_entry *entry, kwi_dataset *dataset)
{
    const kw_shape *shape = &entry->field.shape;
    const kwi_cells all = kwi_cells_of(shape, true);
    kw_shape saved;
    if (kwi_dataset_open(dataset, hdf, entry->link))
        return KW_ERROR_FILE;
    const bool described = kwi_dataset_shape(dataset, &saved);
    if (kwi_hdf_status(hdf))
        return KW_ERROR_FILE;
    if (!described)
        return kw_error_set(KW_ERROR_FILE, "its attribute 'halo' is missing or wrong");
    if (memcmp(&saved, shape, sizeof saved) != 0 || !kwi_dataset_match(dataset, &all))
        return kwi_io_fail(KW_ERROR_SHAPE, "it is %s in the file, but %s here",
                           kwi_io_shape_words(&saved).text, kwi_io_shape_words(shape).text);
    return check_type(dataset, entry->field.type);
}

/* Also takes a scalar's value. */
static kw_status check_entry(kwi_checkpoint *checkpoint, kwi_entry *entry)
{
    kwi_dataset dataset;
    kw_status status = open_entry(&checkpoint->hdf, entry, &dataset);
    if (!status)
        status = kwi_dataset_verify(&dataset, checkpoint->room);
    if (!status && entry->scalar) {
        dataset.type = kwi_hdf_type(dataset.hdf, kwi_value_type(entry->field.type));
        status = kwi_dataset_transfer(&dataset, &dataset.cells, &entry->value);
    }
    return status;
}

static kw_status set_value(const kwi_entry *entry)
{
    const kw_type type = kwi_value_type(entry->field.type);
    return type == KW_F64   ? kw_scalar_set(entry->scalar, entry->value.real)
           : type == KW_I64 ? kw_scalar_set_i64(entry->scalar, entry->value.integer)
                            : kw_scalar_set_u64(entry->scalar, entry->value.natural);
}

static kw_status load_entry(kwi_checkpoint *checkpoint, kwi_entry *entry)
{
    const kwi_ranks *ranks = checkpoint->ranks;
    if (entry->scalar) {
        const kw_status status = kwi_io_broadcast(ranks, KW_OK, &entry->value, sizeof entry->value);
        return status ? status : kwi_io_agree(ranks, set_value(entry));
    }
    const bool leads = kwi_io_leads(ranks);
    const kwi_cells all = kwi_cells_of(&entry->field.shape, true);
    kwi_dataset dataset;
    kw_status status =
        kwi_io_agree(ranks, leads ? open_entry(&checkpoint->hdf, entry, &dataset) : KW_OK);
    for (kwi_cells piece = {0}; !status && kwi_next_piece(&all, KWI_PIECE_CELLS, &piece);) {
        if (leads)
            status = kwi_dataset_transfer(&dataset, &piece, checkpoint->room);
        status = kwi_field_write(ranks, status, &entry->field, &piece, checkpoint->room);
    }
    return status;
}

static kw_status for_each_entry(kwi_checkpoint *checkpoint,
                                kw_status visit(kwi_checkpoint *, kwi_entry *))
{
    const int held = checkpoint->hdf.held_count;
    kw_status status = KW_OK;
    for (int n = 0; n < checkpoint->count && !status; n++) {
        kwi_entry *entry = &checkpoint->entries[n];
        if (!entry->alias)
            status = kwi_io_about(visit(checkpoint, entry), entry->name);
        kwi_hdf_release(&checkpoint->hdf, held);
    }
    return status;
}

static kw_status check_file(kwi_checkpoint *checkpoint, const char *path)
{
    kw_status status = kwi_hdf_open(&checkpoint->hdf, path);
    if (!status)
        status = check_format(&checkpoint->hdf);
    if (!status && !checkpoint->count)
        status = kw_error_set(KW_ERROR_STATE, "the context has no named array or scalar to load "
                                              "into: make them first");
    return status ? status : for_each_entry(checkpoint, check_entry);
}

kw_status kwi_io_load(const kwi_ranks *ranks, kw_context *context, const char *path)
{
    if (!context)
        return kw_finish(NULL); /* keeps the message of the failure that gave the NULL */
    kwi_checkpoint checkpoint;
    kw_status status = kwi_checkpoint_begin(&checkpoint, ranks, context);
    if (!status)
        status = kwi_io_agree(ranks, kwi_io_leads(ranks) ? check_file(&checkpoint, path) : KW_OK);
    if (!status)
        status = for_each_entry(&checkpoint, load_entry);
    return kwi_io_about_file(kwi_checkpoint_end(&checkpoint, status), "load", path);
}
