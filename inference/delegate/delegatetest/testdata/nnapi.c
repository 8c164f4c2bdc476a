// A stand-in for libneuralnetworks.so: its objects, their states and the rules for calling them.

#include "nnapi.h"

#include <stdlib.h>
#include <string.h>

enum { MOST = 4096 };

typedef struct {
	Operand operands[MOST];
	Operation operations[MOST];
	Operand *input, *outputs[16];
	uint32_t operand_count, operation_count, output_count;
	int compilations;
	bool finished;
} Model;

typedef struct { Model *model; bool finished; } Compilation;
typedef struct { Model *model; const void *input; void *outputs[16]; bool computed; } Execution;
typedef struct { const char *name; int32_t type; int64_t level; } Device;
typedef struct { int32_t type; uint32_t rank; const uint32_t *dims; float scale; int32_t zero; } OperandType;
typedef struct { uint32_t axis, count; const float *scales; } ChannelScales;

static const Device devices[] = {{"nnapi-reference", 2, 30}, {"old-dsp", 4, 29}, {"stand-in", 4, 30}};

int ANeuralNetworks_getDeviceCount(uint32_t *count) { return *count = getenv("STAND_IN_NO_ACCELERATOR") ? 2 : 3, OK; }
int ANeuralNetworks_getDevice(uint32_t i, const Device **device) { return i < 3 ? (*device = &devices[i], OK) : BAD_DATA; }
int ANeuralNetworksDevice_getName(const Device *d, const char **name) { return *name = d->name, OK; }
int ANeuralNetworksDevice_getType(const Device *d, int32_t *type) { return *type = d->type, OK; }
int ANeuralNetworksDevice_getFeatureLevel(const Device *d, int64_t *level) { return *level = d->level, OK; }

static size_t bytes(const Operand *o) { return o->count * (o->type == INT32 || o->type == TENSOR_INT32 || o->type == TENSOR_FLOAT32 ? 4 : 1); }

#define OPEN(m) \
	DEMAND(UNEXPECTED_NULL, m); \
	DEMAND(BAD_STATE, !m->finished)

int ANeuralNetworksModel_create(Model **m) { return *m = calloc(1, sizeof(Model)), OK; }

void ANeuralNetworksModel_free(Model *m) {
	if (m->compilations) abort(); // A model must outlive its compilations.
	for (Operand *o = m->operands; o < m->operands + m->operand_count; o++) free(o->real), free(o->channel_scales);
	free(m);
}

int ANeuralNetworksModel_addOperand(Model *m, const OperandType *t) {
	OPEN(m);
	NEED(m->operand_count < MOST && t->rank <= 4);
	switch (t->type) {
	case INT32: case BOOL: NEED(t->rank == 0 && !t->dims && t->scale == 0 && t->zero == 0); break;
	case TENSOR_FLOAT32: case TENSOR_PER_CHANNEL: NEED(t->rank > 0 && t->scale == 0 && t->zero == 0); break;
	case TENSOR_INT32: NEED(t->rank > 0 && t->scale >= 0 && t->zero == 0); break;
	case TENSOR_UINT8: NEED(t->rank > 0 && t->scale > 0 && t->zero >= 0 && t->zero <= 255); break;
	case TENSOR_INT8: NEED(t->rank > 0 && t->scale > 0 && t->zero >= -128 && t->zero <= 127); break;
	default: NEED(!"the type is known");
	}
	Operand o = {.type = t->type, .zero = t->zero, .rank = t->rank, .count = 1, .scale = t->scale};
	for (int i = 0; i < o.rank; i++) o.count *= o.dims[i] = t->dims[i];
	NEED(o.count > 0);
	m->operands[m->operand_count++] = o;
	return OK;
}

