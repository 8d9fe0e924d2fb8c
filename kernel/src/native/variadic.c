/* skynet_error takes printf's arguments, and stable Rust cannot define such a function. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void skyloom_log_bytes(void *service, const char *bytes, size_t size);

void skynet_error(void *service, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (strcmp(format, "%*s") == 0) {
        int size = va_arg(arguments, int);
        const char *bytes = va_arg(arguments, const char *);
        skyloom_log_bytes(service, bytes, size < 0 ? 0 : (size_t)size);
    } else {
        char *line;
        int size = vasprintf(&line, format, arguments);
        if (size >= 0) {
            skyloom_log_bytes(service, line, (size_t)size);
            free(line);
        }
    }
    va_end(arguments);
}
