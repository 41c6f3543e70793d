/* Program binaries on disk. An entry is one file with a name for each function of its program. It
 * holds their whole keys and a checksum. Whatever goes wrong with the files is a miss. */
#ifndef KWI_CACHE_H
#define KWI_CACHE_H

#include "runtime/files.h"

/* A zeroed cache is switched off. */
typedef struct kwi_cache {
    char *folder;
    int64_t max_bytes;
} kwi_cache;

/* Reads the settings from the environment; it touches no file. */
kw_status kwi_cache_open(kwi_cache *cache);
void kwi_cache_close(kwi_cache *cache);

typedef struct kwi_cache_entry {
    kwi_bytes keys; /* strings, one after another, each with its terminator */
    kwi_bytes binary;
} kwi_cache_entry;

bool kwi_keys_hold(kwi_bytes keys, const char *key);

/* Finds an entry that has `key`, and gives the block that holds it, for the caller to free; or
 * NULL. */
void *kwi_cache_load(const kwi_cache *cache, const char *key, kwi_cache_entry *entry);

/* Also removes the entries used longest ago, if the folder has grown past its limit. */
void kwi_cache_store(const kwi_cache *cache, kwi_cache_entry entry);

#endif
