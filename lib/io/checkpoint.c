#include "checkpoint.h"

#include "checksum.h"

#include <stdlib.h>
#include <string.h>

kw_type kwi_value_type(kw_type type)
{
    return type <= KW_I64 ? KW_I64 : type <= KW_U64 ? KW_U64 : KW_F64;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const kwi_entry *)a)->name, ((const kwi_entry *)b)->name);
}

/* A view of a block is no part of a whole field, and other ranks may not have it. */
static void add_array(kwi_checkpoint *checkpoint, kw_array *array)
{
    const kw_array *owner = kw_array_owner(array, NULL, NULL);
    const bool alias = owner && *kw_array_name(owner);
    if (!kw_array_is_temporary(array) && !(alias && checkpoint->ranks))
        checkpoint->entries[checkpoint->count++] =
            (kwi_entry){.name = kw_array_name(array), .field.array = array, .alias = alias};
}

static void add_scalar(kwi_checkpoint *checkpoint, kw_scalar *scalar)
{
    checkpoint->entries[checkpoint->count++] = (kwi_entry){
        .name = kw_scalar_name(scalar),
        .field = {.type = kw_scalar_type(scalar), .shape = {.components = 1, .extent = {1, 1, 1}}},
        .scalar = scalar};
}

static kw_status list_entries(kwi_checkpoint *checkpoint, kw_context *context)
{
    const kw_status status = kw_finish(context);
    if (status)
        return status;
    const int array_count = kw_context_arrays(context, NULL, 0);
    const int scalar_count = kw_context_scalars(context, NULL, 0);
    const size_t most = (size_t)array_count + (size_t)scalar_count + 1;
    kw_array **arrays = calloc(most, sizeof *arrays);
    kw_scalar **scalars = calloc(most, sizeof *scalars);
    checkpoint->entries = calloc(most, sizeof *checkpoint->entries);
    checkpoint->room = malloc(KWI_PIECE_BYTES);
    const bool have_memory = arrays && scalars && checkpoint->entries && checkpoint->room;
    if (have_memory) {
        kw_context_arrays(context, arrays, array_count);
        kw_context_scalars(context, scalars, scalar_count);
        for (int n = 0; n < array_count; n++)
            add_array(checkpoint, arrays[n]);
        for (int n = 0; n < scalar_count; n++)
            add_scalar(checkpoint, scalars[n]);
        qsort(checkpoint->entries, (size_t)checkpoint->count, sizeof(kwi_entry), by_name);
    }
    free(arrays);
    free(scalars);
    return have_memory ? KW_OK : kwi_io_out_of_memory();
}

static kw_status name_entries(kwi_checkpoint *checkpoint, kwi_checksum *names)
{
    for (int n = 0; n < checkpoint->count; n++) {
        kwi_entry *entry = &checkpoint->entries[n];
        if (n && !by_name(entry - 1, entry))
            return kwi_io_fail(KW_ERROR_ARGUMENT,
                               "several arrays or scalars are called '%.200s': give each a name of "
                               "its own, or none",
                               entry->name);
        entry->link = kwi_hdf_name(entry->name);
        if (!entry->link)
            return kwi_io_out_of_memory();
        const int scalar_type = entry->scalar ? (int)entry->field.type : -1;
        kwi_checksum_add(names, entry->name, strlen(entry->name) + 1);
        kwi_checksum_add(names, &scalar_type, sizeof scalar_type);
    }
    return KW_OK;
}

kw_status kwi_checkpoint_begin(kwi_checkpoint *checkpoint, const kwi_ranks *ranks,
                               kw_context *context)
{
    *checkpoint = (kwi_checkpoint){.ranks = ranks};
    kwi_checksum names = {0};
    kw_status status = list_entries(checkpoint, context);
    if (!status)
        status = name_entries(checkpoint, &names);
    status = kwi_io_require_alike(ranks, status, kwi_checksum_value(&names),
                                  "the ranks do not have the same named arrays and scalars");
    for (int n = 0; n < checkpoint->count && !status; n++) {
        kwi_entry *entry = &checkpoint->entries[n];
        if (!entry->scalar)
            status =
                kwi_io_about(kwi_field_of(ranks, entry->field.array, &entry->field), entry->name);
    }
    return status;
}

kw_status kwi_checkpoint_end(kwi_checkpoint *checkpoint, kw_status status)
{
    for (int n = 0; n < checkpoint->count; n++)
        free(checkpoint->entries[n].link);
    free(checkpoint->entries);
    free(checkpoint->room);
    return kwi_io_agree(checkpoint->ranks, kwi_hdf_close(&checkpoint->hdf, status));
}
