#include "sweep/slip.h"

#include "base/hash.h"

static uint64_t checksum_of(const struct slip *slip) {
    return hash_bytes((const char *)slip + sizeof slip->checksum, slip->size - sizeof slip->checksum);
}

void slip_append(struct slip header, const bytes *pairs, bytes *slips) {
    header.pairs_size = pairs->count;
    /* Two zeros end even a list of pairs that someone has tampered with. */
    header.size = sizeof header + ROUND_UP(pairs->count + 2, 8);
    struct slip *slip = memset(bytes_extend(slips, header.size), 0, header.size);
    *slip = header;
    copy_bytes(slip + 1, pairs->items, pairs->count);
    slip->checksum = checksum_of(slip);
}

void slip_append_failure(struct run_identity run, enum slip_kind kind, const char *cause, bytes *slips) {
    bytes pairs = {0};
    pairs_add(&pairs, CAUSE_SUBJECT, "", cause);
    slip_append((struct slip){.run = run, .kind = kind}, &pairs, slips);
    bytes_free(&pairs);
}

void slip_append_without_notices(const struct slip *outcome, bytes *slips) {
    bytes pairs = slip_pairs(outcome);
    const char *notices = slip_find(outcome, NOTICES_SUBJECT, "");
    if (notices)
        pairs.count = (size_t)(notices - sizeof NOTICES_SUBJECT - pairs.items);
    slip_append(*outcome, &pairs, slips);
}

const struct slip *slip_at(const bytes *slips, size_t offset) {
    if (offset >= slips->count || slips->count - offset < sizeof(struct slip))
        return NULL;
    const struct slip *slip = (const struct slip *)(slips->items + offset);
    if (slip->size > slips->count - offset || slip->size < sizeof *slip + 2 || slip->size % 8 != 0 ||
        slip->pairs_size > slip->size - sizeof *slip - 2)
        return NULL;
    const char *end = (const char *)(slip + 1) + slip->pairs_size;
    return end[0] == '\0' && end[1] == '\0' && slip->checksum == checksum_of(slip) ? slip : NULL;
}
