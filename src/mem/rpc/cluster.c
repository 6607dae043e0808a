#include "mem/rpc/cluster.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/backoff.h"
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
        session_sweep(*node, SWEEP_AT_START);
        cluster->node = *node;
    }
    pthread_mutex_unlock(&cluster->mutex);
    return rc;
}

void cluster_serve(struct cluster *cluster, const struct request *request, const void *payload,
                   struct answer *answer)
{
    struct reply *reply = &answer->reply;
    struct node *node;

    *answer = (struct answer){ 0 };
    if ((reply->status = cluster_node(cluster, &node, &reply->err)) < 0)
        return;
    if (server_pace(request) == PACE_TASK)
        reply->status = cluster->run_task(cluster, request, payload, &reply->err);
    else
        server_handle(node, cluster->fabric ? &cluster->fabric->exposer : NULL, request, payload,
                      answer);
}

void cluster_serve_rpc(struct cluster *cluster, struct rpc *rpc)
{
    struct answer answer;

    cluster_serve(cluster, &rpc->request, rpc->payload, &answer);
    rpc->reply = answer.reply;
    int64_t size = answer.reply.body_bytes;

    if (size > 0 && !rpc->body && !(rpc->body = malloc(size)))
        rpc->reply.status = mem_no_memory(&rpc->reply.err);
    else if (size > 0)
        memcpy(rpc->body, answer.body, size);
    answer_release(&answer);
}

static int first_failure(const struct rpc *rpcs, int count, struct weir_error *err)
{
    int rc = 0;

    for (int i = 0; i < count && (rc == 0 || rc == -EAGAIN); i++)
        if (rpcs[i].reply.status < 0)
            rc = weir_fail(err, rpcs[i].reply.status, "%s", rpcs[i].reply.err.text);
    return rc;
}

/* Our own node's part is done before any other is sent: a node that is answering a read holds a
 * fragment's lock until we take the answer, so meanwhile we must not wait for such a lock. Slow
 * work goes through the fabric instead, to run beside the other nodes'. */
int cluster_ask(struct cluster *cluster, struct rpc *rpcs, int count, struct weir_error *err)
{
    int rc = check_refusal(cluster, err);

    if (rc < 0)
        return rc;
    struct rpc *few[FEW], **sent = count > FEW ? calloc(count, sizeof(*sent)) : few;
    int sent_count = 0;

    if (!sent)
        return mem_no_memory(err);
    for (struct rpc *each = rpcs; each < rpcs + count; each++)
        if (each->node == cluster->self &&
            (count == 1 || server_pace(&each->request) == PACE_QUICK))
            cluster_serve_rpc(cluster, each);
        else
            sent[sent_count++] = each;
    if (sent_count > 0)
        cluster->fabric->exchange(cluster->fabric, sent, sent_count);
    if (sent != few)
        free(sent);
    return first_failure(rpcs, count, err);
}

void cluster_release(const struct cluster *cluster, struct rpc *rpcs)
{
    for (int node = 0; rpcs && node < cluster->node_count; node++)
        free(rpcs[node].body);
    free(rpcs);
}

int cluster_ask_all(struct cluster *cluster, struct request request, const void *payload,
                    struct rpc **out, struct weir_error *err)
{
    struct rpc *rpcs = calloc(cluster->node_count, sizeof(*rpcs));

    if (out)
        *out = rpcs;
    if (!rpcs)
        return mem_no_memory(err);
    for (int node = 0; node < cluster->node_count; node++)
        rpcs[node] = (struct rpc){ node, request, .payload = payload };
    int rc = cluster_ask(cluster, rpcs, cluster->node_count, err);

    if (!out)
        cluster_release(cluster, rpcs);
    return rc;
}

bool cluster_finds_holder(struct cluster *cluster, const char *path)
{
    struct request request = { OP_FIND_HOLDER, .payload_bytes = (int64_t)strlen(path) + 1 };
    struct rpc *replies;
    bool held = cluster_ask_all(cluster, request, path, &replies, NULL) < 0;

    for (int node = 0; !held && node < cluster->node_count; node++)
        held = replies[node].reply.number;
    cluster_release(cluster, replies);
    return held;
}

struct rpc_scatter rpc_scatter_begin(struct cluster *cluster)
{
    return (struct rpc_scatter){ cluster, calloc(cluster->node_count, sizeof(byte_list)) };
}

void rpc_scatter_add(struct rpc_scatter *scatter, int node, const void *bytes, int64_t size)
{
    if (scatter->payloads)
        list_append(&scatter->payloads[node], bytes, size);
}

int rpc_scatter_send(struct rpc_scatter *scatter, struct request request, bool to_all,
                     struct weir_error *err)
{
    struct cluster *cluster = scatter->cluster;
    struct rpc *rpcs = calloc(cluster->node_count, sizeof(*rpcs));
    bool failed = !rpcs || !scatter->payloads;
    int count = 0;

    for (int node = 0; node < cluster->node_count && !failed; node++) {
        const byte_list *payload = &scatter->payloads[node];

        request.payload_bytes = payload->count;
        failed = payload->failed;
        if (to_all || payload->count > 0)
            rpcs[count++] = (struct rpc){ node, request, .payload = payload->at };
    }
    int rc = failed ? mem_no_memory(err) : cluster_ask(cluster, rpcs, count, err);

    for (int node = 0; scatter->payloads && node < cluster->node_count; node++)
        free(scatter->payloads[node].at);
    free(scatter->payloads);
    cluster_release(cluster, rpcs);
    return rc;
}

int cluster_take_latch(struct cluster *cluster, uint64_t name, void *value, size_t size,
                       struct weir_error *err)
{
    for (int64_t since_ns = 0;; backoff_pause(&since_ns)) {
        struct rpc rpc = { cluster_metadata_owner(cluster, name),
                           .request = { OP_TAKE_LATCH, .file = name } };
        int rc = cluster_ask(cluster, &rpc, 1, err);

        if (rc == 0 && rpc.body)
            memcpy(value, rpc.body, size);
        free(rpc.body);
        if (rc != -EAGAIN)
            return rc;
    }
}

void cluster_give_latch(struct cluster *cluster, uint64_t name, const void *value, size_t size)
{
    struct latch_value whole = { 0 };
    struct rpc rpc = { cluster_metadata_owner(cluster, name),
                       { OP_GIVE_LATCH, .file = name, .payload_bytes = sizeof(whole) },
                       .payload = &whole };

    memcpy(&whole, value, size);
    cluster_ask(cluster, &rpc, 1, NULL);
    free(rpc.body);
}
