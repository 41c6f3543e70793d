# The calls of libkernweave-mpi on blocks, heat_mpi, and the ranks' shares of a node.
build=$1 scratch=$2
ranks=$build/tests/mpi/ranks
. tests/scripts/launcher.sh

same() {
    [ "$1" = "$2" ] || { printf 'mpi: expected\n%s\nbut got\n%s\n' "$2" "$1" && false; }
}

same "$(nm -D --defined-only -j "$build/libkernweave-mpi.so" | grep -v '^_' | sort)" \
    "$(grep KW_API include/kernweave/mpi.h | grep -o 'kw_mpi_[a-z_]*(' | tr -d '(' | sort)"

counts="1 3"
[ -z "${KW_TEST_LONG:-}" ] || counts="1 2 3 4"
for count in $counts; do
    on "$count" "$ranks"
    on "$count" "$build/examples/heat_mpi" --n 101 --steps 30 --output "$scratch/heat$count" \
        > "$scratch/log" 2>&1 || { cat "$scratch/log" && false; }
    cmp "$scratch/heat1.png" "$scratch/heat$count.png"
done
on 2 "$ranks" single

# The rest is about PoCL, whichever driver comes first.
export OCL_ICD_VENDORS="${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/pocl.icd"
unset KW_DEVICE

# A rank bound to a core starts one thread, and unbound ranks divide the cores, also if they are in
# different communicators. The user's cap stands under any name, but not the pinning.
half=$(($(nproc) / 2 + ($(nproc) < 2)))
alone=$(on 1 --bind-to hwthread "$ranks" share)
same "$(echo "$alone" | cut -d' ' -f4)" 1
same "$(POCL_AFFINITY=1 on 2 --bind-to none "$ranks" share | cut -d' ' -f4,6 | uniq)" "$half 0"
same "$(on 2 --bind-to none "$ranks" share alone | cut -d' ' -f4 | uniq)" $half
same "$(POCL_MAX_COMPUTE_UNITS=3 on 1 "$ranks" share | cut -d' ' -f4)" 3

# Without a launcher, MPI_Init surveys the node itself, and must not start PoCL for that.
same "$(POCL_MAX_COMPUTE_UNITS=3 "$ranks" share | cut -d' ' -f4)" 3

# PoCL has renamed its CPU driver, and takes the old name too.
export POCL_DEVICES="pthread pthread"
same "$(on 3 "$ranks" share | cut -d' ' -f2 | sort | xargs)" "0 0 1"
same "$(KW_DEVICE=1 on 2 "$ranks" share | cut -d' ' -f2 | xargs)" "1 1"

# Two ranks of one thread halve a last-level cache that serves several cores.
pair=$(POCL_MAX_PTHREAD_COUNT=1 on 2 "$ranks" share | cut -d' ' -f8 | uniq)
sharers=$(cat /sys/devices/system/cpu/cpu0/cache/index*/shared_cpu_list | tail -1)
case $sharers in
*[-,]*) same "$pair" $(($(echo "$alone" | cut -d' ' -f8) / 2)) ;;
esac
