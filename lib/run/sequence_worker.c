/* Started runs. A thread works through the context's queue of them, and ends when that is empty.
 * The context is that thread's until a later call joins it. */
#include "data/scalar.h"
#include "run/sequence.h"
#include "runtime/guest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A longer time-out is as good as none, and might not fit a time_t. */
#define LONGEST_WAIT 1e9

/* A run of a sequence, or a scalar's value for the runs after it. */
typedef struct job {
    struct job *next;
    kw_sequence *sequence;
    int64_t times;
    unsigned stops; /* the sequence's count when the run was started */
    kw_scalar *scalar;
    int64_t value;
} job;

typedef struct kwi_worker {
    pthread_t thread;
    pthread_mutex_t lock; /* guards the queue, and each sequence's outcome */
    pthread_cond_t ended;
    job *first, *last; /* the first is in hand */
    job *last_run;
} kwi_worker;

static _Thread_local const kw_context *served;

static kw_status thread_failure(int code)
{
    return kwi_fail(KW_ERROR_MEMORY, "no thread can be set up for a sequence: error %d", code);
}

static kwg_phrase name_of(const kw_sequence *sequence)
{
    return kwg_describe_name(sequence->executable.name, "sequence");
}

/* With the lock held, like the next three. */
static void push(kwi_worker *worker, job *next)
{
    *(worker->first ? &worker->last->next : &worker->first) = next;
    worker->last = next;
    if (next->sequence) {
        worker->last_run = next;
        next->sequence->outcome.has_started = true;
        if (!next->sequence->outcome.runs++)
            next->sequence->completed = 0;
    }
}

static void pop(kwi_worker *worker)
{
    job *done = worker->first;
    worker->first = done->next;
    if (worker->last_run == done)
        worker->last_run = NULL;
    if (done->sequence)
        done->sequence->outcome.runs--;
    else
        kwi_scalar_store(done->scalar, done->value);
    free(done);
}

/* Later runs would compute on what the failed one left, so they fail with it. */
static void fail_all(kw_context *context, kw_status status)
{
    kwi_worker *worker = context->worker;
    const kw_sequence *failed = worker->first->sequence;
    char cause[KWI_ERROR_SIZE];
    snprintf(cause, sizeof cause, "%s", kw_error());
    kwi_fail(status, "the started run of %s failed: %s", name_of(failed).text, cause);
    const uint64_t number = kwi_context_postpone(context, status);
    for (; worker->first; pop(worker)) {
        kw_sequence *sequence = worker->first->sequence;
        if (!sequence)
            continue;
        sequence->outcome.status = status;
        sequence->outcome.postponed = number;
        snprintf(sequence->outcome.message, KWI_ERROR_SIZE, "%s",
                 sequence == failed ? cause : kw_error());
    }
}

static void end_run(kw_context *context, kw_status status)
{
    kwi_worker *worker = context->worker;
    if (status) {
        fail_all(context, status);
    } else {
        worker->first->sequence->outcome.status = KW_OK;
        do
            pop(worker);
        while (worker->first && worker->first->scalar);
    }
    pthread_cond_broadcast(&worker->ended);
}

static kw_status make_run(const job *run)
{
    kw_sequence *sequence = run->sequence;
    const kw_status status = kwi_sequence_begin(sequence, run->times);
    if (sequence->stops != run->stops)
        sequence->stopping = true;
    return status ? status : kwi_sequence_replay(sequence, run->times, true);
}

