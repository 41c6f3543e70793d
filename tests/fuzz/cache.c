/* The cache's reader, given any file in place of an entry: it accepts only what was stored. */
#include "runtime/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAX_ENTRY = 4096 };

static const char key[] = "driver\n-w\nkernel void k() {}";
static const kwi_bytes stored = {"machine code", 12};

static char folder[PATH_MAX];
static const kwi_cache cache = {folder, MAX_ENTRY};
static int entry_file = -1;
static uint8_t intact[MAX_ENTRY];
static size_t intact_size;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void store_entry(void)
{
    const char *scratch = getenv("KW_TEST_SCRATCH");
    snprintf(folder, sizeof folder, "%s/kernweave-XXXXXX", scratch ? scratch : P_tmpdir);
    require(mkdtemp(folder));
    kwi_cache_store(&cache, (kwi_cache_entry){{key, sizeof key}, stored});
    char pattern[PATH_MAX + 2];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t found;
    require(!glob(pattern, 0, NULL, &found));
    entry_file = open(found.gl_pathv[0], O_RDWR);
    globfree(&found);
    intact_size = (size_t)read(entry_file, intact, sizeof intact);
}

/* Whether a file with these bytes loads. If so, its binary is the file's end. */
static bool loads(const uint8_t *bytes, size_t size)
{
    require(pwrite(entry_file, bytes, size, 0) == (ssize_t)size &&
            !ftruncate(entry_file, (off_t)size));
    kwi_cache_entry entry;
    void *block = kwi_cache_load(&cache, key, &entry);
    if (!block)
        return false;
    const kwi_bytes binary = entry.binary;
    require(binary.size < size && !memcmp(binary.data, bytes + size - binary.size, binary.size));
    free(block);
    return true;
}

/* The input is tried as a file, and as damage to a good one: a change of length, then pairs of a
 * place and bits to flip there. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (entry_file < 0)
        store_entry();
    if (!size)
        return 0;
    loads(data, size);

    uint8_t damaged[MAX_ENTRY];
    memcpy(damaged, intact, sizeof damaged);
    const size_t length = intact_size ^ data[0];
    for (size_t n = 1; n + 1 < size; n += 2)
        damaged[data[n]] ^= data[n + 1];
    require(loads(damaged, length) == (length == intact_size && !memcmp(damaged, intact, length)));
    return 0;
}
