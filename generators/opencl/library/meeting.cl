##
Work-items that meet within a launch. Standard OpenCL has no way to, so elsewhere than on PoCL such a
launch has one work-item.
## arrive clang
$S int @(__global long *counter, long count)
{
    if (count > 1 && __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL) != count - 1)
        return 0;
    if (count > 1)
        __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
    return 1;
}
## arrive
#define @(counter, count) 1
## publish clang
#define @(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
## publish
#define @(at, value) (*(at) = (value))
##
A share is claimed by writing the step's number over an earlier one.
## try_claim
$S int @(__global long *meeting, long step, long share)
{
    __global long *const claim = meeting + 48 + 16 * share;
    const long held = __atomic_load_n(claim, __ATOMIC_RELAXED);
    return held < step && __sync_bool_compare_and_swap(claim, held, step);
}
##
Gives a share of the step to run, or -1 when the step is done. A work-item asks for its own share,
and only after a while for those of others, unless `wanted` is its complement: it had to help last
time. After a millisecond or so it gives up, with -2, since whoever it waits for may need its core.
## claim clang
$C long @(__global long *meeting, long step, long wanted, long shares)
{
    const long own = wanted < 0 ? ~wanted : wanted, patience = wanted < 0 ? 0 : 256;
    for (long spins = 0; spins < 65536; spins++) {
        if (__atomic_load_n(meeting, __ATOMIC_ACQUIRE) >= step)
            return -1;
        if (spins == 0 && own < shares && @try_claim(meeting, step, own))
            return own;
        for (long share = 0; spins == patience && share < shares; share++)
            if (@try_claim(meeting, step, share))
                return share;
#if defined __SSE2__
        __builtin_ia32_pause();
#elif defined __aarch64__
        __asm__ volatile("isb");
#endif
    }
    return -2;
}
## claim
#define @(meeting, step, wanted, shares) 0
