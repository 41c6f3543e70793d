# Every ```c block of the README and the manual compiles, and runs if it has a main. An
# ```output block holds what the program before it must print.
build=$1 scratch=$2 root=$PWD

# A block becomes PAGE-LINE.c, and errors in it point at the page.
awk -v folder="$scratch" '
    /^```/ && file { close(file); file = ""; next }
    /^```c[ \t]*$/ {
        page = FILENAME; sub(/.*\//, "", page); sub(/\.md$/, "", page)
        program = folder "/" page "-" FNR
        file = program ".c"
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
        next
    }
    /^```output$/ { file = program ".expected"; next }
    file { print > file }' README docs/*.md

cd "$scratch"
for block in *.c; do
    name=${block%.c} compiler=$CC libraries=-lkernweave
    if grep -q 'kernweave/mpi' "$block"; then
        compiler=mpicc libraries="-lkernweave-mpi-io -lkernweave-mpi $libraries"
    fi
    if grep -q 'kernweave/.*io\.h' "$block"; then
        libraries="-lkernweave-io $libraries"
    fi
    $compiler -std=c11 -D_DEFAULT_SOURCE -Wall -Wextra -Wno-unused-function -Werror \
        -I"$root/include" -c "$block"
    nm "$name.o" | grep -q ' T main$' || continue
    $compiler "$name.o" -L"$build" -Wl,-rpath,"$build" $libraries -lOpenCL -lm -o "$name"
    if ! "./$name" > "$name.out" 2>&1; then
        cat "$name.out"
        echo "the program at $name (page and line) failed"
        exit 1
    fi
    [ ! -f "$name.expected" ] || diff -u "$name.expected" "$name.out"
done
