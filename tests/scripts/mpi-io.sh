# Each number of ranks restarts from the file of another, and writes the same bytes as one process.
build=$1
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
