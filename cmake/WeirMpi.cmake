# Finds each MPI on the machine.
