#include "runtime/cache.h"

#include "base/error.h"
#include "runtime/settings.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_MEGABYTES = 256, HASH_DIGITS = 16 };

static const char suffix[] = ".kwbin";

/* The keys and the binary follow it. */
typedef struct entry_header {
    uint64_t format;
    uint64_t keys_size, binary_size;
    uint64_t keys_checksum, binary_checksum;
} entry_header;

static entry_header header_for(kwi_cache_entry entry)
{
    const uint64_t format = UINT64_C(0x326e6962776b); /* "kwbin2" */
    return (entry_header){format, entry.keys.size, entry.binary.size, kwi_hash(entry.keys),
                          kwi_hash(entry.binary)};
}

/* The folder is `*below` under the result; there is none if that is NULL. */
static const char *find_home(const char **below)
{
    const char *chosen = getenv("KW_CACHE_DIR");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    *below = "";
    if (chosen && *chosen)
        return chosen;
    *below = "/kernweave";
    if (caches && *caches == '/')
        return caches;
    *below = "/.cache/kernweave";
    return home && *home ? home : NULL;
}

kw_status kwi_cache_open(kwi_cache *cache)
{
    bool on = true;
    if (kwi_setting_switch("KW_CACHE", &on))
        return kwi_last_status();
    const kwi_word limit = kwi_setting("KW_CACHE_MB");
    const int megabytes = limit.length ? kwi_word_number(limit) : DEFAULT_MEGABYTES;
    if (megabytes < 0)
        return kwi_fail(KW_ERROR_ARGUMENT, "KW_CACHE_MB is '%.*s'; it takes a whole number",
                        limit.length, limit.chars);
    const char *below = NULL;
    const char *home = find_home(&below);
    if (!on || !megabytes || !home)
        return KW_OK;
    const size_t size = strlen(home) + strlen(below) + 1;
    cache->folder = malloc(size);
    if (!cache->folder)
        return kwi_out_of_memory();
    snprintf(cache->folder, size, "%s%s", home, below);
    cache->max_bytes = (int64_t)megabytes << 20;
    return KW_OK;
}

void kwi_cache_close(kwi_cache *cache)
{
    free(cache->folder);
    cache->folder = NULL;
}

static bool entry_path(const kwi_cache *cache, const char *key, char path[PATH_MAX])
{
    return cache->folder &&
           snprintf(path, PATH_MAX, "%s/%0*" PRIx64 "%s", cache->folder, HASH_DIGITS,
                    kwi_hash((kwi_bytes){key, strlen(key)}), suffix) < PATH_MAX;
}

bool kwi_keys_hold(kwi_bytes keys, const char *key)
{
    const char *all = keys.data;
    for (size_t at = 0; at < keys.size; at += strlen(all + at) + 1)
        if (strcmp(all + at, key) == 0)
            return true;
    return false;
}

/* Whether a file is a whole entry; if so, where its parts lie. */
static bool verify(const char *bytes, size_t size, kwi_cache_entry *entry)
{
    entry_header header;
    if (size <= sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (!header.keys_size || header.keys_size >= size - sizeof header)
        return false;
    const size_t start = sizeof header + header.keys_size;
    *entry =
        (kwi_cache_entry){{bytes + sizeof header, header.keys_size}, {bytes + start, size - start}};
    const entry_header expected = header_for(*entry);
    return memcmp(&header, &expected, sizeof header) == 0 && bytes[start - 1] == '\0';
}

/* A binary is code that will run, so no one else may have had a hand in it. */
static bool is_private(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_uid == geteuid() &&
           !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static void *read_entry(const kwi_cache *cache, int file, const char *key, kwi_cache_entry *entry)
{
    struct stat status;
    if (fstat(file, &status) || !is_private(&status) || status.st_size > cache->max_bytes)
        return NULL;
    const size_t size = (size_t)status.st_size;
    char *block = malloc(size + 1);
    if (block && read(file, block, size) == status.st_size && verify(block, size, entry) &&
        kwi_keys_hold(entry->keys, key))
        return block;
    free(block);
    return NULL;
}

void *kwi_cache_load(const kwi_cache *cache, const char *key, kwi_cache_entry *entry)
{
    char path[PATH_MAX];
    if (!entry_path(cache, key, path))
        return NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *block = read_entry(cache, file, key, entry);
    if (block)
        futimens(file, NULL); /* marks it as used */
    close(file);
    return block;
}

typedef struct stored_file {
    const char *name;
    int64_t bytes; /* this name's share of its file */
    double last_used;
} stored_file;

typedef KWG_LIST(stored_file) stored_files;

/* Entries, and drafts that a killed process left. The folder may hold the user's files too. */
static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, suffix, strlen(suffix)) == 0;
}

static stored_files list_files(DIR *folder, kwg_arena *arena)
{
    stored_files files = {0};
    for (const struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        struct stat status;
        if (!is_ours(item->d_name) ||
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) || !status.st_nlink)
            continue;
        const char *name = kwg_copy_string(arena, item->d_name);
        const double time = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
        if (name && KWG_RESERVE(arena, files))
            files.at[files.count++] =
                (stored_file){name, status.st_size / (int64_t)status.st_nlink, time};
    }
    return files;
}

static int latest_first(const void *first, const void *second)
{
    const stored_file *a = first;
    const stored_file *b = second;
    return (a->last_used < b->last_used) - (a->last_used > b->last_used);
}

static void trim(const kwi_cache *cache)
{
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    kwg_arena arena = {0};
    const stored_files files = list_files(folder, &arena);
    if (files.at)
        qsort(files.at, (size_t)files.count, sizeof *files.at, latest_first);
    int64_t room = cache->max_bytes;
    for (int n = 0; files.at && n < files.count; n++) {
        if (files.at[n].bytes <= room)
            room -= files.at[n].bytes;
        else
            unlinkat(dirfd(folder), files.at[n].name, 0);
    }
    kwg_arena_free(&arena);
    closedir(folder);
}

/* Where a name is missing or leads to another entry, its function is built again. */
void kwi_cache_store(const kwi_cache *cache, kwi_cache_entry entry)
{
    char first[PATH_MAX], other[PATH_MAX];
    const char *keys = entry.keys.data;
    if (!entry.keys.size || !entry_path(cache, keys, first))
        return;
    const entry_header header = header_for(entry);
    const kwi_bytes parts[] = {{&header, sizeof header}, entry.keys, entry.binary};
    if (!kwi_write_file(first, parts, KWG_COUNT(parts), S_IRWXU))
        return;
    for (size_t at = strlen(keys) + 1; at < entry.keys.size; at += strlen(keys + at) + 1) {
        entry_path(cache, keys + at, other);
        unlink(other);
        if (link(first, other))
            break;
    }
    trim(cache);
}
