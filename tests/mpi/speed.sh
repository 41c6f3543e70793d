# The speed of split sequences on two cores, as docs/mpi.md reports it.
speed=$1
set -e
mpirun -n 1 --bind-to none env POCL_MAX_PTHREAD_COUNT=2 "$speed" heat euler
mpirun -n 2 --bind-to core "$speed" heat euler by-hand latency
