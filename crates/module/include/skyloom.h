/*
 * The C ABI of Skyloom, for native services and Lua C modules. It is binary-compatible with Skynet's, hence the
 * names. Link against nothing: the node exports every function. docs/native-services.md is the manual.
 *
 * Every buffer that changes owner is the start of a malloc block. Any thread may send with an explicit source, log,
 * read the clock and write to sockets. Only the service itself may take a session or run a command.
 *
 * A call that is still queued when its service ends is answered with an empty PTYPE_ERROR. Other errors carry their
 * reason as text, and one under session 0 means that its source is dead.
 */
#ifndef SKYLOOM_H
#define SKYLOOM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A service. Valid from NAME_init until NAME_release returns. A module named NAME exports:
 *
 *   void *NAME_create(void);                                          optional; NULL fails the launch
 *   int   NAME_init(void *, struct skynet_context *, const char *);   0 is success; the parameter may be NULL
 *   void  NAME_release(void *);                                       optional; also runs after a failed init
 *   void  NAME_signal(void *, int);                                   optional; may overlap a callback
 *
 * A module "shop.counter" is the file shop.counter.so, and its NAME is "counter". A service that ".launcher" launched
 * reports by sending it an empty text message, or "ERROR".
 */
struct skynet_context;

/* ---- Messages ---- */

enum {
    PTYPE_TEXT, PTYPE_RESPONSE, PTYPE_MULTICAST, PTYPE_CLIENT, PTYPE_SYSTEM, PTYPE_HARBOR, PTYPE_SOCKET,
    PTYPE_ERROR, PTYPE_QUEUE, PTYPE_DEBUG, PTYPE_LUA, PTYPE_SNAX, PTYPE_TRACE,

    PTYPE_TAG_DONTCOPY = 0x10000,    /* the buffer passes to the node, even if the send fails */
    PTYPE_TAG_ALLOCSESSION = 0x20000 /* pass session 0, and the service's next one is used */
};

/* Returns 0 to let the node free `bytes`, or anything else to keep them. */
typedef int (*skynet_cb)(struct skynet_context *service, void *user_data, int type, int session, uint32_t source,
                         const void *bytes, size_t size);

/* Applies from the next message. With NULL, messages are discarded. */
void skynet_callback(struct skynet_context *service, void *user_data, skynet_cb callback);

/* Give the session, -1 if there is no such service, or -2 for a size of 2^56 or more. Source 0 is `service`, which
 * may be NULL if a source is given and no session is allocated. A name is ":hex", ".local" or a global name. */
int skynet_send(struct skynet_context *service, uint32_t source, uint32_t to, int type, int session, void *bytes,
                size_t size);
int skynet_sendname(struct skynet_context *service, uint32_t source, const char *to, int type, int session,
                    void *bytes, size_t size);

/* ---- The node ---- */

/* Runs a text command. The result, if any, is valid until the service's next command. An unknown command or a
 * senseless parameter gives NULL. A TARGET is ":hex" or ".name".
 *
 *   TIMEOUT ticks              gives a session, under which an empty response comes when it is due
 *   REG [.name]                gives its own ":hex"; or names itself, and gives the name without the dot
 *   NAME .name :hex            names an address
 *   QUERY .name                gives ":hex"
 *   LAUNCH module parameter    gives the new ":hex"
 *   EXIT, KILL TARGET, ABORT   ends itself, another service, or the node
 *   MONITOR [TARGET]           sets or gives who gets an empty client message from each service that ends
 *   GETENV key                 gives the value
 *   SETENV key value           works once for a key
 *   STARTTIME                  gives Unix seconds
 *   STAT what                  gives "mqlen", "message", "cpu", "time" or "endless"
 *   SIGNAL TARGET [n]          calls its NAME_signal; in a Lua service, 0 breaks a loop and 1 logs the heap's size
 *   LOGON, LOGOFF TARGET       starts or stops recording its incoming messages in the config's logpath
 */
const char *skynet_command(struct skynet_context *service, const char *command, const char *parameter);

/* Logs as printf would. The exact format "%*s" takes a count and a pointer, and logs that many bytes. */
void skynet_error(struct skynet_context *service, const char *format, ...);

