#include "files/claims.h"

#include "files/staged_file.h"

#include <sys/stat.h>

/* A file that exists is its inode. One that does not is its name in its folder's inode. */
static struct table_key identify(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        return (struct table_key){status.st_dev, status.st_ino};
    const char *name = basename(path);
    bytes folder = {0};
    bytes_printf(&folder, "%.*s.", (int)(name - path), path);
    const bool has_folder = stat(bytes_text(&folder), &status) == 0;
    bytes_free(&folder);
    return has_folder ? table_name_key(hash_mix(status.st_dev, status.st_ino), name, strlen(name))
                      : table_name_key(0, path, strlen(path));
}

void claims_protect(struct claims *claims, const char *path, const char *use) {
    if (!path)
        return;
    const struct table_key file = identify(path);
    if (table_get(&claims->files, file))
        return;
    table_put(&claims->files, file, claims->uses.count + 1);
    bytes_append(&claims->uses, use, strlen(use) + 1);
}

static bool claim(struct claims *claims, const char *option, const char *path, const char *shown, bytes *problem) {
    const uint64_t earlier = table_get(&claims->files, identify(path));
    if (earlier) {
        bytes_printf(problem, "%s: %s is %s", option, shown, claims->uses.items + earlier - 1);
        return false;
    }
    bytes use = {0};
    bytes_printf(&use, "also written by %s", option);
    claims_protect(claims, path, bytes_text(&use));
    bytes_free(&use);
    return true;
}

bool claims_add_output(struct claims *claims, const char *option, const char *path, bytes *problem) {
    struct staged_file file = staged_file_named(path);
    const char *partial = bytes_text(&file.partial_path);
    /* Nothing is replaced in a device or pipe. */
    const bool claimed = file.partial_path.count == 0 || (claim(claims, option, path, path, problem) &&
                                                          claim(claims, option, partial, partial, problem));
    staged_file_free(&file);
    return claimed;
}

struct claims claims_copy(const struct claims *claims) {
    struct claims copy = {0};
    for (size_t i = 0; i < claims->files.capacity; i++)
        if (claims->files.slots[i].value)
            table_put(&copy.files, claims->files.slots[i].key, claims->files.slots[i].value);
    bytes_append_all(&copy.uses, &claims->uses);
    return copy;
}

void claims_free(struct claims *claims) {
    table_free(&claims->files);
    bytes_free(&claims->uses);
}
