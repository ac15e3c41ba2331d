/* From a file's bytes to clean text. */
#include "input/input.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { CHUNK = 1 << 16 };

static bool starts_with(const struct input *input, const char *prefix) {
    return strncmp(input->text, prefix, strlen(prefix)) == 0;
}

static void unify_line_ends(struct input *input) {
    char *to = strchr(input->text, '\r');
    if (!to)
        return;
    for (const char *from = to; *from != '\0'; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    input->size = (size_t)(to - input->text);
}

/* `text` holds `size` raw bytes and has room for one more. */
static struct input clean(struct input input) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    input.text[input.size] = '\0';
    if (starts_with(&input, "\xFF\xFE") || starts_with(&input, "\xFE\xFF"))
        input_refuse(&input, "it is UTF-16 text; save it as UTF-8");
    if (strlen(input.text) != input.size)
        input_refuse(&input, "byte %zu is zero, so it is binary or UTF-16; save it as UTF-8 text",
                     strlen(input.text) + 1);
    if (starts_with(&input, byte_order_mark)) {
        input.text += strlen(byte_order_mark);
        input.size -= strlen(byte_order_mark);
    }
    unify_line_ends(&input);
    input.unread = input.text;
    return input;
}

struct input input_from_bytes(wd_builder *builder, const char *name, const void *bytes, size_t size) {
    const struct input input = {builder, name, wd_scratch(builder, NULL, size + 1, 1), size};
    if (size > 0)
        memcpy(input.text, bytes, size);
    return clean(input);
}

static const char *archive_problem(struct archive *archive) {
    const char *problem = archive_error_string(archive);
    return problem ? problem : "it is damaged or cut short";
}

/* Each of these returns what is wrong, or NULL. */
static const char *read_entry(struct archive *archive, struct input *input) {
    for (size_t capacity = 0;;) {
        if (input->size + CHUNK >= capacity) {
            capacity = 2 * (input->size + CHUNK);
            input->text = wd_scratch(input->builder, input->text, capacity, 1);
        }
        const la_ssize_t count = archive_read_data(archive, input->text + input->size, CHUNK);
        if (count <= 0)
            return count < 0 ? archive_problem(archive) : NULL;
        input->size += (size_t)count;
        if (input->size > INPUT_MAX_SIZE)
            return "it holds more than 1 GiB, which is the limit for an input file";
    }
}

static const char *read_only_entry(struct archive *archive, struct input *input) {
    if (archive_read_open_filename(archive, input->path, CHUNK) != ARCHIVE_OK)
        return archive_problem(archive);
    struct archive_entry *entry = NULL;
    for (int status = 0; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return archive_problem(archive);
        if (archive_entry_filetype(entry) != AE_IFREG)
            continue;
        const char *problem = input->text ? "it is an archive of several files; unpack the one that you mean"
                                          : read_entry(archive, input);
        if (problem)
            return problem;
    }
    return NULL;
}

static struct archive *new_reader(const struct input *input) {
    struct archive *archive = archive_read_new();
    if (!archive)
        input_refuse(input, "out of memory");
    /* Not all filters: libarchive starts other programs for the rarer ones. */
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

struct input input_open(wd_builder *builder, const char *path) {
    struct input input = {builder, path};
    struct stat status;
    if (stat(path, &status) != 0)
        input_refuse(&input, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        input_refuse(&input, "it is a folder, not a file");
    struct archive *archive = new_reader(&input);
    const char *problem = read_only_entry(archive, &input);
    char reason[256]; /* libarchive's text goes with the reader */
    (void)snprintf(reason, sizeof reason, "%s", problem ? problem : "");
    archive_read_free(archive);
    if (problem)
        input_refuse(&input, "cannot read it: %s", reason);
    return input.text ? clean(input) : input_from_bytes(builder, path, NULL, 0);
}
