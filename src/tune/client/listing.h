/* The node that the saved output of `lctl get_param` describes. It cannot be written. */
#ifndef WEIR_TUNE_CLIENT_LISTING_H
#define WEIR_TUNE_CLIENT_LISTING_H

#include "tune/client/node.h"

int listing_open(const char *path, struct node *node, struct weir_error *err);

#endif
