# From the tarball and from a clone: install, build programs outside the tree, run them, uninstall.
build=$1 scratch=$2 root=$PWD
unset MAKEFLAGS MAKELEVEL BUILD PREFIX DESTDIR
cp -r tests/install "$scratch/user"
cp tests/install/user.c "$scratch/user/user.cpp"
cp tests/install/mpi.c "$scratch/user/mpi.cpp"
export OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1

in_source() {
    make -s -j2 -C "$source" CFLAGS=-O0 FFLAGS=-O0 "$@"
}

# run PROGRAM shared|static: it works, and loads the libraries or holds them.
run() {
    readelf --dynamic "$1" | grep -q 'NEEDED.*libkernweave' && linked=shared || linked=static
    [ $linked = "$2" ] || { echo "install: $1 is $linked" && false; }
    printed=$("$1")
    [ "$printed" = "kernweave $VERSION: 3 5 7" ] || { echo "install: $1 said: $printed" && false; }
}

# link PACKAGE COMPILER SOURCE PRIVATE: the last package gives a static link's further libraries,
# as MPI's own static ones need not be installed.
link() {
    pkg-config --exact-version "$VERSION" $1
    $2 "user/$3" $(pkg-config --cflags --libs $1) -Wl,-rpath,"$prefix/lib" -o shared
    run ./shared shared
    $2 "user/$3" $(pkg-config --cflags --libs $1 | sed 's/-l\(kernweave[-a-z]*\)/-l:lib\1.a/g') \
        $(pkg-config --libs --static $4 | sed 's/-lkernweave[-a-z]*//g') -o static
    run ./static static
}

use_pkg_config() {
    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
    link kernweave "$CC" user.c kernweave
    link kernweave "$CXX" user.cpp kernweave
    link kernweave-io "$CC" io.c kernweave-io
    link kernweave-mpi "$CC" mpi.c kernweave
    link kernweave-mpi-io "$CC" mpi-io.c kernweave-io
    link kernweave-fortran gfortran fortran.f90 kernweave-fortran
}

use_cmake() {
    cmake -S user -B "$source-cmake" -DCMAKE_PREFIX_PATH="$prefix" > cmake.log
    cmake --build "$source-cmake" >> cmake.log
    run "$source-cmake/static" static
    for program in shared io mpi mpi-io fortran; do
        run "$source-cmake/$program" shared
    done
}

# The tree is staged, as a packager would do it, and then moved into place.
try_source() {
    source=$scratch/$1 prefix=$scratch/$1-prefix stage=$scratch/$1-stage
    in_source install PREFIX="$prefix" DESTDIR="$stage"
    [ ! -e "$prefix" ]
    mv "$stage$prefix" "$prefix"
    [ -z "$(find "$stage" ! -type d)" ]
    use_pkg_config
    use_cmake
    in_source uninstall PREFIX="$prefix"
    [ -z "$(find "$prefix" ! -type d -o -path "$prefix/*kernweave*")" ]
}

cd "$scratch"
tar -xf "$build/kernweave-$VERSION.tar.gz"
try_source "kernweave-$VERSION"

# Without the optional libraries, none of their files is installed.
in_source install PREFIX="$prefix" HDF5= MPI= FC=
[ -z "$(find "$prefix" -name '*io.*' -o -name '*mpi*' -o -name '*fortran*')" ]

# The quick form is for CI, whose own tree is a clone.
if [ -e "$root/.git" ] && [ -z "$QUICK" ]; then
    git -c advice.detachedHead=false clone --quiet "$root" clone
    try_source clone
    [ -z "$(git -C clone status --porcelain)" ]
fi
