#include "runtime/pocl.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_FREE_BYTES = 4 << 20, FIRST_RELEASE_THAT_SURVIVES_LD = 7 };

static const char folder_variable[] = "POCL_CACHE_DIR";

/* PoCL chooses its folder once. Written within the visit that starts it; empty before. */
static char started_folder[PATH_MAX];
static bool moved;

static void find_folder(char folder[PATH_MAX])
{
    const char *chosen = getenv(folder_variable);
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        snprintf(folder, PATH_MAX, "%s", chosen);
    else if (caches && *caches)
        snprintf(folder, PATH_MAX, "%s/pocl/kcache", caches);
    else
        snprintf(folder, PATH_MAX, "%s%s/pocl/kcache", home ? home : "/tmp", home ? "/.cache" : "");
}

/* Tries to take the room, since no query knows of every quota, and gives the error number. A folder
 * that is not there yet is tried in the nearest above it. */
static int try_room(const char *folder, size_t bytes)
{
    static const char name[] = "/kernweave-XXXXXX";
    char path[PATH_MAX + sizeof name];
    snprintf(path, PATH_MAX, "%s%s", *folder == '/' ? "" : "./", folder);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        memcpy(end, name, sizeof name);
        const int file = mkstemp(path);
        if (file >= 0) {
            unlink(path);
            const int error = posix_fallocate(file, 0, (off_t)bytes);
            close(file);
            return error == EINTR || error == EOPNOTSUPP ? 0 : error;
        }
        if (errno != ENOENT)
            break;
        *end = '\0';
    }
    return errno;
}

/* It will hold code that runs, so no one else may have made it. */
static bool make_spare_folder(char folder[PATH_MAX])
{
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, PATH_MAX, "%s/kernweave-pocl-%lu",
             temporary && *temporary ? temporary : P_tmpdir, (unsigned long)geteuid());
    mkdir(folder, S_IRWXU);
    struct stat status;
    return !lstat(folder, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

void kwi_pocl_start_begin(void)
{
    char spare[PATH_MAX];
    find_folder(started_folder);
    moved = !getenv(folder_variable) && try_room(started_folder, LEAST_FREE_BYTES) &&
            make_spare_folder(spare) && !setenv(folder_variable, spare, 1);
    if (moved)
        find_folder(started_folder);
}

void kwi_pocl_start_end(void)
{
    if (moved)
        unsetenv(folder_variable);
}

static void present_folder(char folder[PATH_MAX])
{
    if (*started_folder)
        memcpy(folder, started_folder, PATH_MAX);
    else /* the program started OpenCL itself */
        find_folder(folder);
}

/* Sources share 256 empty files. The wait ends, since a holder may be suspended. */
int kwi_pocl_take_turn(uint64_t source_hash)
{
    enum { NAP_NANOSECONDS = 5000000, MOST_NAPS = 12000 };
    char folder[PATH_MAX], path[PATH_MAX + 32];
    present_folder(folder);
    snprintf(path, sizeof path, "%s/kernweave-%02x.lock", folder, (unsigned)(source_hash >> 56));
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    for (int naps = 0;
         file >= 0 && flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && naps < MOST_NAPS;
         naps++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    return file;
}

/* Closing is not enough if another thread has forked. */
void kwi_pocl_end_turn(int turn)
{
    if (turn < 0)
        return;
    flock(turn, LOCK_UN);
    close(turn);
}

kw_status kwi_pocl_check_folder(size_t bytes)
{
    char folder[PATH_MAX];
    present_folder(folder);
    const int error = try_room(folder, bytes);
    if (!error)
        return KW_OK;
    char cause[128] = "";
    strerror_r(error, cause, sizeof cause);
    return kwi_fail(KW_ERROR_DEVICE,
                    "PoCL cannot write to its cache folder '%s' (%s): make room there, or set %s "
                    "to a folder that can be written",
                    folder, cause, folder_variable);
}

bool kwi_pocl_has_linker(void)
{
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/ld", (int)length, folder);
        if (access(path, X_OK) == 0)
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

bool kwi_pocl_survives_link(const kwi_device *device)
{
    return device->release >= FIRST_RELEASE_THAT_SURVIVES_LD;
}

kw_status kwi_pocl_refuse_link(void)
{
    return kwi_fail(KW_ERROR_DEVICE,
                    "PoCL cannot run the linker 'ld', which it needs for a new kernel: install it "
                    "(on Debian and Ubuntu: apt install binutils), and put its folder in PATH");
}

/* A binary is a header, then files for PoCL to unpack, then the kernels with their files. The first
 * file is the bitcode: the size of its record in 8 bytes, then its name and its content, each after
 * its length in 4. Numbers are little-endian. These are the formats of PoCL 3.1 to 7.1. */
enum {
    OLDEST_FORMAT = 9,
    NEWEST_FORMAT = 11,
    FORMAT_AT = 16,
    KERNEL_COUNT_AT = 20,
    FILE_COUNT_AT = 32,
    FOLDER_AT = 36,
    FIRST_FILE_AT = 77, /* or a little later */
    HEADER_ROOM = 128
};

static size_t number_at(const unsigned char *bytes)
{
    return bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
}

static bool is_known_format(const unsigned char *binary, size_t size)
{
    return size >= 2 * (size_t)HEADER_ROOM && memcmp(binary, "poclbin", sizeof "poclbin") == 0 &&
           number_at(binary + FORMAT_AT) >= OLDEST_FORMAT &&
           number_at(binary + FORMAT_AT) <= NEWEST_FORMAT && number_at(binary + FILE_COUNT_AT) == 1;
}

bool kwi_pocl_is_complete(const unsigned char *binary, size_t size)
{
    static const char library[] = "\177ELF";
    if (!is_known_format(binary, size))
        return true;
    size_t libraries = 0;
    for (size_t at = 0; at + sizeof library <= size; at++)
        libraries += memcmp(binary + at, library, sizeof library - 1) == 0;
    return libraries >= number_at(binary + KERNEL_COUNT_AT);
}

size_t kwi_pocl_strip(unsigned char *binary, size_t size)
{
    static const char name[] = "\13\0\0\0/program.bc";
    /* PoCL insists on a file here, so one of another name, with one byte, takes its place. */
    static const char stub[] = "\16\0\0\0\0\0\0\0"
                               "\5\0\0\0/none"
                               "\1\0\0\0";
    const size_t name_size = sizeof name - 1;
    if (!is_known_format(binary, size))
        return size;
    for (size_t start = FIRST_FILE_AT; start < HEADER_ROOM; start++) {
        unsigned char *record = binary + start;
        const size_t length = name_size + 4 + number_at(record + 8 + name_size);
        if (memcmp(record + 8, name, name_size) != 0 || number_at(record) != length ||
            start + 8 + length > size)
            continue;
        memcpy(record, stub, sizeof stub);
        memmove(record + sizeof stub, record + 8 + length, size - start - 8 - length);
        binary[FOLDER_AT] = 'k'; /* PoCL's own folder for this program has the bitcode */
        return size - 8 - length + sizeof stub;
    }
    return size;
}
