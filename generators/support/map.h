/* A hash map from 64-bit keys to 64-bit values, in an arena that has an escape. */
#ifndef KWG_MAP_H
#define KWG_MAP_H

#include "support/arena.h"

/* Set `arena`, and zero the rest. */
typedef struct kwg_map {
    kwg_arena *arena;
    struct kwg_map_entry *entries;
    size_t count, capacity;
    uint64_t era; /* entries of other eras are free, so clearing costs nothing */
} kwg_map;

/* NULL if the key is absent. The address lasts until the next kwg_map_put. */
const int64_t *kwg_map_find(const kwg_map *map, uint64_t key);
void kwg_map_put(kwg_map *map, uint64_t key, int64_t value);

/* kwg_map_put for a key that is present. It allocates nothing. */
void kwg_map_replace(kwg_map *map, uint64_t key, int64_t value);

/* Makes room for `count` keys at once. */
void kwg_map_reserve(kwg_map *map, size_t count);
void kwg_map_clear(kwg_map *map);

static inline uint64_t kwg_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t kwg_hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = kwg_mix(hash, (unsigned char)*text);
    return hash;
}

#endif
