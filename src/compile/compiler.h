/* A compiler process: it takes units from its parent and gives back images. */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#define COMPILER_ROLE "--internal-compiler"

/* A request is a toolchain, a folder and a unit. The reply is an image, or a struct error. */
enum compiler_message { COMPILER_REQUEST, COMPILER_IMAGE, COMPILER_ERROR };

/* Returns when the parent is gone. */
void compiler_serve(void);

#endif
