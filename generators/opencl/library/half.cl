##
Halves travel as ushorts, so every form of access serves them. They are converted in a private
variable, which the compiler keeps in registers.

## from_half
$S $T @(ushort$N bits) { return vload_half$N(0, (const __private half *)&bits); }

## to_half
$S ushort$N @($T x)
{
    ushort$N bits;
    vstore_half$N_rte(x, 0, (__private half *)&bits);
    return bits;
}
