#include "network/packet.h"

void packet_print(wd_context *ctx, const wd_message *output) {
    struct packet packet;
    packet_read(ctx, output, &packet);
    wd_print(ctx, "flow %u ", packet.flow);
    if (packet.flags & PACKET_SYN)
        wd_print(ctx, "%s", packet.flags & PACKET_REPLY ? "syn-ack" : "syn");
    else
        wd_print(ctx, "%s %u", packet.flags & PACKET_DATA ? "data" : "ack", packet.number);
    for (size_t i = 0; i < packet_block_count(&packet); i++)
        wd_print(ctx, " sack %u-%u", packet.extras[i].block.first, packet.extras[i].block.end - 1);
    wd_print(ctx, "%s%s", packet.flags & PACKET_MARKED ? " ce" : "", packet.flags & PACKET_MARK_ECHO ? " ece" : "");
}
