/* Random programs that the library must accept. Each comes from its seed alone, and is freed with
 * ref_program_free. One that is not strict also uses inexact functions. */
#ifndef REF_GENERATE_H
#define REF_GENERATE_H

#include "program.h"

/* One large kernel that uses the whole language. */
ref_program *ref_random_kernel(uint64_t seed, bool strict);

/* Small kernels over shared arrays, views, temporaries and scalars, and then swaps. */
ref_program *ref_random_list(uint64_t seed, bool strict);

/* A time step of stencils, chains of temporaries, halo kernels and swaps, with clocks, sources,
 * probes, reductions, untils and host calls among them. */
ref_program *ref_random_stencils(uint64_t seed, bool strict);

#endif
