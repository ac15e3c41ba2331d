#include "kernel/saving.h"

/* A section is long enough for large writes, and short enough to be merged in the cache. A rank's count of its rows can
 * be a block too high, so with many ranks it must be longer. */
enum { SECTION_BYTES = 384 << 10, SECTION_BYTES_FOR_A_RANK = 2 * ROW_BLOCK_BYTES, SECTION_BYTES_FOR_A_FILE = 8 << 10 };
/* So many fit in another rank's mailbox. */
enum { MOST_READY_BYTES = 128 << 10 };

static struct lp *lp_of_outlet(struct row_outlet *outlet) {
    return (struct lp *)((char *)outlet - offsetof(struct lp, sections.outlet));
}

static bytes *begin_row(struct row_outlet *outlet, uint32_t file) {
    struct lp *lp = lp_of_outlet(outlet);
    lp->effects.made++;
    return row_log_begin(&lp->sections.log, &lp->chains, lp_stamp(lp), file);
}

/* It is apart so that the usual row needs no stack frame. */
static NEVER_INLINE void note_and_seal(struct lp *lp, bool is_new) {
    struct row_log *log = &lp->sections.log;
    if (lp->context.undo && is_new)
        history_note_row(&lp->history, row_log_last_position(log));
    if (row_log_is_full(log))
        row_log_seal(log);
}

static void end_row(struct row_outlet *outlet, uint32_t file) {
    struct lp *lp = lp_of_outlet(outlet);
    struct row_log *log = &lp->sections.log;
    const bool is_new = log->next != log->last;
    lp->execution.bytes_sent += row_log_end(log);
    if ((lp->context.undo && is_new) || row_log_is_full(log))
        note_and_seal(lp, is_new);
}

void sections_init(struct lp *lp) {
    struct sections *sections = &lp->sections;
    if (!lp->options.row_sink)
        return;
    lp->context.outlet = lp_is_alone(lp) ? &lp->options.row_sink->outlet : &sections->outlet;
    if (lp_is_alone(lp))
        return;
    row_log_init(&sections->log);
    sections->outlet = (struct row_outlet){begin_row, end_row};
    const size_t file_count = lp->options.model->files.count + 1;
    sections->file_count = file_count;
    sections->sizes = allocate_zeroed(file_count, sizeof *sections->sizes);
    sections->sizes_before = allocate_zeroed(file_count, sizeof *sections->sizes_before);
    for (size_t i = 0; i < LENGTH(sections->own); i++)
        sections->own[i].offsets = allocate_zeroed(file_count, sizeof *sections->own[i].offsets);
}

void sections_free(struct sections *sections) {
    row_log_free(&sections->log);
    free(sections->sizes);
    free(sections->sizes_before);
    bytes_free(&sections->gathered);
    for (size_t i = 0; i < LENGTH(sections->own); i++) {
        row_pile_free(&sections->own[i].pile);
        free(sections->own[i].long_orders.items);
        free(sections->own[i].offsets);
    }
    row_merger_free(&sections->merger);
}

size_t sections_bytes(const struct sections *sections) {
    return sections->log.bytes + sections->log.open.rows.capacity + sections->gathered.capacity +
           sections->own[0].pile.rows.capacity + sections->own[1].pile.rows.capacity +
           sections->merger.sorted.capacity * sizeof(void *);
}

void sections_trim(struct lp *lp) {
    struct sections *sections = &lp->sections;
    row_log_trim(&sections->log, &lp->chains);
    bytes_free(&sections->gathered);
    for (size_t i = 0; i < LENGTH(sections->own); i++)
        if (sections->own[i].pile.rows.count == 0)
            row_pile_free(&sections->own[i].pile);
    row_merger_free(&sections->merger);
}

/* Sleeping ranks write nothing. */
static uint32_t writer_count(const struct lp *lp) {
    const struct row_sink *sink = lp->options.row_sink;
    uint32_t count = sink->writer_count;
    while (sink->writers[count - 1] >= lp->options.transport->ranks)
        count--;
    return count;
}

/* ---- A writer's part ---- */

static struct section *section_of(struct sections *sections, uint32_t cycle) {
    return &sections->own[cycle % LENGTH(sections->own)];
}

static void add_offsets(const struct sections *sections, struct section *section, const uint64_t *sizes) {
    for (size_t file = 0; file < sections->file_count; file++)
        section->offsets[file] += sizes[file];
}

