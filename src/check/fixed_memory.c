#include "check/fixed_memory.h"

#include <malloc.h>

/* The regions hold AddressSanitizer's red zones. It must not see them read, here or by memcpy and memcmp. */
#define UNSANITIZED __attribute__((no_sanitize("address")))

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

UNSANITIZED static void copy_region(const struct region *region) {
    const volatile char *from = region->start;
    size_t done = 0;
    for (; done + sizeof(any_word) <= region->size; done += sizeof(any_word))
        *(any_word *)(region->copy + done) = *(const volatile any_word *)(from + done);
    for (; done < region->size; done++)
        region->copy[done] = from[done];
}

/* The region's size if nothing has changed. */
UNSANITIZED static size_t first_change(const struct region *region) {
    enum { WORDS_AT_ONCE = 8, STRIDE = WORDS_AT_ONCE * sizeof(any_word) };
    size_t offset = 0;
    for (; offset + STRIDE <= region->size; offset += STRIDE) {
        const any_word *now = (const any_word *)(region->start + offset);
        const any_word *before = (const any_word *)(region->copy + offset);
        uint64_t changed = 0;
        for (size_t i = 0; i < WORDS_AT_ONCE; i++)
            changed |= now[i] ^ before[i];
        if (changed)
            break;
    }
    while (offset < region->size && region->start[offset] == region->copy[offset])
        offset++;
    return offset;
}

static void add_region(struct fixed_memory *memory, struct region region) {
    if (region.size == 0)
        return;
    region.copy = allocate(region.size);
    copy_region(&region);
    memory->size += region.size;
    VECTOR_PUSH(memory->regions) = region;
}

void fixed_memory_add_variables(struct fixed_memory *memory, const struct model *model, enum storage storage) {
    variable_areas areas = find_variable_areas(model);
    for (size_t i = 0; i < areas.count; i++)
        if (areas.items[i].storage == storage)
            add_region(memory, (struct region){
                                   .start = areas.items[i].start, .size = areas.items[i].size, .area = areas.items[i]});
    free(areas.items);
}

void fixed_memory_add_build(struct fixed_memory *memory, const struct model *model) {
    const struct pool *pool = &model->memory;
    for (size_t i = 0; i < pool->slabs.count; i++)
        add_region(memory, (struct region){pool->slabs.items[i], malloc_usable_size(pool->slabs.items[i])});
    for (struct pool_link *block = pool->large; block; block = block->next)
        add_region(memory, (struct region){(const char *)block, malloc_usable_size(block)});
    for (size_t i = 0; i < model->loaded.count; i++)
        add_region(memory, (struct region){model->loaded.items[i].items, model->loaded.items[i].count});
}

/* Stops watching the bytes from `offset` to before `end`. What follows them becomes a region of its own. */
static void leave_out(struct fixed_memory *memory, size_t position, size_t offset, size_t end) {
    struct region *region = &memory->regions.items[position];
    struct region rest = *region;
    end = MIN(end, region->size);
    rest.start += end;
    rest.size -= end;
    rest.copy = memcpy(allocate(rest.size), region->copy + end, rest.size);
    region->size = offset;
    VECTOR_PUSH(memory->regions) = rest;
}

bool fixed_memory_find_change(struct fixed_memory *memory, bytes *what) {
    for (size_t i = 0; i < memory->regions.count; i++) {
        const struct region *region = &memory->regions.items[i];
        const size_t offset = first_change(region);
        if (offset == region->size)
            continue;
        if (!region->area.file) {
            bytes_append_text(what, "its parameters, or other memory from wd_alloc or wd_load");
            return true;
        }
        struct variable variable = find_variable(&region->area, region->start + offset);
        const bool is_mistake = !variable.is_compilers;
        if (is_mistake)
            bytes_append_text(what, "a global or static variable");
        else
            leave_out(memory, i, offset, (size_t)(variable.end - region->start));
        if (is_mistake && variable.name.count > 0)
            bytes_printf(what, ", \"%s\"", bytes_text(&variable.name));
        bytes_free(&variable.name);
        if (is_mistake)
            return true;
    }
    return false;
}

void fixed_memory_free(struct fixed_memory *memory) {
    for (size_t i = 0; i < memory->regions.count; i++)
        free(memory->regions.items[i].copy);
    free(memory->regions.items);
}
