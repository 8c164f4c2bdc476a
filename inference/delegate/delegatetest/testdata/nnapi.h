// What the two halves of the stand-in for libneuralnetworks.so share.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { INT32 = 1, TENSOR_FLOAT32 = 3, TENSOR_INT32 = 4, TENSOR_UINT8 = 5, BOOL = 6, TENSOR_PER_CHANNEL = 11, TENSOR_INT8 = 14 };
enum { OK = 0, UNEXPECTED_NULL = 3, BAD_DATA = 4, BAD_STATE = 6 };

#define DEMAND(code, condition) \
	do { \
		if (!(condition)) return fprintf(stderr, "%s: not so that %s\n", __func__, #condition), code; \
	} while (0)
#define NEED(condition) DEMAND(BAD_DATA, condition)

typedef struct {
	int32_t type, zero;
	int rank, dims[4], count;
	float scale, *channel_scales;
	int channel_axis;
	// value is a constant's, and may be the caller's memory.
	const void *value;
	char copy[128];
	bool ready;
	// real holds the numbers that the stored values stand for.
	float *real;
} Operand;

typedef struct { int32_t type; int count; Operand *in[32], *out; } Operation;

// operate checks an operation against the specification, and computes it if asked to.
int operate(const Operation *o, bool compute);
