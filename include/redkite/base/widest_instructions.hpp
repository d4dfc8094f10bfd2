// RK_WIDEST_INSTRUCTIONS compiles a function for each of several processors, and picks one when the program
// starts. The function's helpers must be inlined to take part.
#pragma once

// Under TSan the picking would run before its runtime has started, and crash.
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__)
#define RK_WIDEST_INSTRUCTIONS
#elif __GNUC__ >= 12
#define RK_WIDEST_INSTRUCTIONS [[gnu::target_clones("arch=x86-64-v4", "avx2", "popcnt", "default")]]
#else
#define RK_WIDEST_INSTRUCTIONS [[gnu::target_clones("avx2", "popcnt", "default")]]
#endif
