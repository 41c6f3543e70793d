/* Runs an application against each of its rivals in turn, and compares what they compute. */
#include "application.h"
#include "child.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct contest {
    instance in;
    char name[48];
    contender ours;
    snapshot start, our_result, their_result;
} contest;

static instance instance_of(const application *of, int64_t size)
{
    instance in = {of, size, of->steps};
    const double affordable = (double)of->most_cells / pow((double)size, of->rank);
    if (of->most_cells && affordable < in.steps)
        in.steps = 2 * (int)ceil(affordable / 2);
    while (in.count < MAX_VARIABLES && of->variables[in.count].name)
        in.count++;
    return in;
}

static snapshot snapshot_new(const instance *in, bool only_results)
{
    snapshot s = {0};
    for (int n = 0; n < in->count; n++) {
        const variable *v = &in->of->variables[n];
        if (only_results ? v->result : v->kind != SCRATCH)
            s.of[n] = allocate(variable_bytes(in, n));
    }
    return s;
}

static void snapshot_free(snapshot *s)
{
    for (int n = 0; n < MAX_VARIABLES; n++)
        free(s->of[n]);
}

static void compare(const contest *c, const char *label, double tolerance)
{
    for (int n = 0; n < c->in.count; n++) {
        const variable *v = &c->in.of->variables[n];
        if (!v->result)
            continue;
        const double error =
            relative_error(v->kind == REAL ? KW_F64 : c->in.of->type, c->our_result.of[n],
                           c->their_result.of[n], variable_bytes(&c->in, n));
        if (options.verbose)
            fprintf(stderr, "%s, %s: %s differs by %.2g\n", c->name, label, v->name, error);
        if (!(error <= tolerance))
            print_disagreement(c->name, label);
    }
}

/* Compares the result of one run, which a child has made already. */
static void verify(contest *c, const char *label, const contender *theirs, double tolerance)
{
    if (theirs->run) {
        time_once(theirs);
        theirs->read(theirs->state, &c->their_result);
    } else
        for (int n = 0; n < c->in.count; n++)
            if (c->their_result.of[n])
                read_shared(c->in.of->variables[n].name, c->their_result.of[n],
                            variable_bytes(&c->in, n));
    compare(c, label, tolerance);
}

/* Closes the rival. */
static medians race(const contest *c, const contender *theirs)
{
    medians time = time_in_turn(&c->ours, theirs);
    time.ours /= c->in.steps;
    time.theirs /= c->in.steps;
    theirs->close(theirs->state);
    return time;
}

static void race_peer(contest *c)
{
    const application *of = c->in.of;
    for (int n = 0; n < c->in.count; n++)
        if (c->start.of[n])
            write_shared(of->variables[n].name, c->start.of[n], variable_bytes(&c->in, n));
    const contender theirs = open_python(of->peer, of->name, c->in.size, c->in.steps, NULL, 0);
    if (!theirs.state) {
        print_note(c->name, of->peer_label, theirs.note);
        return;
    }
    char *label = format("%s: %s", of->peer_label, theirs.note);
    verify(c, label, &theirs, of->tolerance);
    print_ratio(c->name, label, race(c, &theirs));
    free(label);
}

static medians race_c(contest *c, bool parallel)
{
    const contender theirs = open_c(&c->in, &c->start, parallel);
    verify(c, "C", &theirs, c->in.of->tolerance);
    return race(c, &theirs);
}

static void race_best_c(contest *c)
{
    const medians parallel = race_c(c, true);
    if (!c->in.of->sizes[1]) {
        print_ratio(c->name, "C", parallel);
        return;
    }
    const medians serial = race_c(c, false);
    const bool alone = serial.ratio < parallel.ratio;
    print_ratio(c->name, alone ? "C: serial" : "C: OpenMP", alone ? serial : parallel);
}

static void race_bare(const contest *c)
{
    const contender theirs = open_formula(&c->in, c->in.of->bare, true);
    time_once(&theirs);
    warm_up(&theirs);
    print_ratio(c->name, c->in.of->bare_label, race(c, &theirs));
}

