/* How Weir's functions report failure: a negative errno, and a sentence in the caller's buffer. */
#ifndef WEIR_ERROR_H
#define WEIR_ERROR_H

/* What failed, on what, and what to do. A function that takes one also accepts NULL. */
struct weir_error {
    char text[400];
};

#endif
