/* From a path to clean text. Every input file passes through here. */
#include "input/formats.h"
#include "input/unpack.h"
#include "model/builder.h"
#include "model/input_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void unify_line_ends(wd_reader *input) {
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
static wd_reader clean(wd_reader input) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    input.text[input.size] = '\0';
    if (format_is_utf16(input.text, input.size))
        wd_reader_refuse(&input, "it is UTF-16 text; save it as UTF-8");
    const char *binary = format_of_binary(input.text, input.size);
    if (binary)
        wd_reader_refuse(&input,
                         "it is %s, which is not read; an input is UTF-8 text, plain or packed with gzip, bzip2, xz, "
                         "zstd, zip or tar",
                         binary);
    if (strlen(input.text) != input.size)
        wd_reader_refuse(&input, "byte %zu is zero, so it is binary or UTF-16; save it as UTF-8 text",
                         strlen(input.text) + 1);
    if (strncmp(input.text, byte_order_mark, strlen(byte_order_mark)) == 0) {
        input.text += strlen(byte_order_mark);
        input.size -= strlen(byte_order_mark);
    }
    unify_line_ends(&input);
    input.unread = input.text;
    input.other_format = format_of_text(input.text);
    return input;
}

wd_reader wd_reader_from_bytes(wd_builder *builder, const char *name, const void *data, size_t size) {
    const wd_reader input = {builder, name, wd_scratch(builder, NULL, size + 1, 1), size};
    copy_bytes(input.text, data, size);
    return clean(input);
}

/* Stops as soon as the size is above `limit`. Returns 0, or the error's number. */
static int read_bytes(int file, wd_reader *input, size_t limit) {
    for (size_t capacity = 0; input->size <= limit;) {
        const ssize_t count = read(file, input_make_room(input, &capacity), INPUT_CHUNK);
        if (count == 0)
            break;
        if (count > 0)
            input->size += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static NORETURN void refuse_size(const wd_reader *input, size_t limit) {
    wd_reader_refuse(input, "the file is larger than the limit of %zu MiB", limit >> 20);
}

static wd_reader read_and_unpack(wd_builder *builder, const char *path, size_t limit) {
    wd_reader input = {builder, path};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > limit)
        refuse_size(&input, limit);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const int error = file < 0 ? errno : read_bytes(file, &input, limit);
    if (file >= 0)
        close(file);
    if (file < 0 || error)
        wd_reader_refuse(&input, "%s", error == EISDIR ? "it is a folder, not a file" : strerror(error));
    wd_note_input(builder, path, input.text, input.size);
    input_unpack(&input, limit);
    if (input.size > limit)
        refuse_size(&input, limit);
    return input;
}

wd_reader input_open_at_most(wd_builder *builder, const char *given, size_t limit) {
    const char *path = wd_reader_path(builder, given);
    struct input_cache *cache = builder->request ? builder->request->cache : NULL;
    const struct table_key key = table_name_key(0, path, strlen(path));
    const struct cached_input *cached = input_cache_find(cache, key);
    if (cached && cached->data.count <= limit) {
        builder_note_inputs(builder, &cached->inputs);
        return wd_reader_from_bytes(builder, path, cached->data.items, cached->data.count);
    }
    const size_t known_inputs = builder->model->inputs.count;
    const wd_reader input = read_and_unpack(builder, path, limit);
    if (cache) {
        struct cached_input *entry = input_cache_add(cache, key);
        entry->is_from_pipe = !is_lasting_file(path);
        bytes_append(&entry->data, input.text, input.size);
        inputs_encode(builder->model, known_inputs, &entry->inputs);
    }
    return clean(input);
}

/* The file beside the model file, or else one of that name in the working folder. */
static const char *choose_path(wd_builder *builder, const char *path) {
    const char *last_slash = builder->model_file ? strrchr(builder->model_file, '/') : NULL;
    if (!last_slash || path[0] == '/' || path[0] == '\0')
        return path;
    const int folder_length = (int)(last_slash + 1 - builder->model_file);
    const char *beside = wd_format(builder, "%.*s%s", folder_length, builder->model_file, path);
    struct stat here;
    struct stat there;
    if (stat(path, &here) != 0)
        return beside;
    if (stat(beside, &there) != 0)
        return path;
    if (here.st_dev != there.st_dev || here.st_ino != there.st_ino)
        wd_notice(builder, "%s: \"%s\" is %s, not the file of that name in the working folder", builder->model_file,
                  path, beside);
    return beside;
}

const char *wd_reader_path(wd_builder *builder, const char *path) {
    const char *chosen = choose_path(builder, path);
    /* The files that text parameters name count as inputs, even if another library reads them. The parameter is most
     * likely among the last. */
    for (size_t i = builder->model->texts.count; chosen != path && i-- > 0;) {
        if (builder->model->texts.items[i] == path) {
            builder->model->texts.items[i] = chosen;
            break;
        }
    }
    return chosen;
}

wd_reader wd_reader_open(wd_builder *builder, const char *path) {
    return input_open_at_most(builder, path, WD_MAX_INPUT_SIZE);
}

struct lone_reading {
    const char *path;
    input_reader *reader;
    void *argument;
};

static void open_and_read(wd_builder *builder, void *argument) {
    const struct lone_reading *reading = argument;
    wd_reader input = wd_reader_open(builder, reading->path);
    reading->reader(&input, reading->argument);
}

bool input_read_alone(const char *path, input_reader *reader, void *argument, bytes *problem) {
    return builder_run_alone(open_and_read, &(struct lone_reading){path, reader, argument}, problem);
}

void *wd_reader_grow(const wd_reader *input, void *items, size_t count, size_t size) {
    enum { FIRST_CAPACITY = 16 };
    if (count == 0)
        return wd_scratch(input->builder, items, FIRST_CAPACITY, size);
    const bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return is_full ? wd_scratch(input->builder, items, 2 * count, size) : items;
}

void *wd_loader_result(wd_builder *builder, const void *data, size_t data_size, size_t *size) {
    void *copy = allocate(data_size + 1);
    copy_bytes(copy, data, data_size);
    *size = data_size;
    return copy;
}
