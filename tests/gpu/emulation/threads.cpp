// Runs a grid. Blocks run at the same time on the host's threads, and a block's threads take turns.
//
// A thread runs for as long as it can, so code that lacks a barrier reads what is not there yet.
// Even blocks take their turns backwards. A barrier that not all threads reach fails the launch.

// Threads take turns by `_longjmp`, as `swapcontext` would make a system call for each turn.
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <ucontext.h>

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

namespace {

constexpr unsigned WARP = 32, BLOCK = 256, STACK = 1 << 16, WORKERS = 2;

struct Place { unsigned thread, block, grid; };

// Words are kept for two rounds, since a quick thread may be a round ahead of a slow one.
struct Barrier {
  unsigned arrived = 0, round = 0, words[2][BLOCK];
};

struct Thread {
  Place place;
  jmp_buf context;
  bool is_done;
  const Barrier* awaited;
  unsigned round;
  char stack[STACK];
};

struct Worker {
  void (*kernel)(const void*);
  const void* arguments;
  jmp_buf scheduler;
  Thread threads[BLOCK], *running;
  Barrier block, warps[BLOCK / WARP];

  Worker();
  bool run(unsigned number, unsigned blocks, unsigned size);
};

thread_local Worker* worker;

__attribute__((noinline)) void pass(jmp_buf from, jmp_buf to) {
  if (!_setjmp(from)) _longjmp(to, 1);
}

// A thread lasts as long as its worker, and runs one kernel after another.
void serve() {
  for (Worker* const self = worker;; self->running->is_done = true) {
    pass(self->running->context, self->scheduler);
    self->kernel(self->arguments);
  }
}

Worker::Worker() {
  worker = this;
  for (running = threads; running < threads + BLOCK; running++) {
    ucontext_t first;
    getcontext(&first);
    first.uc_stack = {running->stack, 0, STACK}, first.uc_link = nullptr;
    makecontext(&first, serve, 0);
    if (!_setjmp(scheduler)) setcontext(&first);
  }
}

bool Worker::run(unsigned number, unsigned blocks, unsigned size) {
  block.arrived = 0;
  for (Barrier& warp : warps) warp.arrived = 0;
  for (unsigned n = 0; n < size; n++) {
    Thread& thread = threads[n];
    thread.place = {n, number, blocks}, thread.is_done = false, thread.awaited = nullptr;
  }
  for (unsigned left = size; left;) {
    bool has_moved = false;
    for (unsigned n = 0; n < size; n++) {
      running = &threads[number % 2 ? n : size - 1 - n];
      if (running->is_done || (running->awaited && running->awaited->round == running->round)) continue;
      has_moved = true;
      pass(scheduler, running->context);
      left -= running->is_done;
    }
    if (!has_moved) return false;
  }
  return true;
}

}  // namespace

extern "C" const Place* emulated_place() { return &worker->running->place; }

extern "C" const unsigned* emulated_exchange(unsigned word, bool whole_block) {
  Thread& thread = *worker->running;
  const unsigned size = whole_block ? BLOCK : WARP;
  Barrier& barrier = whole_block ? worker->block : worker->warps[thread.place.thread / WARP];
  unsigned* words = barrier.words[barrier.round % 2];
  words[thread.place.thread % size] = word;
  thread.awaited = &barrier, thread.round = barrier.round;
  if (++barrier.arrived == size) barrier.arrived = 0, barrier.round++;
  pass(thread.context, worker->scheduler);
  return words;
}

extern "C" bool emulated_launch(void (*kernel)(const void*), const void* arguments, unsigned blocks, unsigned size) {
  static std::unique_ptr<Worker> workers[WORKERS];
  std::atomic<unsigned> next = 0;
  std::atomic<bool> is_fine = true;
  const auto work = [&](unsigned n) {
    if (!workers[n]) workers[n].reset(new Worker);
    worker = workers[n].get(), worker->kernel = kernel, worker->arguments = arguments;
    for (unsigned block; (block = next++) < blocks;)
      if (!worker->run(block, blocks, size)) return is_fine = false, workers[n].reset();
  };
  std::vector<std::jthread> others;
  for (unsigned n = 1; n < WORKERS && n < blocks; n++) others.emplace_back(work, n);
  work(0);
  others.clear();
  return is_fine;
}
