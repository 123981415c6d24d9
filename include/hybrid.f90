! The Fortran interface to libhybrid: compile this file with your program, and `use hybrid`.
! Nothing needs to be linked. Where the library is not loaded, both routines do nothing.
module hybrid
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hybrid_phase, hybrid_snapshot

  type, bind(c) :: functions
    type(c_funptr) :: query, phase, snapshot
  end type functions

  interface
    type(c_ptr) function dlsym(handle, name) bind(c)
      import :: c_ptr, c_char
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function dlsym
  end interface

  abstract interface
    integer(c_int) function phase_function(label, length) bind(c)
      import :: c_int, c_char, c_size_t
      character(kind=c_char), intent(in) :: label(*)
      integer(c_size_t), value :: length
    end function phase_function

    integer(c_int) function snapshot_function() bind(c)
      import :: c_int
    end function snapshot_function
  end interface

contains

  function library() result(table)
    type(functions), pointer :: table
    type(c_ptr) :: address
    address = dlsym(c_null_ptr, 'hybrid_functions_1'//c_null_char)
    nullify (table)
    if (c_associated(address)) call c_f_pointer(address, table)
  end function library

  ! Labels what the rank is doing ('step 1200') for reports.
  subroutine hybrid_phase(label)
    character(len=*), intent(in) :: label
    type(functions), pointer :: table
    procedure(phase_function), pointer :: phase
    integer(c_int) :: ignored
    table => library()
    if (.not. associated(table)) return
    call c_f_procpointer(table%phase, phase)
    ignored = phase(label, int(len_trim(label), c_size_t))
  end subroutine hybrid_phase

  ! Has all ranks dump, and prints where they are. The job goes on.
  subroutine hybrid_snapshot()
    type(functions), pointer :: table
    procedure(snapshot_function), pointer :: snapshot
    integer(c_int) :: ignored
    table => library()
    if (.not. associated(table)) return
    call c_f_procpointer(table%snapshot, snapshot)
    ignored = snapshot()
  end subroutine hybrid_snapshot

end module hybrid
