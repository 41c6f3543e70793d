#include "dataset.h"

#include "checksum.h"

#include <string.h>

/* Pieces cut across chunks, so the cache holds a whole layer of those, up to this size. */
enum { MOST_CACHE_BYTES = 1 << 30, CACHE_SLOTS = 65521 };

hid_t kwi_dataset_lay_out(kwi_dataset *dataset, kwi_hdf *hdf, const kw_shape *shape)
{
    *dataset = (kwi_dataset){.hdf = hdf, .cells = kwi_cells_of(shape, true)};
    for (int axis = KWI_COMPONENT; axis >= 0; axis--) {
        const bool kept = axis == KWI_COMPONENT ? shape->components > 1 : axis < shape->rank;
        dataset->axis[axis] = kept ? dataset->rank : -1;
        if (kept)
            dataset->lengths[dataset->rank++] =
                (hsize_t)(dataset->cells.end[axis] - dataset->cells.begin[axis]);
    }
    return kwi_hdf_new_space(hdf, dataset->rank, dataset->lengths);
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *about, void *words)
{
    (void)group, (void)about;
    kwi_words *list = words;
    const bool full = strlen(list->text) + strlen(name) + 10 > sizeof list->text;
    kwi_io_append(list, full ? "%s..." : "%s'%s'", *list->text ? ", " : "", name);
    return full;
}

/* HDF5 calls it a failure if a group on the way is missing, so each is looked for in turn. */
static kw_status check_link(kwi_hdf *hdf, const char *link)
{
    char start[PATH_MAX];
    bool found = *link != '\0';
    for (size_t n = 1; found && link[n] && n < sizeof start; n++) {
        if (link[n] != '/' || link[n - 1] == '.')
            continue;
        memcpy(start, link, n);
        start[n] = '\0';
        found = H5Lexists(hdf->file, start, H5P_DEFAULT) > 0;
    }
    if (found && H5Lexists(hdf->file, link, H5P_DEFAULT) > 0)
        return KW_OK;
    kwi_words names = {""};
    H5Literate(hdf->file, H5_INDEX_NAME, H5_ITER_INC, NULL, list_link, &names);
    return kwi_hdf_status(hdf)
               ? KW_ERROR_FILE
               : kwi_io_fail(KW_ERROR_FILE, "the file has no such dataset; it has %s",
                             *names.text ? names.text : "nothing");
}

static kw_status check_filters(hid_t creation)
{
    for (int n = 0; n < H5Pget_nfilters(creation); n++) {
        char name[64] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)n, NULL, NULL, NULL, sizeof name, name, NULL);
        kwi_hdf_learn_lzf();
        if (H5Zfilter_avail(filter) <= 0)
            return kwi_io_fail(KW_ERROR_FILE,
                               "it is compressed by filter %d (%s), which HDF5 lacks here: set "
                               "HDF5_PLUGIN_PATH, or write it with gzip",
                               filter, name);
    }
    return KW_OK;
}

/* The cache is set when a dataset is opened, and only if it is not open already. */
static void reopen_with_cache(kwi_dataset *dataset, const char *link, hid_t creation, int held)
{
    kwi_hdf *hdf = dataset->hdf;
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_layout(creation) != H5D_CHUNKED ||
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != dataset->rank)
        return;
    double bytes = (double)H5Tget_size(dataset->type);
    for (int axis = 0; axis < dataset->rank; axis++)
        bytes *= (double)(chunk[axis] + (axis ? dataset->lengths[axis] : 0));
    const hid_t type = H5Tcopy(dataset->type);
    kwi_hdf_release(hdf, held);
    dataset->type = kwi_hdf_hold(hdf, type);
    const hid_t access = kwi_hdf_hold(hdf, H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access, CACHE_SLOTS,
                       bytes < MOST_CACHE_BYTES ? (size_t)bytes : MOST_CACHE_BYTES, 1);
    dataset->id = kwi_hdf_hold(hdf, H5Dopen2(hdf->file, link, access));
}

