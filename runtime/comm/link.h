// What the host and a rank say to each other, and what carries it: a socket to a rank that the
// host has started, or else MPI.
#ifndef PTO_COMM_LINK_H
#define PTO_COMM_LINK_H

#include "tile/transport.h"
#include <limits.h>

// Comments give the words, and after a `;` the payload. A request gets SAY_DONE or SAY_FAILED,
// with what follows the arrow.
typedef enum {
  ASK_LOAD,     // ; a directory -> its number
  ASK_ALLOCATE, // size -> address
  ASK_FREE,     // address
  ASK_WRITE,    // address; bytes
  ASK_READ,     // address, size -> ; bytes
  ASK_WINDOW,   // size -> window, context
  ASK_COLLECT,  // ; PtoCollective -> nanoseconds
  ASK_RUN,      // ; PtoRunOptions -> nanoseconds; the checker's journal
  // These get no answer of that kind.
  TELL_LAUNCH,  // program; its arguments. It joins the next run
  TELL_PROFILE, // ; a ProfileOrder for the latest launch
  TELL_REPORT,  // a rank that is running answers with SAY_STATUS
  TELL_CANCEL,  // a rank that is running fails, and says what its blocks wait for
  TELL_QUIT,

  SAY_HELLO,  // rank
  SAY_DONE,   //
  SAY_FAILED, // launch, whether it was cancelled; the reason
  SAY_STATUS, // launch, whether it is stalled, its count of beats, whether it has worked
  SAY_DYING,  // whether it is only because another has; the reason
} Kind;

typedef struct {
  uint64_t kind, words[4];
  uint64_t size; // of the payload
} Message;

typedef struct {
  PtoProfileOptions options;
  char folder[PATH_MAX];
} ProfileOrder;

typedef struct {
  const Transport *transport; // NULL for a socket
  int peer;                   // the socket, or the rank
  Way way;                    // of what this end sends
} Link;

// Each is false once the other end has gone.
bool link_send(const Link *link, Message message, const void *payload);
bool link_receive(const Link *link, void *data, size_t size);

// True as well if the other end has gone.
bool link_has_mail(const Link *link);

// Whether the process at the other end of a socket is this user's.
bool socket_is_ours(int socket);

// serve.c: answers the host until it says to quit. False if it has gone instead.
bool serve(const Link *host);

// Makes this process a rank, of MPI's world if `several`.
bool join_world(bool several, PtoError *error);

#endif
