#include <gmock/gmock.h>

#include <random>

#include "core/base/text.h"
#include "support/files.h"
#include "support/series.h"

namespace fw {
namespace {

using namespace test;
using testing::AllOf;
using testing::HasSubstr;

const std::string kHeader = "timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W]\n";
const std::string kRows =
    "2026/03/14 10:00:00.000, 0, 35 %, 1024 MiB, 70.50 W\n2026/03/14 10:00:01.000, 0, 90 %, 24564 MiB, "
    "250.25 W\n"
    "2026/03/14 10:00:02.000, 0, 100 %, 24564 MiB, 300.00 W\n";
const std::string kClean = kHeader + kRows;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(std::string_view ascii, bool little) {
  std::string wide = little ? "\xff\xfe" : "\xfe\xff";
  for (const char c : ascii) wide += little ? std::string{c, '\0'} : std::string{'\0', c};
  return wide;
}

std::string error_of(std::string_view text, const LogOptions& options = {}) {
  const auto log = read_log(text, options);
  return log ? "no error" : log.error().message;
}

Values column(std::string_view text, const char* key, const LogOptions& options = {}, const char* gpu = "0") {
  const auto log = read_log(text, options);
  EXPECT_TRUE(log) << log.error().message;
  return log ? values_of(points_of(*log, key, gpu)) : Values();
}

TEST(GpuLog, ValuesAreInBaseUnits) {
  EXPECT_EQ(column(kClean, "gpu_utilization"), (Values{0.35, 0.9, 1}));
  EXPECT_EQ(column(kClean, "gpu_memory_used"), (Values{1024 * kMiB, 24564 * kMiB, 24564 * kMiB}));
  EXPECT_EQ(column(kClean, "gpu_power"), (Values{70.5, 250.25, 300}));
}

TEST(GpuLog, ReadsLikeACleanOneHoweverItWasSaved) {
  const std::map<std::string, std::string> forms = {
      {"crlf", replaced(kClean, "\n", "\r\n")},
      {"cr", replaced(kClean, "\n", "\r")},
      {"bom", "\xef\xbb\xbf" + kClean},
      {"utf-16le", utf16(kClean, true)},
      {"utf-16be", utf16(kClean, false)},
      {"gzip in two members", gzip(kHeader) + gzip(kRows)},
      {"title and blank rows", "GPU power, March\n\n,,,,\n" + replaced(kClean, "W\n", "W\n\n")},
      {"repeated header", replaced(kClean, "70.50 W\n", "70.50 W\n" + kHeader)},
      {"upper case", "TIMESTAMP, INDEX, UTILIZATION.GPU [%], MEMORY.USED [MIB], POWER.DRAW [W]\n" + kRows},
      {"no units", replaced(replaced(replaced(kClean, " %", ""), " MiB", ""), " W", "")},
      {"tabs", replaced(kClean, ", ", "\t")},
      {"quoted", "\"" +
                     replaced(replaced(kClean.substr(0, kClean.size() - 1), ", ", "\",\""), "\n", "\"\n\"") +
                     "\"\n"},
      {"semicolons and decimal commas",
       replaced(replaced(replaced(replaced(replaced(kClean, ", ", ";"), ".50", ",50"), ".25", ",25"), ".00 ",
                         ",00 "),
                "24564", "24.564")},
      {"thousands", replaced(kClean, "24564 MiB", "\"24,564 MiB\"")},
      {"trailing delimiter", replaced(kClean, "\n", ",\n")},
      {"no last newline", kClean.substr(0, kClean.size() - 1)},
      {"day first", replaced(kClean, "2026/03/14", "14.03.2026")},
      {"month name", replaced(kClean, "2026/03/14", "14 Mar 2026")},
      {"iso", replaced(kClean, "2026/03/14 ", "2026-03-14T")},
      {"colour codes", replaced(kClean, "90 %", "\x1b[1;31m90 %\x1b[0m")},
      {"no-break spaces", replaced(kClean, " ", "\u00a0")},
      {"nul run", replaced(kClean, "70.50 W\n", "70.50 W\n" + std::string(5000, '\0'))}};
  const GpuLog clean = *read_log(kClean);
  for (const auto& [name, bytes] : forms) {
    for (const std::size_t chunk : {1, 7, 65536}) {
      const auto log = read_log(bytes, {}, chunk);
      ASSERT_OK(log) << name;
      for (const Series& series : clean.series)
        EXPECT_EQ(points_of(*log, series.info.key), series.points) << name << " " << series.info.key;
      EXPECT_EQ(log->losses, Losses()) << name;
    }
  }
}

TEST(GpuLog, ACutLastLineIsNeverReadAsData) {
  const std::string text = "timestamp,gpu_util,temperature.gpu\n1770000000,50,61\n1770000001,55,62\n";
  for (std::size_t cut = 2; cut <= 16; ++cut) {
    const auto log = read_log(text.substr(0, text.size() - cut));
    ASSERT_OK(log);
    EXPECT_EQ(values_of(points_of(*log, "gpu_temperature")), Values{61}) << cut;
    EXPECT_EQ(log->losses, (Losses{{loss::kUnfinishedLine, 1}})) << cut;
  }
}

TEST(GpuLog, DamagedLinesAreSkippedAndCounted) {
  const auto log =
      read_log(kClean +
               "2026/03/14 10:00:03.000, 0, 12026/03/14 10:00:04.000, 0, 5 %, 1 MiB, 1 W\n:05.000, 0, 5 %, 1 "
               "MiB, 1 W\n2026/03/14 10:00:06.000, 0, 5 MiB, 1 MiB, 1 W\nStray\n");
  ASSERT_OK(log);
  EXPECT_EQ(points_of(*log, "gpu_power").size(), 3U);
  EXPECT_EQ(log->losses, (Losses{{loss::kDamagedLine, 4}}));
}

TEST(GpuLog, ACutGzipKeepsWhatItHolds) {
  std::string text = "timestamp,power\n";
  for (int i = 0; i < 2000; ++i) text += fmt::format("{},{}\n", 1770000000 + i, 100 + i % 97);
  const std::string packed = gzip(text);
  const Values power = column(packed.substr(0, packed.size() / 2), "gpu_power");
  ASSERT_GT(power.size(), 500U);
  EXPECT_EQ(power.back(), 100 + (power.size() - 1) % 97);
  EXPECT_THAT(error_of(packed.substr(0, packed.size() - 8) + "12345678"), HasSubstr("gzip data is damaged"));
}

TEST(KnownFault, BlankMarkersAreMissing) {
  const auto log = read_log(
      "#Entity SMACT PCITX TOTEC\nID\nGPU 0 140737488355328.000 9223372036854775794 6018625593\nGPU 0 0.500 "
      "2147483632 6018725593\n",
      {.interval = kSecond});
  ASSERT_OK(log);
  EXPECT_EQ(values_of(points_of(*log, "gpu_sm_active")), Values{0.5});
  EXPECT_EQ(values_of(points_of(*log, "gpu_pcie_tx")), Values{2147483632});
  EXPECT_EQ(points_of(*log, "gpu_energy").size(), 2U);
  EXPECT_EQ(log->losses, (Losses{{loss::kBlankMarker, 2}}));
}

TEST(KnownFault, ImpossibleValuesAreDroppedNotClamped) {
  const auto log =
      read_log("# gpu pwr sm\n# Idx W %\n0 70 0\n0 70 808334905\n0 70 2619\n0 70 0\n", {.interval = kSecond});
  ASSERT_OK(log);
  EXPECT_EQ(values_of(points_of(*log, "gpu_utilization")), (Values{0, 0}));
  EXPECT_EQ(points_of(*log, "gpu_power").size(), 4U);
  EXPECT_EQ(log->losses, (Losses{{loss::kImpossibleValue, 2}}));
}

TEST(KnownFault, AnUnsupportedMetricIsTheOnlyOneMissing) {
  const std::string text = kHeader +
                           "2026/03/14 10:00:00.000, 0, 35 %, 1 MiB, [N/A]\n2026/03/14 10:00:01.000, 0, 36 "
                           "%, 1 MiB, [Not Supported]\n";
  EXPECT_EQ(column(text, "gpu_power"), Values{});
  EXPECT_EQ(column(text, "gpu_utilization"), (Values{0.35, 0.36}));
}

TEST(KnownFault, ARateIsAGaugeWhateverItsName) {
  const auto log = read_log(
      "timestamp,DCGM_FI_PROF_NVLINK_TX_BYTES\n1770000000,16721\n1770000001,24531\n1770000002,12129\n");
  ASSERT_OK(log);
  EXPECT_EQ(log->series[0].info.kind, Kind::kGauge);
  EXPECT_EQ(values_of(log->series[0].points), (Values{16721, 24531, 12129}));
}

TEST(KnownFault, TheXidGaugeBecomesTimedEvents) {
  const auto log =
      read_log("#Entity GPUTL XIDER\nID\nGPU 0 9 13\nGPU 0 9 13\nGPU 0 9 31\nGPU 0 9 31\nGPU 0 9 31\n",
               {.interval = kSecond});
  ASSERT_OK(log);
  ASSERT_EQ(log->events.size(), 1U);
  EXPECT_EQ(std::tuple(log->events[0].time, *log->events[0].code, log->events[0].fault_class),
            std::tuple(2000, 31, FaultClass::kUser));
}

TEST(GpuLog, CommonHomeMadeNamesAreRecognised) {
  const std::string text =
      "Time,GPU ID,GPU Utilization (%),Memory Used (GB),power_mw,Temp "
      "(°C),gpuClock\n0.0,cuda:1,50,1.5,250000,61,1410\n0.5,cuda:1,60,1.5,250000,61,1410\n";
  for (const auto& [key, value] : std::map<const char*, double>{{"gpu_utilization", 0.6},
                                                                {"gpu_memory_used", 1.5 * kGiB},
                                                                {"gpu_power", 250},
                                                                {"gpu_temperature", 61},
                                                                {"gpu_sm_clock", 1410e6}}) {
    EXPECT_THAT(column(text, key, {}, "1"), testing::Contains(value)) << key;
  }
  EXPECT_FALSE(read_log(text)->dated);
  EXPECT_EQ(read_log(text)->interval, 500);
}

TEST(GpuLog, TheWholeColumnTellsPercentFromRatio) {
  EXPECT_EQ(column("t,gpu_util\n0,1\n1,80\n", "gpu_utilization"), (Values{0.01, 0.8}));
  EXPECT_EQ(column("t,gpu_util\n0,1\n1,0.8\n", "gpu_utilization"), (Values{1, 0.8}));
  EXPECT_EQ(column("t,util,memory_used (%)\n0,1,50\n1,80,50\n", "gpu_memory_used"), Values{});
}

TEST(GpuLog, ColumnsCanBeMappedOrListed) {
  const std::string text = "when,card no,busy,draw\n1770000000,3,0.5,250000\n";
  EXPECT_EQ(column(text, "gpu_power", {"when=timestamp,card no=gpu,draw=gpu_power[mW]"}, "3"), Values{250});
  EXPECT_EQ(column(text, "gpu_utilization", {"gpu_utilization=busy,when=timestamp"}, "3"), Values{0.5});
  EXPECT_EQ(column(text, "gpu_utilization", {"timestamp,index,utilization.gpu,-"}, "3"), Values{0.005});
  EXPECT_THAT(error_of(text, {"bussy=gpu_utilization,draw=gpu_power"}), HasSubstr("Did you mean 'busy'"));
  EXPECT_THAT(error_of(text, {"busy=gpu_utilizaton"}), HasSubstr("Did you mean 'gpu_utilization'"));
  EXPECT_THAT(error_of(text, {"timestamp,power.draw"}), AllOf(HasSubstr("line 2"), HasSubstr("4 columns")));
}

TEST(GpuLog, GpusAreFoundWithoutAnIndexColumn) {
  EXPECT_EQ(column("t,gpu0_util,gpu1_util\n0,10,90\n1,20,80\n", "gpu_utilization", {}, "1"),
            (Values{0.9, 0.8}));
  EXPECT_EQ(column("t,uuid,power\n0,GPU-b,1\n0,GPU-a,2\n1,GPU-b,3\n1,GPU-a,4\n", "gpu_power", {}, "1"),
            (Values{2, 4}));
  std::string bursts = "timestamp, utilization.gpu [%]\n";
  for (int tick = 0; tick < 4; ++tick)
    bursts += fmt::format("2026/03/14 10:00:0{0}.001, 99 %\n2026/03/14 10:00:0{0}.004, 0 %\n", tick);
  EXPECT_EQ(column(bursts, "gpu_utilization", {}, "0"), Values(4, 0.99));
  EXPECT_EQ(column(bursts, "gpu_utilization", {}, "1"), Values(4, 0));
}

TEST(GpuLog, DmonWithTimesAndProfilingColumns) {
  const std::string text =
      "#Date Time gpu pwr sm mem smutil smocc pcitx\n#YYYYMMDD HH:MM:SS Idx W % % GPM:% GPM:% GPM:MiB/s\n "
      "20260314 10:00:00 0 300 99 40 - - -\n 20260314 10:00:01 0 300 99 40 80 1 2\n";
  EXPECT_EQ(column(text, "gpu_memory_busy"), (Values{0.4, 0.4}));
  EXPECT_EQ(column(text, "gpu_sm_occupancy"), Values{0.01});
  EXPECT_EQ(column(text, "gpu_pcie_tx"), Values{2 * kMiB});
}

TEST(GpuLog, HeaderlessDmonReadsOnlyTheColumnsThatItCanTell) {
  const std::string start = "20260314, 10:00:00, 0, 195, 50, 55, 100, 4, 0, 0, 0, 0, 2619, 1980, ";
  EXPECT_EQ(column(start + "11804, 15664, -, -\n", "gpu_pcie_tx"), Values{15664e6});
  EXPECT_EQ(column(start + "11804, 15664, , \n", "gpu_pcie_tx"), Values{15664e6});
  EXPECT_EQ(column(start + "30, 1\n", "gpu_pcie_rx"), Values{}) << "power and thermal violations";
  EXPECT_EQ(column(start + "40000, 68, 0\n", "gpu_pcie_rx"), Values{}) << "memory in use";
  EXPECT_EQ(column(start + "30, 1\n", "gpu_memory_busy"), Values{0.04});
}

TEST(GpuLog, ThrottleColumnsBecomeBits) {
  EXPECT_EQ(column("t,clocks_throttle_reasons.sw_power_cap,clocks_event_reasons.hw_thermal_slowdown\n0,"
                   "Active,Not Active\n1,Active,Active\n",
                   "gpu_throttle_reasons"),
            (Values{4, 0x44}));
  EXPECT_EQ(column("t,clocks_event_reasons.active\n0,0x0000000000000020\n", "gpu_throttle_reasons"),
            Values{0x20});
}

TEST(GpuLog, TimesOfDayPassMidnightAndASlowerLoggerIsNoGap) {
  EXPECT_EQ(read_log("time,power\n23:59:59,1\n00:00:00,1\n00:00:01,1\n")->span, (TimeRange{0, 2000}));
  const Points power = points_of(
      *read_log("t,power\n0,1\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1\n66,1\n126,1\n186,1\n5000,1\n"), "gpu_power");
  EXPECT_FALSE(follows_gap(power, 7));
  EXPECT_TRUE(follows_gap(power, 10));
}

TEST(GpuLog, AnAmbiguityNamesItsFlag) {
  const std::string dates = "timestamp,power\n03/04/2026 10:00:00,1\n03/04/2026 10:00:01,1\n";
  EXPECT_THAT(error_of(dates), AllOf(HasSubstr("line 2"), HasSubstr("--date-order")));
  EXPECT_EQ(format_local_time(read_log(dates, {.day_first = true})->span.start), "2026-04-03 10:00:00");
  EXPECT_EQ(format_local_time(
                read_log("timestamp,power\n03/04/2026 23:59:59,1\n03/05/2026 00:00:00,1\n")->span.start),
            "2026-03-04 23:59:59");
  EXPECT_THAT(error_of("t;memory.used\n0;24,564\n"), HasSubstr("--decimal-mark"));
  EXPECT_EQ(column("t;memory.used\n0;24,564\n", "gpu_memory_used", {.decimal_mark = '.'}),
            Values{24564 * kMiB});
  EXPECT_THAT(error_of("power\n1\n2\n"), HasSubstr("--interval"));
  EXPECT_THAT(error_of(kRows), HasSubstr("--columns timestamp,-,utilization.gpu,memory.used,power.draw"));
}

TEST(GpuLog, WhatIsNoLogIsRefusedWithItsPlace) {
  EXPECT_THAT(error_of(""), HasSubstr("empty"));
  EXPECT_THAT(error_of(kHeader), HasSubstr("no whole row"));
  EXPECT_THAT(error_of(kHeader + "yesterday, 0, 1, 1, 1\n"), HasSubstr("line 2: 'yesterday' is not a time"));
  EXPECT_THAT(error_of("a,b\n1,2\n"), AllOf(HasSubstr("line 1"), HasSubstr("--columns")));
  EXPECT_THAT(error_of("PK\x03\x04 sheet"), HasSubstr("spreadsheet"));
  EXPECT_THAT(error_of("# gpu pid type sm mem command\n0 12 C 5 5 python\n"), HasSubstr("pmon"));
  EXPECT_THAT(error_of(kClean + std::string(2 << 20, 'x')),
              AllOf(HasSubstr("line 5"), HasSubstr("line_length")));
}

TEST(GpuLog, RandomDamageNeverYieldsAnImpossibleValue) {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string text = kClean + kRows;
    for (int edit = 0; edit < 4; ++edit)
      text.replace(random() % text.size(), random() % 3, random() % 3, "0.,-e\"\n:9 \0\xff#"[random() % 13]);
    const auto log = read_log(text, {.interval = kSecond});
    for (const Series& series : log ? log->series : std::vector<Series>()) {
      for (const Point& point : series.points)
        ASSERT_TRUE(is_possible(*find_metric(series.info.key), point.value)) << text;
    }
  }
}

}  // namespace
}  // namespace fw
