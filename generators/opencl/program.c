/* Whole functions. Each is named after its code, so equal ones are one, here and in the cache. */
#include "opencl/program.h"

#include "opencl/writer.h"

#include <inttypes.h>
#include <string.h>

static kwg_printed *print_routine(kwg_writer *w, const kwg_routine *routine)
{
    kwg_text code = {.arena = w->arena, .depth = 1};
    w->routine = routine;
    w->unit = routine->unit;
    w->printed = KWG_NEW(w->arena, kwg_printed, 1);
    w->locals = (kwg_text){.arena = w->arena};
    w->library.used = (kwg_sections){0};
    w->body = NULL;
    w->out = &code;
    kwg_emit_block(w, &routine->prologue);
    kwg_emit_block(w, &routine->code);
    if (routine->result)
        kwg_line(&code, "return %s;", kwg_variable_name(w, routine->result));
    w->out = NULL;
    w->printed->code = kwg_string(&code);
    w->printed->locals = kwg_string(&w->locals);
    w->printed->needs = w->library.used;
    return w->printed;
}

static uint64_t hash_of(kwg_writer *w, const char *before, const kwg_printed *printed)
{
    return kwg_hash_text(
        kwg_hash_text(kwg_hash_text(0, before), kwg_unmarked(w->arena, printed->locals, false)),
        kwg_unmarked(w->arena, printed->code, false));
}

/* All that follows a stage function's first parameter. */
static const char *parameters_of(kwg_writer *w, const kwg_routine *routine)
{
    kwg_text list = {.arena = w->arena};
    for (int n = 0; n < KWG_ARGUMENTS; n++)
        if (routine->argument[n])
            kwg_print(&list, ", const long %s", routine->variables.at[routine->argument[n]].name);
    for (int n = 0; n < routine->buffers.count; n++)
        kwg_print(&list, ",\n    __global char *%sm%d",
                  routine->buffers.at[n] < 0 ? "" : "restrict ", n);
    return kwg_string(&list);
}

static const char *name_of_leaf(const kwg_tree *leaf)
{
    return leaf->stage ? leaf->stage->lead->name : "until";
}

kwg_writer *kwg_print_routines(kwg_plan *plan, kwg_arena *scratch)
{
    const kwg_unit *unit = plan->scheduling.unit;
    kwg_writer *w = KWG_NEW(scratch, kwg_writer, 1);
    *w = (kwg_writer){&plan->scheduling,
                      unit,
                      unit->target,
                      scratch,
                      .library = {.arena = scratch, .target = unit->target, .index.arena = scratch},
                      .rows.arena = scratch};
    kwg_map first_with = {.arena = scratch};
    for (int n = 0; n < plan->routines.count; n++) {
        kwg_routine *routine = plan->routines.at[n];
        routine->printed = print_routine(w, routine);
        routine->hash = hash_of(w, parameters_of(w, routine), routine->printed);
        if (!kwg_map_find(&first_with, routine->hash))
            kwg_map_put(&first_with, routine->hash, n);
        routine->twin = plan->routines.at[*kwg_map_find(&first_with, routine->hash)];
    }
    return w;
}

static bool mentions(const kwg_sections *sections, const char *code, const char *word)
{
    bool found = strstr(code, word);
    for (int n = 0; n < sections->count && !found; n++)
        found = strstr(sections->at[n]->text, word);
    return found;
}

/* PoCL compiles a kernel function several times over, but what it calls only once. There a printf
 * crashes in a function that is not inlined into the kernel. */
static const char *attribute(kwg_writer *w, const kwg_printed *printed)
{
    if (!w->target->clang)
        return "";
    return mentions(&printed->needs, kwg_unmarked(w->arena, printed->code, false), "printf")
               ? "__attribute__((always_inline)) "
               : "__attribute__((noinline)) ";
}

