/* A user's program, built against an installed library as C and as C++. */
#include <kernweave.h>
#include <stdio.h>

int main(void)
{
    float values[] = {1, 2, 3};
    kw_context *context = kw_open(NULL);
    kw_array *u = kw_array_wrap(context, "u", KW_F32, kw_1d(3), values);
    kw_kernel *kernel = kw_kernel_new(context, "odd");
    kw_kernel_formula(kernel, "u = 2*u");
    kw_kernel_add(kernel, kw_assign(u, kw_add(kw_sub(u, 1), kw_mul(0.5, kw_max(4U, 2.0F)))));
    if (kw_kernel_compute(kernel)) {
        fprintf(stderr, "%s\n", kw_error());
        return 1;
    }
    printf("kernweave %s: %g %g %g\n", kw_version(), values[0], values[1], values[2]);
    kw_close(context);
    return 0;
}
