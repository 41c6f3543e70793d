/* The time to a first result with empty caches or full ones, in a new process each time. */
#include "child.h"

#include <stdio.h>
#include <stdlib.h>

/* A program of cold/first_result.c, which starts from the array "start" and changes it. */
typedef struct program {
    const char *name;
    kw_type type;
    int rank, halo, components;
    int64_t size;
    bool warm; /* it has run once before */
} program;

typedef struct start {
    const program *of;
    const char *path; /* NULL for Halide */
    void *result;
} start;

static const program masked = {"masked", KW_F64, 3, 1, 1, 31},
                     strided = {"strided", KW_F64, 3, 1, 1, 31},
                     runge_kutta = {"runge-kutta", KW_F32, 2, 1, 3, 256},
                     warm = {"runge-kutta", KW_F32, 2, 1, 3, 256, true},
                     hundred = {"hundred", KW_F32, 2, 1, 1, 256},
                     once = {"once", KW_F32, 2, 1, 1, 256},
                     euler = {"euler", KW_F32, 2, 2, 4, 2048};

static int64_t size_of(const program *of)
{
    return options.size ? options.size : of->size;
}

static size_t bytes_of(const program *of)
{
    size_t bytes = kw_type_size(of->type) * (size_t)of->components;
    for (int axis = 0; axis < of->rank; axis++)
        bytes *= (size_t)(size_of(of) + 2 * (int64_t)of->halo);
    return bytes;
}

/* Rough, so that a step changes much, and such that a depth or a gas is positive. */
static void write_start(const program *of)
{
    static const double means[] = {1.5, 0, 0, 3};
    const size_t bytes = bytes_of(of), count = bytes / kw_type_size(of->type);
    void *values = allocate(bytes);
    for (size_t n = 0; n < count; n++) {
        const double value =
            means[n * (size_t)of->components / count] + (double)(n * n % 1009) / 2018 - 0.25;
        if (of->type == KW_F32)
            ((float *)values)[n] = (float)value;
        else
            ((double *)values)[n] = value;
    }
    write_shared("start", values, bytes);
    free(values);
}

static double run_with_caches(const start *s, const char *folder)
{
    char *words[] = {
        format("KW_CACHE_DIR=%s/kernweave", folder), format("POCL_CACHE_DIR=%s/pocl", folder),
        format("CUDA_CACHE_PATH=%s/cuda", folder), format("%lld", (long long)size_of(s->of))};
    const contender side =
        s->path ? open_child((const char *[]){words[0], words[1], words[2], s->path, s->of->name,
                                              words[3], NULL},
                             "start", bytes_of(s->of))
                : open_python("halide", "cold-euler", size_of(s->of), 1, "start", bytes_of(s->of));
    side.read(side.state, s->result);
    side.close(side.state);
    for (size_t n = 0; n < COUNT(words); n++)
        free(words[n]);
    return strtod(side.note, NULL);
}

static double time_start(void *state)
{
    const start *s = state;
    char *folder = new_folder();
    if (s->of->warm)
        run_with_caches(s, folder);
    const double seconds = run_with_caches(s, folder);
    free(folder);
    return seconds;
}

/* A start can take minutes, so each is timed once unless the options ask for more. */
static void race(const char *name, const program *of, const char *label, start theirs)
{
    char *path = sibling_program("first_result");
    const size_t bytes = bytes_of(of);
    start ours = {of, path, allocate(bytes)};
    theirs.result = allocate(bytes);
    write_start(of);
    const int repeats = options.repeats;
    options.repeats = repeats ? repeats : 1;
    print_ratio(name, label,
                time_in_turn(&(contender){&ours, .time = time_start},
                             &(contender){&theirs, .time = time_start}));
    options.repeats = repeats;
    if (!(relative_error(of->type, ours.result, theirs.result, bytes) <=
          (of->type == KW_F32 ? 1e-5 : 1e-12)))
        print_disagreement(name, label);
    free(ours.result);
    free(theirs.result);
    free(path);
}

static bool race_earlier(const char *name, const program *of)
{
    const char *path = getenv("BENCH_EARLIER");
    if (path)
        race(name, of, "the earlier release", (start){of, path});
    return path;
}

static void race_itself(const char *name, const program *of, const char *label,
                        const program *other)
{
    char *path = sibling_program("first_result");
    race(name, of, label, (start){other, path});
    free(path);
}

static void time_alone(const char *name, const program *of)
{
    char *path = sibling_program("first_result");
    start ours = {of, path, allocate(bytes_of(of))};
    write_start(of);
    print_value(name, "seconds", time_start(&ours));
    free(ours.result);
    free(path);
}

static void measure_masked(const char *name)
{
    if (!race_earlier(name, &masked))
        time_alone(name, &masked);
}

static void measure_strided(const char *name)
{
    if (!race_earlier(name, &strided))
        race_itself(name, &strided, "itself: masked", &masked);
}

static void measure_runge_kutta(const char *name)
{
    if (!race_earlier(name, &runge_kutta))
        time_alone(name, &runge_kutta);
}

static void measure_warm(const char *name)
{
    if (!race_earlier(name, &warm))
        time_alone(name, &warm);
}

static void measure_hundred(const char *name)
{
    race_itself(name, &hundred, "itself: recorded once, and run 100 times", &once);
    race_earlier(name, &hundred);
}

static void measure_euler(const char *name)
{
    const bool halide = options.peers && options.cpu && getenv("BENCH_PYTHON");
    if (halide)
        race(name, &euler, "Halide", (start){&euler});
    if (!race_earlier(name, &euler) && !halide)
        time_alone(name, &euler);
}

const special_case cold_cases[] = {
    {"cold-euler", "the first step of `euler`, with empty caches", measure_euler},
    {"cold-masked", "the first V-cycle on 31³, with colours by a condition", measure_masked},
    {"cold-strided", "the same with colours by strides", measure_strided},
    {"cold-runge-kutta", "the first shallow-water step, of 48 kernels", measure_runge_kutta},
    {"cold-hundred", "one kernel and a swap, recorded 100 times", measure_hundred},
    {"warm-runge-kutta", "the shallow-water step again, from the disk cache", measure_warm},
    {NULL}};
