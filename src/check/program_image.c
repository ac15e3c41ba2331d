#include "check/program_image.h"

#include <link.h>
#include <stdio.h>

typedef VECTOR(struct dl_phdr_info) loaded_objects;

static int list_object(struct dl_phdr_info *object, size_t size, void *objects) {
    VECTOR_PUSH(*(loaded_objects *)objects) = *object;
    return 0;
}

static const char *at(uintptr_t address) {
    return (const char *)address; // NOLINT(performance-no-int-to-ptr): ELF gives addresses as numbers
}

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *object, uint32_t type) {
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* The first entry of the dynamic section with this tag, after `after` unless that is NULL. */
static const ElfW(Dyn) * find_dynamic(const struct dl_phdr_info *object, int tag, const ElfW(Dyn) * after) {
    const ElfW(Phdr) *section = find_segment(object, PT_DYNAMIC);
    if (!section)
        return NULL;
    const ElfW(Dyn) *entry = after ? after + 1 : (const ElfW(Dyn) *)at(object->dlpi_addr + section->p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The dynamic linker has added the object's base to an entry, unless the section is read-only on this processor. */
static const char *dynamic_address(const struct dl_phdr_info *object, int tag) {
    const uintptr_t address = find_dynamic(object, tag, NULL)->d_un.d_ptr;
    return at(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static bool holds_code(const struct dl_phdr_info *object, uintptr_t function) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && function - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static bool holds_model(const struct dl_phdr_info *object, const struct model *model) {
    const bool is_program = object->dlpi_name[0] == '\0';
    bool holds = is_program || holds_code(object, (uintptr_t)model->definition->build);
    for (size_t i = 0; !holds && i < model->kinds.count; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        holds = holds_code(object, (uintptr_t)type->init) || holds_code(object, (uintptr_t)type->time_advance) ||
                holds_code(object, (uintptr_t)type->internal) || holds_code(object, (uintptr_t)type->external);
    }
    return holds;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Such a library's variables change for its own reasons: it allocates, prints, or runs threads. */
static bool comes_with_system(const struct dl_phdr_info *object) {
    static const char *const names[] = {"libc.",   "libm.",  "libpthread", "libdl",   "libstdc++", "libc++",  "libgcc",
                                        "libgomp", "libomp", "libmpi",     "libasan", "libubsan",  "libtsan", "ld-"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (starts_with(basename(object->dlpi_name), names[i]))
            return true;
    return starts_with(object->dlpi_name, "/lib") || starts_with(object->dlpi_name, "/usr/lib") ||
           holds_code(object, (uintptr_t)malloc);
}

static bool is_linked_to(const struct dl_phdr_info *object, const struct dl_phdr_info *library) {
    for (const ElfW(Dyn) *needed = NULL; (needed = find_dynamic(object, DT_NEEDED, needed));)
        if (strcmp(basename(dynamic_address(object, DT_STRTAB) + needed->d_un.d_val), basename(library->dlpi_name)) ==
            0)
            return true;
    return false;
}

/* Addresses as the file gives them, before the object's base is added. */
struct span {
    uintptr_t start, end;
};

/* Where the dynamic linker fills in a function's address, at the function's first call. */
static struct span function_table(const struct dl_phdr_info *object) {
    const ElfW(Dyn) *size = find_dynamic(object, DT_PLTRELSZ, NULL);
    if (!size)
        return (struct span){0};
    const uintptr_t start = (uintptr_t)dynamic_address(object, DT_PLTGOT) - object->dlpi_addr;
    const ElfW(Rela) *entries = (const ElfW(Rela) *)dynamic_address(object, DT_JMPREL);
    struct span table = {start, start};
    for (size_t i = 0; i < size->d_un.d_val / sizeof *entries; i++)
        table.end = MAX(table.end, entries[i].r_offset + sizeof(void *));
    return table;
}

static void add_areas(const struct dl_phdr_info *object, variable_areas *areas) {
    const char *file = object->dlpi_name[0] == '\0' ? "/proc/self/exe" : object->dlpi_name;
    const uintptr_t base = object->dlpi_addr;
    const struct span table = function_table(object);
    const ElfW(Phdr) *constants = find_segment(object, PT_GNU_RELRO);
    const uintptr_t end_of_constants = constants ? constants->p_vaddr + constants->p_memsz : 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_TLS && object->dlpi_tls_data)
            VECTOR_PUSH(*areas) = (struct variable_area){object->dlpi_tls_data, segment->p_memsz, file,
                                                         (uintptr_t)object->dlpi_tls_data, STORAGE_THREAD_LOCAL};
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        const uintptr_t start = MAX(segment->p_vaddr, end_of_constants);
        const uintptr_t zeroed = segment->p_vaddr + segment->p_filesz;
        const struct span parts[] = {{start, MIN(zeroed, table.start)},
                                     {MAX(start, table.end), zeroed},
                                     {MAX(start, zeroed), segment->p_vaddr + segment->p_memsz}};
        for (const struct span *part = parts; part < parts + LENGTH(parts); part++) {
            const enum storage storage = part->start < zeroed ? STORAGE_INITIALISED : STORAGE_ZEROED;
            if (part->start < part->end)
                VECTOR_PUSH(*areas) =
                    (struct variable_area){at(base + part->start), part->end - part->start, file, base, storage};
        }
    }
}

variable_areas find_variable_areas(const struct model *model) {
    loaded_objects objects = {0};
    dl_iterate_phdr(list_object, &objects);
    bool *is_watched = allocate_zeroed(objects.count, sizeof *is_watched);
    for (size_t i = 0; i < objects.count; i++)
        is_watched[i] = holds_model(&objects.items[i], model);
    variable_areas areas = {0};
    /* Objects are listed in the order of loading, so a library comes after one that needs it. */
    for (size_t i = 0; i < objects.count; i++) {
        if (!is_watched[i])
            continue;
        add_areas(&objects.items[i], &areas);
        if (holds_code(&objects.items[i], (uintptr_t)find_variable_areas) && i > 0)
            continue; /* what warpdevs itself is linked to is none of the model's */
        for (size_t later = i + 1; later < objects.count; later++)
            is_watched[later] |=
                is_linked_to(&objects.items[i], &objects.items[later]) && !comes_with_system(&objects.items[later]);
    }
    free(is_watched);
    free(objects.items);
    return areas;
}

static bool read_at(FILE *file, size_t offset, void *data, size_t size) {
    return fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(data, size, 1, file) == 1;
}

static bool read_section_header(FILE *file, size_t number, ElfW(Shdr) * section) {
    ElfW(Ehdr) header;
    return read_at(file, 0, &header, sizeof header) && number < header.e_shnum &&
           read_at(file, header.e_shoff + number * header.e_shentsize, section, sizeof *section);
}

/* Looks in one table of symbols for the variable that holds the address. */
static bool find_symbol(FILE *file, const ElfW(Shdr) * table, const struct variable_area *area, const char *address,
                        struct variable *variable) {
    const uintptr_t offset = (uintptr_t)address - area->base;
    ElfW(Shdr) names;
    ElfW(Sym) symbol;
    if (!read_section_header(file, table->sh_link, &names) || fseeko(file, (off_t)table->sh_offset, SEEK_SET) != 0)
        return false;
    for (size_t i = 0; i < table->sh_size / sizeof symbol && fread(&symbol, sizeof symbol, 1, file) == 1; i++) {
        if (ELF64_ST_TYPE(symbol.st_info) != (area->storage == STORAGE_THREAD_LOCAL ? STT_TLS : STT_OBJECT) ||
            offset - symbol.st_value >= symbol.st_size)
            continue;
        variable->end = at(area->base + symbol.st_value + symbol.st_size);
        (void)fseeko(file, (off_t)(names.sh_offset + symbol.st_name), SEEK_SET);
        for (int character = 0; (character = fgetc(file)) > 0;)
            bytes_append_char(&variable->name, (char)character);
        return true;
    }
    return false;
}

/* C and C++ reserve for the compiler what starts with two underscores. _ZN starts a namespace, and _ZSt is std. */
static bool is_reserved(const char *name) {
    if (starts_with(name, "_ZN"))
        name += strspn(name + strlen("_ZN"), "0123456789") + strlen("_ZN");
    return starts_with(name, "__") || starts_with(name, "_ZSt");
}

struct variable find_variable(const struct variable_area *area, const char *address) {
    struct variable variable = {0};
    FILE *file = fopen(area->file, "rbe");
    if (!file)
        return variable;
    ElfW(Shdr) section;
    for (size_t i = 0; read_section_header(file, i, &section); i++)
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            find_symbol(file, &section, area, address, &variable))
            break;
    (void)fclose(file);
    variable.is_compilers = is_reserved(bytes_text(&variable.name));
    return variable;
}
