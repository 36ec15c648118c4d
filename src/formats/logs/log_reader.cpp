#include "formats/logs/log_reader.h"

#include "core/text.h"
#include "formats/ascend/npu_smi.h"
#include "formats/cambricon/cnmon.h"
#include "formats/fabric/port_tools.h"
#include "formats/fabric/ufm.h"
#include "formats/inference/server_page.h"
#include "formats/kunlunxin/xpu_smi.h"
#include "formats/logs/dcgm_dump.h"
#include "formats/logs/dcgmi_stats.h"
#include "formats/logs/json_log.h"
#include "formats/logs/kernel_log_file.h"
#include "formats/logs/server_dump.h"
#include "formats/logs/snapshots.h"
#include "formats/nvidia/smi_query.h"
#include "formats/nvidia/smi_table.h"
#include "formats/profiles/kineto.h"
#include "formats/profiles/tables.h"

namespace fw {
namespace {

template <bool (*kStarts)(std::string_view), ToolOutput (*kParse)(std::string_view)>
constexpr LogFormat snapshots(bool is_unsure = false) {
  return {kStarts, [] { return make_snapshot_parser(kStarts, kParse); }, is_unsure};
}

constexpr LogFormat kFormats[] = {{starts_kineto_trace, make_kineto_parser, false, true, true},
                                  {starts_profile_table, make_profile_table_parser, false, false, true},
                                  {is_server_sample, make_server_dump_parser, false, false, true},
                                  {starts_kernel_log, make_kernel_log_parser, false, false, true},
                                  {starts_ufm_table, make_ufm_parser, false, false, true},
                                  {starts_port_listing, make_port_listing_parser, false, false, true},
                                  {starts_dcgm_dump, make_dcgm_dump_parser},
                                  {starts_dcgmi_stats, make_dcgmi_stats_parser},
                                  snapshots<starts_smi_query_text, parse_smi_query_text>(),
                                  snapshots<starts_smi_query_xml, parse_smi_query_xml>(),
                                  snapshots<starts_npu_smi, parse_npu_smi>(),
                                  snapshots<starts_cnmon, parse_cnmon>(),
                                  snapshots<is_xpu_smi_line, parse_xpu_smi>(),
                                  snapshots<starts_smi_table, parse_smi_table>(true),
                                  {may_start_kernel_log, make_kernel_log_parser, true},
                                  {starts_json, make_json_parser, true, true}};

Result<void> refuse_our_own(std::string_view line) {
  if (line == "flopwatch bundle") return fail("this is a compressed bundle. Unpack it with gunzip first");
  const bool is_export = line.starts_with("time,metric,unit,node,worker,gpu,") ||
                         line.starts_with("# TYPE flopwatch_") || line.starts_with(R"({"schema":1,"job":)");
  return is_export ? Result<void>(fail("flopwatch wrote this for other programs. To read a job back, export "
                                       "it as a bundle: --file job.fwb"))
                   : Result<void>();
}

// Many digits, and delimiters between them.
bool is_row_of_figures(std::string_view line) {
  return !line.empty() && is_digit(line[0]) &&
         std::count(line.begin(), line.end(), ',') + std::count(line.begin(), line.end(), ';') >= 2;
}

}  // namespace

LogReader::LogReader(LogOptions options, ColumnChoices choices)
    : options_(std::move(options)),
      may_be_other_format_(choices.in_order.empty()),
      lines_(
          [this](const Line& line) {
            if (auto refused = line.number == 1 ? refuse_our_own(line.text) : Result<void>(); !refused)
              return refused;
            return take({without_decoration(line.text, plain_line_), line.number, line.end});
          },
          LineReader::LongLines::kInPieces),
      table_(options_, std::move(choices)),
      workload_(options_) {}

Error LogReader::at_line(const Error& error, std::int64_t line) const {
  return error.message.starts_with("line ") ? error : fail("line {}: {}", line, error.message);
}

Result<void> LogReader::feed(std::string_view bytes) {
  const auto fed = lines_.feed(bytes);
  return fed ? fed : at_line(fed.error(), lines_.line_number());
}

Result<void> LogReader::look_for_format(const Line& line) {
  constexpr std::size_t kLinesKept = 6, kLongestKept = 200;
  const auto* format =
      std::find_if(std::begin(kFormats), std::end(kFormats), [&](const LogFormat& candidate) {
        // Times at the start of lines are the weakest sign of all.
        const bool may_replace = !format_ || !candidate.is_unsure ||
                                 (format_->starts == may_start_kernel_log && &candidate != format_);
        return may_replace && candidate.starts(line.text);
      });
  if (format == std::end(kFormats)) {
    recent_lines_.emplace_back(line.text.size() > kLongestKept ? "" : line.text);
    if (recent_lines_.size() > kLinesKept) recent_lines_.pop_front();
    return {};
  }
  format_ = format;
  parser_ = format->make();
  first_line_ = line.number;
  std::int64_t number = line.number - std::ssize(recent_lines_);
  for (const std::string& earlier : recent_lines_) {
    if (auto taken = parser_->take({earlier, number++}); !taken) return taken;
  }
  return {};
}

bool LogReader::may_be_job_output() {
  constexpr std::uint64_t kMostSearched = std::uint64_t{32} << 20;
  constexpr std::size_t kSurelyATable = 1000;
  return may_be_other_format_ && bytes_searched_ < kMostSearched && table_.rows() < kSurelyATable &&
         !(format_ && format_->is_workload);
}

Result<void> LogReader::take(const Line& line) {
  if (workload_.has_found()) {
    workload_.take(line);
    return {};
  }
  if (auto taken = gpu_log_error_ ? Result<void>() : take_as_gpu_log(line); !taken)
    gpu_log_error_ = at_line(taken.error(), line.number);
  if (!may_be_job_output()) return gpu_log_error_ ? Result<void>(*gpu_log_error_) : Result<void>();
  bytes_searched_ += line.text.size() + 1;
  workload_.take(line);
  return {};
}

Result<void> LogReader::take_as_gpu_log(const Line& line) {
  const bool is_piece = line.end == Line::End::kGoesOn;
  if (table_.has_rows()) return is_piece ? LineReader::too_long() : table_.take(line);
  if (!format_ || format_->is_unsure) {
    simulated_ |= line.text.starts_with('#') && contains(lower(line.text), "simulated");
    if (auto looked = may_be_other_format_ ? look_for_format(line) : Result<void>(); !looked) return looked;
  }
  if (is_piece && !(format_ && format_->has_long_lines)) return LineReader::too_long();
  if (is_piece) table_error_ = LineReader::too_long();
  if (!table_error_ && (!format_ || format_->is_unsure)) {
    if (auto taken = table_.take(line); !taken) table_error_ = at_line(taken.error(), line.number);
  }
  if (!format_) return table_error_ ? Result<void>(*table_error_) : Result<void>();
  boxed_lines_ += line.text.starts_with('|') ? 1 : 0;
  figure_lines_ += is_row_of_figures(line.text) ? 1 : 0;
  return parser_->take(line);
}

// Rows without a header may follow nvidia-smi's box, and then they are the log.
Result<GpuLog> LogReader::finish_unsure() {
  const bool is_mostly_rows = figure_lines_ > boxed_lines_ && !format_->has_long_lines;
  auto log = is_mostly_rows ? Error{} : parser_->finish(options_);
  if (log || (!is_mostly_rows && figure_lines_ == 0)) return log;
  return table_error_ ? *table_error_ : table_.finish(lines_.line_number() - 1);
}

Result<GpuLog> LogReader::finish() {
  if (auto finished = lines_.finish(); !finished) return at_line(finished.error(), lines_.line_number());
  const bool is_job_output = workload_.has_found();
  if (gpu_log_error_ && !is_job_output) return *gpu_log_error_;
  const bool is_table = !format_ || table_.has_rows();
  auto log = is_job_output        ? workload_.finish(options_)
             : is_table           ? table_.finish(lines_.line_number() - 1)
             : format_->is_unsure ? finish_unsure()
                                  : parser_->finish(options_);
  if (!log) return is_table ? log.error() : at_line(log.error(), first_line_);
  log->simulated = simulated_;
  if (lines_.gzip_was_cut())
    log->documents.push_back(note("The gzip file is cut short. What it still holds was read."));
  return log;
}

}  // namespace fw
