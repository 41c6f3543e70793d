# libkernweave-mpi and heat_mpi on one to four local ranks of Open MPI, however few the cores.
build=$1 scratch=$2
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
unset POCL_MAX_PTHREAD_COUNT POCL_CPU_MAX_CU_COUNT OMP_NUM_THREADS
ranks=$build/tests/mpi/ranks

# on COUNT [MPIRUN OPTION]... PROGRAM...
on() {
    mpirun --oversubscribe --timeout 180 -n "$@" < /dev/null
}

same() {
    [ "$1" = "$2" ] || { printf 'mpi: expected\n%s\nbut got\n%s\n' "$2" "$1" && false; }
}

same "$(nm -D --defined-only -j "$build/libkernweave-mpi.so" | grep -v '^_' | sort)" \
    "$(grep KW_API include/kernweave/mpi.h | grep -o 'kw_mpi_[a-z_]*(' | tr -d '(' | sort)"

for count in 1 2 3 4; do
    on $count "$ranks"
    on $count "$build/examples/heat_mpi" --n 101 --steps 30 --output "$scratch/heat" \
        > "$scratch/log" 2>&1 || { cat "$scratch/log" && false; }
    grep -x 'checksum: [0-9a-f]\{16\}' "$scratch/log" > "$scratch/checksum$count"
    cmp "$scratch/checksum1" "$scratch/checksum$count"
done
on 2 "$ranks" single

# The rest is about PoCL, whichever driver comes first.
export OCL_ICD_VENDORS="${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/pocl.icd"
unset KW_DEVICE

# A rank bound to a core starts one thread, and unbound ranks divide the cores.
half=$(($(nproc) / 2 + ($(nproc) < 2)))
same "$(on 1 --bind-to hwthread "$ranks" share | cut -d' ' -f4)" 1
same "$(on 2 --bind-to none "$ranks" share | cut -d' ' -f4 | uniq)" $half

# PoCL has renamed its CPU driver, and takes the old name too.
export POCL_DEVICES="pthread pthread"
same "$(on 3 "$ranks" share | cut -d' ' -f2 | sort | xargs)" "0 0 1"
same "$(KW_DEVICE=1 on 2 "$ranks" share | cut -d' ' -f2 | xargs)" "1 1"
