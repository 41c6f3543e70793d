/* `make bench-save`: kw_save of a field with a halo, beside a plain write of as many bytes that is
 * as durable. The two take turns, and each starts with no file. */
#include <fcntl.h>
#include <kernweave/io.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 7, ROW = 16384, MIB = 1 << 20 };

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed. %s\n", what, kw_error());
        exit(EXIT_FAILURE);
    }
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void write_plainly(const char *path, int folder, const char *data, size_t bytes)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(file, data + done, bytes - done);
        require(written > 0, "write");
        done += (size_t)written;
    }
    require(!fsync(file) && !close(file) && !fsync(folder), "fsync");
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    const long mib = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (mib < 1 || !access(argv[1], F_OK))
        return fprintf(stderr, "Usage: %s NEW-FILE MEBIBYTES\n", argv[0]), EXIT_FAILURE;
    const char *path = argv[1];
    char *copy = strdup(path);
    const int folder = open(dirname(copy), O_RDONLY);
    const size_t bytes = (size_t)mib * MIB;
    const int64_t rows = (int64_t)(bytes / sizeof(float) / ROW);
    float *data = malloc(bytes);
    require(data, "malloc");
    for (size_t n = 0; n < bytes / sizeof *data; n++)
        data[n] = (float)(uint32_t)(n * 2654435761U);
    kw_context *context = kw_open(NULL);
    kw_array *u = kw_array_new(context, "u", KW_F32, kw_halo(kw_2d(ROW - 2, rows - 2), 1));
    require(
        !kw_array_write_box(u, (int64_t[]){-1, -1}, (int64_t[]){ROW - 1, rows - 1}, data, bytes),
        "making the array");

    const double before = peak_mib();
    double speeds[2][ROUNDS];
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        const double start = seconds();
        if (turn % 2)
            require(!kw_save(context, path), "kw_save");
        else
            write_plainly(path, folder, (const char *)data, bytes);
        speeds[turn % 2][turn / 2] = 1e-9 * (double)bytes / (seconds() - start);
        require(!unlink(path) && !fsync(folder), "unlink");
    }
    for (int side = 0; side < 2; side++) {
        qsort(speeds[side], ROUNDS, sizeof(double), ascending);
        printf("%-16s %.2f GB/s (%.2f to %.2f)\n", side ? "kw_save" : "write and fsync",
               speeds[side][ROUNDS / 2], speeds[side][0], speeds[side][ROUNDS - 1]);
    }
    printf("%ld MiB, medians of %d: %.2f times as fast, in %.0f MiB of extra memory\n", mib, ROUNDS,
           speeds[1][ROUNDS / 2] / speeds[0][ROUNDS / 2], peak_mib() - before);
    kw_close(context);
    free(data);
    free(copy);
    return EXIT_SUCCESS;
}
