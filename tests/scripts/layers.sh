# A folder uses only those before it in its list, by includes and by symbols, and each layer calls
# only what it may.
build=$1
order="generators/support generators/ir generators/lower generators/analysis generators/schedule
generators/loops generators/opencl generators
lib/base lib/runtime lib/context lib/data lib/expr lib/kernel lib/run lib/recipes lib/step
lib/split lib/formula lib/sort lib/mpi lib/io"
core=$(find generators lib -name '*.c' -not -path 'lib/mpi/*' -not -path 'lib/io/*' \
    -not -path 'lib/fortran/*' | sed "s|^|$build/|; s|c$|o|")
failed=0

# Fails the test if there is any input, which it shows.
refuse() {
    [ -z "$2" ] || { printf '%s:\n%s\n' "$1" "$2" && failed=1; }
}

# The project's headers that the given files reach, directly or not.
reached() {
    $CC -MM -MG -Iinclude -Igenerators -Ilib "$@" | tr ' ' '\n' | grep '\.h$' |
        xargs realpath -m --relative-to=. | sort -u
}

# "object: symbol" for all that the core's sources under a folder call.
calls() {
    echo "$core" | grep "^$build/$1" | xargs nm -Au
}

# Of lines "user used [what]", which name files, shows those that go against the order.
upward() {
    awk -v order="$order" '
        function rank(file) { sub("/[^/]*$", "", file); return ranks[file] }
        BEGIN { for (n = split(order, folders); n; n--) ranks[folders[n]] = n }
        !rank($1) || rank($1) < rank($2)'
}

includes() {
    grep -rHoE --include='*.[ch]' '^#include "[^"]+"' generators lib |
        sed 's/:#include "/ /; s/"$//' | while read -r user used; do
        for found in "lib/$used" "generators/$used"; do
            [ ! -f "$found" ] || echo "$user $found"
        done
    done
}

symbols() {
    nm -Ag $core | sed "s|^$build/||; s|:[0-9a-f]*| |" | awk '
        $2 == "U" { uses[$1 " " $3] = 1; next }
        { home[$3] = $1 }
        END { for (use in uses) { split(use, part); print part[1], home[part[2]], part[2] } }' |
        awk 'NF == 3'
}

refuse "includes go against the order of the folders" "$(includes | upward)"
refuse "symbols go against the order of the folders" "$(symbols | upward)"
refuse "public headers include private ones" \
    "$(reached $(find include -name '*.h') | grep -E '^(lib|generators)/')"
refuse "generators include lib" "$(reached $(find generators -name '*.[ch]') | grep '^lib/')"
refuse "generators include OpenCL" "$(grep -rnE 'include *<(CL/|kernweave/opencl)' generators)"
refuse "generators call lib" "$(calls generators | grep ' kwi_')"
refuse "generators use files" "$(calls generators | grep -E ' (f?open(64)?|read|write|getenv)$')"
refuse "OpenCL is called outside lib/runtime" \
    "$(calls "" | grep -v /lib/runtime/ | grep ' cl[A-Z]')"
refuse "the library prints, aborts or exits" \
    "$(calls "" | grep -E ' (__)?(v?f?printf|f?puts|perror|abort|_?exit|assert_fail)(_chk)?$')"
exit $failed
