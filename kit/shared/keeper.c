/* The keeper holds a field's true contents. The order in which writes reach it is the order that everyone sees. */
#include "parts.h"
#include "shared/protocol.h"

enum { MOST_MEMBERS = 1 << 24, RECENT_CHANGES = 8 };

struct member {
    wd_role role;
    wd_delivery delivery;
    uint32_t epoch;
    bool lacks_trailer, awaits_destruction;
    wd_rectangle window; /* while it waits, the interest as it was given */
    wd_array stale;      /* rectangles that it has yet to fetch */
    uint64_t stale_bytes;
};

struct keeper {
    wd_shape shape;       /* of no dimensions while there is no field */
    wd_rectangle written; /* all else is zeros, which need not travel */
    wd_array elements, trailer, members;
    uint32_t joined;
    bool closing;
    int64_t writes, bytes_sent;
};

static const struct member *member_at(wd_context *ctx, const struct keeper *keeper, uint32_t number) {
    return wd_array_at(ctx, &keeper->members, number);
}

/* Members check their own requests, so only speculation or another program can get one wrong. */
__attribute__((noreturn)) static void fail_request(wd_context *ctx, uint32_t number, const char *fault) {
    const struct keeping *keeping = wd_parameters(ctx);
    for (const struct guest *guest = keeping->guests; guest < keeping->guests + keeping->guest_count; guest++)
        if (number - guest->first < guest->members)
            wd_fail(ctx, "member %u of the guest %s %s", number - guest->first, guest->name, fault);
    wd_fail(ctx, "the member at in[%u] %s", number, fault);
}

struct letter {
    wd_shared_news news;
    uint32_t cause;
    const wd_rectangle *parts, *more_parts;
    size_t count, more_count;
    bool with_trailer;
};

static const wd_rectangle *part_at(const struct letter *letter, size_t position) {
    return position < letter->count ? &letter->parts[position] : &letter->more_parts[position - letter->count];
}

static void send_letter(wd_context *ctx, struct keeper *keeper, uint32_t number, struct letter letter) {
    const struct member *member = member_at(ctx, keeper, number);
    const wd_shape *shape = &keeper->shape;
    const size_t count = letter.count + letter.more_count;
    const bool with_elements = letter.news != WD_SHARED_NOTICE;
    const uint32_t trailer_size = letter.with_trailer ? keeper->trailer.count : 0;
    size_t element_bytes = 0;
    for (size_t i = 0; with_elements && i < count; i++)
        element_bytes += rectangle_bytes(shape, part_at(&letter, i));
    keeper->bytes_sent += (int64_t)element_bytes;

    struct answer *answer = wd_reply_buffer(
        ctx, 0, number, 0, sizeof *answer + count * sizeof(wd_rectangle) + element_bytes + trailer_size);
    *answer = (struct answer){ANSWER_MARK,     letter.news,         member->role, member->epoch, letter.cause,
                              (uint32_t)count, letter.with_trailer, trailer_size, *shape,        member->window};
    wd_rectangle *parts = (wd_rectangle *)(answer + 1);
    char *bytes = (char *)(parts + count);
    const wd_rectangle whole = rectangle_of_shape(shape);
    for (size_t i = 0; i < count; i++) {
        parts[i] = *part_at(&letter, i);
        if (with_elements) {
            sheet_copy(shape, &parts[i], (struct sheet){&whole, whole_array(ctx, &keeper->elements)}, bytes, &parts[i]);
            bytes += rectangle_bytes(shape, &parts[i]);
        }
    }
    if (trailer_size > 0)
        memcpy(bytes, whole_array(ctx, &keeper->trailer), trailer_size);
}

static void tell_all(wd_context *ctx, struct keeper *keeper, wd_role least, wd_shared_news news, uint32_t cause) {
    for (uint32_t number = 0; number < keeper->members.count; number++)
        if (number != cause && member_at(ctx, keeper, number)->role >= least)
            send_letter(ctx, keeper, number, (struct letter){news, cause});
}

