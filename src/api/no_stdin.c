/* Debian's jansson archive refers to `stdin` in a way that no shared library can, from code that gputune
 * never runs. This private one takes its place. It is linked only into the libraries. */
void *no_stdin __asm__("stdin");
