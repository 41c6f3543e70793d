#include "runtime/processor.h"

#include "support/arena.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CACHES = 8, LINE_SIZE = 4096 };

static const kwi_cache_sizes small_processor = {256 << 10, 4 << 20};

/* Empty if the file cannot be read. */
static const char *read_line(const char *folder, int index, const char *name, char line[LINE_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/index%d/%s", folder, index, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, line, LINE_SIZE - 1);
    if (file >= 0)
        close(file);
    line[length > 0 ? length : 0] = '\0';
    return line;
}

/* The processors in a list such as "0-7,64-71"; at least one. */
static int64_t count_listed(const char *list)
{
    int64_t count = 0;
    for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        const long first = strtol(list, &end, 10);
        count += 1 + (*end == '-' ? strtol(end + 1, &end, 10) - first : 0);
    }
    return count > 0 ? count : 1;
}

/* PoCL reports the first cache that core 0 shares, which may be the first level, and in a virtual
 * machine sysconf reports the whole socket's. */
kwi_cache_sizes kwi_processor_caches(const char *folder, int64_t cores)
{
    kwi_cache_sizes sizes = small_processor;
    char line[LINE_SIZE];
    for (int index = 0; index < MAX_CACHES; index++) { /* in order of level */
        const long level = strtol(read_line(folder, index, "level", line), NULL, 10);
        const int64_t bytes = 1024 * strtoll(read_line(folder, index, "size", line), NULL, 10);
        if (level < 2 || bytes <= 0)
            continue;
        const int64_t sharers = count_listed(read_line(folder, index, "shared_cpu_list", line));
        if (level == 2)
            sizes.core = bytes / sharers;
        sizes.last_level = bytes * ((cores + sharers - 1) / sharers);
    }
    return sizes;
}

/* CL_FP_FMA does not tell. PoCL may build for an older processor than the host's, and then has that
 * one in the device's name. */
bool kwi_processor_has_fma(const char *device_name)
{
    static const char *const without[] = {"-x86-64-",  "-athlon64-",    "-core2-",    "-penryn-",
                                          "-nehalem-", "-sandybridge-", "-ivybridge-"};
    for (size_t n = 0; n < KWG_COUNT(without); n++)
        if (strstr(device_name, without[n]))
            return false;
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_cpu_supports("fma") || __builtin_cpu_supports("fma4");
#else
    return true;
#endif
}
