/* Keeps other runs away from a file, on this node or on another.
 *
 * It is an fcntl lock on a regular file, since NFS and Lustre pass those to their servers, whereas a lock on a folder
 * stays on its node. The system drops it when its holder dies. It belongs to the descriptor, not to the process, so it
 * also keeps two simulations in one host program apart. */
#pragma once

#include <stdbool.h>

/* Opens the file for reading and writing, creating it if need be, and locks it until the descriptor is closed. The
 * holder may remove or rename the file. Returns the descriptor, or -1 with errno set: to EWOULDBLOCK if another has
 * held the lock for all of `patience` seconds. A file system that has no locks gives an unlocked descriptor. */
int file_lock_open(const char *path, double patience);

/* Whether the path still names the file that is open. */
bool path_names_descriptor(const char *path, int descriptor);
/* Moves a descriptor away from the numbers of stdin, stdout and stderr, which are free if those were closed. -1 stays.
 */
int descriptor_above_standard(int descriptor);

/* For the holder of the lock: lets other processes of its run share it. The file then stays locked until all have gone.
 */
void file_lock_admit_guests(int descriptor);
/* Opens a file that exists, as one of those. -1 if it cannot. */
int file_lock_open_as_guest(const char *path);
