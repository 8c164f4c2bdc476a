// The stand-in's operations: the operands that the specification demands of each, and what it computes.

#include "nnapi.h"

#include <math.h>
#include <string.h>

enum {
	ADD = 0, CONCATENATION = 2, CONV = 3, DEPTHWISE = 4, DEPTH_TO_SPACE = 5, DEQUANTIZE = 6, DENSE = 9, LOGISTIC = 14,
	MAX_POOL = 17, MUL = 18, RESHAPE = 22, MEAN = 31, PAD = 32, GROUPED_CONV = 55, PRELU = 71, QUANTIZE = 72,
};
enum { SAME = 1, VALID = 2 };
enum { H = 1, W = 2, C = 3 };

#define EACH(i, count) for (int i = 0; i < (count); i++)

static bool same_grid(const Operand *a, const Operand *b) { return a->type == b->type && a->scale == b->scale && a->zero == b->zero; }
static bool same_shape(const Operand *a, const Operand *b) { return a->rank == b->rank && !memcmp(a->dims, b->dims, sizeof a->dims); }
static bool is_picture(const Operand *o) { return o->rank == 4 && o->dims[0] == 1; }
static int number(const Operand *o, int i) { return ((const int32_t *)o->value)[i]; }

// has_form holds if there are that many tensors, then that many INT32 constants, and then that many more operands.
static bool has_form(const Operation *o, int tensors, int settings, int more) {
	bool so = o->count == tensors + settings + more;
	for (int i = 0; so && i < tensors + settings; i++) so = i < tensors ? o->in[i]->rank > 0 : o->in[i]->type == INT32 && o->in[i]->value;
	return so;
}

static int activate(const Operand *out, const Operand *fused, bool compute) {
	NEED(number(fused, 0) == 0 || number(fused, 0) == 1);
	EACH(i, compute && number(fused, 0) ? out->count : 0) out->real[i] = fmaxf(0, out->real[i]);
	return OK;
}

typedef struct { int size[3], stride[3], before[3]; } Window;

// place takes the padding scheme and the strides, across and then down, from the settings.
static int place(Window *w, const Operand *in, const Operand *out, Operand *const *settings, int height, int width) {
	int padding = number(settings[0], 0);
	*w = (Window){{0, height, width}, {0, number(settings[2], 0), number(settings[1], 0)}, {0}};
	NEED(is_picture(in) && is_picture(out) && (padding == SAME || padding == VALID));
	for (int a = H; a <= W; a++) {
		NEED(w->stride[a] > 0 && w->size[a] > 0);
		NEED(out->dims[a] == (in->dims[a] - (padding == SAME ? 1 : w->size[a])) / w->stride[a] + 1);
		int lacking = (out->dims[a] - 1) * w->stride[a] + w->size[a] - in->dims[a];
		w->before[a] = padding == SAME && lacking > 0 ? lacking / 2 : 0;
	}
	return OK;
}

// under is the input's channels under one tap of the window, or NULL in the padding.
static const float *under(const Window *w, const Operand *in, const Operand *out, int at, int tap) {
	int y = at / out->dims[W] * w->stride[H] - w->before[H] + tap / w->size[W], x = at % out->dims[W] * w->stride[W] - w->before[W] + tap % w->size[W];
	return y < 0 || x < 0 || y >= in->dims[H] || x >= in->dims[W] ? NULL : in->real + (y * in->dims[W] + x) * in->dims[C];
}

static float dot(const float *a, const float *b, int count) {
	float sum = 0;
	EACH(i, count) sum += a[i] * b[i];
	return sum;
}

