/* freeze_at_write FOLDER COMMAND...: becomes the command, which the system stops at the first write to any file in the
 * folder. A test that polled for the file instead could miss a short run altogether. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

int main(int count, char **arguments) {
    if (count < 3)
        errx(2, "usage: freeze_at_write FOLDER COMMAND...");
    const int watch = inotify_init();
    if (watch < 0 || fcntl(watch, F_SETFL, O_ASYNC) != 0 || fcntl(watch, F_SETOWN, getpid()) != 0 ||
        fcntl(watch, F_SETSIG, SIGSTOP) != 0 || inotify_add_watch(watch, arguments[1], IN_MODIFY | IN_ONESHOT) < 0)
        err(2, "cannot watch %s", arguments[1]);
    execvp(arguments[2], arguments + 2);
    err(2, "cannot run %s", arguments[2]);
}