static void *serve(void *data)
{
    kw_context *context = data;
    kwi_worker *worker = context->worker;
    served = context;
    pthread_mutex_lock(&worker->lock);
    for (const job *run; (run = worker->first);) {
        pthread_mutex_unlock(&worker->lock);
        const kw_status status = make_run(run);
        pthread_mutex_lock(&worker->lock);
        end_run(context, status);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* The thread takes only the signals that its own faults raise. */
static int create_thread(kw_context *context)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked, earlier;
    sigfillset(&blocked);
    for (size_t n = 0; n < KWG_COUNT(faults); n++)
        sigdelset(&blocked, faults[n]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    const int code = pthread_create(&context->worker->thread, NULL, serve, context);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return code;
}

/* Whether the calling thread has to leave the context to the worker, or join that first. */
static bool is_lent(const kw_context *context)
{
    return context->started && served != context && !kwi_forked();
}

static void join(kw_context *context)
{
    if (served == context)
        return;
    if (!kwi_forked())
        pthread_join(context->worker->thread, NULL);
    context->started = false;
}

/* False if the worker has nothing left to do, and so takes no more. */
static bool queue_run(kw_context *context, job *run)
{
    kwi_worker *worker = context->worker;
    pthread_mutex_lock(&worker->lock);
    const bool busy = worker->first;
    if (busy)
        push(worker, run);
    pthread_mutex_unlock(&worker->lock);
    return busy;
}

static kw_status check_first_run(kw_sequence *sequence, int64_t times)
{
    kw_context *context = sequence->executable.context;
    if (sequence->split ? kwi_sequence_enter_idle(sequence) : kwi_sequence_enter(sequence))
        return kwi_last_status();
    if (context->replaying)
        return kwi_fail(KW_ERROR_STATE, "a host call cannot start a sequence, only run one");
    return kwi_context_raise_postponed(context) ? kwi_last_status()
                                                : kwi_sequence_begin(sequence, times);
}

kw_status kw_sequence_start(kw_sequence *sequence, int64_t times)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    kw_context *context = sequence->executable.context;
    job *run = malloc(sizeof *run);
    if (!run)
        return kwi_out_of_memory();
    *run = (job){.sequence = sequence, .times = times, .stops = sequence->stops};
    if (is_lent(context) && queue_run(context, run))
        return KW_OK;
    kw_status status = check_first_run(sequence, times);
    if (status) {
        free(run);
        return status;
    }
    pthread_mutex_lock(&context->worker->lock);
    push(context->worker, run);
    context->started = true;
    const int code = create_thread(context);
    if (code) {
        context->started = false;
        end_run(context, thread_failure(code));
        status = kwi_context_raise_postponed(context);
    }
    pthread_mutex_unlock(&context->worker->lock);
    return status;
}

/* Values that no run lies between replace each other, so the queue stays short. */
static kw_status set_after_runs(kw_context *context, kw_scalar *scalar, int64_t value, bool *queued)
{
    if (!is_lent(context))
        return KW_OK;
    kwi_worker *worker = context->worker;
    pthread_mutex_lock(&worker->lock);
    *queued = worker->first;
    job *setting = worker->last_run;
    while (setting && setting->scalar != scalar)
        setting = setting->next;
    if (*queued && !setting && (setting = calloc(1, sizeof *setting))) {
        setting->scalar = scalar;
        push(worker, setting);
    }
    if (setting)
        setting->value = value;
    pthread_mutex_unlock(&worker->lock);
    return *queued && !setting ? kwi_out_of_memory() : KW_OK;
}

static int init_worker(kwi_worker *worker)
{
    pthread_condattr_t attributes;
    int code = pthread_condattr_init(&attributes);
    if (code)
        return code;
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    code = pthread_cond_init(&worker->ended, &attributes);
    pthread_condattr_destroy(&attributes);
    if (code)
        return code;
    code = pthread_mutex_init(&worker->lock, NULL);
    if (code)
        pthread_cond_destroy(&worker->ended);
    return code;
}

kw_status kwi_worker_open(kw_context *context)
{
    if (context->worker)
        return KW_OK;
    kwi_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return kwi_out_of_memory();
    const int code = init_worker(worker);
    if (code) {
        free(worker);
        return thread_failure(code);
    }
    context->worker = worker;
    context->hooks.wait = join;
    context->hooks.set_after_runs = set_after_runs;
    return KW_OK;
}

void kwi_worker_close(kw_context *context)
{
    kwi_worker *worker = context->worker;
    if (!kwi_forked()) {
        pthread_mutex_lock(&worker->lock);
        for (const job *queued = worker->first; queued; queued = queued->next)
            if (queued->sequence)
                kw_sequence_stop(queued->sequence);
        pthread_mutex_unlock(&worker->lock);
        kwi_context_settle(context);
        pthread_cond_destroy(&worker->ended);
        pthread_mutex_destroy(&worker->lock);
    }
    free(worker);
    context->worker = NULL;
    context->started = false;
}

static struct timespec time_after(double seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    seconds += 1e-9 * (double)time.tv_nsec;
    time.tv_sec += (time_t)seconds;
    time.tv_nsec = (long)(1e9 * (seconds - floor(seconds)));
    return time;
}

/* With the lock held. */
static kw_status wait_for_end(const kw_sequence *sequence, double seconds)
{
    kw_context *context = sequence->executable.context;
    kwi_worker *worker = context->worker;
    const kwi_outcome *outcome = &sequence->outcome;
    const kwg_phrase name = name_of(sequence);
    if (!outcome->has_started)
        return kwi_fail(KW_ERROR_STATE, "%s has not been started: call kw_sequence_start",
                        name.text);
    if (outcome->runs && served == context)
        return kwi_fail(KW_ERROR_STATE,
                        "%s cannot be awaited by one of its own host calls, or by one of a run "
                        "ahead of it",
                        name.text);
    const bool limited = seconds >= 0 && seconds < LONGEST_WAIT;
    const struct timespec deadline = time_after(limited ? seconds : 0);
    for (int code = 0; outcome->runs && !code;)
        code = limited ? pthread_cond_timedwait(&worker->ended, &worker->lock, &deadline)
                       : pthread_cond_wait(&worker->ended, &worker->lock);
    if (outcome->runs)
        return kwi_fail(KW_TIMEOUT, "%s is still running", name.text);
    if (!outcome->status)
        return KW_OK;
    kwi_context_drop_postponed(context, outcome->postponed);
    return kwi_fail(outcome->status, "%s", outcome->message);
}

kw_status kw_sequence_await(kw_sequence *sequence, double seconds)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    if (kwi_check_fork())
        return kwi_last_status();
    if (isnan(seconds))
        return kwi_fail(KW_ERROR_ARGUMENT, "the time to wait for %s is not a number",
                        name_of(sequence).text);
    kwi_worker *worker = sequence->executable.context->worker;
    pthread_mutex_lock(&worker->lock);
    const kw_status status = wait_for_end(sequence, seconds);
    pthread_mutex_unlock(&worker->lock);
    return status;
}

bool kw_sequence_running(kw_sequence *sequence)
{
    if (!sequence || kwi_forked() || !sequence->executable.context->worker)
        return false;
    kwi_worker *worker = sequence->executable.context->worker;
    pthread_mutex_lock(&worker->lock);
    const bool running = sequence->outcome.runs;
    pthread_mutex_unlock(&worker->lock);
    return running;
}

/* It takes no lock, so that a signal handler may call it. The count reaches the runs that have not
 * begun, since each resets the flag. */
kw_status kw_sequence_stop(kw_sequence *sequence)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    sequence->stops++;
    sequence->stopping = true;
    return KW_OK;
}
