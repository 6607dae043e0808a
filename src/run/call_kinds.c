#include "run/call_kinds.h"

#include <stdio.h>
#include <string.h>

/* Names are parted by spaces. A star at either end stands for anything. The first match counts. */
struct row {
    struct call_class class;
    const char *names;
};

/* Without MPI_, PMPI_ or the _c of large counts. An extension keeps its X. */
static const struct row MPI_ROWS[] = {
    { { .kind = CALL_WAIT }, "Wait" },
    { { .kind = CALL_WAITALL }, "Waitall" },
    { { .kind = CALL_WAITANY }, "Waitany" },
    { { .kind = CALL_WAITSOME }, "Waitsome" },
    { { .kind = CALL_TEST }, "Test" },
    { { .kind = CALL_TESTALL }, "Testall" },
    { { .kind = CALL_TESTANY }, "Testany" },
    { { .kind = CALL_TESTSOME }, "Testsome" },
    { { .kind = CALL_ACQUIRES }, "Probe Iprobe Request_get_status* X_Request_is_complete" },

    { { CALL_MEETS, .comm = 1 }, "Barrier" },
    { { CALL_MEETS, .comm = 6, .count = 3 }, "Allreduce Reduce_scatter_block" },
    { { CALL_MEETS, .comm = 7, .count = 5 }, "Allgather Alltoall" },

    /* Starting a receive is among them, since that lets a synchronous send complete. What a
     * nonblocking call learns, it learns in the call that completes it. */
    { { .kind = CALL_RELEASES },
      "Send Bsend Rsend Isend Ibsend Irsend Issend Irecv Imrecv Isendrecv Isendrecv_replace Start "
      "Startall Pready* Put Rput Accumulate Raccumulate" },

    { { .kind = CALL_ORDERS },
      "Ssend Recv Mrecv Mprobe Improbe Sendrecv Sendrecv_replace Parrived Cancel "
      "Bcast Reduce Reduce_scatter Scan Exscan Gather Gatherv Scatter Scatterv Allgatherv "
      "Alltoallv Alltoallw Neighbor_* Ibarrier Ibcast Ireduce* Iallreduce Iscan Iexscan Igather* "
      "Iscatter* Iallgather* Ialltoall* Ineighbor_* *_init "
      "Get Rget Get_accumulate Rget_accumulate Fetch_and_op Compare_and_swap Win_allocate* "
      "Win_create Win_create_dynamic Win_free Win_set_info Win_attach Win_detach Win_fence "
      "Win_post "
      "Win_start Win_complete Win_wait Win_test Win_lock* Win_unlock* Win_flush* Win_sync "
      "Comm_create Comm_create_group Comm_create_from_group Comm_dup* Comm_idup* Comm_split* "
      "Comm_free Comm_set_info Comm_spawn* Comm_accept Comm_connect Comm_disconnect Comm_join "
      "Intercomm_* Cart_create Cart_sub Graph_create Dist_graph_create* "
      "Open_port Close_port Publish_name Unpublish_name Lookup_name Session_finalize "
      "Buffer_detach Buffer_flush Buffer_iflush *_detach_buffer *flush_buffer "
      "*_enqueue *_notify X_Win_get_notify_request X_Stream_* X_Threadcomm_* X_Comm_agree "
      "X_Comm_iagree X_Comm_shrink X_Comm_revoke X_Comm_is_revoked X_Comm_ack_failed "
      "X_Comm_failure_* X_Comm_get_failed" },

    /* The loader exports these, and the MPI-IO library sees to what they order. */
    { { .kind = CALL_LOCAL }, "File_* Init Init_thread Finalize Abort Register_datarep" },

    { { .kind = CALL_LOCAL },
      "Type_* T_* Info_* Group_* Status_* Op_* Pack* Unpack Unpack_external Aint_* Abi_* Attr_* "
      "Keyval_* Errhandler_* Error_* Add_error_* Remove_error_* Grequest_* *_c2f *_f2c *_toint "
      "*_fromint *_attr *_keyval *_errhandler *_get_name *_set_name *_get_info *_attach_buffer "
      "Address Alloc_mem Free_mem Buffer_attach Cart_coords Cart_get Cart_map Cart_rank Cart_shift "
      "Cartdim_get Dims_create Dist_graph_neighbors* Graph_get Graph_map Graph_neighbors* "
      "Graphdims_get Topo_test Comm_compare Comm_get_parent Comm_group Comm_rank Comm_size "
      "Comm_remote_* Comm_test_inter Finalized Initialized Is_thread_main Query_thread Get_address "
      "Get_count Get_elements* Get_hw_resource_info Get_library_version Get_processor_name "
      "Get_version Pcontrol Reduce_local Request_free Test_cancelled Session_get_* "
      "Session_set_info Win_get_group Win_shared_query Wtick Wtime "
      "X_Type_* X_Info_* X_Grequest_* X_Async_* X_Query_* X_GPU_query_support X_Delete_error_* "
      "X_Comm_get_stream X_Comm_test_threadcomm X_Op_create_x *_errhandler_x *_progress_thread" },
    { { .kind = CALL_UNKNOWN }, NULL },
};

