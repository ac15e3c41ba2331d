/* An RTI for tests, as a module that runs inside each federate's process. It refuses what the standard forbids.
 *
 * Its address is a file that must exist, and holds one federation at a time. Removing the file is the RTI's death. Each
 * federate locks one byte of it while it lives, which lets the others see it die. Making the file read-only is a silent
 * death, which shows only in that the RTI forgets the federations that were not joined. */
#include "base/clock.h"
#include "federation/stand_in/federation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_OF_THE_FILE = 0, FIRST_LOCK_OF_A_LIFE = 1, NOT_JOINED = MOST_FEDERATES };

struct channel {
    char name[LONGEST_NAME];
    bool is_sent;
    VECTOR(char *) members;
    bytes instances; /* that it has registered */
};

/* A callback that has yet to be evoked. It owns what it points to. */
struct callback {
    struct rti_event event;
    struct record *record;
};

struct rti {
    struct federation federation; /* first, so that `tell` can find the rest */
    rti_listener *listener;
    void *argument;
    int file;
    off_t records_read;
    uint32_t self;
    VECTOR(struct channel) channels;
    bytes reserved_names;
    /* The federations that it has created, and the last one's FOM and clock. One comes to be when it is joined. */
    bytes created, founding_fom;
    enum rti_clock founding_clock;
    VECTOR(struct callback) callbacks;
    size_t callbacks_evoked;
    bytes error;
};

PRINTF(2, 3) static enum rti_result refuse(struct rti *rti, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    rti->error.count = 0;
    bytes_vprintf(&rti->error, format, arguments);
    va_end(arguments);
    return RTI_ERROR;
}

static void *duplicate(const void *data, size_t size) {
    char *copy = allocate_zeroed(size + 1, 1);
    copy_bytes(copy, data, size);
    return copy;
}

static char *duplicate_text(const char *text) {
    return duplicate(text, text ? strlen(text) : 0);
}

/* ---- The file of records ---- */

static void lock(const struct rti *rti, off_t position, short type) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = position, .l_len = 1};
    while (fcntl(rti->file, F_OFD_SETLKW, &range) != 0)
        if (errno != EINTR)
            abort();
}

