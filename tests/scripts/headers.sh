# Each public header compiles alone, as C11 and as C++11, under a user's strictest warnings.
flags="-Iinclude -fsyntax-only -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror"

for header in include/kernweave.h include/kernweave/*.h; do
    case $header in */mpi*.h) continue ;; esac
    program="#include <${header#include/}>
int main(void) { return 0; }"
    echo "$program" | $CC -std=c11 $flags -x c -
    echo "$program" | $CXX -std=c++11 $flags -x c++ -
done

# A value that is written cannot change when another is added before it.
if cat include/kernweave/*.h | sed 's|/\*.*\*/||' | tr '\n' ' ' | grep -oE 'typedef enum [^}]*}' |
    grep -oE 'KW_[A-Z0-9_]+ *[,}]'; then
    echo "give these enum constants written values"
    exit 1
fi

if $CC -M -Iinclude include/kernweave.h | grep -E 'CL/|mpi\.h'; then
    echo "kernweave.h must need neither OpenCL's headers nor MPI's"
    exit 1
fi
