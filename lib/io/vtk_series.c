/* VTK takes a time axis only from a file of several steps, and adding to a file in place could not
 * survive a kill. So each time has a file of its own, and a series is a small file of virtual
 * datasets that point into those. */
#include "checksum.h"
#include "vtk.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct frame {
    const char *name;
    double time;
} frame;

typedef struct column {
    char *link;
    kw_type type;
    int rank;
    hsize_t lengths[1 + H5S_MAX_RANK]; /* from the second on; the first is for the steps */
} column;

/* What all frames must share. */
typedef struct contents {
    kwi_hdf *hdf;
    kwi_geometry geometry;
    column *fields;
    size_t count;
    kwi_checksum form;
} contents;

static void free_contents(const contents *all)
{
    for (size_t n = 0; n < all->count; n++)
        free(all->fields[n].link);
    free(all->fields);
}

static herr_t add_field(hid_t points, const char *link, const H5L_info_t *about, void *data)
{
    (void)about;
    contents *all = data;
    column *fields = realloc(all->fields, (all->count + 1) * sizeof *fields);
    if (!fields)
        return 1;
    all->fields = fields;
    column *field = memset(&fields[all->count++], 0, sizeof *field);
    const int held = all->hdf->held_count;
    const hid_t dataset = kwi_hdf_hold(all->hdf, H5Dopen2(points, link, H5P_DEFAULT));
    const hid_t type = kwi_hdf_hold(all->hdf, H5Dget_type(dataset));
    while (field->type < KW_F64 && H5Tequal(type, kwi_hdf_type(all->hdf, field->type)) <= 0)
        field->type++;
    field->rank = H5Sget_simple_extent_dims(kwi_hdf_hold(all->hdf, H5Dget_space(dataset)),
                                            field->lengths + 1, NULL);
    kwi_hdf_release(all->hdf, held);
    kwi_checksum_add(&all->form, field, sizeof *field);
    kwi_checksum_add(&all->form, link, strlen(link) + 1);
    field->link = strdup(link);
    return !field->link;
}

/* A series is passed over, so that the pattern may match it. */
static kw_status read_contents(contents *all, double *time, bool *is_series)
{
    kwi_hdf *hdf = all->hdf;
    kwi_geometry *geometry = &all->geometry;
    const hid_t root = H5Lexists(hdf->file, "VTKHDF", H5P_DEFAULT) > 0
                           ? kwi_hdf_hold(hdf, H5Gopen2(hdf->file, "VTKHDF", H5P_DEFAULT))
                           : hdf->file;
    *is_series = H5Aexists(hdf->file, "kernweave_frames") > 0;
    if (*is_series)
        return KW_OK;
    if (H5Lexists(root, "FieldData", H5P_DEFAULT) <= 0 ||
        kwi_hdf_get(hdf, root, "WholeExtent", H5T_NATIVE_INT64, 6, geometry->ends) != 6 ||
        kwi_hdf_get(hdf, root, "Origin", H5T_NATIVE_DOUBLE, 3, geometry->origin) != 3 ||
        kwi_hdf_get(hdf, root, "Spacing", H5T_NATIVE_DOUBLE, 3, geometry->spacing) != 3)
        return kwi_hdf_status(hdf)
                   ? KW_ERROR_FILE
                   : kw_error_set(KW_ERROR_FILE, "kw_write_vtk did not write it with a time");
    const hid_t times = kwi_hdf_hold(hdf, H5Dopen2(root, "FieldData/" KWI_VTK_TIME, H5P_DEFAULT));
    H5Dread(times, H5T_NATIVE_DOUBLE, kwi_hdf_new_space(hdf, 0, NULL), H5S_ALL, H5P_DEFAULT, time);
    kwi_checksum_add(&all->form, geometry, sizeof *geometry);
    const hid_t points = kwi_hdf_hold(hdf, H5Gopen2(root, "PointData", H5P_DEFAULT));
    if (H5Literate(points, H5_INDEX_NAME, H5_ITER_INC, NULL, add_field, all) > 0)
        return kwi_io_out_of_memory();
    return kwi_hdf_status(hdf);
}

/* Adds a file to the frames, the first of which gives `shared`. */
static kw_status add_frame(const char *folder, const char *name, frame *frames, int *count,
                           contents *shared)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    kwi_hdf hdf = {0};
    contents own = {.hdf = &hdf};
    bool is_series = false;
    frames[*count].name = name;
    kw_status status = kwi_hdf_open(&hdf, path);
    if (!status)
        status = read_contents(&own, &frames[*count].time, &is_series);
    status = kwi_hdf_close(&hdf, status);
    if (!status && !is_series && !(*count)++) {
        *shared = own;
        return KW_OK;
    }
    if (!status && !is_series && kwi_checksum_value(&own.form) != kwi_checksum_value(&shared->form))
        status = kwi_io_fail(KW_ERROR_SHAPE, "its grid or its fields are not those of '%s'",
                             frames[0].name);
    free_contents(&own);
    return kwi_io_about(status, name);
}

