#include "runtime/files.h"

#include "support/map.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t kwi_hash(kwi_bytes bytes)
{
    const unsigned char *data = bytes.data;
    uint64_t hash = kwg_mix(1, bytes.size), word = 0;
    size_t at = 0;
    for (; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        hash = kwg_mix(hash, word);
    }
    for (; at < bytes.size; at++)
        hash = kwg_mix(hash, data[at]);
    return hash;
}

static void make_folders(char *path, mode_t mode)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

/* A write to a regular file is short only when the disk or a quota is full. */
static bool write_parts(int file, const kwi_bytes *parts, size_t count)
{
    for (size_t n = 0; n < count; n++)
        if (write(file, parts[n].data, parts[n].size) != (ssize_t)parts[n].size)
            return false;
    return true;
}

bool kwi_write_file(const char *path, const kwi_bytes *parts, size_t count, mode_t folder_mode)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return false;
    make_folders(draft, folder_mode);
    const int file = mkstemp(draft);
    if (file < 0)
        return false;
    const bool written = write_parts(file, parts, count);
    if (!close(file) && written && !rename(draft, path))
        return true;
    unlink(draft);
    return false;
}
