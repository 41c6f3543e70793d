/* What PoCL's CPU device needs of the machine. It keeps its work in a folder and links kernels by
 * running `ld`, and it ends the process if either fails; so both are checked before it is asked. */
#ifndef KWI_POCL_H
#define KWI_POCL_H

#include "runtime/device.h"

/* Bracket the call that starts the drivers, within a visit. If the home has no room for PoCL's
 * folder, it gets one among the temporary files. */
void kwi_pocl_start_begin(void);
void kwi_pocl_start_end(void);

/* Refuses unless PoCL can write so many bytes to its folder. */
kw_status kwi_pocl_check_folder(size_t bytes);

/* Bracket a build. PoCL packs a binary from whatever is in the program's folder, and crashes on the
 * passing files of another process that builds the same source, as the ranks of a job all do. Where
 * no lock can be had, the build goes ahead. */
int kwi_pocl_take_turn(uint64_t source_hash);
void kwi_pocl_end_turn(int turn);

/* Whether `ld` is in PATH. A PoCL that survives a failed link may have a linker of its own. */
bool kwi_pocl_has_linker(void);
bool kwi_pocl_survives_link(const kwi_device *device);
kw_status kwi_pocl_refuse_link(void);

/* Whether a binary has machine code for each of its kernels. One of an unknown format has. */
bool kwi_pocl_is_complete(const unsigned char *binary, size_t size);

/* Cuts the bitcode out of a binary, and gives its new size. PoCL then runs the machine code that
 * the binary has, where it would otherwise compile each kernel again at its first launch. A binary
 * of an unknown format stays as it is. */
size_t kwi_pocl_strip(unsigned char *binary, size_t size);

#endif
