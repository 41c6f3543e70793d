/* The names of output files. */
#include "../helper.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

const char *output_path(const char *prefix, const char *suffix)
{
    static char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", prefix, suffix) >= (int)sizeof path)
        fail("the file name '%.40s...' is too long", prefix);
    return path;
}

FILE *open_output(const char *prefix, const char *suffix, const char *mode)
{
    const char *path = output_path(prefix, suffix);
    FILE *file = fopen(path, mode);
    if (!file)
        fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

void close_output(FILE *file)
{
    if (ferror(file) || fclose(file))
        fail("cannot finish writing a file: %s", strerror(errno));
}

void expect_output(const char *prefix, const char *suffix)
{
    FILE *created = fopen(output_path(prefix, suffix), "wx");
    close_output(created ? created : open_output(prefix, suffix, "a"));
    if (created)
        remove(output_path(prefix, suffix));
}

void save_png(const char *prefix, kw_array *array)
{
    check(kw_write_png(output_path(prefix, ".png"), array, NULL, NULL));
    printf("wrote %s.png\n", prefix);
}

void save_vtk(const char *prefix, kw_array *const *arrays, int count)
{

    check(kw_write_vtk(output_path(prefix, ".vtkhdf"), arrays, count, NULL, NULL, NAN));
    printf("wrote %s.vtkhdf\n", prefix);
}
