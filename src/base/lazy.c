#include "base/lazy.h"

#include <time.h>
#include <unistd.h>

/* A mutex could be inherited locked by a forked child. Here the child sees that the maker belongs
 * to another process, and takes over. */
const void *rgi_make_lazy(rgi_lazy *lazy, rgi_maker *make, const rg_accel *accel) {
  int process = (int)getpid();
  for (int state; (state = atomic_load(&lazy->state)) != RGI_LAZY_READY;) {
    if (state == process) {
      nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    } else if (atomic_compare_exchange_strong(&lazy->state, &state, process)) {
      rgi_block block = {0};
      bool made = make(accel, &block);
      lazy->block = block;
      atomic_store(&lazy->state, made ? RGI_LAZY_READY : RGI_LAZY_ABSENT);
      if (!made) return NULL;
    }
  }
  return lazy->block.data;
}
