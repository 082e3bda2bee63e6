#define DIMMED 0.5
