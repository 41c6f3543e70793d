/* How the generator's time and memory grow, from a large real kernel to a hundred times that. */
#include "bench.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Q = 27, TRIES = 5 };

typedef struct cost {
    double milliseconds, mebibytes;
} cost;

/* Row `row` of a dense matrix times the locals `from`0 to `from`26. */
static void write_row(FILE *text, int row, int seed, char from)
{
    for (int q = 0; q < Q; q++)
        fprintf(text, " + %d/64*%c%d", 1 + (row * Q + q) * seed % 127, from, q);
    fprintf(text, ";\n");
}

/* A D3Q27 lattice Boltzmann step with multiple relaxation times: 3,000 operations a collision. */
static char *collisions(int count)
{
    char *formula;
    size_t length;
    FILE *text = open_memstream(&formula, &length);
    require(text, "memory");
    for (int q = 0; q < Q; q++)
        fprintf(text, "let p%d = f[i%+d, j%+d, k%+d].%d;\n", q, q % 3 - 1, q / 3 % 3 - 1, q / 9 - 1,
                q);
    for (int n = 0; n < count; n++) {
        for (int q = 0; q < Q; q++) {
            fprintf(text, "let m%d =", q);
            write_row(text, q, 3, 'p');
        }
        for (int q = 4; q < Q; q++)
            fprintf(text, "m%d -= omega*(m%d - m%d*m%d/m0);\n", q, q, 1 + q % 3, 1 + q / 3 % 3);
        for (int q = 0; q < Q; q++) {
            fprintf(text, "p%d =", q);
            write_row(text, q, 5, 'm');
        }
    }
    for (int q = 0; q < Q; q++)
        fprintf(text, "g.%d = p%d;\n", q, q);
    fclose(text);
    return formula;
}

static void generate(void *formula)
{
    kw_context *context = kw_open_target(KW_CPU);
    const kw_shape lattice = kw_components(kw_halo(kw_3d(64, 64, 64), 1), Q);
    kw_array_new(context, "f", KW_F32, lattice);
    kw_array_new(context, "g", KW_F32, lattice);
    kw_scalar_new(context, "omega", KW_F32);
    kw_kernel *kernel = kw_kernel_new(context, "collide");
    kw_kernel_formula(kernel, formula);
    require(kw_kernel_source(kernel), kw_error());
    kw_close(context);
}

static double peak_mebibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* In a child, whose peak memory is its own. */
static cost cost_once(char *formula)
{
    cost result = {0};
    int ends[2];
    malloc_trim(0);
    fflush(NULL);
    require(!pipe(ends), "a pipe");
    const pid_t child = fork();
    if (!child) {
        const double before = peak_mebibytes();
        result.milliseconds = 1000 * time_once(&(contender){.state = formula, .run = generate});
        result.mebibytes = peak_mebibytes() - before;
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    require(child > 0 && read(ends[0], &result, sizeof result) == sizeof result,
            "a child's result");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return result;
}

static int by_time(const void *a, const void *b)
{
    const double difference = ((const cost *)a)->milliseconds - ((const cost *)b)->milliseconds;
    return (difference > 0) - (difference < 0);
}

static cost median_cost(int count)
{
    char *formula = collisions(count);
    cost tries[TRIES];
    for (int n = 0; n < TRIES; n++)
        tries[n] = cost_once(formula);
    qsort(tries, TRIES, sizeof *tries, by_time);
    free(formula);
    return tries[TRIES / 2];
}

static void measure_scale(const char *name)
{
    const cost single = median_cost(1);
    printf("| %s | one collision | %.3g ms, %.3g MiB | | | | |\n", name, single.milliseconds,
           single.mebibytes);
    for (int count = 10; count <= 50; count *= 5) {
        const cost many = median_cost(count);
        char *time = format("milliseconds for %d", count), *memory = format("MiB for %d", count);
        print_value(name, time, many.milliseconds);
        print_value(name, memory, many.mebibytes);
        free(time);
        free(memory);
    }
}

const special_case scale_cases[] = {
    {"scale", "source for 1, 10 and 50 D3Q27 collisions in one formula", measure_scale}, {NULL}};