static void race_untiled(contest *c)
{
    const char *label = "itself: untiled";
    const contender theirs = open_formula(&c->in, c->in.of->step, false);
    verify(c, label, &theirs, 0);
    warm_up(&theirs);
    print_ratio(c->name, label, race(c, &theirs));
}

/* PoCL takes its cache size from hwloc's topology. The mocked side is kernweave's here, so that a
 * ratio below 1 is a loss as elsewhere. */
static void race_mocked(contest *c, const char *label, const char *cache)
{
    char *words[] = {
        format("HWLOC_SYNTHETIC=numa:1(memory=16GB) %s pu:%d", cache, omp_get_num_procs()),
        sibling_program("bench"), format("--serve=%s", c->in.of->name),
        format("--size=%lld", (long long)c->in.size), format("--warm=%d", options.warm)};
    const contender theirs = open_child(
        (const char *[]){"KW_CACHE=off", words[0], words[1], words[2], words[3], words[4], NULL},
        NULL, 0);
    verify(c, label, &theirs, 0);
    const medians time = race(c, &theirs);
    print_ratio(c->name, label, (medians){time.theirs, time.ours, 1 / time.ratio});
    for (size_t n = 0; n < COUNT(words); n++)
        free(words[n]);
}

static void race_all(contest *c)
{
    const application *of = c->in.of;
    if (of->peer && options.peers && options.cpu)
        race_peer(c);
    if (of->loop)
        race_best_c(c);
    if (of->bare)
        race_bare(c);
    if ((!of->singly || !options.cpu) && (!of->sizes[1] || options.size))
        race_untiled(c);
    if (of->mocks_caches && options.cpu) {
        race_mocked(c, "itself: told of a 32 KiB cache, against the truth",
                    "l1:1(size=32768) core:1");
        race_mocked(c, "itself: told of no cache, against the truth", "core:1");
    }
    if (of->weighs_stages)
        print_value(c->name, "memory for its fields, in % of the state's",
                    100 * stage_memory(&c->ours));
}

static void measure_at(const application *of, int64_t size)
{
    contest c = {instance_of(of, size)};
    snprintf(c.name, sizeof c.name, of->sizes[1] ? "%s %lld²" : "%s", of->name, (long long)size);
    c.start = snapshot_new(&c.in, false);
    c.our_result = snapshot_new(&c.in, true);
    c.their_result = snapshot_new(&c.in, true);
    c.ours = open_formula(&c.in, of->step, true);
    c.ours.prepare(c.ours.state);
    c.ours.read(c.ours.state, &c.start);
    c.ours.run(c.ours.state);
    warm_up(&c.ours);
    time_once(&c.ours);
    c.ours.read(c.ours.state, &c.our_result);
    race_all(&c);
    if (options.verbose)
        fputs(kw_sequence_explain(formula_sequence(&c.ours)), stderr);
    c.ours.close(c.ours.state);
    snapshot_free(&c.start);
    snapshot_free(&c.our_result);
    snapshot_free(&c.their_result);
}

void measure_application(const application *of)
{
    if (options.size)
        measure_at(of, options.size);
    for (int n = 0; n < MAX_SIZES && of->sizes[n] && !options.size; n++)
        measure_at(of, of->sizes[n]);
}

void serve_application(const application *of)
{
    const instance in = instance_of(of, options.size ? options.size : of->sizes[0]);
    const contender side = open_formula(&in, of->step, true);
    snapshot result = snapshot_new(&in, true);
    time_once(&side);
    side.read(side.state, &result);
    for (int n = 0; n < in.count; n++) {
        char *path = format("%s.result", of->variables[n].name);
        FILE *file = result.of[n] ? fopen(path, "w") : NULL;
        require(!result.of[n] || (file && fwrite(result.of[n], variable_bytes(&in, n), 1, file) &&
                                  !fclose(file)),
                "cannot write a result");
        free(path);
    }
    snapshot_free(&result);
    warm_up(&side);
    puts("kernweave");
    while (getchar() != EOF)
        printf("%.9g\n", time_once(&side));
    side.close(side.state);
}
