##
Vector loads and stores of an array's cells. A masked one touches the cells of its active lanes
alone: another thread may own the rest, or they may lie outside the array.

## load scalar
#define @(p) (*(p))

## load portable
#define @(p) vload$N(0, p)

## store portable
#define @(p, v) vstore$N(v, 0, p)

##
PoCL's vload and vstore are slower than a pointer to a type that promises less alignment.

## loose
typedef $T __attribute__((aligned(sizeof($t)), may_alias)) @;

## load
#define @(p) (*(__global const @loose *)(p))

## store
#define @(p, v) (*(__global @loose *)(p) = (v))

## load_aligned
#define @(p) (*(__global const $T *)(p))

## store_aligned
#define @(p, v) (*(__global $T *)(p) = (v))

##
Rows are aligned to a cache line, which is less than the widest vectors.

## store_streaming
$S void @(__global $t *p, $T v)
{
#if $L * $[4|8] > 64
    __builtin_nontemporal_store(v.lo, (__global $H *)p);
    __builtin_nontemporal_store(v.hi, (__global $H *)p + 1);
#else
    __builtin_nontemporal_store(v, (__global $T *)p);
#endif
}

##
Orders streaming stores too, which mem_fence does not.

## fence
$S void @(void) { __c11_atomic_thread_fence(__ATOMIC_SEQ_CST); }

## prefetch
#define @(p, ahead) __builtin_prefetch((const char *)((ulong)(p) + ahead), 0, 2)

## prefetch_near
#define @(p, ahead) __builtin_prefetch((const char *)((ulong)(p) + ahead), 0, 3)

##
Takes the lines of 16 KiB from its four pages in turn, so that the processor follows four streams.

## prefetch_spread
$S void @(__global const void *p, ulong ahead)
{
    const ulong at = (ulong)p + ahead, page = at >> 6 & 3, line = at >> 8 & 63;
    __builtin_prefetch((const char *)(at >> 14 << 14 | page << 12 | line << 6), 0, 2);
}

## load_strided
$S $T @(__global const $t *p, long step) { return ($T)(`p[$l * step]`); }

##
The second load ends on the last lane's cell, so nothing past that is touched.

## load_every_other
$S $T @(__global const $t *p)
{
    const $T low = @load(p), high = @load(p + $L - 1);
    return ($T)(low.even, high.odd);
}

## load_zipped
$S $T @(__global const $t *even, __global const $t *odd)
{
    $T zipped = 0;
    zipped.even = @load/h(even);
    zipped.odd = @load/h(odd);
    return zipped;
}

## store_strided
$S void @(__global $t *p, long step, $T v) { `p[$l * step] = v$s`; }

## pick
#define @(p, at) (($T)(`p[at$s]`))

## load_scattered
$S $T @(__global const $t *p, long$N at) { return @pick(p, at); }

## store_scattered
$S void @(__global $t *p, long$N at, $T v) { `p[at$s] = v$s`; }

## lanes
typedef union { $T all; $t at[$L]; } @;

## load_some
$C $T @(__global const $t *p, long$N at, int$N m)
{
    const @lanes:i64 offset = {at};
    const @lanes:i32 active = {m};
    @lanes result;
    for (int lane = 0; lane < $L; lane++)
        result.at[lane] = active.at[lane] ? p[offset.at[lane]] : 0;
    return result.all;
}

## store_some
$C void @(__global $t *p, long$N at, $T v, int$N m)
{
    const @lanes:i64 offset = {at};
    const @lanes:i32 active = {m};
    const @lanes value = {v};
    for (int lane = 0; lane < $L; lane++)
        if (active.at[lane])
            p[offset.at[lane]] = value.at[lane];
}

## load_scattered_masked
$S $T @(__global const $t *p, long$N at, int$N m)
{
    return @rarely:i32(~m) ? @load_some(p, at, m) : @load_scattered(p, at);
}

## store_scattered_masked
$S void @(__global $t *p, long$N at, $T v, int$N m)
{
    if (@all:i32(m))
        @store_scattered(p, at, v);
    else
        @store_some(p, at, v, m);
}

## load_masked
$S $T @(__global const $t *p, int$N m)
{
    return @rarely:i32(~m) ? @load_some(p, (long$N)(`$l`), m) : @load(p);
}

##
The compiler makes one masked store of this loop, where the processor has those.

## store_masked
$S void @(__global $t *p, $T v, int$N m)
{
    const @lanes:i32 active = {m};
    const @lanes value = {v};
    @as_one_vector
    for (int lane = 0; lane < $L; lane++)
        if (active.at[lane] < 0)
            p[lane] = value.at[lane];
}

## as_one_vector clang
#define @ _Pragma("clang loop vectorize(assume_safety) vectorize_width($L) interleave_count(1)")

## as_one_vector
#define @

##
An atomic update that OpenCL lacks: `updated` is an expression of `former`. Oclgrind takes a plain
read beside atomics for a race, so elsewhere than on PoCL the first guess is zero.

## first_guess clang
#define @(word) (*(word))

## first_guess
#define @(word) 0

## update
#define @(space, cell, former, updated) { \
    volatile space $U *const word = (volatile space $U *)(cell); \
    $U seen = @first_guess(word), expected; \
    do { \
        expected = seen; \
        former = as_$T(expected); \
        seen = $[atomic|atom]_cmpxchg(word, expected, as_$U(updated)); \
    } while (seen != expected); }

##
The first fault since the host last looked stays in two slots: its plan and code, and its subscript.

## record_fault
$C void @(__global long *slots, long plan, $T m, $T code, long$N subscript)
{
    const @lanes faulty = {m}, codes = {code};
    const @lanes:i64 subscripts = {subscript};
    int lane = 0;
    while (!faulty.at[lane])
        lane++;
    volatile __global uint *const words = (volatile __global uint *)slots;
    if (atomic_cmpxchg(words, 0, (uint)plan) == 0) {
        words[1] = codes.at[lane];
        slots[1] = subscripts.at[lane];
    }
}

## report
$S void @(__global long *slots, long plan, $T m, $T code, long$N subscript)
{
    if (@rarely(m))
        @record_fault(slots, plan, m, code, subscript);
}