static bool is_alive(const struct rti *rti, uint32_t federate) {
    struct flock range = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = FIRST_LOCK_OF_A_LIFE + federate, .l_len = 1};
    return federate == rti->self || fcntl(rti->file, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

static void read_records(struct rti *rti) {
    for (struct record head; pread(rti->file, &head, sizeof head, rti->records_read) == sizeof head;) {
        const size_t size = sizeof head + head.size;
        struct record *record = allocate(size);
        if (pread(rti->file, record, size, rti->records_read) != (ssize_t)size)
            abort();
        rti->records_read += (off_t)size;
        federation_apply(&rti->federation, record);
        free(record);
    }
}

/* The file must be locked, and all its records read. `name` and `data` may be NULL. */
static void append(struct rti *rti, struct record head, const char *name, const bytes *data) {
    bytes record = {0};
    (void)snprintf(head.name, sizeof head.name, "%s", name ? name : "");
    head.size = data ? data->count : 0;
    bytes_append(&record, &head, sizeof head);
    if (data)
        bytes_append_all(&record, data);
    if (pwrite(rti->file, record.items, record.count, rti->records_read) != (ssize_t)record.count)
        abort();
    bytes_free(&record);
    read_records(rti);
}

static void begin(struct rti *rti) {
    lock(rti, LOCK_OF_THE_FILE, F_WRLCK);
    read_records(rti);
    for (uint32_t i = 0; i < rti->federation.members_ever; i++)
        if ((rti->federation.joined >> i & 1) && !is_alive(rti, i))
            append(rti, (struct record){RECORD_RESIGN, i}, NULL, NULL);
}

static enum rti_result end(const struct rti *rti, enum rti_result result) {
    lock(rti, LOCK_OF_THE_FILE, F_UNLCK);
    return result;
}

/* For a call whose rules need only the federate's own state. */
static enum rti_result record_call(struct rti *rti, struct record head, const char *name, const bytes *data) {
    if (rti->self == NOT_JOINED)
        return refuse(rti, "FederateNotExecutionMember");
    begin(rti);
    head.author = rti->self;
    append(rti, head, name, data);
    return end(rti, RTI_OK);
}

/* ---- Connecting and joining ---- */

static void tell(struct federation *federation, federate_set hearers, struct rti_event event,
                 const struct record *record) {
    struct rti *rti = (struct rti *)federation;
    if (rti->self == NOT_JOINED || !(hearers >> rti->self & 1))
        return;
    event.text = duplicate_text(event.text);
    event.federate = duplicate_text(event.federate);
    event.message.tag.data = duplicate(event.message.tag.data, event.message.tag.size);
    VECTOR_PUSH(rti->callbacks) =
        (struct callback){event, record ? duplicate(record, sizeof *record + record->size) : NULL};
}

static void callback_free(const struct callback *callback) {
    free((void *)callback->event.text);
    free((void *)callback->event.federate);
    free((void *)callback->event.message.tag.data);
    free(callback->record);
}

static struct rti *open_rti(rti_listener *listener, void *argument) {
    struct rti *rti = allocate(sizeof *rti);
    *rti = (struct rti){.federation.tell = tell, listener, argument, .file = -1, .self = NOT_JOINED};
    return rti;
}

static void close_rti(struct rti *rti) {
    if (rti->file >= 0)
        (void)close(rti->file);
    for (size_t i = 0; i < rti->channels.count; i++) {
        struct channel *channel = &rti->channels.items[i];
        while (channel->members.count > 0)
            free(channel->members.items[--channel->members.count]);
        free((void *)channel->members.items);
        bytes_free(&channel->instances);
    }
    for (size_t i = rti->callbacks_evoked; i < rti->callbacks.count; i++)
        callback_free(&rti->callbacks.items[i]);
    free(rti->channels.items);
    free(rti->callbacks.items);
    federation_free(&rti->federation);
    bytes_free(&rti->reserved_names);
    bytes_free(&rti->created);
    bytes_free(&rti->founding_fom);
    bytes_free(&rti->error);
    free(rti);
}

static const char *error(const struct rti *rti) {
    return rti->error.items;
}

static enum rti_result connect_to(struct rti *rti, const char *address) {
    rti->file = open(address, O_RDWR | O_CLOEXEC);
    return rti->file >= 0 ? RTI_OK : refuse(rti, "ConnectionFailed: %s", strerror(errno));
}

static bool read_modules(const char *const *paths, bytes *text) {
    for (; *paths; paths++) {
        FILE *file = fopen(*paths, "re");
        if (!file)
            return false;
        for (int letter = 0; (letter = getc(file)) != EOF;)
            bytes_append_char(text, (char)letter);
        (void)fclose(file);
    }
    return true;
}

static enum rti_result create(struct rti *rti, const char *federation, const char *const *modules,
                              enum rti_clock clock) {
    rti->founding_fom.count = 0;
    if (!read_modules(modules, &rti->founding_fom) || !strstr(bytes_text(&rti->founding_fom), "<switches>"))
        return refuse(rti, "ErrorReadingFDD: a module cannot be read, or none has the switches");
    names_add(&rti->created, federation);
    rti->founding_clock = clock;
    return RTI_OK;
}

static enum rti_result destroy(struct rti *rti, const char *federation) {
    return RTI_OK; /* it goes with its last federate */
}

static bool may_die_silently(void) {
    return true;
}

static enum rti_result find_federation(struct rti *rti, const char *federation) {
    struct stat status;
    const bool is_found =
        fstat(rti->file, &status) == 0 && (status.st_mode & S_IWUSR) && names_hold(&rti->created, federation);
    tell(&rti->federation, ~(federate_set)0, (struct rti_event){RTI_SEARCH_ANSWERED, !is_found, federation}, NULL);
    return RTI_OK;
}

static bool is_joined(const struct rti *rti, const char *name) {
    for (uint32_t i = 0; i < rti->federation.members_ever; i++)
        if ((rti->federation.joined >> i & 1) && strcmp(rti->federation.members[i].name, name) == 0)
            return true;
    return false;
}

static enum rti_result join(struct rti *rti, const char *federation, const char *name, const char *const *modules,
                            enum rti_clock *clock) {
    bytes fom = {0};
    begin(rti);
    if (!rti->federation.exists && names_hold(&rti->created, federation))
        append(rti, (struct record){RECORD_CREATE, .flag = rti->founding_clock == RTI_FLOAT_TIME}, federation,
               &rti->founding_fom);
    enum rti_result result = rti->federation.exists ? RTI_OK : RTI_NO;
    if (is_joined(rti, name))
        result = refuse(rti, "FederateNameAlreadyInUse: %s", name);
    if (!read_modules(modules, &fom) || rti->federation.members_ever == MOST_FEDERATES)
        result = refuse(rti, "CouldNotOpenFDD, or too many federates");
    if (result == RTI_OK) {
        rti->self = rti->federation.members_ever;
        lock(rti, FIRST_LOCK_OF_A_LIFE + rti->self, F_WRLCK);
        append(rti, (struct record){RECORD_JOIN}, name, &fom);
        *clock = rti->federation.clock;
    }
    bytes_free(&fom);
    return end(rti, result);
}

static enum rti_result resign(struct rti *rti) {
    return record_call(rti, (struct record){RECORD_RESIGN}, NULL, NULL);
}

static enum rti_result find_federate(struct rti *rti, const char *name) {
    begin(rti);
    return end(rti, is_joined(rti, name) ? RTI_OK : RTI_NO);
}

/* ---- Classes and messages ---- */

/* It looks only for the last part of a class's name, and does not follow the hierarchy. */
static bool is_in_fom(struct rti *rti, const char *name) {
    char element[LONGEST_NAME + 16];
    (void)snprintf(element, sizeof element, "<name>%s</name>", strrchr(name, '.') ? strrchr(name, '.') + 1 : name);
    return strstr(bytes_text(&rti->federation.fom), element) != NULL;
}

static enum rti_result declare(struct rti *rti, const struct rti_class *declared) {
    for (size_t i = 0; i <= declared->member_count; i++) {
        const char *name = i == 0 ? declared->name : declared->members[i - 1];
        if (!is_in_fom(rti, name))
            return refuse(rti, "NameNotFound: %s", name);
    }
    struct channel channel = {.is_sent = declared->is_sent};
    (void)snprintf(channel.name, sizeof channel.name, "%s", declared->name);
    for (size_t i = 0; i < declared->member_count; i++)
        VECTOR_PUSH(channel.members) = duplicate_text(declared->members[i]);
    VECTOR_PUSH(rti->channels) = channel;
    return declared->is_sent ? RTI_OK : record_call(rti, (struct record){RECORD_SUBSCRIBE}, declared->name, NULL);
}

static enum rti_result reserve_name(struct rti *rti, const char *instance) {
    return record_call(rti, (struct record){RECORD_RESERVE}, instance, NULL);
}

static enum rti_result register_instance(struct rti *rti, uint32_t channel, const char *instance) {
    if (!rti->channels.items[channel].is_sent || !names_hold(&rti->reserved_names, instance))
        return refuse(rti, "ObjectClassNotPublished, or ObjectInstanceNameNotReserved: %s", instance);
    names_add(&rti->channels.items[channel].instances, instance);
    return RTI_OK;
}

/* A message's data is pieces: the instance's name, the tag, and then a name and a value for each member. */
static void put_piece(bytes *data, const void *piece, size_t size) {
    bytes_append(data, &size, sizeof size);
    bytes_append(data, piece, size);
}

static struct rti_value take_piece(const char **data) {
    size_t size = 0;
    memcpy(&size, *data, sizeof size);
    *data += sizeof size + size;
    return (struct rti_value){*data - size, size, true};
}

static enum rti_result send_message(struct rti *rti, const struct rti_message *message) {
    struct channel *channel = &rti->channels.items[message->channel];
    const bool is_timed = message->is_timed && rti->federation.members[rti->self].is_regulating;
    if (!channel->is_sent || (message->instance && !names_hold(&channel->instances, message->instance)))
        return refuse(rti, "InteractionClassNotPublished, or ObjectInstanceNotKnown");
    if (is_timed && !federation_allows_stamp(&rti->federation, rti->self, message->time))
        return refuse(rti, "InvalidLogicalTime: %.19Lg is before the time that was promised", message->time);
    bytes data = {0};
    put_piece(&data, message->instance, message->instance ? strlen(message->instance) + 1 : 0);
    put_piece(&data, message->tag.data, message->tag.size);
    for (size_t i = 0; i < channel->members.count; i++) {
        if (message->values[i].is_given) {
            put_piece(&data, channel->members.items[i], strlen(channel->members.items[i]) + 1);
            put_piece(&data, message->values[i].data, message->values[i].size);
        }
    }
    const enum rti_result result =
        record_call(rti, (struct record){RECORD_SEND, .flag = is_timed, .time = message->time}, channel->name, &data);
    bytes_free(&data);
    return result;
}

static void deliver(struct rti *rti, uint32_t number, struct rti_event event, const struct record *record) {
    const struct channel *channel = &rti->channels.items[number];
    struct rti_value *values = allocate_zeroed(channel->members.count + 1, sizeof *values);
    const char *data = (const char *)(record + 1);
    const struct rti_value instance = take_piece(&data);
    event.message.channel = number;
    event.message.instance = instance.size > 0 ? instance.data : NULL;
    event.message.tag = take_piece(&data);
    event.message.values = values;
    while (data < (const char *)(record + 1) + record->size) {
        const char *name = take_piece(&data).data;
        const struct rti_value value = take_piece(&data);
        for (size_t i = 0; i < channel->members.count; i++)
            if (strcmp(channel->members.items[i], name) == 0)
                values[i] = value;
    }
    rti->listener(rti->argument, &event);
    free(values);
}

/* ---- Synchronisation and time ---- */

static enum rti_result register_point(struct rti *rti, const char *label, struct rti_value tag) {
    return record_call(rti, (struct record){RECORD_REGISTER}, label, &(bytes){(char *)tag.data, tag.size});
}

static enum rti_result achieve_point(struct rti *rti, const char *label) {
    if (!federation_awaits(&rti->federation, rti->self, label))
        return refuse(rti, "SynchronizationPointLabelNotAnnounced: %s", label);
    return record_call(rti, (struct record){RECORD_ACHIEVE}, label, NULL);
}

static enum rti_result regulate(struct rti *rti, rti_time lookahead) {
    if (rti->federation.members[rti->self].is_regulating || !(lookahead >= 0))
        return refuse(rti, "TimeRegulationAlreadyEnabled, or InvalidLookahead");
    return record_call(rti, (struct record){RECORD_REGULATE, .time = lookahead}, NULL, NULL);
}

static enum rti_result modify_lookahead(struct rti *rti, rti_time lookahead) {
    const struct member_state *member = &rti->federation.members[rti->self];
    if (!member->is_regulating || member->is_advancing || !(lookahead >= 0))
        return refuse(rti, "TimeRegulationIsNotEnabled, InTimeAdvancingState, or InvalidLookahead");
    return record_call(rti, (struct record){RECORD_LOOKAHEAD, .time = lookahead}, NULL, NULL);
}

static enum rti_result constrain(struct rti *rti) {
    if (rti->federation.members[rti->self].is_constrained)
        return refuse(rti, "TimeConstrainedAlreadyEnabled");
    return record_call(rti, (struct record){RECORD_CONSTRAIN}, NULL, NULL);
}

static enum rti_result request(struct rti *rti, rti_time time, bool stops_at_message) {
    const struct member_state *member = &rti->federation.members[rti->self];
    if (member->is_advancing)
        return refuse(rti, "InTimeAdvancingState");
    if (time < member->time)
        return refuse(rti, "LogicalTimeAlreadyPassed: %.19Lg is before %.19Lg", time, member->time);
    return record_call(rti, (struct record){RECORD_REQUEST, .flag = stops_at_message, .time = time}, NULL, NULL);
}

static enum rti_result leave_time(struct rti *rti) {
    const struct member_state *member = &rti->federation.members[rti->self];
    if (member->is_advancing || !member->is_regulating || !member->is_constrained)
        return refuse(rti, "InTimeAdvancingState, or TimeRegulationIsNotEnabled");
    return record_call(rti, (struct record){RECORD_LEAVE_TIME}, NULL, NULL);
}

/* ---- Callbacks ---- */

static void catch_up(struct rti *rti) {
    rti_time time = 0;
    begin(rti);
    if (rti->self != NOT_JOINED && rti->federation.members[rti->self].is_advancing &&
        federation_can_grant(&rti->federation, rti->self, &time))
        append(rti, (struct record){RECORD_GRANT, rti->self, .time = time}, NULL, NULL);
    end(rti, RTI_OK);
}

static void evoke_next(struct rti *rti) {
    const struct callback callback = rti->callbacks.items[rti->callbacks_evoked++];
    if (rti->callbacks_evoked == rti->callbacks.count)
        rti->callbacks.count = rti->callbacks_evoked = 0;
    if (callback.event.kind == RTI_NAME_ANSWERED && !callback.event.has_failed)
        names_add(&rti->reserved_names, callback.event.text);
    if (!callback.record)
        rti->listener(rti->argument, &callback.event);
    for (uint32_t i = 0; callback.record && i < rti->channels.count; i++)
        if (!rti->channels.items[i].is_sent && strcmp(rti->channels.items[i].name, callback.record->name) == 0)
            deliver(rti, i, callback.event, callback.record);
    callback_free(&callback);
}

static enum rti_result evoke(struct rti *rti, double seconds) {
    static const double NAP_SHARE = 0.1;
    static const double LONGEST_NAP = 2e-3;
    for (const double start = clock_seconds(); rti->callbacks.count == 0;) {
        struct stat status;
        if (fstat(rti->file, &status) != 0 || status.st_nlink == 0) {
            rti->listener(rti->argument, &(struct rti_event){RTI_LOST, .text = "its file is gone", .federate = ""});
            return RTI_OK;
        }
        catch_up(rti);
        const double waited = clock_seconds() - start;
        if (rti->callbacks.count == 0 && waited >= seconds)
            return RTI_OK;
        if (rti->callbacks.count == 0)
            (void)nanosleep(&(struct timespec){0, (long)(1e9 * MIN(NAP_SHARE * waited, LONGEST_NAP))}, NULL);
    }
    evoke_next(rti);
    return RTI_OK;
}

const struct rti_services RTI_SERVICES = {
    open_rti,     close_rti,      error,           may_die_silently, connect_to,       create,       join,
    resign,       destroy,        find_federation, find_federate,    declare,          reserve_name, register_instance,
    send_message, register_point, achieve_point,   regulate,         modify_lookahead, constrain,    request,
    leave_time,   evoke};