static int by_time(const void *a, const void *b)
{
    const double one = ((const frame *)a)->time, other = ((const frame *)b)->time;
    return (one > other) - (one < other);
}

/* VTK wants no axis for the steps if there is only one. */
static void link_field(kwi_hdf *hdf, hid_t points, column *field, const frame *frames, int count,
                       int grid_rank)
{
    const int held = hdf->held_count, skipped = count == 1;
    hsize_t start[1 + H5S_MAX_RANK] = {0};
    field->lengths[0] = (hsize_t)count;
    const hid_t source = kwi_hdf_new_space(hdf, field->rank, field->lengths + 1);
    const hid_t space = kwi_hdf_new_space(hdf, field->rank + !skipped, field->lengths + skipped);
    const hid_t creation = kwi_hdf_hold(hdf, H5Pcreate(H5P_DATASET_CREATE));
    field->lengths[0] = 1;
    for (; start[0] < (hsize_t)count; start[0]++) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start + skipped, NULL, field->lengths + skipped,
                            NULL);
        kwi_hdf_map(creation, space, frames[start[0]].name, "/VTKHDF/PointData/", field->link,
                    source);
    }
    kwi_hdf_new_dataset(hdf, points, field->link, field->type, space, creation);
    kwi_vtk_offer(hdf, points, field->link,
                  field->rank > grid_rank ? field->lengths[field->rank] : 1);
    kwi_hdf_release(hdf, held);
}

static kw_status write_series(const char *path, frame *frames, int count, const contents *shared)
{
    qsort(frames, (size_t)count, sizeof *frames, by_time);
    for (int n = 1; n < count; n++)
        if (frames[n - 1].time == frames[n].time)
            return kwi_io_fail(KW_ERROR_ARGUMENT, "'%s' and '%s' have the same time",
                               frames[n - 1].name, frames[n].name);
    double *times = calloc((size_t)count, sizeof *times);
    if (!times)
        return kwi_io_out_of_memory();
    for (int n = 0; n < count; n++)
        times[n] = frames[n].time;
    const int64_t *ends = shared->geometry.ends;
    const int grid_rank = (ends[1] || !(ends[3] || ends[5])) + (ends[3] > 0) + (ends[5] > 0);
    kwi_hdf hdf = {0};
    const kw_status status = kwi_hdf_create(&hdf, path);
    if (!status) {
        const hid_t points = kwi_vtk_begin(&hdf, &shared->geometry, times, count);
        kwi_hdf_set(&hdf, hdf.file, "kernweave_frames", H5T_NATIVE_INT, 0, &count);
        for (size_t n = 0; n < shared->count; n++)
            link_field(&hdf, points, &shared->fields[n], frames, count, grid_rank);
    }
    free(times);
    return kwi_hdf_close(&hdf, status);
}

static kw_status collect(const char *path, const char *pattern)
{
    const char *slash = strrchr(path, '/'), *own_name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(own_name - path), path);
    if (!strncmp(pattern, path, (size_t)(own_name - path)))
        pattern += own_name - path;
    struct dirent **entries;
    const int entry_count = scandir(folder, &entries, NULL, alphasort);
    if (entry_count < 0)
        return kwi_io_fail_errno(errno);
    frame *frames = calloc((size_t)entry_count + 1, sizeof *frames);
    contents shared = {0};
    int count = 0;
    kw_status status = frames ? KW_OK : kwi_io_out_of_memory();
    for (int n = 0; frames && n < entry_count && !status; n++)
        if (!fnmatch(pattern, entries[n]->d_name, FNM_PERIOD))
            status = add_frame(folder, entries[n]->d_name, frames, &count, &shared);
    for (int n = 0; n < count && !status; n++)
        if (!strcmp(frames[n].name, own_name))
            status = kw_error_set(KW_ERROR_ARGUMENT, "it is one of the frames");
    if (!status)
        status =
            count ? write_series(path, frames, count, &shared)
                  : kwi_io_fail(KW_ERROR_FILE, "no frame in its folder matches '%.200s'", pattern);
    free_contents(&shared);
    free(frames);
    for (int n = 0; n < entry_count; n++)
        free(entries[n]);
    free(entries);
    return status;
}

kw_status kw_write_vtk_series(const char *path, const char *frames)
{
    const bool named = !kwi_io_check_path(path) && !kwi_io_check_path(frames);
    return kwi_io_about_file(named ? collect(path, frames) : KW_ERROR_ARGUMENT, "write", path);
}
