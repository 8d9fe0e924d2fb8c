/* A service in C. Its parameter is a seed, and it answers a text call such as "3d6" with the total rolled.
 *
 *   cc -shared -fPIC -I crates/module/include examples/native/dice.c -o libdice.so
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skyloom.h"

struct dice {
    unsigned seed;
};

static void answer(struct skynet_context *service, uint32_t caller, int session, int type, const char *text) {
    if (session != 0) skynet_send(service, 0, caller, type, session, (void *)text, strlen(text));
}

static int on_message(struct skynet_context *service, void *user_data, int type, int session, uint32_t source,
                      const void *bytes, size_t size) {
    struct dice *dice = user_data;
    char text[16] = "";
    int count = 0, sides = 0, total = 0;

    if (type == PTYPE_RESPONSE || type == PTYPE_ERROR) return 0;
    if (type == PTYPE_TEXT && size > 0 && size < sizeof text) memcpy(text, bytes, size);
    if (sscanf(text, "%3dd%3d", &count, &sides) != 2 || count < 1 || sides < 1) {
        answer(service, source, session, PTYPE_ERROR, "expected text such as 3d6, with numbers from 1 to 999");
        return 0;
    }
    while (count-- > 0) total += 1 + rand_r(&dice->seed) % sides;
    snprintf(text, sizeof text, "%d", total);
    answer(service, source, session, PTYPE_RESPONSE, text);
    return 0; /* the node frees the message */
}

void *dice_create(void) {
    return calloc(1, sizeof(struct dice));
}

int dice_init(void *instance, struct skynet_context *service, const char *parameter) {
    struct dice *dice = instance;
    dice->seed = parameter ? (unsigned)strtoul(parameter, NULL, 10) : (unsigned)skynet_starttime();
    skynet_callback(service, dice, on_message);
    return 0;
}

void dice_release(void *instance) {
    free(instance);
}
