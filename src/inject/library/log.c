#include "inject/library/log.h"

#include "inject/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char log_path[PATH_MAX];

void log_start(const char *folder)
{
    snprintf(log_path, sizeof log_path, "%s/%d" INJECTION_LOG_EXTENSION, folder, (int)getpid());
}

/* The file is opened each time: the program may close descriptors that it does not know. */
void log_record(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    int file = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0) {
        if (write(file, text, (size_t)length + 1) < 0)
            log_path[0] = '\0'; /* so that the log ends here, with no gap in it */
        close(file);
    }
    free(text);
}
