/* Batching small kernels, and the time that the generator itself takes. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 32, LONGEST = 500, ROUNDS = 100, MEMBERS = 1000, OPERATIONS = 10000, GROWTH = 4 };

typedef struct batch {
    kw_context *context;
    kw_array *arrays[BATCH];
    kw_kernel *kernels[BATCH];
    kw_merger *merger;
} batch;

static void open_batch(batch *b)
{
    b->context = open_device();
    b->merger = kw_merger_new(b->context, "batch");
    for (int n = 0; n < BATCH; n++) {
        kw_array *a = kw_array_new(b->context, NULL, KW_F32, kw_1d(100 + 400 * n / (BATCH - 1)));
        check(kw_array_fill(a, n));
        b->arrays[n] = a;
        b->kernels[n] = kw_kernel_new(b->context, "member");
        kw_kernel_width(b->kernels[n], options.width);
        kw_kernel_add(b->kernels[n], kw_assign(a, kw_add(kw_mul(0.999, a), 1)));
        check(kw_merger_add(b->merger, b->kernels[n]));
    }
}

static void run_merged(void *state)
{
    batch *b = state;
    for (int round = 0; round < ROUNDS; round++) {
        check(kw_merger_compute(b->merger));
        check(kw_finish(b->context));
    }
}

static void run_queued(void *state)
{
    batch *b = state;
    for (int round = 0; round < ROUNDS; round++) {
        for (int n = 0; n < BATCH; n++)
            check(kw_kernel_compute(b->kernels[n]));
        check(kw_finish(b->context));
    }
}

static void run_waiting(void *state)
{
    batch *b = state;
    for (int n = 0; n < ROUNDS * BATCH; n++) {
        check(kw_kernel_compute(b->kernels[n % BATCH]));
        check(kw_finish(b->context));
    }
}

static bool batches_agree(const batch *a, const batch *b)
{
    char ours[LONGEST * sizeof(float)], theirs[sizeof ours];
    bool same = true;
    for (int n = 0; n < BATCH; n++) {
        const size_t bytes = sizeof(float) * (size_t)kw_array_shape(a->arrays[n]).extent[0];
        check(kw_array_read(a->arrays[n], ours, bytes));
        check(kw_array_read(b->arrays[n], theirs, bytes));
        same &= !memcmp(ours, theirs, bytes);
    }
    return same;
}

static void measure_batch(const char *name)
{
    static const struct {
        const char *label;
        void (*run)(void *state);
    } rivals[] = {{"waiting for each", run_waiting}, {"queueing them", run_queued}};
    batch merged, separate;
    open_batch(&merged);
    open_batch(&separate);
    print_value(name, "launches", kw_merger_launches(merged.merger));
    for (size_t n = 0; n < COUNT(rivals); n++) {
        const contender ours = {&merged, .run = run_merged},
                        theirs = {&separate, .run = rivals[n].run};
        ours.run(ours.state);
        theirs.run(theirs.state);
        const medians time = time_in_turn(&ours, &theirs);
        if (!batches_agree(&merged, &separate))
            print_disagreement(name, rivals[n].label);
        print_ratio(name, rivals[n].label,
                    (medians){time.ours / ROUNDS, time.theirs / ROUNDS, time.ratio});
    }
    kw_close(merged.context);
    kw_close(separate.context);
}

/* Work on a description of a CPU, which builds nothing. */
typedef struct generation {
    int size;
    kw_context *context;
    kw_merger *merger;
} generation;

static void reopen(void *state)
{
    generation *g = state;
    kw_close(g->context);
    g->context = kw_open_target(KW_CPU);
}

static void generate_source(void *state)
{
    generation *g = state;
    kw_array *x = kw_array_new(g->context, "x", KW_F32, kw_1d(1000));
    kw_array *y = kw_array_new(g->context, "y", KW_F32, kw_1d(1000));
    kw_expr value = kw_of_array(x);
    for (int n = 0; n < g->size / 2; n++)
        value = kw_add(kw_mul(value, x), n + 0.5);
    kw_kernel *kernel = kw_kernel_new(g->context, "long");
    kw_kernel_add(kernel, kw_assign(y, value));
    require(kw_kernel_source(kernel), kw_error());
}

/* Ten interleaved chains of five lengths. Every seventh member is a stencil, and cannot fuse. */
static void add_members(void *state)
{
    enum { CHAINS = 10 };
    generation *g = state;
    kw_array *last[CHAINS] = {0};
    reopen(g);
    g->merger = kw_merger_new(g->context, "many");
    for (int n = 0; n < g->size + CHAINS; n++) {
        kw_array *from = last[n % CHAINS];
        kw_array *to = kw_array_new(g->context, NULL, KW_F32, kw_halo(kw_1d(1000 + n % 5), 1));
        last[n % CHAINS] = to;
        if (!from)
            continue;
        kw_kernel *kernel = kw_kernel_new(g->context, "member");
        kw_kernel_add(kernel,
                      kw_assign(to, kw_add(kw_mul(0.5, from), kw_shift(from, n % 7 == 0, 0, 0))));
        check(kw_merger_add(g->merger, kernel));
    }
}

static void plan(void *state)
{
    require(kw_merger_launches(((generation *)state)->merger) > 0, kw_error());
}

/* Returns the milliseconds at `size`, and how much more an item costs at GROWTH times that. */
static double time_growth(contender side, int size, double *growth)
{
    generation small = {.size = size}, large = {.size = GROWTH * size};
    contender larger = side;
    side.state = &small;
    larger.state = &large;
    const medians time = time_in_turn(&side, &larger);
    kw_close(small.context);
    kw_close(large.context);
    *growth = time.ratio / GROWTH;
    return 1000 * time.ours;
}

static void measure_generation(const char *name)
{
    double growth = 0;
    const contender side = {.prepare = reopen, .run = generate_source};
    print_value(name, "milliseconds", time_growth(side, OPERATIONS, &growth));
    print_value(name, "growth in time per operation, at 4 times the size", growth);
}

static void measure_planning(const char *name)
{
    double growth = 0;
    const contender side = {.prepare = add_members, .run = plan};
    print_value(name, "milliseconds", time_growth(side, MEMBERS, &growth));
    print_value(name, "growth in time per kernel, at 4 times the size", growth);
}

const special_case merging_cases[] = {
    {"batch", "32 independent kernels of 100 to 500 elements", measure_batch},
    {"generate", "source for 10,000 operations", measure_generation},
    {"plan", "a merger of 1,000 kernels", measure_planning},
    {NULL}};
