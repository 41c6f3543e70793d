/* A kernel function's arguments, and the declarations that unpack them. Only what the code asks
 * for is passed. */
#include "opencl/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_LENGTH = 24, ARGUMENT_BYTES = 8, TABLE_ROW = 8 };

void kwg_scope_begin(kwg_writer *w, kwg_scope *scope)
{
    const kwg_text empty = {.arena = w->arena, .depth = w->out->depth};
    *scope = (kwg_scope){w->scope, w->out, empty, empty, {.arena = w->arena}};
    w->scope = scope;
    w->out = &scope->code;
}

void kwg_scope_end(kwg_writer *w)
{
    const kwg_scope *scope = w->scope;
    w->scope = scope->outer;
    w->out = scope->outer_text;
    kwg_append(w->out, kwg_string(&scope->declarations), scope->declarations.length);
    kwg_append(w->out, kwg_string(&scope->code), scope->code.length);
}

/* Whether the scope has yet to declare what is at this address. */
static bool is_new(const kwg_writer *w, const void *key)
{
    const bool known = kwg_map_find(&w->scope->declared, (uintptr_t)key);
    kwg_map_put(&w->scope->declared, (uintptr_t)key, 1);
    return !known;
}

const char *kwg_identifier(kwg_writer *w, char kind, int number, const char *name)
{
    char kept[NAME_LENGTH + 1] = "";
    for (size_t n = 0; name && name[n] && n < NAME_LENGTH; n++) {
        const char lower = (char)(name[n] | ('a' - 'A'));
        const bool plain = (lower >= 'a' && lower <= 'z') || (name[n] >= '0' && name[n] <= '9');
        kept[n] = (char)(plain ? name[n] : '_');
    }
    return kwg_format(w->arena, "%c%d_%s", kind, number, kept);
}

static void add_word(kwg_writer *w, const int64_t *source, const char *name)
{
    kwg_map_put(&w->word_numbers, (uintptr_t)source, w->word_names.count);
    *KWG_PUSH(w->arena, w->word_names) = name;
    *KWG_PUSH(w->plan->arena, w->call->words) = source;
}

const char *kwg_word(kwg_writer *w, const int64_t *source, const char *name)
{
    const int64_t *number = kwg_map_find(&w->word_numbers, (uintptr_t)source);
    if (number)
        name = w->word_names.at[*number];
    else
        add_word(w, source, name);
    if (is_new(w, source))
        kwg_line(&w->scope->declarations, "const long %s = words->%s;", name, name);
    return name;
}

static const char *axis_word(kwg_writer *w, const int64_t *source, const char *owner,
                             const char *name, int axis)
{
    return kwg_word(
        w, source,
        kwg_format(w->arena, "%s_%s%.*s", owner, name, axis >= 0, &"0123"[axis < 0 ? 0 : axis]));
}

const char *kwg_part_word(kwg_writer *w, const int64_t *source, const char *name, int axis)
{
    return axis_word(w, source, kwg_format(w->arena, "p%d", w->parts), name, axis);
}

static const char *plain_name(kwg_writer *w, int object)
{
    static const char letters[] = {
        [KWG_ARRAY] = 'a',       [KWG_SCALAR] = 's', [KWG_PRIVATE_ARRAY] = 'a',
        [KWG_LOCAL_ARRAY] = 'a', [KWG_TABLE] = 'a',  [KWG_FUNCTION] = 'f'};
    const kwg_object *described = &w->unit->objects.at[object];
    return kwg_identifier(w, letters[described->kind], object, described->name);
}

const char *kwg_object_word(kwg_writer *w, int object, const int64_t *source, const char *name,
                            int axis)
{
    return axis_word(w, source, plain_name(w, object), name, axis);
}

const char *kwg_cells(kwg_writer *w)
{
    w->call->uses_cells = true;
    return "cells";
}

const char *kwg_partials(kwg_writer *w)
{
    w->call->uses_partials = true;
    return "partials";
}

const char *kwg_memory_name(kwg_writer *w, int memory)
{
    const char *name = kwg_format(w->arena, "m%d", memory);
    const int limit = kwg_memory_limit(w->target);
    for (int n = 0; n < w->call->memories.count; n++)
        if (w->call->memories.at[n] == memory)
            return name;
    if (w->call->memories.count < limit) {
        *KWG_PUSH(w->plan->arena, w->call->memories) = memory;
        return name;
    }
    const int64_t *address = &w->unit->memories.at[memory].address;
    if (!w->target->host_memory || !*address)
        kwg_refuse(
            w->arena->escape, KW_ERROR_LIMIT,
            "a kernel uses more than the %d arrays that this device takes as arguments; make "
            "some of them components of one array, or split the kernel",
            limit);
    return kwg_format(w->arena, "(__global char *)%s", kwg_word(w, address, name));
}

