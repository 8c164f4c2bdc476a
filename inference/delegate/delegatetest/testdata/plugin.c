// A TFLite external delegate that computes ADD and DEQUANTIZE, and the custom
// operator "stand-in", which is DEQUANTIZE as the stand-in compiler leaves it.
//
// Options: fault=refuse|idle|wrong|stuck|crash|crash-in-int8|hang|nan, and after=FILE, which holds
// the fault back until that file exists.

#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The leading members of TFLite's structures.

typedef struct { int size, data[]; } Ints;

typedef struct {
	int type;
	void *data;
	Ints *dims;
	float scale;
	int32_t zero;
	int allocation_type;
	size_t bytes;
	void *unused[8];
} Tensor;

typedef struct { Ints *inputs, *outputs, *intermediates, *temporaries; void *user_data, *builtin_data; } Node;

typedef struct Context Context;

typedef struct {
	void *(*init)(Context *, const char *, size_t);
	void (*free)(Context *, void *);
	int (*prepare)(Context *, Node *);
	int (*invoke)(Context *, Node *);
	void *profiling_string;
	int32_t builtin_code;
	const char *custom_name;
	int version;
	void *external, *async_kernel;
	uint64_t inplace_operator;
} Registration;

typedef struct Delegate {
	void *data;
	int (*prepare)(Context *, struct Delegate *);
	void *unused[3];
	int64_t flags;
	void *builder;
} Delegate;

typedef struct { Delegate *delegate; Ints *nodes, *inputs, *outputs; } Partition;

struct Context {
	size_t tensor_count;
	int (*get_plan)(Context *, Ints **);
	Tensor *tensors;
	void *unused[4];
	int (*get_node)(Context *, int, Node **, Registration **);
	int (*replace)(Context *, Registration, const Ints *, Delegate *);
};

enum { FLOAT32 = 1, UINT8 = 3, INT8 = 9 };
enum { ALLOW_DYNAMIC_TENSORS = 1 };
enum { ADD = 0, DEQUANTIZE = 6, CUSTOM = 32 };

static char fault[16], after[4096];

static bool has_fault(const char *name) { return !strcmp(fault, name) && (!*after || !access(after, F_OK)); }

// A step copies its first input if it has no second.
typedef struct { int a, b, out; bool relu; } Step;

// Tensors between a partition's steps get no memory from TFLite, so own[] holds them.
typedef struct { int count; Step *steps; void **own; } Kernel;

static bool holds(const Ints *list, int value) {
	for (int i = 0; i < list->size; i++)
		if (list->data[i] == value) return true;
	return false;
}

static void *kernel_init(Context *context, const char *buffer, size_t length) {
	(void)length;
	const Partition *partition = (const Partition *)buffer;
	Kernel *k = malloc(sizeof *k);
	*k = (Kernel){partition->nodes->size, calloc(partition->nodes->size, sizeof(Step)), calloc(context->tensor_count, sizeof(void *))};
	for (int i = 0; i < k->count; i++) {
		Node *node;
		Registration *op;
		context->get_node(context, partition->nodes->data[i], &node, &op);
		bool add = op->builtin_code == ADD;
		int out = node->outputs->data[0];
		k->steps[i] = (Step){node->inputs->data[0], add ? node->inputs->data[1] : -1, out, add && *(int *)node->builtin_data};
		if (!holds(partition->outputs, out)) k->own[out] = malloc(context->tensors[out].bytes);
	}
	return k;
}

static void kernel_free(Context *context, void *data) {
	(void)context;
	Kernel *k = data;
	for (int i = 0; i < k->count; i++) free(k->own[k->steps[i].out]);
	free(k->own);
	free(k->steps);
	free(k);
}

static Tensor view(const Context *context, const Kernel *k, int index) {
	Tensor t = context->tensors[index];
	if (k->own[index]) t.data = k->own[index];
	return t;
}

static float get(const Tensor *t, size_t i) {
	if (t->type == FLOAT32) return ((float *)t->data)[i];
	return t->scale * ((t->type == INT8 ? ((int8_t *)t->data)[i] : ((uint8_t *)t->data)[i]) - t->zero);
}

static int kernel_invoke(Context *context, Node *node) {
	if (has_fault("crash")) raise(SIGSEGV);
	while (has_fault("hang")) pause();
	if (has_fault("stuck")) return 0;
	float factor = has_fault("wrong") ? 0.3f : has_fault("nan") ? NAN : 1;
	Kernel *k = node->user_data;
	for (Step *s = k->steps; s < k->steps + k->count; s++) {
		Tensor a = view(context, k, s->a), b = view(context, k, s->b < 0 ? s->a : s->b), out = view(context, k, s->out);
		if (a.type == INT8 && has_fault("crash-in-int8")) raise(SIGSEGV);
		for (size_t i = 0; i < out.bytes / (out.type == FLOAT32 ? sizeof(float) : 1); i++) {
			float value = factor * (get(&a, i) + (s->b < 0 ? 0 : get(&b, i)));
			if (s->relu && value < 0) value = 0;
			if (out.type == FLOAT32)
				((float *)out.data)[i] = value;
			else
				((int8_t *)out.data)[i] = fminf(127, fmaxf(-128, roundf(value / out.scale) + out.zero));
		}
	}
	return 0;
}

static int claim(Context *context, Delegate *delegate) {
	Ints *plan;
	context->get_plan(context, &plan);
	Ints *claimed = calloc(1 + plan->size, sizeof(int));
	for (int i = 0; i < plan->size && !has_fault("idle"); i++) {
		Node *node;
		Registration *op;
		context->get_node(context, plan->data[i], &node, &op);
		if (op->builtin_code == ADD || op->builtin_code == DEQUANTIZE || (op->builtin_code == CUSTOM && !strcmp(op->custom_name, "stand-in")))
			claimed->data[claimed->size++] = plan->data[i];
	}
	Registration kernel = {.init = kernel_init, .free = kernel_free, .invoke = kernel_invoke, .custom_name = "StandIn", .version = 1};
	int status = context->replace(context, kernel, claimed, delegate);
	free(claimed);
	return status;
}

Delegate *tflite_plugin_create_delegate(const char *const *keys, const char *const *values, size_t count, void (*report)(const char *)) {
	puts("Drivers print where they like.");
	fflush(stdout);
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(keys[i], "fault")) snprintf(fault, sizeof fault, "%s", values[i]);
		if (!strcmp(keys[i], "after")) snprintf(after, sizeof after, "%s", values[i]);
	}
	if (has_fault("refuse")) {
		report("no device is attached");
		return NULL;
	}
	Delegate *delegate = calloc(1, sizeof *delegate);
	delegate->prepare = claim;
	delegate->flags = ALLOW_DYNAMIC_TENSORS; // or TFLite would prepare the custom operator itself
	return delegate;
}

void tflite_plugin_destroy_delegate(Delegate *delegate) { free(delegate); }
