/* The HTML report: one page with no scripts, which loads nothing else. */
#include "comparison.h"

#include "quoting.h"

#include <math.h>

static const char style[] =
    ":root{color-scheme:light dark;--bar:#7d9cbf;--best:#1f6fc4;--rule:#8884}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.6rem;margin-bottom:0;overflow-wrap:anywhere}h2{margin:2rem 0 .5rem}\n"
    "h3{font-size:1rem;margin:0 0 .4rem}small,h3 span{font-weight:400;opacity:.75}h3 "
    "span{display:block}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%}\n"
    "td,th{padding:.3rem .6rem;text-align:right;white-space:nowrap;border-bottom:1px solid "
    "var(--rule)}\n"
    "td,.chart{font-variant-numeric:tabular-nums}th:first-child,td[colspan]{text-align:left}\n"
    ".charts,.maps{display:grid;gap:1.5rem;grid-template-columns:repeat(auto-fill,minmax(20rem,1fr)"
    ")}\n"
    ".maps{gap:1rem;grid-template-columns:repeat(auto-fill,minmax(16rem,1fr))}\n"
    ".chart{display:grid;grid-template-columns:auto 1fr auto;gap:.15rem "
    ".6rem;align-items:center;font-size:.9rem}\n"
    ".chart i{height:.9rem;min-width:1px;background:var(--bar)}.chart "
    ".best{background:var(--best)}\n"
    ".chart .cut{background:linear-gradient(90deg,var(--bar) 70%,transparent)}\n"
    ".chart span:nth-child(3n){text-align:right}figure{margin:0}\n"
    "figure img{width:100%;height:auto;display:block;image-rendering:pixelated}\n"
    ".legend{max-width:36rem;margin:0 1.5rem 1rem}.legend div{height:1rem}\n"
    ".legend p{display:flex;justify-content:space-between;margin:0}\n"
    ".legend span{width:0;display:flex;justify-content:center;white-space:nowrap}\n";

static void write_title(FILE *file, operands files) {
  fputs("Structures compared on", file);
  for (size_t i = 0; i < files.count; i++) {
    fputs(i ? ", " : " ", file);
    print_html_text(file, files.names[i]);
  }
}

static void write_row(FILE *file, const workload *work, const contender *entry) {
  fprintf(file, "<tr><th scope=\"row\">%s%s</th>", contender_name(entry).text,
          timed_on_fewer_rays(work, entry) ? " *" : "");
  if (entry->failure[0]) {
    fprintf(file, "<td colspan=\"%d\">", FIGURE_COUNT + 1);
    print_html_text(file, entry->failure);
  } else {
    for (figure which = 0; which < FIGURE_COUNT; which++)
      fprintf(file, "<td>%s</td>", format_figure(entry, which).text);
    fprintf(file, "<td>%s", format_agreement(entry).text);
  }
  fputs("</td></tr>\n", file);
}

static void write_table(FILE *file, const comparison *results) {
  fputs("<div class=\"wide\"><table>\n<tr><th>method</th>", file);
  for (figure which = 0; which < FIGURE_COUNT; which++)
    fprintf(file, "<th title=\"%s\">%s%s</th>", figure_columns[which].meaning,
            figure_columns[which].heading,
            which >= CAMERA_MRAYS ? "<br><small>Mrays/s</small>" : "");
  fputs("<th>hits agree</th></tr>\n", file);
  for (size_t i = 0; i < results->count; i++)
    write_row(file, &results->work, &results->contenders[i]);
  fputs("</table></div>\n<p>", file);
  for (size_t i = 0; i < results->count; i++)
    if (timed_on_fewer_rays(&results->work, &results->contenders[i])) {
      fputs("<small>", file);
      print_fewer_rays_note(file, &results->contenders[i]);
      fputs("</small><br>\n", file);
    }
  fputs("</p>\n", file);
}

static void write_chart(FILE *file, const comparison *results, figure which) {
  const contender *first = results->contenders, *end = first + results->count;
  double least = INFINITY, most = 0;
  for (const contender *entry = first; entry < end; entry++)
    if (sets_the_scale(results, entry)) {
      least = fmin(least, entry->figures[which]);
      most = fmax(most, entry->figures[which]);
    }
  bool rate = which >= CAMERA_MRAYS;
  fprintf(file, "<section><h3>%s <span>%s is better</span></h3><div class=\"chart\">\n",
          figure_columns[which].meaning, rate ? "more" : "less");
  for (const contender *entry = first; entry < end; entry++) {
    double value = entry->figures[which];
    fprintf(file, "<span>%s</span><i class=\"%s\" style=\"width:%.1f%%\"></i><span>%s</span>\n",
            contender_name(entry).text,
            value > most                     ? "cut"
            : value == (rate ? most : least) ? "best"
                                             : "",
            value > 0 ? 100 * fmin(value / most, 1) : 0, format_figure(entry, which).text);
  }
  fputs("</div></section>\n", file);
}

rg_status write_report(FILE *file, const comparison *results) {
  static const figure charted[] = {CAMERA_MRAYS, BOUNCE_MRAYS, BUILD_SECONDS,
                                   STEPS_A_RAY,  TESTS_A_RAY,  MEMORY_BYTES};
  fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
        file);
  write_title(file, results->files);
  fprintf(file, "</title>\n<style>\n%s</style></head><body>\n<h1>", style);
  write_title(file, results->files);
  fputs("</h1>\n<p>", file);
  print_setup(file, results);
  fputs("; raygrove " RG_VERSION ".</p>\n", file);
  write_table(file, results);
  fputs("<h2>Charts</h2>\n<div class=\"charts\">\n", file);
  for (size_t i = 0; i < COUNT_OF(charted); i++) write_chart(file, results, charted[i]);
  fputs("</div>\n", file);
  TRY(write_heat_maps(file, results));
  fputs("</body></html>\n", file);
  return RG_OK;
}
