/* A user's program that needs both HDF5 and libpng. */
#include <kernweave/io.h>
#include <stdio.h>

int main(void)
{
    float values[] = {3, 5, 7}, loaded[3];
    kw_context *context = kw_open(NULL);
    kw_array *u = kw_array_wrap(context, "u", KW_F32, kw_1d(3), values);
    if (kw_save(context, "u.h5") || kw_write_png("u.png", u, NULL, NULL) ||
        kw_load_array(kw_array_wrap(context, NULL, KW_F32, kw_1d(3), loaded), "u.h5", "u"))
        return fprintf(stderr, "%s\n", kw_error()), 1;
    printf("kernweave %s: %g %g %g\n", kw_version(), loaded[0], loaded[1], loaded[2]);
    kw_close(context);
    return 0;
}
