/* kernweave: formulas on arrays become vectorised OpenCL kernels.
 *
 * The headers below are the reference, one topic each. Programs that need kernweave/opencl.h, io.h,
 * mpi.h or mpi_io.h include those separately. */
#ifndef KERNWEAVE_H
#define KERNWEAVE_H

#include "kernweave/algebra.h"
#include "kernweave/array.h"
#include "kernweave/base.h"
#include "kernweave/context.h"
#include "kernweave/device.h"
#include "kernweave/domain.h"
#include "kernweave/expr.h"
#include "kernweave/groups.h"
#include "kernweave/halo.h"
#include "kernweave/kernel.h"
#include "kernweave/merger.h"
#include "kernweave/objects.h"
#include "kernweave/operators.h"
#include "kernweave/random.h"
#include "kernweave/scalar.h"
#include "kernweave/sequence.h"
#include "kernweave/shape.h"
#include "kernweave/sort.h"
#include "kernweave/statements.h"
#include "kernweave/step.h"

/* Last, because its macros share their names with the functions above. */
#include "kernweave/generic.h"

#endif
