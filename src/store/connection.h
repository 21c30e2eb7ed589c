/*
 * Connects to a store's file, in one of two ways.
 *
 * On one machine there is one connection, with a write-ahead log.
 *
 * A store that machines may share can have neither: the log's index is shared memory, and an open file may go
 * on showing old content. Its fcntl locks may also reach only one machine. So each transaction takes a folder
 * lock, opens the file, uses a rollback journal, and closes the file. Whoever next holds the lock rolls back
 * the journal of a process that died.
 */
#ifndef STORE_CONNECTION_H
#define STORE_CONNECTION_H

#include "store/database.h"

/* Decides whether the store is shared. Call it once, first. */
void connection_choose(struct store *store);
/* Does nothing if it is connected, or has failed. */
void connection_open(struct store *store);
/* A writer calls this once it knows that the file is a store. */
void connection_start_journal(struct store *store);
void connection_close(struct store *store);

/* The lock that keeps a shared store still. Null with no error set if its folder is read-only. */
struct folder_lock *connection_lock(const char *file, struct error *err);

#endif
