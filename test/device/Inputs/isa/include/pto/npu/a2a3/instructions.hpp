// Its TADD multiplies, so that a test can tell whose headers ran.
template <class T, class G> void TLOAD(T &dst, G &src) {
  copy_gm_to_ubuf(dst.data, src.data, 0, 1, T::count * sizeof *dst.data / 32, 0, 0);
}
template <class G, class T> void TSTORE(G &dst, T &src) {
  copy_ubuf_to_gm(dst.data, src.data, 0, 1, T::count * sizeof *src.data / 32, 0, 0);
}
template <class T> void TADD(T &dst, T &a, T &b) {
  PTO_ASSERT(T::count == 64, "a row must fill one repeat");
  vmul(dst.data, a.data, b.data, 1, 1, 1, 1, 8, 8, 8);
}
