/* A file that takes the place of another only when it is whole and on the disk. */
#ifndef KWI_IO_OUTPUT_H
#define KWI_IO_OUTPUT_H

#include "messages.h"

#include <limits.h>

typedef struct kwi_output {
    int descriptor;
    int error;     /* the errno of the first write that failed; later ones do nothing */
    uint64_t size; /* up to the last byte written */
    uint64_t sent; /* the disk has been asked to take all before this */
    char path[PATH_MAX], partial[PATH_MAX];
} kwi_output;

kw_status kwi_output_open(kwi_output *output, const char *path);
void kwi_output_write(kwi_output *output, uint64_t offset, const void *data, size_t bytes);

/* After an open that succeeded. Puts the file in place, or removes it if `status` or a write
 * failed.
 */
kw_status kwi_output_close(kwi_output *output, kw_status status);

kw_status kwi_io_check_path(const char *path);

#endif
