/* Memory that is freed all at once, and the way out of a compilation that cannot go on. */
#ifndef KWG_ARENA_H
#define KWG_ARENA_H

#include <kernweave/base.h>
#include <setjmp.h>

#define KWG_PRINTF(format_index, first_index)                                                      \
    __attribute__((__format__(__printf__, format_index, first_index)))
#define KWG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { KWG_MESSAGE_SIZE = 1024 };

/* Where a failure lands. The compiler keeps all it has in arenas, so a jump leaks nothing. */
typedef struct kwg_escape {
    jmp_buf landing;
    kw_status status;
    char message[KWG_MESSAGE_SIZE];
} kwg_escape;

/* A zeroed arena is empty. Out of memory, it jumps to its escape, or without one returns NULL. */
typedef struct kwg_arena {
    struct kwg_chunk *chunks, *spares;
    size_t used, capacity;
    kwg_escape *escape;
} kwg_arena;

/* Zeroed memory for `count` items. */
void *kwg_alloc(kwg_arena *arena, size_t count, size_t size);
#define KWG_NEW(arena, type, count) ((type *)kwg_alloc(arena, (size_t)(count), sizeof(type)))

void *kwg_copy(kwg_arena *arena, const void *data, size_t bytes);
char *kwg_copy_string(kwg_arena *arena, const char *string);
void kwg_arena_free(kwg_arena *arena);

/* The second takes back, for reuse, all that was allocated since the first. */
kwg_arena kwg_arena_mark(kwg_arena *arena);
void kwg_arena_rewind(kwg_arena *arena, kwg_arena mark);

_Noreturn void kwg_refuse(kwg_escape *escape, kw_status status, const char *format, ...)
    KWG_PRINTF(3, 4);

/* Calls `work`, and returns the status that it refused with, if any. */
kw_status kwg_attempt(kwg_escape *escape, void (*work)(void *data), void *data);

/* A growing array in an arena. Growth moves the items. */
#define KWG_LIST(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        int count, capacity;                                                                       \
    }

/* Makes room for one more item; false if there is no memory. */
#define KWG_RESERVE(arena, list)                                                                   \
    ((list).count < (list).capacity ||                                                             \
     kwg_grow(arena, (void *)&(list).at, &(list).capacity, sizeof((list).at[0])))

/* Appends a zeroed item and gives its address. The arena must have an escape. */
#define KWG_PUSH(arena, list) ((void)KWG_RESERVE(arena, list), &(list).at[(list).count++])

/* An empty list has no items to point past. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KWG_EACH(type, item, list)                                                                 \
    for (type *item = (list).at; (list).count && item < (list).at + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

bool kwg_grow(kwg_arena *arena, void *items_pointer, int *capacity, size_t size);

#endif
