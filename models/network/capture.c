/* A record holds a packet's PPP, IPv4 and TCP headers, and the length that it had with its payload. The files are
 * big-endian, with times in nanoseconds. */
#include "network/capture.h"

#include "network/link_names.h"

#include <stdio.h>

enum { RECORD_HEADER_SIZE = 16, PPP_SIZE = 2, IP_SIZE = 20, MOST_CAPTURED = 96 };
enum { LINKTYPE_PPP = 9, PPP_IPV4 = 0x21, PROTOCOL_TCP = 6, DONT_FRAGMENT = 0x4000, TIME_TO_LIVE = 64 };
enum { ECN_CAPABLE = 2, ECN_MARKED = 3, TCP_SYN = 0x02, TCP_ACK = 0x10, TCP_ECE = 0x40, TCP_CWR = 0x80 };
enum { OPTION_PADDING = 1, OPTION_WINDOW_SCALE = 3, OPTION_SACK = 5 };
enum { FIRST_CLIENT_PORT = 49152, CLIENT_PORTS = 16384, FIRST_SERVER_PORT = 5001 };

struct record {
    uint8_t bytes[RECORD_HEADER_SIZE + MOST_CAPTURED];
    size_t size;
};

static void put(struct record *record, uint64_t value, size_t size) {
    while (size-- > 0)
        record->bytes[record->size++] = (uint8_t)(value >> 8 * size);
}

static uint32_t declare_file(wd_builder *builder, const char *a, const char *b) {
    struct record header = {0};
    put(&header, 0xa1b23c4d, 4);
    put(&header, 2, 2); /* version 2.4 */
    put(&header, 4, 2);
    put(&header, 0, 8);
    put(&header, MOST_CAPTURED, 4);
    put(&header, LINKTYPE_PPP, 4);
    char name[128];
    (void)snprintf(name, sizeof name, "link-%.50s-%.50s.pcap", a, b);
    return wd_declare_file(builder, name, header.bytes, header.size);
}

static void choose_link(const wd_reader *input, struct fabric *fabric, char *text) {
    const struct link_ends ends = link_ends_parse(input, fabric, text);
    const char *second = text + strlen(text) + 1;
    uint32_t file = NO_CAPTURE;
    for (uint32_t port = fabric->links.first[ends.from]; port < fabric->links.first[ends.from + 1]; port++) {
        if (fabric->ports[port].peer != ends.to)
            continue;
        if (file == NO_CAPTURE && fabric->captures[port] != NO_CAPTURE)
            wd_reader_refuse(input, "the link %s:%s is listed twice", text, second);
        if (file == NO_CAPTURE)
            file = declare_file(input->builder, text, second);
        fabric->captures[port] = fabric->captures[fabric->ports[port].opposite] = file;
    }
}

void capture_declare(wd_builder *builder, struct fabric *fabric, const char *links) {
    const size_t ports = 2 * (size_t)fabric->topology.link_count;
    fabric->captures = wd_alloc(builder, ports + 1, sizeof *fabric->captures);
    for (size_t port = 0; port < ports; port++)
        fabric->captures[port] = NO_CAPTURE;
    const wd_reader input = {builder, "network: parameter pcap"};
    char *rest = link_list_open(&input, links);
    for (char *item = NULL; (item = link_list_next(&rest));)
        choose_link(&input, fabric, item);
}

/* Fills in the Internet checksum of the bytes from `first` on, and of what `sum` already holds. */
static void set_checksum(struct record *record, size_t first, size_t position, uint32_t sum) {
    for (size_t i = first; i < record->size; i += 2)
        sum += (uint32_t)record->bytes[i] << 8 | record->bytes[i + 1];
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    record->bytes[position] = (uint8_t)(~sum >> 8);
    record->bytes[position + 1] = (uint8_t)~sum;
}

static uint32_t address_of(uint32_t node) {
    return (10U << 24) + node + 1;
}

static void put_ip(struct record *record, const struct packet *packet, uint32_t from, uint32_t to, bool uses_ecn) {
    const size_t first = record->size;
    const bool capable = uses_ecn && packet->flags & PACKET_ECN_CAPABLE;
    put(record, 0x45, 1); /* version 4, five words */
    put(record, packet->flags & PACKET_MARKED ? ECN_MARKED : capable ? ECN_CAPABLE : 0, 1);
    put(record, (uint32_t)packet->size - PPP_SIZE, 2);
    put(record, 0, 2);
    put(record, DONT_FRAGMENT, 2);
    put(record, TIME_TO_LIVE, 1);
    put(record, PROTOCOL_TCP, 1);
    put(record, 0, 2);
    put(record, from, 4);
    put(record, to, 4);
    set_checksum(record, first, first + 10, 0);
}

