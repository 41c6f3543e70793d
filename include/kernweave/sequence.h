/* A sequence records a time step once, and replays it as often as you ask.
 *
 * Neighbouring kernels merge, and repeated stencil steps are tiled in time. The result is always
 * that of making the recorded calls one by one. Scalars are read as the run goes, so changing one
 * needs no new recording. The sequence keeps what it records.
 *
 * If a step is refused, every later call on the sequence returns that error, until
 * kw_sequence_clear. So it is enough to check the run, and not each call that records. */
#ifndef KERNWEAVE_SEQUENCE_H
#define KERNWEAVE_SEQUENCE_H

#include "base.h"

KW_BEGIN

/* NULL on failure. */
KW_API kw_sequence *kw_sequence_new(kw_context *context, const char *name);

/* Waits for started runs first. */
KW_API void kw_sequence_free(kw_sequence *sequence);

/* Forgets the steps and the mistake, to record again. Options stay. */
KW_API kw_status kw_sequence_clear(kw_sequence *sequence);

KW_API kw_status kw_sequence_kernel(kw_sequence *sequence, kw_kernel *kernel);
KW_API kw_status kw_sequence_merger(kw_sequence *sequence, kw_merger *merger);
KW_API kw_status kw_sequence_swap(kw_sequence *sequence, kw_array *a, kw_array *b);
KW_API kw_status kw_sequence_copy(kw_sequence *sequence, kw_array *to, kw_array *from);

/* kw_array_write and kw_array_read at each replay. `host` must outlive the runs. */
KW_API kw_status kw_sequence_write(kw_sequence *sequence, kw_array *array, const void *host,
                                   size_t bytes);
KW_API kw_status kw_sequence_read(kw_sequence *sequence, kw_array *array, void *host, size_t bytes);

/* Returns KW_OK to go on, KW_STOP to end the run, or an error, which the run then returns. It may
 * use the context, but not close it, start a sequence, or change, run or free this one. */
typedef kw_status kw_host_call(void *data);

/* Calls the host once all earlier steps are done. */
KW_API kw_status kw_sequence_call(kw_sequence *sequence, kw_host_call *call, void *data);

/* Calls the host while earlier steps may still be running: for communication that overlaps them.
 * It must leave alone the wrapped memory that they use. */
KW_API kw_status kw_sequence_overlap(kw_sequence *sequence, kw_host_call *call, void *data);

/* For a library on top that could not record its step: unless `status` is KW_OK, it and kw_error()
 * become the sequence's mistake. */
KW_API kw_status kw_sequence_refuse(kw_sequence *sequence, kw_status status);

/* Plans the steps, and builds them for a long run and for a single replay. A run builds what it
 * needs by itself. */
KW_API kw_status kw_sequence_setup(kw_sequence *sequence);

/* Replays the steps `times` times, and waits for them. */
KW_API kw_status kw_sequence_run(kw_sequence *sequence, int64_t times);

/* Runs on a thread of its own, which also makes the host calls. If runs are going already, this one
 * is queued behind them, and is checked when its turn comes. Until all have ended, other calls on
 * the context wait for them. The exceptions are kw_sequence_start, _await, _running, _stop and
 * _completed, and kw_scalar_set.
 *
 * A run that fails cancels the queued ones. Unless kw_sequence_await has returned its error, the
 * next call that waits for the device or starts a run does, once. */
KW_API kw_status kw_sequence_start(kw_sequence *sequence, int64_t times);

/* The status of the sequence's last started run, or KW_TIMEOUT if that is still going or queued
 * after `seconds`. A negative time has no limit. */
KW_API kw_status kw_sequence_await(kw_sequence *sequence, double seconds);
KW_API bool kw_sequence_running(kw_sequence *sequence);

/* Asks the sequence's started run to end after a whole replay, and its queued ones not to begin. It
 * does not wait. */
KW_API kw_status kw_sequence_stop(kw_sequence *sequence);

/* How many whole replays the latest run made, or -1 for NULL. During a run it counts those that
 * have been handed to the device. */
KW_API int64_t kw_sequence_completed(kw_sequence *sequence);

/* Time tiling is on by default, where it applies and pays. */
KW_API kw_status kw_sequence_tiling(kw_sequence *sequence, bool tile);

/* Forces time tiling wherever it applies. A tile advances by `depth` replays at once, and has
 * `extent` cells along each axis, or the least that the depth allows; on a GPU, at most what a
 * work-group holds. Zeros restore the automatic choice. */
KW_API kw_status kw_sequence_tile_size(kw_sequence *sequence, int64_t extent, int depth);

/* The same with an extent for each axis. A tile spans any axis whose extent is 0. */
KW_API kw_status kw_sequence_tile_extents(kw_sequence *sequence, int64_t i, int64_t j, int64_t k,
                                          int depth);

/* By default a long run times the possible schedules on its own replays, keeps the fastest, and
 * remembers it in the disk cache. With tuning off, the sequence keeps the planner's first guess.
 * The results are the same. */
KW_API kw_status kw_sequence_tuning(kw_sequence *sequence, bool tune);

/* Times each launch with the device's clock, from zero. A timed run has the usual schedule, but
 * waits for each launch. */
KW_API kw_status kw_sequence_timing(kw_sequence *sequence, bool time);

/* The seconds so far of all launches in which a kernel of that name ran. For a NULL name it is the
 * time of all steps. */
KW_API kw_status kw_sequence_time(kw_sequence *sequence, const char *kernel, double *seconds);

/* A table of the time and GB/s of each launch and host step of the timed runs. Valid until the
 * sequence is next changed, timed or asked for it. NULL on failure. */
KW_API const char *kw_sequence_profile(kw_sequence *sequence);

/* Launches of generated code in one replay that runs by itself, or -1 on failure. A long run may
 * need far fewer; KW_COUNT_LAUNCHES counts those that were made. */
KW_API int kw_sequence_launches(kw_sequence *sequence);

/* The generated OpenCL C, the plan in words for people to read, and the plan for Graphviz. They
 * need no build, and are valid until the sequence is next changed or run. NULL on failure. */
KW_API const char *kw_sequence_source(kw_sequence *sequence);
KW_API const char *kw_sequence_explain(kw_sequence *sequence);
KW_API const char *kw_sequence_graphviz(kw_sequence *sequence);

KW_END

#endif