/* Cuts the stale list to `kept`. Returns the bytes that are left to send. */
static uint64_t trim_stale(wd_context *ctx, const wd_shape *shape, struct member *member, const wd_rectangle *kept) {
    wd_rectangle *stale = wd_array_edit_span(ctx, &member->stale, 0, member->stale.count);
    size_t count = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < member->stale.count; i++) {
        stale[count] = rectangle_overlap(shape, &stale[i], kept);
        if (stale[count].size[0] > 0)
            bytes += sizeof *stale + rectangle_bytes(shape, &stale[count++]);
    }
    wd_array_truncate(ctx, &member->stale, count);
    return bytes;
}

/* Gives the member a window, and sends what its copy lacks there: the newly covered part, and what is stale. */
static void refresh(wd_context *ctx, struct keeper *keeper, uint32_t number, wd_rectangle interest,
                    wd_shared_news news) {
    const wd_shape *shape = &keeper->shape;
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    const wd_rectangle whole = rectangle_of_shape(shape);
    const wd_rectangle window = rectangle_overlap(shape, &interest, &whole);
    const wd_rectangle wanted = rectangle_overlap(shape, &window, &keeper->written);
    const wd_rectangle held = rectangle_overlap(shape, &wanted, &member->window);
    wd_rectangle uncovered[MOST_DIFFERENCE_PARTS];
    struct letter letter = {news, number, uncovered, .with_trailer = member->lacks_trailer};
    letter.count = rectangle_difference(shape, wanted, &held, uncovered);
    const bool lacks_all = trim_stale(ctx, shape, member, &held) > sizeof held + rectangle_bytes(shape, &held);
    letter.more_parts = lacks_all ? &held : whole_array(ctx, &member->stale);
    letter.more_count = lacks_all ? 1 : member->stale.count;
    member->window = window;
    send_letter(ctx, keeper, number, letter);
    wd_array_truncate(ctx, &member->stale, 0);
    member->stale_bytes = 0;
    member->lacks_trailer = false;
}

static void admit(wd_context *ctx, struct keeper *keeper, uint32_t number, wd_role role) {
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    const wd_rectangle interest = member->window;
    member->window = (wd_rectangle){0};
    member->role = role;
    member->lacks_trailer = true;
    keeper->joined++;
    refresh(ctx, keeper, number, interest, WD_SHARED_JOINED);
}

static void create(wd_context *ctx, struct keeper *keeper, uint32_t creator, const wd_shape *shape) {
    if (keeper->shape.dimensions > 0) {
        ((struct member *)wd_array_edit(ctx, &keeper->members, creator))->role = WD_OUTSIDER;
        send_letter(ctx, keeper, creator, (struct letter){WD_SHARED_ALREADY_EXISTS, creator});
        return;
    }
    keeper->shape = *shape;
    const wd_rectangle whole = rectangle_of_shape(shape);
    wd_array_extend(ctx, &keeper->elements, wd_rectangle_volume(&whole, shape->dimensions), shape->element_size);
    admit(ctx, keeper, creator, WD_PUBLISHER);
    for (uint32_t number = 0; number < keeper->members.count; number++)
        if (member_at(ctx, keeper, number)->role == WD_WAITING)
            admit(ctx, keeper, number, WD_SUBSCRIBER);
}

/* The list never costs more than the window itself, which then replaces it. */
static void mark_stale(wd_context *ctx, const wd_shape *shape, struct member *member, const wd_rectangle *part) {
    for (uint32_t back = 1; back <= RECENT_CHANGES && back <= member->stale.count; back++)
        if (rectangle_holds(shape, wd_array_at(ctx, &member->stale, member->stale.count - back), part))
            return;
    member->stale_bytes += sizeof *part + rectangle_bytes(shape, part);
    const bool overflows = member->stale_bytes > sizeof *part + rectangle_bytes(shape, &member->window);
    if (overflows)
        wd_array_truncate(ctx, &member->stale, 0);
    wd_array_push(ctx, &member->stale, overflows ? &member->window : part, sizeof *part);
}

