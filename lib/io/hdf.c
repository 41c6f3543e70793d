#include "hdf.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096 };

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *data)
{
    kwi_hdf *hdf = data;
    if (!depth)
        snprintf(hdf->cause, sizeof hdf->cause, "%s", error->desc ? error->desc : "");
    return 0;
}

static herr_t on_failure(hid_t stack, void *data)
{
    kwi_hdf *hdf = data;
    if (!*hdf->cause)
        H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, hdf);
    if (!*hdf->cause)
        snprintf(hdf->cause, sizeof hdf->cause, "no cause is given");
    return 0;
}

/* IEEE 754's binary16, which HDF5 has no name for before 1.14.4. */
static hid_t new_half_type(void)
{
    enum { SIGN_AT = 15, EXPONENT_BITS = 5, FRACTION_BITS = 10, BIAS = 15 };
    const hid_t type = H5Tcopy(H5T_NATIVE_FLOAT);
    H5Tset_fields(type, SIGN_AT, FRACTION_BITS, EXPONENT_BITS, 0, FRACTION_BITS);
    H5Tset_size(type, kw_type_size(KW_F16));
    H5Tset_ebias(type, BIAS);
    return type;
}

static void begin(kwi_hdf *hdf)
{
    H5Eget_auto2(H5E_DEFAULT, &hdf->programs_handler, &hdf->programs_data);
    H5Eset_auto2(H5E_DEFAULT, on_failure, hdf);
    hdf->begun = true;
    hdf->half = kwi_hdf_hold(hdf, new_half_type());
}

kw_status kwi_hdf_status(const kwi_hdf *hdf)
{
    if (hdf->output.error)
        return kwi_io_fail_errno(hdf->output.error);
    if (!*hdf->cause)
        return KW_OK;
    return kwi_io_fail(
        KW_ERROR_FILE, "%s (HDF5: %s)",
        hdf->writing ? "the file cannot be made" : "the file is damaged or cut short", hdf->cause);
}

hid_t kwi_hdf_hold(kwi_hdf *hdf, hid_t id)
{
    if (id >= 0 && hdf->held_count < KWI_HDF_MOST_HELD)
        hdf->held[hdf->held_count++] = id;
    return id;
}

void kwi_hdf_release(kwi_hdf *hdf, int held_count)
{
    while (hdf->held_count > held_count)
        H5Idec_ref(hdf->held[--hdf->held_count]);
}

kw_status kwi_hdf_create(kwi_hdf *hdf, const char *path)
{
    const kw_status status = kwi_output_open(&hdf->output, path);
    if (status)
        return status;
    hdf->writing = true;
    begin(hdf);
    const hid_t access = kwi_hdf_hold(hdf, H5Pcreate(H5P_FILE_ACCESS));
    const hid_t creation = kwi_hdf_hold(hdf, H5Pcreate(H5P_FILE_CREATE));
    kwi_hdf_hold(hdf, kwi_hdf_use_output(access, &hdf->output));
    /* From the format of HDF5 1.8 on, the file's own structures have checksums. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110);
    H5Pset_alignment(access, KWI_PIECE_BYTES, PAGE);
    H5Pset_obj_track_times(creation, false);
    if (!*hdf->cause)
        hdf->file = kwi_hdf_hold(hdf, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
    return kwi_hdf_status(hdf);
}

kw_status kwi_hdf_open(kwi_hdf *hdf, const char *path)
{
    if (kwi_io_check_path(path))
        return KW_ERROR_ARGUMENT;
    struct stat about;
    if (stat(path, &about) || access(path, R_OK))
        return kwi_io_fail_errno(errno);
    if (!S_ISREG(about.st_mode))
        return kw_error_set(KW_ERROR_FILE, "it is a folder or a device, not a file");
    begin(hdf);
    if (H5Fis_hdf5(path) == 0)
        return kw_error_set(KW_ERROR_FILE, "it is not an HDF5 file, or its start is damaged");
    hdf->file = kwi_hdf_hold(hdf, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    if (strstr(hdf->cause, "unable to lock") || strstr(hdf->cause, "already open for write"))
        return kw_error_set(KW_ERROR_FILE, "a program that writes it has not closed it");
    return kwi_hdf_status(hdf);
}

static void silence(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* HDF5 loses track of objects in a damaged file, and would say so from its own exit handler, which
 * runs after this one. */
static void silence_at_exit(void)
{
    atexit(silence);
}

kw_status kwi_hdf_close(kwi_hdf *hdf, kw_status status)
{
    if (!hdf->begun)
        return status;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    kwi_hdf_release(hdf, 0);
    if (*hdf->cause)
        pthread_once(&once, silence_at_exit);
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, hdf->programs_handler, hdf->programs_data);
    if (!hdf->writing)
        return status;
    return kwi_output_close(&hdf->output, status ? status : kwi_hdf_status(hdf));
}

