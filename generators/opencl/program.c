#include "opencl/program.h"

#include "opencl/writer.h"

#include <string.h>

static void emit_parts(kwg_writer *w, kwg_group *group, bool with_finish)
{
    const kwg_kernel *lead = group->parts.at[0]->lead;
    kwg_scope scope;
    kwg_call_begin(w, lead->name, &scope);
    if (lead->domain.kind == KWG_GROUPED) {
        kwg_emit_work_groups(w, group->parts.at[0]);
        group->calls[0] = kwg_call_end(w, lead->domain.group_size);
    } else if (w->target->schedule == KWG_GRID) {
        kwg_emit_grid(w, group);
        group->calls[0] =
            kwg_call_end(w, (const int64_t[3]){kwg_group_items(w->plan, group), 1, 1});
    } else {
        kwg_emit_chunks(w, group, with_finish);
        group->calls[0] = kwg_call_end(w, NULL);
    }
}

static void emit_group(kwg_writer *w, kwg_group *group)
{
    /* Standard OpenCL does not make one work-group's stores visible to another. */
    const bool one_call = group->parts.count && w->target->clang &&
                          w->target->schedule == KWG_CHUNKS &&
                          group->parts.at[0]->lead->domain.kind != KWG_GROUPED;
    if (group->parts.count)
        emit_parts(w, group, one_call && group->has_finish);
    if (!group->has_finish || one_call)
        return;
    const int64_t size[3] = {kwg_finish_items(w->target), 1, 1};
    kwg_scope scope;
    kwg_call_begin(w, "finish", &scope);
    kwg_emit_finish(w, group, size[0]);
    group->calls[1] = kwg_call_end(w, size[0] > 1 ? size : NULL);
}

static void emit_tiled(kwg_writer *w)
{
    kwg_scope scope;
    kwg_call_begin(w, "tiled", &scope);
    w->tiled = true;
    kwg_emit_tiles(w);
    w->plan->tiling.call = kwg_call_end(w, NULL);
}

static void enable(kwg_text *source, const char *name, size_t length)
{
    const char *line =
        kwg_format(source->arena, "#pragma OPENCL EXTENSION %.*s : enable", (int)length, name);
    if (!strstr(kwg_string(source), line))
        kwg_line(source, "%s", line);
}

static void enable_extensions(const kwg_writer *w, kwg_text *source, bool has_doubles)
{
    static const char doubles[] = "cl_khr_fp64", atomics[] = "cl_khr_int64_base_atomics";
    if (has_doubles)
        enable(source, doubles, strlen(doubles));
    if (w->uses_wide_atomics && w->target->extensions && !strstr(w->target->extensions, atomics))
        kwg_refuse(w->arena->escape, KW_ERROR_LIMIT,
                   "64-bit atomics need %s, which this device lacks", atomics);
    if (w->uses_wide_atomics)
        enable(source, atomics, strlen(atomics));
    for (int kernel = 0; kernel < w->unit->kernels.count; kernel++)
        for (const char *name = w->unit->kernels.at[kernel].extensions; name && *name;
             name += strcspn(name, " ") + 1)
            enable(source, name, strcspn(name, " "));
}

/* PoCL keeps the options from its variable even once that is unset, so only the source can tell. */
static void refuse_inexact_options(kwg_text *source, bool has_doubles)
{
    static const char check[] = "_Static_assert(%s, \"%s would give wrong results; take it out of "
                                "POCL_EXTRA_BUILD_FLAGS\");";
    kwg_line(source, check, "!__FINITE_MATH_ONLY__",
             "-cl-fast-relaxed-math or -cl-finite-math-only");
    if (has_doubles)
        kwg_line(source, check, "sizeof 0.1 == 8", "-cl-single-precision-constant");
}

const char *kwg_emit_program(kwg_plan *plan, kwg_arena *scratch)
{
    kwg_writer w = {.plan = plan,
                    .unit = plan->unit,
                    .target = plan->unit->target,
                    .arena = scratch,
                    .library = {.text.arena = scratch, .target = plan->unit->target},
                    .definitions.arena = scratch,
                    .kernels.arena = scratch,
                    .defined = KWG_NEW(scratch, bool, plan->unit->objects.count + 1),
                    .word_numbers.arena = scratch,
                    .rows.arena = scratch};
    for (int index = 0; index < plan->groups.count; index++)
        emit_group(&w, &plan->groups.at[index]);
    if (!plan->tiling.why_not)
        emit_tiled(&w);

    const kwg_text *const sections[] = {&w.library.text, &w.definitions, &w.kernels};
    kwg_text source = {.arena = scratch};
    kwg_line(&source, "#pragma OPENCL FP_CONTRACT OFF");
    bool has_doubles = false;
    for (size_t n = 0; n < KWG_COUNT(sections) && w.target->property[KW_PROPERTY_FP64]; n++)
        has_doubles |= strstr(kwg_string(sections[n]), "double") != NULL;
    enable_extensions(&w, &source, has_doubles);
    if (w.target->clang)
        refuse_inexact_options(&source, has_doubles);
    kwg_append(&source, "\n", 1);
    for (size_t n = 0; n < KWG_COUNT(sections); n++)
        kwg_append(&source, kwg_string(sections[n]), sections[n]->length);
    return kwg_string(&source);
}
