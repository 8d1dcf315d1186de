/* The board has megabytes. These lengths are the image's budget, which the link prints and enforces. */
MEMORY {
  FLASH (rx)   : ORIGIN = 0x00000000, LENGTH = 12K
  RAM (rw)     : ORIGIN = 0x20000000, LENGTH = 1K
  BUFFERS (rw) : ORIGIN = 0x20000400, LENGTH = 512
}

ENTRY(on_reset)

SECTIONS {
  .text : {
    LONG(stack_top)
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.*)
    . = ALIGN(4);
    constructors_start = .;
    KEEP(*(SORT(.init_array.*) .init_array))
    constructors_end = .;
  } > FLASH

  /* Lowest, so that an overflow runs off the RAM and not into the variables. */
  .stack (NOLOAD) : {
    stack_bottom = .;
    . += 640;
    stack_top = .;
  } > RAM

  .data : {
    data_start = .;
    *(.data .data.*)
    . = ALIGN(4);
    data_end = .;
  } > RAM AT > FLASH
  data_image = LOADADDR(.data);

  .buffers (NOLOAD) : { *(.bss.buffers) } > BUFFERS

  .bss (NOLOAD) : {
    bss_start = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(4);
    bss_end = .;
  } > RAM

  /DISCARD/ : { *(.ARM.exidx*) }
}
