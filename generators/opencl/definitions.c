/* The user's tables and functions, at file scope. Each is named after its contents, so that kernel
 * functions which are built together can share it. */
#include "opencl/writer.h"

#include <inttypes.h>
#include <math.h>

enum { TABLE_ROW = 8 };

static const char *name_after(kwg_writer *w, const char *kind, uint64_t hash)
{
    return kwg_format(w->arena, "kw_%s_%016" PRIx64, kind, hash);
}

/* Drivers agree on no constant expression for NaN, so a table that has one is written as bits. */
const char *kwg_define_table(kwg_writer *w, int object)
{
    const kwg_object *table = &w->unit->objects.at[object];
    const int64_t length = table->shape.extent[0];
    uint64_t hash = kwg_mix((uint64_t)length, table->type);
    bool as_bits = false;
    for (int64_t n = 0; n < length; n++) {
        hash = kwg_mix(hash, table->values[n]);
        as_bits |= kwg_is_float(table->type) && isnan(kwg_bits_real(table->values[n]));
    }
    const char *name = name_after(w, "table", hash);
    if (kwg_library_has(&w->library, name))
        return name;
    const kw_type type =
        as_bits ? kwg_integer_type(kwg_type_size(table->type), false) : table->type;
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "__constant %s %s[%" PRId64 "] = {", kwg_opencl_type(type), name, length);
    for (int64_t n = 0; n < length; n++)
        kwg_print(&text, "%s%s,", n % TABLE_ROW ? " " : "\n    ",
                  kwg_literal(w, type,
                              as_bits ? (uint64_t)kwg_pack(table->type, table->values[n])
                                      : table->values[n]));
    kwg_print(&text, "\n};\n\n");
    if (as_bits)
        kwg_print(&text, "#define %s ((__constant %s *)%s)\n\n", name, kwg_opencl_type(table->type),
                  name);
    kwg_library_add(&w->library, name, text.chars);
    return name;
}

/* The user's name is called from file scope, where no generated name can hide it. Several functions
 * can come from one text. */
const char *kwg_define_function(kwg_writer *w, const kwg_instruction *call)
{
    const kwg_object *function = &w->unit->objects.at[call->object];
    const uint64_t hash = kwg_hash_text(0, function->source);
    if (!kwg_library_has(&w->library, name_after(w, "text", hash)))
        kwg_library_add(
            &w->library, name_after(w, "text", hash),
            kwg_format(w->arena, "%s\n\n#pragma OPENCL FP_CONTRACT OFF\n\n", function->source));
    kwg_text parameters = {.arena = w->arena}, passed = parameters;
    int count = 0;
    for (kwg_value list = call->operand[0]; list; list = kwg_at(w, list)->operand[1], count++) {
        kwg_print(&parameters, "%s%s kw_%d", count ? ", " : "",
                  kwg_opencl_type(kwg_at(w, kwg_at(w, list)->operand[0])->type), count);
        kwg_print(&passed, "%skw_%d", count ? ", " : "", count);
    }
    const char *name = name_after(
        w, "call",
        kwg_hash_text(kwg_hash_text(hash + call->type, function->name), kwg_string(&parameters)));
    if (!kwg_library_has(&w->library, name))
        kwg_library_add(&w->library, name,
                        kwg_format(w->arena, "static inline %s %s(%s) { return %s(%s); }\n\n",
                                   kwg_opencl_type(call->type), name,
                                   count ? parameters.chars : "void", function->name,
                                   kwg_string(&passed)));
    return name;
}
