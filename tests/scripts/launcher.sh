# For the scripts that start local ranks of Open MPI or MPICH, however few the cores.
unset POCL_MAX_PTHREAD_COUNT POCL_CPU_MAX_CU_COUNT POCL_MAX_COMPUTE_UNITS POCL_AFFINITY
unset OMP_NUM_THREADS
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 MPIEXEC_TIMEOUT=900
launcher=mpirun
[ "$MPI" != mpich ] || launcher=$(command -v mpirun.mpich || echo mpirun)

# on COUNT [MPIRUN OPTION]... PROGRAM...
on() {
    $launcher -n "$@" < /dev/null
}
