# Each number of ranks restarts from the file of another, and writes the same bytes as one process.
build=$1

# Each library exports what its header declares, and needs only its own dependencies.
for name in io mpi-io; do
    grep KW_API "include/kernweave/$(echo $name | tr - _).h" | grep -o 'kw_[a-z_]*(' | tr -d '(' |
        sort > "$2/declared"
    nm -D --defined-only -j "$build/libkernweave-$name.so" | grep -v '^_' | sort | diff "$2/declared" -
done
if ldd "$build/libkernweave-io.so" | grep libmpi || ldd "$build/libkernweave-mpi.so" | grep hdf5; then
    exit 1
fi

cd "$2"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader

previous=
for count in 1 4 3; do
    mpirun --oversubscribe --timeout 180 -n $count "$build/tests/io/ranks" $count $previous < /dev/null
    for end in h5 vtkhdf png; do
        cmp 1.$end $count.$end
    done
    previous=$count.h5
done