static int convolve(const Operation *o, bool compute) {
	bool depthwise = o->type == DEPTHWISE, grouped = o->type == GROUPED_CONV;
	int settings = o->type == CONV ? 4 : 5;
	NEED(has_form(o, 3, settings, grouped));
	const Operand *in = o->in[0], *filter = o->in[1], *bias = o->in[2], *out = o->out;
	Window w;
	NEED(filter->rank == 4 && place(&w, in, out, o->in + 3, filter->dims[H], filter->dims[W]) == OK);
	int channels = out->dims[C], groups = depthwise ? channels : grouped ? number(o->in[6], 0) : 1, depth = in->dims[C] / groups;
	NEED(!grouped || (o->in[8]->type == BOOL && !*(const char *)o->in[8]->value));
	NEED(depth * groups == in->dims[C] && channels % groups == 0 && bias->rank == 1 && bias->count == channels && out->type == in->type);
	NEED(depthwise ? number(o->in[6], 0) == 1 && depth == 1 && filter->dims[0] == 1 && filter->dims[C] == channels
	               : filter->dims[0] == channels && filter->dims[C] == depth);
	bool quantised = in->type != TENSOR_FLOAT32;
	NEED(quantised ? filter->type == TENSOR_PER_CHANNEL && filter->channel_axis == (depthwise ? 3 : 0) && bias->type == TENSOR_INT32 && bias->scale == 0
	               : filter->type == TENSOR_FLOAT32 && bias->type == TENSOR_FLOAT32);
	int taps = w.size[H] * w.size[W], share = channels / groups;
	EACH(at, compute ? out->count / channels : 0) {
		float *sums = out->real + at * channels;
		EACH(c, channels) sums[c] = bias->real[c] * (quantised ? in->scale * filter->channel_scales[c] : 1);
		EACH(tap, taps) {
			const float *values = under(&w, in, out, at, tap);
			if (values && depthwise)
				EACH(c, channels) sums[c] += values[c] * filter->real[tap * channels + c];
			else if (values)
				EACH(c, channels) sums[c] += dot(values + c / share * depth, filter->real + (c * taps + tap) * depth, depth);
		}
	}
	return activate(out, o->in[2 + settings], compute);
}

static int pool(const Operation *o, bool compute) {
	const Operand *in = o->in[0], *out = o->out;
	Window w;
	NEED(has_form(o, 1, 6, 0) && place(&w, in, out, o->in + 1, number(o->in[5], 0), number(o->in[4], 0)) == OK);
	NEED(same_grid(in, out) && in->dims[C] == out->dims[C]);
	EACH(i, compute ? out->count : 0) {
		out->real[i] = -1e30f;
		EACH(tap, w.size[H] * w.size[W]) {
			const float *values = under(&w, in, out, i / out->dims[C], tap);
			if (values) out->real[i] = fmaxf(out->real[i], values[i % out->dims[C]]);
		}
	}
	return activate(out, o->in[6], compute);
}

static int dense(const Operation *o, bool compute) {
	NEED(has_form(o, 3, 1, 0));
	const Operand *in = o->in[0], *weights = o->in[1], *bias = o->in[2], *out = o->out;
	NEED(in->type == TENSOR_FLOAT32 && same_grid(in, weights) && same_grid(in, bias) && same_grid(in, out));
	NEED(in->rank >= 2 && weights->rank == 2 && weights->dims[1] == in->count && bias->rank == 1 && bias->count == weights->dims[0]);
	NEED(out->rank == 2 && out->dims[0] == 1 && out->count == bias->count);
	EACH(i, compute ? out->count : 0) out->real[i] = bias->real[i] + dot(in->real, weights->real + i * in->count, in->count);
	return activate(out, o->in[3], compute);
}

static int combine(const Operation *o, bool compute) {
	NEED(has_form(o, 2, o->type != PRELU, 0));
	const Operand *a = o->in[0], *b = o->in[1], *out = o->out;
	NEED(a->type == b->type && a->type == out->type && same_shape(a, out));
	NEED(same_shape(a, b) || (b->count == b->dims[b->rank - 1] && b->count == a->dims[a->rank - 1]));
	EACH(i, compute ? out->count : 0) {
		float x = a->real[i], y = b->real[i % b->count];
		out->real[i] = o->type == ADD ? x + y : o->type == MUL || x < 0 ? x * y : x;
	}
	return o->type == PRELU ? OK : activate(out, o->in[2], compute);
}

static int concatenate(const Operation *o, bool compute) {
	const Operand *out = o->out;
	NEED(o->count >= 2 && has_form(o, o->count - 1, 1, 0) && number(o->in[o->count - 1], 0) == C && is_picture(out));
	int first = 0;
	EACH(part, o->count - 1) {
		const Operand *in = o->in[part];
		NEED(is_picture(in) && in->type == out->type && in->dims[H] == out->dims[H] && in->dims[W] == out->dims[W]);
		EACH(i, compute ? in->count : 0) out->real[i / in->dims[C] * out->dims[C] + first + i % in->dims[C]] = in->real[i];
		first += in->dims[C];
	}
	NEED(first == out->dims[C]);
	return OK;
}