const char *kwg_callee_name(kwg_writer *w, const kwg_routine *callee)
{
    const kwg_printed *printed = callee->printed;
    const char *name = kwg_identifier(
        w,
        kwg_format(w->arena, "stage_%016" PRIx64, kwg_hash_text(callee->hash, w->parameter_space)),
        name_of_leaf(callee->leaf));
    w->printed->wide_atomics |= printed->wide_atomics;
    for (int n = 0; n < printed->needs.count; n++)
        kwg_library_has(&w->library, printed->needs.at[n]->name);
    if (!callee->inlined && !kwg_library_has(&w->library, name))
        kwg_library_add(&w->library, name,
                        kwg_format(w->arena,
                                   "static %s%s %s(\n    %sconst long *restrict p%s)\n{\n%s}\n\n",
                                   attribute(w, printed), callee->result ? "long" : "void", name,
                                   w->parameter_space, parameters_of(w, callee), printed->code))
            ->marked = true;
    return name;
}

/* The buffers, as declarations or as names, each after a comma. */
static const char *buffer_list(kwg_writer *w, const kwg_routine *routine, bool declared)
{
    kwg_text list = {.arena = w->arena};
    for (int n = 0; n < routine->buffer_count; n++)
        kwg_print(&list, "%sbuffer%d",
                  !declared                                   ? ", "
                  : routine->group_size[0] && !routine->meets ? ",\n    __global char *restrict "
                                                              : ",\n    __global char *",
                  n);
    return kwg_string(&list);
}

/* `name` is the kernel function's. */
static const char *function_text(kwg_writer *w, const kwg_routine *routine, const char *name)
{
    const kwg_printed *printed = w->printed;
    const int64_t *size =
        routine->group_size[0] ? routine->group_size : (const int64_t[3]){1, 1, 1};
    const char *buffers = buffer_list(w, routine, true), *names = buffer_list(w, routine, false);
    kwg_text text = {.arena = w->arena};
    if (!routine->group_size[0]) {
        kwg_print(&text,
                  "static %svoid %s_item(\n    const long item, const long items, %sconst long "
                  "*restrict table%s)\n{\n",
                  attribute(w, printed), name, w->parameter_space, buffers);
        if (routine->buffer_count)
            kwg_print(&text, "    __global char *const buffers[] = {%s};\n", names + 2);
        kwg_print(&text, "%s}\n\n", printed->code);
    }
    if (routine->passed)
        kwg_print(&text, "typedef struct { long at[%d]; } %s_table;\n\n", routine->passed, name);
    kwg_print(&text,
              "__kernel __attribute__((reqd_work_group_size(%" PRId64 ", %" PRId64 ", %" PRId64
              ")))\n",
              size[0], size[1], size[2]);
    kwg_print(&text, "void %s(%s%s)\n{\n%s", name,
              routine->passed ? kwg_format(w->arena, "const %s_table passed", name)
                              : "__global const long *restrict table",
              buffers, printed->locals);
    if (routine->passed)
        kwg_print(&text, "    const long *const table = passed.at;\n");
    if (routine->group_size[0])
        kwg_print(&text, "%s}\n\n", printed->code);
    else
        kwg_print(&text, "    %s_item(get_group_id(0), get_num_groups(0), table%s);\n}\n\n", name,
                  names);
    return text.chars;
}

static void enable(kwg_writer *w, const char *name, size_t length)
{
    const char *line =
        kwg_format(w->arena, "#pragma OPENCL EXTENSION %.*s : enable\n", (int)length, name);
    if (!kwg_library_has(&w->library, line))
        kwg_library_add(&w->library, line, line);
}

/* PoCL keeps the options from its variable even once that is unset, so only the source can tell. */
static void refuse_option(kwg_writer *w, const char *test, const char *option)
{
    if (w->target->clang && !kwg_library_has(&w->library, test))
        kwg_library_add(
            &w->library, test,
            kwg_format(w->arena,
                       "_Static_assert(%s, \"%s would give wrong results; take it out of "
                       "POCL_EXTRA_BUILD_FLAGS\");\n",
                       test, option));
}

