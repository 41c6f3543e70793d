# The Fortran module is in step with the headers, and its test, its example and its page run.
build=$1 scratch=$2 root=$PWD
cd "$scratch"

# in_step INCLUDE-FOLDER
in_step() {
    mkdir -p generated
    python3 "$root/lib/fortran/generate.py" "$1" generated || return
    diff -u "$root/lib/fortran/declarations.inc" generated/declarations.inc &&
        diff -u "$root/lib/fortran/procedures.inc" generated/procedures.inc && return
    echo "The Fortran module needs the changes above: run 'make update-fortran'."
    return 1
}

# notices HEADER SED-SCRIPT WORDS: the check fails on a header that is changed so.
notices() {
    rm -rf changed && cp -r "$root/include" changed
    sed -i "$2" "changed/kernweave/$1"
    if in_step changed > log 2>&1 || ! grep -q -e "$3" log; then
        echo "fortran: the check misses '$2' in $1"
        exit 1
    fi
}

in_step "$root/include"
notices array.h 's/^KW_END/KW_API int kw_array_age(kw_array *array);/' '^+.*public :: kw_array_age'
notices array.h 's/^KW_END/KW_API int kw_array_ages(int *ages);/' 'kw_array_ages .* BY_HAND'
notices sequence.h 's/int64_t times/int times/' '^+.*integer(c_int), value :: times'
notices base.h 's/KW_F32 = 8/KW_F32 = 80/' '^+.*KW_F32 = 80'
notices shape.h 's/reserved\[5\]/reserved[6]/' '^+.*reserved(6)'

"$build/tests/fortran/module"
OMP_WAIT_POLICY=passive "$build/examples/heat_fortran" 101 31 > log || { cat log && false; }

# What Fortran might copy, or keep in a register, does not compile as a wrap.
wraps() {
    printf '%s\n' "use kernweave" "type(kw_context) :: c" "type(kw_array) :: a" "real$1 :: u(4)" \
        "a = kw_array_wrap(c, 'u', $2)" end > wrap.f90
    $FC -I"$build/lib/fortran" -fsyntax-only wrap.f90 2> log
}
wraps ", target" u
if wraps "" u || wraps ", target" "2*u" || wraps ", target" "u([1, 3])"; then
    echo "fortran: this must not compile:" && cat wrap.f90 && false
fi

awk '/^```/ { file = /fortran/ ? "page-" NR ".f90" : ""; next } file { print > file }' \
    "$root/docs/fortran.md"
for program in page-*.f90; do
    $FC -std=f2018 -Wall -Werror -I"$build/lib/fortran" "$program" -L"$build" -Wl,-rpath,"$build" \
        -lkernweave-fortran -o page
    ./page > log 2>&1 || { cat log && false; }
done
