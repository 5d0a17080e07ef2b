"""What any call may need of the machine: instruction set, threads, memory, progress bars and extras."""
