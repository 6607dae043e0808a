/* A parameter is `TYPE.DEVICE.FILE=`, and then its text up to the next parameter. */
#include "tune/client/listing.h"

#include <errno.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/load.h"
#include "common/units.h"

#define LARGEST_BYTES (256 * MIB)

struct parameter {
    struct device device;
    enum node_file file;
    const char *text;
    int64_t length;
};

struct listing {
    char *text;
    WEIR_ARRAY(struct parameter) parameters;
};

static int by_name(const void *a, const void *b)
{
    const struct parameter *x = a, *y = b;

    return x->file != y->file ? weir_order(x->file, y->file)
                              : strcmp(x->device.name, y->device.name);
}

static int listing_list(void *self, device_list *devices)
{
    WEIR_EACH (parameter, &((struct listing *)self)->parameters)
        *weir_push(devices) = parameter->device;
    return 0;
}

static int listing_read(void *self, const struct device *device, enum node_file file, char *text,
                        int size)
{
    const struct listing *listing = self;
    const struct parameter key = { *device, .file = file },
                           *found = bsearch(&key, listing->parameters.at, listing->parameters.count,
                                            sizeof(key), by_name);

    if (!found)
        return -ENOENT;
    memcpy(text, found->text, min64(found->length, size));
    return (int)min64(found->length, size);
}

static int listing_write(void *self, const struct device *device, enum node_file knob,
                         int64_t value)
{
    (void)self, (void)device, (void)knob, (void)value;
    return -EROFS;
}

static void listing_close(void *self)
{
    struct listing *listing = self;

    free(listing->parameters.at);
    free(listing->text);
    free(listing);
}

static const struct node_ops LISTING_OPS = { listing_list, listing_read, listing_write,
                                             listing_close };

/* NULL for a parameter that is of no use here. */
static struct parameter *add_parameter(struct listing *listing, const char *name)
{
    char type[8], device[DEVICE_NAME_BYTES], file[64];
    struct parameter *added = NULL;
    struct device named;
    bool known = false;

    if (sscanf(name, "%7[^.].%95[^.].%63s", type, device, file) != 3)
        return NULL;
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        if (strcmp(type, node_kind_names[kind]) == 0)
            known = device_init(&named, kind, device);
    for (int i = 0; i < NODE_FILES && known; i++)
        if (strcmp(file, node_file_names[i]) == 0)
            *(added = weir_push(&listing->parameters)) = (struct parameter){ named, .file = i };
    return added;
}

static void find_parameters(struct listing *listing)
{
    struct parameter *open = NULL;

    for (char *line = listing->text, *end; *line; line = end + (*end != '\0')) {
        char *sign = line + strcspn(line, "= \t\n");

        end = strchrnul(line, '\n');
        if (*sign == '=') {
            *sign = '\0';
            if ((open = add_parameter(listing, line)))
                open->text = sign + 1;
        }
        if (open)
            open->length = end - open->text;
    }
}

int listing_open(const char *path, struct node *node, struct weir_error *err)
{
    struct listing *listing = weir_new(struct listing, 1);
    int rc = weir_load_text(path, LARGEST_BYTES, &listing->text, err);

    if (rc == 0)
        find_parameters(listing);
    if (rc == 0 && listing->parameters.count == 0)
        rc = weir_fail(err, -EINVAL,
                       "%.200s: no osc, mdc or llite parameter; save the output of lctl get_param",
                       path);
    if (rc < 0) {
        listing_close(listing);
        return rc;
    }
    weir_sort(&listing->parameters, by_name);
    *node = (struct node){ .ops = &LISTING_OPS, .self = listing };
    return 0;
}
