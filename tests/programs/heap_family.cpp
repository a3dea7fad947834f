// Each function holds one block of 1000 bytes at the peak, by its own way of allocating. Only `leaks` never frees.
// Built as a library, it is the plugin of heap_target.c.
#include <cstdlib>
#include <malloc.h>
#include <new>
#include <thread>

namespace {
void *kept(void *block) {
    asm volatile("" : "+r"(block)::"memory");
    return block;
}
constexpr std::align_val_t wide{64};
volatile size_t too_much = size_t{1} << 60;
} // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
#define WAY(name, allocation)                                                                                          \
    extern "C" [[gnu::noinline]] void *name() {                                                                        \
        return kept(allocation);                                                                                       \
    }
WAY(by_malloc, malloc(1000))
WAY(by_calloc, calloc(10, 100))
WAY(by_realloc, realloc(kept(nullptr), 1000))
WAY(by_reallocarray, reallocarray(kept(nullptr), 10, 100))
WAY(by_aligned_alloc, aligned_alloc(8, 1000))
WAY(by_memalign, memalign(64, 1000))
WAY(by_valloc, valloc(1000))
WAY(by_new, operator new(1000))
WAY(by_new_array, operator new[](1000))
WAY(by_new_nothrow, operator new(1000, std::nothrow))
WAY(by_new_array_nothrow, operator new[](1000, std::nothrow))
WAY(aligned_new, operator new(1024, wide))
WAY(aligned_new_array, operator new[](1024, wide))
WAY(aligned_new_nothrow, operator new(1024, wide, std::nothrow))
WAY(aligned_new_array_nothrow, operator new[](1024, wide, std::nothrow))
WAY(leaks, operator new(1000))

extern "C" [[gnu::noinline]] void *by_posix_memalign() {
    void *block = nullptr;
    return posix_memalign(&block, 64, 1000) != 0 ? nullptr : kept(block);
}

extern "C" [[gnu::noinline]] bool fails_to_allocate() {
    try {
        kept(operator new(too_much));
    } catch (const std::bad_alloc &) {
        return operator new(too_much, std::nothrow) == nullptr;
    }
    return false;
}

extern "C" [[gnu::noinline]] void peaks() {
    void *block = kept(realloc(kept(malloc(1000000)), 3000000));
    if (realloc(block, too_much) != nullptr)
        abort();
    free(block);
}

int main() {
    if (!fails_to_allocate())
        return 1;
    void *blocks[] = {by_malloc(),   by_calloc(), by_realloc(),       by_reallocarray(),
                      by_memalign(), by_valloc(), by_aligned_alloc(), by_posix_memalign()};
    void *objects[] = {by_new(),      by_new_array(),      by_new_nothrow(),      by_new_array_nothrow(),
                       aligned_new(), aligned_new_array(), aligned_new_nothrow(), aligned_new_array_nothrow()};
    leaks();
    peaks();
    std::thread([&] {
        for (void *block : blocks)
            free(block);
    }).join();
    operator delete(objects[0]);
    operator delete[](objects[1]);
    operator delete(objects[2], std::nothrow);
    operator delete[](objects[3], std::nothrow);
    operator delete(objects[4], wide);
    operator delete[](objects[5], wide);
    operator delete(objects[6], wide, std::nothrow);
    operator delete[](objects[7], wide, std::nothrow);
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
