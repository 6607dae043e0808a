! Usage: fortran FILE. One program for the three bindings: define USE_MPIF_H, USE_MPI or USE_MPI_F08.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define STATUS_TYPE type(MPI_Status)
#else
#define HANDLE(kind) integer
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#endif

module binding
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    implicit none
#ifdef USE_MPIF_H
    include 'mpif.h'
#endif
    integer :: times_raised = 0, raised_code
    HANDLE(MPI_File) :: raised_on

contains

    subroutine record_error(file, code)
        HANDLE(MPI_File) :: file
        integer :: code

        times_raised = times_raised + 1
        raised_on = file
        raised_code = code
    end subroutine

    subroutine doubled_extent(datatype, extent, state, error)
        HANDLE(MPI_Datatype) :: datatype
        integer(MPI_ADDRESS_KIND) :: extent, state
        integer :: error

        extent = 8
        error = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
    end subroutine

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (holds) return
        print *, 'failed: ', what
        error stop 1
    end subroutine
end module

program fortran
    use binding
    implicit none
    integer, parameter :: count = 50000
    integer(MPI_OFFSET_KIND), parameter :: zero = 0
    character(4096) :: path
    integer :: rank, ranks, error
    HANDLE(MPI_File) :: file

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call get_command_argument(1, path)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, error)
    call check(error == MPI_SUCCESS, 'open')
    call write_in_turn()
    call read_everything()
    call pass_notes()
    call register_a_representation()
    call raise_an_error()
    call MPI_File_close(file, error)
    call check(error == MPI_SUCCESS .and. file == MPI_FILE_NULL, 'close')
    call MPI_Finalize(error)

contains

    subroutine write_in_turn()
        HANDLE(MPI_Datatype) :: in_turn
        STATUS_TYPE :: status
        integer, allocatable :: values(:)
        integer :: i, written

        allocate (values(count))
        do i = 1, count
            values(i) = (i - 1) * ranks + rank + 1
        end do
        call MPI_Type_vector(count, 1, ranks, MPI_INTEGER, in_turn, error)
        call MPI_Type_commit(in_turn, error)
        call MPI_File_set_view(file, zero + 4 * rank, MPI_INTEGER, in_turn, 'native', &
                               MPI_INFO_NULL, error)
        call MPI_Type_free(in_turn, error)
        call MPI_File_write_all(file, values, count, MPI_INTEGER, status, error)
        call check(error == MPI_SUCCESS, 'write')
        call MPI_Get_count(status, MPI_INTEGER, written, error)
        call check(written == count, 'count of the write')
    end subroutine

    subroutine read_everything()
        HANDLE(MPI_Request) :: request
        integer, allocatable, asynchronous :: values(:)
        integer :: i

        allocate (values(count * ranks), source=0)
        call MPI_File_set_view(file, zero, MPI_INTEGER, MPI_INTEGER, 'native', MPI_INFO_NULL, error)
        call MPI_Barrier(MPI_COMM_WORLD, error)
        call MPI_File_iread_at(file, zero, values, count * ranks, MPI_INTEGER, request, error)
        call check(error == MPI_SUCCESS, 'read')
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        do i = 1, count * ranks
            call check(values(i) == i, 'values')
        end do
    end subroutine

    ! Only the send can bring these into the file in time: a wait does not flush.
    subroutine pass_notes()
        HANDLE(MPI_File) :: notes
        HANDLE(MPI_Info) :: info
        HANDLE(MPI_Request) :: reply
        integer, asynchronous :: note(1), word(1)
        integer :: i

        call MPI_Info_create(info, error)
        call MPI_Info_set(info, 'weir_buffer', 'on', error)
        call MPI_File_open(MPI_COMM_WORLD, trim(path)//'.notes', MPI_MODE_CREATE + MPI_MODE_RDWR, &
                           info, notes, error)
        call MPI_Info_free(info, error)
        note = 0
        if (rank == 0) then
            call MPI_Irecv(word, 1, MPI_INTEGER, ranks - 1, 0, MPI_COMM_WORLD, reply, error)
            do i = 1, 20
                note = i
                call MPI_File_write_at(notes, zero + 4 * i, note, 1, MPI_INTEGER, &
                                       MPI_STATUS_IGNORE, error)
            end do
            call MPI_Send(note, 1, MPI_INTEGER, ranks - 1, 0, MPI_COMM_WORLD, error)
            call MPI_Wait(reply, MPI_STATUS_IGNORE, error)
        else if (rank == ranks - 1) then
            call MPI_Recv(word, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
            call MPI_File_read_at(notes, zero + 80, note, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
            call check(note(1) == 20, 'a write before a message')
            call MPI_Send(note, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
        end if
        call MPI_File_close(notes, error)
    end subroutine

    subroutine register_a_representation()
        integer(MPI_ADDRESS_KIND) :: state = 0, extent
#if defined(USE_MPI) && defined(ABI_mpich)
        external MPI_CONVERSION_FN_NULL ! MPICH 4.0's module lacks it
#endif

        call MPI_Register_datarep('wide', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, &
                                  doubled_extent, state, error)
        call MPI_File_set_view(file, zero, MPI_INTEGER, MPI_INTEGER, 'wide', MPI_INFO_NULL, error)
        call check(error == MPI_SUCCESS, 'a view with the representation')
        call MPI_File_get_type_extent(file, MPI_INTEGER, extent, error)
        call check(extent == 8, 'the extent in the file')
    end subroutine

    subroutine raise_an_error()
        HANDLE(MPI_Errhandler) :: handler
        integer :: returned, class

        call MPI_File_create_errhandler(record_error, handler, error)
        call MPI_File_set_errhandler(file, handler, error)
        call MPI_Errhandler_free(handler, error)
        call MPI_File_seek(file, zero - 1, MPI_SEEK_SET, returned)
        call check(times_raised == 1, 'the handler runs once')
#ifndef ABI_mpich
        ! MPICH 4.0 gives a Fortran handler the C handle, with or without Weir.
        call check(raised_on == file, 'the handler gets the file')
#endif
        call MPI_Error_class(raised_code, class, error)
        call check(class == MPI_ERR_ARG .and. returned == raised_code, 'the error class')
    end subroutine
end program
