/* A release aborts on a panic and has no symbols for a backtrace, so nothing needs these 1.7 MB.
   rustc's -C force-unwind-tables=no has no effect once link-time optimisation takes in std.
   The C compiler's start files refer to their own tables, so those stay. */
SECTIONS { /DISCARD/ : { *(EXCLUDE_FILE(*crt*.o) .eh_frame) } } INSERT AFTER .text;
