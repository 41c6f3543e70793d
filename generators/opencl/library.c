#include "opencl/library.h"

#include "ir/type.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct instance {
    kwg_library *library;
    const char *name;
    kw_type type;
    int lanes;
} instance;

const char *kwg_vector_type(kw_type type, int lanes)
{
#define WIDTHS(name)                                                                               \
    {                                                                                              \
        name, name "2", name "4", name "8", name "16"                                              \
    }
    static const char *const names[][5] = {WIDTHS("char"),   WIDTHS("short"),  WIDTHS("int"),
                                           WIDTHS("long"),   WIDTHS("uchar"),  WIDTHS("ushort"),
                                           WIDTHS("uint"),   WIDTHS("ulong"),  WIDTHS("float"),
                                           WIDTHS("double"), WIDTHS("ushort"), WIDTHS("int")};
#undef WIDTHS
    return names[type][__builtin_ctz((unsigned)lanes)];
}

const char *kwg_lane(int lane, int lanes)
{
    static const char *const selectors[] = {".s0", ".s1", ".s2", ".s3", ".s4", ".s5", ".s6", ".s7",
                                            ".s8", ".s9", ".sa", ".sb", ".sc", ".sd", ".se", ".sf"};
    return lanes > 1 ? selectors[lane] : "";
}

static bool is_word(const char *chars, size_t length, const char *word)
{
    return strlen(word) == length && !memcmp(chars, word, length);
}

static bool condition_holds(const instance *of, const char *word, size_t length)
{
    const kwg_target *target = of->library->target;
    const bool real = kwg_is_float(of->type), fp64 = target->property[KW_PROPERTY_FP64];
    const struct {
        const char *word;
        bool holds;
    } conditions[] = {
        {kwg_type_name(of->type), true},
        {"float", real},
        {"integer", !real},
        {"signed", kwg_is_signed(of->type)},
        {"unsigned", !real && !kwg_is_signed(of->type)},
        {"32", kwg_type_size(of->type) == 4},
        {"64", kwg_type_size(of->type) == 8},
        {"scalar", of->lanes == 1},
        {"vector", of->lanes > 1},
        {"narrow", of->lanes <= 2},
        {"clang", target->clang},
        {"portable", !target->clang},
        {"fp64", fp64},
        {"nofp64", !fp64},
    };
    for (size_t n = 0; n < KWG_COUNT(conditions); n++)
        if (is_word(word, length, conditions[n].word))
            return conditions[n].holds;
    return false;
}

static bool is_heading(const char *line)
{
    return line[0] == '#' && line[1] == '#';
}

/* Whether "a|b|c", which ends at a space, has the name. */
static bool is_listed(const char *names, const char *name)
{
    for (;; names++) {
        const size_t length = strcspn(names, "| ");
        if (is_word(names, length, name))
            return true;
        names += length;
        if (*names != '|')
            return false;
    }
}

static bool heading_fits(const instance *of, const char *line)
{
    const char *word = line + 2 + strspn(line + 2, " ");
    size_t length = strcspn(word, " ");
    if (!is_listed(word, of->name))
        return false;
    do {
        word += length + strspn(word + length, " ");
        length = strcspn(word, " ");
    } while (length && condition_holds(of, word, length));
    return !length;
}

static const char *placeholder(const instance *of, char letter, int lane)
{
    kwg_arena *arena = of->library->arena;
    switch (letter) {
    case 'T':
        return kwg_vector_type(of->type, of->lanes);
    case 't':
        return kwg_opencl_type(of->type);
    case 'H':
        return kwg_vector_type(of->type, (of->lanes + 1) / 2);
    case 'I':
    case 'U':
        return kwg_vector_type(kwg_integer_type(kwg_type_size(of->type), letter == 'I'), of->lanes);
    case 'N':
        return of->lanes > 1 ? kwg_format(arena, "%d", of->lanes) : "";
    case 'F':
        return of->name;
    case 'f':
        return of->type == KW_F32 ? "f" : "";
    case 'S':
        return of->library->target->clang ? "static __attribute__((always_inline))"
                                          : "static inline";
    case 'C':
        return of->library->target->clang ? "static __attribute__((noinline))" : "static";
    case 's':
        return kwg_lane(lane, of->lanes);
    default:
        return kwg_format(arena, "%d", letter == 'l' ? lane : of->lanes);
    }
}

