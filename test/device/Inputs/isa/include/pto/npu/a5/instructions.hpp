template <class T, class G> void TLOAD(T &, G &) {}
template <class G, class T> void TSTORE(G &, T &) {}
template <class T> void TADD(T &, T &, T &) {
  static_assert(T::count == 64, "a row must fill one register");
  vector_f32 sum;
  vadd(sum, sum, sum, pset_b32(PAT_ALL), MODE_ZEROING);
}
