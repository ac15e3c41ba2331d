#include "checkpoint/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define CHECKPOINT_NAME "checkpoint"
#define PARTIAL_SUFFIX ".partial"

enum { TAG_DIGITS = 16 };

const char *checkpoint_path(const char *folder, bytes *path) {
    path->count = 0;
    bytes_printf(path, "%s/" CHECKPOINT_NAME, folder);
    return bytes_text(path);
}

struct partial_checkpoint partial_checkpoint_begin(const struct world *world, const char *folder, bytes *problem) {
    struct partial_checkpoint partial = {world, folder};
    int64_t tag = 0;
    if (world->rank == 0 && getrandom(&tag, sizeof tag, 0) < 0)
        bytes_printf(problem, "cannot name a file in %s: %s", folder, strerror(errno));
    tag &= INT64_MAX;
    world_max(world, &tag, 1);
    bytes_printf(&partial.path, "%s/" CHECKPOINT_NAME ".%0*" PRIx64 PARTIAL_SUFFIX, folder, TAG_DIGITS, (uint64_t)tag);
    partial.file = shared_file_create(world, partial.path.items, problem);
    return partial;
}

static void make_current(const struct partial_checkpoint *partial) {
    bytes path = {0};
    const int folder = open(partial->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder. */
    if (rename(partial->path.items, checkpoint_path(partial->folder, &path)) != 0 ||
        (fsync(folder) != 0 && errno != EINVAL))
        bytes_printf(partial->file.problem, "cannot write %s: %s", path.items, strerror(errno));
    (void)close(folder);
    bytes_free(&path);
}

static bool finish(struct partial_checkpoint *partial, bool publishes) {
    bytes *problem = partial->file.problem;
    shared_file_close(&partial->file);
    const bool failed = world_any_failed(partial->world, problem->count > 0, problem);
    if (partial->world->rank == 0 && publishes && !failed)
        make_current(partial);
    else if (partial->world->rank == 0)
        (void)unlink(partial->path.items);
    bytes_free(&partial->path);
    return !world_any_failed(partial->world, problem->count > 0, problem);
}

bool partial_checkpoint_publish(struct partial_checkpoint *partial) {
    return finish(partial, true);
}

void partial_checkpoint_discard(struct partial_checkpoint *partial) {
    finish(partial, false);
}

static bool is_partial_name(const char *name) {
    if (strncmp(name, CHECKPOINT_NAME ".", strlen(CHECKPOINT_NAME ".")) != 0)
        return false;
    const char *tag = name + strlen(CHECKPOINT_NAME ".");
    return strspn(tag, "0123456789abcdef") == TAG_DIGITS && strcmp(tag + TAG_DIGITS, PARTIAL_SUFFIX) == 0;
}

void partial_checkpoints_remove(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (is_partial_name(entry->d_name))
            (void)unlinkat(dirfd(entries), entry->d_name, 0);
    (void)closedir(entries);
}