/* Not vfork, which cannot return through another function, but what its child calls. */
static const struct row LIBC_ROWS[] = {
    { { .kind = CALL_EXITS }, "_exit _Exit quick_exit" },
    { { .kind = CALL_STARTS }, "fork _Fork forkpty daemon system popen posix_spawn posix_spawnp" },
    { { .kind = CALL_EXECS }, "execv execve execvp execvpe fexecve execveat execl execlp execle" },
    { { CALL_NAMES, .name = 1 },
      "open open64 __open_2 __open64_2 creat creat64 fopen fopen64 freopen freopen64 stat stat64 "
      "lstat lstat64 truncate truncate64 rename link utime utimes" },
    { { CALL_NAMES, .folder = 1, .name = 2 },
      "openat openat64 __openat_2 __openat64_2 fstatat fstatat64 statx renameat renameat2 linkat "
      "utimensat" },
    { { CALL_NAMES, .name = 2 }, "__xstat __xstat64 __lxstat __lxstat64" },
    { { CALL_NAMES, .folder = 2, .name = 3 }, "__fxstatat __fxstatat64" },
    { { .kind = CALL_LOCAL }, NULL },
};

static bool matches(const char *pattern, size_t pattern_length, const char *name, size_t length)
{
    size_t fixed = pattern_length - 1;

    if (pattern[0] == '*')
        return length >= fixed && memcmp(pattern + 1, name + length - fixed, fixed) == 0;
    if (pattern[fixed] == '*')
        return length >= fixed && memcmp(pattern, name, fixed) == 0;
    return length == pattern_length && memcmp(pattern, name, length) == 0;
}

static struct call_class look_up(const struct row *row, const char *name, size_t length)
{
    for (; row->names; row++)
        for (const char *word = row->names, *end;; word = end + 1) {
            end = strchrnul(word, ' ');
            if (matches(word, end - word, name, length))
                return row->class;
            if (!*end)
                break;
        }
    return row->class;
}

struct call_class call_class_in_mpi(const char *name)
{
    name += name[0] == 'P';
    /* A name in capitals is Fortran's, and its address may have a meaning. */
    if ((strncmp(name, "MPI_", 4) != 0 && strncmp(name, "MPIX_", 5) != 0) ||
        !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
        return (struct call_class){ .kind = CALL_LOCAL };
    name += name[3] == 'X' ? 3 : 4;
    size_t length = strlen(name);

    if (length > 2 && strcmp(name + length - 2, "_c") == 0)
        length -= 2;
    return look_up(MPI_ROWS, name, length);
}

struct call_class call_class_in_libc(const char *name)
{
    const struct row *row = LIBC_ROWS;

    /* There are no stars here, and thousands of names to pass over. */
    while (row->names && !strstr(row->names, name))
        row++;
    return look_up(row, name, strlen(name));
}

void call_names_in_libc(void (*visit)(const char *name))
{
    char name[32];
    int used;

    for (const struct row *row = LIBC_ROWS; row->names; row++)
        for (const char *rest = row->names; sscanf(rest, "%31s%n", name, &used) == 1; rest += used)
            visit(name);
}
