/* Retires 100,000,000 instructions in its loop and five around it, with no libc to add more. */
#define ITERATIONS 50000000
#define SYS_EXIT 93

    .globl _start
_start:
    movz x1, #(ITERATIONS & 0xffff)
    movk x1, #(ITERATIONS >> 16), lsl #16
1:  subs x1, x1, #1
    b.ne 1b
    mov x0, #0
    mov x8, #SYS_EXIT
    svc #0
