#include "field.h"

#include "checksum.h"

#include <string.h>

bool kwi_io_leads(const kwi_ranks *ranks)
{
    return !ranks || ranks->leads;
}

kw_status kwi_io_agree(const kwi_ranks *ranks, kw_status status)
{
    const kw_status agreed = ranks ? ranks->agree(ranks, status) : status;
    return agreed ? agreed : status;
}

kw_status kwi_io_broadcast(const kwi_ranks *ranks, kw_status status, void *data, size_t bytes)
{
    status = kwi_io_agree(ranks, status);
    return status || !ranks ? status : kwi_io_agree(ranks, ranks->broadcast(ranks, data, bytes));
}

kw_status kwi_io_require_alike(const kwi_ranks *ranks, kw_status status, uint64_t value,
                               const char *message)
{
    bool alike = true;
    status = kwi_io_agree(ranks, status);
    if (!status && ranks)
        status = kwi_io_agree(ranks, ranks->compare(ranks, value, &alike));
    return status || alike ? status : kw_error_set(KW_ERROR_ARGUMENT, message);
}

kw_status kwi_io_check_array(kw_array *array)
{
    static const int64_t corner[3];
    return kw_array_read_box(array, corner, corner, NULL, 0);
}

kw_status kwi_field_of(const kwi_ranks *ranks, kw_array *array, kwi_field *field)
{
    kw_status status = kwi_io_agree(ranks, kwi_io_check_array(array));
    if (status)
        return status;
    *field = (kwi_field){array, kw_array_type(array), kw_array_shape(array), false};
    if (ranks)
        status = ranks->join(ranks, field);
    memset(field->shape.reserved, 0, sizeof field->shape.reserved); /* no file has its marks */
    kwi_checksum form = {0};
    kwi_checksum_add(&form, &field->split, sizeof field->split);
    kwi_checksum_add(&form, &field->type, sizeof field->type);
    kwi_checksum_add(&form, &field->shape, sizeof field->shape);
    return kwi_io_require_alike(ranks, status, kwi_checksum_value(&form),
                                "its type or shape differs between ranks; it must be made from "
                                "kw_mpi_shape, or be the same everywhere");
}

kwi_cells kwi_cells_of(const kw_shape *shape, bool halo)
{
    kwi_cells cells = {.end = {1, 1, 1, shape->components}};
    for (int axis = 0; axis < shape->rank; axis++) {
        cells.begin[axis] = halo ? -shape->halo[axis] : 0;
        cells.end[axis] = shape->extent[axis] - cells.begin[axis];
    }
    return cells;
}

size_t kwi_cells_count(const kwi_cells *cells)
{
    size_t count = 1;
    for (int axis = 0; axis < 4; axis++)
        count *= (size_t)(cells->end[axis] - cells->begin[axis]);
    return count;
}

bool kwi_next_piece(const kwi_cells *all, int64_t most, kwi_cells *piece)
{
    if (!kwi_cells_count(all))
        return false;
    int moved = 4; /* the axes below it start again */
    if (kwi_cells_count(piece)) {
        for (moved = 0; piece->end[moved] == all->end[moved];)
            if (++moved == 4)
                return false;
        piece->begin[moved] = piece->end[moved];
    }
    for (int axis = 0; axis < 4; axis++) {
        if (axis < moved)
            piece->begin[axis] = all->begin[axis];
        const int64_t steps = most > 1 && axis != KWI_COMPONENT ? most : 1;
        const int64_t left = all->end[axis] - piece->begin[axis];
        piece->end[axis] = piece->begin[axis] + (steps < left ? steps : left);
        most /= all->end[axis] - all->begin[axis];
    }
    return true;
}

kw_status kwi_io_transfer(kw_array *array, const kwi_cells *piece, void *data, bool read)
{
    const size_t bytes = kwi_cells_count(piece) * kw_type_size(kw_array_type(array));
    kw_array *view = kw_array_component(array, NULL, (int)piece->begin[KWI_COMPONENT]);
    const kw_status status = read ? kw_array_read_box(view, piece->begin, piece->end, data, bytes)
                                  : kw_array_write_box(view, piece->begin, piece->end, data, bytes);
    kw_array_free(view);
    return status;
}

kw_status kwi_field_read(const kwi_ranks *ranks, kw_status status, const kwi_field *field,
                         const kwi_cells *piece, void *data)
{
    status = kwi_io_agree(ranks, status);
    if (status)
        return status;
    if (ranks && field->split)
        status = ranks->move(ranks, field, piece, data, true);
    else if (kwi_io_leads(ranks))
        status = kwi_io_transfer(field->array, piece, data, true);
    return kwi_io_agree(ranks, status);
}

kw_status kwi_field_write(const kwi_ranks *ranks, kw_status status, const kwi_field *field,
                          const kwi_cells *piece, void *data)
{
    const bool split = ranks && field->split;
    const size_t bytes = kwi_cells_count(piece) * kw_type_size(field->type);
    status = split ? kwi_io_agree(ranks, status) : kwi_io_broadcast(ranks, status, data, bytes);
    if (status)
        return status;
    return kwi_io_agree(ranks, split ? ranks->move(ranks, field, piece, data, false)
                                     : kwi_io_transfer(field->array, piece, data, false));
}