static void declare_array(kwg_writer *w, int object, const char *name)
{
    const kwg_object *array = &w->unit->objects.at[object];
    const char *type = kwg_opencl_type(array->type), *memory = kwg_memory_name(w, array->memory);
    const char *origin = kwg_object_word(w, object, &array->layout.origin, "origin", -1);
    kwg_line(&w->scope->declarations, "__global %s *const %s = (__global %s *)(%s + %s);", type,
             name, type, memory, origin);
}

static void declare_scalar(kwg_writer *w, int object, const char *name)
{
    const kwg_object *scalar = &w->unit->objects.at[object];
    const char *type = kwg_opencl_type(scalar->type);
    const char *cell = kwg_object_word(w, object, &scalar->slot, "cell", -1);
    const char *word = kwg_object_word(w, object, &scalar->value, "word", -1);
    const char *cast = scalar->type == KW_F32   ? "as_float((uint)"
                       : scalar->type == KW_F64 ? "as_double("
                                                : kwg_format(w->arena, "(%s)(", type);
    kwg_line(&w->scope->declarations, "const %s %s = %s(%s < 0 ? %s : %s[%s]));", type, name, cast,
             cell, word, kwg_cells(w), cell);
}

/* Drivers agree on no constant expression for NaN, so a table that has one is written as bits. */
static void define_table(kwg_writer *w, const kwg_object *table, const char *name)
{
    const int64_t length = table->shape.extent[0];
    bool as_bits = false;
    for (int64_t n = 0; n < length && kwg_is_float(table->type); n++)
        as_bits |= isnan(kwg_bits_real(table->values[n])) != 0;
    const kw_type type =
        as_bits ? kwg_integer_type(kwg_type_size(table->type), false) : table->type;
    kwg_print(&w->definitions, "__constant %s %s[%" PRId64 "] = {", kwg_opencl_type(type), name,
              length);
    for (int64_t n = 0; n < length; n++)
        kwg_print(&w->definitions, "%s%s,", n % TABLE_ROW ? " " : "\n    ",
                  kwg_literal(w, type,
                              as_bits ? (uint64_t)kwg_pack(table->type, table->values[n])
                                      : table->values[n]));
    kwg_print(&w->definitions, "\n};\n\n");
    if (as_bits)
        kwg_print(&w->definitions, "#define %s ((__constant %s *)%s)\n\n", name,
                  kwg_opencl_type(table->type), name);
}

/* Several functions can come from one text. */
static void define_function(kwg_writer *w, int object)
{
    const kwg_object *objects = w->unit->objects.at;
    for (int other = 0; other < w->unit->objects.count; other++)
        if (w->defined[other] && objects[other].kind == KWG_FUNCTION &&
            !strcmp(objects[other].source, objects[object].source))
            return;
    kwg_print(&w->definitions, "%s\n\n#pragma OPENCL FP_CONTRACT OFF\n\n", objects[object].source);
}

const char *kwg_object_name(kwg_writer *w, int object)
{
    const kwg_object *described = &w->unit->objects.at[object];
    const char *name = plain_name(w, object);
    if (described->kind == KWG_ARRAY && is_new(w, described))
        declare_array(w, object, name);
    if (described->kind == KWG_SCALAR && is_new(w, described))
        declare_scalar(w, object, name);
    if (described->kind == KWG_TABLE && !w->defined[object])
        define_table(w, described, name);
    if (described->kind == KWG_FUNCTION && !w->defined[object])
        define_function(w, object);
    w->defined[object] = true;
    return name;
}

void kwg_call_begin(kwg_writer *w, const char *name, kwg_scope *scope)
{
    kwg_plan *plan = w->plan;
    w->call = KWG_NEW(plan->arena, kwg_call, 1);
    w->call->name = kwg_copy_string(plan->arena, kwg_identifier(w, 'k', plan->calls.count, name));
    *KWG_PUSH(plan->arena, plan->calls) = w->call;
    kwg_map_clear(&w->word_numbers);
    w->word_names.count = 0;
    w->out = &w->kernels;
    kwg_scope_begin(w, scope);
    scope->declarations.depth = scope->code.depth = 1;
}

