/* h5py offers LZF compression beside gzip, but HDF5 has no filter for it. The stream is a series of
 * literal runs and of copies from the output so far. */
#include "hdf.h"

enum { LZF_FILTER = 32000, LONGEST_RUN = 32, LONG_COPY = 7 };

/* Returns the expanded size, or 0 for a damaged stream. With no `out` it only measures. */
static size_t expand(const unsigned char *in, size_t bytes, unsigned char *out)
{
    size_t size = 0;
    for (size_t at = 0; at < bytes;) {
        const size_t code = in[at++];
        size_t length = code + 1, distance = 0;
        if (bytes - at < (code < LONGEST_RUN ? length : 1 + (code >> 5 == LONG_COPY)))
            return 0;
        if (code >= LONGEST_RUN) {
            length = 2 + (code >> 5) + (code >> 5 == LONG_COPY ? in[at++] : 0);
            distance = 1 + ((code & 31) << 8 | in[at++]);
        }
        if (distance > size)
            return 0;
        for (size_t n = 0; out && n < length; n++)
            out[size + n] = distance ? out[size + n - distance] : in[at + n];
        size += length;
        at += distance ? 0 : length;
    }
    return size;
}

static size_t filter(unsigned flags, size_t option_count, const unsigned options[], size_t bytes,
                     size_t *capacity, void **buffer)
{
    (void)option_count, (void)options;
    const size_t size = flags & H5Z_FLAG_REVERSE ? expand(*buffer, bytes, NULL) : 0;
    unsigned char *out = size ? H5allocate_memory(size, false) : NULL;
    if (!out)
        return 0;
    expand(*buffer, bytes, out);
    H5free_memory(*buffer);
    *buffer = out;
    *capacity = size;
    return size;
}

void kwi_hdf_learn_lzf(void)
{
    static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                     .id = LZF_FILTER,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .filter = filter};
    if (H5Zfilter_avail(LZF_FILTER) <= 0)
        H5Zregister(&lzf);
}