/* Tells those whose window it meets. A change to the trailer has no rectangle, and concerns everyone. */
static void spread_change(wd_context *ctx, struct keeper *keeper, uint32_t writer, const wd_rectangle *change) {
    const struct member *members = whole_array(ctx, &keeper->members);
    for (uint32_t number = 0; number < keeper->members.count; number++) {
        if (members[number].role < WD_SUBSCRIBER)
            continue;
        const wd_rectangle part =
            change ? rectangle_overlap(&keeper->shape, change, &members[number].window) : (wd_rectangle){0};
        if (change && part.size[0] == 0)
            continue;
        struct letter letter = {WD_SHARED_UPDATED, writer, &part, .count = change != NULL, .with_trailer = !change};
        if (members[number].delivery == WD_ON_DEMAND) {
            struct member *member = wd_array_edit(ctx, &keeper->members, number);
            member->lacks_trailer |= !change;
            if (change)
                mark_stale(ctx, &keeper->shape, member, &part);
            letter.news = WD_SHARED_NOTICE;
            letter.with_trailer = false;
        }
        send_letter(ctx, keeper, number, letter);
    }
}

static void write_elements(wd_context *ctx, struct keeper *keeper, const wd_message *message) {
    const struct request *request = message->data;
    const wd_rectangle *part = &request->rectangle;
    const wd_rectangle whole = rectangle_of_shape(&keeper->shape);
    if (!rectangle_is_cut_to(&keeper->shape, &whole, part) ||
        message->size != sizeof *request + rectangle_bytes(&keeper->shape, part))
        fail_request(ctx, message->index, "writes outside the field, or too few or too many bytes");
    sheet_store(ctx, &keeper->shape, part, (struct sheet){part, (const char *)(request + 1)}, &keeper->elements,
                &whole);
    keeper->written = rectangle_hull(&keeper->shape, &keeper->written, part);
    keeper->writes++;
    spread_change(ctx, keeper, message->index, part);
}

static void remove_member(wd_context *ctx, struct keeper *keeper, uint32_t number, bool destroys) {
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    keeper->joined -= member->role >= WD_SUBSCRIBER;
    wd_array_clear(ctx, &member->stale);
    *member = (struct member){WD_OUTSIDER, .awaits_destruction = member->awaits_destruction || destroys};
    if (destroys && !keeper->closing)
        tell_all(ctx, keeper, WD_SUBSCRIBER, WD_SHARED_CLOSING, number);
    keeper->closing |= destroys;
    if (!keeper->closing || keeper->joined > 0)
        return;
    wd_array_clear(ctx, &keeper->elements);
    wd_array_clear(ctx, &keeper->trailer);
    *keeper = (struct keeper){.members = keeper->members, .writes = keeper->writes, .bytes_sent = keeper->bytes_sent};
    for (uint32_t each = 0; each < keeper->members.count; each++) {
        if (member_at(ctx, keeper, each)->awaits_destruction) {
            ((struct member *)wd_array_edit(ctx, &keeper->members, each))->awaits_destruction = false;
            send_letter(ctx, keeper, each, (struct letter){WD_SHARED_DESTROYED, number});
        }
    }
}

static void enrol(wd_context *ctx, struct keeper *keeper, uint32_t number, const struct request *request) {
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    if (member->role != WD_OUTSIDER)
        fail_request(ctx, number, "joins twice; two members of a shared field may be using one number");
    *member = (struct member){WD_WAITING, request->delivery, request->epoch, .window = request->rectangle,
                              .awaits_destruction = member->awaits_destruction};
    if (request->kind == CREATE)
        create(ctx, keeper, number, &request->shape);
    else if (keeper->shape.dimensions > 0 && !keeper->closing)
        admit(ctx, keeper, number, WD_SUBSCRIBER);
}

static void set_interest(wd_context *ctx, struct keeper *keeper, uint32_t number, const struct request *request) {
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    member->delivery = request->delivery;
    if (member->role == WD_WAITING)
        member->window = request->rectangle;
    else if (member->role != WD_OUTSIDER) /* its creation may have failed since it asked */
        refresh(ctx, keeper, number, request->rectangle, WD_SHARED_UPDATED);
}

