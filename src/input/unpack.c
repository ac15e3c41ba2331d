#include "input/unpack.h"

#include "input/formats.h"

#ifdef HAVE_LIBARCHIVE
#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>
#endif

char *input_make_room(wd_reader *input, size_t *capacity) {
    if (input->size + INPUT_CHUNK >= *capacity) {
        *capacity = 2 * (input->size + INPUT_CHUNK);
        input->text = wd_scratch(input->builder, input->text, *capacity, 1);
    }
    return input->text + input->size;
}

#ifdef HAVE_LIBARCHIVE

static const char DAMAGED[] = "it is damaged or cut short";

static bool is_padding(const char *data, size_t size) {
    while (size > 0 && data[size - 1] == '\0')
        size--;
    return size == 0;
}

/* libarchive reads gzip too, but never compares its checksum. Returns what is wrong, or NULL. */
static const char *read_gzip(const wd_reader *packed, wd_reader *contents, size_t limit) {
    enum { GZIP_WRAPPER = 16 };
    z_stream stream = {.next_in = (const Bytef *)packed->text, .avail_in = (uInt)packed->size};
    int status = inflateInit2(&stream, GZIP_WRAPPER + MAX_WBITS);
    for (size_t capacity = 0; status == Z_OK && contents->size <= limit;) {
        stream.next_out = (Bytef *)input_make_room(contents, &capacity);
        stream.avail_out = INPUT_CHUNK;
        status = inflate(&stream, Z_NO_FLUSH);
        contents->size += INPUT_CHUNK - stream.avail_out;
        /* Compressed files that were joined together are one file. */
        if (status == Z_STREAM_END && !is_padding((const char *)stream.next_in, stream.avail_in))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END || status == Z_OK ? NULL : DAMAGED;
}

/* Each of these returns what is wrong, or NULL. */
static const char *read_entry(struct archive *archive, wd_reader *contents, size_t limit) {
    for (size_t capacity = 0; contents->size <= limit;) {
        const la_ssize_t count = archive_read_data(archive, input_make_room(contents, &capacity), INPUT_CHUNK);
        if (count <= 0)
            return count < 0 ? DAMAGED : NULL;
        contents->size += (size_t)count;
    }
    return NULL;
}

/* macOS adds a file of attributes for each real one. */
static bool is_real_file(struct archive_entry *entry, const char *name) {
    return archive_entry_filetype(entry) == AE_IFREG && strncmp(basename(name), "._", 2) != 0;
}

static const char *read_only_entry(struct archive *archive, wd_reader *contents, size_t limit) {
    struct archive_entry *entry = NULL;
    int status = ARCHIVE_OK;
    while (contents->size <= limit && (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return DAMAGED;
        const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
        if (format_is_workbook_part(name))
            return "it is a spreadsheet's workbook; save the sheet as CSV";
        if (!is_real_file(entry, name))
            continue;
        if (contents->text)
            return "it is an archive of several files; unpack the one that you mean";
        if (archive_entry_is_encrypted(entry))
            return "it is encrypted";
        const char *problem = read_entry(archive, contents, limit);
        if (problem)
            return problem;
    }
    return NULL;
}

static const char *read_with_libarchive(const wd_reader *packed, enum packing packing, wd_reader *contents,
                                        size_t limit) {
    struct archive *archive = archive_read_new();
    if (!archive)
        return "out of memory";
    if (packing == PACKING_ARCHIVE) {
        archive_read_support_format_zip(archive);
        archive_read_support_format_tar(archive);
    } else {
        archive_read_support_filter_bzip2(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
    const bool is_open = archive_read_open_memory(archive, packed->text, packed->size) == ARCHIVE_OK;
    const char *problem = is_open ? read_only_entry(archive, contents, limit) : DAMAGED;
    /* Of several compressed streams, libarchive takes one with a damaged start for the end of the file. */
    if (!problem && packing == PACKING_STREAM && contents->size <= limit) {
        const size_t used = (size_t)archive_filter_bytes(archive, -1);
        if (used < packed->size && !is_padding(packed->text + used, packed->size - used))
            problem = DAMAGED;
    }
    archive_read_free(archive);
    return problem;
}

static const char *read_packed(const wd_reader *packed, enum packing packing, wd_reader *contents, size_t limit) {
    if (packing == PACKING_GZIP)
        return read_gzip(packed, contents, limit);
    return read_with_libarchive(packed, packing, contents, limit);
}

#else

static const char *read_packed(const wd_reader *packed, enum packing packing, wd_reader *contents, size_t limit) {
    return "it is compressed or an archive, and warpdevs was built without libarchive and zlib; unpack it first";
}

#endif

void input_unpack(wd_reader *input, size_t limit) {
    enum { MOST_LAYERS = 3 }; /* a compressed file in a compressed archive */
    for (int layer = 0; layer < MOST_LAYERS && input->size <= limit; layer++) {
        const enum packing packing = format_packing(input->text, input->size);
        if (packing == PACKING_NONE)
            return;
        wd_reader contents = {input->builder, input->path};
        const char *problem = read_packed(input, packing, &contents, limit);
        if (problem)
            wd_reader_refuse(input, "cannot read it: %s", problem);
        wd_scratch(input->builder, input->text, 0, 1);
        input->text = wd_scratch(input->builder, contents.text, contents.size + 1, 1);
        input->size = contents.size;
    }
}
