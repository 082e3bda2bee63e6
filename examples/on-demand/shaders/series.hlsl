RWStructuredBuffer<int> results;

[numthreads(4, 1, 1)]
void main(uint thread : SV_DispatchThreadID) {
    int value = thread + 1;
#if SQUARE
    value *= value;
#endif
#if NEGATE
    value = -value;
#endif
    results[thread] = value;
}
