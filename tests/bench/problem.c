/* Runs a problem against each of its rivals in turn. */
#include "problem.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct contest {
    workload work;
    contender ours;
    void *our_result, *their_result; /* of the first run */
} contest;

/* Opens, builds and warms what a first run does, and compares its result with the library's. */
static bool first_run_agrees(contest *c, const contender *theirs, double tolerance)
{
    const problem *of = c->work.of;
    if (theirs->run)
        theirs->run(theirs->state);
    if (!theirs->read)
        return true;
    theirs->read(theirs->state, c->their_result);
    if (tolerance < 0)
        tolerance = of->tolerance ? of->tolerance : of->type == KW_F32 ? 1e-5 : 1e-13;
    return results_agree(&c->work, c->our_result, c->their_result, tolerance);
}

static const double usual_tolerance = -1, same_bits = 0, half_tolerance = 5e-3;

/* Prints one row, and closes the rival. */
static void race(contest *c, const char *label, const contender *theirs)
{
    medians time = time_in_turn(&c->ours, theirs);
    char against[160];
    if (theirs->unit)
        snprintf(against, sizeof against, "%s: %s, %.1f G%s/s", label, theirs->note,
                 theirs->needed / time.theirs / 1e9, theirs->unit);
    else
        snprintf(against, sizeof against, "%s%s%s", label, *theirs->note ? ": " : "", theirs->note);
    time.ours /= c->work.steps;
    time.theirs /= c->work.steps;
    print_ratio(c->work.of->name, against, time);
    theirs->close(theirs->state);
}

static void race_loop(contest *c, const baseline *loop)
{
    const contender theirs = open_loop(&c->work, loop);
    if (!first_run_agrees(c, &theirs, loop->tolerance ? loop->tolerance : usual_tolerance))
        print_disagreement(c->work.of->name, loop->label);
    race(c, loop->label, &theirs);
}

/* The faster of two runs, or one that is long enough to trust. */
static double trial(const contender *side)
{
    const double first = time_once(side);
    return first > 0.2 ? first : fmin(first, time_once(side));
}

/* Races the fastest variant. One with another result is the library's fault only if it is the
 * library itself, which must give the same bits. */
static void race_best(contest *c, const char *label, opener *open, double tolerance)
{
    const char *name = c->work.of->name;
    contender best = {0}, next = open(&c->work, 0);
    double best_time = INFINITY;
    for (int variant = 1; next.state; next = open(&c->work, variant++)) {
        const bool agrees = first_run_agrees(c, &next, tolerance);
        const double time = trial(&next);
        if (options.verbose)
            fprintf(stderr, "%s, %s %s: %.3g s a step\n", name, label, next.note,
                    time / c->work.steps);
        if (!agrees && tolerance == same_bits)
            print_disagreement(name, next.note);
        else if (!agrees)
            snprintf(next.note + strlen(next.note), 20, ", other result");
        const contender slower = time < best_time ? best : next;
        best = time < best_time ? next : best;
        best_time = fmin(time, best_time);
        if (slower.close)
            slower.close(slower.state);
    }
    if (best.state)
        race(c, label, &best);
    else if (*next.note)
        print_note(name, label, next.note);
}

static void race_limit(contest *c)
{
    const problem *of = c->work.of;
    if (kw_context_property(library_context(&c->ours), KW_PROPERTY_TYPE) != KW_CPU)
        race_best(c, "bandwidth", open_device_copy, usual_tolerance);
    else if (of->flops)
        race_best(c, "FMA peak", open_fma_peak, usual_tolerance);
    else
        race_best(c, "bandwidth", open_bandwidth, usual_tolerance);
}

static void race_round_length(contest *c)
{
    workload round = workload_new(c->work.of, c->work.of->round_extent);
    const contender theirs = open_library(&round);
    theirs.run(theirs.state);
    race(c, "a round length", &theirs);
    workload_free(&round);
}

/* The side with halves is kernweave's here, so that its gain is a ratio above 1. */
static void race_halves(contest *c)
{
    const char *name = c->work.of->name, *label = "itself: stored as f16, against f32";
    const contender halves = open_halves(&c->work);
    if (!first_run_agrees(c, &halves, half_tolerance))
        print_disagreement(name, label);
    if (c->work.of->form == SEQUENCE)
        warm_up(&halves);
    medians time = time_in_turn(&halves, &c->ours);
    time.ours /= c->work.steps;
    time.theirs /= c->work.steps;
    print_ratio(name, label, time);
    halves.close(halves.state);
}

static void race_peers(contest *c)
{
    const problem *of = c->work.of;
    if (options.peers && of->peers == LATTICE)
        race_best(c, "lbmpy", open_lbmpy, usual_tolerance);
    if (options.opencl_peers || of->against_plain)
        race_best(c, "plain OpenCL", open_plain, usual_tolerance);
    if (options.opencl_peers && of->peers != NO_EXPRESSION) {
        race_best(c, "ASL", open_asl, usual_tolerance);
        race_best(c, "Boost.Compute", open_boost, usual_tolerance);
    }
}

/* A temporary that had memory would add a whole array to what the others need. */
static void count_temporaries(contest *c)
{
    double bytes = (double)kw_context_count(library_context(&c->ours), KW_COUNT_BYTES);
    for (int array = 0; array < c->work.array_count; array++)
        bytes -= c->work.start[array] ? (double)c->work.bytes[array] : 0;
    print_value(c->work.of->name, "temporaries with memory",
                fmax(0, round(bytes / (double)c->work.bytes[0])));
}

static void race_all(contest *c)
{
    const problem *of = c->work.of;
    for (const baseline *loop = of->loops; loop < of->loops + MAX_LOOPS && loop->label; loop++)
        race_loop(c, loop);
    if (of->round_extent && !options.size)
        race_round_length(c);
    if (of->form == MERGER)
        count_temporaries(c);
    if (of->bytes || of->flops)
        race_limit(c);
    if (of->form == SEQUENCE)
        race_best(c, "itself", open_untiled, same_bits);
    if (of->also_halves)
        race_halves(c);
    if (options.widths && !options.width)
        race_best(c, "best forced width", open_forced_width, same_bits);
    race_peers(c);
}

void measure_problem(const problem *of)
{
    if (of->compose)
        of->compose();
    contest c = {.work = workload_new(of, options.size)};
    c.our_result = allocate(c.work.bytes[0] + sizeof(double));
    c.their_result = allocate(c.work.bytes[0] + sizeof(double));
    c.ours = open_library(&c.work);
    c.ours.run(c.ours.state);
    c.ours.read(c.ours.state, c.our_result);
    if (of->form == SEQUENCE)
        warm_up(&c.ours);
    race_all(&c);
    c.ours.close(c.ours.state);
    free(c.our_result);
    free(c.their_result);
    workload_free(&c.work);
}
