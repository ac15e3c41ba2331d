#include "sweep/deaths.h"

#include "base/last_words.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    int number;
    const char *words;
} crashes[] = {{SIGSEGV, "warpdevs: crashed with SIGSEGV\n"}, {SIGBUS, "warpdevs: crashed with SIGBUS\n"},
               {SIGFPE, "warpdevs: crashed with SIGFPE\n"},   {SIGILL, "warpdevs: crashed with SIGILL\n"},
               {SIGABRT, "warpdevs: crashed with SIGABRT\n"}, {SIGTRAP, "warpdevs: crashed with SIGTRAP\n"}};

struct death_watch {
    pid_t process; /* 0 once it is disarmed */
    bool is_copy;
    struct sigaction former[LENGTH(crashes)];
};

static void note_crash(int number) {
    for (size_t i = 0; i < LENGTH(crashes); i++)
        if (crashes[i].number == number)
            last_words_say(crashes[i].words, strlen(crashes[i].words));
    (void)raise(number);
}

static void note_exit(int status, void *argument) {
    const struct death_watch watch = *(struct death_watch *)argument;
    free(argument);
    if (watch.process != getpid())
        return;
    char words[64];
    (void)snprintf(words, sizeof words, "warpdevs: the model called exit with status %d\n", status);
    last_words_say(words, strlen(words));
    (void)fflush(watch.is_copy ? stdout : NULL);
    _exit(EXIT_FAILURE);
}

struct death_watch *death_watch_arm(bool is_copy) {
    struct death_watch *watch = allocate(sizeof *watch);
    *watch = (struct death_watch){getpid(), is_copy};
    const struct sigaction action = {.sa_handler = note_crash, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < LENGTH(crashes); i++)
        (void)sigaction(crashes[i].number, &action, &watch->former[i]);
    (void)on_exit(note_exit, watch);
    return watch;
}

void death_watch_disarm(struct death_watch *watch) {
    for (size_t i = 0; i < LENGTH(crashes); i++)
        (void)sigaction(crashes[i].number, &watch->former[i], NULL);
    watch->process = 0;
}

void last_words_quote(const char *words, const char *program, bytes *cause) {
    const char *const speakers[] = {program, "warpdevs"};
    for (size_t i = 0; i < LENGTH(speakers); i++) {
        const size_t length = strlen(speakers[i]);
        if (strncmp(words, speakers[i], length) == 0 && strncmp(words + length, ": ", 2) == 0) {
            words += length + 2;
            break;
        }
    }
    bytes_append(cause, words, strcspn(words, "\n"));
}
