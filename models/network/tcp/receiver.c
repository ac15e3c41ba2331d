#include "network/tcp/receiver.h"

enum { SACK_OPTION_SIZE = 4, SACK_BLOCK_SIZE = 8 };

/* The two segments at the ends of a run know its extent, so that runs join in O(1). */
struct held_segment {
    uint32_t bytes; /* 0 if it is missing */
    struct sack_block run;
};

static struct held_segment held_at(wd_context *ctx, const struct receiver *receiver, uint32_t number) {
    if (number - receiver->next >= receiver->held.count)
        return (struct held_segment){0};
    return *(const struct held_segment *)wd_fifo_at(ctx, &receiver->held, number - receiver->next);
}

static struct held_segment *edit_held(wd_context *ctx, struct receiver *receiver, uint32_t number) {
    return wd_fifo_edit(ctx, &receiver->held, number - receiver->next);
}

/* Keeps the blocks that lie outside the range, after `kept` places. */
static void drop_blocks_within(struct receiver *receiver, struct sack_block range, uint32_t kept) {
    const struct receiver old = *receiver;
    for (size_t i = 0; i < old.block_count && kept < MOST_SACK_BLOCKS; i++)
        if (old.blocks[i].end <= range.first || old.blocks[i].first >= range.end)
            receiver->blocks[kept++] = old.blocks[i];
    receiver->block_count = kept;
}

static void hold(wd_context *ctx, struct receiver *receiver, uint32_t number, uint32_t bytes) {
    const struct held_segment missing = {0};
    while (receiver->held.count <= number - receiver->next)
        wd_fifo_push(ctx, &receiver->held, &missing, sizeof missing);
    const struct held_segment before = held_at(ctx, receiver, number - 1);
    const struct held_segment after = held_at(ctx, receiver, number + 1);
    const struct sack_block run = {before.bytes ? before.run.first : number, after.bytes ? after.run.end : number + 1};
    edit_held(ctx, receiver, number)->bytes = bytes;
    edit_held(ctx, receiver, run.first)->run = run;
    edit_held(ctx, receiver, run.end - 1)->run = run;
    drop_blocks_within(receiver, run, 1);
    receiver->blocks[0] = run;
}

static void deliver(wd_context *ctx, struct receiver *receiver, uint32_t bytes) {
    const bool had_gap = receiver->held.count > 0;
    for (; bytes > 0; bytes = held_at(ctx, receiver, ++receiver->next).bytes) {
        receiver->delivered += bytes;
        if (receiver->held.count > 0)
            wd_fifo_pop(ctx, &receiver->held);
    }
    receiver->delivered_at = wd_now(ctx);
    if (had_gap)
        drop_blocks_within(receiver, (struct sack_block){0, receiver->next}, 0);
    if (had_gap && receiver->held.count == 0)
        wd_fifo_clear(ctx, &receiver->held);
}

bool receiver_lacks(wd_context *ctx, const struct receiver *receiver, const struct packet *packet) {
    return packet->flags & PACKET_DATA &&
           (packet->number == receiver->next ||
            (packet->number > receiver->next && held_at(ctx, receiver, packet->number).bytes == 0));
}

int64_t receiver_held_bytes(wd_context *ctx, const struct receiver *receiver) {
    int64_t bytes = 0;
    for (uint32_t i = 0; i < receiver->held.count; i++)
        bytes += held_at(ctx, receiver, receiver->next + i).bytes;
    return bytes;
}

bool receiver_receive(wd_context *ctx, struct receiver *receiver, const struct packet *packet, struct packet *reply) {
    if (packet->flags & PACKET_SYN)
        *reply = (struct packet){.flow = packet->flow, .size = SYN_SIZE, .flags = PACKET_SYN | PACKET_REPLY};
    if (!(packet->flags & PACKET_DATA))
        return packet->flags & PACKET_SYN;
    const uint32_t bytes = (uint32_t)packet->size - HEADER_SIZE;
    if (packet->extra_count > 0)
        receiver->retransmits = (uint32_t)packet->extras[0].retransmits;
    if (packet->number == receiver->next)
        deliver(ctx, receiver, bytes);
    else if (receiver_lacks(ctx, receiver, packet))
        hold(ctx, receiver, packet->number, bytes);
    const uint32_t options = receiver->block_count ? SACK_OPTION_SIZE + receiver->block_count * SACK_BLOCK_SIZE : 0;
    *reply = (struct packet){.flow = packet->flow,
                             .number = receiver->next,
                             .size = (uint16_t)(HEADER_SIZE + options),
                             .flags = packet->flags & PACKET_MARKED ? PACKET_REPLY | PACKET_MARK_ECHO : PACKET_REPLY,
                             .extra_count = (uint8_t)receiver->block_count};
    for (size_t i = 0; i < receiver->block_count; i++)
        reply->extras[i].block = receiver->blocks[i];
    return true;
}