static int pad(const Operation *o, bool compute) {
	NEED(has_form(o, 2, 0, 0));
	const Operand *in = o->in[0], *amounts = o->in[1], *out = o->out;
	NEED(same_grid(in, out) && is_picture(in) && is_picture(out) && in->dims[C] == out->dims[C]);
	NEED(amounts->type == TENSOR_INT32 && amounts->value && amounts->rank == 2 && amounts->dims[0] == 4 && amounts->dims[1] == 2);
	EACH(a, 4) NEED(out->dims[a] == number(amounts, 2 * a) + in->dims[a] + number(amounts, 2 * a + 1));
	Window w = {{0, 1, 1}, {0, 1, 1}, {0, number(amounts, 2 * H), number(amounts, 2 * W)}};
	EACH(at, compute ? out->count / out->dims[C] : 0) {
		const float *values = under(&w, in, out, at, 0);
		EACH(c, out->dims[C]) out->real[at * out->dims[C] + c] = values ? values[c] : 0;
	}
	return OK;
}

static int mean(const Operation *o, bool compute) {
	NEED(has_form(o, 2, 1, 0));
	const Operand *in = o->in[0], *axes = o->in[1], *out = o->out;
	NEED(axes->type == TENSOR_INT32 && axes->value && axes->rank == 1 && axes->count == 2 && number(axes, 0) == H && number(axes, 1) == W);
	NEED(same_grid(in, out) && number(o->in[2], 0) > 0 && is_picture(in) && is_picture(out) && out->count == in->dims[C] && out->count == out->dims[C]);
	EACH(c, compute ? out->count : 0) {
		out->real[c] = 0;
		EACH(at, in->count / out->count) out->real[c] += in->real[at * out->count + c] * out->count / in->count;
	}
	return OK;
}

static int spread(const Operation *o, bool compute) {
	NEED(has_form(o, 1, 1, 0));
	const Operand *in = o->in[0], *out = o->out;
	int side = number(o->in[1], 0), depth = out->dims[C];
	NEED(same_grid(in, out) && is_picture(in) && is_picture(out) && in->count == out->count);
	NEED(out->dims[H] == side * in->dims[H] && out->dims[W] == side * in->dims[W]);
	EACH(i, compute ? out->count : 0) {
		int y = i / depth / out->dims[W], x = i / depth % out->dims[W];
		out->real[i] = in->real[(y / side * in->dims[W] + x / side) * in->dims[C] + (y % side * side + x % side) * depth + i % depth];
	}
	return OK;
}

// map is the operations that keep each value in its place.
static int map(const Operation *o, bool compute) {
	NEED(has_form(o, o->type == RESHAPE ? 2 : 1, 0, 0));
	const Operand *in = o->in[0], *target = o->in[1], *out = o->out;
	NEED(o->type == RESHAPE || same_shape(in, out));
	switch (o->type) {
	case QUANTIZE: NEED(in->type == TENSOR_FLOAT32 && out->type == TENSOR_INT8); break;
	case DEQUANTIZE: NEED((in->type == TENSOR_INT8 || in->type == TENSOR_UINT8) && out->type == TENSOR_FLOAT32); break;
	case LOGISTIC: NEED(in->type == TENSOR_FLOAT32 && same_grid(in, out)); break;
	default:
		NEED(same_grid(in, out) && in->count == out->count && target->type == TENSOR_INT32 && target->rank == 1 && target->count == out->rank);
		EACH(a, out->rank) NEED(number(target, a) == -1 || number(target, a) == out->dims[a]);
	}
	EACH(i, compute ? out->count : 0) out->real[i] = o->type == LOGISTIC ? 0.5f + 0.5f * tanhf(in->real[i] / 2) : in->real[i];
	return OK;
}

static int dispatch(const Operation *o, bool compute) {
	switch (o->type) {
	case CONV: case DEPTHWISE: case GROUPED_CONV: return convolve(o, compute);
	case ADD: case MUL: case PRELU: return combine(o, compute);
	case QUANTIZE: case DEQUANTIZE: case LOGISTIC: case RESHAPE: return map(o, compute);
	case MAX_POOL: return pool(o, compute);
	case DENSE: return dense(o, compute);
	case CONCATENATION: return concatenate(o, compute);
	case PAD: return pad(o, compute);
	case MEAN: return mean(o, compute);
	case DEPTH_TO_SPACE: return spread(o, compute);
	}
	NEED(!"the operation is known");
}

int operate(const Operation *o, bool compute) {
	const Operand *out = o->out;
	int code = dispatch(o, compute);
	EACH(i, compute && out->type == TENSOR_INT8 ? out->count : 0)
		out->real[i] = out->scale * fminf(127 - out->zero, fmaxf(-128 - out->zero, rintf(out->real[i] / out->scale)));
	return code;
}
