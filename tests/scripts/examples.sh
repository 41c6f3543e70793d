# A small run of each example, which checks itself, and what the examples say to bad input.
bin=$1/examples scratch=$2
cp examples/wave.kw "$scratch"
cd "$scratch"

fail() {
    cat log
    echo "examples: $1"
    exit 1
}

# passes EXAMPLE ARGUMENT...
passes() {
    "$bin"/"$@" > log 2>&1 || fail "$* failed"
}

says() {
    grep -q -e "$1" log || fail "expected: $1"
}

# fails WORDS EXAMPLE ARGUMENT...
fails() {
    words=$1 status=0
    shift
    "$bin"/"$@" > log 2>&1 || status=$?
    [ $status = 1 ] || fail "$* ended with status $status"
    says "$words"
}

# wrote NAME BYTES: a PNG, and a VTKHDF file with that many bytes of values.
wrote() {
    [ "$(head -c 4 "$1.png" | tail -c 3)" = PNG ] || fail "$1.png is no PNG"
    grep -aq ImageData "$1.vtkhdf" || fail "$1.vtkhdf is no image"
    rest=$(($(wc -c < "$1.vtkhdf") - $2))
    [ $rest -gt 0 ] && [ $rest -lt 6000 ] || fail "$1.vtkhdf does not hold $2 bytes of values"
}

passes devices
says 'check *passed'
passes heat --n 203 --steps 70 --output heat
says '^step by step .* x C'
[ -s heat.png ]
passes cavity --re 100 --n 41 --profile profile.csv --output cavity
says "against Ghia"
wrote cavity $((4 * 3 * 41 * 41))
awk -F, '$1 == 0.5 && $2 > -0.221 && $2 < -0.191 { middle++ } END { exit !(middle == 1 && NR == 43) }' \
    profile.csv || fail "profile.csv is wrong"
passes cavity --re 400 --n 64 --output cavity
says "against Ghia"
passes taylor_green --n 32 --depth 3 --output vortex
wrote vortex $((4 * 3 * 32 * 32 * 3))
passes sod --n 401 --output sod
wrote sod $((8 * 3 * 401))
passes euler --n 101 --time 0.4 --output euler
says 'change in energy'
wrote euler $((4 * 4 * 101 * 101))
passes seismic --n 301 --output seismic
says 'error in the traces'
wrote seismic $((4 * 512 * 225))
passes poisson --n 63 --output poisson
wrote poisson $((8 * 63 * 63))
passes multigrid --levels 7
says "127 x 127"
passes particles --particles 20011 --steps 10 --n 33 --output particles
wrote particles $((8 * 33 * 33))

# Grids too coarse for the answer.
fails FAILED cavity --re 400 --n 32 --output cavity
fails 'needs a larger --n' cavity --re 100000 --n 16 --output cavity
fails FAILED seismic --n 64 --output seismic
fails FAILED seismic --n 301 --damping 0 --output seismic
fails FAILED sod --n 20 --output sod
fails FAILED euler --n 32 --time 0.01 --output euler

for example in heat devices plan cavity taylor_green sod euler seismic poisson multigrid particles; do
    passes $example --help
    says "^Usage: $example"
    fails 'try --help' $example --no-such-option
done
for value in abc 12x 40.5 -3 nan 1e99 ""; do
    fails "whole number from 20 .* not '$value'" sod --n "$value"
done
fails 'requires an argument' cavity --re
fails "unexpected argument '64'" cavity 64
fails 'cannot write missing/p.csv' cavity --profile missing/p.csv --output cavity

# From here on there is no OpenCL platform.
mkdir vendors
export OCL_ICD_VENDORS="$scratch/vendors"
fails 'pocl' devices
fails 'pocl' poisson --output poisson
passes plan wave.kw
says force
mv log clean
{ printf '\357\273\277' && sed 's/$/\r/' wave.kw; } > pasted.kw
passes plan pasted.kw
cmp log clean
# Old Macs' line ends, no-break spaces, and declarations in comments.
{ printf '/* x\n@array f32 8 u\n*/ @scalar f32 spare /* y\n*/\n' && cat wave.kw; } | tr '\n' '\r' |
    sed "s/ /$(printf '\302\240')/g" > pasted.kw
passes plan pasted.kw
cmp log clean
passes plan --graphviz wave.kw
says '^digraph'
passes plan --source --gpu wave.kw
says 'kernel '

# refuses WORDS LINE...
refuses() {
    words=$1
    shift
    printf '%s\n' "$@" > bad.kw
    fails "$words" plan bad.kw
}

refuses 'line 4, column 5' '@array f32 8 u' 'u = 1;' '@scalar f32 r' 'u = uu'
refuses "bad.kw:2: expected a type" '' '@array real 8 u'
refuses "expected a size" '@array f32 8x u'
refuses "expected halo=N or components=N" '@array f32 8 rim=1 u'
refuses "expected a name" '@array f32 8 u halo=1'
refuses "expected a name" '@scalar f32 r-1'
refuses "bad.kw:2: remove @range" '@array f32 8 u' '@range i 0 1'
refuses "widen the halo of 'u' to 2" '@array f32 8 halo=1 u' 'field f = u[i+1]; u = f[i+1]'
printf '@\0a\0' > bad.kw
fails 'save it as UTF-8' plan bad.kw
fails 'cannot read missing.kw' plan missing.kw
fails 'no FILE given' plan