void sections_receive(struct lp *lp, const struct item *item, uint64_t order) {
    struct sections *sections = &lp->sections;
    struct section *section = section_of(sections, item->message.id);
    if (item->message.kind == MESSAGE_OFFSETS) {
        add_offsets(sections, section, (const uint64_t *)(item + 1));
        return;
    }
    struct stamped_row *first =
        memcpy(bytes_extend(&section->pile.rows, item->message.size), item + 1, item->message.size);
    if (order & ORDER_LONG)
        VECTOR_PUSH(section->long_orders) = first->order = order;
    row_pile_find_runs(&section->pile, &lp->chains, section->pile.rows.count - item->message.size,
                       item->message.kind == MESSAGE_SORTED_ROWS);
}

void sections_write_due(struct lp *lp) {
    struct sections *sections = &lp->sections;
    if (!sections->is_due)
        return;
    sections->is_due = false;
    struct section *section = section_of(sections, sections->cycle - 1);
    if (section->pile.rows.count > 0) {
        bytes_room(&section->pile.rows, ROW_SLACK);
        row_merge(&sections->merger, &lp->chains, &section->pile);
        struct row_sink *sink = lp->options.row_sink;
        sink->write(sink, sections->merger.sorted.items, sections->merger.sorted.count,
                    writer_count(lp) > 1 ? section->offsets : NULL);
    }
    section->pile.rows.count = section->long_orders.count = 0;
    memset(section->offsets, 0, sections->file_count * sizeof *section->offsets);
}

void sections_mark_chains(struct lp *lp) {
    const struct sections *sections = &lp->sections;
    chains_mark(&lp->chains, sections->sent_until.order);
    for (const struct section *section = sections->own; section < sections->own + LENGTH(sections->own); section++)
        for (size_t i = 0; i < section->long_orders.count; i++)
            chains_mark(&lp->chains, section->long_orders.items[i]);
}

/* ---- Every rank's part ---- */

static uint32_t open_writer(const struct lp *lp) {
    return lp->options.row_sink->writers[lp->sections.turn];
}

/* `order` is that of the first row, which alone may have a long chain. */
static void send_item(struct lp *lp, enum message_kind kind, uint64_t order, const void *data, size_t size) {
    const struct message header = {.id = lp->sections.cycle, .kind = (uint16_t)kind, .size = (uint32_t)size};
    if (size > 0)
        channels_send(&lp->channels, open_writer(lp), (struct item){.order = order, .message = header}, data);
}

/* The number of a long chain means nothing to another rank, and the channels translate one for each item. */
static void send_rows(struct lp *lp, const bytes *rows, bool has_long_chain, bool is_unsorted) {
    const enum message_kind kind = is_unsorted ? MESSAGE_ROWS : MESSAGE_SORTED_ROWS;
    uint64_t order = 0;
    size_t start = 0;
    for (size_t offset = 0; has_long_chain && offset < rows->count;) {
        const struct stamped_row *row = (const struct stamped_row *)(rows->items + offset);
        if (row->order & ORDER_LONG) {
            send_item(lp, kind, order, rows->items + start, offset - start);
            order = row->order;
            start = offset;
        }
        offset += row_bytes(row);
    }
    send_item(lp, kind, order, rows->items + start, rows->count - start);
}

static void keep_rows(struct lp *lp, const bytes *rows, bool has_long_chain, bool is_unsorted) {
    struct section *section = section_of(&lp->sections, lp->sections.cycle);
    bytes_append_all(&section->pile.rows, rows);
    row_pile_find_runs(&section->pile, &lp->chains, section->pile.rows.count - rows->count, !is_unsorted);
    for (size_t offset = 0; has_long_chain && offset < rows->count;) {
        const struct stamped_row *row = (const struct stamped_row *)(rows->items + offset);
        if (row->order & ORDER_LONG)
            VECTOR_PUSH(section->long_orders) = row->order;
        offset += row_bytes(row);
    }
}

