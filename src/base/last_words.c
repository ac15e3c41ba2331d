#include "base/last_words.h"

#include <signal.h>
#include <unistd.h>

/* Signal handlers read these, and have no argument that could lead to them. */
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
static volatile sig_atomic_t listener = -1, listener_use;

void last_words_say(const char *text, size_t size) {
    if (listener >= 0)
        (void)!write(listener, text, size);
    if (listener < 0 || listener_use == LAST_WORDS_ALSO)
        (void)!write(STDERR_FILENO, text, size);
}

void last_words_direct(int descriptor, enum last_words_use use) {
    listener = descriptor;
    listener_use = use;
}
