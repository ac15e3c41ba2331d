/* The hashes of input files, by which a sweep that goes on can tell whether an earlier run's result still holds. */
#pragma once

#include "base/table.h"
#include "model/model.h"
#include "sweep/slip.h"

/* Each file is read once. Zero is empty. */
struct file_hashes {
    struct table known;
};

/* Takes over the hashes of what the model has read, which a pipe would not give again. */
void file_hashes_adopt(struct file_hashes *hashes, const struct model *model);
/* Adds a pair for each file that the model has read, or that one of its texts names. */
void file_hashes_list(struct file_hashes *hashes, const struct model *model, bytes *pairs);
/* Whether each file that the outcome lists is as it was. */
bool file_hashes_match(struct file_hashes *hashes, const struct slip *outcome);
/* The path of an input that the outcome's run has read with other contents than were known, or NULL. It reads no file,
 * and takes the outcome's word for those that are new. */
const char *file_hashes_find_change(struct file_hashes *hashes, const struct slip *outcome);
void file_hashes_free(struct file_hashes *hashes);

/* Of the executable and the libraries that hold the model. */
uint64_t hash_program(const struct model *model);
