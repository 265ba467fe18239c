#include "credal.h"

const char *credal_status_text(credal_status status)
{
    switch (status) {
    case CREDAL_OK: return "no error";
    case CREDAL_ERR_NO_MEMORY: return "out of memory";
    case CREDAL_ERR_ARGUMENT: return "an argument is outside its allowed range";
    case CREDAL_ERR_CANCELLED: return "cancelled";
    case CREDAL_ERR_BAD_MODEL: return "the fitted model is damaged; fit it again";
    case CREDAL_ERR_TOO_LARGE: return "the data or the model is too large to index";
    }
    return "unknown status";
}
