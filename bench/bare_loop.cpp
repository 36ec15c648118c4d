// The least that sampling can cost: once a second, reads the files named on the command line and
// does nothing with them. Prints the CPU seconds of each round.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  std::vector<int> files;
  for (int i = 2; i < argc; ++i) files.push_back(open(argv[i], O_RDONLY));
  std::vector<char> buffer(65536);
  for (int round = std::atoi(argv[1]); round > 0; --round) {
    const std::clock_t before = std::clock();
    sleep(1);
    for (const int file : files) {
      if (pread(file, buffer.data(), buffer.size(), 0) < 0) return 1;
    }
    std::printf("%f\n", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
  }
  return 0;
}
