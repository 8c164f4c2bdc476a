package config

// Privacy says for how many days things are kept. Zero sets no limit, but for crops.
type Privacy struct {
	RequireConsent bool `yaml:"require_consent"`
	EventDays      int  `yaml:"event_days"`
	CropDays       int  `yaml:"crop_days"`
	UnseenDays     int  `yaml:"unseen_days"`
	ExpiredDays    int  `yaml:"expired_days"`
	Given
}

// Crops is the days for which an event's crop is kept.
func (p Privacy) Crops() int {
	if !p.Sets("crop_days") {
		return 7
	}
	return p.CropDays
}

func (p *Privacy) check() (string, error) {
	const century = 36525
	var unseen error
	// A shorter absence is a holiday, or years that were taken for days.
	if p.UnseenDays != 0 {
		unseen = checkRange("unseen_days", p.UnseenDays, 30, century)
	}
	return firstBroken(
		rule{"event_days", checkRange("event_days", p.EventDays, 0, century)},
		rule{"crop_days", checkRange("crop_days", p.CropDays, 0, century)},
		rule{"unseen_days", unseen},
		rule{"expired_days", checkRange("expired_days", p.ExpiredDays, 0, century)},
	)
}
