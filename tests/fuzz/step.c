/* Feeds any text to the parser of step formulas and, if that accepts it, to the rest of the
 * compiler. The length chooses the target, and a form feed starts another call. */
#include <kernweave.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { NX = 40, NY = 30, HALO = 2 };

static void make_objects(kw_context *context)
{
    static float cells[NY + 2 * HALO][NX + 2 * HALO], pairs[NY][2];
    const kw_shape grid = kw_halo(kw_2d(NX, NY), HALO);
    kw_array *u = kw_array_new(context, "u", KW_F32, grid);
    kw_array_new(context, "v", KW_F32, grid);
    kw_array_view(u, "c", kw_halo(kw_2d(NX / 2, NY / 2), 1), NULL, (const int64_t[]){2, 2});
    kw_array_wrap(context, "a", KW_F32, grid, cells);
    kw_array_wrap_strided(context, "x", KW_F32, kw_1d(NY), pairs, sizeof *pairs);
    kw_array_temporary(context, "t", KW_F32, grid);
    kw_array_new(context, "d", KW_F64, kw_2d(NX + 1, NY));
    kw_array_new(context, "f", KW_F32, kw_components(grid, 3));
    kw_array_new(context, "h", KW_I32, kw_1d(NY));
    kw_array_new(context, "w", KW_I64, kw_halo(kw_3d(4, 5, 6), 1));
    kw_array_new(context, "e", KW_U8, kw_1d(0));
    kw_scalar_new(context, "s", KW_F64);
    kw_scalar_new(context, "n", KW_I32);
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    kw_context *context = kw_open_target(size % 2 ? KW_CPU : KW_GPU);
    make_objects(context);
    kw_sequence *step = kw_sequence_new(context, "fuzz");
    for (int calls = 0; rest && calls < 4; calls++) {
        kw_error_set(KW_OK, "");
        if (kw_sequence_formula(step, strsep(&rest, "\f"))) {
            require(strstr(kw_error(), ", column ") && strrchr(kw_error(), '\0')[-1] == '^');
            require(!kw_sequence_source(step));
            break;
        }
        require(kw_sequence_source(step) || *kw_error());
    }
    kw_close(context);
    free(text);
    return 0;
}
