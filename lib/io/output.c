/* Write beside the file, sync, rename, and sync the folder. The partial file has a fixed name, so
 * that the next write takes over what a killed one left, and a lock, so that writers take turns. */
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, WRITEBACK_BYTES = 8 << 20 };

kw_status kwi_io_check_path(const char *path)
{
    return path && *path ? KW_OK : kw_error_set(KW_ERROR_ARGUMENT, "the path is NULL or empty");
}

/* With the last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* A rename would replace a link, not the file that it leads to. Returns an errno. */
static int follow_links(char path[PATH_MAX])
{
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            return 0;
        const int kept = target[0] == '/' ? 0 : folder_length(path);
        if (kept + length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, target, (size_t)length);
        path[kept + length] = '\0';
    }
    return ELOOP;
}

static int choose_names(kwi_output *output, const char *path)
{
    if (snprintf(output->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    const int error = follow_links(output->path), folder = folder_length(output->path);
    if (snprintf(output->partial, PATH_MAX, "%.*s.%.200s.kernweave-partial", folder, output->path,
                 output->path + folder) >= PATH_MAX)
        return ENAMETOOLONG;
    return error;
}

/* Whoever held the lock has renamed or removed the file by the time that we get it. Some cluster
 * file systems have no locks, and are written without. */
static int take_partial(kwi_output *output, mode_t mode)
{
    for (;;) {
        const int file = open(output->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
        if (file < 0)
            return errno;
        while (flock(file, LOCK_EX) && errno == EINTR)
            continue;
        struct stat held = {0}, named = {0};
        const int error = fstat(file, &held) || lstat(output->partial, &named) ? errno : 0;
        if (!error && held.st_ino == named.st_ino) {
            output->descriptor = file;
            return 0;
        }
        close(file);
        if (error && error != ENOENT)
            return error;
    }
}

kw_status kwi_output_open(kwi_output *output, const char *path)
{
    *output = (kwi_output){.descriptor = -1};
    if (kwi_io_check_path(path))
        return KW_ERROR_ARGUMENT;
    struct stat old;
    const bool replaces = !stat(path, &old);
    if (replaces && !S_ISREG(old.st_mode))
        return kw_error_set(KW_ERROR_FILE, "it is a folder or a device, not a file");
    if (replaces ? access(path, W_OK) != 0 : errno != ENOENT)
        return kwi_io_fail_errno(errno);
    int error = choose_names(output, path);
    if (!error)
        error = take_partial(output, replaces ? 0600 : 0666);
    if (error)
        return kwi_io_fail_errno(error);
    if (ftruncate(output->descriptor, 0))
        return kwi_output_close(output, kwi_io_fail_errno(errno));
    /* The old group and mode are kept where this user and this file system can keep them. */
    if (replaces) {
        const bool same_group = !fchown(output->descriptor, (uid_t)-1, old.st_gid);
        fchmod(output->descriptor, old.st_mode & (same_group ? 0777 : 0707));
    }
    return KW_OK;
}

void kwi_output_write(kwi_output *output, uint64_t offset, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes && !output->error;) {
        const ssize_t written = pwrite(output->descriptor, (const char *)data + done, bytes - done,
                                       (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (!written || errno != EINTR)
            output->error = written ? errno : ENOSPC;
    }
    if (offset + bytes > output->size)
        output->size = offset + bytes;
    /* The disk works while the next pieces are copied. The last fsync reports its errors. */
    if (output->size - output->sent >= 2 * (uint64_t)WRITEBACK_BYTES) {
        sync_file_range(output->descriptor, (off_t)output->sent, WRITEBACK_BYTES,
                        SYNC_FILE_RANGE_WRITE);
        output->sent += WRITEBACK_BYTES;
    }
}

/* A folder that cannot be read, or a file system that syncs none, gives no more than the rename. */
static int sync_folder(const char *path)
{
    char name[PATH_MAX + 1];
    snprintf(name, sizeof name, "%.*s.", folder_length(path), path);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return 0;
    const int error = fsync(folder) && errno != EINVAL ? errno : 0;
    close(folder);
    return error;
}

kw_status kwi_output_close(kwi_output *output, kw_status status)
{
    int error = output->error;
    if (!status && !error && (fsync(output->descriptor) || rename(output->partial, output->path)))
        error = errno;
    if (status || error)
        unlink(output->partial);
    else
        error = sync_folder(output->path);
    flock(output->descriptor, LOCK_UN); /* a forked child may hold the descriptor too */
    close(output->descriptor);
    return error && !status ? kwi_io_fail_errno(error) : status;
}