static void promote(wd_context *ctx, struct keeper *keeper, uint32_t number) {
    struct member *member = wd_array_edit(ctx, &keeper->members, number);
    if (member->role != WD_PUBLISHER)
        tell_all(ctx, keeper, WD_PUBLISHER, WD_SHARED_NEW_PUBLISHER, number);
    member->role = WD_PUBLISHER;
    send_letter(ctx, keeper, number, (struct letter){WD_SHARED_PUBLISHING, number});
}

static wd_role least_role(enum request_kind kind) {
    if (kind == WRITE || kind == WRITE_TRAILER || kind == DESTROY)
        return WD_PUBLISHER;
    return kind == FETCH || kind == PUBLISH ? WD_SUBSCRIBER : WD_OUTSIDER;
}

static void keeper_external(wd_context *ctx, void *state, const wd_message *message) {
    struct keeper *keeper = state;
    const struct request *request = message->data;
    const uint32_t number = message->index;
    if (message->size < sizeof *request || request->mark != REQUEST_MARK || number >= MOST_MEMBERS)
        wd_fail(ctx, "a keeper takes only the requests of wd_shared, from up to %d members", MOST_MEMBERS);
    if (number >= keeper->members.count)
        wd_array_extend(ctx, &keeper->members, number + 1 - keeper->members.count, sizeof(struct member));
    if (member_at(ctx, keeper, number)->role < least_role(request->kind))
        fail_request(ctx, number, "makes a request that its role does not allow");
    switch (request->kind) {
    case CREATE:
    case JOIN:
        enrol(ctx, keeper, number, request);
        break;
    case SET_INTEREST:
        set_interest(ctx, keeper, number, request);
        break;
    case FETCH:
        refresh(ctx, keeper, number, member_at(ctx, keeper, number)->window, WD_SHARED_UPDATED);
        break;
    case PUBLISH:
        promote(ctx, keeper, number);
        break;
    case WRITE:
        write_elements(ctx, keeper, message);
        break;
    case WRITE_TRAILER:
        trailer_replace(ctx, &keeper->trailer, request + 1, message->size - sizeof *request);
        spread_change(ctx, keeper, number, NULL);
        break;
    case RESIGN:
    case DESTROY:
        remove_member(ctx, keeper, number, request->kind == DESTROY);
        break;
    }
}

static void keeper_print(wd_context *ctx, const void *state) {
    const struct keeper *keeper = state;
    wd_print(ctx, "%u members %lld writes", keeper->joined, (long long)keeper->writes);
}

static void keeper_report(wd_context *ctx, const void *state) {
    const struct keeping *keeping = wd_parameters(ctx);
    wd_report_count(ctx, keeping->writes, ((const struct keeper *)state)->writes);
    wd_report_count(ctx, keeping->bytes_sent, ((const struct keeper *)state)->bytes_sent);
}

static void keeper_prepare(wd_builder *builder, wd_component *component) {
    struct keeping *keeping = part_own_parameters(builder, component, sizeof *keeping);
    if (component->is_array)
        wd_refuse(builder, "%s: a keeper holds one field, so it cannot be an array", component->origin);
    keeping->writes = wd_format(builder, "%s_writes", component->name);
    keeping->bytes_sent = wd_format(builder, "%s_bytes_sent", component->name);
    guests_read(builder, component, keeping);
}

const wd_atomic wd_keeper_type = {
    .name = "Keeper",
    .inputs = WD_NAMES("in[]"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct keeper),
    .external = keeper_external,
    .print_state = keeper_print,
    .report = keeper_report,
    .replies = true,
    .parameters = (const wd_field[]){{WD_FIELD(wd_keeper, delay, WD_TIME), "0", "each way, between it and a member"},
                                     {WD_FIELD(wd_keeper, guests, WD_TEXT), NULL,
                                      "other federates that have members, as in ground, view[4]"},
                                     {0}},
    .parameters_size = sizeof(wd_keeper),
    .prepare = keeper_prepare,
    .connect = keepers_connect,
};
