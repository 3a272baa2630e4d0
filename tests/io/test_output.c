/* An output replaces its file whole or not at all, and leaves nothing else behind. */
#include "files.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_holds(const char *path, const char *text) {
  size_t size;
  char *bytes = read_bytes(path, &size);
  assert_string_equal(bytes, text);
  free(bytes);
}

static size_t temporary_files(void) {
  size_t count = 0;
  DIR *folder = opendir(".");
  for (const struct dirent *entry; (entry = readdir(folder));)
    count += strstr(entry->d_name, ".tmp") != NULL;
  (void)closedir(folder);
  return count;
}

static void only_a_commit_replaces_the_file(void **state) {
  (void)state;
  assert_int_equal(chmod(write_text("kept", "old"), 0640), 0);
  (void)unlink("link");
  assert_int_equal(symlink("kept", "link"), 0);
  rg_output output;
  for (int commit = 0; commit < 2; commit++) {
    assert_ok(rg_output_open(&output, "link"));
    assert_true(fputs("new", output.file) >= 0 && fflush(output.file) == 0);
    assert_holds("kept", "old");
    if (commit) assert_ok(rg_output_commit(&output));
    rg_output_discard(&output);
  }
  assert_holds("kept", "new");
  struct stat about;
  assert_true(stat("kept", &about) == 0 && (about.st_mode & 0777) == 0640);
  assert_int_equal(temporary_files(), 0);
}

static void an_unwritable_path_is_reported_at_once(void **state) {
  (void)state;
  rg_output output;
  assert_fails(rg_output_open(&output, "absent/a.png"), RG_ERROR_IO,
               "absent/a.png: cannot write: No such");
  assert_fails(rg_output_open(&output, "."), RG_ERROR_IO, "directory");
  assert_fails(rg_output_open(&output, "absent/"), RG_ERROR_IO, "absent/");
  assert_fails(rg_output_open(&output, ""), RG_ERROR_IO, "cannot write");
  assert_null(output.file);
}

/* A limit on the size of files stands in for a disk that fills. */
static void a_failed_write_leaves_the_earlier_file(void **state) {
  (void)state;
  static const float pixels[3 * 256 * 256];
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  (void)signal(SIGXFSZ, SIG_IGN);
  rg_output output;
  assert_ok(rg_output_open(&output, write_text("full.pfm", "old")));
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, before.rlim_max}), 0);
  rg_status written = rg_write_pfm(output.file, 256, 256, pixels);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_ok(written);
  assert_fails(rg_output_commit(&output), RG_ERROR_IO, "full.pfm: cannot write: File too large");
  assert_holds("full.pfm", "old");
  assert_int_equal(temporary_files(), 0);
}

static void a_kill_leaves_the_earlier_file(void **state) {
  (void)state;
  write_text("killed", "old");
  pid_t child = fork();
  if (child == 0) {
    rg_output output;
    if (!rg_output_open(&output, "killed") && fputs("new", output.file) >= 0 &&
        !fflush(output.file))
      (void)raise(SIGKILL);
    _exit(1);
  }
  int ending;
  assert_true(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
  assert_holds("killed", "old");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_commit_replaces_the_file),
                                     cmocka_unit_test(an_unwritable_path_is_reported_at_once),
                                     cmocka_unit_test(a_failed_write_leaves_the_earlier_file),
                                     cmocka_unit_test(a_kill_leaves_the_earlier_file)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