hid_t kwi_hdf_type(const kwi_hdf *hdf, kw_type type)
{
    switch (type) {
    case KW_I8:
        return H5T_NATIVE_INT8;
    case KW_I16:
        return H5T_NATIVE_INT16;
    case KW_I32:
        return H5T_NATIVE_INT32;
    case KW_I64:
        return H5T_NATIVE_INT64;
    case KW_U8:
        return H5T_NATIVE_UINT8;
    case KW_U16:
        return H5T_NATIVE_UINT16;
    case KW_U32:
        return H5T_NATIVE_UINT32;
    case KW_U64:
        return H5T_NATIVE_UINT64;
    case KW_F32:
        return H5T_NATIVE_FLOAT;
    case KW_F64:
        return H5T_NATIVE_DOUBLE;
    case KW_F16:
        return hdf->half;
    case KW_NO_TYPE:
        break;
    }
    return H5I_INVALID_HID;
}

char *kwi_hdf_name(const char *name)
{
    char *link = malloc(3 * strlen(name) + 1), *end = link;
    if (!link)
        return NULL;
    for (const char *at = name; *at; at++) {
        const bool like_a_code = at[0] == '%' && at[1] == '2' && at[2] && strchr("5EF", at[2]);
        if (*at == '/' || like_a_code || !strcmp(name, "."))
            end += sprintf(end, "%%%02X", (unsigned)*at);
        else
            *end++ = *at;
    }
    *end = '\0';
    return link;
}

hid_t kwi_hdf_new_group(kwi_hdf *hdf, hid_t parent, const char *name)
{
    const hid_t creation = kwi_hdf_hold(hdf, H5Pcreate(H5P_GROUP_CREATE));
    H5Pset_obj_track_times(creation, false);
    return kwi_hdf_hold(hdf, H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT));
}

hid_t kwi_hdf_new_space(kwi_hdf *hdf, int rank, const hsize_t *lengths)
{
    return kwi_hdf_hold(hdf, H5Screate_simple(rank, lengths, NULL));
}

hid_t kwi_hdf_new_dataset(kwi_hdf *hdf, hid_t parent, const char *link, kw_type type, hid_t space,
                          hid_t creation)
{
    const hid_t naming = kwi_hdf_hold(hdf, H5Pcreate(H5P_LINK_CREATE));
    H5Pset_char_encoding(naming, H5T_CSET_UTF8);
    if (creation == H5P_DEFAULT)
        creation = kwi_hdf_hold(hdf, H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(creation, false);
    return kwi_hdf_hold(hdf, H5Dcreate2(parent, link, kwi_hdf_type(hdf, type), space, naming,
                                        creation, H5P_DEFAULT));
}

/* HDF5 reads the names of a source as patterns, in which "%%" is "%". */
static char *pattern_of(const char *start, const char *name)
{
    char *pattern = name ? calloc(strlen(start) + 2 * strlen(name) + 1, 1) : NULL;
    for (char *end = pattern ? stpcpy(pattern, start) : NULL; end && *name; name++) {
        *end++ = *name;
        if (*name == '%')
            *end++ = '%';
    }
    return pattern;
}

void kwi_hdf_map(hid_t creation, hid_t space, const char *file, const char *group, const char *link,
                 hid_t source_space)
{
    char *files = pattern_of("", file), *datasets = pattern_of(group, link);
    H5Pset_virtual(creation, space, files, datasets, source_space); /* which fails for NULL */
    free(files);
    free(datasets);
}

void kwi_hdf_transfer(kwi_hdf *hdf, hid_t dataset, const hsize_t *start, const hsize_t *lengths,
                      hid_t type, void *data)
{
    const int held = hdf->held_count;
    const hid_t in_file = kwi_hdf_hold(hdf, H5Dget_space(dataset));
    const int rank = H5Sget_simple_extent_ndims(in_file);
    const hid_t in_memory = kwi_hdf_new_space(hdf, rank, lengths);
    if (rank > 0)
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, lengths, NULL);
    if (!*hdf->cause && hdf->writing)
        H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, data);
    else if (!*hdf->cause)
        H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, data);
    kwi_hdf_release(hdf, held);
}

void kwi_hdf_set(kwi_hdf *hdf, hid_t object, const char *name, hid_t type, int count,
                 const void *values)
{
    const int held = hdf->held_count;
    const hid_t space = kwi_hdf_new_space(hdf, count > 0, &(hsize_t){(hsize_t)count});
    H5Awrite(kwi_hdf_hold(hdf, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)),
             type, values);
    kwi_hdf_release(hdf, held);
}

void kwi_hdf_set_text(kwi_hdf *hdf, hid_t object, const char *name, const char *text)
{
    const int held = hdf->held_count;
    const hid_t type = kwi_hdf_hold(hdf, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, strlen(text));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    kwi_hdf_set(hdf, object, name, type, 0, text);
    kwi_hdf_release(hdf, held);
}

int kwi_hdf_get(kwi_hdf *hdf, hid_t object, const char *name, hid_t type, int most, void *values)
{
    if (H5Aexists(object, name) <= 0)
        return 0;
    const int held = hdf->held_count;
    const hid_t attribute = kwi_hdf_hold(hdf, H5Aopen(object, name, H5P_DEFAULT));
    const hssize_t count = H5Sget_simple_extent_npoints(kwi_hdf_hold(hdf, H5Aget_space(attribute)));
    const H5T_class_t kind = H5Tget_class(kwi_hdf_hold(hdf, H5Aget_type(attribute)));
    const bool read = count > 0 && count <= most && kind == H5Tget_class(type) &&
                      H5Aread(attribute, type, values) >= 0;
    kwi_hdf_release(hdf, held);
    return read ? (int)count : 0;
}
