// Orchestration code uses std::min and std::max without including <algorithm>, which would take
// longer to compile than the rest of a program. Name lookup reaches these only if it is absent.
#ifndef PTOC_STD_MIN_MAX_H
#define PTOC_STD_MIN_MAX_H

namespace ptoc::fallback {

// The empty pack makes the standard ones the better match wherever both are visible.
template <typename T, typename... None> constexpr const T &min(const T &a, const T &b, None...) {
  static_assert(sizeof...(None) == 0, "include <algorithm>");
  return b < a ? b : a; // NOLINT(bugprone-return-const-ref-from-parameter)
}

template <typename T, typename... None> constexpr const T &max(const T &a, const T &b, None...) {
  static_assert(sizeof...(None) == 0, "include <algorithm>");
  return a < b ? b : a; // NOLINT(bugprone-return-const-ref-from-parameter)
}

} // namespace ptoc::fallback

namespace std {
using namespace ptoc::fallback; // NOLINT(bugprone-std-namespace-modification)
}

#endif