kw_status kwi_dataset_open(kwi_dataset *dataset, kwi_hdf *hdf, const char *link)
{
    const int held = hdf->held_count;
    if (check_link(hdf, link))
        return KW_ERROR_FILE;
    const hid_t id = kwi_hdf_hold(hdf, H5Oopen(hdf->file, link, H5P_DEFAULT));
    if (id >= 0 && H5Iget_type(id) != H5I_DATASET)
        return kw_error_set(KW_ERROR_FILE, "it is a group, not a dataset");
    *dataset = (kwi_dataset){.hdf = hdf, .id = id};
    const hid_t space = kwi_hdf_hold(hdf, H5Dget_space(id));
    const hid_t creation = kwi_hdf_hold(hdf, H5Dget_create_plist(id));
    hid_t stored = kwi_hdf_hold(hdf, H5Dget_type(id));
    if (H5Tget_class(stored) == H5T_ENUM) /* as h5py writes booleans */
        stored = kwi_hdf_hold(hdf, H5Tget_super(stored));
    const H5T_class_t kind = H5Tget_class(stored);
    dataset->rank = H5Sget_simple_extent_dims(space, dataset->lengths, NULL);
    if (kwi_hdf_status(hdf) || check_filters(creation))
        return KW_ERROR_FILE;
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || H5Sget_simple_extent_type(space) == H5S_NULL)
        return kw_error_set(KW_ERROR_FILE, "it does not hold real numbers");
    dataset->type = H5Tequal(stored, hdf->half) > 0
                        ? hdf->half
                        : kwi_hdf_hold(hdf, H5Tget_native_type(stored, H5T_DIR_ASCEND));
    reopen_with_cache(dataset, link, creation, held);
    return kwi_hdf_status(hdf);
}

bool kwi_dataset_match(kwi_dataset *dataset, const kwi_cells *cells)
{
    int next = dataset->rank - 1;
    dataset->cells = *cells;
    while (next >= 0 && dataset->lengths[next] == 1)
        next--;
    for (int axis = 0; axis < 4; axis++) {
        const hsize_t length = (hsize_t)(cells->end[axis] - cells->begin[axis]);
        dataset->axis[axis] = length == 1 ? -1 : next--;
        if (length != 1 && (next < -1 || dataset->lengths[next + 1] != length))
            return false;
        while (next >= 0 && dataset->lengths[next] == 1)
            next--;
    }
    return next < 0;
}

bool kwi_dataset_shape(const kwi_dataset *dataset, kw_shape *shape)
{
    *shape = (kw_shape){.components = 1, .extent = {1, 1, 1}};
    shape->rank = kwi_hdf_get(dataset->hdf, dataset->id, "halo", H5T_NATIVE_INT32, 3, shape->halo);
    if (shape->rank && dataset->rank == shape->rank + 1 && dataset->lengths[0] <= INT32_MAX)
        shape->components = (int32_t)dataset->lengths[0];
    else if (dataset->rank != shape->rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++) {
        const hsize_t length = dataset->lengths[dataset->rank - 1 - axis];
        if (shape->halo[axis] < 0 || length > INT64_MAX || length < 2 * (hsize_t)shape->halo[axis])
            return false;
        shape->extent[axis] = (int64_t)length - 2 * (int64_t)shape->halo[axis];
    }
    return true;
}

kwi_words kwi_dataset_lengths_words(const kwi_dataset *dataset)
{
    kwi_words words = {"("};
    for (int axis = 0; axis < dataset->rank; axis++)
        kwi_io_append(&words, "%s%llu", axis ? ", " : "",
                      (unsigned long long)dataset->lengths[axis]);
    kwi_io_append(&words, ")");
    return words;
}

kw_status kwi_dataset_transfer(const kwi_dataset *dataset, const kwi_cells *piece, void *data)
{
    hsize_t start[H5S_MAX_RANK] = {0}, lengths[H5S_MAX_RANK];
    for (int axis = 0; axis < dataset->rank; axis++)
        lengths[axis] = 1;
    for (int axis = 0; axis < 4; axis++) {
        if (dataset->axis[axis] < 0)
            continue;
        start[dataset->axis[axis]] = (hsize_t)(piece->begin[axis] - dataset->cells.begin[axis]);
        lengths[dataset->axis[axis]] = (hsize_t)(piece->end[axis] - piece->begin[axis]);
    }
    kwi_hdf_transfer(dataset->hdf, dataset->id, start, lengths, dataset->type, data);
    return kwi_hdf_status(dataset->hdf);
}

kw_status kwi_dataset_verify(const kwi_dataset *dataset, void *room)
{
    const size_t size = H5Tget_size(dataset->type);
    kwi_checksum sum = {0};
    for (kwi_cells piece = {0}; kwi_next_piece(&dataset->cells, KWI_PIECE_CELLS, &piece);) {
        if (kwi_dataset_transfer(dataset, &piece, room))
            return KW_ERROR_FILE;
        kwi_checksum_add(&sum, room, kwi_cells_count(&piece) * size);
    }
    uint64_t saved;
    if (kwi_hdf_get(dataset->hdf, dataset->id, "checksum", H5T_NATIVE_UINT64, 1, &saved) &&
        saved != kwi_checksum_value(&sum))
        return kw_error_set(KW_ERROR_FILE, "its values are damaged, or were edited: they do not "
                                           "agree with its attribute 'checksum'");
    return kwi_hdf_status(dataset->hdf);
}
