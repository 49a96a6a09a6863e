//! Settings for glibc's allocator.

/// glibc learns to keep blocks as large as any that was freed, on each thread, so a long run would hold on to what its
/// tallest pages needed: twice its real peak.
pub fn return_large_blocks() {
    const LARGE: i32 = 2 << 20;
    // SAFETY: these only set two numbers, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE);
    }
}

/// For a short run that fills fresh memory: taking it 4 KB at a time is a fifth of the cost of an image diff.
///
/// All threads then allocate from one heap, which never shrinks, and whose start the kernel may back with huge pages.
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    const ROOM: usize = 256 * HUGE_PAGE;
    // SAFETY: the advice changes no content, and covers only a part of the block that was just allocated.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        let block = libc::malloc(ROOM + HUGE_PAGE);
        if block.is_null() {
            return;
        }
        let unaligned = HUGE_PAGE - block.addr() % HUGE_PAGE;
        libc::madvise(block.byte_add(unaligned), ROOM, libc::MADV_HUGEPAGE);
        // The block keeps the part before the first huge page, so that the next allocation starts there.
        std::hint::black_box(libc::realloc(block, unaligned));
    }
}