static void hand_over_block(struct lp *lp, struct row_block *block) {
    struct sections *sections = &lp->sections;
    const bool has_long_chain = block->has_long_chain;
    if (sections->is_repeating)
        row_block_drop(block, &lp->chains, stamp_min(&lp->chains, sections->sent_until, lp->mattern.gvt));
    const bytes taken = row_block_take(block, &lp->chains, lp->mattern.gvt, &sections->gathered, sections->sizes);
    sections->sent_bytes += taken.count;
    if (open_writer(lp) == lp->options.transport->rank)
        keep_rows(lp, &taken, has_long_chain, block->is_unsorted);
    else if (taken.count > 0)
        send_rows(lp, &taken, has_long_chain, block->is_unsorted);
}

static bool is_ready(const struct lp *lp, const struct row_block *block) {
    return stamp_before(&lp->chains, &block->least, &lp->mattern.gvt);
}

/* All rows before GVT. */
static void hand_over(struct lp *lp) {
    struct sections *sections = &lp->sections;
    for (size_t i = 0; i < row_log_block_count(&sections->log); i++)
        if (is_ready(lp, row_log_block(&sections->log, i)))
            hand_over_block(lp, row_log_block(&sections->log, i));
    row_log_tidy(&sections->log, &lp->chains);
    sections->ready_bytes = 0;
    sections->is_repeating = stamp_before(&lp->chains, &lp->mattern.gvt, &sections->sent_until);
    if (!sections->is_repeating)
        sections->sent_until = lp->mattern.gvt;
}

/* Rows wait until there are enough to be worth a send. But ranks keep a chain only for a round after GVT has passed it,
 * so a row with a long one must go at once. */
static bool count_ready_rows(struct lp *lp) {
    struct sections *sections = &lp->sections;
    bool is_urgent = sections->is_repeating;
    sections->ready_bytes = 0;
    for (size_t i = 0; i < row_log_block_count(&sections->log); i++) {
        const struct row_block *block = row_log_block(&sections->log, i);
        if (!is_ready(lp, block))
            continue;
        sections->ready_bytes += block->end - block->first;
        is_urgent |= block->has_long_chain;
    }
    return is_urgent || sections->ready_bytes > MOST_READY_BYTES;
}

static void close_section(struct lp *lp, bool ends_cycle) {
    struct sections *sections = &lp->sections;
    const size_t size = sections->file_count * sizeof *sections->sizes;
    hand_over(lp);
    if (open_writer(lp) == lp->options.transport->rank)
        add_offsets(sections, section_of(sections, sections->cycle), sections->sizes_before);
    else if (writer_count(lp) > 1)
        send_item(lp, MESSAGE_OFFSETS, 0, sections->sizes_before, size);
    memcpy(sections->sizes_before, sections->sizes, size);
    sections->sent_bytes = 0;
    if (++sections->turn < writer_count(lp) && !ends_cycle)
        return;
    sections->turn = 0;
    sections->cycle++;
    sections->is_due = true;
}

/* A lone writer may be feeding a pipe or a terminal, whose reader should not have to wait for a section to fill. */
static bool is_full(const struct lp *lp, const struct vote *total) {
    const uint64_t for_many = MAX(lp->options.transport->ranks * (uint64_t)SECTION_BYTES_FOR_A_RANK,
                                  lp->sections.file_count * SECTION_BYTES_FOR_A_FILE);
    return writer_count(lp) == 1 || total->tally.row_bytes >= MAX(SECTION_BYTES, for_many);
}

void sections_follow_gvt(struct lp *lp, const struct vote *total) {
    if (!lp->options.row_sink)
        return;
    const bool is_pressed = total->flags & VOTE_PRESSURE;
    /* While the run repeats itself, some rank has already sent rows that lie past GVT. */
    const bool may_close = !(total->flags & VOTE_REPEATING);
    if (lp->course.state == COURSE_DRAINING || (may_close && is_pressed))
        close_section(lp, true);
    else if (may_close && is_full(lp, total))
        close_section(lp, false);
    else if (count_ready_rows(lp))
        hand_over(lp);
}

void sections_fill_vote(const struct sections *sections, struct vote *vote) {
    vote->tally.row_bytes = sections->sent_bytes + sections->ready_bytes;
    if (sections->is_repeating)
        vote->flags |= VOTE_REPEATING;
}

void sections_forget(struct sections *sections) {
    if (sections->file_count == 0)
        return;
    row_log_free(&sections->log);
    row_log_init(&sections->log);
    sections->ready_bytes = 0;
    sections->is_repeating = true;
}
