# Prints docs/api.md: the names that Universal Ctags finds in each public header of a folder.
export LC_ALL=C

# list HEADER KINDS TITLE PREFIX. Macros that only serve the headers are left out.
list() {
    ctags-universal --quiet --options=NONE -x --language-force=C --kinds-C="$2" --sort=no \
        -I KW_API,KW_BEGIN,KW_END --_xformat=%N "$1" |
        grep -vE '^KW_(API|BEGIN|END)$|_$' | grep "^$4" |
        awk -v title="$3" '!seen[$0]++ { printf "%s`%s`", count++ ? ", " : "\n" title ": ", $0 }
                           END { if (count) print "" }' | fmt --width=120
}

cat << 'END'
# API index

This page tells which header declares each name. The comments in the headers are the reference. `kernweave.h`
includes all of them, except for `opencl.h`, `io.h`, `mpi.h`, `mpi_io.h` and `partition.h`.
`make update-api` makes this page from the headers.
END

for header in "$1"/kernweave/*.h; do
    name=${header##*/}
    printf '\n## [%s](../include/kernweave/%s)\n\n' "$name" "$name"
    # The first sentence of its opening comment.
    sed -E 's,^(/\*| \*) ?,,; s, \*/$,,; /^$|^#/Q' "$header" | tr '\n' ' ' |
        sed -E 's/\. .*/./; s/:? *$//; s/([^.])$/\1./' | fmt --width=120
    list "$header" t Types kw_
    list "$header" de "Constants and macros" KW_
    list "$header" p Functions kw_
done
