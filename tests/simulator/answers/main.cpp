// usage: cuda-answers TOPIC
#include <map>
#include <string_view>

#include "answers.hpp"

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)()> topics{
      {"beside_captures", ask_beside_captures},
      {"captures", ask_about_captures},
      {"graphs", ask_about_graphs},
      {"pools", ask_about_pools},
      {"launches", ask_about_launches},
      {"per_thread_streams", ask_about_per_thread_streams},
      {"driver", ask_the_driver},
      {"libraries", ask_about_libraries},
      {"tensor_maps", ask_about_tensor_maps},
  };
  if (count != 2 || !topics.contains(arguments[1])) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  topics.at(arguments[1])();
}
