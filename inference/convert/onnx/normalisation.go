package onnx

import "slices"

// DropNormalisation removes a last division of the output by its own length,
// which no cosine can notice.
func (m *Model) DropNormalisation() {
	if len(m.Outputs) != 1 {
		return
	}
	last := m.maker(m.Outputs[0])
	if last < 0 {
		return
	}
	raw := m.Operators[last].input(0)
	tail := m.Operators[m.maker(raw)+1 : max(last, m.maker(raw)+1)]
	measures := func(o Operator) bool { return o.Type == "ReduceL2" || o.Type == "ReduceSum" }
	other := func(o Operator) bool {
		return !measures(o) && !slices.Contains([]string{"Constant", "Abs", "Pow", "Mul", "Sqrt", "Add", "Max", "Clip", "Shape", "Expand", "Unsqueeze"}, o.Type)
	}
	divides := m.Operators[last].Type == "Div" && slices.ContainsFunc(tail, measures) && !slices.ContainsFunc(tail, other)
	if divides || m.Operators[last].Type == "LpNormalization" {
		m.Outputs[0], m.Operators = raw, m.Operators[:m.maker(raw)+1]
	}
}

// maker is the index of the operator that computes a tensor, or -1.
func (m *Model) maker(tensor string) int {
	return slices.IndexFunc(m.Operators, func(o Operator) bool { return o.Output == tensor })
}
