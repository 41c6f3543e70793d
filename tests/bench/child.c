#include "child.h"

#include <fcntl.h>
#include <ftw.h>
#include <omp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 16 };

typedef struct child {
    pid_t process;
    FILE *to, *from;
    const char *result;
    size_t bytes;
} child;

static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static char *unique_folder(const char *parent)
{
    char *path = format("%s/bench-XXXXXX", parent);
    if (!mkdtemp(path))
        require(false, format("cannot make a folder in %s: %m", parent));
    return path;
}

static const char *shared_folder(void)
{
    if (!folder) {
        const char *chosen = getenv("TMPDIR");
        char *made = unique_folder(chosen && *chosen ? chosen : "/tmp");
        folder = realpath(made, NULL);
        free(made);
        require(folder && !atexit(remove_folder), "out of memory");
    }
    return folder;
}

char *new_folder(void)
{
    return unique_folder(shared_folder());
}

static FILE *open_shared(const char *name, const char *ending, const char *mode)
{
    char *path = format("%s/%s%s", shared_folder(), name, ending);
    FILE *file = fopen(path, mode);
    if (!file)
        require(false, format("cannot open %s: %m", path));
    free(path);
    return file;
}

void write_shared(const char *name, const void *values, size_t bytes)
{
    FILE *file = open_shared(name, "", "w");
    require(fwrite(values, 1, bytes, file) == bytes && !fclose(file), "TMPDIR is full");
}

void read_shared(const char *name, void *values, size_t bytes)
{
    FILE *file = open_shared(name, ".result", "r");
    require(fread(values, 1, bytes, file) == bytes && fgetc(file) == EOF,
            "a result has the wrong size");
    fclose(file);
    /* So that it cannot pass for the next child's. */
    char *path = format("%s/%s.result", shared_folder(), name);
    remove(path);
    free(path);
}

char *sibling_program(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    require(self, "cannot find this program");
    char *path = format("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
    free(self);
    return path;
}

static void read_line(const child *c, char *line, int size)
{
    require(fgets(line, size, c->from), "a contender's process failed");
    line[strcspn(line, "\n")] = '\0';
}

static double time_child(void *state)
{
    const child *c = state;
    char line[64];
    fputc('\n', c->to);
    fflush(c->to);
    read_line(c, line, sizeof line);
    const double seconds = strtod(line, NULL);
    require(seconds > 0, "a contender's process gave no time");
    return seconds;
}

static void read_child(void *state, void *result)
{
    const child *c = state;
    read_shared(c->result, result, c->bytes);
}

static void close_child(void *state)
{
    child *c = state;
    int status = 0;
    fclose(c->to);
    require(waitpid(c->process, &status, 0) == c->process && !status,
            "a contender's process failed");
    fclose(c->from);
    free(c);
}

contender open_child(const char *const *command, const char *result, size_t bytes)
{
    const char *words[MAX_WORDS] = {"env"};
    for (int n = 0; command[n]; n++) {
        require(n + 2 < MAX_WORDS, "a command is too long");
        words[n + 1] = command[n];
    }
    child *c = allocate(sizeof *c);
    int down[2] = {0}, up[2] = {0};
    posix_spawn_file_actions_t actions;
    require(!pipe2(down, O_CLOEXEC) && !pipe2(up, O_CLOEXEC) &&
                !posix_spawn_file_actions_init(&actions) &&
                !posix_spawn_file_actions_adddup2(&actions, down[0], STDIN_FILENO) &&
                !posix_spawn_file_actions_adddup2(&actions, up[1], STDOUT_FILENO) &&
                !posix_spawn_file_actions_addchdir_np(&actions, shared_folder()) &&
                !posix_spawnp(&c->process, "env", &actions, NULL, (char *const *)words, environ),
            "cannot start a process");
    posix_spawn_file_actions_destroy(&actions);
    close(down[0]);
    close(up[1]);
    *c = (child){c->process, fdopen(down[1], "w"), fdopen(up[0], "r"), result, bytes};
    require(c->to && c->from, "out of memory");
    contender side = {c, .read = read_child, .close = close_child, .time = time_child};
    read_line(c, side.note, sizeof side.note);
    return side;
}

contender open_python(const char *peer, const char *name, int64_t size, int steps,
                      const char *result, size_t bytes)
{
    const char *python = getenv("BENCH_PYTHON"), *scripts = getenv("BENCH_SCRIPTS");
    if (!python || !scripts)
        return (contender){.note = "skipped; it needs `make bench-peers`"};
    char *words[] = {format("OMP_NUM_THREADS=%d", omp_get_max_threads()),
                     format("HL_NUM_THREADS=%d", omp_get_max_threads()),
                     format("%s/with_%s.py", scripts, peer), format("%lld", (long long)size),
                     format("%d", steps)};
    /* The peers get huge pages, as the library does. */
    const contender side = open_child(
        (const char *[]){words[0], words[1], "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", python, "-B",
                         words[2], name, words[3], words[4], options.verbose ? "-v" : NULL, NULL},
        result, bytes);
    for (size_t n = 0; n < COUNT(words); n++)
        free(words[n]);
    return side;
}
