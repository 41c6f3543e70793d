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

/* The key and the binary follow it. */
typedef struct entry_header {
    uint64_t format;
    uint64_t key_size, binary_size;
    uint64_t checksum;
} entry_header;

static entry_header header_for(kwi_bytes key, kwi_bytes binary)
{
    const uint64_t format = UINT64_C(0x316e6962776b); /* "kwbin1" */
    return (entry_header){format, key.size, binary.size, kwi_hash(binary)};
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

static bool entry_path(const kwi_cache *cache, kwi_bytes key, char path[PATH_MAX])
{
    return cache->folder && snprintf(path, PATH_MAX, "%s/%0*" PRIx64 "%s", cache->folder,
                                     HASH_DIGITS, kwi_hash(key), suffix) < PATH_MAX;
}

bool kwi_cache_verify(kwi_bytes entry, kwi_bytes key, kwi_bytes *binary)
{
    const size_t start = sizeof(entry_header) + key.size;
    if (entry.size <= start)
        return false;
    const char *bytes = entry.data;
    *binary = (kwi_bytes){bytes + start, entry.size - start};
    const entry_header expected = header_for(key, *binary);
    return memcmp(bytes, &expected, sizeof expected) == 0 &&
           memcmp(bytes + sizeof expected, key.data, key.size) == 0;
}

/* A binary is code that will run, so no one else may have had a hand in it. */
static bool is_private(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_uid == geteuid() &&
           !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static void *read_entry(const kwi_cache *cache, int file, kwi_bytes key, kwi_bytes *binary)
{
    struct stat status;
    if (fstat(file, &status) || !is_private(&status) || status.st_size > cache->max_bytes)
        return NULL;
    const size_t size = (size_t)status.st_size;
    void *entry = malloc(size + 1);
    if (entry && read(file, entry, size) == status.st_size &&
        kwi_cache_verify((kwi_bytes){entry, size}, key, binary))
        return entry;
    free(entry);
    return NULL;
}

void *kwi_cache_load(const kwi_cache *cache, kwi_bytes key, kwi_bytes *binary)
{
    char path[PATH_MAX];
    if (!entry_path(cache, key, path))
        return NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *entry = read_entry(cache, file, key, binary);
    if (entry)
        futimens(file, NULL); /* marks it as used */
    close(file);
    return entry;
}

typedef struct stored_file {
    const char *name;
    int64_t bytes;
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
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        const char *name = kwg_copy_string(arena, item->d_name);
        const double time = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
        if (name && KWG_RESERVE(arena, files))
            files.at[files.count++] = (stored_file){name, status.st_size, time};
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

void kwi_cache_store(const kwi_cache *cache, kwi_bytes key, kwi_bytes binary)
{
    char path[PATH_MAX];
    const entry_header header = header_for(key, binary);
    const kwi_bytes parts[] = {{&header, sizeof header}, key, binary};
    if (entry_path(cache, key, path) && kwi_write_file(path, parts, KWG_COUNT(parts), S_IRWXU))
        trim(cache);
}
