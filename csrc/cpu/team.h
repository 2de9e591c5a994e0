// Threads that live for one loop only, so that a forked child inherits none and no lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <system_error>
#include <thread>
#include <vector>

namespace ccreact::cpu {

struct Team {
  int threads = 1;
  std::function<void()> poll;  // called between tasks on the calling thread; throws to stop

  // Runs task(index, worker) for each index below count. Worker 0 is the calling thread.
  void for_each(int count, const std::function<void(int, int)>& task) const {
    const int workers = std::max(1, std::min(threads, count));
    std::atomic<int> next{0};
    std::vector<std::exception_ptr> errors(workers);
    const auto work = [&](int worker) {
      try {
        for (int index; (index = next++) < count;) {
          task(index, worker);
          if (worker == 0 && poll) poll();
        }
      } catch (const std::exception&) {
        errors[worker] = std::current_exception();
        next = count;
      }
    };
    {
      Helpers helpers;
      helpers.start(workers, work);
      work(0);
    }
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

 private:
  struct Helpers {
    std::vector<std::thread> running;

    void start(int workers, const std::function<void(int)>& work) {
      try {
        for (int worker = 1; worker < workers; ++worker) running.emplace_back(work, worker);
      } catch (const std::system_error&) {
        // The system has no more threads to give. Those that started do all the work.
      }
    }
    ~Helpers() {
      for (std::thread& thread : running) thread.join();
    }
  };
};

}  // namespace ccreact::cpu
