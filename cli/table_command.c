#include "table_command.h"

#include "base/extension.h"
#include "terminal.h"

#include <string.h>
#include <unistd.h>

#define AT(field) offsetof(table_settings, field)

const option_entry table_options[] = {
    {"columns", "NAME,...", parse_text, AT(columns),
     .help = "Names all of the input's columns, in place of a header; unknown ones are ignored"},
    {"output", "FILE", parse_text, AT(output), "A .csv or .npy file (default: standard output)",
     .letter = 'o', .file = FILE_WRITTEN},
    {"format", "auto|csv|npy", parse_choice, AT(format),
     .help = "Of the output (default: by its extension, else csv)"},
    {0}};

static bool suits_csv(const char *path) {
  return !*rgi_extension(path) || rgi_has_extension(path, ".csv") ||
         rgi_has_extension(path, ".txt");
}

rg_status open_tables(const table_settings *settings, const char *input_path,
                      const rgi_table_schema *schema, const double *defaults, table_files *files) {
  const char *path = settings->output ? settings->output : "-";
  *files = (table_files){.output_path = path,
                         .npy = settings->format ? settings->format == FORMAT_NPY
                                                 : rgi_has_extension(path, ".npy")};
  if (!settings->format && !files->npy && !suits_csv(path))
    return rg_fail(RG_ERROR_ARGUMENT, "%s: name the output .csv or .npy, or give --format", path);
  TRY(rg_output_open(&files->output, path));
  const rgi_table_options options = {
      .schema = schema, .defaults = defaults, .columns = settings->columns, .warn = warn_user};
  return input_path ? rgi_table_open(input_path, &options, &files->reader) : RG_OK;
}

static void show_progress(void *bar, uint64_t rows, double fraction) {
  progress_update(bar, fraction, format_count(rows).text);
}

rg_status answer_table(table_files *files, rgi_table_job job, const char *noun) {
  bool to_stdout = files->output.file == stdout;
  progress_bar bar = progress_start(noun);
  job.npy = files->npy;
  job.progress = isatty(fileno(files->output.file)) ? NULL : show_progress;
  job.progress_user = &bar;
  uint64_t rows;
  rg_status status = rgi_table_run(files->reader, &job, files->output.file,
                                   to_stdout ? "standard output" : files->output_path, &rows);
  progress_clear(&bar);
  TRY(status);
  TRY(rg_output_commit(&files->output));
  if (!rows)
    warn_user("the input holds no %s", noun);
  else if (!to_stdout)
    fprintf(stderr, "%s: %s %.*s in %s\n", files->output_path, format_count(rows).text,
            (int)strlen(noun) - (rows == 1), noun,
            format_duration(seconds_now() - bar.started).text);
  return RG_OK;
}

void close_tables(table_files *files) {
  rg_free(files->accel);
  rgi_table_close(files->reader);
  rg_output_discard(&files->output);
}