/* The sections that go ahead of all others. */
static kwg_sections preamble(kwg_writer *w, const kwg_command *command)
{
    static const char doubles[] = "cl_khr_fp64", atomics[] = "cl_khr_int64_base_atomics";
    static const char contract[] = "#pragma OPENCL FP_CONTRACT OFF\n";
    const kwg_printed *printed = w->printed;
    const bool has_doubles =
        w->target->property[KW_PROPERTY_FP64] &&
        mentions(&printed->needs, kwg_unmarked(w->arena, printed->code, false), "double");
    w->library.used = (kwg_sections){0};
    if (!kwg_library_has(&w->library, contract))
        kwg_library_add(&w->library, contract, contract);
    if (has_doubles)
        enable(w, doubles, strlen(doubles));
    if (printed->wide_atomics && w->target->extensions && !strstr(w->target->extensions, atomics))
        kwg_refuse(w->arena->escape, KW_ERROR_LIMIT,
                   "64-bit atomics need %s, which this device lacks", atomics);
    if (printed->wide_atomics)
        enable(w, atomics, strlen(atomics));
    for (int task = 0; task < command->tasks.count; task++) {
        const kwg_stage *stage = command->tasks.at[task].routine->leaf->stage;
        for (int n = 0; stage && n < stage->kernels.count; n++)
            for (const char *name = w->unit->kernels.at[stage->kernels.at[n]].extensions;
                 name && *name; name += strcspn(name, " ") + 1)
                enable(w, name, strcspn(name, " "));
    }
    refuse_option(w, "!__FINITE_MATH_ONLY__", "-cl-fast-relaxed-math or -cl-finite-math-only");
    if (has_doubles)
        refuse_option(w, "sizeof 0.1 == 8", "-cl-single-precision-constant");
    return w->library.used;
}

typedef struct printer {
    kwg_plan *plan;
    kwg_writer *w;
    kwg_map function_with; /* by hash */
    kwg_text preamble, source;
} printer;

static void add_sections(printer *p, kwg_function *function, kwg_sections sections,
                         kwg_text *source)
{
    kwg_arena *arena = p->plan->scheduling.arena;
    for (int n = 0; n < sections.count; n++) {
        kwg_section *section = sections.at[n];
        if (!section->kept) {
            section->kept = section->marked ? kwg_unmarked(arena, section->text, false)
                                            : kwg_copy_string(arena, section->text);
            kwg_print(source, "%s",
                      section->marked ? kwg_unmarked(p->w->arena, section->text, true)
                                      : section->text);
        }
        *KWG_PUSH(arena, function->sections) = section->kept;
    }
}

static void print_function(printer *p, kwg_command *command)
{
    kwg_writer *w = p->w;
    const kwg_routine *routine = command->routine;
    kwg_arena *arena = p->plan->scheduling.arena;
    w->parameter_space = routine->passed ? "" : "__global ";
    const kwg_printed *printed = print_routine(w, routine);
    const kwg_sections first = preamble(w, command);
    uint64_t hash = kwg_hash_text(0, kwg_unmarked(w->arena, function_text(w, routine, ""), false));
    for (int n = 0; n < first.count; n++)
        hash = kwg_hash_text(hash, first.at[n]->text);
    const int64_t *known = kwg_map_find(&p->function_with, hash);
    command->function = known ? (int)*known : p->plan->functions.count;
    if (known)
        return;
    kwg_map_put(&p->function_with, hash, command->function);
    kwg_function *function = KWG_PUSH(arena, p->plan->functions);
    function->name = kwg_format(arena, "launch_%016" PRIx64, hash);
    function->groups = command->local[0] * command->local[1] * command->local[2] > 1;
    add_sections(p, function, first, &p->preamble);
    add_sections(p, function, printed->needs, &p->source);
    const char *text = function_text(w, routine, function->name);
    *KWG_PUSH(arena, function->sections) = kwg_unmarked(arena, text, false);
    kwg_print(&p->source, "/* %s */\n%s",
              kwg_unmarked(w->arena,
                           kwg_identifier(w, "for", name_of_leaf(command->tasks.at->routine->leaf)),
                           true),
              kwg_unmarked(w->arena, text, true));
}

void kwg_print_functions(kwg_plan *plan, kwg_writer *writer)
{
    kwg_arena *scratch = writer->arena;
    printer p = {plan, writer, {.arena = scratch}, {.arena = scratch}, {.arena = scratch}};
    for (int index = 0; index < plan->scheduling.schedules.count; index++)
        for (int n = 0; n < plan->commands[index].count; n++)
            if (plan->commands[index].at[n].kind == KWG_DO_LAUNCH)
                print_function(&p, &plan->commands[index].at[n]);
    plan->source = kwg_format(plan->scheduling.arena, "%s\n%s", kwg_string(&p.preamble),
                              kwg_string(&p.source));
}
