/* Every number that steers a choice of the compiler. None can change a result.
 *
 * Work and cost are counted in additions, as kwg_op_cost prices an operation. */
#ifndef KWG_TUNING_H
#define KWG_TUNING_H

#include <stdint.h>

/* A work-group of overlapped tiles, across their wave. */
typedef struct kwg_group_form {
    int items[2], cells[2]; /* its work-items, and the cells of each */
    int copies;             /* of a step of the wave, in its loop */
    int lead;               /* steps by which a load runs ahead; it divides the copies */
    int registers;          /* of a work-item's windows, past which a deeper tile is slower */
} kwg_group_form;

typedef struct kwg_tuning {
    /* Fusion and batching. */
    int horizon;            /* kernels that can share launches, which keeps planning linear */
    int launch_stages;      /* loops in one launch */
    int stage_kernels;      /* kernels in one loop */
    int stage_streams;      /* rows that one loop walks along; prefetchers and registers run out */
    int64_t stage_cost;     /* larger loops compile slowly */
    int64_t repeated_cost;  /* a dearer kernel that is recorded again is called again, not copied */
    int64_t inline_cost;    /* of all reads of a temporary: about a trip through memory */
    int64_t ring_cost;      /* the same, where a ring in the cache can hold it */
    int inlined_inputs;     /* temporaries that one kernel computes for itself */
    int64_t least_pipeline; /* bytes of temporaries, in a core's caches, from which rings pay */
    int64_t widest_margin;  /* rows that a pipeline may compute twice at a cut */
    int64_t pipeline_front; /* points in one step of a pipeline's wave */
    int pipeline_tiles;     /* for each core */
    int literal_parameters; /* a loop with more literals keeps them in its source */

    /* Sharing a launch among cores. */
    int items_per_core;     /* spare work-items even out cores that start late */
    int64_t work_per_item;  /* less is done before another core has woken */
    int64_t segment_points; /* a cut in a row falls between cache lines */
    int64_t sweep_front;    /* lines that advance together: their last cells stay cached */
    int64_t extreme_line;   /* points that one accumulator of an argmax goes through */
    int64_t chain_vectors;  /* side by side in a chain of sweeps: their whole lines stay cached */
    int sweep_prefetch, chain_prefetch; /* rows ahead */
    int64_t plane_bytes;      /* of one array in one plane of a block: its neighbours stay cached */
    int64_t small_launch;     /* below this work, a launch of its own costs a noticeable share */
    int64_t work_per_partner; /* in a shared launch, less is done before two cores have met */
    int64_t longest_launch;   /* work in a shared one; a partner that left joins the next */
    int64_t launch_work;      /* what a launch costs */

    /* Vectors on a CPU. */
    int native_vectors;    /* at a time: two hide the latency of a chain, and fill a cache line */
    int crowded_stores;    /* so many are chains enough, and two vectors would spill registers */
    int64_t private_bytes; /* of all lanes' private arrays */
    int few_streams;       /* that the processor's prefetchers follow by themselves */
    int tiled_streams;     /* likewise in time tiles, where most rows are in the cache */
    int shortest_stream;   /* bytes in a streaming store */
    int open_lines;        /* partly streamed, that a core can hold until they are full */
    int prefetch_bytes;    /* ahead, in all rows together */
    int nearest_prefetch, farthest_prefetch; /* bytes ahead in one row */
    int chains_in_flight;                    /* two units, each with a latency of four cycles */
    int shortest_chain;                      /* the processor overlaps shorter ones by itself */
    int longest_interleaved;                 /* cost of a body that is copied for that */
    int steps_between_pins;

    /* Time tiles. */
    int tiled_stages;      /* in one replay, or kernels in one pipeline */
    int tile_tasks;        /* stages of all replays in one launch */
    int longest_period;    /* replays until the swaps have put everything back */
    int deepest_tile;      /* replays */
    int forced_depth;      /* if the user gives only an extent */
    int64_t farthest_lag;  /* cells between a stage and one that it depends on */
    int64_t cost_per_byte; /* above it the processor is the limit, not memory */
    int64_t tile_front;    /* points in one step of a tile's wave */
    int64_t width_per_lag; /* narrower tiles load too much again */
    int64_t shortest_row;  /* of a tile that cuts rows */
    int64_t located_share; /* sources and probes are fewer than the grid's points by this factor */
    int shared_cache_part; /* a tile takes one in so many of a core's part of the last cache */
    int64_t large_core_cache; /* bytes, from which tiles in it are the first guess */

    /* Choosing among a sequence's schedules. */
    double launch_seconds, bytes_per_second; /* for a first guess */
    double least_gain; /* seconds that a run must save, to build a schedule beyond the plain one */
    double trial_seconds; /* of one timing */
    double
        trial_patience;  /* seconds of running, for each second of building, before more is tried */
    double pace_seconds; /* between looks at whether a run is to stop */

    /* GPUs. */
    int grid_items;        /* in a work-group */
    int grid_vector_bytes; /* the widest load of one thread */
    int grid_streams;      /* past these, vectors take the registers that more threads need */
    int grid_rows;         /* of a stencil, for each work-item, as far as... */
    int grid_accesses;     /* ...it has no more of these, */
    int64_t grid_cost;     /* and no more arithmetic */
    int grid_accumulators; /* in the local memory of a work-group */
    int grid_cheap_cost;   /* a cheaper reduction is unrolled... */
    int grid_loads;        /* ...to keep this many loads in flight */
    int grid_segments;     /* of a block, if its reductions are associative */
    int warp;
    double grid_launch_seconds, grid_bytes_per_second; /* for a first guess */
    int64_t one_group_work; /* that one work-group does in the time of a launch */

    /* Overlapped tiles on a GPU. */
    kwg_group_form window_forms[2][2]; /* for two axes and for three */
    kwg_group_form fused_forms[2];     /* likewise, for the stages of one replay */
    double window_kept;        /* the least part of what a group computes that is its tile */
    int window_depth;          /* replays in one launch */
    double window_sure_depth;  /* times the part that is kept, above which tiles need no trial */
    int window_reach;          /* cells from a position to those that it reads */
    int window_rim;            /* cells at the ends of an axis, in which most boundaries lie */
    int window_points;         /* of a source or a probe, among which every work-item looks */
    int window_items;          /* that a core runs at once */
    int64_t window_cheap_cost; /* of a replay, beside which the tests for boundaries count */
    int64_t window_code;       /* the cost of the wave's loop; more compiles too slowly */
    double shadowed_memory;    /* the part of the device's that arrays and shadows may take */
} kwg_tuning;

extern const kwg_tuning kwg_default_tuning;

#endif
