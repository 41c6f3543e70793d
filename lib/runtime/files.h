/* What the cache and the dumps share. */
#ifndef KWI_FILES_H
#define KWI_FILES_H

#include <kernweave/base.h>
#include <sys/types.h>

typedef struct kwi_bytes {
    const void *data;
    size_t size;
} kwi_bytes;

/* It names files and finds damage, and is never trusted to tell two keys apart. */
uint64_t kwi_hash(kwi_bytes bytes);

/* Writes the parts, in order, as a file that only this user can read and that appears whole or not
 * at all. Missing folders are made with `folder_mode`. */
bool kwi_write_file(const char *path, const kwi_bytes *parts, size_t count, mode_t folder_mode);

#endif