static uint32_t tcp_flags(const struct packet *packet, bool uses_ecn) {
    if (!(packet->flags & PACKET_SYN))
        return packet->flags & PACKET_MARK_ECHO ? TCP_ACK | TCP_ECE : TCP_ACK;
    if (packet->flags & PACKET_REPLY)
        return TCP_SYN | TCP_ACK | (uses_ecn ? TCP_ECE : 0);
    return TCP_SYN | (uses_ecn ? TCP_ECE | TCP_CWR : 0);
}

/* The SYN takes sequence number 0. */
static uint64_t sequence_of(const struct fabric *fabric, const struct packet *packet, uint32_t segment) {
    return 1 + (uint64_t)bytes_before(fabric->flows.items[packet->flow].bytes, segment, fabric->format.payload);
}

static void put_options(struct record *record, const struct fabric *fabric, const struct packet *packet,
                        uint32_t scale) {
    if (packet->flags & PACKET_SYN)
        put(record, OPTION_PADDING << 24 | OPTION_WINDOW_SCALE << 16 | 3 << 8 | scale, 4);
    if (packet_block_count(packet) > 0)
        put(record,
            OPTION_PADDING << 24 | OPTION_PADDING << 16 | OPTION_SACK << 8 | (2 + 8U * packet_block_count(packet)), 4);
    for (size_t i = 0; i < packet_block_count(packet); i++) {
        put(record, sequence_of(fabric, packet, packet->extras[i].block.first), 4);
        put(record, sequence_of(fabric, packet, packet->extras[i].block.end), 4);
    }
}

static void put_tcp(struct record *record, const struct fabric *fabric, const struct packet *packet, size_t size) {
    const bool is_reply = packet->flags & PACKET_REPLY;
    const bool is_syn = packet->flags & PACKET_SYN;
    const uint32_t ports[2] = {FIRST_CLIENT_PORT + packet->flow % CLIENT_PORTS,
                               FIRST_SERVER_PORT + packet->flow / CLIENT_PORTS};
    const uint64_t position = sequence_of(fabric, packet, packet->number);
    const uint32_t buffer = (uint32_t)fabric->tcp.buffer - 1;
    uint32_t scale = 0;
    while (buffer >> scale > UINT16_MAX)
        scale++;
    put(record, ports[is_reply], 2);
    put(record, ports[!is_reply], 2);
    put(record, is_syn ? 0 : is_reply ? 1 : position, 4);
    put(record, is_reply ? position : !is_syn, 4);
    put(record, size / 4 << 4, 1);
    put(record, tcp_flags(packet, fabric->queue.mark_at > 0), 1);
    put(record, is_syn && scale > 0 ? UINT16_MAX : buffer >> scale, 2);
    put(record, 0, 4); /* the checksum and the urgent pointer */
    put_options(record, fabric, packet, scale);
}

void capture_packet(wd_context *ctx, const struct fabric *fabric, uint32_t port, const struct packet *packet) {
    if (fabric->captures[port] == NO_CAPTURE)
        return;
    const struct flow *flow = &fabric->flows.items[packet->flow];
    const uint32_t from = address_of(packet->flags & PACKET_REPLY ? flow->destination : flow->source);
    const uint32_t to = address_of(packet->flags & PACKET_REPLY ? flow->source : flow->destination);
    const size_t captured = packet->flags & PACKET_DATA ? HEADER_SIZE : packet->size;
    const wd_time second = wd_to_ticks(ctx, 1);
    struct record record = {0};
    put(&record, (uint64_t)(wd_now(ctx) / second), 4);
    put(&record, (uint64_t)(wd_now(ctx) % second / wd_to_ticks(ctx, 1e-9)), 4);
    put(&record, captured, 4);
    put(&record, packet->size, 4);
    put(&record, PPP_IPV4, PPP_SIZE);
    put_ip(&record, packet, from, to, fabric->queue.mark_at > 0);
    const size_t tcp = record.size;
    put_tcp(&record, fabric, packet, captured - PPP_SIZE - IP_SIZE);
    /* The sum starts with the addresses, which end the IP header. A payload of zeros adds nothing to it. */
    set_checksum(&record, tcp - 8, tcp + 16, PROTOCOL_TCP + (uint32_t)packet->size - PPP_SIZE - IP_SIZE);
    wd_write(ctx, fabric->captures[port], record.bytes, record.size);
}