/* Expands "name:type/lanes", and returns where it ends. */
static const char *expand_reference(const instance *of, kwg_text *out, const char *at)
{
    const char *start = at;
    kw_type type = of->type;
    int lanes = of->lanes;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    const char *name =
        at == start ? of->name : kwg_format(out->arena, "%.*s", (int)(at - start), start);
    if (*at == ':') {
        for (type = KW_I8; type < KW_F64; type++)
            if (!strncmp(at + 1, kwg_type_name(type), strlen(kwg_type_name(type))))
                break;
        at += 1 + strlen(kwg_type_name(type));
    }
    if (at[0] == '/' && at[1] == 'h') {
        lanes /= 2;
        at += 2;
    } else if (*at == '/') {
        char *end;
        lanes = (int)strtol(at + 1, &end, 10);
        at = end;
    }
    kwg_print(out, "%s", kwg_library_use(of->library, name, type, lanes));
    return at;
}

/* Expands "narrow|wide]", and returns where it ends. */
static const char *expand_choice(const instance *of, kwg_text *out, const char *at)
{
    const char *bar = at + strcspn(at, "|"), *end = bar + strcspn(bar, "]");
    if (kwg_type_size(of->type) == 8)
        kwg_append(out, bar + 1, (size_t)(end - bar - 1));
    else
        kwg_append(out, at, (size_t)(bar - at));
    return end + 1;
}

/* Expands up to the end of the line or a closing backquote, and returns where that is. */
static const char *expand(const instance *of, kwg_text *out, const char *at, int lane)
{
    while (*at && (*at != '`' || lane < 0)) {
        if (at[0] == '$' && at[1] == '[') {
            at = expand_choice(of, out, at + 2);
        } else if (*at == '$') {
            kwg_print(out, "%s", placeholder(of, at[1], lane));
            at += 2;
        } else if (*at == '@') {
            at = expand_reference(of, out, at + 1);
        } else if (*at == '`') {
            const char *start = at + 1;
            for (int each = 0; each < of->lanes; each++) {
                kwg_print(out, "%s", each ? ", " : "");
                at = expand(of, out, start, each) + 1;
            }
        } else {
            kwg_append(out, at++, 1);
        }
    }
    return at;
}

static const char *instantiate(const instance *of)
{
    kwg_library *library = of->library;
    const char *const *line = kwg_library_lines;
    while (*line && !(is_heading(*line) && heading_fits(of, *line)))
        line++;
    if (!*line)
        kwg_refuse(library->arena->escape, KW_ERROR_LIMIT, "there is no function %s for %s",
                   of->name, kwg_vector_type(of->type, of->lanes));
    kwg_text function = {.arena = library->arena};
    for (line++; *line && !is_heading(*line); line++) {
        expand(of, &function, *line, -1);
        kwg_append(&function, "\n", 1);
    }
    return kwg_string(&function);
}

static void use(kwg_library *library, kwg_section *section)
{
    for (int n = 0; n < library->used.count; n++)
        if (library->used.at[n] == section)
            return;
    for (int n = 0; n < section->needs.count; n++)
        use(library, section->needs.at[n]);
    *KWG_PUSH(library->arena, library->used) = section;
}

bool kwg_library_has(kwg_library *library, const char *name)
{
    const int64_t *index = kwg_map_find(&library->index, kwg_hash_text(0, name));
    if (index)
        use(library, library->all.at[*index]);
    return index;
}

kwg_section *kwg_library_add(kwg_library *library, const char *name, const char *text)
{
    kwg_section *section = KWG_NEW(library->arena, kwg_section, 1);
    *section = (kwg_section){name, .text = text};
    kwg_map_put(&library->index, kwg_hash_text(0, name), library->all.count);
    *KWG_PUSH(library->arena, library->all) = section;
    use(library, section);
    return section;
}

const char *kwg_library_use(kwg_library *library, const char *name, kw_type type, int lanes)
{
    const char *full = kwg_format(library->arena, "kw_%s_%s", name, kwg_vector_type(type, lanes));
    if (kwg_library_has(library, full))
        return full;
    /* A function names itself, so it is known before it has its text. */
    const kwg_sections outer = library->used;
    library->used = (kwg_sections){0};
    kwg_section *section = kwg_library_add(library, full, "");
    section->text = instantiate(&(instance){library, name, type, lanes});
    section->needs = (kwg_sections){library->used.at + 1, library->used.count - 1, 0};
    library->used = outer;
    use(library, section);
    return full;
}
