#include "network/routes/failures.h"

#include "network/link_names.h"
#include "network/loading.h"

#include <stdlib.h>
#include <unistd.h>

struct listing {
    wd_reader *input;
    const struct fabric *fabric;
    struct outage *outages;
    size_t count;
};

static void add(struct listing *listing, struct outage outage) {
    if (listing->count == MOST_FAILURES)
        wd_reader_refuse(listing->input, "there are more than %d failures", MOST_FAILURES);
    listing->outages = wd_reader_grow(listing->input, listing->outages, listing->count, sizeof outage);
    listing->outages[listing->count++] = outage;
}

/* All the links that join the two nodes fail together. */
static void add_between(struct listing *listing, struct link_ends ends, wd_time down, wd_time up) {
    const struct fabric *fabric = listing->fabric;
    if (up <= down || up == 0)
        wd_reader_refuse(listing->input, "a link must come up again later than it goes down");
    for (uint32_t port = fabric->links.first[ends.from]; port < fabric->links.first[ends.from + 1]; port++)
        if (fabric->ports[port].peer == ends.to)
            add(listing, (struct outage){fabric->links.items[port], .down = down, .up = up});
}

static void parse_list(struct listing *listing, const char *list) {
    const wd_reader *input = listing->input;
    char *rest = link_list_open(input, list);
    for (char *times = NULL; (times = link_list_next(&rest));) {
        const struct link_ends ends = link_ends_parse(input, listing->fabric, strsep(&times, "@"));
        wd_time down = ALWAYS_KNOWN;
        wd_time up = WD_NEVER;
        char *dots = times ? strstr(times, "..") : NULL;
        if (dots) {
            *dots = '\0';
            up = wd_reader_time(input, dots + 2, "the time of a recovery");
        }
        if (times)
            down =
                require_finite(input, wd_reader_time(input, times, "the time of a failure"), "the time of a failure");
        add_between(listing, ends, down, up);
    }
}

struct outage *failures_read(wd_reader *input, const struct fabric *fabric, size_t *count) {
    enum { SOURCE, DESTINATION, DOWN, UP };
    struct listing listing = {input, fabric};
    wd_csv *csv = wd_csv_open(input, WD_NAMES("src", "dst", "down", "up?"));
    while (wd_csv_next(csv)) {
        const struct link_ends ends =
            link_ends_find(input, fabric, wd_csv_text(csv, SOURCE), wd_csv_text(csv, DESTINATION));
        const wd_time down = require_finite(input, wd_csv_time(csv, DOWN, "down"), "down");
        const char *up = wd_csv_text(csv, UP);
        add_between(&listing, ends, down,
                    *up == '\0' || means_missing(up, strlen(up)) ? WD_NEVER : wd_csv_time(csv, UP, "up"));
    }
    *count = listing.count;
    return listing.outages;
}

struct request {
    const struct fabric *fabric;
    const char *setting;
};

static int compare_outages(const void *left, const void *right) {
    const struct outage *a = left;
    const struct outage *b = right;
    return a->link != b->link ? (a->link > b->link) - (a->link < b->link) : (a->down > b->down) - (a->down < b->down);
}

/* Joins the outages of one link that overlap or meet. */
static void sort_and_join(struct listing *listing) {
    if (listing->count == 0)
        return;
    qsort(listing->outages, listing->count, sizeof *listing->outages, compare_outages);
    struct outage *last = listing->outages;
    for (const struct outage *next = last + 1; next < listing->outages + listing->count; next++)
        if (next->link != last->link || next->down > last->up)
            *++last = *next;
        else if (next->up > last->up)
            last->up = next->up;
    listing->count = (size_t)(last + 1 - listing->outages);
}

static void *load(wd_builder *builder, const void *argument, size_t *size) {
    const struct request *request = argument;
    wd_reader input = {builder, "network: parameter failures"};
    struct listing listing = {&input, request->fabric};
    const char *setting = request->setting ? request->setting : "";
    if (*setting != '\0' && (!strchr(setting, ':') || access(wd_reader_path(builder, setting), F_OK) == 0)) {
        input = wd_reader_open(builder, setting);
        listing.outages = failures_read(&input, request->fabric, &listing.count);
    } else {
        parse_list(&listing, setting);
    }
    const struct flows *flows = &request->fabric->flows;
    for (size_t i = 0; i < flows->failed_link_count; i++)
        add(&listing, (struct outage){flows->failed_links[i], .down = ALWAYS_KNOWN, .up = WD_NEVER});
    sort_and_join(&listing);
    return wd_loader_result(builder, listing.count ? (const void *)listing.outages : "",
                            listing.count * sizeof *listing.outages, size);
}

const struct failures *failures_load(wd_builder *builder, const struct fabric *fabric, const char *setting) {
    if ((!setting || *setting == '\0' || strcmp(setting, "none") == 0) && fabric->flows.failed_link_count == 0)
        return NULL;
    size_t size = 0;
    const struct outage *outages = wd_load(builder, load, &(struct request){fabric, setting}, &size);
    if (size == 0)
        return NULL;
    uint32_t *first = wd_alloc(builder, (size_t)fabric->topology.link_count + 1, sizeof *first);
    struct failures *failures = wd_alloc(builder, 1, sizeof *failures);
    *failures = (struct failures){outages, size / sizeof *outages, first};
    for (size_t i = 0; i < failures->count; i++)
        first[outages[i].link + 1]++;
    for (uint32_t link = 0; link < fabric->topology.link_count; link++)
        first[link + 1] += first[link];
    return failures;
}

bool failures_cut(const struct fabric *fabric, uint32_t port, wd_time start, wd_time end) {
    const struct failures *failures = fabric->failures;
    const uint32_t link = fabric->links.items[port];
    if (!failures_touch(failures, link))
        return false;
    /* Finds the first outage that is not over by the start. */
    uint32_t low = failures->first[link];
    for (uint32_t high = failures->first[link + 1]; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (failures->outages[middle].up <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < failures->first[link + 1] && failures->outages[low].down - fabric_link(fabric, port)->delay < end;
}
