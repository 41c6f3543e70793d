/* Functions in OpenCL C that generated kernels call, written once for all types and widths.
 *
 * They are the sections of the .cl files in library/. A section starts with a line
 *
 *     ## name condition...
 *
 * and the first one whose conditions all hold is used. A condition is a kind of type (f32, f64,
 * float, integer, signed, unsigned, 32, 64), of width (scalar, vector, narrow: 1 or 2 lanes), or of
 * target (clang, portable, fp64, nofp64). Lines between "##" alone and the next section are notes.
 * Functions that differ only in name share a section: "## asin|acos float". In a section:
 *
 *     $T      the type at this width: float8       $t   its element: float
 *     $I $U   the integers of its size: int8 uint8 $N   the width's suffix: 8, or nothing for 1
 *     $L      the number of lanes                  $H   the type at half the width
 *     $F      the function's plain name: asin      $f   a real literal's suffix: f, or nothing
 *     $S      starts a function that is inlined    $C   starts one that is called: for rare cases
 *     $[a|b]  the plain text b for a 64-bit type, otherwise a
 *     @       this function's full name
 *     @name   that function for this type and width, which is emitted first: kw_name_float8
 *     @name:i32   for another type                 @name/1   for another width; /h for half
 *     `text`  text once for each lane, joined by commas, in which $s selects the lane (.s3) and
 *             $l is its number
 */
#ifndef KWG_LIBRARY_H
#define KWG_LIBRARY_H

#include "ir/target.h"
#include "support/map.h"
#include "support/text.h"

typedef KWG_LIST(struct kwg_section *) kwg_sections;

/* A definition at file scope. */
typedef struct kwg_section {
    const char *name, *text;
    kwg_sections needs;
    bool marked;      /* the text has the user's names in it */
    const char *kept; /* the text for the driver, once a plan has it */
} kwg_section;

/* All definitions so far. Set the arenas and `target`, and zero the rest. */
typedef struct kwg_library {
    kwg_arena *arena;
    const kwg_target *target;
    kwg_sections all;
    kwg_map index;     /* by the hash of a name */
    kwg_sections used; /* by the code in hand, each after those that it needs */
} kwg_library;

/* Both make the definition a used one: the first if there is one of that name. */
bool kwg_library_has(kwg_library *library, const char *name);
kwg_section *kwg_library_add(kwg_library *library, const char *name, const char *text);

/* Adds a function, with those that it calls, unless it is there already, and returns its name. */
const char *kwg_library_use(kwg_library *library, const char *name, kw_type type, int lanes);

/* "float8", or "float" for one lane. */
const char *kwg_vector_type(kw_type type, int lanes);

/* ".s3", or "" for one lane. */
const char *kwg_lane(int lane, int lanes);

/* Every line of the .cl files, then NULL. The build makes it. */
extern const char *const kwg_library_lines[];

#endif
