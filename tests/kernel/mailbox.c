/* A mailbox gives each sender's parcels whole and in order, and counts those that it turns away. */
#include "transport/mailbox.h"

#include "base/hash.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SENDERS = 3, PARCELS = 3000 };

struct label {
    uint32_t sender, number;
};

/* Mostly short, and now and then too long. No byte is 0, so that an old parcel could be mistaken for a new one. */
static void pack(struct label label, bytes *parcel) {
    const uint64_t luck = hash_mix(label.sender, label.number);
    const size_t size = (size_t)(luck / 16 % (luck % 16 == 0 ? LARGEST_MAILED_PARCEL * 5 / 4 : 600));
    parcel->count = 0;
    bytes_append(parcel, &label, sizeof label);
    memset(bytes_extend(parcel, size), (int)(luck % 255 + 1), size);
}

static struct mailbox *shared_mailbox(void) {
    struct mailbox *mailbox = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert(mailbox != MAP_FAILED);
    return mailbox;
}

/* It gives up only on a parcel that is too long. */
static void send_all(struct mailbox *mailbox, uint32_t sender) {
    bytes parcel = {0};
    for (uint32_t number = 0; number < PARCELS; number++) {
        pack((struct label){sender, number}, &parcel);
        while (!mailbox_post(mailbox, &parcel) && parcel.count <= LARGEST_MAILED_PARCEL)
            sched_yield();
    }
    bytes_free(&parcel);
}

/* Packs the sender's next parcel that fits. False if it has no more. */
static bool pack_next(struct label *next, bytes *parcel) {
    for (; next->number < PARCELS; next->number++) {
        pack(*next, parcel);
        if (parcel->count <= LARGEST_MAILED_PARCEL)
            return true;
    }
    return false;
}

Test(mailbox, several_processes_write_to_one, .timeout = 240) {
    struct mailbox *mailbox = shared_mailbox();
    struct label next[SENDERS];
    for (uint32_t sender = 0; sender < SENDERS; sender++) {
        next[sender] = (struct label){sender, 0};
        if (fork() == 0) {
            send_all(mailbox, sender);
            _Exit(0);
        }
    }
    bytes expected = {0};
    for (uint32_t done = 0; done < SENDERS;) {
        bytes parcel;
        while (!mailbox_open(mailbox, &parcel))
            sched_yield();
        struct label *label = &next[((const struct label *)parcel.items)->sender % SENDERS];
        if (!pack_next(label, &expected) || expected.count != parcel.count ||
            memcmp(expected.items, parcel.items, parcel.count) != 0)
            cr_assert_fail("parcel %u of sender %u", label->number, label->sender);
        label->number++;
        done += !pack_next(label, &expected);
    }
    for (uint32_t sender = 0; sender < SENDERS; sender++)
        cr_assert_gt(wait(NULL), 0);
    cr_assert(!mailbox_has_parcel(mailbox) && mailbox->read > 20 * (uint64_t)MAILBOX_BYTES);
    bytes_free(&expected);
    munmap(mailbox, sizeof *mailbox);
}

Test(mailbox, a_full_one_keeps_the_open_parcel_and_tells_of_those_that_it_refuses) {
    struct mailbox *mailbox = shared_mailbox();
    bytes parcel = {0};
    bytes opened;
    bytes_append_text(&parcel, "first");
    cr_assert(mailbox_post(mailbox, &parcel) && mailbox_open(mailbox, &opened));
    memset(parcel.items, '!', parcel.count);
    size_t posted = 0;
    for (; mailbox_post(mailbox, &parcel); posted++)
        if (mailbox_awaits_diverted(mailbox))
            cr_assert_fail("none has been refused yet");
    cr_assert(posted == MAILBOX_BYTES / MAILBOX_LINE - 2 && memcmp(opened.items, "first", opened.count) == 0);
    cr_assert(mailbox_awaits_diverted(mailbox));
    mailbox_note_collected(mailbox);
    cr_assert(!mailbox_awaits_diverted(mailbox));
    cr_assert(mailbox_open(mailbox, &opened) && mailbox_post(mailbox, &parcel));
    bytes_free(&parcel);
    munmap(mailbox, sizeof *mailbox);
}
