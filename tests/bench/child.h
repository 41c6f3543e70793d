/* A contender in another process. Arrays pass through files in a folder, which is the child's
 * working directory: it starts from the file NAME, and leaves its first result in NAME.result.
 *
 * It then prints a line that names its variant. For each line that it reads, it runs once and
 * prints the seconds that this took. */
#ifndef KW_BENCH_CHILD_H
#define KW_BENCH_CHILD_H

#include "bench.h"

void write_shared(const char *name, const void *values, size_t bytes);
void read_shared(const char *name, void *values, size_t bytes);

/* Makes an empty folder among those files, and returns its path, to be freed. */
char *new_folder(void);

/* The path of a program in this one's folder, to be freed. */
char *sibling_program(const char *name);

/* `command` is as for env(1): settings, a program and its arguments, then NULL. The contender's
 * `read` gives the `bytes` of the array `result`. */
contender open_child(const char *const *command, const char *result, size_t bytes);

/* tests/bench/peers/with_PEER.py, or a note if the peers are not installed. */
contender open_python(const char *peer, const char *name, int64_t size, int steps,
                      const char *result, size_t bytes);

#endif
