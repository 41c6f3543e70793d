/* Runs on a thread of their own. The context is that thread's until a later call joins it. */
#include "run/sequence.h"
#include "runtime/guest.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

/* A longer time-out is as good as none, and might not fit a time_t. */
#define LONGEST_WAIT 1e9

static _Thread_local const kw_sequence *served;

static kw_status thread_failure(int code)
{
    return kwi_fail(KW_ERROR_MEMORY, "no thread can be set up for a sequence: error %d", code);
}

kw_status kwi_worker_open(kwi_worker *worker)
{
    pthread_condattr_t attributes;
    int code = pthread_condattr_init(&attributes);
    if (code)
        return thread_failure(code);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    code = pthread_cond_init(&worker->ended, &attributes);
    pthread_condattr_destroy(&attributes);
    if (code)
        return thread_failure(code);
    code = pthread_mutex_init(&worker->lock, NULL);
    if (code)
        pthread_cond_destroy(&worker->ended);
    return code ? thread_failure(code) : KW_OK;
}

void kwi_worker_close(kwi_worker *worker)
{
    if (kwi_forked())
        return;
    pthread_cond_destroy(&worker->ended);
    pthread_mutex_destroy(&worker->lock);
}

static void set_state(kwi_worker *worker, bool running, kw_status status)
{
    pthread_mutex_lock(&worker->lock);
    worker->has_started = true;
    worker->running = running;
    worker->status = status;
    snprintf(worker->message, sizeof worker->message, "%s", status ? kw_error() : "");
    pthread_cond_broadcast(&worker->ended);
    pthread_mutex_unlock(&worker->lock);
}

static void *serve(void *data)
{
    kw_sequence *sequence = data;
    served = sequence;
    set_state(&sequence->worker, false,
              kwi_sequence_replay(sequence, sequence->worker.times, true));
    return NULL;
}

/* The thread takes only the signals that its own faults raise. */
static int create_thread(kw_sequence *sequence)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked, earlier;
    sigfillset(&blocked);
    for (size_t n = 0; n < KWG_COUNT(faults); n++)
        sigdelset(&blocked, faults[n]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    const int code = pthread_create(&sequence->worker.thread, NULL, serve, sequence);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return code;
}

kw_status kw_sequence_start(kw_sequence *sequence, int64_t times)
{
    const kw_status status = kwi_sequence_begin(sequence, times);
    if (status)
        return status;
    kw_context *context = sequence->executable.context;
    if (context->replaying)
        return kwi_fail(KW_ERROR_STATE, "a host call cannot start a sequence, only run one");
    sequence->worker.times = times;
    set_state(&sequence->worker, true, KW_OK);
    context->started = sequence;
    const int code = create_thread(sequence);
    if (!code)
        return KW_OK;
    context->started = NULL;
    set_state(&sequence->worker, false, thread_failure(code));
    return kwi_last_status();
}

void kwi_sequences_wait(kw_context *context)
{
    if (!context->started || context->started == served)
        return;
    if (!kwi_forked())
        pthread_join(context->started->worker.thread, NULL);
    context->started = NULL;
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
static void wait_for_end(kwi_worker *worker, double seconds)
{
    const bool limited = seconds >= 0 && seconds < LONGEST_WAIT;
    const struct timespec deadline = time_after(limited ? seconds : 0);
    int code = 0;
    while (worker->running && !code)
        code = limited ? pthread_cond_timedwait(&worker->ended, &worker->lock, &deadline)
                       : pthread_cond_wait(&worker->ended, &worker->lock);
}

static kw_status outcome(const kwi_worker *worker, const char *name)
{
    if (!worker->has_started)
        return kwi_fail(KW_ERROR_STATE, "%s has not been started: call kw_sequence_start", name);
    if (worker->running)
        return kwi_fail(KW_TIMEOUT, "%s is still running", name);
    return worker->status ? kw_error_set(worker->status, worker->message) : KW_OK;
}

kw_status kw_sequence_await(kw_sequence *sequence, double seconds)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    if (kwi_check_fork())
        return kwi_last_status();
    const kwg_phrase name = kwg_describe_name(sequence->executable.name, "sequence");
    if (isnan(seconds))
        return kwi_fail(KW_ERROR_ARGUMENT, "the time to wait for %s is not a number", name.text);
    if (sequence == served)
        return kwi_fail(KW_ERROR_STATE, "%s cannot be awaited by one of its own host calls",
                        name.text);
    pthread_mutex_lock(&sequence->worker.lock);
    wait_for_end(&sequence->worker, seconds);
    const kw_status status = outcome(&sequence->worker, name.text);
    pthread_mutex_unlock(&sequence->worker.lock);
    return status;
}

bool kw_sequence_running(kw_sequence *sequence)
{
    if (!sequence || kwi_forked())
        return false;
    pthread_mutex_lock(&sequence->worker.lock);
    const bool running = sequence->worker.running;
    pthread_mutex_unlock(&sequence->worker.lock);
    return running;
}

kw_status kw_sequence_stop(kw_sequence *sequence)
{
    if (!sequence)
        return kwi_fail_null("sequence");
    sequence->stopping = true;
    return KW_OK;
}
