/* kw_evaluate keeps a sequence for each of its latest texts, among the context's own. One is used
 * again while every word of its text names what it did. */
#include "step/state.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_KEPT = 32 };

typedef struct kwi_evaluation {
    uint64_t last_use, meaning;
    char *words; /* the text's different words, each with a terminator, and then an empty one */
    char text[];
} kwi_evaluation;

void kwi_evaluation_free(kwi_evaluation *evaluation)
{
    free(evaluation);
}

static kwi_evaluation *evaluation_of(const kw_sequence *sequence)
{
    return sequence->hooks.state ? sequence->hooks.state->evaluation : NULL;
}

static bool has_word(const kwi_evaluation *evaluation, const char *name)
{
    for (const char *word = evaluation->words; *word; word += strlen(word) + 1)
        if (!strcmp(word, name))
            return true;
    return false;
}

/* Freeing an array must give its memory back, and a wrap's to the caller. */
static void forget_name(kw_context *context, const kwi_symbol *symbol)
{
    for (kw_sequence *sequence = context->sequences, *next; sequence; sequence = next) {
        next = sequence->next;
        if (evaluation_of(sequence) && has_word(evaluation_of(sequence), symbol->name))
            kw_sequence_free(sequence);
    }
}

/* A hash of the objects and functions that the words name. Ids are never reused. */
static uint64_t meaning_of(const kw_context *context, const kwi_evaluation *evaluation)
{
    uint64_t hash = 0;
    for (const char *word = evaluation->words; *word; word += strlen(word) + 1)
        for (int functions = 0; functions < 2; functions++) {
            kwi_symbol *symbol = NULL;
            const int count = kwi_symbols_named(&context->pool.symbols, word, functions, &symbol);
            hash = kwg_mix(hash, count == 1 ? symbol->id : (uint64_t)count + 1);
        }
    return hash;
}

typedef struct listing {
    kwi_evaluation *evaluation;
    kwg_arena scratch;
} listing;

static void list_words(void *data)
{
    static const char letters[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    listing *job = data;
    kwg_map seen = {.arena = &job->scratch};
    char *word = job->evaluation->words;
    for (const char *at = job->evaluation->text; *(at += strcspn(at, letters));) {
        const size_t length = strspn(at, letters);
        memcpy(word, at, length);
        word[length] = '\0';
        at += length;
        if (kwi_is_identifier(word) && !kwg_map_find(&seen, kwi_name_hash(word))) {
            kwg_map_put(&seen, kwi_name_hash(word), true);
            word += length + 1;
        }
    }
    *word = '\0';
}

static kw_status remember(kw_sequence *sequence, const char *text)
{
    const size_t size = strlen(text) + 1;
    kwi_evaluation *evaluation = malloc(sizeof *evaluation + 2 * size + 1);
    if (!evaluation)
        return kwi_out_of_memory();
    sequence->hooks.state->evaluation = evaluation;
    memcpy(evaluation->text, text, size);
    evaluation->words = evaluation->text + size;
    kwg_escape escape;
    listing job = {evaluation, {.escape = &escape}};
    const kw_status status = kwg_attempt(&escape, list_words, &job);
    kwg_arena_free(&job.scratch);
    if (status)
        return kwi_out_of_memory();
    evaluation->meaning = meaning_of(sequence->executable.context, evaluation);
    sequence->executable.context->hooks.forget_name = forget_name;
    return KW_OK;
}

static kw_sequence *sequence_for(kw_context *context, const char *text, kwi_step_reader *read)
{
    kw_sequence *found = NULL, *oldest = NULL;
    uint64_t latest_use = 0;
    int kept = 0;
    for (kw_sequence *sequence = context->sequences; sequence; sequence = sequence->next) {
        const kwi_evaluation *evaluation = evaluation_of(sequence);
        if (!evaluation)
            continue;
        kept++;
        latest_use = evaluation->last_use > latest_use ? evaluation->last_use : latest_use;
        if (!oldest || evaluation->last_use < evaluation_of(oldest)->last_use)
            oldest = sequence;
        if (!strcmp(evaluation->text, text))
            found = sequence;
    }
    if (!found || evaluation_of(found)->meaning != meaning_of(context, evaluation_of(found))) {
        kw_sequence_free(found ? found : kept >= MAX_KEPT ? oldest : NULL);
        found = kw_sequence_new(context, NULL);
        if (!found || kw_sequence_tiling(found, false) || read(found, text) ||
            remember(found, text)) {
            kw_sequence_free(found);
            return NULL;
        }
    }
    evaluation_of(found)->last_use = latest_use + 1;
    return found;
}

kw_status kwi_steps_evaluate(kw_context *context, const char *text, kwi_step_reader *read)
{
    if (!text)
        return kwi_fail(KW_ERROR_ARGUMENT, "the formula is NULL");
    kw_sequence *sequence = kwi_context_enter(context) ? NULL : sequence_for(context, text, read);
    if (!sequence)
        return kwi_last_status();
    const kw_status status = kwi_executable_plan(&sequence->executable);
    if (status) {
        kw_sequence_free(sequence);
        return status;
    }
    /* A wrap's twin must be settled, which only a run does. */
    const kwi_compiled *compiled = sequence->executable.current;
    return compiled->has_host_steps || compiled->has_wraps || compiled->plan.scheduling.stops
               ? kw_sequence_run(sequence, 1)
               : kwi_executable_compute(&sequence->executable);
}
