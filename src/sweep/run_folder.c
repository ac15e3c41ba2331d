#include "sweep/run_folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

void run_folder_print(struct run_identity run, bytes *path) {
    bytes_printf(path, "files/%016" PRIx64, run.key.low);
}

void run_folder_locate(const char *out, struct run_identity run, bytes *path) {
    bytes_printf(path, "%s/", out);
    run_folder_print(run, path);
}

bool run_folder_exists(const char *out, struct run_identity run) {
    bytes path = {0};
    run_folder_locate(out, run, &path);
    const bool exists = access(bytes_text(&path), F_OK) == 0;
    bytes_free(&path);
    return exists;
}

void run_folder_tidy(const char *out, struct run_identity run) {
    bytes path = {0};
    run_folder_locate(out, run, &path);
    DIR *folder = opendir(bytes_text(&path));
    if (folder) {
        for (const struct dirent *entry = NULL; (entry = readdir(folder));)
            if (fnmatch("*.partial", entry->d_name, 0) == 0)
                (void)unlinkat(dirfd(folder), entry->d_name, 0);
        (void)closedir(folder);
        (void)rmdir(path.items);
    }
    bytes_free(&path);
}