/* The parameters after the words, as declarations or as names, each after a comma. */
static const char *buffers(kwg_writer *w, bool declared)
{
    const kwg_call *call = w->call;
    const char *words = declared ? ",\n    __global long *" : ", ";
    /* Tiles swap their pointers, and their temporaries can share a buffer. */
    const char *bytes = !declared  ? ", "
                        : w->tiled ? ",\n    __global char *"
                                   : ",\n    __global char *restrict ";
    kwg_text list = {.arena = w->arena};
    if (call->uses_cells)
        kwg_print(&list, "%scells", words);
    if (call->uses_partials)
        kwg_print(&list, "%spartials", words);
    for (int n = 0; n < call->memories.count; n++)
        kwg_print(&list, "%sm%d", bytes, call->memories.at[n]);
    return kwg_string(&list);
}

static const char *words_pointer(kwg_writer *w)
{
    const kwg_call *call = w->call;
    return !call->words.count ? ""
                              : kwg_format(w->arena, ",\n    %sconst %s_words *restrict words",
                                           call->words_in_buffer ? "__global " : "", call->name);
}

static void open_kernel(kwg_writer *w, const int64_t size[3])
{
    const kwg_call *call = w->call;
    const bool by_value = call->words.count && !call->words_in_buffer;
    const char *words = by_value ? kwg_format(w->arena, ",\n    const %s_words passed", call->name)
                                 : words_pointer(w);
    const char *list = kwg_format(w->arena, "%s%s", words, buffers(w, true));
    kwg_print(&w->kernels,
              "__kernel __attribute__((reqd_work_group_size(%" PRId64 ", %" PRId64 ", %" PRId64
              ")))\n",
              size[0], size[1], size[2]);
    kwg_print(&w->kernels, "void %s(%s)\n{\n", call->name, *list ? list + 1 : "void");
    if (by_value)
        kwg_print(&w->kernels, "    const %s_words *const words = &passed;\n", call->name);
}

/* On PoCL a printf crashes in a function that is not inlined into the kernel. */
static const char *item_attribute(const kwg_writer *w)
{
    if (!w->target->clang)
        return "";
    const bool prints = strstr(kwg_string(&w->definitions), "printf") ||
                        strstr(kwg_string(&w->scope->code), "printf");
    return prints ? "__attribute__((always_inline)) " : "__attribute__((noinline)) ";
}

/* PoCL spends longer on each buffer argument of a launch than a small kernel runs, so where they
 * fit, addresses go among the words instead. Returns the lines that unpack them. */
static const char *pass_addresses(kwg_writer *w)
{
    kwg_call *call = w->call;
    kwg_text lines = {.arena = w->arena, .depth = 1};
    int kept = 0;
    for (int n = 0; n < call->memories.count; n++) {
        const int memory = call->memories.at[n];
        const int64_t *address = &w->unit->memories.at[memory].address;
        if (call->words_in_buffer || !*address) {
            call->memories.at[kept++] = memory;
            continue;
        }
        add_word(w, address, kwg_format(w->arena, "m%d", memory));
        kwg_line(&lines, "__global char *const m%d = (__global char *)words->m%d;", memory, memory);
    }
    call->memories.count = kept;
    return kwg_string(&lines);
}

static void define_words(kwg_writer *w)
{
    if (!w->word_names.count)
        return;
    kwg_print(&w->kernels, "typedef struct {\n");
    for (int n = 0; n < w->word_names.count; n++)
        kwg_print(&w->kernels, "    long %s;\n", w->word_names.at[n]);
    kwg_print(&w->kernels, "} %s_words;\n\n", w->call->name);
}

/* PoCL compiles a kernel function three times over, but what it calls only once. */
static void close_item(kwg_writer *w)
{
    const kwg_call *call = w->call;
    const char *parameters = buffers(w, true), *names = buffers(w, false);
    const char *addresses = pass_addresses(w);
    define_words(w);
    kwg_print(&w->kernels,
              "static %svoid %s_item(\n    const long item, const long items%s%s)\n{\n",
              item_attribute(w), call->name, words_pointer(w), parameters);
    kwg_scope_end(w);
    kwg_print(&w->kernels, "}\n\n");
    open_kernel(w, (const int64_t[3]){1, 1, 1});
    kwg_print(&w->kernels, "%s    %s_item(get_group_id(0), get_num_groups(0)%s%s);\n", addresses,
              call->name, call->words.count ? ", words" : "", names);
}

kwg_call *kwg_call_end(kwg_writer *w, const int64_t *group_size)
{
    kwg_call *call = w->call;
    const int64_t arguments =
        call->words.count + call->uses_cells + call->uses_partials + call->memories.count;
    call->words_in_buffer =
        arguments * ARGUMENT_BYTES > w->target->property[KW_PROPERTY_MAX_ARGUMENTS];
    if (group_size) {
        define_words(w);
        open_kernel(w, group_size);
        kwg_scope_end(w);
    } else {
        close_item(w);
    }
    kwg_print(&w->kernels, "}\n\n");
    return call;
}
