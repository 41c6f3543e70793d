# suite.sh SOURCE COMMAND...: runs a Check program, and says how long it took.
#
# A process pays PoCL half a second before its first build, so a suite's tests share one process
# unless its source shows that they change or measure theirs. CK_FORK overrides that.
set -u
source=$1 began=$(date +%s)
shift

changes='setenv|setlocale|chdir|fork|signal|sigaction|rlimit|exit_test|"footprint|"(runtime|nest)/'
if [ -n "${CK_FORK:-}" ] || grep -qE "$changes" "$source"; then
    "$@" || exit
elif ! CK_FORK=no timeout --foreground 900 "$@"; then
    echo "$source failed. Once more with a process for each test, which names one that crashes:"
    "$@" && echo "They pass apart, so the failure is by chance, or one test disturbs another."
    exit 1
fi
echo "$source: $(($(date +%s) - began)) s"
