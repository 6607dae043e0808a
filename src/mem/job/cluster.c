#include "mem/job/cluster.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/patience.h"
#include "mem/job/serve.h"
#include "mem/node/session.h"

enum {
    FEW = 8
};

static int check_refusal(const struct cluster *cluster, struct weir_error *err)
{
    return cluster->refusal.text[0] ? weir_fail(err, -EOPNOTSUPP, "%s", cluster->refusal.text) : 0;
}

int cluster_node(struct cluster *cluster, struct node **node, struct weir_error *err)
{
    int rc = 0;

    if ((*node = cluster->node))
        return 0;
    if ((rc = check_refusal(cluster, err)) < 0)
        return rc;
    pthread_mutex_lock(&cluster->mutex);
    if (!(*node = cluster->node) && (rc = node_attach(&cluster->options, node, err)) == 0) {
        session_sweep(*node);
        cluster->node = *node;
    }
    pthread_mutex_unlock(&cluster->mutex);
    return rc;
}

static int first_failure(const struct inquiry *inquiries, int count, struct weir_error *err)
{
    int rc = 0;

    for (int i = 0; i < count && (rc == 0 || rc == -EAGAIN); i++)
        if (inquiries[i].reply.status < 0)
            rc = weir_fail(err, inquiries[i].reply.status, "%s", inquiries[i].reply.err.text);
    return rc;
}

/* Our own node's part is done before any other is sent: a node that is answering a read holds a
 * fragment's lock until we take the answer, so meanwhile we must not wait for such a lock. Slow
 * work goes through the fabric instead, to run beside the other nodes'. */
int cluster_ask(struct cluster *cluster, struct inquiry *inquiries, int count,
                struct weir_error *err)
{
    int rc = check_refusal(cluster, err);

    if (rc < 0)
        return rc;
    struct inquiry *few[FEW], **sent = count > FEW ? calloc(count, sizeof(*sent)) : few;
    int sent_count = 0;

    if (!sent)
        return mem_no_memory(err);
    for (struct inquiry *each = inquiries; each < inquiries + count; each++)
        if (each->node == cluster->self && (count == 1 || !request_is_slow(&each->request)))
            serve_inquiry(cluster, each);
        else
            sent[sent_count++] = each;
    if (sent_count > 0)
        cluster->fabric->exchange(cluster->fabric, sent, sent_count);
    if (sent != few)
        free(sent);
    return first_failure(inquiries, count, err);
}

void cluster_release(const struct cluster *cluster, struct inquiry *inquiries)
{
    for (int node = 0; inquiries && node < cluster->node_count; node++)
        free(inquiries[node].body);
    free(inquiries);
}

int cluster_ask_all(struct cluster *cluster, struct request request, const void *payload,
                    struct inquiry **out, struct weir_error *err)
{
    struct inquiry *inquiries = calloc(cluster->node_count, sizeof(*inquiries));

    if (out)
        *out = inquiries;
    if (!inquiries)
        return mem_no_memory(err);
    for (int node = 0; node < cluster->node_count; node++)
        inquiries[node] = (struct inquiry){ node, request, .payload = payload };
    int rc = cluster_ask(cluster, inquiries, cluster->node_count, err);

    if (!out)
        cluster_release(cluster, inquiries);
    return rc;
}

struct mailing mailing_begin(struct cluster *cluster)
{
    return (struct mailing){ cluster, calloc(cluster->node_count, sizeof(byte_list)) };
}

void mailing_add(struct mailing *mailing, int node, const void *bytes, int64_t size)
{
    if (mailing->payloads)
        list_append(&mailing->payloads[node], bytes, size);
}

int mailing_send(struct mailing *mailing, struct request request, bool to_all,
                 struct weir_error *err)
{
    struct cluster *cluster = mailing->cluster;
    struct inquiry *inquiries = calloc(cluster->node_count, sizeof(*inquiries));
    bool failed = !inquiries || !mailing->payloads;
    int count = 0;

    for (int node = 0; node < cluster->node_count && !failed; node++) {
        const byte_list *payload = &mailing->payloads[node];

        request.payload_bytes = payload->count;
        failed = payload->failed;
        if (to_all || payload->count > 0)
            inquiries[count++] = (struct inquiry){ node, request, .payload = payload->at };
    }
    int rc = failed ? mem_no_memory(err) : cluster_ask(cluster, inquiries, count, err);

    for (int node = 0; mailing->payloads && node < cluster->node_count; node++)
        free(mailing->payloads[node].at);
    free(mailing->payloads);
    cluster_release(cluster, inquiries);
    return rc;
}

int cluster_take_latch(struct cluster *cluster, uint64_t name, void *value, size_t size,
                       struct weir_error *err)
{
    struct latch_value whole;
    struct inquiry inquiry = { cluster_keeper(cluster, name),
                               { VERB_TAKE_LATCH, .file = name },
                               .body = &whole,
                               .room = sizeof(whole) };
    int rc;

    for (int64_t since_ns = 0; (rc = cluster_ask(cluster, &inquiry, 1, err)) == -EAGAIN;)
        patience_pause(&since_ns);
    if (rc == 0)
        memcpy(value, &whole, size);
    return rc;
}

void cluster_give_latch(struct cluster *cluster, uint64_t name, const void *value, size_t size)
{
    struct latch_value whole = { 0 };
    struct inquiry inquiry = { cluster_keeper(cluster, name),
                               { VERB_GIVE_LATCH, .file = name, .payload_bytes = sizeof(whole) },
                               .payload = &whole };

    memcpy(&whole, value, size);
    cluster_ask(cluster, &inquiry, 1, NULL);
}
