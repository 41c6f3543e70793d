# Split sequences, against values worked out by hand and against the serial run.
build=$1
split=$build/tests/mpi/split
. tests/scripts/launcher.sh

global_counts=3 split_counts=2 sequences=1
[ -z "${KW_TEST_LONG:-}" ] || global_counts="2 3 4 7" split_counts="1 2 3 4 5 6 7 8" sequences=8
for count in $global_counts; do
    on "$count" "$build/tests/mpi/global"
done
for count in $split_counts; do
    on "$count" "$split"
    on "$count" "$split" $((100 * count)) $sequences
    on "$count" env KW_SCHEDULE=grid KW_PORTABLE=1 "$split" tiles
done
