//! glibc learns to keep blocks as large as any that was freed, on each thread, so a long run would hold on to what its
//! tallest pages needed: twice its real peak.

pub fn return_large_blocks() {
    const LARGE: i32 = 2 << 20;
    // SAFETY: these only set two numbers, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE);
    }
}
