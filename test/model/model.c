#include "test/model/model.h"
#include "test/support/data.h"

long get_memory_size(const struct model *model)
{
    return (long)model->etype.value_count * model->etype.width;
}

long get_stored_size(const struct model *model)
{
    return (long)model->etype.value_count * model->etype.stored_width;
}

long get_byte_offset(const struct model *model, int member_rank, long offset)
{
    const struct view *view = &model->views[member_rank];
    return view->displacement + get_entry_offset(&view->filetype, offset) * get_stored_size(model);
}

long get_view_end(const struct model *model, int member_rank)
{
    long low = 0, high = model->size;
    while (low < high) {
        long middle = (low + high) / 2;
        if (get_byte_offset(model, member_rank, middle) < model->size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void resize_model(struct model *model, long size)
{
    if (size < model->size)
        memset(model->bytes + size, 0, model->size - size);
    model->size = size;
}

static bool is_narrowed(const struct etype *etype)
{
    return etype->stored_width < etype->width;
}

uint8_t *make_etype_data(const struct model *model, long etype_count, int seed)
{
    uint8_t *data = make_pattern(etype_count * get_memory_size(model), seed);
    long *values = (long *)data;
    for (long i = 0; is_narrowed(&model->etype) && i < etype_count * model->etype.value_count; i++)
        values[i] = (int32_t)values[i];
    return data;
}

/* Returns the index, within a value in memory, of byte `index` of its external32 encoding. */
static int get_memory_byte_index(const struct etype *etype, int index)
{
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        return etype->width - etype->stored_width + index;
    return etype->stored_width - 1 - index;
}

static void encode_etype(const struct etype *etype, uint8_t *stored, const uint8_t *data)
{
    if (!etype->external32)
        memcpy(stored, data, (size_t)etype->value_count * etype->width);
    for (int i = 0; etype->external32 && i < etype->value_count; i++, data += etype->width)
        for (int k = 0; k < etype->stored_width; k++)
            *stored++ = data[get_memory_byte_index(etype, k)];
}

static void decode_etype(const struct etype *etype, const uint8_t *stored, uint8_t *data)
{
    if (!etype->external32)
        memcpy(data, stored, (size_t)etype->value_count * etype->width);
    for (int i = 0; etype->external32 && i < etype->value_count; i++, data += etype->width) {
        memset(data, *stored & 0x80 ? 0xff : 0, etype->width);
        for (int k = 0; k < etype->stored_width; k++)
            data[get_memory_byte_index(etype, k)] = *stored++;
    }
}

void write_model(struct model *model, int member_rank, long offset, const uint8_t *data, long etype_count)
{
    for (long i = 0; i < etype_count; i++) {
        long start = get_byte_offset(model, member_rank, offset + i), end = start + get_stored_size(model);
        REQUIRE(end <= MAX_FILE_SIZE);
        encode_etype(&model->etype, model->bytes + start, data + i * get_memory_size(model));
        model->size = end > model->size ? end : model->size;
    }
}

long read_model(const struct model *model, int member_rank, long offset, uint8_t *data, long etype_count)
{
    long i = 0;
    for (long start;
         i < etype_count &&
         (start = get_byte_offset(model, member_rank, offset + i)) + get_stored_size(model) <= model->size;
         i++)
        decode_etype(&model->etype, model->bytes + start, data + i * get_memory_size(model));
    return i;
}
