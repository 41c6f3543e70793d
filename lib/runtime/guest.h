/* Keeping the driver's hands off what belongs to the program. */
#ifndef KWI_GUEST_H
#define KWI_GUEST_H

#include <kernweave/base.h>
#include <signal.h>

typedef struct kwi_visit {
    sigset_t mask;
    stack_t alternate_stack;
} kwi_visit;

/* Bracket the calls in which a driver starts up: the second puts back the signal handlers, the
 * alternate stack and the locale. Threads that the driver starts between them never take the
 * program's signals, and have room for private arrays whatever `ulimit -s` says. One thread visits
 * at a time. */
void kwi_visit_begin(kwi_visit *visit);
void kwi_visit_end(const kwi_visit *visit);

/* Bracket a call in which a driver runs a command and waits for it, which fails if the program
 * ignores SIGCHLD or reaps children in its handler. One thread does so at a time. */
void kwi_children_begin(void);
void kwi_children_end(void);
bool kwi_children_ignored(void);

/* The size of the calling thread's stack; 0 if it cannot be told. */
size_t kwi_stack_bytes(void);

/* From this call on, kwi_forked is true in every child. */
kw_status kwi_watch_forks(void);

/* The driver's threads are gone in such a child, so even a release could hang. */
bool kwi_forked(void);

#endif
