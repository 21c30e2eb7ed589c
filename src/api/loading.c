#include "api/loading.h"

#include "cuda/launching.h"

#include <pthread.h>
#include <string.h>

/* A library belongs to no context, so one serves them all. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map libraries;

static CUresult load_library(const char *code, size_t size, CUlibrary *library)
{
    const struct key key = key_of(code, size);
    size_t known = 0;
    CUresult status = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    if (map_find(&libraries, key, &known))
        *library = (CUlibrary)known;
    else
        status = driver.cuLibraryLoadData(library, code, NULL, NULL, 0, NULL, NULL, 0);
    if (!known && status == CUDA_SUCCESS)
        map_put(&libraries, key, (size_t)*library);
    pthread_mutex_unlock(&lock);
    return status;
}

static CUresult load_function(const char *code, size_t size, const char *symbol, CUfunction *function)
{
    CUlibrary library = NULL;
    CUkernel kernel = NULL;
    CUresult status = load_library(code, size, &library);
    if (status == CUDA_SUCCESS)
        status = driver.cuLibraryGetKernel(&kernel, library, symbol);
    return status == CUDA_SUCCESS ? driver.cuKernelGetFunction(function, kernel) : status;
}

static bool is_for_other_gpu(CUresult status)
{
    return status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_INVALID_IMAGE ||
           status == CUDA_ERROR_INVALID_SOURCE || status == CUDA_ERROR_INVALID_PTX ||
           status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

bool loading_find_function(const struct stored_image *image, const struct step *step,
                           const struct target *target, CUfunction *function, struct error *err)
{
    const char *symbol = image->kernels.items[texts_find(&image->steps, step->name)];
    CUresult status = load_function(image->code, image->code_size, symbol, function);
    if (is_for_other_gpu(status) && image->ptx[0])
        status = load_function(image->ptx, strlen(image->ptx), symbol, function);
    if (is_for_other_gpu(status)) {
        *function = NULL;
        return true;
    }
    return driver_require(status, "load the winner", err) &&
           driver_require(launching_allow(*function, &step->launch, target), "set up the winner's launch",
                          err);
}
