#include "comm/link.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static Way incoming(const Link *link) { return link->way == TO_RANK ? TO_HOST : TO_RANK; }

static bool send_all(const Link *link, const char *data, size_t size) {
  if (link->transport) link->transport->send(link->way, link->peer, data, size);
  for (size_t done = 0; !link->transport && done < size;) {
    ssize_t sent = send(link->peer, data + done, size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) done += (size_t)sent;
  }
  return true;
}

bool link_send(const Link *link, Message message, const void *payload) {
  return send_all(link, (const char *)&message, sizeof message) &&
         send_all(link, payload, message.size);
}

bool link_receive(const Link *link, void *data, size_t size) {
  if (link->transport) link->transport->receive(incoming(link), link->peer, data, size);
  for (size_t done = 0; !link->transport && done < size;) {
    ssize_t got = recv(link->peer, (char *)data + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += (size_t)got;
  }
  return true;
}

bool link_has_mail(const Link *link) {
  if (link->transport) return link->transport->has_mail(incoming(link), link->peer);
  return poll(&(struct pollfd){link->peer, POLLIN, 0}, 1, 0) > 0;
}

bool socket_is_ours(int socket) {
  struct ucred peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
         peer.uid == geteuid();
}
