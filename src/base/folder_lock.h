/*
 * A lock that works between machines on a network file system, where fcntl's locks may reach only one.
 *
 * The lock is a folder, and its owner is the process whose name is the only file in it. A dead owner's file
 * is removed by its name, so two processes that both find it dead cannot remove each other's. An owner on
 * this machine is dead when its process is gone. One on another machine is dead when it has stopped touching
 * its file, which a thread of a living owner does every second.
 */
#ifndef BASE_FOLDER_LOCK_H
#define BASE_FOLDER_LOCK_H

#include "base/error.h"

struct folder_lock;

/* Waits for it, unless one owner keeps it for two minutes. `path` is the folder's. Null on failure. */
struct folder_lock *folder_lock_take(const char *path, struct error *err);
/* False if this process was stopped for so long that another took the lock over. */
bool folder_lock_is_held(const struct folder_lock *lock);
void folder_lock_release(struct folder_lock *lock);

#endif
