/* pcap files of chosen links. */
#pragma once

#include "network/fabric.h"

/* `links` is a list such as "0:16,16:20". Sets the fabric's captures. */
void capture_declare(wd_builder *builder, struct fabric *fabric, const char *links);
/* Writes a packet that arrives at the port, if its link is chosen. */
void capture_packet(wd_context *ctx, const struct fabric *fabric, uint32_t port, const struct packet *packet);
