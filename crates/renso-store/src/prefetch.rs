//! Prefetch hints. The models are far larger than the CPU cache, so memory latency dominates their cost.

/// Prefetches the first cache line of `item`.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    prefetch_index(std::slice::from_ref(item), 0);
}

/// Prefetches `items[index]` without a bounds check. An `index` out of bounds has no effect on the program.
#[inline(always)]
pub fn prefetch_index<T>(items: &[T], index: usize) {
    let item = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address reads nothing that the program can see.
    #[allow(unsafe_code)]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(item.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
