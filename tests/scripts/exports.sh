# The shared library exports, and the headers declare, exactly what tests/exports.txt lists.
build=$1 scratch=$2
export LC_ALL=C

nm --dynamic --defined-only --format=just-symbols "$build/libkernweave.so" | sort > "$scratch/library"
diff -u tests/exports.txt "$scratch/library"

$CC -E -P -Iinclude -include kernweave/partition.h include/kernweave/opencl.h | tr '\n' ' ' |
    grep -oE 'visibility\("default"\)\)\)[^(;]*\(' | grep -oE 'kw_[a-z0-9_]+ *\($' | tr -d ' (' |
    sort > "$scratch/headers"
diff -u tests/exports.txt "$scratch/headers"

# A static link brings in the hidden names too, so they must not clash with a program's.
if nm --extern-only --defined-only --format=just-symbols "$build/libkernweave.a" |
    grep -vE '^(kw[ig]?_|__|$)'; then
    echo "these symbols of the static library lack a prefix"
    exit 1
fi

readelf --dynamic "$build/libkernweave.so" > "$scratch/dynamic"
grep -q "SONAME.*\[libkernweave\.so\.${VERSION%%.*}\]" "$scratch/dynamic"
if grep NEEDED "$scratch/dynamic" | grep -vE '\[(libOpenCL|libm|libc|libpthread|ld[-a-z0-9_]*)\.so'; then
    echo "the library needs more than libc, libm, pthreads and the ICD loader"
    exit 1
fi
