package access

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const pinKeyFact, textPrefix = "pin_key", "text/"

// PolicyFacts are those of a stored policy. last is what was shared before.
// There are none if the policy was lost and begun anew, as that is no edit.
func PolicyFacts(record []byte, last Facts) (Facts, error) {
	var s, shared siteRecord
	if err := json.Unmarshal(record, &s); err != nil {
		return nil, err
	}
	if shared.setPolicy(last); shared.PINKey != nil && !bytes.Equal(shared.PINKey, s.PINKey) {
		return nil, nil
	}
	f := s.policyFacts(last)
	f.KeepUnknown(last, shared.policyFacts(last))
	return f, nil
}

// policyFacts takes the doors out of the rules.
func (s *siteRecord) policyFacts(last Facts) Facts {
	f := Facts{}
	if s.PINKey != nil {
		f[pinKeyFact] = s.PINKey
	}
	for i := range s.Rules {
		// Each door is a fact of its own, so that to take it away wins over another edit of the rule.
		f.setWords(last, "rule_door/"+s.Rules[i].ID+"/", s.Rules[i].Doors)
		s.Rules[i].Doors = nil
	}
	setRecords(f, last, "group/", s.Groups, idOf[Group])
	setRecords(f, last, "rule/", s.Rules, idOf[Rule])
	setRecords(f, last, "holiday/", s.Holidays, idOf[Holiday])
	return f
}

// TextFacts are those of a stored policy's texts of consent, which are large and
// seldom change. As no text is ever changed or dropped, there are none if one is missing.
func TextFacts(record []byte, last Facts) (Facts, error) {
	var s siteRecord
	err := json.Unmarshal(record, &s)
	f := Facts{"texts": []byte("yes")} // A record must have a fact.
	setRecords(f, last, textPrefix, s.Texts, func(t ConsentText) string { return t.ID })
	for _, text := range records[ConsentText](last, textPrefix) {
		if f[textPrefix+text.ID] == nil {
			return nil, err
		}
	}
	maps.Copy(f, last)
	return f, err
}

func idOf[T record](r T) string {
	_, id, _ := r.key()
	return id
}

func (s *siteRecord) setPolicy(f Facts) {
	s.Policy, s.PINKey = Policy{records[Group](f, "group/"), records[Rule](f, "rule/"), records[Holiday](f, "holiday/")}, f[pinKeyFact]
	// One manager may add a rule while another removes its group, whose members would get it.
	s.Rules = slices.DeleteFunc(s.Rules, func(r Rule) bool { return f["group/"+r.Group] == nil })
	s.Holidays = slices.DeleteFunc(s.Holidays, func(h Holiday) bool { return !h.From.wholeDay() || !h.Until.wholeDay() })
	doors := map[string]Facts{}
	for key, value := range f {
		if rest, ok := strings.CutPrefix(key, "rule_door/"); ok {
			rule, door, _ := strings.Cut(rest, "/")
			if doors[rule] == nil {
				doors[rule] = Facts{}
			}
			doors[rule][door] = value
		}
	}
	for i, r := range s.Rules {
		s.Rules[i].Doors = append([]string{}, doors[r.ID].words("")...)
	}
}