uint32_t skynet_queryname(struct skynet_context *service, const char *name); /* ":hex" or ".local"; 0 if unknown */
uint32_t skynet_handle_findname(const char *name_without_dot);
uint32_t skynet_context_handle(struct skynet_context *service);
uint32_t skynet_current_handle(void); /* inside a callback */
int skynet_context_newsession(struct skynet_context *service);
int skynet_isremote(struct skynet_context *service, uint32_t address, int *harbor_or_null);

uint64_t skynet_now(void);       /* hundredths of a second since skynet_starttime() */
uint32_t skynet_starttime(void); /* Unix seconds */
const char *skynet_getenv(const char *key);

char *skynet_strdup(const char *text);
void *skynet_lalloc(void *block, size_t old_size, size_t size); /* an allocator for a module's own Lua states */
void skynet_debug_memory(const char *label);

/* ---- Sockets ---- */

enum {
    SKYNET_SOCKET_TYPE_DATA = 1, /* ud bytes in buffer */
    SKYNET_SOCKET_TYPE_CONNECT,  /* connected, started or listening (then ud is the port); has text */
    SKYNET_SOCKET_TYPE_CLOSE,    /* after the peer's close, writing still works and the owner must close too */
    SKYNET_SOCKET_TYPE_ACCEPT,   /* ud is the new id; the text is "ip:port" */
    SKYNET_SOCKET_TYPE_ERROR,    /* the text is the reason */
    SKYNET_SOCKET_TYPE_UDP,      /* ud bytes in buffer, then the sender's address */
    SKYNET_SOCKET_TYPE_WARNING   /* ud KiB are unsent; 0 once drained */
};

/* The body of a PTYPE_SOCKET message. Text follows the struct, unterminated. The receiver frees `buffer`. */
struct skynet_socket_message { int type, id, ud; char *buffer; };

enum { SOCKET_BUFFER_MEMORY = 0 /* passes to the node */, SOCKET_BUFFER_RAWPOINTER = 2 /* lent for the call */ };
struct socket_sendbuffer { int id, type; const void *buffer; size_t sz; };

struct socket_info {
    int id, type; /* 1 listener, 2 TCP, 3 UDP, 4 adopted descriptor, 5 half closed */
    uint64_t owner, bytes_read, bytes_written, last_read, last_write;
    int64_t bytes_queued;
    uint8_t reading, writing;
    char name[128]; /* "ip:port" of the peer, or a listener's own */
    struct socket_info *next;
};

/* These give a socket id, or -1. */
int skynet_socket_listen(struct skynet_context *owner, const char *host, int port, int backlog);
int skynet_socket_connect(struct skynet_context *owner, const char *host, int port);
int skynet_socket_bind(struct skynet_context *owner, int descriptor);
int skynet_socket_udp(struct skynet_context *owner, const char *host, int port);
int skynet_socket_udp_listen(struct skynet_context *owner, const char *host, int port);
int skynet_socket_udp_dial(struct skynet_context *owner, const char *host, int port);

void skynet_socket_start(struct skynet_context *new_owner, int id); /* starts or resumes reading */
void skynet_socket_pause(struct skynet_context *service, int id);
void skynet_socket_close(struct skynet_context *service, int id);    /* after the queued bytes are sent */
void skynet_socket_shutdown(struct skynet_context *service, int id); /* at once */
void skynet_socket_nodelay(struct skynet_context *service, int id);

/* These give 0, or -1. */
int skynet_socket_sendbuffer(struct skynet_context *service, struct socket_sendbuffer *data);
int skynet_socket_sendbuffer_lowpriority(struct skynet_context *service, struct socket_sendbuffer *data);
int skynet_socket_udp_connect(struct skynet_context *service, int id, const char *host, int port);
int skynet_socket_udp_sendbuffer(struct skynet_context *service, const char *to, struct socket_sendbuffer *data);

/* The sender of a datagram, for udp_sendbuffer; NULL for any other event. */
const char *skynet_socket_udp_address(struct skynet_socket_message *event, int *size);

struct socket_info *skynet_socket_info(void); /* every socket, or NULL */
void socket_info_release(struct socket_info *list);

#ifdef __cplusplus
}
#endif

#endif
