// Runs a grid. Blocks run at the same time on the host's threads, and a block's threads take turns.
//
// A thread runs for as long as it can, so code that lacks a barrier reads what is not there yet.
// Even blocks take their turns backwards. A barrier that not all threads reach fails the launch.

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
  ucontext_t context;
  bool is_done;
  const Barrier* awaited;
  unsigned round;
  char stack[STACK];
};

struct Worker {
  void (*kernel)(const void*);
  const void* arguments;
  ucontext_t scheduler;
  Thread threads[BLOCK], *running;
  Barrier block, warps[BLOCK / WARP];

  bool run(unsigned number, unsigned blocks, unsigned size);
};

thread_local Worker* worker;

void start() {
  worker->kernel(worker->arguments);
  worker->running->is_done = true;
}

bool Worker::run(unsigned number, unsigned blocks, unsigned size) {
  static thread_local ucontext_t model;
  getcontext(&model);
  block.arrived = 0;
  for (Barrier& warp : warps) warp.arrived = 0;
  for (unsigned n = 0; n < size; n++) {
    Thread& thread = threads[n];
    thread.place = {n, number, blocks}, thread.is_done = false, thread.awaited = nullptr;
    thread.context = model;
    thread.context.uc_stack = {thread.stack, 0, STACK};
    thread.context.uc_link = &scheduler;
    makecontext(&thread.context, start, 0);
  }
  for (unsigned left = size; left;) {
    bool has_moved = false;
    for (unsigned n = 0; n < size; n++) {
      running = &threads[number % 2 ? n : size - 1 - n];
      if (running->is_done || (running->awaited && running->awaited->round == running->round)) continue;
      has_moved = true;
      swapcontext(&scheduler, &running->context);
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
  swapcontext(&thread.context, &worker->scheduler);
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
      if (!worker->run(block, blocks, size)) is_fine = false;
  };
  std::vector<std::jthread> others;
  for (unsigned n = 1; n < WORKERS && n < blocks; n++) others.emplace_back(work, n);
  work(0);
  others.clear();
  return is_fine;
}
