/* Part of credal.h: include that. */
/* cffi: begin */
/* cffi: end */
