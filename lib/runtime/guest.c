#include "runtime/guest.h"

#include "base/error.h"
#include "runtime/device.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { STANDARD_SIGNALS = 32, LOCALE_NAME_SIZE = 1024 };

static pthread_mutex_t visit_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_actions[STANDARD_SIGNALS];
static char saved_locale[LOCALE_NAME_SIZE];

static atomic_bool watching_forks;
static bool forked;

static void block_outside_signals(sigset_t *previous)
{
    static const int own_thread[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t n = 0; n < KWG_COUNT(own_thread); n++)
        sigdelset(&blocked, own_thread[n]);
    pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

void kwi_visit_begin(kwi_visit *visit)
{
    pthread_mutex_lock(&visit_lock);
    block_outside_signals(&visit->mask);
    sigaltstack(NULL, &visit->alternate_stack);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &saved_actions[number]);
    snprintf(saved_locale, sizeof saved_locale, "%s", setlocale(LC_ALL, NULL));
}

static void restore_action(int number)
{
    struct sigaction current;
    if (!sigaction(number, NULL, &current) &&
        current.sa_handler != saved_actions[number].sa_handler)
        sigaction(number, &saved_actions[number], NULL);
}

void kwi_visit_end(const kwi_visit *visit)
{
    if (strcmp(saved_locale, setlocale(LC_ALL, NULL)) != 0)
        setlocale(LC_ALL, saved_locale);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        restore_action(number);
    sigaltstack(&visit->alternate_stack, NULL);
    pthread_mutex_unlock(&visit_lock);
    pthread_sigmask(SIG_SETMASK, &visit->mask, NULL);
}

static void note_fork(void)
{
    forked = true;
}

/* Threads that race here register the handler twice, which does no harm. */
kw_status kwi_watch_forks(void)
{
    if (!watching_forks && pthread_atfork(NULL, NULL, note_fork))
        return kwi_out_of_memory();
    watching_forks = true;
    return kwi_check_fork();
}

bool kwi_forked(void)
{
    return forked;
}

kw_status kwi_check_fork(void)
{
    if (!forked)
        return KW_OK;
    return kwi_fail(KW_ERROR_STATE, "this process was forked after OpenCL was opened, and the "
                                    "driver does not survive a fork: fork before the first "
                                    "kw_open or kw_device_count, or exec in the child");
}
