/* Prints what kernweave makes of a step formula in a file. It needs no OpenCL platform. */
#include "helper.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char about[] =
    "Prints the plan for the step formula in FILE, with no OpenCL platform.\n"
    "Lines that start with @ declare its arrays and scalars:\n\n"
    "  @array TYPE SIZE [halo=N] [components=N] NAME...   as in: @array f32 640x480 halo=1 u v\n"
    "  @temporary ...                                     the same, for temporary arrays\n"
    "  @scalar TYPE NAME...                               TYPE is i8 to i64, u8 to u64, f32 or f64";

static const char separators[] = " ,;\t\f\v";

typedef struct reader {
    const char *path;
    int line;
    kw_context *context;
} reader;

static _Noreturn void refuse(const reader *in, const char *expected, const char *word)
{
    fail("%s:%d: expected %s, not '%s'", in->path, in->line, expected, word);
}

/* "" at the end of the line. */
static const char *next_word(void)
{
    const char *word = strtok(NULL, separators);
    return word ? word : "";
}

static int whole_number(const reader *in, const char *word)
{
    char *end;
    const int64_t value = strtoll(word, &end, 10);
    if (end == word || *end || value < -INT32_MAX || value > INT32_MAX)
        refuse(in, "a whole number of at most 31 bits", word);
    return (int)value;
}

static kw_type read_type(const reader *in)
{
    static const char *const names[] = {"i8",  "i16", "i32", "i64", "u8",
                                        "u16", "u32", "u64", "f32", "f64"};
    const char *word = next_word();
    for (kw_type type = KW_I8; type <= KW_F64; type++)
        if (strcmp(word, names[type]) == 0)
            return type;
    refuse(in, "a type (i8 to i64, u8 to u64, f32 or f64)", word);
}

static kw_shape read_size(const reader *in)
{
    const char *word = next_word(), *rest = word;
    int64_t extent[3];
    for (int rank = 1; rank <= 3 && *rest >= '0' && *rest <= '9'; rank++) {
        char *end;
        extent[rank - 1] = strtoll(rest, &end, 10);
        if (!*end)
            return rank == 1   ? kw_1d(extent[0])
                   : rank == 2 ? kw_2d(extent[0], extent[1])
                               : kw_3d(extent[0], extent[1], extent[2]);
        rest = *end == 'x' ? end + 1 : "";
    }
    refuse(in, "a size such as 100, 640x480 or 64x64x64", word);
}

/* The library takes any name, but a formula could not use it. */
static const char *checked_name(const reader *in, const char *word)
{
    const char *end = word;
    while (isalpha((unsigned char)*end) || *end == '_' ||
           (end > word && isdigit((unsigned char)*end)))
        end++;
    if (end == word || *end)
        refuse(in, "a name of ASCII letters, digits and _, after any options", word);
    return word;
}

static void check_made(const reader *in, const void *object)
{
    if (!object)
        fail("%s:%d: %s", in->path, in->line, kw_error());
}

static void declare_arrays(const reader *in, bool temporary)
{
    const kw_type type = read_type(in);
    kw_shape shape = read_size(in);
    const char *word = next_word();
    for (; strchr(word, '='); word = next_word()) {
        const int value = whole_number(in, strchr(word, '=') + 1);
        if (strstr(word, "halo=") == word)
            shape = kw_halo(shape, value);
        else if (strstr(word, "components=") == word)
            shape = kw_components(shape, value);
        else
            refuse(in, "halo=N or components=N", word);
    }
    do
        check_made(in, (temporary ? kw_array_temporary : kw_array_new)(
                           in->context, checked_name(in, word), type, shape));
    while (*(word = next_word()));
}

static void declare_scalars(const reader *in)
{
    const kw_type type = read_type(in);
    const char *word = next_word();
    do
        check_made(in, kw_scalar_new(in->context, checked_name(in, word), type));
    while (*(word = next_word()));
}

