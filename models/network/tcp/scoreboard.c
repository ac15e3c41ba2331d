#include "network/tcp/scoreboard.h"

struct segment {
    wd_time sent_at;
    uint32_t sacked_end; /* 0, or it and all up to before this one are SACKed */
    uint32_t resends;
};

static const struct segment *segment_at(wd_context *ctx, const struct scoreboard *board, uint32_t number) {
    return wd_fifo_at(ctx, &board->segments, number - board->acked);
}

static struct segment *edit_segment(wd_context *ctx, struct scoreboard *board, uint32_t number) {
    return wd_fifo_edit(ctx, &board->segments, number - board->acked);
}

uint32_t scoreboard_send_new(wd_context *ctx, struct scoreboard *board) {
    const struct segment segment = {.sent_at = wd_now(ctx)};
    wd_fifo_push(ctx, &board->segments, &segment, sizeof segment);
    board->in_flight++;
    return scoreboard_next(board) - 1;
}

bool scoreboard_resend(wd_context *ctx, struct scoreboard *board, uint32_t end, uint32_t *number) {
    while (board->resent_end < end) {
        *number = board->resent_end++;
        if (segment_at(ctx, board, *number)->sacked_end == 0) {
            struct segment *segment = edit_segment(ctx, board, *number);
            segment->sent_at = wd_now(ctx);
            segment->resends++;
            board->in_flight++;
            return true;
        }
    }
    return false;
}

static void deliver(struct scoreboard *board, uint32_t number, const struct segment *segment,
                    struct delivery *delivery) {
    /* The first copy is in flight until it counts as lost, and a second copy from when it is sent. */
    board->in_flight -= (uint32_t)(number >= board->lost_end) + (uint32_t)(number < board->resent_end);
    if (delivery->count++ == 0 || segment->sent_at >= delivery->sent_at) {
        delivery->sent_at = segment->sent_at;
        delivery->ambiguous = segment->resends > 0;
    }
}

static void note_highest(struct scoreboard *board, uint32_t number) {
    for (size_t i = 0; i < DUPLICATE_THRESHOLD; i++) {
        if (number > board->highest[i]) {
            const uint32_t displaced = board->highest[i];
            board->highest[i] = number;
            number = displaced;
        }
    }
}

static void apply_block(wd_context *ctx, struct scoreboard *board, struct sack_block block, struct delivery *delivery) {
    if (block.first < board->acked || segment_at(ctx, board, block.first)->sacked_end >= block.end)
        return;
    for (uint32_t number = block.first; number < block.end;) {
        struct segment *segment = edit_segment(ctx, board, number);
        const uint32_t next = segment->sacked_end ? segment->sacked_end : number + 1;
        if (segment->sacked_end == 0) {
            deliver(board, number, segment, delivery);
            note_highest(board, number);
        }
        segment->sacked_end = block.end;
        number = next;
    }
}

struct delivery scoreboard_acknowledge(wd_context *ctx, struct scoreboard *board, const struct packet *ack) {
    struct delivery delivery = {0};
    for (; board->acked < ack->number; board->acked++) {
        const struct segment *segment = segment_at(ctx, board, board->acked);
        if (segment->sacked_end == 0)
            deliver(board, board->acked, segment, &delivery);
        wd_fifo_pop(ctx, &board->segments);
    }
    board->lost_end = board->lost_end > board->acked ? board->lost_end : board->acked;
    board->resent_end = board->resent_end > board->acked ? board->resent_end : board->acked;
    for (size_t i = 0; i < packet_block_count(ack); i++)
        apply_block(ctx, board, ack->extras[i].block, &delivery);
    for (; board->lost_end < board->highest[DUPLICATE_THRESHOLD - 1]; board->lost_end++)
        board->in_flight -= segment_at(ctx, board, board->lost_end)->sacked_end == 0;
    return delivery;
}

void scoreboard_lose_all(struct scoreboard *board) {
    board->lost_end = scoreboard_next(board);
    board->resent_end = board->acked;
    board->in_flight = 0;
}
