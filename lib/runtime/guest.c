// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define _GNU_SOURCE /* for the default attributes of threads */
#include "runtime/guest.h"

#include "base/error.h"
#include "runtime/device.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STANDARD_SIGNALS = 32, LOCALE_NAME_SIZE = 1024, LEAST_STACK_BYTES = 16 << 20 };

static pthread_mutex_t visit_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_actions[STANDARD_SIGNALS];
static char saved_locale[LOCALE_NAME_SIZE];

static size_t saved_stack_bytes;
static struct sigaction saved_child_action;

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

/* Gives the size before. */
static size_t set_default_stack(size_t least, size_t most)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_default_np(&attributes))
        return 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    if (!pthread_attr_setstacksize(&attributes, bytes < least  ? least
                                                : bytes > most ? most
                                                               : bytes))
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

size_t kwi_stack_bytes(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

void kwi_visit_begin(kwi_visit *visit)
{
    pthread_mutex_lock(&visit_lock);
    block_outside_signals(&visit->mask);
    sigaltstack(NULL, &visit->alternate_stack);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &saved_actions[number]);
    snprintf(saved_locale, sizeof saved_locale, "%s", setlocale(LC_ALL, NULL));
    saved_stack_bytes = set_default_stack(LEAST_STACK_BYTES, SIZE_MAX);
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
    set_default_stack(saved_stack_bytes, saved_stack_bytes);
    if (strcmp(saved_locale, setlocale(LC_ALL, NULL)) != 0)
        setlocale(LC_ALL, saved_locale);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        restore_action(number);
    sigaltstack(&visit->alternate_stack, NULL);
    pthread_mutex_unlock(&visit_lock);
    pthread_sigmask(SIG_SETMASK, &visit->mask, NULL);
}

static bool ignores_children(const struct sigaction *action)
{
    return action->sa_handler == SIG_IGN || action->sa_flags & SA_NOCLDWAIT;
}

static bool is_default(const struct sigaction *action)
{
    return action->sa_handler == SIG_DFL && !ignores_children(action);
}

void kwi_children_begin(void)
{
    pthread_mutex_lock(&visit_lock);
    sigaction(SIGCHLD, NULL, &saved_child_action);
    if (!is_default(&saved_child_action))
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

/* Children of the program's own that ended meanwhile are treated as it asked. */
void kwi_children_end(void)
{
    const struct sigaction action = saved_child_action;
    if (!is_default(&action))
        sigaction(SIGCHLD, &action, NULL);
    while (ignores_children(&action) && waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    pthread_mutex_unlock(&visit_lock);
    if (!is_default(&action))
        kill(getpid(), SIGCHLD);
}

bool kwi_children_ignored(void)
{
    struct sigaction action;
    pthread_mutex_lock(&visit_lock);
    sigaction(SIGCHLD, NULL, &action);
    pthread_mutex_unlock(&visit_lock);
    return ignores_children(&action);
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