static void declare(const reader *in, char *line)
{
    const char *word = strtok(line, separators);
    if (strcmp(word, "@array") == 0 || strcmp(word, "@temporary") == 0)
        declare_arrays(in, strcmp(word, "@temporary") == 0);
    else if (strcmp(word, "@scalar") == 0)
        declare_scalars(in);
    else if (strcmp(word, "@kernel") == 0 || strcmp(word, "@range") == 0)
        fail("%s:%d: remove %s: each statement or { } block is a kernel, and its range is written "
             "over (i = 0 to 9)",
             in->path, in->line, word);
    else
        refuse(in, "@array, @temporary or @scalar", word);
}

/* The bytes of a comment, or of a blank that is not ASCII, at the start of `text`; else 0. */
static size_t unseen_length(const char *text)
{
    static const char *const blanks[] = {"\u00A0", "\u2007", "\u2009", "\u200B",
                                         "\u202F", "\u3000", "\uFEFF"};
    if (strncmp(text, "//", 2) == 0)
        return strcspn(text, "\r\n");
    if (strncmp(text, "/*", 2) == 0) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    for (size_t n = 0; n < sizeof blanks / sizeof *blanks; n++)
        if (strncmp(text, blanks[n], strlen(blanks[n])) == 0)
            return strlen(blanks[n]);
    return 0;
}

/* A copy with spaces for those, and with the same lines. */
static char *without_comments(const char *text)
{
    char *bare = memcpy(allocate(strlen(text) + 1, 1), text, strlen(text) + 1);
    bool in_string = false;
    for (char *at = bare; *at;) {
        const size_t unseen = in_string ? 0 : unseen_length(at);
        for (const char *end = at + unseen; at < end; at++)
            if (!strchr("\r\n", *at))
                *at = ' ';
        if (unseen)
            continue;
        in_string = !strchr("\r\n", *at) && in_string != (*at == '"');
        at += in_string && *at == '\\' && at[1] ? 2 : 1;
    }
    return bare;
}

/* Blanks out the declarations, so that a mistake in the rest is reported at its place in the file.
 */
static void take_declarations(reader *in, char *text)
{
    char *bare = without_comments(text);
    for (size_t at = 0; text[at];) {
        const size_t end = at + strcspn(bare + at, "\r\n");
        in->line++;
        bare[end] = '\0';
        if (bare[at + strspn(bare + at, " \t")] == '@') {
            for (size_t n = at; n < end; n++)
                if (bare[n] != ' ')
                    text[n] = ' ';
            declare(in, bare + at);
        }
        at = end + (strncmp(text + end, "\r\n", 2) == 0 ? 2 : text[end] != '\0');
    }
    free(bare);
}

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    if (!file || ferror(file))
        fail("cannot read %s: %s", path, strerror(errno));
    if (length < 0)
        fail("%s is empty", path);
    if (!text[length - 1])
        fail("%s has a zero byte; save it as UTF-8 text", path);
    fclose(file);
    return text;
}

int main(int argc, char **argv)
{
    bool source = false, graphviz = false, gpu = false;
    const example_option options[] = {
        {"source", "print the OpenCL C instead", .flag = &source},
        {"graphviz", "print the plan as a graph for dot", .flag = &graphviz},
        {"gpu", "plan for a typical GPU, not a typical CPU", .flag = &gpu},
        {0}};
    reader in = {.path = parse_options(argc, argv, about, "FILE", options)};
    if (source && graphviz)
        fail("give --source or --graphviz, not both");

    in.context = kw_open_target(gpu ? KW_GPU : KW_CPU);
    char *formula = read_file(in.path);
    take_declarations(&in, formula);
    kw_sequence *step = kw_sequence_new(in.context, NULL);
    kw_sequence_formula(step, formula);
    const char *text = source     ? kw_sequence_source(step)
                       : graphviz ? kw_sequence_graphviz(step)
                                  : kw_sequence_explain(step);
    if (!text)
        fail("%s: %s", in.path, kw_error());
    fputs(text, stdout);
    free(formula);
    kw_close(in.context);
    close_output(stdout);
    return EXIT_SUCCESS;
}