int ANeuralNetworksModel_setOperandValue(Model *m, uint32_t index, const void *value, size_t length) {
	OPEN(m);
	NEED(index < m->operand_count && value && length == bytes(&m->operands[index]));
	Operand *o = &m->operands[index];
	o->value = length <= sizeof o->copy ? memcpy(o->copy, value, length) : value;
	return OK;
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(Model *m, uint32_t index, const ChannelScales *s) {
	OPEN(m);
	NEED(index < m->operand_count);
	Operand *o = &m->operands[index];
	NEED(o->type == TENSOR_PER_CHANNEL && (int)s->axis < o->rank && (int)s->count == o->dims[s->axis]);
	for (uint32_t i = 0; i < s->count; i++) NEED(s->scales[i] > 0);
	o->channel_axis = s->axis;
	o->channel_scales = memcpy(malloc(4 * s->count), s->scales, 4 * s->count);
	return OK;
}

int ANeuralNetworksModel_addOperation(Model *m, int32_t type, uint32_t count, const uint32_t *in, uint32_t outputs, const uint32_t *out) {
	OPEN(m);
	NEED(m->operation_count < MOST && count >= 1 && count <= 32 && outputs == 1 && *out < m->operand_count);
	Operation o = {.type = type, .count = count, .out = &m->operands[*out]};
	for (uint32_t i = 0; i < count; i++) {
		NEED(in[i] < m->operand_count);
		o.in[i] = &m->operands[in[i]];
	}
	m->operations[m->operation_count++] = o;
	return OK;
}

int ANeuralNetworksModel_identifyInputsAndOutputs(Model *m, uint32_t inputs, const uint32_t *in, uint32_t outputs, const uint32_t *out) {
	OPEN(m);
	NEED(inputs == 1 && *in < m->operand_count && outputs >= 1 && outputs <= 16);
	m->input = &m->operands[*in];
	for (m->output_count = 0; m->output_count < outputs; m->output_count++) {
		uint32_t index = out[m->output_count];
		NEED(index < m->operand_count && index != *in);
		for (uint32_t i = 0; i < m->output_count; i++) NEED(out[i] != index);
		m->outputs[m->output_count] = &m->operands[index];
	}
	return OK;
}

int ANeuralNetworksModel_finish(Model *m) {
	OPEN(m);
	NEED(m->input && !m->input->value);
	for (Operand *o = m->operands; o < m->operands + m->operand_count; o++) {
		NEED(o->type != TENSOR_PER_CHANNEL || o->channel_scales);
		o->ready = o->value || o == m->input;
		o->real = malloc(o->count * sizeof(float));
	}
	for (Operation *o = m->operations; o < m->operations + m->operation_count; o++) {
		for (int i = 0; i < o->count; i++) NEED(o->in[i]->ready);
		NEED(!o->out->ready && operate(o, false) == OK);
		o->out->ready = true;
	}
	for (uint32_t i = 0; i < m->output_count; i++) NEED(m->outputs[i]->ready && !m->outputs[i]->value);
	return m->finished = true, OK;
}

int ANeuralNetworksCompilation_createForDevices(Model *m, const Device *const *list, uint32_t count, Compilation **c) {
	DEMAND(BAD_STATE, m && m->finished);
	NEED(count == 1 && list[0] == &devices[2]);
	*c = calloc(1, sizeof **c);
	(*c)->model = m;
	return m->compilations++, OK;
}

int ANeuralNetworksCompilation_setPreference(Compilation *c, int32_t preference) {
	OPEN(c);
	NEED(preference >= 0 && preference <= 2);
	return OK;
}

int ANeuralNetworksCompilation_finish(Compilation *c) {
	OPEN(c);
	return c->finished = true, OK;
}

void ANeuralNetworksCompilation_free(Compilation *c) { c->model->compilations--, free(c); }

int ANeuralNetworksExecution_create(Compilation *c, Execution **e) {
	DEMAND(BAD_STATE, c && c->finished);
	*e = calloc(1, sizeof **e);
	return (*e)->model = c->model, OK;
}

void ANeuralNetworksExecution_free(Execution *e) { free(e); }

int ANeuralNetworksExecution_setInput(Execution *e, int32_t index, const OperandType *type, const void *buffer, size_t length) {
	DEMAND(BAD_STATE, !e->computed && !e->input);
	NEED(index == 0 && !type && buffer && length == bytes(e->model->input));
	return e->input = buffer, OK;
}

int ANeuralNetworksExecution_setOutput(Execution *e, uint32_t index, const OperandType *type, void *buffer, size_t length) {
	NEED(index < e->model->output_count && !type && buffer && length == bytes(e->model->outputs[index]));
	NEED(e->model->outputs[index]->type == TENSOR_FLOAT32);
	DEMAND(BAD_STATE, !e->computed && !e->outputs[index]);
	return e->outputs[index] = buffer, OK;
}

static void decode(Operand *o, const void *stored) {
	int run = 1; // how many neighbours share a channel
	for (int i = o->channel_axis + 1; i < o->rank; i++) run *= o->dims[i];
	for (int i = 0; i < o->count; i++) {
		switch (o->type) {
		case TENSOR_FLOAT32: o->real[i] = ((const float *)stored)[i]; break;
		case TENSOR_INT32: o->real[i] = ((const int32_t *)stored)[i]; break;
		case TENSOR_UINT8: o->real[i] = o->scale * (((const uint8_t *)stored)[i] - o->zero); break;
		case TENSOR_INT8: o->real[i] = o->scale * (((const int8_t *)stored)[i] - o->zero); break;
		case TENSOR_PER_CHANNEL: o->real[i] = o->channel_scales[i / run % o->dims[o->channel_axis]] * ((const int8_t *)stored)[i]; break;
		}
	}
}

// Constants are read at each run, as the specification allows, so that one which was freed shows.
int ANeuralNetworksExecution_compute(Execution *e) {
	Model *m = e->model;
	DEMAND(BAD_STATE, !e->computed);
	NEED(e->input);
	for (uint32_t i = 0; i < m->output_count; i++) NEED(e->outputs[i]);
	decode(m->input, e->input);
	for (Operand *o = m->operands; o < m->operands + m->operand_count; o++)
		if (o->value) decode(o, o->value);
	for (Operation *o = m->operations; o < m->operations + m->operation_count; o++) operate(o, true);
	for (uint32_t i = 0; i < m->output_count; i++) memcpy(e->outputs[i], m->outputs[i]->real, bytes(m->outputs[i]));
	return e->computed = true, OK;
}
