"""The Arduino project that `rip-env firmware` writes, and the recorder that reads its stream."""
